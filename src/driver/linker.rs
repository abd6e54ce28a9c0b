//! The calls into the dynamic linker.

use std::error::Error;
use std::ffi::{CStr, c_int, c_void};
use std::path::Path;

use libloading::os::unix::{self, RTLD_LAZY, RTLD_LOCAL};

use super::elf::Object;
use crate::api::Function;
use crate::sync::OnceLock;

/// Whether a driver's pointer has been bound to one of our exports, so that calling it would loop for ever.
pub fn is_ours(function: Function) -> bool {
    static OURSELVES: OnceLock<Option<Object>> = OnceLock::new();
    let ourselves = OURSELVES.get_or_init(|| Object::containing(is_ours as *const () as usize));
    ourselves.is_some_and(|object| object.contains(function.address() as usize))
}

/// Opens a library for good, or gives the linker's message.
pub fn dlopen(name: &Path, flags: c_int) -> Result<*mut c_void, String> {
    // SAFETY: running the constructors of drivers and layers is what a loader is for.
    let library = unsafe { unix::Library::open(Some(name), RTLD_LAZY | RTLD_LOCAL | flags) };
    library.map(unix::Library::into_raw).map_err(|error| error.source().unwrap_or(&error).to_string())
}

/// # Safety
/// `handle` came from `dlopen` and is still open.
pub unsafe fn dlsym(handle: *mut c_void, name: &CStr) -> Option<Function> {
    // SAFETY: the caller's promise.
    let found = Function::new(unsafe { libc::dlsym(handle, name.as_ptr()) });
    if found.is_none() {
        // SAFETY: no preconditions. Clears the message, which the application would take for one of its own.
        unsafe { libc::dlerror() };
    }
    found
}
