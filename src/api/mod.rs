//! The OpenCL API as data: its types, its entry points, and tables of them.

#![allow(non_snake_case, non_camel_case_types, reason = "names follow the C API")]

pub(crate) mod callback;
mod constants;
pub mod extensions;
pub mod info;
mod list;
mod missing;
pub mod names;
pub mod object;
pub mod properties;
pub(crate) mod signatures;
mod table;
mod types;
mod version;
mod wrappable;

pub use constants::*;
pub(crate) use list::for_each_entry_point;
pub(crate) use signatures::entry_point;
pub use table::{AtomicFunction, DISPATCH_SLOTS, Entry, Function, Router, Table};
pub(crate) use table::{fail, subject};
pub use types::*;
pub use version::Version;
pub use wrappable::is_wrappable;
