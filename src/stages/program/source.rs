//! The source of a program, and the name that it goes by.

use crate::cache::Digest;
use crate::sync::OnceLock;

/// The text of a program, with its hash once that has been needed.
pub struct Source {
    pub text: Vec<u8>,
    digest: OnceLock<Digest>,
}

impl Source {
    /// `None` if the text has a NUL before its end. Drivers differ over that, so such text is left alone.
    pub fn new(mut text: Vec<u8>) -> Option<Self> {
        // Applications often count the terminator.
        text.truncate(text.iter().rposition(|&byte| byte != 0)? + 1);
        memchr::memchr(0, &text).is_none().then(|| Self { text, digest: OnceLock::new() })
    }

    pub fn digest(&self) -> Digest {
        *self.digest.get_or_init(|| Digest::of_bytes(&self.text))
    }

    /// What logs, `CLSHIM_DUMP` and `CLSHIM_REPLACE` call it.
    pub fn name(&self) -> String {
        format!("{:.16}", self.digest())
    }

    /// A guess at its first kernel's name, to help a person who reads the log.
    pub fn first_kernel(&self) -> Option<String> {
        let words = self.text.split(|byte| !byte.is_ascii_alphanumeric() && *byte != b'_');
        let mut words = words.filter(|word| !word.is_empty());
        words.find(|word| matches!(*word, b"kernel" | b"__kernel"))?;
        words.find(|word| *word == b"void")?;
        Some(String::from_utf8_lossy(words.next()?).chars().take(64).collect())
    }
}
