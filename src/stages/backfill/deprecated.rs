//! Deprecated calls, for drivers that have dropped them.

use std::ptr;

use super::events::hand_over;
use super::gaps::{Driver, backfilled, below};
use super::properties::SAMPLER_PROPERTIES;
use crate::api::*;
use crate::dispatch::hook;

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

hook!(clCreateCommandQueue, |chain, context, device, properties, error| {
    require(properties & (CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT) == 0, CL_INVALID_VALUE)?;
    let list = [CL_QUEUE_PROPERTIES.into(), properties, 0];
    // With no list, the queue reports none, as one made by this function must.
    let list = if properties == 0 { ptr::null() } else { list.as_ptr() };
    Ok((below(chain).clCreateCommandQueueWithProperties)(context, device, list, error))
});

hook!(clCreateSampler, |chain, context, normalized_coords, addressing_mode, filter_mode, error| {
    let [first, second, third] = SAMPLER_PROPERTIES;
    let properties =
        [first, normalized_coords, second, addressing_mode, third, filter_mode, 0].map(u64::from);
    Ok((below(chain).clCreateSamplerWithProperties)(context, properties.as_ptr(), error))
});

/// Defines functions that take the fields of a descriptor one by one.
macro_rules! image_makers {
    ($($name:ident($($field:ident),*) for $image_type:ident;)*) => {$(
        hook!($name, |chain, context, flags, format $(, $field)*, host_ptr, error| {
            let desc = ImageDesc { image_type: $image_type, $($field,)* ..Default::default() };
            // With no descriptor, they have another error for what is wrong with one.
            created(|error| (below(chain).clCreateImage)(context, flags, format, &desc, host_ptr, error))
                .map_err(|code| if code == CL_INVALID_IMAGE_DESCRIPTOR { CL_INVALID_IMAGE_SIZE } else { code })
                .inspect(|_| error.set(CL_SUCCESS))
        });
    )*};
}

image_makers! {
    clCreateImage2D(width, height, row_pitch) for CL_MEM_OBJECT_IMAGE2D;
    clCreateImage3D(width, height, depth, row_pitch, slice_pitch) for CL_MEM_OBJECT_IMAGE3D;
}

hook!(clEnqueueTask, |chain, queue, kernel, waits, wait_list, event| {
    let object = backfilled(chain, queue);
    let launch = object.table.clEnqueueNDRangeKernel;
    let task =
        object.event_of(|event| launch(queue, kernel, 1, ptr::null(), &1, &1, waits, wait_list, event))?;
    Ok(hand_over(task, CL_COMMAND_TASK, Vec::new(), event))
});

hook!(clEnqueueMarker, |chain, queue, event| {
    require(!event.is_null(), CL_INVALID_VALUE)?;
    Ok((below(chain).clEnqueueMarkerWithWaitList)(queue, 0, ptr::null(), event))
});

hook!(clEnqueueBarrier, |chain, queue| {
    Ok((below(chain).clEnqueueBarrierWithWaitList)(queue, 0, ptr::null(), ptr::null_mut()))
});

hook!(clEnqueueWaitForEvents, |chain, queue, num_events, events| {
    require(!items(events, num_events).is_empty(), CL_INVALID_VALUE)?;
    Ok(match (below(chain).clEnqueueBarrierWithWaitList)(queue, num_events, events, ptr::null_mut()) {
        CL_INVALID_EVENT_WAIT_LIST => CL_INVALID_EVENT,
        code => code,
    })
});
