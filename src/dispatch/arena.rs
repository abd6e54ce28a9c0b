//! The memory that our own handles point to.
//!
//! It is a few blocks that are never unmapped, so whether a value is one of ours can be told from its address, without
//! reading through it. Each thread keeps its own free slots; none of this takes a lock.

use std::cell::Cell;
use std::ptr;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicPtr, AtomicU64, AtomicUsize};

use super::chain::Chain;

/// One cache line, so that threads working on neighbouring objects do not slow each other.
pub const SLOT_SIZE: usize = 64;

/// The start of a slot. The rest of it is its user's, and begins as zeros.
#[repr(C)]
pub struct Slot {
    /// First, where ICD loaders look for a dispatch table. It stays when the slot is freed, so that a call on a stale
    /// handle reaches us and gets an error.
    pub chain: AtomicPtr<Chain>,
    /// The user's; in the first slot of a shared batch, the address of the next batch.
    pub value: AtomicUsize,
    /// The user's; in a free slot, the next free slot.
    link: AtomicPtr<Slot>,
}

impl Slot {
    #[inline(always)]
    pub fn link(&self) -> Option<&'static Self> {
        // SAFETY: only slots are stored, and the arena is never unmapped.
        unsafe { self.link.load(Relaxed).as_ref() }
    }

    #[inline(always)]
    pub fn set_link(&self, to: Option<&'static Self>) {
        self.link.store(to.map_or(ptr::null_mut(), |to| ptr::from_ref(to).cast_mut()), Relaxed);
    }

    /// The chain of a slot that is in use or ever was.
    #[inline(always)]
    pub fn chain(&self) -> Option<&'static Chain> {
        // SAFETY: only chains are stored, and they are never freed.
        unsafe { self.chain.load(Relaxed).as_ref() }
    }
}

/// How many slots a thread takes or gives back at a time.
const BATCH: usize = 64;
/// The first block has the quickest test. It is only 4 MB, because address space may be limited.
const FIRST_BLOCK: usize = 1 << 16;

/// Each block is twice the one before. Pages cost nothing until they are used.
static BLOCKS: [AtomicPtr<Slot>; BLOCK_COUNT] = [const { AtomicPtr::new(ptr::null_mut()) }; BLOCK_COUNT];
const BLOCK_COUNT: usize = if cfg!(target_pointer_width = "64") { 14 } else { 9 };
/// How many slots have ever been taken from the blocks.
static TAKEN: AtomicUsize = AtomicUsize::new(0);
/// A stack of the batches that no thread holds. The first slot of each keeps the address of the next batch.
static SHARED: AtomicU64 = AtomicU64::new(0);

/// The top of the stack is an address and, in its low bits, a count of changes as a guard against ABA.
/// Of the 48 bits that `mmap` uses, a slot's address needs only the upper 42.
const CHANGES: u64 = (1 << 22) - 1;

fn top_address(top: u64) -> usize {
    ((top & !CHANGES) >> 16) as usize
}

fn new_top(old: u64, address: usize) -> u64 {
    (address as u64) << 16 | old.wrapping_add(1) & CHANGES
}

const fn block_length(block: usize) -> usize {
    FIRST_BLOCK << block
}

#[inline(always)]
fn in_block(block: usize, address: usize) -> Option<&'static Slot> {
    let start = BLOCKS[block].load(Acquire);
    // Rotating turns an offset that is not a whole number of slots into a huge index.
    let index = address.wrapping_sub(start as usize).rotate_right(SLOT_SIZE.ilog2());
    // SAFETY: the address is that of a slot in the block, and all zeros is a valid, free slot.
    (index < block_length(block) && !start.is_null()).then(|| unsafe { &*(address as *const Slot) })
}

/// The slot at `address`, live or free, if it is where nearly all of them are.
#[inline(always)]
pub fn in_first_block(address: usize) -> Option<&'static Slot> {
    in_block(0, address)
}

/// The slot at `address`, live or free.
#[inline]
pub fn at(address: usize) -> Option<&'static Slot> {
    #[inline(never)]
    fn in_later_blocks(address: usize) -> Option<&'static Slot> {
        let mut mapped = (1..BLOCK_COUNT).take_while(|&block| !BLOCKS[block].load(Relaxed).is_null());
        mapped.find_map(|block| in_block(block, address))
    }
    in_first_block(address).or_else(|| in_later_blocks(address))
}

type List = Option<&'static Slot>;

struct Cache {
    /// Freed by this thread, and reused first.
    recent: Cell<List>,
    recent_count: Cell<usize>,
    /// Taken from the blocks or from other threads.
    spare: Cell<List>,
}

thread_local! {
    static CACHE: Cache = const { Cache::new() };
}

impl Cache {
    const fn new() -> Self {
        Self { recent: Cell::new(None), recent_count: Cell::new(0), spare: Cell::new(None) }
    }

    #[inline]
    fn take(&self) -> Option<&'static Slot> {
        if let Some(slot) = self.recent.get() {
            self.recent.set(slot.link());
            self.recent_count.set(self.recent_count.get() - 1);
            return Some(slot);
        }
        self.spare.get().or_else(refill).inspect(|slot| self.spare.set(slot.link()))
    }

    #[inline]
    fn give(&self, slot: &'static Slot) {
        if self.recent_count.get() == BATCH {
            share(self.recent.take());
            self.recent_count.set(0);
        }
        slot.set_link(self.recent.replace(Some(slot)));
        self.recent_count.set(self.recent_count.get() + 1);
    }
}

impl Drop for Cache {
    fn drop(&mut self) {
        share(self.recent.take());
        share(self.spare.take());
    }
}

/// `None` if the process is out of memory.
#[inline]
pub fn allocate() -> Option<&'static Slot> {
    // A thread that is exiting has lost its cache.
    CACHE.try_with(Cache::take).unwrap_or_else(|_| Cache::new().take())
}

#[inline]
pub fn free(slot: &'static Slot) {
    CACHE.try_with(|cache| cache.give(slot)).unwrap_or_else(|_| Cache::new().give(slot));
}

#[cold]
fn share(list: List) {
    let Some(first) = list else { return };
    SHARED.update(Release, Relaxed, |top| {
        first.value.store(top_address(top), Relaxed);
        new_top(top, ptr::from_ref(first) as usize)
    });
}

/// A batch of free slots: one that was given back, or else a new one.
#[cold]
fn refill() -> Option<&'static Slot> {
    let popped = SHARED
        .try_update(Acquire, Acquire, |top| Some(new_top(top, at(top_address(top))?.value.load(Relaxed))));
    if let Some(shared) = popped.ok().and_then(|top| at(top_address(top))) {
        return Some(shared);
    }
    let mut start = 0;
    let claim = |taken: usize| {
        let block = (taken / FIRST_BLOCK + 1).ilog2() as usize;
        let index = taken - (block_length(block) - FIRST_BLOCK);
        start = map_block(block)? as usize + index * SLOT_SIZE;
        Some(taken + BATCH)
    };
    TAKEN.try_update(Relaxed, Relaxed, claim).ok()?;
    // A block's length is a whole number of batches.
    let slot = |index| at(start + index * SLOT_SIZE);
    for index in 1..BATCH {
        slot(index - 1)?.set_link(slot(index));
    }
    slot(0)
}

fn map_block(block: usize) -> Option<*mut Slot> {
    let known = BLOCKS.get(block)?.load(Acquire);
    if !known.is_null() {
        return Some(known);
    }
    let size = block_length(block) * SLOT_SIZE;
    let (access, flags) = (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
    // SAFETY: a new anonymous mapping disturbs nothing.
    let start = unsafe { libc::mmap(ptr::null_mut(), size, access, flags | libc::MAP_NORESERVE, -1, 0) };
    if start == libc::MAP_FAILED {
        return None;
    }
    if BLOCKS[block].compare_exchange(known, start.cast(), AcqRel, Acquire).is_err() {
        // SAFETY: another thread was first, so no one has seen this mapping.
        unsafe { libc::munmap(start, size) };
    }
    Some(BLOCKS[block].load(Acquire))
}
