//! Android's namespace for vendors' drivers, called sphal. Elsewhere there is none.

use std::ffi::{CString, c_char, c_int, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use super::linker::{dlopen, dlsym};
use crate::settings::system_property;
use crate::sync::LazyLock;

pub(super) const SUPPORT_LIBRARY: &str = "libvndksupport.so";

type LoadSphalLibrary = unsafe extern "C" fn(*const c_char, c_int) -> *mut c_void;

static LOAD_SPHAL_LIBRARY: LazyLock<Option<LoadSphalLibrary>> = LazyLock::new(|| {
    let support =
        dlopen(Path::new(SUPPORT_LIBRARY), 0).inspect_err(|why| log::debug!("no sphal route: {why}"));
    // SAFETY: the library stays open, and `vndksupport/linker.h` gives this signature.
    unsafe { dlsym(support.ok()?, c"android_load_sphal_library").map(|function| function.typed()) }
});

/// Termux and the shell can reach it. An app cannot, whatever its manifest declares.
pub(super) fn has_sphal() -> bool {
    LOAD_SPHAL_LIBRARY.is_some()
}

/// Loads a vendor's library where its own dependencies are in reach, as Android does for GL and Vulkan drivers.
/// libvndksupport keeps the reason for a failure for logcat.
pub(super) fn open_in_sphal(file: &Path) -> Option<*mut c_void> {
    let file = CString::new(file.as_os_str().as_bytes()).ok()?;
    // SAFETY: running a driver's constructors is what a loader is for.
    let handle = unsafe { (*LOAD_SPHAL_LIBRARY)?(file.as_ptr(), libc::RTLD_NOW | libc::RTLD_LOCAL) };
    (!handle.is_null()).then_some(handle)
}

/// The SoC's name, such as `mt6877`.
pub(super) fn board_platform() -> Option<String> {
    system_property(c"ro.board.platform")
}
