//! Telling applications about the emulation, which happens only when the user asks for it.

use crate::api::extensions::Edits;
use crate::api::info::{NamedVersion, Query, Reply};
use crate::api::*;
use crate::dispatch::hook;
use crate::stages::backfill::gaps::below;
use crate::sync::OnceLock;

pub const NAME: &str = "cl_khr_command_buffer";
const REVISION: Version = Version::new(0, 9).patch(8);

const CL_DEVICE_COMMAND_BUFFER_SUPPORTED_QUEUE_PROPERTIES_KHR: u32 = 0x129A;
const CL_DEVICE_COMMAND_BUFFER_CAPABILITIES_KHR: u32 = 0x12A9;
const CL_DEVICE_COMMAND_BUFFER_REQUIRED_QUEUE_PROPERTIES_KHR: u32 = 0x12AA;
const CAPABILITY_KERNEL_PRINTF: u64 = 1 << 0;
const CAPABILITY_DEVICE_SIDE_ENQUEUE: u64 = 1 << 1;
const CAPABILITY_SIMULTANEOUS_USE: u64 = 1 << 2;

pub fn is_among(names: &[String]) -> bool {
    static COMPLAIN: OnceLock<()> = OnceLock::new();
    COMPLAIN.get_or_init(|| {
        for name in names.iter().filter(|name| *name != NAME) {
            log::warn!("{name:?} in CLSHIM_EMULATE is ignored; the accepted value is {NAME}");
        }
    });
    names.iter().any(|name| name == NAME)
}

pub fn install(table: &mut Table) {
    table.clGetPlatformInfo = clGetPlatformInfo;
    table.clGetDeviceInfo = clGetDeviceInfo;
}

/// Answers any query of a platform or a device, adding the extension to those that list extensions.
fn answer(name: u32, driver: impl Query, reply: Reply) -> Result<cl_int, cl_int> {
    let edits = || Edits { added: vec![NamedVersion::new(NAME, REVISION)], ..Edits::default() };
    Ok(match name {
        CL_PLATFORM_EXTENSIONS | CL_DEVICE_EXTENSIONS => reply.text(edits().text(&info::bytes(driver)?)),
        CL_PLATFORM_EXTENSIONS_WITH_VERSION | CL_DEVICE_EXTENSIONS_WITH_VERSION => {
            reply.list(&edits().list(info::list(driver)?))
        }
        _ => reply.pass(driver),
    })
}

hook!(clGetPlatformInfo, |chain, platform, name, size, value, size_ret| {
    answer(name, below(chain).platform_info(platform, name), Reply::new(size, value, size_ret))
});

hook!(clGetDeviceInfo, |chain, device, name, size, value, size_ret| {
    let (driver, reply) = (below(chain), Reply::new(size, value, size_ret));
    let flags = |name| info::value::<u64>(driver.device_info(device, name));
    let bits = match name {
        CL_DEVICE_COMMAND_BUFFER_SUPPORTED_QUEUE_PROPERTIES_KHR => flags(CL_DEVICE_QUEUE_PROPERTIES)?,
        CL_DEVICE_COMMAND_BUFFER_REQUIRED_QUEUE_PROPERTIES_KHR => flags(CL_DEVICE_TYPE).map(|_| 0)?,
        CL_DEVICE_COMMAND_BUFFER_CAPABILITIES_KHR => {
            flags(CL_DEVICE_TYPE)?;
            let enqueues = flags(CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES).is_ok_and(|flags| flags != 0);
            let on_device = if enqueues { CAPABILITY_DEVICE_SIDE_ENQUEUE } else { 0 };
            CAPABILITY_KERNEL_PRINTF | CAPABILITY_SIMULTANEOUS_USE | on_device
        }
        _ => return answer(name, driver.device_info(device, name), reply),
    };
    Ok(reply.value(bits))
});
