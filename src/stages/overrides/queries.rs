//! The queries whose answers are changed: first by `CLSHIM_OVERRIDE`, and then by the hiding of extensions.

use std::os::unix::ffi::OsStrExt;

use super::answers;
use super::extensions::Edits;
use crate::api::info::{Query, Reply};
use crate::api::object::Object;
use crate::api::*;
use crate::dispatch::{Stage, hook};
use crate::driver::DriverPlatform;
use crate::settings::Overrides;

/// For a driver that has none. An empty suffix would make ocl-icd send us every vendor's lookups.
const SUFFIX: &str = "CLSHIM";

pub(super) fn install(table: &mut Table, platform: &DriverPlatform, wrapped: bool) {
    let is_needed = Edits::are_needed(platform, wrapped)
        || platform
            .settings
            .may_want(|settings| !settings.overrides.is_empty() || settings.device_name.is_some());
    if is_needed {
        table.clGetPlatformInfo = clGetPlatformInfo;
        table.clGetDeviceInfo = clGetDeviceInfo;
    }
    if platform.settings.may_want(|settings| settings.overrides.get(CL_DEVICE_MAX_WORK_GROUP_SIZE).is_some())
    {
        table.clGetKernelWorkGroupInfo = clGetKernelWorkGroupInfo;
    }
}

/// `below`, or a query that gives the user's answer in its place.
fn overridden(given: &Overrides, kind: Kind, name: u32, below: impl Query) -> Result<impl Query, cl_int> {
    // A platform's queries are numbered below all others.
    let is_its_query = (kind == Platform::KIND) == (name < CL_DEVICE_TYPE);
    let changed = if is_its_query { answers::changed(given, name, &below)? } else { None };
    // The driver is still the judge of the handle, though it need not know the query.
    if changed.is_some() && below(0, std::ptr::null_mut(), &mut 0) == kind {
        return Err(kind);
    }
    Ok(move |room, value, size| match &changed {
        // SAFETY: whoever asks a query provides its room.
        Some(bytes) => unsafe { Reply::new(room, value, size) }.list(bytes),
        None => below(room, value, size),
    })
}

hook!(clGetPlatformInfo, |chain, platform, name, size, value, size_ret| {
    let below = chain.below(Stage::Overrides).platform_info(platform, name);
    let below = overridden(&chain.platform.settings.overrides, Platform::KIND, name, below)?;
    let reply = Reply::new(size, value, size_ret);
    Ok(match name {
        CL_PLATFORM_EXTENSIONS => reply.text(Edits::for_platform(chain).text(&info::bytes(below)?)),
        CL_PLATFORM_EXTENSIONS_WITH_VERSION => {
            reply.list(&Edits::for_platform(chain).list(info::list(below)?))
        }
        CL_PLATFORM_ICD_SUFFIX_KHR if chain.wrapped => {
            reply.text(info::bytes(below).ok().filter(|own| !own.is_empty()).unwrap_or_else(|| SUFFIX.into()))
        }
        CL_PLATFORM_UNLOADABLE_KHR if chain.wrapped => CL_INVALID_VALUE,
        _ => reply.pass(below),
    })
});

hook!(clGetDeviceInfo, |chain, device, name, size, value, size_ret| {
    let settings = chain.settings_for(&[device]);
    let below = overridden(
        &settings.overrides,
        Device::KIND,
        name,
        chain.below(Stage::Overrides).device_info(device, name),
    )?;
    let reply = Reply::new(size, value, size_ret);
    Ok(match name {
        CL_DEVICE_NAME if let Some(chosen) = &settings.device_name => {
            // The driver is still the judge of the handle.
            info::bytes(below)?;
            reply.text(chosen.as_bytes())
        }
        CL_DEVICE_EXTENSIONS => reply.text(Edits::for_devices(chain, settings).text(&info::bytes(below)?)),
        CL_DEVICE_EXTENSIONS_WITH_VERSION => {
            reply.list(&Edits::for_devices(chain, settings).list(info::list(below)?))
        }
        _ => reply.pass(below),
    })
});

hook!(clGetKernelWorkGroupInfo, |chain, kernel, device, name, size, value, size_ret| {
    let table = chain.below(Stage::Overrides);
    let below = |room, value, size| (table.clGetKernelWorkGroupInfo)(kernel, device, name, room, value, size);
    let reply = Reply::new(size, value, size_ret);
    if name != CL_KERNEL_WORK_GROUP_SIZE {
        return Ok(reply.pass(below));
    }
    info::value::<usize>(below)?;
    // A null device means the program's only one.
    let devices = match device {
        Device::NULL => info::list(
            Object::new(table, kernel)
                .related::<{ Program::KIND }>(CL_KERNEL_PROGRAM)?
                .query(CL_PROGRAM_DEVICES),
        )?,
        _ => vec![device],
    };
    Ok(reply.pass(overridden(&chain.settings_for(&devices).overrides, Kernel::KIND, name, below)?))
});
