//! Rust ends the process when an allocation fails. So before each step that may take much, the engine asks for
//! more than the step can need, in a way that may fail, and gives it straight back.

use std::cell::Cell;

/// A process that cannot spare this much will not get through a compilation either.
const TAKEN_FOR_GRANTED: usize = 1 << 20;

thread_local! {
    static KNOWN_TO_FIT: Cell<usize> = const { Cell::new(0) };
}

/// Whether `count` items of `size` bytes could be allocated. A growing count is tried only now and then.
#[inline]
pub fn has_room(count: usize, size: usize) -> bool {
    let bytes = count.saturating_mul(size);
    bytes <= TAKEN_FOR_GRANTED || bytes <= KNOWN_TO_FIT.get() || try_out(bytes.saturating_add(bytes / 4))
}

#[cold]
fn try_out(bytes: usize) -> bool {
    let mut block = Vec::<u8>::new();
    let fits = block.try_reserve_exact(bytes).is_ok();
    // The optimiser would otherwise take an unused allocation to have succeeded.
    std::hint::black_box(&mut block);
    KNOWN_TO_FIT.set(if fits { bytes } else { 0 });
    fits
}

/// Call it when earlier steps may have used up the room that was found.
pub fn forget_room() {
    KNOWN_TO_FIT.set(0);
}
