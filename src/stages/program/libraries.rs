//! The shared libraries that are loaded in this process.

use std::cell::Cell;
use std::ffi::OsStr;
use std::mem::ManuallyDrop;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use crate::driver::elf::Object;
use crate::sync::{Guard, ReentrantLock};

const NT_GNU_BUILD_ID: usize = 3;

/// A copy of the linker's facts, which stays good if the library is unloaded.
pub struct Loaded {
    pub path: PathBuf,
    /// Empty if it has none.
    pub build_id: Vec<u8>,
    /// Whether it is this copy of clshim.
    pub is_ours: bool,
}

impl Loaded {
    pub fn name(&self) -> &[u8] {
        file_name(&self.path)
    }

    /// Whether it is an ICD loader, under the system's name or the one that a Python wheel gives its own copy.
    pub fn is_named_as_a_loader(&self) -> bool {
        let after_name = self.name().strip_prefix(b"libOpenCL").unwrap_or_default();
        let is_hash = |rest: &[u8]| rest.get(..8).is_some_and(|hash| hash.iter().all(u8::is_ascii_hexdigit));
        after_name.starts_with(b".so") || after_name.strip_prefix(b"-").is_some_and(is_hash)
    }
}

pub fn file_name(path: &Path) -> &[u8] {
    path.file_name().unwrap_or_default().as_bytes()
}

/// The linker is locked during a walk, and a child that was forked then would find it locked for ever. So a fork
/// waits for our walks, which are short and wait for nothing else of ours.
static WALK: ReentrantLock = ReentrantLock::new();

#[ctor::ctor(unsafe)]
fn keep_forks_out_of_walks() {
    thread_local!(static HELD: Cell<Option<ManuallyDrop<Guard<'static>>>> = const { Cell::new(None) });
    extern "C" fn before() {
        HELD.set(WALK.lock().map(ManuallyDrop::new));
    }
    extern "C" fn after() {
        drop(HELD.take().map(ManuallyDrop::into_inner));
    }
    // SAFETY: the handlers are in a library that is never unloaded.
    unsafe { libc::pthread_atfork(Some(before), Some(after), Some(after)) };
}

/// In the order in which they were loaded.
pub fn loaded() -> Vec<Loaded> {
    let mut all = Vec::new();
    let _walk = WALK.lock();
    Object::each(&mut |object| {
        all.push(Loaded {
            path: OsStr::from_bytes(object.path.to_bytes()).into(),
            build_id: object.notes().find_map(build_id).unwrap_or_default().into(),
            is_ours: object.contains(loaded as *const () as usize),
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
