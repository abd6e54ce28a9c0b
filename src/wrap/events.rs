//! Lists of events that are not a command's wait list, and so earn another error.

use super::marshal::{Call, ShortList};
use crate::api::*;

entry_point!(clWaitForEvents, |num_events, events| {
    let (mut call, mut raw) = (Call::on_first(events, num_events)?, ShortList::new());
    Ok((call.chain.driver.clWaitForEvents)(num_events, call.unwrap_all(items(events, num_events), &mut raw)?))
});

entry_point!(clEnqueueWaitForEvents, |queue, num_events, events| {
    let (mut call, mut raw) = (Call::on(queue)?, ShortList::new());
    let events =
        if events.is_null() { events } else { call.unwrap_all(items(events, num_events), &mut raw)? };
    Ok((call.chain.driver.clEnqueueWaitForEvents)(call.subject.raw(), num_events, events))
});

entry_point!(clCancelCommandsIMG, |events, num_events_in_list| {
    let length = u32::try_from(num_events_in_list).map_err(|_| CL_INVALID_VALUE)?;
    let (mut call, mut raw) = (Call::on_first(events, length)?, ShortList::new());
    let events = call.unwrap_all(items(events, length), &mut raw)?;
    Ok((call.chain.driver.clCancelCommandsIMG)(events, num_events_in_list))
});
