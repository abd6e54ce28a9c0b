//! Queries, answered as if the application's program had been built as it asked.

use std::ffi::{c_char, c_void};

use super::lifetime::on_serving;
use super::record::{Origin, Record};
use super::registry;
use crate::api::info::Reply;
use crate::api::object::Object;
use crate::api::*;
use crate::chain::Stage;
use crate::route::chain_of;

pub(super) unsafe extern "C" fn clGetProgramInfo(
    program: Program,
    name: u32,
    room: usize,
    value: *mut c_void,
    size: *mut usize,
) -> cl_int {
    // SAFETY: the arguments are the application's own, but for a twin in its program's place.
    status(|| unsafe {
        let reply = Reply::new(room, value, size);
        on_serving(program, |table, serving, record| {
            let ask = |handle: Program, name| Object { table, handle }.query(name);
            let others =
                |program| info::value::<u32>(ask(program, name)).map(|count| count.saturating_sub(1));
            Ok(match name {
                CL_PROGRAM_SOURCE | CL_PROGRAM_IL => reply.pass(ask(program, name)),
                // One reference to each program is ours. Some drivers count kernels, which the twin has.
                CL_PROGRAM_REFERENCE_COUNT if serving != program => {
                    reply.value(others(program)? + others(serving)?)
                }
                CL_PROGRAM_REFERENCE_COUNT if record.is_some() => reply.value(others(program)?),
                _ => reply.pass(ask(serving, name)),
            })
        })?
    })
}

/// Our own answer, if the driver's would give the twin or the edited options away.
pub(super) fn own_build_info(record: &Record, device: Device, name: u32) -> Result<Option<Vec<u8>>, cl_int> {
    let built = record.state.lock().built.clone();
    let Some((_, hidden_options)) = built.devices.iter().find(|(built_for, _)| *built_for == device) else {
        return Ok(None);
    };
    if let (CL_PROGRAM_BUILD_OPTIONS, Some(options)) = (name, hidden_options) {
        return Ok(Some(options.as_bytes_with_nul().into()));
    }
    let Some(twin) = &built.twin else { return Ok(None) };
    Ok(match &twin.origin {
        Origin::Cached(answers, _) => {
            let place = record.devices.iter().position(|known| *known == device);
            place.and_then(|place| answers.about_build(place, name)).map(Into::into)
        }
        Origin::Edited(notes) if name == CL_PROGRAM_BUILD_LOG => {
            let mut log = info::bytes(twin.program.build_info(device, name))?;
            log.extend(log.last().is_some_and(|&last| last != b'\n').then_some(b'\n'));
            Some([&log, notes.as_bytes(), b"\0"].concat())
        }
        Origin::Edited(_) => None,
    })
}

pub(super) unsafe extern "C" fn clGetProgramBuildInfo(
    program: Program,
    device: Device,
    name: u32,
    room: usize,
    value: *mut c_void,
    size: *mut usize,
) -> cl_int {
    // SAFETY: the arguments are the application's own, but for a twin in its program's place.
    status(|| unsafe {
        on_serving(program, |table, serving, record| {
            Ok(match record.map_or(Ok(None), |record| own_build_info(record, device, name))? {
                Some(answer) => Reply::new(room, value, size).list(&answer),
                None => (table.clGetProgramBuildInfo)(serving, device, name, room, value, size),
            })
        })?
    })
}

pub(super) unsafe extern "C" fn clGetKernelInfo(
    kernel: Kernel,
    name: u32,
    room: usize,
    value: *mut c_void,
    size: *mut usize,
) -> cl_int {
    // SAFETY: the arguments are the application's own.
    status(|| unsafe {
        let chain = chain_of(kernel)?;
        let ask = |name| Object { table: chain.below(Stage::Program), handle: kernel }.query(name);
        let reply = Reply::new(room, value, size);
        if matches!(name, CL_KERNEL_PROGRAM | CL_KERNEL_ATTRIBUTES)
            && let Some(record) = registry::find(chain, kernel)
            && let Some(twin) = record.twin()
        {
            if name == CL_KERNEL_PROGRAM {
                return Ok(reply.value(record.original.handle));
            }
            if let Some(answers) = twin.answers()
                && let Some(attributes) = answers.attributes(&info::bytes(ask(CL_KERNEL_FUNCTION_NAME))?)
            {
                return Ok(reply.list(attributes));
            }
        }
        Ok(reply.pass(ask(name)))
    })
}

pub(super) unsafe extern "C" fn clGetKernelArgInfo(
    kernel: Kernel,
    index: u32,
    name: u32,
    room: usize,
    value: *mut c_void,
    size: *mut usize,
) -> cl_int {
    // SAFETY: the arguments are the application's own.
    status(|| unsafe {
        let chain = chain_of(kernel)?;
        let table = chain.below(Stage::Program);
        let ask_driver = || (table.clGetKernelArgInfo)(kernel, index, name, room, value, size);
        let twin = registry::find(chain, kernel).and_then(|record| record.twin());
        let Some(answers) = twin.as_ref().and_then(|twin| twin.answers()).filter(|a| a.describes_arguments())
        else {
            return Ok(ask_driver());
        };
        let function = info::bytes(Object { table, handle: kernel }.query(CL_KERNEL_FUNCTION_NAME))?;
        if let Some(answer) = answers.about_argument(&function, index, name) {
            return Ok(Reply::new(room, value, size).list(answer));
        }
        Ok(match ask_driver() {
            CL_KERNEL_ARG_INFO_NOT_AVAILABLE => answers.refusal(&function, index),
            code => code,
        })
    })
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
