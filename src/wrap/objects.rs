//! Devices, contexts and queues: the objects that are made from more than one other.

use super::marshal::{Call, make, translate, wrap_children};
use super::wrapper::{Reserved, Wrapper};
use crate::api::info::filled;
use crate::api::*;
use crate::dispatch::hook;
use crate::sync::Mutex;

/// Makes a new object keep the wrappers of the others that it was made from.
pub(super) fn link_all<const NEW: Kind, const KIND: Kind>(
    new: Handle<NEW>,
    sources: &[Handle<KIND>],
) -> Handle<NEW> {
    if let Ok(wrapper) = Wrapper::of(new) {
        wrapper
            .relatives()
            .linked
            .extend(sources.iter().flat_map(|&source| Wrapper::of(source)).map(Wrapper::link));
    }
    new
}

/// A root device has one wrapper, however often it is listed.
fn wrap_root_devices(platform: &'static Wrapper, devices: &mut [Device]) -> Result<cl_int, cl_int> {
    for device in devices {
        *device = platform.relative(Device::KIND, device.0)?.handle();
    }
    Ok(CL_SUCCESS)
}

entry_point!(clGetDeviceIDs, |platform, device_type, room, devices, num_devices| {
    let platform = Wrapper::of(platform)?;
    let fill =
        |count| (platform.chain().driver.clGetDeviceIDs)(platform.raw(), device_type, room, devices, count);
    wrap_root_devices(platform, filled((room, devices, num_devices), fill)?)
});

entry_point! { clGetDeviceIDsFromVA_APIMediaAdapterINTEL,
    |platform, media_adapter_type, media_adapter, media_adapter_set, room, devices, num_devices| {
        let platform = Wrapper::of(platform)?;
        let list = platform.chain().driver.clGetDeviceIDsFromVA_APIMediaAdapterINTEL;
        let fill =
            |count| list(platform.raw(), media_adapter_type, media_adapter, media_adapter_set, room, devices, count);
        wrap_root_devices(platform, filled((room, devices, num_devices), fill)?)
    }
}

macro_rules! sub_device_makers {
    ($($name:ident($room:ident, $count:ident) undone by $release:ident;)*) => {$(
        entry_point!($name, |device, properties, $room, out_devices, $count| {
            let parent = Wrapper::of(device)?;
            let driver = &parent.chain().driver;
            let fill = |count| (driver.$name)(parent.raw(), properties, $room, out_devices, count);
            wrap_children(parent, filled(($room, out_devices, $count), fill)?, |raw| (driver.$release)(raw))
        });
    )*};
}

sub_device_makers! {
    clCreateSubDevices(num_devices, num_devices_ret) undone by clReleaseDevice;
    clCreateSubDevicesEXT(room, num_devices) undone by clReleaseDeviceEXT;
}

hook!(clCreateContext, |chain, properties, num_devices, devices, notify, user_data, error| {
    let (mut call, function) = (Call::on(chain.handle())?, chain.driver.clCreateContext);
    let context = make!(call, function, properties, num_devices, devices, notify, user_data, error);
    Ok(link_all(context, items(devices, num_devices)))
});

hook!(clCreateContextFromType, |chain, properties, device_type, notify, user_data, error| {
    let (mut call, function) = (Call::on(chain.handle())?, chain.driver.clCreateContextFromType);
    Ok(make!(call, function, properties, device_type, notify, user_data, error))
});

/// `flags` is called only once the driver has accepted the arguments.
fn wrap_queue(
    context: &'static Wrapper,
    room: Reserved,
    raw: Queue,
    device: Device,
    flags: impl FnOnce() -> u64,
) -> Queue {
    if raw.is_null() {
        return raw;
    }
    if flags() & CL_QUEUE_ON_DEVICE == 0 {
        return link_all(room.child_of(context, raw).handle(), &[device]);
    }
    // Asking again for a device's default queue gives the same queue, retained, even from two threads at once.
    static CREATING: Mutex<()> = Mutex::new(());
    let _creating = CREATING.lock();
    if let Some(queue) = context.device_queue(raw.0) {
        queue.retain();
        return queue.handle();
    }
    let queue = room.child_of(context, raw);
    let mut relatives = context.relatives();
    relatives.device_queues.retain(|known| known.is_queue_of(context) && !std::ptr::eq(*known, queue));
    relatives.device_queues.push(queue);
    drop(relatives);
    link_all(queue.handle(), &[device])
}

/// # Safety
/// `properties` is null or a terminated list of pairs.
unsafe fn queue_flags(mut properties: *const u64) -> u64 {
    // SAFETY: the caller's promise.
    unsafe {
        while !properties.is_null() && *properties != 0 {
            if *properties == u64::from(CL_QUEUE_PROPERTIES) {
                return *properties.add(1);
            }
            properties = properties.add(2);
        }
    }
    0
}

macro_rules! queue_makers {
    ($($name:ident: $flags:expr;)*) => {$(
        entry_point!($name, |context, device, properties, error| {
            let (mut call, room) = (Call::on(context)?, Reserved::new()?);
            let raw = translate!(call, call.chain.driver.$name, context, device, properties, error);
            Ok(wrap_queue(call.subject, room, raw, device, || $flags(properties)))
        });
    )*};
}

queue_makers! {
    clCreateCommandQueue: u64::from;
    clCreateCommandQueueWithProperties: queue_flags;
    clCreateCommandQueueWithPropertiesKHR: queue_flags;
}
