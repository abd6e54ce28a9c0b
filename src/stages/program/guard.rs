//! Keeping a fault of ours from becoming the application's.

use std::panic::{self, AssertUnwindSafe};

/// Runs work that the application did not ask for. If it panics, the caller makes the plain call.
pub fn guarded<R>(work: impl FnOnce() -> R) -> Option<R> {
    panic::catch_unwind(AssertUnwindSafe(work)).ok()
}
