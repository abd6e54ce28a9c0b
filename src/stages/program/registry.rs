//! From the application's programs and kernels to their records, with no lock that two objects share.
//!
//! A record is forgotten before the driver frees its object, so a handle's value can be used again.

use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicUsize};

use super::kernel_record::KernelRecord;
use super::record::Record;
use crate::api::*;
use crate::dispatch::HandleMap;
use crate::sync::Mutex;

#[derive(Default)]
struct ProgramState {
    record: Mutex<Option<Arc<Record>>>,
    /// The application's. The map also counts the program's kernels and callbacks, through which the application can
    /// reach it after its last release.
    references: AtomicUsize,
}

#[derive(Default)]
struct KernelState {
    record: Mutex<Option<Arc<KernelRecord>>>,
    /// The handle for the driver, or 0 until the kernel has been used.
    for_driver: AtomicUsize,
    is_launched: AtomicBool,
    needs_addresses: AtomicBool,
}

/// A driver may number each kind of object apart. Two drivers' handles never meet here unless they are addresses.
static PROGRAMS: HandleMap<ProgramState> = HandleMap::new();
static KERNELS: HandleMap<KernelState> = HandleMap::new();

pub fn program(handle: Program) -> Option<Arc<Record>> {
    PROGRAMS.find(handle.0)?.record.lock().clone()
}

pub fn kernel(handle: Kernel) -> Option<Arc<KernelRecord>> {
    KERNELS.find(handle.0)?.record.lock().clone()
}

/// Takes no lock for the other kernels.
#[inline(always)]
pub fn kernel_with_addresses(handle: Kernel) -> Option<Arc<KernelRecord>> {
    KERNELS.find(handle.0).filter(|state| state.needs_addresses.load(Relaxed))?.record.lock().clone()
}

pub fn add_program(record: Arc<Record>) {
    let state = PROGRAMS.enter(record.original.handle.0);
    state.references.store(1, Relaxed);
    let _stale = state.record.lock().replace(record);
}

pub fn add_kernel(handle: Kernel, record: Arc<KernelRecord>) {
    record.program.state.lock().kernels += 1;
    pin(&record.program);
    let state = KERNELS.enter(handle.0);
    state.for_driver.store(0, Relaxed);
    state.is_launched.store(false, Relaxed);
    state.needs_addresses.store(record.addresses.is_some(), Relaxed);
    let _stale = state.record.lock().replace(record);
}

/// The handle to give the driver in a call that uses the kernel. The first such call is noted.
#[inline(always)]
pub fn use_kernel(handle: Kernel) -> Result<Kernel, cl_int> {
    #[cold]
    fn first_use(handle: Kernel, state: &KernelState) -> Result<Kernel, cl_int> {
        let real = kernel(handle).map_or(Ok(handle), |record| record.use_it(handle))?;
        state.for_driver.store(real.0, Release);
        Ok(real)
    }
    let Some(state) = KERNELS.find(handle.0) else { return Ok(handle) };
    match state.for_driver.load(Acquire) {
        0 => first_use(handle, state),
        real => Ok(Handle(real)),
    }
}

/// The kernel's record, only the first time that it is asked for.
#[inline(always)]
pub fn first_launch(handle: Kernel) -> Option<Arc<KernelRecord>> {
    KERNELS.find(handle.0).filter(|state| !state.is_launched.load(Relaxed))?.is_launched.store(true, Relaxed);
    kernel(handle)
}

pub fn program_retained(handle: Program) {
    if let Some(state) = PROGRAMS.find(handle.0) {
        PROGRAMS.retain(handle.0);
        state.references.fetch_add(1, Relaxed);
    }
}

pub fn kernel_retained(handle: Kernel) {
    KERNELS.retain(handle.0);
}

/// The application's references to a kernel.
pub fn kernel_references(handle: Kernel) -> usize {
    KERNELS.references(handle.0)
}

/// Makes the driver's call, and forgets the program if nothing is left of it.
pub fn release_program(handle: Program, call: impl FnOnce() -> cl_int) -> cl_int {
    let Some(state) = PROGRAMS.find(handle.0) else { return call() };
    // Passing on one release too many would take our own reference.
    if state.references.try_update(Relaxed, Relaxed, |count| count.checked_sub(1)).is_err() {
        return CL_INVALID_PROGRAM;
    }
    // Our own reference keeps the handle's value from being used again meanwhile.
    let code = call();
    if code == CL_SUCCESS {
        forget_reference(handle);
    } else {
        state.references.fetch_add(1, Relaxed);
    }
    code
}

/// Makes the driver's call, and forgets the kernel if nothing is left of it.
pub fn release_kernel(handle: Kernel, call: impl FnOnce() -> cl_int) -> cl_int {
    let mut last = None;
    KERNELS.release(handle.0, |state| last = state.record.lock().take());
    let code = call();
    let Some(record) = last else {
        if code != CL_SUCCESS {
            kernel_retained(handle);
        }
        return code;
    };
    let program = record.program.clone();
    if code == CL_SUCCESS {
        drop(record)
    } else {
        add_kernel(handle, record)
    }
    let mut state = program.state.lock();
    state.kernels = state.kernels.saturating_sub(1);
    drop(state);
    unpin(&program);
    code
}

/// Keeps the program's record for a kernel or a callback.
pub fn pin(record: &Record) {
    PROGRAMS.retain(record.original.handle.0);
}

pub fn unpin(record: &Record) {
    forget_reference(record.original.handle);
}

fn forget_reference(handle: Program) {
    let mut last = None;
    PROGRAMS.release(handle.0, |state| last = state.record.lock().take());
}
