//! The chain that a call is meant for when it names no platform.
//!
//! A context may be made from a type alone. Nothing in that call says whose table it came through, so the way in notes
//! the chain for the stages below.

use std::cell::Cell;
use std::ffi::c_void;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::Chain;
use crate::api::*;

thread_local! {
    static IMPLIED: Cell<Option<&'static Chain>> = const { Cell::new(None) };
}

impl Chain {
    /// The chain that the current call is meant for, if it names no platform.
    pub fn implied() -> Option<&'static Self> {
        IMPLIED.get()
    }

    pub fn imply<R>(&'static self, call: impl FnOnce(&Table) -> R) -> R {
        let outer = IMPLIED.replace(Some(self));
        let result = call(self.top());
        IMPLIED.set(outer);
        result
    }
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
pub(super) fn enlist(chain: &'static mut Chain) -> &'static Chain {
    let number = ENLISTED.fetch_add(1, Ordering::Relaxed);
    let Some(&from_type) = CONTEXT_FROM_TYPE.get(number) else { return chain };
    chain.dispatch[Entry::clCreateContextFromType as usize] = Function::of(from_type as *const ());
    NUMBERED[number].get_or_init(|| chain)
}

unsafe extern "C" fn from_type<const NUMBER: usize>(
    properties: *const ContextProperty,
    device_type: u64,
    notify: Option<ContextNotify>,
    user_data: *mut c_void,
    error: ErrorOut,
) -> Context {
    // SAFETY: the arguments are the application's own.
    NUMBERED[NUMBER].wait().imply(|table| unsafe {
        (table.clCreateContextFromType)(properties, device_type, notify, user_data, error)
    })
}
