//! Whether the application can reach a driver by a way that we do not see into.

use std::sync::atomic::{AtomicBool, Ordering};

static OBTAINED: AtomicBool = AtomicBool::new(false);

/// Whether this process has looked up, or called through an export, a driver's function whose signature we do not know.
/// Any handle that it holds may then reach the driver as it is. Once true, it stays true.
pub fn has_unknown_function() -> bool {
    OBTAINED.load(Ordering::Acquire)
}

/// Comes before such a function is handed out.
pub(crate) fn note_unknown_function() {
    OBTAINED.store(true, Ordering::Release);
}
