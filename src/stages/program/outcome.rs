//! What became of this thread's last build, for the trace.

use std::cell::Cell;

thread_local! {
    static CACHE: Cell<&'static str> = const { Cell::new("") };
    static EDITS: Cell<usize> = const { Cell::new(0) };
}

pub struct Outcome {
    /// `cache hit`, `cache miss`, `deferred` or `not cached`; empty if the cache is off.
    pub cache: &'static str,
    /// How many repairs were made to the source. A replaced source counts as one.
    pub edits: usize,
}

pub(super) fn note(cache: &'static str) {
    CACHE.set(cache);
}

pub(super) fn note_edits(log_lines: &str) {
    EDITS.set(log_lines.lines().count());
}

pub fn take() -> Outcome {
    Outcome { cache: CACHE.take(), edits: EDITS.take() }
}
