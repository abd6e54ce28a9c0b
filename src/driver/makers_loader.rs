//! A library that is an ICD loader, as the `libOpenCL.so` of MediaTek and of newer Qualcomm phones is.
//!
//! It may be the only way to the driver, so it is asked for the platforms. Calls then go round it, because it exports
//! every function, even where its driver's slot is empty.

use std::ffi::{CStr, c_char};
use std::ptr;

use memchr::memmem;

use super::Library;
use super::search::Source;
use crate::api::Function;
use crate::settings::is_privileged;

/// ICD loaders are far smaller than this, and looking through a large driver would slow every start.
pub(super) const LARGEST_LOADER: usize = 2 << 20;

impl Library {
    /// Any call would start it, so this goes by whether it knows the loaders' environment variables. A tracer that
    /// stands in front of a driver does not, and keeps its place.
    pub(super) fn is_loader(&self) -> bool {
        self.symbol(c"clGetPlatformIDs").is_some()
            && self.symbol(c"clIcdGetPlatformIDsKHR").is_none()
            && self.object.constants().map(<[u8]>::len).sum::<usize>() <= LARGEST_LOADER
            && self.object.constants().any(|bytes| memmem::find(bytes, b"OCL_ICD_").is_some())
    }

    /// Hides the variables that are meant for the loader that the application calls. Changing the environment instead
    /// would race with the application's threads.
    ///
    /// Most layers keep one pointer to the table below them, which a second start would overwrite. The vendors folder
    /// is left to a loader that the user has chosen in its place.
    pub(super) fn hide_variables(&self, source: Source) {
        let stand_in = if source == Source::Setting { getenv::<true> } else { getenv::<false> };
        for name in [c"getenv", c"secure_getenv"] {
            // SAFETY: that is the signature of both.
            unsafe { self.object.divert(name, Function::of(stand_in as *const ())) };
        }
    }
}

unsafe extern "C" fn getenv<const SHOWS_VENDORS: bool>(name: *const c_char) -> *const c_char {
    // SAFETY: the caller passes a C string.
    match unsafe { CStr::from_ptr(name) }.to_bytes() {
        // Unset, it would mean the system's folder.
        b"OPENCL_LAYER_PATH" => c"/dev/null".as_ptr(),
        b"OPENCL_LAYERS" => ptr::null(),
        b"OCL_ICD_VENDORS" if !SHOWS_VENDORS => ptr::null(),
        _ if is_privileged() => ptr::null(),
        // SAFETY: as above.
        _ => unsafe { libc::getenv(name) },
    }
}
