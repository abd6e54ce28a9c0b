//! Building, compiling and linking, with their callbacks.

use std::ffi::{CStr, CString, c_char, c_void};

use super::callbacks::{Pending, on_object};
use super::kernels::needs_argument_info;
use super::marshal::{Call, translate};
use super::wrapper::Reserved;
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

entry_point!(clBuildProgram, |program, num_devices, devices, options, notify, user_data| {
    let mut call = Call::on(program)?;
    let (function, extended) = (call.chain.driver.clBuildProgram, with_argument_info(&call, options));
    let options = extended.as_deref().map_or(options, CStr::as_ptr);
    Pending::lend(call.subject, (notify, user_data), on_object as _, |notify, data| {
        Ok(translate!(call, function, program, num_devices, devices, options, notify, data))
    })
});

entry_point! { clCompileProgram,
    |program, num_devices, devices, options, num_input_headers, input_headers, header_include_names, notify, user_data| {
        let mut call = Call::on(program)?;
        let (function, extended) = (call.chain.driver.clCompileProgram, with_argument_info(&call, options));
        let options = extended.as_deref().map_or(options, CStr::as_ptr);
        Pending::lend(call.subject, (notify, user_data), on_object as _, |notify, data| {
            Ok(translate!(
                call, function, program, num_devices, devices, options,
                num_input_headers, input_headers, header_include_names, notify, data
            ))
        })
    }
}

unsafe extern "C" fn on_linked(raw: Program, lent: *mut c_void) {
    // SAFETY: the driver hands back what it was lent, and the application's callback gets what it asked for.
    unsafe {
        Pending::<Notify<Program>>::fire(lent, |notify, program, data| {
            program.set_raw(raw.0);
            notify(if raw.is_null() { raw } else { program.handle() }, data);
        });
    }
}

entry_point! { clLinkProgram,
    |context, num_devices, devices, options, num_input_programs, input_programs, notify, user_data, error| {
        let mut call = Call::on(context)?;
        // The callback may see the program, and even release it, before the call returns it.
        let program = Reserved::new()?.child_of(call.subject, Program::NULL);
        let _program = program.link();
        let mut raw = Program::NULL;
        let outcome = Pending::lend(program, (notify, user_data), on_linked as _, |notify, data| {
            let (function, mut code) = (call.chain.driver.clLinkProgram, CL_SUCCESS);
            let error = ErrorOut::new(&raw mut code);
            raw = translate!(
                call, function, context, num_devices, devices, options,
                num_input_programs, input_programs, notify, data, error
            );
            Ok(code)
        });
        error.set(outcome.unwrap_or_else(|code| code));
        if raw.is_null() {
            program.release();
            return Ok(raw);
        }
        program.set_raw(raw.0);
        Ok(program.handle())
    }
}

entry_point!(clGetProgramBuildInfo, |program, device, name, size, value, size_ret| {
    let mut call = Call::on(program)?;
    let (program, device) = (call.subject.raw(), call.unwrap(device)?);
    let function = call.chain.driver.clGetProgramBuildInfo;
    let query = |size, value, size_ret| function(program, device, name, size, value, size_ret);
    let reply = info::Reply::new(size, value, size_ret);
    if name != CL_PROGRAM_BUILD_OPTIONS || !needs_argument_info(call.chain) {
        return Ok(reply.pass(query));
    }
    // Some drivers tidy the spaces.
    let options = info::bytes(query)?;
    let trimmed = options.trim_ascii_end();
    let own = trimmed.strip_suffix(ARGUMENT_INFO).or((trimmed == &ARGUMENT_INFO[1..]).then_some(&[]));
    Ok(reply.text(own.unwrap_or(&options)))
});
