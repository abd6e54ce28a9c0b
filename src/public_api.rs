//! The functions of `include/clshim.h`.

use std::ffi::c_char;

/// Every copy of clshim exports this, which is also how one copy knows another.
#[unsafe(no_mangle)]
extern "C" fn clshim_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}
