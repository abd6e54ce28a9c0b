//! One call of `clBuildProgram` or `clCompileProgram`, in a form that can be made on any program.

use std::ffi::{CStr, c_void};
use std::ptr;

use super::driver_program::DriverProgram;
use super::options::Options;
use crate::api::*;

pub type Callback = (Option<Notify<Program>>, *mut c_void);
pub const NO_CALLBACK: Callback = (None, ptr::null_mut());

pub struct Job<'a> {
    /// Empty for all of the program's.
    pub devices: &'a [Device],
    pub options: &'a Options,
    /// `None` unless it is a compilation.
    pub headers: Option<&'a [Header<'a>]>,
}

/// A header that `clCompileProgram` was given.
#[derive(Clone, Copy)]
pub struct Header<'a> {
    pub name: &'a CStr,
    pub program: Program,
    /// Empty if we do not have it.
    pub text: &'a [u8],
}

fn start<T>(list: &[T]) -> *const T {
    if list.is_empty() { ptr::null() } else { list.as_ptr() }
}

impl Job<'_> {
    pub fn run(&self, program: &DriverProgram, (notify, data): Callback) -> cl_int {
        let (table, handle) = (program.table, program.handle);
        let (count, devices, options) =
            (self.devices.len() as u32, start(self.devices), self.options.pointer());
        // SAFETY: the program is alive, and the rest is the application's or stands in for it exactly.
        unsafe {
            let Some(headers) = self.headers else {
                return (table.clBuildProgram)(handle, count, devices, options, notify, data);
            };
            let (programs, names): (Vec<_>, Vec<_>) =
                headers.iter().map(|header| (header.program, header.name.as_ptr())).unzip();
            let (headers, programs, names) = (headers.len() as u32, start(&programs), start(&names));
            (table.clCompileProgram)(handle, count, devices, options, headers, programs, names, notify, data)
        }
    }

    /// The devices that it builds for, given all that there are.
    pub fn targets<'a>(&'a self, all: &'a [Device]) -> &'a [Device] {
        if self.devices.is_empty() { all } else { self.devices }
    }
}

/// Whether the compiler found fault with the source.
pub fn is_failure(code: cl_int) -> bool {
    matches!(code, CL_BUILD_PROGRAM_FAILURE | CL_COMPILE_PROGRAM_FAILURE)
}

/// Whether the program now has a new status and log. Drivers have codes of their own for a build that fails.
pub fn leaves_a_mark(code: cl_int) -> bool {
    !matches!(
        code,
        CL_INVALID_VALUE
            | CL_INVALID_DEVICE
            | CL_INVALID_PROGRAM
            | CL_INVALID_OPERATION
            | CL_OUT_OF_HOST_MEMORY
    )
}

/// A list that agrees with its count. The driver is left to refuse any other.
///
/// # Safety
/// As for [`items`].
pub unsafe fn well_formed<'a, T>(list: *const T, count: u32) -> Option<&'a [T]> {
    // SAFETY: this function asks the same of its caller.
    (list.is_null() == (count == 0)).then(|| unsafe { items(list, count) })
}

pub fn is_well_formed((notify, data): Callback) -> bool {
    notify.is_some() || data.is_null()
}
