//! Creating, retaining and releasing programs and kernels.

use std::ffi::{c_char, c_void};
use std::slice;
use std::sync::Arc;

use super::cache::Use;
use super::executable::on_serving;
use super::record::Record;
use super::{cache, guarded, registry};
use crate::api::*;
use crate::dispatch::route::chain_of;
use crate::dispatch::{Chain, Stage};

/// Starts a record for a new program. A program that cannot have one gets plain calls.
///
/// # Safety
/// `program` is null or a live program of `context`, in `chain`.
pub(super) unsafe fn track(
    chain: &'static Chain,
    context: Context,
    program: Program,
    source: impl FnOnce() -> Option<Vec<u8>>,
) -> Option<Arc<Record>> {
    if program.is_null() {
        return None;
    }
    // SAFETY: the caller's promise.
    let record = Arc::new(unsafe { Record::new(chain, context, program, source()) }.ok()?);
    registry::add(&record, program);
    Some(record)
}

/// # Safety
/// The arguments are valid for `clCreateProgramWithSource`.
unsafe fn joined(count: u32, strings: *const *const c_char, lengths: *const usize) -> Option<Vec<u8>> {
    let mut source = Vec::new();
    // SAFETY: the caller's promise.
    unsafe {
        for (index, &string) in items(strings, count).iter().enumerate() {
            let text = match items(lengths, count).get(index) {
                Some(&length) if length > 0 && !string.is_null() => {
                    slice::from_raw_parts(string.cast(), length)
                }
                _ => c_string(string)?.to_bytes(),
            };
            source.try_reserve(text.len()).ok()?;
            source.extend_from_slice(text);
        }
    }
    // Applications often count the terminator. Drivers differ over a NUL anywhere else, so such text is left alone.
    source.truncate(source.iter().rposition(|&byte| byte != 0)? + 1);
    memchr::memchr(0, &source).is_none().then_some(source)
}

pub(super) unsafe extern "C" fn clCreateProgramWithSource(
    context: Context,
    count: u32,
    strings: *const *const c_char,
    lengths: *const usize,
    error: ErrorOut,
) -> Program {
    // SAFETY: the arguments are the application's own, and are read only once the driver has accepted them.
    error.or_report(|| unsafe {
        let chain = chain_of(context)?;
        let program =
            (chain.below(Stage::Program).clCreateProgramWithSource)(context, count, strings, lengths, error);
        guarded(|| track(chain, context, program, || joined(count, strings, lengths)));
        Ok(program)
    })
}

/// Programs without source are followed only so that their options can be reported as they were given.
macro_rules! without_source {
    ($($name:ident($($argument:ident: $type:ty),*);)*) => {$(
        pub(super) unsafe extern "C" fn $name(context: Context, $($argument: $type,)* error: ErrorOut) -> Program {
            // SAFETY: the arguments are the application's own.
            error.or_report(|| unsafe {
                let chain = chain_of(context)?;
                let program = (chain.below(Stage::Program).$name)(context, $($argument,)* error);
                track(chain, context, program, || None);
                Ok(program)
            })
        }
    )*};
}

without_source! {
    clCreateProgramWithBinary(
        count: u32, devices: *const Device, lengths: *const usize, binaries: *const *const u8, codes: *mut cl_int);
    clCreateProgramWithIL(il: *const c_void, length: usize);
    clCreateProgramWithILKHR(il: *const c_void, length: usize);
}

macro_rules! counted {
    ($($type:ty: $retain:ident, $release:ident;)*) => {$(
        pub(super) unsafe extern "C" fn $retain(object: $type) -> cl_int {
            // SAFETY: the argument is the application's own.
            status(|| unsafe {
                let chain = chain_of(object)?;
                check((chain.below(Stage::Program).$retain)(object))?;
                registry::retained(object);
                Ok(CL_SUCCESS)
            })
        }

        pub(super) unsafe extern "C" fn $release(object: $type) -> cl_int {
            // SAFETY: the argument is the application's own.
            status(|| unsafe {
                let chain = chain_of(object)?;
                Ok(registry::release(object, || (chain.below(Stage::Program).$release)(object)))
            })
        }
    )*};
}

counted! {
    Program: clRetainProgram, clReleaseProgram;
    Kernel: clRetainKernel, clReleaseKernel;
}

/// # Safety
/// `kernel` is null or has just been made from the record's program.
unsafe fn add_kernel(record: Option<&Arc<Record>>, kernel: Kernel) -> Kernel {
    if let Some(record) = record.filter(|_| !kernel.is_null()) {
        registry::add(record, kernel);
        // SAFETY: the caller's promise.
        unsafe { cache::kernel_used(record, kernel, Use::Made) };
    }
    kernel
}

pub(super) unsafe extern "C" fn clCreateKernel(
    program: Program,
    name: *const c_char,
    error: ErrorOut,
) -> Kernel {
    // SAFETY: the arguments are the application's own, but for a twin in its program's place.
    error.or_report(|| unsafe {
        on_serving(program, |table, program, record| {
            add_kernel(record, (table.clCreateKernel)(program, name, error))
        })
    })
}

pub(super) unsafe extern "C" fn clCreateKernelsInProgram(
    program: Program,
    room: u32,
    kernels: *mut Kernel,
    count: *mut u32,
) -> cl_int {
    let mut own_count = 0;
    let count = if count.is_null() && !kernels.is_null() { &raw mut own_count } else { count };
    // SAFETY: the arguments are the application's own, but for a twin in its program's place.
    status(|| unsafe {
        on_serving(program, |table, program, record| {
            let code = (table.clCreateKernelsInProgram)(program, room, kernels, count);
            if code == CL_SUCCESS && !kernels.is_null() {
                items(kernels, room.min(*count)).iter().for_each(|&kernel| _ = add_kernel(record, kernel));
            }
            code
        })
    })
}

pub(super) unsafe extern "C" fn clCloneKernel(kernel: Kernel, error: ErrorOut) -> Kernel {
    // SAFETY: the arguments are the application's own.
    error.or_report(|| unsafe {
        let chain = chain_of(kernel)?;
        let clone = (chain.below(Stage::Program).clCloneKernel)(kernel, error);
        Ok(add_kernel(registry::find(kernel).as_ref(), clone))
    })
}
