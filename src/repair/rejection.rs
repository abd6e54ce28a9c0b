//! What the compiler has said against a source. It only steers the rules: no edit rests on a log's wording.

use rustc_hash::FxHashSet;

use super::token::is_ascii_word_byte;

/// Later errors are mostly echoes of the first.
const MAX_LOG: usize = 256 << 10;

/// Words that mark a line as a message, and not as quoted source.
const COMPLAINTS: &str = "error undefined unresolved undeclared symbol warning";
/// And as a message about a name that is taken.
const CLASHES: &str = "conflicting redefinition redeclaration redefined overloadable";

/// How far the rules go. The next is tried when nothing that the one before has to offer builds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reach {
    /// Faults in the source that are certain, or that the log points to.
    #[default]
    Source,
    /// Also faults in the options that the log points to.
    Options,
    /// Every edit that keeps the meaning and might help, for logs that name nothing.
    Anything,
}

#[derive(Clone, Default)]
pub struct Rejection {
    /// The compiler did not get as far as the source.
    pub refuses_options: bool,
    pub reach: Reach,
    mentioned: FxHashSet<Vec<u8>>,
    blamed: FxHashSet<Vec<u8>>,
    taken: FxHashSet<Vec<u8>>,
}

impl Rejection {
    pub fn read_log(&mut self, log: &[u8]) {
        for line in log[..log.len().min(MAX_LOG)].split(|&byte| byte == b'\n') {
            // PoCL gives the built-ins' names a prefix.
            let words = line.split(|&byte| !is_ascii_word_byte(byte)).filter(|word| !word.is_empty());
            let words = words.map(|word| word.strip_prefix(b"_cl_").unwrap_or(word));
            let has_any = |marks: &str| {
                words
                    .clone()
                    .any(|word| marks.split(' ').any(|mark| word.eq_ignore_ascii_case(mark.as_bytes())))
            };
            for (set, applies) in [
                (&mut self.mentioned, true),
                (&mut self.blamed, has_any(COMPLAINTS)),
                (&mut self.taken, has_any(CLASHES)),
            ] {
                set.extend(words.clone().filter(|_| applies).map(Vec::from));
            }
        }
    }

    /// Anywhere, be it only in a line of source that is quoted.
    pub(super) fn mentions(&self, word: &[u8]) -> bool {
        self.mentioned.contains(word)
    }

    /// Whether a message has the name, or it is time to suspect everything.
    pub(super) fn suspects(&self, name: &str) -> bool {
        self.reach == Reach::Anything || self.blamed.contains(name.as_bytes())
    }

    /// Whether a message says that something else has the name already.
    pub(super) fn says_is_taken(&self, name: &str) -> bool {
        self.taken.contains(name.as_bytes())
    }
}
