//! OpenCL 1.2's markers, barriers and buffer fill, on 1.1.

use super::checks::{Target, checked_pattern};
use super::events::{RetainedEvent, checked_waits, hand_over, raw_list};
use super::gaps::{Driver, backfilled, supply};
use crate::api::object::{Object, Retained};
use crate::api::*;
use crate::dispatch::hook;

type QueueObject = Object<{ Queue::KIND }>;

/// How much of a fill is written out on the host. The device doubles it from there.
const SEED_SIZE: usize = 64 << 10;

pub fn install(table: &mut Table, driver: &Driver) -> bool {
    supply! { table, driver:
        clEnqueueMarkerWithWaitList from clEnqueueMarker, clEnqueueCopyBuffer;
        clEnqueueBarrierWithWaitList from clEnqueueMarker, clEnqueueBarrier, clEnqueueCopyBuffer;
        clEnqueueFillBuffer from clEnqueueMarker, clEnqueueCopyBuffer;
    }
}

/// A buffer for commands to read. The driver keeps it until they have run.
fn scratch(queue: QueueObject, contents: &[u8]) -> Result<Retained<{ Mem::KIND }>, cl_int> {
    let context = queue.value(CL_QUEUE_CONTEXT)?;
    let (size, host) = (contents.len(), contents.as_ptr().cast_mut().cast());
    // SAFETY: the driver only copies the contents.
    unsafe {
        queue.create(|error| (queue.table.clCreateBuffer)(context, CL_MEM_COPY_HOST_PTR, size, host, error))
    }
}

/// # Safety
/// The handles are valid.
unsafe fn copy(
    queue: QueueObject,
    (src, from): (Mem, usize),
    (dst, to): (Mem, usize),
    size: usize,
    after: &[Event],
) -> Result<RetainedEvent, cl_int> {
    let (count, list) = raw_list(after);
    let enqueue = queue.table.clEnqueueCopyBuffer;
    // SAFETY: the caller's promise.
    unsafe { queue.event_of(|event| enqueue(queue.handle, src, dst, from, to, size, count, list, event)) }
}

/// An event that completes after those listed or, if there are none, after all that is in the queue.
///
/// # Safety
/// The handles are valid.
unsafe fn mark(queue: QueueObject, after: &[Event]) -> Result<RetainedEvent, cl_int> {
    // SAFETY: the caller's promise.
    unsafe {
        if after.is_empty() {
            return queue.event_of(|event| (queue.table.clEnqueueMarker)(queue.handle, event));
        }
        // clEnqueueWaitForEvents would hold up later commands too, so the wait is a copy of one byte.
        let bytes = scratch(queue, &[0; 2])?;
        copy(queue, (bytes.handle, 0), (bytes.handle, 1), 1, after)
    }
}

hook!(clEnqueueMarkerWithWaitList, |chain, queue, waits, wait_list, event| {
    let marker = mark(backfilled(chain, queue), checked_waits(waits, wait_list)?)?;
    Ok(hand_over(marker, CL_COMMAND_MARKER, Vec::new(), event))
});

hook!(clEnqueueBarrierWithWaitList, |chain, queue, waits, wait_list, event| {
    let queue = backfilled(chain, queue);
    let marker = mark(queue, checked_waits(waits, wait_list)?)?;
    check((queue.table.clEnqueueBarrier)(queue.handle))?;
    Ok(hand_over(marker, CL_COMMAND_BARRIER, Vec::new(), event))
});

hook!(clEnqueueFillBuffer, |chain,
                            queue,
                            buffer,
                            pattern,
                            pattern_size,
                            offset,
                            size,
                            waits,
                            wait_list,
                            event| {
    let (queue, after) = (backfilled(chain, queue), checked_waits(waits, wait_list)?);
    Target::of(queue)?.buffer(buffer)?.range(offset, size)?;
    let pattern = checked_pattern(pattern, pattern_size, [offset, size])?;
    if size == 0 {
        return Ok(hand_over(mark(queue, after)?, CL_COMMAND_FILL_BUFFER, Vec::new(), event));
    }
    let mut filled = size.min(SEED_SIZE);
    let seed = scratch(queue, &pattern.repeat(filled / pattern_size))?;
    let mut steps = Vec::new();
    let mut last = copy(queue, (seed.handle, 0), (buffer, offset), filled, after)?;
    while filled < size {
        let more = filled.min(size - filled);
        let next = copy(queue, (buffer, offset), (buffer, offset + filled), more, &[last.handle])?;
        steps.push(std::mem::replace(&mut last, next));
        filled += more;
    }
    Ok(hand_over(last, CL_COMMAND_FILL_BUFFER, steps, event))
});
