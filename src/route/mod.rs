//! Finding the chain that a handle belongs to.

pub mod shortcut;

use std::sync::OnceLock;

use crate::api::*;
use crate::chain::{Chain, Stage};
use crate::handles::Wrapper;

static PASSED_THROUGH: OnceLock<Vec<&'static Chain>> = OnceLock::new();

/// Names the chains whose drivers' own handles are in use. If there are several, all must be dispatchable.
pub fn pass_through(chains: Vec<&'static Chain>) {
    PASSED_THROUGH.get_or_init(|| chains);
}

pub fn passed_through() -> &'static [&'static Chain] {
    PASSED_THROUGH.get().map_or(&[], Vec::as_slice)
}

/// # Safety
/// `handle` is null or was once given out by OpenCL.
#[inline]
pub unsafe fn chain_of<const KIND: Kind>(handle: Handle<KIND>) -> Result<&'static Chain, cl_int> {
    // SAFETY: the caller's promise.
    unsafe { chain_of_any(KIND, handle.0) }
}

/// The table that `stage` stands on, in the chain of `handle`.
///
/// # Safety
/// As for [`chain_of`].
#[inline]
pub unsafe fn below<const KIND: Kind>(stage: Stage, handle: Handle<KIND>) -> Result<&'static Table, cl_int> {
    // SAFETY: the caller's promise.
    unsafe { chain_of(handle) }.map(|chain| chain.below(stage))
}

/// # Safety
/// As for [`chain_of`].
#[inline]
pub unsafe fn chain_of_any(kind: Kind, handle: usize) -> Result<&'static Chain, cl_int> {
    if let Some(chain) = Wrapper::chain_at(handle) {
        return Ok(chain);
    }
    let found = match passed_through() {
        _ if handle == 0 => None,
        all if kind == Platform::KIND => all.iter().find(|chain| chain.platform.handle.0 == handle),
        [] => None,
        [only] => Some(only),
        several => {
            // SAFETY: every driver whose handles are about is dispatchable, so this one begins with a pointer.
            let table = unsafe { *(handle as *const usize) };
            several.iter().find(|chain| chain.first_word == Some(table))
        }
    };
    found.copied().ok_or(kind)
}
