//! The memory that wrappers live in.
//!
//! It is a few large blocks that are never unmapped, so whether a value is a wrapper can be told from its address,
//! without reading through it. Each thread keeps its own free wrappers; none of this takes a lock.

use std::alloc::{Layout, handle_alloc_error};
use std::cell::Cell;
use std::ptr;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicPtr, AtomicU64, AtomicUsize};

use super::Wrapper;

/// How many wrappers a thread takes or gives back at a time.
const BATCH: usize = 64;
/// The first block has the quickest test, so it is as large as the address space allows without being missed.
const FIRST_BLOCK: usize = if cfg!(target_pointer_width = "64") { 1 << 21 } else { 1 << 16 };

/// Each block is twice the one before. Pages cost nothing until they are used.
static BLOCKS: [AtomicPtr<Wrapper>; BLOCK_COUNT] = [const { AtomicPtr::new(ptr::null_mut()) }; BLOCK_COUNT];
const BLOCK_COUNT: usize = 9;
/// How many wrappers have ever been taken from the blocks.
static TAKEN: AtomicUsize = AtomicUsize::new(0);
/// A stack of the batches that no thread holds. The first wrapper of each keeps the address of the next batch.
static SHARED: AtomicU64 = AtomicU64::new(0);

/// The top of the stack is an address and, in its low bits, a count of changes as a guard against ABA.
/// Of the 48 bits that `mmap` uses, a wrapper's address needs only the upper 42.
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
fn in_block(block: usize, address: usize) -> Option<&'static Wrapper> {
    let start = BLOCKS[block].load(Acquire);
    // Rotating turns an offset that is not a whole number of wrappers into a huge index.
    let index = address.wrapping_sub(start as usize).rotate_right(size_of::<Wrapper>().ilog2());
    // SAFETY: the address is that of a wrapper in the block, and all zeros is a valid, free wrapper.
    (index < block_length(block) && !start.is_null()).then(|| unsafe { &*(address as *const Wrapper) })
}

/// The wrapper at `address`, live or free, if it is where nearly all of them are.
#[inline(always)]
pub fn in_first_block(address: usize) -> Option<&'static Wrapper> {
    in_block(0, address)
}

/// The wrapper at `address`, live or free.
#[inline]
pub fn at(address: usize) -> Option<&'static Wrapper> {
    #[inline(never)]
    fn in_later_blocks(address: usize) -> Option<&'static Wrapper> {
        let mut mapped = (1..BLOCK_COUNT).take_while(|&block| !BLOCKS[block].load(Relaxed).is_null());
        mapped.find_map(|block| in_block(block, address))
    }
    in_first_block(address).or_else(|| in_later_blocks(address))
}

type List = Option<&'static Wrapper>;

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
    fn take(&self) -> &'static Wrapper {
        if let Some(wrapper) = self.recent.get() {
            self.recent.set(wrapper.next_free());
            self.recent_count.set(self.recent_count.get() - 1);
            return wrapper;
        }
        let wrapper = self.spare.get().unwrap_or_else(refill);
        self.spare.set(wrapper.next_free());
        wrapper
    }

    #[inline]
    fn give(&self, wrapper: &'static Wrapper) {
        if self.recent_count.get() == BATCH {
            share(self.recent.take());
            self.recent_count.set(0);
        }
        wrapper.set_next_free(self.recent.replace(Some(wrapper)));
        self.recent_count.set(self.recent_count.get() + 1);
    }
}

impl Drop for Cache {
    fn drop(&mut self) {
        share(self.recent.take());
        share(self.spare.take());
    }
}

#[inline]
pub fn allocate() -> &'static Wrapper {
    // A thread that is exiting has lost its cache.
    CACHE.try_with(Cache::take).unwrap_or_else(|_| Cache::new().take())
}

#[inline]
pub fn free(wrapper: &'static Wrapper) {
    CACHE.try_with(|cache| cache.give(wrapper)).unwrap_or_else(|_| Cache::new().give(wrapper));
}

#[cold]
fn share(list: List) {
    let Some(first) = list else { return };
    SHARED.update(Release, Relaxed, |top| {
        first.set_raw(top_address(top));
        new_top(top, ptr::from_ref(first) as usize)
    });
}

/// A batch of free wrappers: one that was given back, or else a new one.
#[cold]
fn refill() -> &'static Wrapper {
    let popped =
        SHARED.try_update(Acquire, Acquire, |top| Some(new_top(top, at(top_address(top))?.raw_value())));
    if let Some(shared) = popped.ok().and_then(|top| at(top_address(top))) {
        return shared;
    }
    let (mut block, mut index) = (0, TAKEN.fetch_add(BATCH, Relaxed));
    let mut start = map_block(block);
    while index >= block_length(block) {
        index -= block_length(block);
        block += 1;
        start = map_block(block);
    }
    // SAFETY: a block's length is a whole number of batches, and this batch is ours alone.
    let batch = unsafe { std::slice::from_raw_parts(start.add(index), BATCH) };
    batch.windows(2).for_each(|pair| pair[0].set_next_free(Some(&pair[1])));
    &batch[0]
}

fn map_block(block: usize) -> *const Wrapper {
    let out_of_memory = || handle_alloc_error(Layout::new::<Wrapper>());
    let Some(slot) = BLOCKS.get(block) else { out_of_memory() };
    let known = slot.load(Acquire);
    if !known.is_null() {
        return known;
    }
    let size = block_length(block) * size_of::<Wrapper>();
    let (access, flags) = (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
    // SAFETY: a new anonymous mapping disturbs nothing.
    let start = unsafe { libc::mmap(ptr::null_mut(), size, access, flags | libc::MAP_NORESERVE, -1, 0) };
    if start == libc::MAP_FAILED {
        out_of_memory();
    }
    slot.compare_exchange(known, start.cast(), AcqRel, Acquire).map_or_else(
        |winner| {
            // SAFETY: no one else has seen this mapping.
            unsafe { libc::munmap(start, size) };
            winner
        },
        |_| start.cast(),
    )
}
