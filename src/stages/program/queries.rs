//! Queries, answered as if the application's program had been built as it asked.

use std::ffi::c_void;

use super::cache::ABOUT_WORK_GROUP;
use super::executable::on_serving;
use super::registry;
use crate::api::info::Reply;
use crate::api::object::Object;
use crate::api::*;
use crate::dispatch::Stage;
use crate::dispatch::route::chain_of;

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
            let ask = |handle: Program, name| Object::new(table, handle).query(name);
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
            Ok(match record.map_or(Ok(None), |record| record.own_build_info(device, name))? {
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
        let ask = |name| Object::new(chain.below(Stage::Program), kernel).query(name);
        let reply = Reply::new(room, value, size);
        if matches!(name, CL_KERNEL_PROGRAM | CL_KERNEL_ATTRIBUTES)
            && let Some(record) = registry::find(kernel)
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
        let twin = registry::find(kernel).and_then(|record| record.twin());
        let Some(answers) = twin.as_ref().and_then(|twin| twin.answers()).filter(|a| a.describes_arguments())
        else {
            return Ok(ask_driver());
        };
        let function = info::bytes(Object::new(table, kernel).query(CL_KERNEL_FUNCTION_NAME))?;
        if let Some(answer) = answers.about_argument(&function, index, name) {
            return Ok(Reply::new(room, value, size).list(answer));
        }
        Ok(match ask_driver() {
            CL_KERNEL_ARG_INFO_NOT_AVAILABLE => answers.refusal(&function, index),
            code => code,
        })
    })
}

pub(super) unsafe extern "C" fn clGetKernelWorkGroupInfo(
    kernel: Kernel,
    device: Device,
    name: u32,
    room: usize,
    value: *mut c_void,
    size: *mut usize,
) -> cl_int {
    // SAFETY: the arguments are the application's own.
    status(|| unsafe {
        let table = chain_of(kernel)?.below(Stage::Program);
        check((table.clGetKernelWorkGroupInfo)(kernel, device, name, room, value, size))?;
        if ABOUT_WORK_GROUP.contains(&name)
            && let Some(record) = registry::find(kernel)
            && let Some(twin) = record.twin()
            && let Some(answers) = twin.answers()
        {
            let function = info::bytes(Object::new(table, kernel).query(CL_KERNEL_FUNCTION_NAME))?;
            // The driver also takes null for a context's only device, and some take a part of it.
            if let Some(place) = record.place_of(device).or((record.devices.len() == 1).then_some(0))
                && let Some(answer) = answers.about_work_group(&function, place, name)
            {
                return Ok(Reply::new(room, value, size).list(answer));
            }
        }
        Ok(CL_SUCCESS)
    })
}
