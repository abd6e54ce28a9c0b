//! Looking functions up by name.

use std::ffi::{CStr, c_char, c_void};
use std::ptr;

use crate::api::*;
use crate::dispatch::Chain;
use crate::dispatch::route::chain_of;
use crate::stages::program;

/// What a chain hands out under `name`, given what the driver hands out.
pub fn function_for(chain: &Chain, name: &CStr, drivers: Option<Function>) -> Option<Function> {
    let Some(entry) = Entry::named(name) else {
        // A function that we do not know would be given our wrappers, or a deferred kernel's stand-in.
        let is_safe = || takes_no_kernel(name) || program::admits_unknown_function(chain);
        return drivers.filter(|_| !chain.wrapped && is_safe());
    };
    let ours = chain.top()[entry];
    // An ICD's applications are used to a loader, which hands out every extension function that has a slot.
    if entry.is_extension() && entry.slot_since().is_some() && chain.platform.dispatch_table.is_some() {
        return Some(drivers.filter(|_| ours == chain.driver[entry] && !chain.wrapped).unwrap_or(ours));
    }
    if ours == chain.driver[entry] {
        return drivers.filter(|_| !chain.wrapped);
    }
    let emulated = entry.is_extension() && !chain.driver.has(entry);
    (chain.top().has(entry) && (drivers.is_some() || emulated)).then_some(ours)
}

/// Whether a function that is not in the list is plainly about other things: platforms, events, images or counters.
fn takes_no_kernel(name: &CStr) -> bool {
    const SUBJECTS: [&str; 6] = [
        "clIcd",
        "clEventWaitForSubmission",
        "FromCLEvent",
        "FromEGLImage",
        "PerfMonitor",
        "MLInterfaceVersions",
    ];
    name.to_str().is_ok_and(|name| SUBJECTS.iter().any(|subject| name.contains(subject)))
}

pub unsafe extern "C" fn clGetExtensionFunctionAddressForPlatform(
    platform: Platform,
    name: *const c_char,
) -> *mut c_void {
    // SAFETY: the arguments are the application's own.
    let (Ok(chain), Some(name)) = (unsafe { (chain_of(platform), c_string(name)) }) else {
        return ptr::null_mut();
    };
    function_for(chain, name, chain.platform.function(name)).map_or(ptr::null_mut(), Function::address)
}
