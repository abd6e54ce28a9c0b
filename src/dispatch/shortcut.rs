//! Routing for the hottest calls, in a few loads. `None` means only "take the long way".

use std::ptr;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::atomic::{AtomicBool, AtomicPtr};

use crate::dispatch::Chain;

const PLACE_BITS: u32 = 8;

static ONLY: AtomicPtr<Chain> = AtomicPtr::new(ptr::null_mut());
static ALL_DISPATCHABLE: AtomicBool = AtomicBool::new(false);
/// Each chain at the hash of its first word, unless another has that place.
static PLACES: [AtomicPtr<Chain>; 1 << PLACE_BITS] = [const { AtomicPtr::new(ptr::null_mut()) }; _];

#[inline(always)]
fn place(first_word: usize) -> &'static AtomicPtr<Chain> {
    &PLACES[((first_word as u32).wrapping_mul(0x9E37_79B9) >> (u32::BITS - PLACE_BITS)) as usize]
}

#[inline(always)]
fn load(place: &AtomicPtr<Chain>) -> Option<&'static Chain> {
    // SAFETY: only chains are stored, and they are never freed.
    unsafe { place.load(Acquire).as_ref() }
}

/// Takes note of all the process's chains, before the newest has given out a handle.
pub fn among(chains: &[&'static Chain]) {
    let address = |chain: &Chain| ptr::from_ref(chain).cast_mut();
    ALL_DISPATCHABLE.store(chains.iter().all(|chain| chain.first_word.is_some()), Release);
    ONLY.store(if let [only] = chains { address(only) } else { ptr::null_mut() }, Release);
    for &chain in chains {
        if let Some(vacant) = chain.first_word.map(place).filter(|place| load(place).is_none()) {
            vacant.store(address(chain), Release);
        }
    }
}

/// # Safety
/// `handle` is an object of the core API, and not null.
#[inline(always)]
pub unsafe fn chain_of(handle: usize) -> Option<&'static Chain> {
    // SAFETY: the caller's promise, and every such object begins with a pointer.
    load(&ONLY).or_else(|| ALL_DISPATCHABLE.load(Acquire).then(|| unsafe { by_first_word(handle) })?)
}

/// # Safety
/// `handle` begins with a pointer.
#[inline(always)]
pub unsafe fn by_first_word(handle: usize) -> Option<&'static Chain> {
    // SAFETY: the caller's promise.
    let word = unsafe { *(handle as *const usize) };
    load(place(word)).filter(|chain| chain.first_word == Some(word))
}
