//! The thin calls into Android. Elsewhere they find nothing.

use std::ffi::{CString, c_char, c_int, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::LazyLock;

use super::{Rejection, dlopen, dlsym};
use crate::settings::system_property;

type LoadSphalLibrary = unsafe extern "C" fn(*const c_char, c_int) -> *mut c_void;

static LOAD_SPHAL_LIBRARY: LazyLock<Option<LoadSphalLibrary>> = LazyLock::new(|| {
    let support =
        dlopen(Path::new("libvndksupport.so"), 0).inspect_err(|why| log::debug!("no sphal route: {why}"));
    // SAFETY: the library stays open, and `vndksupport/linker.h` gives this signature.
    unsafe { dlsym(support.ok()?, c"android_load_sphal_library").map(|function| function.typed()) }
});

/// Loads a vendor's library where its own dependencies are in reach, as Android does for GL and Vulkan drivers.
///
/// libvndksupport takes the linker's message for logcat, so every failure looks like absence.
pub(super) fn open_in_sphal(file: &Path) -> Result<*mut c_void, Rejection> {
    let load = LOAD_SPHAL_LIBRARY.ok_or(Rejection::Absent)?;
    let file = CString::new(file.as_os_str().as_bytes()).map_err(|_| Rejection::Absent)?;
    // SAFETY: running a driver's constructors is what a loader is for.
    let handle = unsafe { load(file.as_ptr(), libc::RTLD_NOW | libc::RTLD_LOCAL) };
    if handle.is_null() { Err(Rejection::Absent) } else { Ok(handle) }
}

/// The SoC's name, such as `mt6877`.
pub(super) fn board_platform() -> Option<String> {
    system_property(c"ro.board.platform")
}
