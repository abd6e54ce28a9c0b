//! The top stage: what applications are told about a platform, and which functions they are handed.

#![allow(non_snake_case, reason = "names follow the C API")]

mod extensions;
mod lookup;
mod policy;

use std::ffi::c_void;
use std::os::unix::ffi::OsStrExt;

pub use lookup::{clGetExtensionFunctionAddressForPlatform, function_for};
pub use policy::shows;

use self::extensions::Edits;
use crate::api::info::Reply;
use crate::api::*;
use crate::dispatch::Stage;
use crate::dispatch::route::chain_of;
use crate::driver::DriverPlatform;

/// For a driver that has none. An empty suffix would make ocl-icd send us every vendor's lookups.
const SUFFIX: &str = "CLSHIM";

pub fn install(table: &mut Table, platform: &DriverPlatform, wrapped: bool) {
    table.clGetExtensionFunctionAddressForPlatform = clGetExtensionFunctionAddressForPlatform;
    if Edits::are_needed(platform, wrapped) {
        table.clGetPlatformInfo = clGetPlatformInfo;
    }
    if Edits::are_needed(platform, wrapped)
        || platform.settings.may_want(|settings| settings.device_name.is_some())
    {
        table.clGetDeviceInfo = clGetDeviceInfo;
    }
    if wrapped {
        extensions::report_unwrappable(platform);
    }
    policy::install(table, platform);
}

unsafe extern "C" fn clGetPlatformInfo(
    platform: Platform,
    name: u32,
    room: usize,
    value: *mut c_void,
    size: *mut usize,
) -> cl_int {
    // SAFETY: the arguments are the application's own.
    status(|| unsafe {
        let chain = chain_of(platform)?;
        let below = chain.below(Stage::Overrides).platform_info(platform, name);
        let reply = Reply::new(room, value, size);
        Ok(match name {
            CL_PLATFORM_EXTENSIONS => reply.text(Edits::for_platform(chain).text(&info::bytes(below)?)),
            CL_PLATFORM_EXTENSIONS_WITH_VERSION => {
                reply.list(&Edits::for_platform(chain).list(info::list(below)?))
            }
            CL_PLATFORM_ICD_SUFFIX_KHR if chain.wrapped => reply
                .text(info::bytes(below).ok().filter(|own| !own.is_empty()).unwrap_or_else(|| SUFFIX.into())),
            CL_PLATFORM_UNLOADABLE_KHR if chain.wrapped => CL_INVALID_VALUE,
            _ => reply.pass(below),
        })
    })
}

unsafe extern "C" fn clGetDeviceInfo(
    device: Device,
    name: u32,
    room: usize,
    value: *mut c_void,
    size: *mut usize,
) -> cl_int {
    // SAFETY: the arguments are the application's own.
    status(|| unsafe {
        let chain = chain_of(device)?;
        let below = chain.below(Stage::Overrides).device_info(device, name);
        let reply = Reply::new(room, value, size);
        let edits = || Edits::for_devices(chain, chain.settings_for(&[device]));
        Ok(match name {
            CL_DEVICE_NAME if let Some(chosen) = &chain.settings_for(&[device]).device_name => {
                // The driver is still the judge of the handle.
                info::bytes(below)?;
                reply.text(chosen.as_bytes())
            }
            CL_DEVICE_EXTENSIONS => reply.text(edits().text(&info::bytes(below)?)),
            CL_DEVICE_EXTENSIONS_WITH_VERSION => reply.list(&edits().list(info::list(below)?)),
            _ => reply.pass(below),
        })
    })
}
