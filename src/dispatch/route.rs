//! Finding the chain that a call is for.

use std::ptr;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::atomic::{AtomicBool, AtomicPtr};

use super::chain::Chain;
use super::{arena, implied};
use crate::api::*;

struct ChainCell(AtomicPtr<Chain>);

impl ChainCell {
    const fn new() -> Self {
        Self(AtomicPtr::new(ptr::null_mut()))
    }

    #[inline(always)]
    fn get(&self) -> Option<&'static Chain> {
        // SAFETY: only chains are stored, and they are never freed.
        unsafe { self.0.load(Acquire).as_ref() }
    }

    fn set(&self, chain: Option<&'static Chain>) {
        self.0.store(chain.map_or(ptr::null_mut(), |chain| ptr::from_ref(chain).cast_mut()), Release);
    }
}

const BUCKET_BITS: u32 = 8;

static NEWEST: ChainCell = ChainCell::new();
/// Set while every handle must be this chain's.
static ONLY: ChainCell = ChainCell::new();
/// What a call means if it names no platform.
static DEFAULT: ChainCell = ChainCell::new();
/// Whether drivers' own handles are in use, and all of them begin with a pointer.
static MAY_READ_FIRST_WORD: AtomicBool = AtomicBool::new(false);
/// A layer's calls may bring the handles of a driver that has no chain.
static IS_LAYER: AtomicBool = AtomicBool::new(false);
/// Each chain at the hash of its first word, unless an older one is there.
static BUCKETS: [ChainCell; 1 << BUCKET_BITS] = [const { ChainCell::new() }; _];

#[inline(always)]
fn bucket(first_word: usize) -> &'static ChainCell {
    &BUCKETS[((first_word as u32).wrapping_mul(0x9E37_79B9) >> (u32::BITS - BUCKET_BITS)) as usize]
}

/// Makes a chain known, before it has given out a handle. Calls must not overlap.
pub fn add(chain: &'static mut Chain) -> &'static Chain {
    chain.older = NEWEST.get();
    let chain = &*chain;
    if chain.wrapped {
        implied::enlist(chain);
    }
    if let Some(vacant) = chain.first_word.map(bucket).filter(|bucket| bucket.get().is_none()) {
        vacant.set(Some(chain));
    }
    NEWEST.set(Some(chain));
    let all_dispatch = chains().all(|chain| chain.first_word.is_some());
    MAY_READ_FIRST_WORD.store(all_dispatch && passed_through().next().is_some(), Release);
    ONLY.set((chain.older.is_none() && !is_layer()).then_some(chain));
    chain
}

pub fn become_layer() {
    IS_LAYER.store(true, Release);
    ONLY.set(None);
}

/// Whether the chains that pass handles through get their calls from another loader.
pub fn is_layer() -> bool {
    IS_LAYER.load(Acquire)
}

/// The ICD rules cover only these. An extension's object need not begin with a pointer.
const fn is_core(kind: Kind) -> bool {
    !matches!(
        kind,
        CommandBuffer::KIND | MutableCommand::KIND | Semaphore::KIND | Accelerator::KIND | Recording::KIND
    )
}

/// The process's chains, newest first.
pub fn chains() -> impl Iterator<Item = &'static Chain> {
    std::iter::successors(NEWEST.get(), |chain| chain.older)
}

fn passed_through() -> impl Iterator<Item = &'static Chain> {
    chains().filter(|chain| !chain.wrapped)
}

pub(super) fn only_chain() -> Option<&'static Chain> {
    ONLY.get()
}

pub fn set_default(chain: Option<&'static Chain>) {
    DEFAULT.set(chain);
}

pub fn default_chain() -> Result<&'static Chain, cl_int> {
    DEFAULT.get().ok_or(CL_INVALID_PLATFORM)
}

/// Whether a value is a handle that this copy of clshim has made.
pub fn is_our_handle(value: usize) -> bool {
    arena::at(value).is_some()
}

/// The usual cases of [`chain_of`], in a few loads and with no call. `None` means only "take the long way".
///
/// # Safety
/// As for [`chain_of`].
#[inline(always)]
pub unsafe fn quickly(kind: Kind, handle: usize) -> Option<&'static Chain> {
    if handle == 0 || kind == Platform::KIND {
        return None;
    }
    ONLY.get().or_else(|| {
        if !is_core(kind) || !MAY_READ_FIRST_WORD.load(Acquire) {
            return arena::in_first_block(handle)?.chain();
        }
        // SAFETY: the handle is a real one, and every chain's handles begin with a pointer.
        let word = unsafe { *(handle as *const usize) };
        bucket(word).get().filter(|chain| chain.first_word == Some(word))
    })
}

/// # Safety
/// As for [`chain_of`].
#[cold]
#[inline(never)]
unsafe fn search(kind: Kind, handle: usize) -> Option<&'static Chain> {
    if let Some(slot) = arena::at(handle) {
        return slot.chain();
    }
    match passed_through().count() {
        _ if handle == 0 => None,
        _ if kind == Platform::KIND => passed_through().find(|chain| chain.handle().0 == handle),
        1 if !is_core(kind) || !is_layer() => passed_through().next(),
        _ if MAY_READ_FIRST_WORD.load(Acquire) => {
            // SAFETY: as in `quickly`.
            let word = unsafe { *(handle as *const usize) };
            passed_through().filter(|chain| chain.first_word == Some(word)).last()
        }
        _ => None,
    }
}

/// The chain that a handle belongs to, or the error for an invalid one of its type.
///
/// # Safety
/// `handle` is null or was once given out by OpenCL. A platform may be any value, since it is not read.
#[inline(always)]
pub unsafe fn chain_of<const KIND: Kind>(handle: Handle<KIND>) -> Result<&'static Chain, cl_int> {
    // SAFETY: the caller's promise.
    unsafe { chain_of_subject(handle.handle()) }
}

/// # Safety
/// As for [`chain_of`].
#[inline(always)]
pub unsafe fn chain_of_subject(subject: Option<(Kind, usize)>) -> Result<&'static Chain, cl_int> {
    let (kind, handle) = subject.ok_or(CL_INVALID_OPERATION)?;
    // SAFETY: the caller's promise.
    unsafe { quickly(kind, handle).or_else(|| search(kind, handle)) }.ok_or(kind)
}

/// # Safety
/// `list` is null or has `count` handles, each as for [`chain_of`].
#[inline(always)]
pub unsafe fn chain_of_first<const KIND: Kind>(
    list: *const Handle<KIND>,
    count: u32,
) -> Result<&'static Chain, cl_int> {
    // SAFETY: the caller's promise.
    unsafe { chain_of(*items(list, count).first().ok_or(CL_INVALID_VALUE)?) }
}

/// The chain of the platform that a context's properties name, if they name one.
///
/// # Safety
/// `list` is null or a terminated property list.
pub unsafe fn chain_named_by(list: *const ContextProperty) -> Option<Result<&'static Chain, cl_int>> {
    // SAFETY: the caller's promise, and a platform is not read.
    unsafe { properties::context_platform(list).map(|platform| chain_of(platform)) }
}

/// The chain for a call that names no object at all.
pub fn unnamed_chain() -> Result<&'static Chain, cl_int> {
    implied::chain().map_or_else(default_chain, Ok)
}

/// The chain that a call is for, given its name and arguments. Most are for their first argument's.
macro_rules! chain_of_call {
    (clCreateContext, $properties:ident, $count:ident, $devices:ident $(, $rest:ident)*) => {
        $crate::dispatch::route::chain_named_by($properties)
            .unwrap_or_else(|| $crate::dispatch::route::chain_of_first($devices, $count))
    };
    (clCreateContextFromType, $properties:ident $(, $rest:ident)*) => {
        $crate::dispatch::route::chain_named_by($properties).unwrap_or_else($crate::dispatch::route::unnamed_chain)
    };
    (clGetGLContextInfoKHR, $properties:ident $(, $rest:ident)*) => {
        $crate::api::require(!$properties.is_null(), $crate::api::CL_INVALID_PLATFORM)
            .and_then(|()| $crate::dispatch::route::chain_of_call!(clCreateContextFromType, $properties))
    };
    (clWaitForEvents, $count:ident, $events:ident) => {
        $crate::dispatch::route::chain_of_first($events, $count)
    };
    (clCancelCommandsIMG, $events:ident, $count:ident) => {
        $crate::dispatch::route::chain_of_first($events, $count.min(1) as u32)
    };
    (clCreateCommandBufferKHR, $count:ident, $queues:ident $(, $rest:ident)*) => {
        $crate::dispatch::route::chain_of_first($queues, $count)
    };
    (clEnqueueCommandBufferKHR, $count:ident, $queues:ident, $commands:ident $(, $rest:ident)*) => {
        $crate::dispatch::route::chain_of($commands)
    };
    ($name:ident $(, $argument:ident)*) => {
        $crate::dispatch::route::chain_of_subject($crate::api::subject!($($argument),*))
    };
}

pub(crate) use chain_of_call;
