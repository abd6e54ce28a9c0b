//! Opening a library whose dependencies the linker may not find, and saying which one is missing.

use std::ffi::{OsStr, c_void};
use std::fs::File;
use std::path::{Path, PathBuf};

use object::read::elf::FileHeader;
use object::{NativeEndian, ReadCache, elf};

use super::elf::Header;
use super::linker::dlopen;
use super::search::{Location, soc_folders, sphal_folders};
use super::{Rejection, android};

/// MediaTek keeps a driver's dependencies in folders named after the SoC, where the linker does not look. Once one is
/// loaded by its path, the linker knows it by its name.
pub(super) fn open(location: &Location) -> Result<*mut c_void, Rejection> {
    open_with(location, &mut Vec::new())
}

fn open_with(location: &Location, supplied: &mut Vec<String>) -> Result<*mut c_void, Rejection> {
    let Location { file, sphal } = location;
    loop {
        let opened = match sphal {
            true => android::open_in_sphal(file).ok_or_else(|| failure_in_sphal(file, &mut Vec::new())),
            false => dlopen(file, 0).map_err(|message| Rejection::from_linker(file, message)),
        };
        let missing = match &opened {
            Err(Rejection::MissingDependency(name)) if !supplied.contains(name) => name,
            _ => return opened,
        };
        let folders = soc_of(file).into_iter().flat_map(|soc| soc_folders(&soc));
        let Some((found, _)) = first_in(folders, missing.as_ref()) else { return opened };
        supplied.push(missing.clone());
        open_with(&Location { file: found, sphal: *sphal }, supplied)?;
    }
}

/// The SoC that a library is for: that of its folder, as in `egl/mt6877` and `lib64/mt6877`, or else the phone's.
fn soc_of(file: &Path) -> Option<String> {
    let name = file.parent().and_then(Path::file_name).and_then(OsStr::to_str);
    let is_its_folder = |soc: &&str| soc_folders(soc).any(|folder| file.parent() == Some(&folder));
    name.filter(|name| !["egl", "hw"].contains(name) && is_its_folder(name))
        .map(Into::into)
        .or_else(android::board_platform)
}

fn first_in(folders: impl Iterator<Item = PathBuf>, name: &Path) -> Option<(PathBuf, File)> {
    folders.map(|folder| folder.join(name)).find_map(|path| File::open(&path).ok().map(|file| (path, file)))
}

/// Works out what the linker would have said, by loading the library's dependencies one by one.
fn failure_in_sphal(library: &Path, seen: &mut Vec<String>) -> Rejection {
    let Some((_, file)) = first_in(sphal_folders(), library) else { return Rejection::Absent };
    let needed = match needed_by(file) {
        Ok(needed) => needed,
        Err(error) => return Rejection::CannotOpen(format!("it is no library for this processor ({error})")),
    };
    for name in needed {
        if !seen.contains(&name) && android::open_in_sphal(name.as_ref()).is_none() {
            seen.push(name.clone());
            match failure_in_sphal(name.as_ref(), seen) {
                Rejection::Absent => return Rejection::MissingDependency(name),
                missing @ Rejection::MissingDependency(_) => return missing,
                _ => {}
            }
        }
    }
    Rejection::CannotOpen("`logcat -d -s vndksupport` has the linker's reason".into())
}

fn needed_by(file: File) -> object::Result<Vec<String>> {
    let data = &ReadCache::new(file);
    let table = Header::parse(data)?.sections(NativeEndian, data)?.dynamic_table(NativeEndian, data)?;
    let needed = table.iter().filter(|entry| entry.tag == elf::DT_NEEDED);
    needed.map(|entry| Ok(String::from_utf8_lossy(table.string(entry)?).into_owned())).collect()
}
