//! Lists of events that are not a command's wait list, and so earn another error.

use super::marshal::{Call, ShortList};
use crate::api::*;

pub(super) unsafe extern "C" fn clWaitForEvents(count: u32, events: *const Event) -> cl_int {
    // SAFETY: the arguments are the application's own.
    status(|| unsafe {
        let mut call = Call::on_first(events, count)?;
        let mut raw = ShortList::new();
        Ok((call.chain.driver.clWaitForEvents)(count, call.unwrap_all(items(events, count), &mut raw)?))
    })
}

pub(super) unsafe extern "C" fn clEnqueueWaitForEvents(
    queue: Queue,
    count: u32,
    events: *const Event,
) -> cl_int {
    // SAFETY: the arguments are the application's own.
    status(|| unsafe {
        let mut call = Call::on(queue)?;
        let mut raw = ShortList::new();
        let events = if events.is_null() { events } else { call.unwrap_all(items(events, count), &mut raw)? };
        Ok((call.chain.driver.clEnqueueWaitForEvents)(call.subject.raw(), count, events))
    })
}

pub(super) unsafe extern "C" fn clCancelCommandsIMG(events: *const Event, count: usize) -> cl_int {
    // SAFETY: the arguments are the application's own.
    status(|| unsafe {
        let length = u32::try_from(count).map_err(|_| CL_INVALID_VALUE)?;
        let mut call = Call::on_first(events, length)?;
        let mut raw = ShortList::new();
        Ok((call.chain.driver.clCancelCommandsIMG)(call.unwrap_all(items(events, length), &mut raw)?, count))
    })
}
