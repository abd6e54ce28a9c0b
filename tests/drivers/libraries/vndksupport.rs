//! Stands in for Android's `libvndksupport.so`. Its sphal namespace is the folder `SPHAL_FOLDER`.

use std::ffi::{CString, c_int, c_void};

use test_drivers::Word;
use test_drivers::switches::switch;

#[unsafe(no_mangle)]
extern "C" fn android_load_sphal_library(name: usize, flags: c_int) -> *mut c_void {
    let path =
        CString::new(format!("{}/{}", switch("SPHAL_FOLDER").unwrap(), Word::from(name).text())).unwrap();
    // SAFETY: the path ends in NUL, and names a test driver.
    unsafe { libc::dlopen(path.as_ptr(), flags) }
}
