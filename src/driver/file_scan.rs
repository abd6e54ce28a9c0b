//! Looking for words in a file.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use memchr::memmem::Finder;

/// Reads through one small buffer, because at start-up each fresh page of memory costs more than the search in it.
pub(super) fn holds_any(file: &Path, words: &[impl AsRef<[u8]>]) -> io::Result<bool> {
    let finders = Vec::from_iter(words.iter().map(Finder::new));
    let overlap = words.iter().map(|word| word.as_ref().len()).max().unwrap_or(0);
    let (mut file, mut buffer, mut kept) = (File::open(file)?, vec![0; 8192 + overlap], 0);
    loop {
        let filled = kept + file.read(&mut buffer[kept..])?;
        let found = finders.iter().any(|finder| finder.find(&buffer[..filled]).is_some());
        if found || filled == kept {
            return Ok(found);
        }
        kept = overlap.min(filled);
        buffer.copy_within(filled - kept..filled, 0);
    }
}

#[cfg(test)]
mod tests {
    use super::holds_any;

    #[test]
    fn a_word_is_found_wherever_a_read_ends() {
        let file = tempfile::NamedTempFile::new().unwrap();
        for before in (0..2).chain(8180..8210) {
            std::fs::write(&file, "-".repeat(before) + "libmali.so").unwrap();
            assert!(holds_any(file.path(), &["other", "libmali.so"]).unwrap(), "{before}");
            assert!(!holds_any(file.path(), &["libmali.so.1"]).unwrap());
        }
    }
}
