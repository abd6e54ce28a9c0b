//! OpenCL 1.2's images, counted devices and compiler hint, on 1.1.

use super::gaps::{Driver, backfilled, below, supply};
use crate::api::object::Counter;
use crate::api::*;
use crate::dispatch::{Chain, hook};

pub fn install(table: &mut Table, driver: &Driver) {
    supply! { table, driver:
        clCreateImage from clCreateImage2D, clCreateImage3D;
        clRetainDevice from clGetDeviceInfo;
        clReleaseDevice from clGetDeviceInfo;
        clUnloadPlatformCompiler from clGetPlatformInfo;
    };
}

hook!(clCreateImage, |chain, context, flags, format, desc, host_ptr, error| {
    let driver = below(chain);
    let plain = desc.as_ref().filter(|desc| desc.mip_levels == 0 && desc.samples == 0 && desc.mem.is_null());
    Ok(match plain.copied() {
        Some(ImageDesc { image_type: CL_MEM_OBJECT_IMAGE2D, width, height, row_pitch, .. }) => {
            (driver.clCreateImage2D)(context, flags, format, width, height, row_pitch, host_ptr, error)
        }
        Some(d @ ImageDesc { image_type: CL_MEM_OBJECT_IMAGE3D, width, height, depth, .. }) => {
            let create = driver.clCreateImage3D;
            create(context, flags, format, width, height, depth, d.row_pitch, d.slice_pitch, host_ptr, error)
        }
        _ if driver.has(Entry::clCreateImage) => {
            (driver.clCreateImage)(context, flags, format, desc, host_ptr, error)
        }
        _ => return Err(CL_INVALID_IMAGE_DESCRIPTOR),
    })
});

/// A root device is not counted. A sub-device is, by the function that belongs with the one that made it.
///
/// # Safety
/// `device` is a device of `chain`, and the entries are functions that count devices.
unsafe fn count_device(
    chain: &'static Chain,
    device: Device,
    core: Entry,
    extension: Entry,
) -> Result<cl_int, cl_int> {
    // SAFETY: the caller's promise.
    let (driver, device) = (below(chain), unsafe { backfilled(chain, device) });
    device.value::<u64>(CL_DEVICE_TYPE)?;
    let counter = [(core, CL_DEVICE_PARENT_DEVICE), (extension, CL_DEVICE_PARENT_DEVICE_EXT)]
        .into_iter()
        .find(|&(entry, parent)| driver.has(entry) && device.related::<{ Device::KIND }>(parent).is_ok());
    let Some((entry, _)) = counter else { return Ok(CL_SUCCESS) };
    // SAFETY: the caller's promise.
    Ok(unsafe { driver[entry].typed::<Counter<{ Device::KIND }>>()(device.handle) })
}

hook!(clRetainDevice, |chain, device| {
    count_device(chain, device, Entry::clRetainDevice, Entry::clRetainDeviceEXT)
});

hook!(clReleaseDevice, |chain, device| {
    count_device(chain, device, Entry::clReleaseDevice, Entry::clReleaseDeviceEXT)
});

// Only a hint, which an implementation may ignore.
hook!(clUnloadPlatformCompiler, |_, platform| Ok(CL_SUCCESS));
