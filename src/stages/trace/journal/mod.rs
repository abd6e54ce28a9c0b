//! The journal: every call of every process in a trace, in a compact form, in one mapped file.
//!
//! Writing JSON would take many times as long as the calls themselves, so the timeline is made from this afterwards.
//! The file is a header and chunks. Each thread writes a stream of chunks of its own, with no lock and no system call.

mod clock;
mod file;
mod mapping;
mod reader;
mod record;
mod stream;

pub use self::file::{Journal, LIMIT};
pub use self::mapping::{Mapping, write_at};
pub use self::reader::{Reader, Record};
pub use self::record::{Encoder, Fields, MAX_ITEMS, Tag};
pub use self::stream::{Writer, is_full};
