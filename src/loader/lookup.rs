//! `clGetExtensionFunctionAddress`, which names no platform, and the functions that are the loader's own.

use std::ffi::{CStr, c_void};
use std::ptr;

use super::routing::ROUTED;
use super::views;
use crate::api::*;
use crate::dispatch::Chain;
use crate::stages::overrides::function_for;

pub(super) fn is_asked_by_loaders(name: &CStr) -> bool {
    name.to_bytes().starts_with(b"clIcd") || name == c"clGetPlatformInfo"
}

entry_point!(clGetExtensionFunctionAddress, |name| {
    Ok(c_string(name).and_then(find).map_or(ptr::null_mut(), Function::address))
});

entry_point!(clGetExtensionFunctionAddressForPlatform, |platform, name| {
    let platforms_own = || (ROUTED.clGetExtensionFunctionAddressForPlatform)(platform, name);
    Ok(c_string(name).and_then(loaders_own).map_or_else(platforms_own, Function::address))
});

fn find(name: &CStr) -> Option<Function> {
    if is_asked_by_loaders(name) {
        // We have neither cl_khr_icd 2.0 function, and must not hand out a driver's.
        return (name == c"clIcdGetPlatformIDsKHR")
            .then(|| Function::of(views::icd_platform_ids as *const ()));
    }
    let entry = Entry::named(name);
    let in_dispatch_table = entry.filter(|entry| entry.is_extension() && entry.slot_since().is_some());
    if let Some(own) = loaders_own(name).or(in_dispatch_table.map(|entry| ROUTED[entry])) {
        return Some(own);
    }
    let icd_chains = views::icd_view().unwrap_or_default();
    let chains = views::loader_view().unwrap_or_default().iter().chain(icd_chains);
    let offers: Vec<(&Chain, Function)> = chains
        .filter_map(|&chain| {
            let drivers =
                chain.platform.library.extension_function(name).or_else(|| chain.platform.function(name));
            Some((chain, function_for(chain, name, drivers)?))
        })
        .collect();
    // With another loader above us, the caller may hold wrappers whichever chain made the offer.
    let wrappers_about = !icd_chains.is_empty();
    match (entry, &*offers) {
        (_, []) => None,
        (_, [(chain, only)]) if chain.wrapped || !wrappers_about => Some(*only),
        (Some(entry), _) => Some(ROUTED[entry]),
        (None, _) if wrappers_about => None,
        (None, [first, ..]) => {
            let is_vendors = |chain: &Chain| {
                name.to_bytes().ends_with(chain.platform.text(CL_PLATFORM_ICD_SUFFIX_KHR).as_bytes())
            };
            Some(offers.iter().find(|(chain, _)| is_vendors(chain)).unwrap_or(first).1)
        }
    }
}

fn loaders_own(name: &CStr) -> Option<Function> {
    (name == c"clGetICDLoaderInfoOCLICD").then(|| Function::of(loader_info as *const ()))
}

/// `clGetICDLoaderInfoOCLICD`
///
/// # Safety
/// `value` is null or has `room` bytes; `size` is null or writable.
pub unsafe extern "C" fn loader_info(name: u32, room: usize, value: *mut c_void, size: *mut usize) -> cl_int {
    const CL_ICDL_OCL_VERSION: u32 = 1;
    const CL_ICDL_VERSION: u32 = 2;
    const CL_ICDL_NAME: u32 = 3;
    const CL_ICDL_VENDOR: u32 = 4;
    let text = match name {
        CL_ICDL_OCL_VERSION => "OpenCL 3.1",
        CL_ICDL_VERSION => env!("CARGO_PKG_VERSION"),
        CL_ICDL_NAME | CL_ICDL_VENDOR => "clshim",
        _ => return CL_INVALID_VALUE,
    };
    // SAFETY: the caller gives room for the answer, as for any query.
    unsafe { info::Reply::new(room, value, size) }.text(text)
}
