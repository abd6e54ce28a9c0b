//! Calls that need a program's executable, and so go to its twin.

use std::ffi::{c_char, c_void};
use std::sync::Arc;

use super::record::Record;
use super::registry;
use crate::api::*;
use crate::dispatch::Stage;
use crate::dispatch::route::chain_of;

/// Makes a call with the program that has the executable, which is `program` itself unless it has a twin.
///
/// # Safety
/// `program` is the application's own.
pub(super) unsafe fn on_serving<R>(
    program: Program,
    call: impl FnOnce(&'static Table, Program, Option<&Arc<Record>>) -> R,
) -> Result<R, cl_int> {
    // SAFETY: the caller's promise.
    let chain = unsafe { chain_of(program) }?;
    let record = registry::find(program);
    let twin = record.as_ref().and_then(|record| record.twin());
    Ok(call(
        chain.below(Stage::Program),
        twin.as_ref().map_or(program, |twin| twin.program.handle),
        record.as_ref(),
    ))
}

/// Extension functions that look into a program's executable.
macro_rules! on_executable {
    ($($name:ident($first:ident: $first_type:ty, program $(, $argument:ident: $type:ty)*);)*) => {$(
        pub(super) unsafe extern "C" fn $name($first: $first_type, program: Program $(, $argument: $type)*) -> cl_int {
            // SAFETY: the arguments are the application's own, but for a twin in its program's place.
            status(|| unsafe { on_serving(program, |table, program, _| (table.$name)($first, program $(, $argument)*)) })
        }
    )*};
}

on_executable! {
    clGetDeviceFunctionPointerINTEL(device: Device, program, name: *const c_char, pointer: *mut u64);
    clGetDeviceGlobalVariablePointerINTEL(device: Device, program, name: *const c_char, size: *mut usize,
        pointer: *mut *mut c_void);
    clEnqueueReadGlobalVariableINTEL(queue: Queue, program, name: *const c_char, blocking: u32, size: usize,
        offset: usize, data: *mut c_void, waits: u32, wait_list: *const Event, event: *mut Event);
    clEnqueueWriteGlobalVariableINTEL(queue: Queue, program, name: *const c_char, blocking: u32, size: usize,
        offset: usize, data: *const c_void, waits: u32, wait_list: *const Event, event: *mut Event);
    clEnqueueReadHostPipeINTEL(queue: Queue, program, pipe: *const c_char, blocking: u32, data: *mut c_void,
        size: usize, waits: u32, wait_list: *const Event, event: *mut Event);
    clEnqueueWriteHostPipeINTEL(queue: Queue, program, pipe: *const c_char, blocking: u32, data: *const c_void,
        size: usize, waits: u32, wait_list: *const Event, event: *mut Event);
}
