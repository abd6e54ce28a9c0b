//! The shared libraries that are loaded in this process.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use crate::driver::elf::Object;

const NT_GNU_BUILD_ID: usize = 3;

/// A copy of the linker's facts, which stays good if the library is unloaded.
pub struct Loaded {
    pub path: PathBuf,
    /// Empty if it has none.
    pub build_id: Vec<u8>,
}

impl Loaded {
    pub fn name(&self) -> &[u8] {
        file_name(&self.path)
    }
}

pub fn file_name(path: &Path) -> &[u8] {
    path.file_name().unwrap_or_default().as_bytes()
}

/// In the order in which they were loaded.
pub fn loaded() -> Vec<Loaded> {
    let mut all = Vec::new();
    Object::each(&mut |object| {
        all.push(Loaded {
            path: OsStr::from_bytes(object.path.to_bytes()).into(),
            build_id: object.notes().find_map(build_id).unwrap_or_default().into(),
        });
        false
    });
    all
}

fn build_id(mut notes: &[u8]) -> Option<&[u8]> {
    loop {
        let (header, rest) = notes.split_first_chunk::<12>()?;
        let word = |index: usize| u32::from_ne_bytes(header.as_chunks().0[index]) as usize;
        let (name, rest) = rest.split_at_checked(word(0).checked_next_multiple_of(4)?)?;
        if name == b"GNU\0" && word(2) == NT_GNU_BUILD_ID {
            return rest.get(..word(1));
        }
        notes = rest.get(word(1).checked_next_multiple_of(4)?..)?;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn note(name: &[u8; 4], kind: u32, data: &[u8]) -> Vec<u8> {
        let header = [4, data.len() as u32, kind].map(u32::to_ne_bytes).concat();
        [&header, &name[..], data, &[0; 3][..data.len().next_multiple_of(4) - data.len()]].concat()
    }

    #[test]
    fn finds_the_build_id_among_other_notes() {
        let notes =
            [note(b"GNU\0", 1, b"abi"), note(b"Go\0\0", 3, b"other"), note(b"GNU\0", 3, b"id")].concat();
        assert_eq!(build_id(&notes), Some(&b"id"[..]));
        assert_eq!(build_id(&notes[..notes.len() - 3]), None);
    }
}
