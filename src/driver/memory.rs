//! Reading through a pointer that may be no pointer at all.

use std::io::{self, Read};
use std::os::fd::AsRawFd;

/// The `count` words at `address`, if they can be read. The kernel makes the copy, so a bad address is only an error.
pub fn read_words(address: usize, count: usize) -> Option<Vec<usize>> {
    const WORD: usize = size_of::<usize>();
    // A table is well below PIPE_BUF, so the write cannot block.
    let mut bytes = vec![0; count * WORD];
    let (mut reader, writer) = io::pipe().ok()?;
    // SAFETY: `write` checks the address and changes none of our memory.
    let written = unsafe { libc::write(writer.as_raw_fd(), address as *const _, bytes.len()) };
    if usize::try_from(written) != Ok(bytes.len()) {
        return None;
    }
    reader.read_exact(&mut bytes).ok()?;
    Some(bytes.as_chunks::<WORD>().0.iter().map(|word| usize::from_ne_bytes(*word)).collect())
}

#[cfg(test)]
mod tests {
    use super::read_words;

    #[test]
    fn reads_memory_and_refuses_numbers() {
        let words = [7usize, 8, 9];
        assert_eq!(read_words(words.as_ptr().expose_provenance(), 3), Some(words.to_vec()));
        assert_eq!(read_words(0, 1), None);
        assert_eq!(read_words(0x10, 1), None);
    }
}
