//! The chain that a call is meant for when it names no platform.
//!
//! A context may be made from a type alone. Nothing in that call says whose table it came through, so the function that it
//! reaches first records the chain for the stages below.

use std::cell::Cell;
use std::ffi::c_void;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::chain::Chain;
use crate::api::*;
use crate::sync::OnceLock;

thread_local! {
    static IMPLIED: Cell<Option<&'static Chain>> = const { Cell::new(None) };
}

/// The chain through whose table the current call came, if it names no platform.
pub(super) fn chain() -> Option<&'static Chain> {
    IMPLIED.get()
}

type ContextFromType = unsafe extern "C" fn(
    *const ContextProperty,
    u64,
    Option<ContextNotify>,
    *mut c_void,
    ErrorOut,
) -> Context;

static ENLISTED: AtomicUsize = AtomicUsize::new(0);
static NUMBERED: [OnceLock<&Chain>; CONTEXT_FROM_TYPE.len()] =
    [const { OnceLock::new() }; CONTEXT_FROM_TYPE.len()];

/// A function for each of the first chains' dispatch tables. Under any later one, a context must name its platform.
const CONTEXT_FROM_TYPE: [ContextFromType; 8] = [
    from_type::<0>,
    from_type::<1>,
    from_type::<2>,
    from_type::<3>,
    from_type::<4>,
    from_type::<5>,
    from_type::<6>,
    from_type::<7>,
];

/// Makes calls that an ICD loader sends through the chain's dispatch table imply that chain.
pub(super) fn enlist(chain: &'static Chain) {
    let number = ENLISTED.fetch_add(1, Ordering::Relaxed);
    let Some(&from_type) = CONTEXT_FROM_TYPE.get(number) else { return };
    chain.dispatch[Entry::clCreateContextFromType as usize].set(Function::of(from_type as *const ()));
    NUMBERED[number].get_or_init(|| chain);
}

unsafe extern "C" fn from_type<const NUMBER: usize>(
    properties: *const ContextProperty,
    device_type: u64,
    notify: Option<ContextNotify>,
    user_data: *mut c_void,
    error: ErrorOut,
) -> Context {
    error.or_report(|| {
        let chain = *NUMBERED[NUMBER].get().ok_or(CL_INVALID_PLATFORM)?;
        let outer = IMPLIED.replace(Some(chain));
        // SAFETY: the call goes on unchanged to the function that the dispatch table would have held.
        let context = unsafe {
            (chain.top().clCreateContextFromType)(properties, device_type, notify, user_data, error)
        };
        IMPLIED.set(outer);
        Ok(context)
    })
}
