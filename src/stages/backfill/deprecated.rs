//! Deprecated calls, for drivers that have dropped them.

use std::ffi::c_void;
use std::ptr;

use super::events::hand_over;
use super::properties::SAMPLER_PROPERTIES;
use super::{Driver, below};
use crate::api::object::Object;
use crate::api::*;

/// Says whether any of them needs its event labelled.
pub fn install(table: &mut Table, driver: &Driver) -> bool {
    // Only on the driver's own successor: ours is made from the deprecated call.
    macro_rules! restore {
        ($($name:ident from $successor:ident;)*) => {$(
            if !driver.has(Entry::$name) && driver.has(Entry::$successor) {
                table.$name = $name;
            }
        )*};
    }
    restore! {
        clCreateCommandQueue from clCreateCommandQueueWithProperties;
        clCreateSampler from clCreateSamplerWithProperties;
        clCreateImage2D from clCreateImage;
        clCreateImage3D from clCreateImage;
        clEnqueueTask from clEnqueueNDRangeKernel;
        clEnqueueMarker from clEnqueueMarkerWithWaitList;
        clEnqueueBarrier from clEnqueueBarrierWithWaitList;
        clEnqueueWaitForEvents from clEnqueueBarrierWithWaitList;
    }
    !driver.has(Entry::clEnqueueTask)
}

unsafe extern "C" fn clCreateCommandQueue(
    context: Context,
    device: Device,
    flags: u64,
    error: ErrorOut,
) -> Queue {
    // SAFETY: the arguments are the application's own.
    error.or_report(|| unsafe {
        if flags & (CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT) != 0 {
            return Err(CL_INVALID_VALUE);
        }
        let properties = [CL_QUEUE_PROPERTIES.into(), flags, 0];
        // With no list, the queue reports none, as one made by this function must.
        let properties = if flags == 0 { ptr::null() } else { properties.as_ptr() };
        Ok((below(context)?.clCreateCommandQueueWithProperties)(context, device, properties, error))
    })
}

unsafe extern "C" fn clCreateSampler(
    context: Context,
    normalized: u32,
    addressing: u32,
    filter: u32,
    error: ErrorOut,
) -> Sampler {
    let [first, second, third] = SAMPLER_PROPERTIES;
    let properties = [first, normalized, second, addressing, third, filter, 0].map(u64::from);
    // SAFETY: the arguments are the application's own.
    error.or_report(|| unsafe {
        Ok((below(context)?.clCreateSamplerWithProperties)(context, properties.as_ptr(), error))
    })
}

/// # Safety
/// The arguments are the application's own.
unsafe fn create_image(
    (context, flags, format): (Context, u64, *const cl_image_format),
    desc: ImageDesc,
    host: *mut c_void,
    error: ErrorOut,
) -> Mem {
    // SAFETY: the caller's promise.
    error.or_report(|| unsafe {
        let create = below(context)?.clCreateImage;
        // The older functions have no descriptor, and another error for what is wrong with one.
        let image = created(|error| create(context, flags, format, &desc, host, error))
            .map_err(|code| if code == CL_INVALID_IMAGE_DESCRIPTOR { CL_INVALID_IMAGE_SIZE } else { code })?;
        error.set(CL_SUCCESS);
        Ok(image)
    })
}

unsafe extern "C" fn clCreateImage2D(
    context: Context,
    flags: u64,
    format: *const cl_image_format,
    width: usize,
    height: usize,
    row_pitch: usize,
    host: *mut c_void,
    error: ErrorOut,
) -> Mem {
    let desc =
        ImageDesc { image_type: CL_MEM_OBJECT_IMAGE2D, width, height, row_pitch, ..Default::default() };
    // SAFETY: the arguments are the application's own.
    unsafe { create_image((context, flags, format), desc, host, error) }
}

unsafe extern "C" fn clCreateImage3D(
    context: Context,
    flags: u64,
    format: *const cl_image_format,
    width: usize,
    height: usize,
    depth: usize,
    row_pitch: usize,
    slice_pitch: usize,
    host: *mut c_void,
    error: ErrorOut,
) -> Mem {
    let image_type = CL_MEM_OBJECT_IMAGE3D;
    let desc = ImageDesc { image_type, width, height, depth, row_pitch, slice_pitch, ..Default::default() };
    // SAFETY: the arguments are the application's own.
    unsafe { create_image((context, flags, format), desc, host, error) }
}

unsafe extern "C" fn clEnqueueTask(
    queue: Queue,
    kernel: Kernel,
    count: u32,
    list: *const Event,
    event: *mut Event,
) -> cl_int {
    // SAFETY: the arguments are the application's own.
    status(|| unsafe {
        let queue = Object::of(queue)?;
        let launch = queue.table.clEnqueueNDRangeKernel;
        let task = queue
            .event_of(|event| launch(queue.handle, kernel, 1, ptr::null(), &1, &1, count, list, event))?;
        Ok(hand_over(task, CL_COMMAND_TASK, Vec::new(), event))
    })
}

unsafe extern "C" fn clEnqueueMarker(queue: Queue, event: *mut Event) -> cl_int {
    // SAFETY: the arguments are the application's own.
    status(|| unsafe {
        let mark = below(queue)?.clEnqueueMarkerWithWaitList;
        Ok(if event.is_null() { CL_INVALID_VALUE } else { mark(queue, 0, ptr::null(), event) })
    })
}

unsafe extern "C" fn clEnqueueBarrier(queue: Queue) -> cl_int {
    // SAFETY: the argument is the application's own.
    status(|| unsafe {
        Ok((below(queue)?.clEnqueueBarrierWithWaitList)(queue, 0, ptr::null(), ptr::null_mut()))
    })
}

unsafe extern "C" fn clEnqueueWaitForEvents(queue: Queue, count: u32, events: *const Event) -> cl_int {
    // SAFETY: the arguments are the application's own.
    status(|| unsafe {
        let barrier = below(queue)?.clEnqueueBarrierWithWaitList;
        if items(events, count).is_empty() {
            return Err(CL_INVALID_VALUE);
        }
        Ok(match barrier(queue, count, events, ptr::null_mut()) {
            CL_INVALID_EVENT_WAIT_LIST => CL_INVALID_EVENT,
            code => code,
        })
    })
}
