//! The objects that the application holds. An explanation asks the driver only about these, and so cannot crash it.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicI32, AtomicU64};

use crate::api::*;
use crate::dispatch::HandleMap;

/// Arguments past this many are not followed.
const ARGUMENTS: usize = 256;

#[derive(Default)]
struct Note {
    kind: AtomicI32,
    /// What a memory object allocated.
    bytes: AtomicU64,
    /// A kernel's program, and how many kernels a program has.
    program: AtomicU64,
    kernels: AtomicI32,
    /// A bit for each of a kernel's arguments that has been set.
    arguments: [AtomicU64; ARGUMENTS / 64],
}

static HELD: HandleMap<Note> = HandleMap::new();
static ALLOCATED: AtomicU64 = AtomicU64::new(0);

/// Events come and go too fast to be worth it, and devices are not created.
pub fn is_followed(kind: Kind) -> bool {
    matches!(kind, Context::KIND | Queue::KIND | Mem::KIND | Sampler::KIND | Program::KIND | Kernel::KIND)
}

pub fn created(kind: Kind, handle: u64, bytes: u64) {
    if is_followed(kind) {
        let note = HELD.enter(handle as usize);
        note.kind.store(kind, Relaxed);
        note.bytes.store(bytes, Relaxed);
        note.kernels.store(0, Relaxed);
        note.arguments.iter().chain([&note.program]).for_each(|field| field.store(0, Relaxed));
        ALLOCATED.fetch_add(bytes, Relaxed);
    }
}

pub fn retained(kind: Kind, handle: u64) {
    if is_followed(kind) && kind_of(handle) == Some(kind) {
        HELD.retain(handle as usize);
    }
}

pub fn released(kind: Kind, handle: u64) {
    if is_followed(kind) && kind_of(handle) == Some(kind) {
        HELD.release(handle as usize, |note| {
            ALLOCATED.fetch_sub(note.bytes.load(Relaxed), Relaxed);
            HELD.find(note.program.load(Relaxed) as usize)
                .map(|program| program.kernels.fetch_sub(1, Relaxed));
        });
    }
}

pub fn kind_of(handle: u64) -> Option<Kind> {
    HELD.find(handle as usize).map(|note| note.kind.load(Relaxed))
}

/// The size of all the memory objects that the application holds.
pub fn allocated() -> u64 {
    ALLOCATED.load(Relaxed)
}

#[inline]
fn argument_bit(kernel: u64, index: u64) -> Option<(&'static AtomicU64, u64)> {
    Some((HELD.find(kernel as usize)?.arguments.get(index as usize / 64)?, 1 << (index % 64)))
}

#[inline]
pub fn argument_set(kernel: u64, index: u64) {
    if let Some((bits, bit)) = argument_bit(kernel, index) {
        // Only one thread at a time may set a kernel's arguments.
        bits.store(bits.load(Relaxed) | bit, Relaxed);
    }
}

pub fn is_unset(kernel: u64, index: u64) -> bool {
    argument_bit(kernel, index).is_some_and(|(bits, bit)| bits.load(Relaxed) & bit == 0)
}

/// Notes that a kernel comes from a program, or is the clone of a kernel.
pub fn made_from(kernel: u64, origin: u64) {
    let (Some(note), Some(from)) = (HELD.find(kernel as usize), HELD.find(origin as usize)) else { return };
    let is_clone = from.kind.load(Relaxed) == Kernel::KIND;
    let program = if is_clone { from.program.load(Relaxed) } else { origin };
    note.program.store(program, Relaxed);
    HELD.find(program as usize).map(|program| program.kernels.fetch_add(1, Relaxed));
    note.arguments.iter().zip(&from.arguments).for_each(|(to, from)| to.store(from.load(Relaxed), Relaxed));
}

pub fn kernels_of(program: u64) -> i32 {
    HELD.find(program as usize).map_or(0, |note| note.kernels.load(Relaxed))
}
