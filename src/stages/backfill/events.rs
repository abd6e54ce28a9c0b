//! Events of emulated commands. Each is the driver's own event for the last step, with a label that corrects
//! what it says of its type and its times.

use std::ffi::c_void;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::{mem, ptr};

use parking_lot::Mutex;

use super::{below, context_destructors};
use crate::api::info::Reply;
use crate::api::object::Retained;
use crate::api::*;
use crate::dispatch::HandleMap;
use crate::dispatch::Stage;
use crate::dispatch::shortcut;

pub type RetainedEvent = Retained<{ Event::KIND }>;

#[derive(Default)]
struct Label {
    command_type: u32,
    /// Other steps that the command's times must span, the first of all among them.
    steps: Vec<RetainedEvent>,
}

static LABELS: HandleMap<Mutex<Label>> = HandleMap::new();
static ANY_LABELS: AtomicBool = AtomicBool::new(false);

pub fn install(table: &mut Table) {
    table.clGetEventInfo = clGetEventInfo;
    table.clGetEventProfilingInfo = clGetEventProfilingInfo;
    table.clRetainEvent = clRetainEvent;
    table.clReleaseEvent = clReleaseEvent;
    if table.has(Entry::clSetEventCallback) {
        table.clSetEventCallback = clSetEventCallback;
    }
}

/// A command's wait list, or the error for one whose length and address disagree.
///
/// # Safety
/// `list` is null or has `count` events, which outlive `'a`.
pub unsafe fn wait_list<'a>(count: u32, list: *const Event) -> Result<&'a [Event], cl_int> {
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
        ANY_LABELS.store(true, Relaxed);
        *out = last.give_away();
        // The last step may be an emulated command itself, with steps of its own.
        let mut label = LABELS.enter(out.0).lock();
        label.command_type = command_type;
        label.steps.extend(steps);
    }
    CL_SUCCESS
}

#[inline(always)]
fn forget(event: Event) {
    LABELS.release(event.0, |label| {
        let old = mem::take(&mut *label.lock());
        drop(old);
    });
}

unsafe extern "C" fn clRetainEvent(event: Event) -> cl_int {
    LABELS.retain(event.0);
    // SAFETY: the argument is the application's own.
    status(|| unsafe { Ok((below(event)?.clRetainEvent)(event)) })
}

/// Most programs never make a label or watch a context, and for them this is a few tests and a jump.
unsafe extern "C" fn clReleaseEvent(event: Event) -> cl_int {
    #[inline(never)]
    unsafe extern "C" fn in_full(event: Event) -> cl_int {
        forget(event);
        // SAFETY: the argument is the application's own.
        unsafe { context_destructors::release(event) }
    }
    let idle = !ANY_LABELS.load(Relaxed) && !context_destructors::is_watching();
    // SAFETY: the argument is the application's own, and every loader has turned NULL away.
    unsafe {
        match shortcut::chain_of(event.0) {
            Some(chain) if idle => (chain.below(Stage::Backfill).clReleaseEvent)(event),
            _ => in_full(event),
        }
    }
}

unsafe extern "C" fn clGetEventInfo(
    event: Event,
    name: u32,
    room: usize,
    value: *mut c_void,
    size: *mut usize,
) -> cl_int {
    // SAFETY: the arguments are the application's own.
    status(|| unsafe {
        if name == CL_EVENT_COMMAND_TYPE
            && let Some(label) = LABELS.find(event.0)
        {
            return Ok(Reply::new(room, value, size).value(label.lock().command_type));
        }
        Ok((below(event)?.clGetEventInfo)(event, name, room, value, size))
    })
}

unsafe extern "C" fn clGetEventProfilingInfo(
    event: Event,
    name: u32,
    room: usize,
    value: *mut c_void,
    size: *mut usize,
) -> cl_int {
    // SAFETY: the arguments are the application's own, and the steps are held.
    status(|| unsafe {
        let ask = below(event)?.clGetEventProfilingInfo;
        let Some(label) = LABELS.find(event.0) else { return Ok(ask(event, name, room, value, size)) };
        // The last step goes first, because it knows whether there are times yet.
        let last: u64 = info::value(|room, value, size| ask(event, name, room, value, size))?;
        let steps: Vec<Event> = label.lock().steps.iter().map(|step| step.handle).collect();
        let times = steps.into_iter().filter_map(|step| {
            info::value(|room, value, size| clGetEventProfilingInfo(step, name, room, value, size)).ok()
        });
        let time = match name {
            CL_PROFILING_COMMAND_END | CL_PROFILING_COMMAND_COMPLETE => times.fold(last, u64::max),
            _ => times.min().unwrap_or(last),
        };
        Ok(Reply::new(room, value, size).value(time))
    })
}

/// A callback may ask about an event that the application has released, so it keeps the label until it has run.
unsafe extern "C" fn clSetEventCallback(
    event: Event,
    when: cl_int,
    notify: Option<EventNotify>,
    user_data: *mut c_void,
) -> cl_int {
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

    unsafe extern "C" fn run(event: Event, status: cl_int, lent: *mut c_void) {
        // SAFETY: the driver hands back what it was lent, once, and the application's callback gets its own data.
        unsafe {
            let pending: Pending = callback::redeem(lent);
            (pending.notify)(event, status, pending.user_data);
        }
    }

    // SAFETY: the arguments are the application's own, but for a callback that suits its data.
    status(|| unsafe {
        let set = below(event)?.clSetEventCallback;
        let (Some(notify), Some(_)) = (notify, LABELS.find(event.0)) else {
            return Ok(set(event, when, notify, user_data));
        };
        LABELS.retain(event.0);
        Ok(callback::lend(Pending { event, notify, user_data }, |lent| set(event, when, Some(run), lent)))
    })
}
