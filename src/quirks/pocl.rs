//! What PoCL's binaries need before they are loaded.

use std::hash::{BuildHasher, RandomState};

use memchr::memmem;

/// With its own cache off, PoCL unpacks a binary into the scratch folder that its header names, and deletes that
/// folder with the program. Programs from source each have their own, so programs from one binary must too.
pub fn rename_scratch_folder(binary: &mut [u8]) {
    const PREFIX: &[u8] = b"_UNCACHED_";
    let Some(header) = binary.get_mut(..80).filter(|header| header.starts_with(b"poclbin")) else { return };
    let Some(start) = memmem::find(header, PREFIX) else { return };
    // Forked children have the same random keys.
    let (random, process) = (RandomState::new(), std::process::id());
    let name = header[start + PREFIX.len()..].iter_mut().take_while(|byte| **byte != 0);
    name.enumerate().for_each(|(place, byte)| *byte = b'a' + (random.hash_one((process, place)) % 26) as u8);
}
