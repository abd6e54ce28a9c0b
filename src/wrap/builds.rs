//! Building, compiling and linking, with their callbacks.

use std::ffi::{CStr, CString, c_char, c_void};

use super::Wrapper;
use super::callbacks::{Pending, on_object};
use super::kernels::needs_argument_info;
use super::marshal::{Call, translate};
use crate::api::*;

/// Added unseen where `clSetKernelArg` needs it.
const ARGUMENT_INFO: &[u8] = b" -cl-kernel-arg-info";

/// # Safety
/// `options` is null or a C string.
unsafe fn with_argument_info(call: &Call, options: *const c_char) -> Option<CString> {
    if !needs_argument_info(call.chain) {
        return None;
    }
    // SAFETY: the caller's promise.
    let options = unsafe { c_string(options) }.unwrap_or_default();
    CString::new([options.to_bytes(), ARGUMENT_INFO].concat()).ok()
}

pub(super) unsafe extern "C" fn clBuildProgram(
    program: Program,
    count: u32,
    devices: *const Device,
    options: *const c_char,
    notify: Option<Notify<Program>>,
    data: *mut c_void,
) -> cl_int {
    // SAFETY: the arguments are the application's own, but for a callback that suits its data.
    status(|| unsafe {
        let mut call = Call::on(program)?;
        let extended = with_argument_info(&call, options);
        let options = extended.as_deref().map_or(options, CStr::as_ptr);
        Pending::lend(call.subject, (notify, data), on_object as _, |notify, data| {
            Ok(translate!(
                call,
                call.chain.driver.clBuildProgram,
                program,
                count,
                devices,
                options,
                notify,
                data
            ))
        })
    })
}

pub(super) unsafe extern "C" fn clCompileProgram(
    program: Program,
    count: u32,
    devices: *const Device,
    options: *const c_char,
    header_count: u32,
    headers: *const Program,
    names: *const *const c_char,
    notify: Option<Notify<Program>>,
    data: *mut c_void,
) -> cl_int {
    // SAFETY: the arguments are the application's own, but for a callback that suits its data.
    status(|| unsafe {
        let mut call = Call::on(program)?;
        let extended = with_argument_info(&call, options);
        let options = extended.as_deref().map_or(options, CStr::as_ptr);
        Pending::lend(call.subject, (notify, data), on_object as _, |notify, data| {
            let function = call.chain.driver.clCompileProgram;
            Ok(translate!(
                call,
                function,
                program,
                count,
                devices,
                options,
                header_count,
                headers,
                names,
                notify,
                data
            ))
        })
    })
}

pub(super) unsafe extern "C" fn clLinkProgram(
    context: Context,
    count: u32,
    devices: *const Device,
    options: *const c_char,
    input_count: u32,
    inputs: *const Program,
    notify: Option<Notify<Program>>,
    data: *mut c_void,
    error: ErrorOut,
) -> Program {
    unsafe extern "C" fn on_linked(raw: Program, lent: *mut c_void) {
        // SAFETY: the driver hands back what it was lent, and the application's callback gets what it asked for.
        unsafe {
            Pending::<Notify<Program>>::fire(lent, |notify, program, data| {
                program.set_raw(raw.0);
                notify(if raw.is_null() { raw } else { program.handle() }, data);
            });
        }
    }
    error.or_report(|| {
        let mut call = Call::on(context)?;
        // The callback may see the program, and even release it, before the call returns it.
        let program = call.subject.child(Program::NULL);
        let _program = program.link();
        let mut raw = Program::NULL;
        let outcome = Pending::lend(program, (notify, data), on_linked as _, |notify, data| {
            let function = call.chain.driver.clLinkProgram;
            let mut code = CL_SUCCESS;
            // SAFETY: the arguments are the application's own, but for a callback that suits its data.
            raw = unsafe {
                let error = ErrorOut::new(&raw mut code);
                translate!(
                    call,
                    function,
                    context,
                    count,
                    devices,
                    options,
                    input_count,
                    inputs,
                    notify,
                    data,
                    error
                )
            };
            Ok(code)
        });
        error.set(outcome.unwrap_or_else(|code| code));
        if raw.is_null() {
            program.release();
            return Ok(raw);
        }
        program.set_raw(raw.0);
        Ok(program.handle())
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
    // SAFETY: the arguments are the application's own.
    status(|| unsafe {
        let mut call = Call::on(program)?;
        let (program, device) = (Wrapper::raw(call.subject), call.unwrap(device)?);
        let function = call.chain.driver.clGetProgramBuildInfo;
        let query = |room, value, size| function(program, device, name, room, value, size);
        let reply = info::Reply::new(room, value, size);
        if name != CL_PROGRAM_BUILD_OPTIONS || !needs_argument_info(call.chain) {
            return Ok(reply.pass(query));
        }
        // Some drivers tidy the spaces.
        let options = info::bytes(query)?;
        let trimmed = options.trim_ascii_end();
        let own = trimmed.strip_suffix(ARGUMENT_INFO).or((trimmed == &ARGUMENT_INFO[1..]).then_some(&[]));
        Ok(reply.text(own.unwrap_or(&options)))
    })
}
