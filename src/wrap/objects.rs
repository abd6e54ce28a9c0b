//! Devices, contexts and queues: the objects that are made from more than one other.

use std::ffi::c_void;

use super::marshal::{Call, Returned, translate, wrap_list};
use super::properties::{context_platform, platform_for_context};
use super::{Link, Wrapper};
use crate::api::*;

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

pub(super) unsafe extern "C" fn clGetDeviceIDs(
    platform: Platform,
    device_type: u64,
    room: u32,
    devices: *mut Device,
    count: *mut u32,
) -> cl_int {
    // SAFETY: the arguments are the application's own.
    status(|| unsafe {
        let platform = Wrapper::of(platform)?;
        let function = platform.chain().driver.clGetDeviceIDs;
        let fill = |count| function(platform.raw(), device_type, room, devices, count);
        wrap_list((room, devices, count), |raw| platform.relative(Device::KIND, raw.0), fill)
    })
}

pub(super) unsafe extern "C" fn clGetDeviceIDsFromVA_APIMediaAdapterINTEL(
    platform: Platform,
    adapter_type: u32,
    adapter: *mut c_void,
    adapter_set: u32,
    room: u32,
    devices: *mut Device,
    count: *mut u32,
) -> cl_int {
    // SAFETY: the arguments are the application's own.
    status(|| unsafe {
        let platform = Wrapper::of(platform)?;
        let function = platform.chain().driver.clGetDeviceIDsFromVA_APIMediaAdapterINTEL;
        let fill = |count| function(platform.raw(), adapter_type, adapter, adapter_set, room, devices, count);
        wrap_list((room, devices, count), |raw| platform.relative(Device::KIND, raw.0), fill)
    })
}

macro_rules! sub_device_makers {
    ($($name:ident: $property:ty),*) => {$(
        pub(super) unsafe extern "C" fn $name(
            device: Device,
            properties: *const $property,
            room: u32,
            devices: *mut Device,
            count: *mut u32,
        ) -> cl_int {
            // SAFETY: the arguments are the application's own.
            status(|| unsafe {
                let parent = Wrapper::of(device)?;
                let fill = |count| (parent.chain().driver.$name)(parent.raw(), properties, room, devices, count);
                wrap_list((room, devices, count), |raw| parent.child(raw), fill)
            })
        }
    )*};
}

sub_device_makers!(clCreateSubDevices: isize, clCreateSubDevicesEXT: u64);

pub(super) unsafe extern "C" fn clCreateContext(
    properties: *const ContextProperty,
    count: u32,
    devices: *const Device,
    notify: Option<ContextNotify>,
    user_data: *mut c_void,
    error: ErrorOut,
) -> Context {
    // SAFETY: the arguments are the application's own.
    error.or_report(|| unsafe {
        let mut call = match context_platform(properties) {
            Some(platform) => Call::on(platform)?,
            None => Call::on(Call::on_first(devices, count)?.chain.handle())?,
        };
        let function = call.chain.driver.clCreateContext;
        let context = translate!(call, function, properties, count, devices, notify, user_data, error);
        Ok(link_all(context.returned(&call), items(devices, count)))
    })
}

pub(super) unsafe extern "C" fn clCreateContextFromType(
    properties: *const ContextProperty,
    device_type: u64,
    notify: Option<ContextNotify>,
    user_data: *mut c_void,
    error: ErrorOut,
) -> Context {
    // SAFETY: the arguments are the application's own.
    error.or_report(|| unsafe {
        let mut call = Call::on(platform_for_context(properties))?;
        let function = call.chain.driver.clCreateContextFromType;
        Ok(translate!(call, function, properties, device_type, notify, user_data, error).returned(&call))
    })
}

impl Wrapper {
    /// This context's on-device queue with that driver handle.
    pub(super) fn device_queue(&'static self, raw: usize) -> Option<Link> {
        let known = self.relatives_if_any()?.device_queues.clone();
        known
            .into_iter()
            .filter_map(Self::try_link)
            .find(|queue| queue.is_queue_of(self) && queue.raw_value() == raw)
    }

    fn is_queue_of(&self, context: &Self) -> bool {
        self.kind() == Queue::KIND && self.parent().is_some_and(|parent| std::ptr::eq(parent, context))
    }
}

fn wrap_queue(call: &Call, device: Device, flags: u64, raw: Queue) -> Queue {
    if raw.is_null() || flags & CL_QUEUE_ON_DEVICE == 0 {
        return link_all(raw.returned(call), &[device]);
    }
    // Asking again for a device's default queue gives the same queue, retained, even from two threads at once.
    static CREATING: parking_lot::Mutex<()> = parking_lot::Mutex::new(());
    let _creating = CREATING.lock();
    let context = call.subject;
    if let Some(queue) = context.device_queue(raw.0) {
        queue.retain();
        return queue.handle();
    }
    let queue = context.child(raw);
    let mut relatives = context.relatives();
    relatives.device_queues.retain(|known| known.is_queue_of(context) && !std::ptr::eq(*known, queue));
    relatives.device_queues.push(queue);
    drop(relatives);
    link_all(queue.handle(), &[device])
}

pub(super) unsafe extern "C" fn clCreateCommandQueue(
    context: Context,
    device: Device,
    flags: u64,
    error: ErrorOut,
) -> Queue {
    error.or_report(|| {
        let mut call = Call::on(context)?;
        // SAFETY: the arguments are the application's own.
        let raw = unsafe {
            translate!(call, call.chain.driver.clCreateCommandQueue, context, device, flags, error)
        };
        Ok(wrap_queue(&call, device, flags, raw))
    })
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
    ($($name:ident),*) => {$(
        pub(super) unsafe extern "C" fn $name(
            context: Context,
            device: Device,
            properties: *const u64,
            error: ErrorOut,
        ) -> Queue {
            // SAFETY: the arguments are the application's own, and the list is read only once the driver has.
            error.or_report(|| unsafe {
                let mut call = Call::on(context)?;
                let raw = translate!(call, call.chain.driver.$name, context, device, properties, error);
                Ok(wrap_queue(&call, device, if raw.is_null() { 0 } else { queue_flags(properties) }, raw))
            })
        }
    )*};
}

queue_makers!(clCreateCommandQueueWithProperties, clCreateCommandQueueWithPropertiesKHR);
