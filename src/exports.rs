//! The `cl*` symbols. Each is a test for NULL and a jump through the loader's table.

#![allow(non_snake_case, reason = "names follow the C API")]

// No maker ships these functions for any other processor.
#[cfg(any(target_arch = "aarch64", target_arch = "arm", target_arch = "x86", target_arch = "x86_64"))]
mod opaque;

use std::ffi::{c_char, c_void};

use crate::api::*;
use crate::loader;
use crate::stages::trace;

macro_rules! export {
    (hidden $($entry:tt)*) => {};
    (exported $name:ident($($argument:ident: $type:ty),*) -> $result:ty) => {
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name($($argument: $type),*) -> $result {
            // A NULL platform means the default one, which the loader knows.
            if let Some((kind, 0)) = subject!($($argument),*) && kind != Platform::KIND {
                std::hint::cold_path();
                return fail!(trace::null_handle(Entry::$name) $(, $argument)*);
            }
            let function = loader::EXPORTS.get(Entry::$name);
            // SAFETY: the slot has this signature, and asks no more of its arguments than this export does.
            unsafe { function.typed::<unsafe extern "C" fn($($type),*) -> $result>()($($argument),*) }
        }
    };
    ($node:literal $name:ident $($signature:tt)*) => {
        export!(exported $name $($signature)*);
        // The version script alone would leave the symbol unversioned, which bionic refuses.
        std::arch::global_asm!(concat!(".symver ", stringify!($name), ", ", stringify!($name), "@@@OPENCL_", $node));
    };
}

macro_rules! export_all {
    ($($visibility:tt fn $name:ident $parameters:tt -> $result:ty $(= $wrapping:ident)?;)*) => {
        $(export!($visibility $name $parameters -> $result);)*
    };
}

for_each_entry_point!(export_all);

/// The one entry point with no slot: it is how an ICD loader gets the table in the first place.
#[unsafe(no_mangle)]
unsafe extern "C" fn clIcdGetPlatformIDsKHR(room: u32, platforms: *mut Platform, count: *mut u32) -> cl_int {
    // SAFETY: the loader gives `room` places, as for `clGetPlatformIDs`.
    unsafe { loader::icd_platform_ids(room, platforms, count) }
}

/// Qualcomm's loader exports it, where others leave it to the lookup.
#[unsafe(no_mangle)]
unsafe extern "C" fn clGetICDLoaderInfoOCLICD(
    name: u32,
    room: usize,
    value: *mut c_void,
    size: *mut usize,
) -> cl_int {
    // SAFETY: the caller gives room for the answer, as for any query.
    unsafe { loader::loader_info(name, room, value, size) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn clGetLayerInfo(
    name: u32,
    size: usize,
    value: *mut c_void,
    size_ret: *mut usize,
) -> cl_int {
    // SAFETY: the loader gives room for the answer, as for any query.
    loader::layer_info(name, unsafe { info::Reply::new(size, value, size_ret) })
}

type Slots = *const Option<Function>;

#[unsafe(no_mangle)]
unsafe extern "C" fn clInitLayer(count: u32, target: Slots, own_count: *mut u32, own: *mut Slots) -> cl_int {
    // SAFETY: the loader passes a table of `count` slots, which stays, and two places to write.
    let (target, own_count, own) = unsafe { (items(target, count), own_count.as_mut(), own.as_mut()) };
    let (false, Some(own_count), Some(own)) = (target.is_empty(), own_count, own) else {
        return CL_INVALID_VALUE;
    };
    let table = loader::start_layer(target);
    (*own_count, *own) = (table.len() as u32, table.as_ptr());
    CL_SUCCESS
}

/// What the Khronos loader calls. No property has been defined.
#[unsafe(no_mangle)]
unsafe extern "C" fn clInitLayerWithProperties(
    count: u32,
    target: Slots,
    own_count: *mut u32,
    own: *mut Slots,
    _properties: *const u64,
) -> cl_int {
    // SAFETY: the first four arguments are the same.
    unsafe { clInitLayer(count, target, own_count, own) }
}
