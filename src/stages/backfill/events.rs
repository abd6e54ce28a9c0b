//! Events of emulated commands. Each is the driver's own event for the last step, with a label that corrects
//! what it says of its type and its times.

use std::ffi::c_void;
use std::{mem, ptr};

use super::context_destructors::{self, WATCHING};
use super::gaps::below;
use crate::api::info::Reply;
use crate::api::object::Retained;
use crate::api::*;
use crate::dispatch::{HandleMap, Standby, hook, install};
use crate::sync::Mutex;

pub type RetainedEvent = Retained<{ Event::KIND }>;

#[derive(Default)]
struct Label {
    command_type: u32,
    /// Other steps that the command's times must span, the first of all among them.
    steps: Vec<RetainedEvent>,
}

static LABELS: HandleMap<Mutex<Label>> = HandleMap::new();
/// Wakes at the first label, which most programs never make.
static LABELLING: Standby = Standby::new();

pub fn install(table: &mut Table) {
    install! { table, self: clGetEventInfo, clGetEventProfilingInfo, clRetainEvent, clReleaseEvent, clSetEventCallback; }
    LABELLING.cover(table, &[Entry::clGetEventInfo, Entry::clGetEventProfilingInfo]);
    LABELLING.cover(table, &[Entry::clRetainEvent, Entry::clReleaseEvent]);
    WATCHING.cover(table, &[Entry::clReleaseEvent]);
}

/// A command's wait list, or the error for one whose length and address disagree.
///
/// # Safety
/// `list` is null or has `count` events, which outlive `'a`.
pub unsafe fn checked_waits<'a>(count: u32, list: *const Event) -> Result<&'a [Event], cl_int> {
    // SAFETY: the caller's promise.
    let events = unsafe { items(list, count) };
    let valid = list.is_null() == (count == 0) && !events.contains(&Event::NULL);
    if valid { Ok(events) } else { Err(CL_INVALID_EVENT_WAIT_LIST) }
}

/// A list as C wants it: null if it is empty.
pub fn raw_list(events: &[Event]) -> (u32, *const Event) {
    (events.len() as u32, if events.is_empty() { ptr::null() } else { events.as_ptr() })
}

/// Ends an emulated command by giving the application its event, if it asked for one.
///
/// # Safety
/// `out` is null or writable.
pub unsafe fn hand_over(
    last: RetainedEvent,
    command_type: u32,
    steps: Vec<RetainedEvent>,
    out: *mut Event,
) -> cl_int {
    // SAFETY: the caller's promise.
    if let Some(out) = unsafe { out.as_mut() } {
        LABELLING.wake_for_good();
        *out = last.give_away();
        // The last step may be an emulated command itself, with steps of its own.
        let mut label = LABELS.enter(out.0).lock();
        label.command_type = command_type;
        label.steps.extend(steps);
    }
    CL_SUCCESS
}

#[inline(never)]
fn forget(event: Event) {
    LABELS.release(event.0, |label| {
        let old = mem::take(&mut *label.lock());
        drop(old);
    });
}

hook!(clRetainEvent, |chain, event| {
    LABELS.retain(event.0);
    Ok((below(chain).clRetainEvent)(event))
});

hook!(clReleaseEvent, |chain, event| {
    if LABELLING.is_awake() {
        forget(event);
    }
    Ok(context_destructors::release(below(chain).clReleaseEvent, event))
});

hook!(clGetEventInfo, |chain, event, name, size, value, size_ret| {
    if name == CL_EVENT_COMMAND_TYPE
        && let Some(label) = LABELS.find(event.0)
    {
        return Ok(Reply::new(size, value, size_ret).value(label.lock().command_type));
    }
    Ok((below(chain).clGetEventInfo)(event, name, size, value, size_ret))
});

hook!(clGetEventProfilingInfo, |chain, event, name, size, value, size_ret| {
    let ask =
        |size, value, size_ret| (below(chain).clGetEventProfilingInfo)(event, name, size, value, size_ret);
    let Some(label) = LABELS.find(event.0) else { return Ok(ask(size, value, size_ret)) };
    // The last step goes first, because it knows whether there are times yet.
    let last: u64 = info::value(ask)?;
    let steps: Vec<Event> = label.lock().steps.iter().map(|step| step.handle).collect();
    let times = steps.into_iter().filter_map(|step| {
        info::value(|size, value, size_ret| clGetEventProfilingInfo(step, name, size, value, size_ret)).ok()
    });
    let time = match name {
        CL_PROFILING_COMMAND_END | CL_PROFILING_COMMAND_COMPLETE => times.fold(last, u64::max),
        _ => times.min().unwrap_or(last),
    };
    Ok(Reply::new(size, value, size_ret).value(time))
});

/// A callback may ask about an event that the application has released, so it keeps the label until it has run.
struct Pending {
    event: Event,
    notify: EventNotify,
    user_data: *mut c_void,
}

impl Drop for Pending {
    fn drop(&mut self) {
        forget(self.event);
    }
}

unsafe extern "C" fn on_event(event: Event, status: cl_int, lent: *mut c_void) {
    // SAFETY: the driver hands back what it was lent, once, and the application's callback gets its own data.
    unsafe {
        let pending: Pending = callback::redeem(lent);
        (pending.notify)(event, status, pending.user_data);
    }
}

hook!(clSetEventCallback, |chain, event, status, notify, user_data| {
    let set = below(chain).clSetEventCallback;
    let (Some(notify), Some(_)) = (notify, LABELS.find(event.0)) else {
        return Ok(set(event, status, notify, user_data));
    };
    LABELS.retain(event.0);
    Ok(callback::lend(Pending { event, notify, user_data }, |lent| set(event, status, Some(on_event), lent)))
});
