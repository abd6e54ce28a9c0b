//! Turns profiling on for the application's queues, and keeps it from seeing that.

use std::ptr;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};

use super::commands;
use crate::api::info::Reply;
use crate::api::object::Object;
use crate::api::*;
use crate::dispatch::{HandleMap, Stage, hook, install};
use crate::sync::Mutex;

const PROFILING: u64 = CL_QUEUE_PROFILING_ENABLE;
/// Any other flag makes a special queue, which may not take profiling or commands from the host.
const ORDINARY: u64 = PROFILING | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;

#[derive(Default)]
struct Note {
    references: AtomicUsize,
    is_timed: AtomicBool,
    /// Whether the flag is ours.
    is_hidden: AtomicBool,
    /// The list that the application gave, if it gave its properties as one.
    properties: Mutex<Option<Vec<u64>>>,
}

/// A queue's events may outlive its last release, so a note stays until the handle is used again.
static QUEUES: HandleMap<Note> = HandleMap::new();

static IS_ON: AtomicBool = AtomicBool::new(false);

pub fn is_on() -> bool {
    IS_ON.load(Relaxed)
}

pub fn install(table: &mut Table) {
    if !IS_ON.swap(true, Relaxed) {
        // SAFETY: the library is never unloaded, so the handler stays.
        unsafe { libc::pthread_atfork(None, None, Some(commands::disown)) };
    }
    install! {
        table,
        self: clCreateCommandQueue, clCreateCommandQueueWithProperties, clCreateCommandQueueWithPropertiesKHR;
        self: clRetainCommandQueue, clReleaseCommandQueue, clGetCommandQueueInfo, clSetCommandQueueProperty;
        self: clGetEventInfo, clGetEventProfilingInfo, clGetContextInfo;
    }
}

#[inline]
pub fn is_timed(queue: Queue) -> bool {
    QUEUES.find(queue.0).is_some_and(|note| note.is_timed.load(Relaxed))
}

fn hidden(queue: Queue) -> Option<&'static Note> {
    QUEUES.find(queue.0).filter(|note| note.is_hidden.load(Relaxed))
}

/// `make` makes the queue as the application asked, or with profiling too.
fn create(
    flags: u64,
    properties: Option<Vec<u64>>,
    error: ErrorOut,
    make: impl Fn(bool, ErrorOut) -> Queue,
) -> Queue {
    let is_ordinary = flags & !ORDINARY == 0;
    let profiled =
        (is_ordinary && flags & PROFILING == 0).then(|| created(|error| make(true, error)).ok()).flatten();
    let queue = profiled.inspect(|_| error.set(CL_SUCCESS)).unwrap_or_else(|| make(false, error));
    if !queue.is_null() {
        let note = QUEUES.enter(queue.0);
        note.references.store(1, Relaxed);
        note.is_timed.store(is_ordinary && (profiled.is_some() || flags & PROFILING != 0), Relaxed);
        note.is_hidden.store(profiled.is_some(), Relaxed);
        *note.properties.lock() = properties;
    }
    queue
}

/// # Safety
/// `list` is null or a terminated list of pairs.
unsafe fn create_from_list(
    list: *const u64,
    error: ErrorOut,
    make: impl Fn(*const u64, ErrorOut) -> Queue,
) -> Queue {
    let mut given = Vec::new();
    if !list.is_null() {
        // SAFETY: the caller's promise.
        let names = (0..).step_by(2).take_while(|&at| unsafe { list.add(at).read() } != 0).count();
        // SAFETY: as just counted.
        given.extend(unsafe { items(list, 2 * names as u32 + 1) });
    }
    let mut ours = given.clone();
    let place = flags_in(&ours).unwrap_or_else(|| {
        ours.pop();
        ours.extend([CL_QUEUE_PROPERTIES.into(), 0, 0]);
        ours.len() - 2
    });
    let flags = ours[place];
    ours[place] |= PROFILING;
    create(flags, Some(given), error, |profiled, error| {
        make(if profiled { ours.as_ptr() } else { list }, error)
    })
}

fn flags_in(list: &[u64]) -> Option<usize> {
    list.chunks_exact(2).position(|pair| pair[0] == u64::from(CL_QUEUE_PROPERTIES)).map(|pair| 2 * pair + 1)
}

hook!(clCreateCommandQueue, |chain, context, device, properties, error| {
    let make = chain.below(Stage::Profiling).clCreateCommandQueue;
    let flags = |profiled| if profiled { properties | PROFILING } else { properties };
    Ok(create(properties, None, error, |profiled, error| make(context, device, flags(profiled), error)))
});

hook!(clCreateCommandQueueWithProperties, |chain, context, device, properties, error| {
    let make = chain.below(Stage::Profiling).clCreateCommandQueueWithProperties;
    Ok(create_from_list(properties, error, |list, error| make(context, device, list, error)))
});

hook!(clCreateCommandQueueWithPropertiesKHR, |chain, context, device, properties, error| {
    let make = chain.below(Stage::Profiling).clCreateCommandQueueWithPropertiesKHR;
    Ok(create_from_list(properties, error, |list, error| make(context, device, list, error)))
});

hook!(clRetainCommandQueue, |chain, queue| {
    QUEUES.find(queue.0).map(|note| note.references.fetch_add(1, Relaxed));
    Ok((chain.below(Stage::Profiling).clRetainCommandQueue)(queue))
});

hook!(clReleaseCommandQueue, |chain, queue| {
    // Our events would keep the queue and its context alive.
    if QUEUES.find(queue.0).is_some_and(|note| note.references.fetch_sub(1, Relaxed) == 1) {
        commands::give_up(queue);
    }
    Ok((chain.below(Stage::Profiling).clReleaseCommandQueue)(queue))
});

hook!(clSetCommandQueueProperty, |chain, queue, properties, enable, old_properties| {
    let was_hidden = hidden(queue).is_some();
    check((chain.below(Stage::Profiling).clSetCommandQueueProperty)(
        queue,
        properties,
        enable,
        old_properties,
    ))?;
    if let Some(old) = old_properties.as_mut().filter(|_| was_hidden) {
        *old &= !PROFILING;
    }
    if let Some(note) = QUEUES.find(queue.0).filter(|_| properties & PROFILING != 0) {
        note.is_hidden.store(false, Relaxed);
        note.is_timed.store(enable != 0, Relaxed);
    }
    Ok(CL_SUCCESS)
});

hook!(clGetCommandQueueInfo, |chain, queue, name, size, value, size_ret| {
    let (below, reply) =
        (Object::new(chain.below(Stage::Profiling), queue).query(name), Reply::new(size, value, size_ret));
    if name == CL_QUEUE_REFERENCE_COUNT {
        commands::collect();
    }
    Ok(match (name, hidden(queue)) {
        (CL_QUEUE_PROPERTIES, Some(_)) => reply.value(info::value::<u64>(below)? & !PROFILING),
        (CL_QUEUE_PROPERTIES_ARRAY, Some(note)) => {
            let mut list = info::list::<u64>(below)?;
            if let Some(place) = flags_in(&list) {
                list[place] &= !PROFILING;
            }
            reply.list(note.properties.lock().as_ref().unwrap_or(&list))
        }
        _ => reply.pass(below),
    })
});

hook!(clGetContextInfo, |chain, context, name, size, value, size_ret| {
    if name == CL_CONTEXT_REFERENCE_COUNT {
        commands::collect();
    }
    Ok((chain.below(Stage::Profiling).clGetContextInfo)(context, name, size, value, size_ret))
});

hook!(clGetEventInfo, |chain, event, name, size, value, size_ret| {
    check((chain.below(Stage::Profiling).clGetEventInfo)(event, name, size, value, size_ret))?;
    if let Some(answer) = ptr::NonNull::new(value.cast::<u32>()) {
        match name {
            CL_EVENT_REFERENCE_COUNT if commands::holds(event) => {
                answer.write_unaligned(answer.read_unaligned().saturating_sub(1))
            }
            // Some programs wait by asking.
            CL_EVENT_COMMAND_EXECUTION_STATUS if answer.read_unaligned() == CL_COMPLETE as u32 => {
                commands::collect()
            }
            _ => {}
        }
    }
    Ok(CL_SUCCESS)
});

hook!(clGetEventProfilingInfo, |chain, event, name, size, value, size_ret| {
    let below = chain.below(Stage::Profiling);
    if Object::new(below, event).value(CL_EVENT_COMMAND_QUEUE).ok().and_then(hidden).is_some() {
        return Err(CL_PROFILING_INFO_NOT_AVAILABLE);
    }
    Ok((below.clGetEventProfilingInfo)(event, name, size, value, size_ret))
});
