//! Which devices applications find. `CLSHIM_POLICY=adreno` hides the GPUs for which the backend policy says not to load
//! OpenCL, and a device whose type is overridden is found under that type.

use crate::api::*;
use crate::dispatch::{Chain, Stage, hook};
use crate::driver::{Description, DriverPlatform};
use crate::gpu::Backend;
use crate::settings::Policy;

pub(super) fn install(table: &mut Table, platform: &DriverPlatform) {
    if changes_types(platform) || platform.settings.may_want(|settings| settings.policy == Policy::Adreno) {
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

fn changes_types(platform: &DriverPlatform) -> bool {
    platform.settings.may_want(|settings| settings.overrides.get(CL_DEVICE_TYPE).is_some())
}

fn devices_of_type(chain: &Chain, device_type: u64) -> Result<Vec<Device>, cl_int> {
    let (list, handle) = (chain.below(Stage::Overrides).clGetDeviceIDs, chain.handle());
    // SAFETY: the platform is this chain's.
    let ask = |wanted| unsafe { info::handles(|room, out, count| list(handle, wanted, room, out, count)) };
    let own = match ask(device_type) {
        Err(CL_DEVICE_NOT_FOUND) => Vec::new(),
        own => own?,
    };
    if !changes_types(chain.platform) || device_type == CL_DEVICE_TYPE_ALL {
        return Ok(own);
    }
    let default = if device_type & CL_DEVICE_TYPE_DEFAULT != 0 {
        ask(CL_DEVICE_TYPE_DEFAULT).unwrap_or_default()
    } else {
        Vec::new()
    };
    let mut all = ask(CL_DEVICE_TYPE_ALL).unwrap_or_default();
    // A custom device is not among "all".
    all.extend(own.iter().filter(|device| !all.contains(device)).collect::<Vec<_>>());
    // SAFETY: the driver has just named the devices.
    all.retain(|&device| match unsafe { chain.settings_for(&[device]) }.overrides.number(CL_DEVICE_TYPE) {
        Some(shown) => shown & device_type != 0 || default.contains(&device),
        None => own.contains(&device),
    });
    Ok(all)
}

fn allowed_devices(chain: &Chain, device_type: u64) -> Result<Vec<Device>, cl_int> {
    let mut devices = devices_of_type(chain, device_type)?;
    // SAFETY: the devices are this chain's.
    let describe = |device| unsafe { Description::of(chain.below(Stage::Overrides), device) };
    devices.retain(|&device| is_allowed(chain.platform, describe(device)));
    // A platform with devices has a default one.
    if devices.is_empty() && device_type != CL_DEVICE_TYPE_ALL && device_type & CL_DEVICE_TYPE_DEFAULT != 0 {
        devices.extend(allowed_devices(chain, CL_DEVICE_TYPE_ALL)?.first());
    }
    Ok(devices)
}

hook!(clGetDeviceIDs, |chain, platform, device_type, room, devices, num_devices| {
    let (allowed, none) = match allowed_devices(chain, device_type) {
        Ok(allowed) => (allowed, CL_DEVICE_NOT_FOUND),
        Err(code) => (Vec::new(), code),
    };
    Ok(info::reply_handles(&allowed, none, room, devices, num_devices))
});

hook!(clCreateContextFromType, |chain, properties, device_type, notify, user_data, error| {
    let devices = allowed_devices(chain, device_type)?;
    require(!devices.is_empty(), CL_DEVICE_NOT_FOUND)?;
    let create = chain.below(Stage::Overrides).clCreateContext;
    Ok(create(properties, devices.len() as u32, devices.as_ptr(), notify, user_data, error))
});
