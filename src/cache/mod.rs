//! The program cache on disk: keys, entries and their folder. Bytes go in and bytes come out, with no OpenCL call.

mod deaths;
mod directives;
mod entry;
mod entry_file;
mod files;
mod folder;
pub mod includes;
mod key;
pub mod variables;

pub use deaths::{Attempt, Risk};
pub use entry::{Build, Entry, Fact, KernelAnswers, Name, Witness};
pub use entry_file::{EntryFile, Summary};
pub use files::{is_private, is_settled, stamp};
pub use folder::{Folder, SIZE_LIMIT, Stored};
pub use key::{Digest, Key};

/// A name or a path, and its text.
pub type Named = (Vec<u8>, Vec<u8>);

/// Why a build cannot be cached, as the end of a sentence that begins with "because".
pub type Doubt = &'static str;
