//! The queries that are not an object's main one.

use crate::api::info::Query;
use crate::api::object::Object;
use crate::api::*;

pub fn profiling_info(event: Object<{ Event::KIND }>, name: u32) -> impl Query {
    // SAFETY: the table accepts the event.
    move |room, value, size| unsafe {
        (event.table.clGetEventProfilingInfo)(event.handle, name, room, value, size)
    }
}

pub fn image_info(image: Object<{ Mem::KIND }>, name: u32) -> impl Query {
    // SAFETY: the table accepts the image.
    move |room, value, size| unsafe { (image.table.clGetImageInfo)(image.handle, name, room, value, size) }
}

pub fn work_group_info(
    kernel: Object<{ Kernel::KIND }>,
    device: Object<{ Device::KIND }>,
    name: u32,
) -> impl Query {
    let ask = kernel.table.clGetKernelWorkGroupInfo;
    // SAFETY: the table accepts both handles.
    move |room, value, size| unsafe { ask(kernel.handle, device.handle, name, room, value, size) }
}

/// The devices that a query lists.
pub fn devices_of<const KIND: Kind>(object: Object<KIND>, name: u32) -> Vec<Object<{ Device::KIND }>> {
    let listed = info::list::<Device>(object.query(name)).unwrap_or_default();
    // SAFETY: the driver has just named them.
    listed.into_iter().filter_map(|device| unsafe { object.sibling(device) }.ok()).collect()
}
