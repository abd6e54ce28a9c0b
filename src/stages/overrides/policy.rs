//! `CLSHIM_POLICY=adreno`: applications see only the GPUs for which the backend policy says to load OpenCL.

use std::ffi::c_void;

use crate::api::*;
use crate::dispatch::route::{chain_of, chain_of_call};
use crate::dispatch::{Chain, Stage};
use crate::driver::{Description, DriverPlatform};
use crate::gpu::Backend;
use crate::settings::Policy;

pub(super) fn install(table: &mut Table, platform: &DriverPlatform) {
    if platform.settings.may_want(|settings| settings.policy == Policy::Adreno) {
        table.clGetDeviceIDs = clGetDeviceIDs;
        table.clCreateContextFromType = clCreateContextFromType;
    }
}

/// Many applications look no further than the first platform, so one whose devices are all hidden is hidden too.
pub fn shows(platform: &DriverPlatform) -> bool {
    let shown = !platform.settings.may_want(|settings| settings.policy == Policy::Adreno)
        || platform.descriptions().any(|device| is_allowed(platform, device));
    if !shown {
        log::info!("CLSHIM_POLICY=adreno hides {:?}", platform.text(CL_PLATFORM_NAME));
    }
    shown
}

fn is_allowed(platform: &DriverPlatform, device: Description) -> bool {
    let backend = Backend::for_gpus([device.gpu()]);
    backend.loads_opencl() || platform.settings.for_devices(|| vec![device.into()]).policy == Policy::All
}

fn allowed_devices(chain: &Chain, device_type: u64) -> Result<Vec<Device>, cl_int> {
    let below = chain.below(Stage::Overrides);
    // SAFETY: the platform and its devices are this chain's.
    unsafe {
        let mut devices = info::handles(|room, out, count| {
            (below.clGetDeviceIDs)(chain.handle(), device_type, room, out, count)
        })?;
        devices.retain(|&device| is_allowed(chain.platform, Description::of(below, device)));
        // A platform with devices has a default one.
        if devices.is_empty()
            && device_type != CL_DEVICE_TYPE_ALL
            && device_type & CL_DEVICE_TYPE_DEFAULT != 0
        {
            devices.extend(allowed_devices(chain, CL_DEVICE_TYPE_ALL)?.first());
        }
        Ok(devices)
    }
}

unsafe extern "C" fn clGetDeviceIDs(
    platform: Platform,
    device_type: u64,
    room: u32,
    devices: *mut Device,
    count: *mut u32,
) -> cl_int {
    // SAFETY: the arguments are the application's own.
    status(|| unsafe {
        let (allowed, none) = match allowed_devices(chain_of(platform)?, device_type) {
            Ok(allowed) => (allowed, CL_DEVICE_NOT_FOUND),
            Err(code) => (Vec::new(), code),
        };
        Ok(info::reply_handles(&allowed, none, room, devices, count))
    })
}

unsafe extern "C" fn clCreateContextFromType(
    properties: *const ContextProperty,
    device_type: u64,
    notify: Option<ContextNotify>,
    user_data: *mut c_void,
    error: ErrorOut,
) -> Context {
    // SAFETY: the arguments are the application's own.
    error.or_report(|| unsafe {
        let chain = chain_of_call!(clCreateContextFromType, properties)?;
        let devices = allowed_devices(chain, device_type)?;
        if devices.is_empty() {
            return Err(CL_DEVICE_NOT_FOUND);
        }
        let create = chain.below(Stage::Overrides).clCreateContext;
        Ok(create(properties, devices.len() as u32, devices.as_ptr(), notify, user_data, error))
    })
}
