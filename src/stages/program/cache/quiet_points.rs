//! The calls in which an application waits for the device. No callback may make them, so they are on its own thread.

use std::ffi::c_void;

use super::saving::{is_any_waiting, save_waiting};
use crate::api::*;
use crate::dispatch::Stage;
use crate::dispatch::route::below;

/// Kept out of line, so that the usual way through each hook ends in a jump.
#[cold]
#[inline(never)]
fn then_save<R>(call: impl FnOnce() -> R) -> R {
    let result = call();
    save_waiting();
    result
}

macro_rules! on_queue {
    ($($name:ident($($argument:ident: $type:ty),*) -> $result:ty $(, if $is_quiet:expr)?;)*) => {$(
        pub unsafe extern "C" fn $name(queue: Queue $(, $argument: $type)*) -> $result {
            // SAFETY: the arguments are the application's own.
            unsafe {
                match below(Stage::Program, queue) {
                    Ok(table) if is_any_waiting() $(&& $is_quiet)? => {
                        then_save(move || (table.$name)(queue $(, $argument)*))
                    }
                    Ok(table) => (table.$name)(queue $(, $argument)*),
                    Err(code) => fail!(code $(, $argument)*),
                }
            }
        }
    )*};
}

on_queue! {
    clFinish() -> cl_int;
    clEnqueueReadBuffer(buffer: Mem, blocking: u32, offset: usize, size: usize, data: *mut c_void, waits: u32,
        wait_list: *const Event, event: *mut Event) -> cl_int, if blocking != 0;
    clEnqueueReadBufferRect(buffer: Mem, blocking: u32, origin: *const usize, host_origin: *const usize,
        region: *const usize, row: usize, slice: usize, host_row: usize, host_slice: usize, data: *mut c_void,
        waits: u32, wait_list: *const Event, event: *mut Event) -> cl_int, if blocking != 0;
    clEnqueueReadImage(image: Mem, blocking: u32, origin: *const usize, region: *const usize, row: usize,
        slice: usize, data: *mut c_void, waits: u32, wait_list: *const Event, event: *mut Event) -> cl_int,
        if blocking != 0;
    // A map for writing alone comes before a launch, not after one.
    clEnqueueMapBuffer(buffer: Mem, blocking: u32, flags: u64, offset: usize, size: usize, waits: u32,
        wait_list: *const Event, event: *mut Event, error: ErrorOut) -> *mut c_void,
        if blocking != 0 && flags & CL_MAP_READ != 0;
    clEnqueueMapImage(image: Mem, blocking: u32, flags: u64, origin: *const usize, region: *const usize,
        row: *mut usize, slice: *mut usize, waits: u32, wait_list: *const Event, event: *mut Event, error: ErrorOut)
        -> *mut c_void, if blocking != 0 && flags & CL_MAP_READ != 0;
    clEnqueueSVMMap(blocking: u32, flags: u64, data: *mut c_void, size: usize, waits: u32, wait_list: *const Event,
        event: *mut Event) -> cl_int, if blocking != 0 && flags & CL_MAP_READ != 0;
}

pub unsafe extern "C" fn clWaitForEvents(count: u32, events: *const Event) -> cl_int {
    // SAFETY: the arguments are the application's own.
    status(|| unsafe {
        // Loaders turn an empty list away before it gets here.
        let wait =
            below(Stage::Program, *items(events, count).first().ok_or(CL_INVALID_VALUE)?)?.clWaitForEvents;
        Ok(if is_any_waiting() { then_save(move || wait(count, events)) } else { wait(count, events) })
    })
}
