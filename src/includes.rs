//! Where a compiler looks for the file that an `#include` names.

use std::ffi::OsStr;
use std::fs;
use std::io::{self, ErrorKind};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use crate::repair::{Limit, option_values, split_options};

/// The folders that the `-I` options name, in order.
pub struct Folders(Vec<PathBuf>);

impl Folders {
    pub fn in_options(options: &[u8]) -> Self {
        let words = split_options(options);
        let named = option_values(&words).filter(|(letter, _)| *letter == b'I');
        Self(named.map(|(_, folder)| OsStr::from_bytes(folder).into()).collect())
    }

    pub fn iter(&self) -> impl Iterator<Item = &Path> {
        self.0.iter().map(PathBuf::as_path)
    }

    /// The path and text of the file that every compiler would take: the one beside the includer, or else the one in
    /// the first folder that has it. Some look in the working folder before those and some after, so another text
    /// there leaves it open.
    pub fn find(&self, name: &str, includer: Option<&str>) -> Option<(String, Vec<u8>)> {
        let in_folder = |folder: &Path| {
            let path = folder.join(name);
            let text = read(&path, &mut (Limit::Size.value() as u64)).transpose()?;
            Some(text.map(|text| (path, text)))
        };
        let (path, text) = match includer.and_then(|path| in_folder(Path::new(path).parent()?)) {
            Some(beside) => beside.ok()?,
            None => {
                let named = self.iter().find_map(in_folder).transpose().ok()?;
                match (named, in_folder(Path::new(".")).transpose().ok()?) {
                    (Some((_, named)), Some((_, here))) if named != here => return None,
                    (named, here) => named.or(here)?,
                }
            }
        };
        // Without `.` and `..`, one file has one path.
        let path = std::path::absolute(path).ok()?;
        let path = path.parent()?.canonicalize().ok()?.join(path.file_name()?);
        Some((path.into_os_string().into_string().ok()?, text))
    }
}

/// `None` if a compiler would look further. The file's size is taken from `room`, and must fit.
pub fn read(path: &Path, room: &mut u64) -> io::Result<Option<Vec<u8>>> {
    match fs::metadata(path) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(None),
        Err(error) => Err(error),
        Ok(file) if file.is_dir() => Ok(None),
        Ok(file) if file.is_file() => {
            *room = room.checked_sub(file.len()).ok_or(ErrorKind::FileTooLarge)?;
            fs::read(path).map(Some)
        }
        // Reading a pipe or a device could take what the compiler is to get, or never end.
        Ok(_) => Err(ErrorKind::InvalidInput.into()),
    }
}
