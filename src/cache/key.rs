//! What a build is known by. Only hashes are kept, because sources, options and variables may hold secrets.

use std::{fmt, io};

use borsh::{BorshDeserialize, BorshSerialize};
use sha2::{Digest as _, Sha256};

/// A SHA-256 hash. It prints in hexadecimal, and a precision shortens it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, BorshSerialize, BorshDeserialize)]
pub struct Digest([u8; 32]);

impl Digest {
    /// The same as `sha256sum` gives.
    pub fn of_bytes(bytes: &[u8]) -> Self {
        Self(Sha256::digest(bytes).into())
    }

    /// Lists are hashed with their lengths, so no two values of a type run together.
    pub fn of(value: &impl BorshSerialize) -> Self {
        struct Hasher(Sha256);

        impl io::Write for Hasher {
            fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
                self.0.update(bytes);
                Ok(bytes.len())
            }

            fn flush(&mut self) -> io::Result<()> {
                Ok(())
            }
        }

        let mut hasher = Hasher(Sha256::new());
        value.serialize(&mut hasher).expect("a list of 4 GiB or more");
        Self(hasher.0.finalize().into())
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.iter().take(f.precision().unwrap_or(64) / 2).try_for_each(|byte| write!(f, "{byte:02x}"))
    }
}

/// Everything that goes into a build. The parts are apart so that a miss can say which of them changed.
#[derive(Clone, Debug, Default, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub struct Key {
    /// The source, or whatever else the program was made from.
    pub input: Digest,
    pub options: Digest,
    pub included_files: Digest,
    pub variables: Digest,
    pub driver: Digest,
}

impl Key {
    /// The start of the file names of all builds of this input.
    pub(super) fn family(&self) -> String {
        format!("{:.16}", self.input)
    }

    pub(super) fn file_stem(&self) -> String {
        format!("{}{:.48}", self.family(), Digest::of(self))
    }

    /// The parts in which it differs from another build of the same input.
    pub(super) fn differences(&self, other: &Self) -> Vec<&'static str> {
        let parts = [
            (self.options == other.options, "other options or settings"),
            (self.included_files == other.included_files, "other included files"),
            (self.variables == other.variables, "other values of the driver's variables"),
            (self.driver == other.driver, "another device, driver, driver configuration or clshim"),
        ];
        parts.into_iter().filter(|(is_same, _)| !is_same).map(|(_, part)| part).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::Digest;

    #[test]
    fn a_source_is_named_as_sha256sum_would_name_it() {
        assert_eq!(format!("{:.16}", Digest::of_bytes(b"abc")), "ba7816bf8f01cfea");
        assert_ne!(Digest::of(&("ab", "c")), Digest::of(&("a", "bc")));
    }
}
