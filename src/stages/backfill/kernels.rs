//! `clCloneKernel`, for which every argument must be recorded as it is set. Drivers that can clone pay nothing.
//!
//! An argument may name a buffer that has been released since, which is no fault so long as it is replaced before
//! the next launch. So a clone's values reach the driver only when it is first used, and must be valid.

use std::ffi::CString;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use super::arguments::{Arguments, Place, SETTERS};
use super::context_destructors;
use super::gaps::{Driver, backfilled, below, supply};
use crate::api::object::{Object, Retained};
use crate::api::*;
use crate::dispatch::{HandleMap, Standby, hook, install, route};
use crate::sync::Mutex;

#[derive(Default)]
struct KernelState {
    /// A clone whose arguments the driver has yet to see.
    has_unsent_arguments: AtomicBool,
    sending: Mutex<()>,
    arguments: Arguments,
}

static KERNELS: HandleMap<KernelState> = HandleMap::new();
/// Wakes at the first clone. Until then, launches have nothing to look for.
static CLONING: Standby = Standby::new();

pub fn install(table: &mut Table, driver: &Driver) {
    if !supply! { table, driver: clCloneKernel from clCreateKernel, clGetKernelInfo, clSetKernelArg; } {
        return;
    }
    install! { table,
        self: clSetKernelArg, clSetKernelExecInfo, clSetKernelExecInfoARM, clSetKernelArgDevicePointerEXT;
        self: clSetKernelArgSVMPointer, clSetKernelArgSVMPointerARM, clSetKernelArgMemPointerINTEL;
        self: clCreateKernel, clCreateKernelsInProgram, clRetainKernel, clReleaseKernel;
        self: clEnqueueNDRangeKernel, clCommandNDRangeKernelKHR;
    }
    CLONING.cover(table, &[Entry::clEnqueueNDRangeKernel]);
    // The table may have these from an emulation, but the hooks call the driver's.
    if driver.has(Entry::clEnqueueTask) {
        table.clEnqueueTask = clEnqueueTask;
    }
    if driver.has(Entry::clGetKernelSuggestedLocalWorkSizeKHR) {
        table.clGetKernelSuggestedLocalWorkSizeKHR = clGetKernelSuggestedLocalWorkSizeKHR;
        table.clGetKernelSuggestedLocalWorkSize = clGetKernelSuggestedLocalWorkSizeKHR;
    }
}

const fn setter(entry: Entry) -> usize {
    let mut place = 0;
    while SETTERS[place] as usize != entry as usize {
        place += 1;
    }
    place
}

/// Defines setters that record `$size` bytes at `$value`, once the driver has accepted them.
macro_rules! recording_setters {
    ($($name:ident($index:ident $(, $argument:ident)*) => $size:expr, $value:expr;)*) => {$(
        hook!($name, |chain, kernel, $index $(, $argument)*| {
            check((below(chain).$name)(kernel, $index $(, $argument)*))?;
            if let Some(state) = KERNELS.find(kernel.0) {
                state.arguments.record(const { setter(Entry::$name) }, $index, $size, $value);
            }
            Ok(CL_SUCCESS)
        });
    )*};
}

recording_setters! {
    clSetKernelArg(index, size, value) => size, value;
    clSetKernelExecInfo(name, size, value) => size, value;
    clSetKernelExecInfoARM(name, size, value) => size, value;
    clSetKernelArgSVMPointer(index, value) => size_of_val(&value), (&raw const value).cast();
    clSetKernelArgSVMPointerARM(index, value) => size_of_val(&value), (&raw const value).cast();
    clSetKernelArgMemPointerINTEL(index, value) => size_of_val(&value), (&raw const value).cast();
    clSetKernelArgDevicePointerEXT(index, value) => size_of_val(&value), (&raw const value).cast();
}

fn enter(kernel: &Kernel) {
    if !kernel.is_null() {
        let state = KERNELS.enter(kernel.0);
        state.arguments.clear();
        state.has_unsent_arguments.store(false, Relaxed);
    }
}

hook!(clCreateKernel, |chain, program, kernel_name, error| {
    Ok((below(chain).clCreateKernel)(program, kernel_name, error)).inspect(enter)
});

hook!(clCreateKernelsInProgram, |chain, program, num_kernels, kernels, num_kernels_ret| {
    let fill = |count| (below(chain).clCreateKernelsInProgram)(program, num_kernels, kernels, count);
    info::filled((num_kernels, kernels, num_kernels_ret), fill)?.iter().for_each(enter);
    Ok(CL_SUCCESS)
});

hook!(clRetainKernel, |chain, kernel| {
    KERNELS.retain(kernel.0);
    Ok((below(chain).clRetainKernel)(kernel))
});

hook!(clReleaseKernel, |chain, kernel| {
    KERNELS.release(kernel.0, |state| state.arguments.clear());
    Ok(context_destructors::release(below(chain).clReleaseKernel, kernel))
});

hook!(clCloneKernel, |chain, source_kernel, error| {
    let source = backfilled(chain, source_kernel);
    let program = source.value(CL_KERNEL_PROGRAM)?;
    let name = CString::new(info::bytes(source.query(CL_KERNEL_FUNCTION_NAME))?).unwrap_or_default();
    let clone = source.create(|error| clCreateKernel(program, name.as_ptr(), error))?;
    let (from, to) =
        KERNELS.find(source_kernel.0).zip(KERNELS.find(clone.handle.0)).ok_or(CL_INVALID_KERNEL)?;
    for setting in from.arguments.settings().values() {
        to.arguments.restore(setting);
        // Queries about local memory depend on these.
        if !setting.could_name_an_object() {
            check(setting.apply(below(chain), clone.handle))?;
        }
    }
    to.has_unsent_arguments.store(true, Release);
    CLONING.wake_for_good();
    error.set(CL_SUCCESS);
    Ok(clone.give_away())
});

/// Gives the driver the arguments of a clone that is about to be used.
///
/// # Safety
/// `kernel` is null or valid, and so are the objects that its arguments name.
#[cold]
unsafe fn send_arguments(kernel: Kernel) -> Result<(), cl_int> {
    let Some(state) = KERNELS.find(kernel.0).filter(|state| state.has_unsent_arguments.load(Acquire)) else {
        return Ok(());
    };
    // Several threads may launch one kernel.
    let _sending = state.sending.lock();
    if state.has_unsent_arguments.load(Relaxed) {
        for setting in state.arguments.settings().values() {
            // SAFETY: the caller's promise.
            check(unsafe { setting.apply(below(route::chain_of(kernel)?), kernel) }).map_err(|code| {
                match code {
                    CL_OUT_OF_HOST_MEMORY | CL_OUT_OF_RESOURCES => code,
                    _ => CL_INVALID_KERNEL_ARGS,
                }
            })?;
        }
        state.has_unsent_arguments.store(false, Release);
    }
    Ok(())
}

/// A copy of a kernel to launch later, with the arguments that it has now.
pub fn capture(kernel: Object<{ Kernel::KIND }>) -> Result<Retained<{ Kernel::KIND }>, cl_int> {
    if let Some(state) = KERNELS.find(kernel.handle.0) {
        let (settings, mut indices) = (state.arguments.settings(), 0..kernel.value(CL_KERNEL_NUM_ARGS)?);
        require(indices.all(|index| settings.contains_key(&Place::Argument(index))), CL_INVALID_KERNEL_ARGS)?;
    }
    // Two threads may record one kernel, though they may not clone it.
    static TURN: Mutex<()> = Mutex::new(());
    let _turn = TURN.lock();
    // SAFETY: the kernel is valid, and its arguments must be when it is recorded.
    unsafe {
        let clone = kernel.create(|error| (kernel.table.clCloneKernel)(kernel.handle, error))?;
        send_arguments(clone.handle).map(|()| clone)
    }
}

macro_rules! sending_arguments_first {
    ($($name:ident($($argument:ident),*) uses $kernel:ident;)*) => {$(
        hook!($name, |chain $(, $argument)*| {
            if CLONING.is_awake() {
                send_arguments($kernel)?;
            }
            Ok((below(chain).$name)($($argument),*))
        });
    )*};
}

sending_arguments_first! {
    clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global, local, waits, wait_list, event) uses kernel;
    clEnqueueTask(queue, kernel, waits, wait_list, event) uses kernel;
    clGetKernelSuggestedLocalWorkSizeKHR(queue, kernel, dimensions, offset, global, local) uses kernel;
    clCommandNDRangeKernelKHR(
        commands, queue, properties, kernel, dimensions, offset, global, local, waits, wait_list, sync_point, mutable
    ) uses kernel;
}
