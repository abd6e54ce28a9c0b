//! Whether a driver's Clspv takes the newest options. No query tells, and trying one may end the process.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use memchr::memmem;

use super::libraries;
use crate::driver::DriverPlatform;
use crate::quirks::clspv::SIGN_OF_RECENT;
use crate::sync::Mutex;

const BLOCK: u64 = 1 << 20;

/// Searches the driver's own file and any loaded `libclspv*` for an option's name, each once.
pub fn is_recent(platform: &DriverPlatform) -> bool {
    static KNOWN: Mutex<Vec<(PathBuf, bool)>> = Mutex::new(Vec::new());
    let compilers = libraries::loaded().into_iter().filter(|library| library.name().starts_with(b"libclspv"));
    let mut known = KNOWN.lock();
    compilers.map(|library| library.path).chain([platform.library.path().into()]).any(|path| {
        if let Some((_, answer)) = known.iter().find(|(searched, _)| *searched == path) {
            return *answer;
        }
        let answer = contains(&path, SIGN_OF_RECENT).unwrap_or(false);
        known.push((path, answer));
        answer
    })
}

/// Clspv's file has about 100 MB, so it is read in blocks that overlap.
fn contains(path: &Path, text: &[u8]) -> io::Result<bool> {
    let (file, mut block) = (File::open(path)?, Vec::new());
    while (&file).take(BLOCK).read_to_end(&mut block)? > 0 {
        if memmem::find(&block, text).is_some() {
            return Ok(true);
        }
        block.drain(..block.len().saturating_sub(text.len()));
    }
    Ok(false)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_text_across_the_end_of_a_block() {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, [&vec![0; BLOCK as usize - 2][..], b"sign"].concat()).unwrap();
        assert!(contains(file.path(), b"sign").unwrap() && !contains(file.path(), b"signs").unwrap());
    }
}
