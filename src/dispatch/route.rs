//! Finding the chain that a handle belongs to.

use std::sync::OnceLock;

use crate::api::*;
use crate::dispatch::{Chain, Stage};
use crate::wrap::Wrapper;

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

/// The chain that a call is for, given its name and arguments.
macro_rules! chain_of_call {
    (clCreateContext, $properties:ident, $count:ident, $devices:ident $(, $rest:ident)*) => {
        match $crate::wrap::context_platform($properties) {
            Some(platform) => $crate::dispatch::route::chain_of(platform),
            None => $crate::dispatch::route::chain_of_first($devices, $count),
        }
    };
    (clCreateContextFromType, $properties:ident $(, $rest:ident)*) => {
        $crate::dispatch::route::chain_of($crate::wrap::platform_for_context($properties))
    };
    (clWaitForEvents, $count:ident, $events:ident) => {
        $crate::dispatch::route::chain_of_first($events, $count)
    };
    ($name:ident, $first:ident $(, $rest:ident)*) => {
        $crate::dispatch::route::chain_of($first)
    };
}

pub(crate) use chain_of_call;

/// # Safety
/// `list` is null or has `count` of the application's handles.
pub unsafe fn chain_of_first<const KIND: Kind>(
    list: *const Handle<KIND>,
    count: u32,
) -> Result<&'static Chain, cl_int> {
    // SAFETY: the caller's promise.
    unsafe { chain_of(*items(list, count).first().ok_or(CL_INVALID_VALUE)?) }
}
