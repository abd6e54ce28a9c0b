//! Keeps a context's error callback from hearing of the calls that we make on our own behalf.

use std::cell::Cell;
use std::ffi::{c_char, c_void};
use std::ptr;

use crate::api::*;
use crate::dispatch::{Stage, hook};
use crate::sync::OnceLock;

thread_local! {
    static IS_MUTED: Cell<bool> = const { Cell::new(false) };
}

/// Runs work whose failures are not the application's.
pub fn muted<R>(work: impl FnOnce() -> R) -> R {
    struct Restore(bool);
    impl Drop for Restore {
        fn drop(&mut self) {
            IS_MUTED.set(self.0);
        }
    }
    let _outer = Restore(IS_MUTED.replace(true));
    work()
}

/// Nothing says when a context has gone, so a closure could never be freed. Instead each of the application's
/// first few functions has one of ours, and its data goes to the driver as it is.
const FILTERS: [ContextNotify; 8] =
    [filter::<0>, filter::<1>, filter::<2>, filter::<3>, filter::<4>, filter::<5>, filter::<6>, filter::<7>];
static CALLBACKS: [OnceLock<ContextNotify>; FILTERS.len()] = [const { OnceLock::new() }; FILTERS.len()];

unsafe extern "C" fn filter<const NUMBER: usize>(
    text: *const c_char,
    details: *const c_void,
    size: usize,
    data: *mut c_void,
) {
    if let Some(notify) = CALLBACKS[NUMBER].get().filter(|_| !IS_MUTED.get()) {
        // SAFETY: the arguments are what the driver has for this function.
        unsafe { notify(text, details, size, data) };
    }
}

fn filtered(notify: ContextNotify) -> ContextNotify {
    let place = CALLBACKS.iter().position(|known| ptr::fn_addr_eq(*known.get_or_init(|| notify), notify));
    place.map_or(notify, |place| FILTERS[place])
}

hook!(clCreateContext, |chain, properties, num_devices, devices, notify, user_data, error| {
    let create = chain.below(Stage::Program).clCreateContext;
    Ok(create(properties, num_devices, devices, notify.map(filtered), user_data, error))
});

hook!(clCreateContextFromType, |chain, properties, device_type, notify, user_data, error| {
    let create = chain.below(Stage::Program).clCreateContextFromType;
    Ok(create(properties, device_type, notify.map(filtered), user_data, error))
});
