//! Keeping a fault of ours from becoming the application's.

use std::panic::{self, AssertUnwindSafe};

/// Runs work that the application did not ask for. If it panics, the caller makes the plain call.
pub fn guarded<R>(work: impl FnOnce() -> R) -> Option<R> {
    panic::catch_unwind(AssertUnwindSafe(work)).ok()
}

/// An empty list that can take this many bytes. `None` if there is no memory for it, where Rust would abort.
pub fn room_for(size: usize) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(size).ok().map(|()| bytes)
}

/// The parts joined, unless there is no memory for them.
pub fn copy_of(parts: &[&[u8]]) -> Option<Vec<u8>> {
    let mut copy = room_for(parts.iter().map(|part| part.len()).sum())?;
    parts.iter().for_each(|part| copy.extend_from_slice(part));
    Some(copy)
}

#[cfg(test)]
thread_local!(pub static PANIC_AT: std::cell::Cell<&'static str> = const { std::cell::Cell::new("") });

/// A place where the unit tests can inject a panic. In the library it is nothing.
pub fn checkpoint(_name: &str) {
    #[cfg(test)]
    if PANIC_AT.get() == _name {
        PANIC_AT.set("");
        panic!("injected");
    }
}
