//! OpenCL 1.2's images, counted devices and compiler hint, on 1.1.

use std::ffi::c_void;

use super::{Driver, below, supply};
use crate::api::object::{Counter, Object};
use crate::api::*;

pub fn install(table: &mut Table, driver: &Driver) {
    supply! { table, driver:
        clCreateImage from clCreateImage2D, clCreateImage3D;
        clRetainDevice from clGetDeviceInfo;
        clReleaseDevice from clGetDeviceInfo;
        clUnloadPlatformCompiler from clGetPlatformInfo;
    };
}

unsafe extern "C" fn clCreateImage(
    context: Context,
    flags: u64,
    format: *const cl_image_format,
    desc: *const ImageDesc,
    host: *mut c_void,
    error: ErrorOut,
) -> Mem {
    // SAFETY: the arguments are the application's own.
    error.or_report(|| unsafe {
        let driver = below(context)?;
        let plain =
            desc.as_ref().filter(|desc| desc.mip_levels == 0 && desc.samples == 0 && desc.mem.is_null());
        Ok(match plain.copied() {
            Some(ImageDesc { image_type: CL_MEM_OBJECT_IMAGE2D, width, height, row_pitch, .. }) => {
                (driver.clCreateImage2D)(context, flags, format, width, height, row_pitch, host, error)
            }
            Some(d @ ImageDesc { image_type: CL_MEM_OBJECT_IMAGE3D, width, height, depth, .. }) => {
                let create = driver.clCreateImage3D;
                create(context, flags, format, width, height, depth, d.row_pitch, d.slice_pitch, host, error)
            }
            _ if driver.has(Entry::clCreateImage) => {
                (driver.clCreateImage)(context, flags, format, desc, host, error)
            }
            _ => return Err(CL_INVALID_IMAGE_DESCRIPTOR),
        })
    })
}

/// A root device is not counted. A sub-device is, by the function that belongs with the one that made it.
///
/// # Safety
/// `device` is the application's own, and the entries are functions that count devices.
unsafe fn count_device(device: Device, core: Entry, extension: Entry) -> cl_int {
    // SAFETY: the caller's promise.
    status(|| unsafe {
        let (driver, device) = (below(device)?, Object::of(device)?);
        device.value::<u64>(CL_DEVICE_TYPE)?;
        let counter = [(core, CL_DEVICE_PARENT_DEVICE), (extension, CL_DEVICE_PARENT_DEVICE_EXT)]
            .into_iter()
            .find(|&(entry, parent)| driver.has(entry) && device.related::<{ Device::KIND }>(parent).is_ok());
        Ok(counter.map_or(CL_SUCCESS, |(entry, _)| {
            driver[entry].typed::<Counter<{ Device::KIND }>>()(device.handle)
        }))
    })
}

unsafe extern "C" fn clRetainDevice(device: Device) -> cl_int {
    // SAFETY: the argument is the application's own.
    unsafe { count_device(device, Entry::clRetainDevice, Entry::clRetainDeviceEXT) }
}

unsafe extern "C" fn clReleaseDevice(device: Device) -> cl_int {
    // SAFETY: the argument is the application's own.
    unsafe { count_device(device, Entry::clReleaseDevice, Entry::clReleaseDeviceEXT) }
}

/// Only a hint, which an implementation may ignore.
unsafe extern "C" fn clUnloadPlatformCompiler(platform: Platform) -> cl_int {
    // SAFETY: the argument is the application's own.
    status(|| unsafe { below(platform) }.map(|_| CL_SUCCESS))
}
