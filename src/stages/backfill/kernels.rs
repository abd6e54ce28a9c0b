//! `clCloneKernel`, for which every argument must be noted as it is set. Drivers that can clone pay nothing.
//!
//! An argument may name a buffer that has been released since, which is no fault so long as it is replaced before
//! the next launch. So a clone's values reach the driver only when it is first used, and must be valid.

use std::ffi::{CString, c_char, c_void};
use std::ptr;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use parking_lot::Mutex;

use super::arguments::{Arguments, Place, SETTERS, Setting};
use super::{Driver, below, context_destructors, supply};
use crate::api::object::{Object, Retained};
use crate::api::*;
use crate::dispatch::HandleMap;

#[derive(Default)]
struct Note {
    /// A clone whose arguments the driver has yet to see.
    unsettled: AtomicBool,
    settling: Mutex<()>,
    arguments: Arguments,
}

static KERNELS: HandleMap<Note> = HandleMap::new();
/// Spares launches the search, in the many programs that clone nothing.
static ANY_CLONES: AtomicBool = AtomicBool::new(false);

pub fn install(table: &mut Table, driver: &Driver) {
    if !supply! { table, driver: clCloneKernel from clCreateKernel, clGetKernelInfo, clSetKernelArg; } {
        return;
    }
    macro_rules! hook {
        ($($name:ident $(= $function:expr)?),* $(,)?) => {$(
            if driver.has(Entry::$name) {
                table.$name = hook!(@function $name $($function)?);
            }
        )*};
        (@function $name:ident) => { $name };
        (@function $name:ident $function:expr) => { $function };
    }
    macro_rules! setters {
        ($($name:ident = $function:ident $(<$type:ty>)?),*) => {
            hook!($($name = $function::<{ setter(Entry::$name) } $(, $type)?>),*)
        };
    }
    setters! {
        clSetKernelArg = set_bytes,
        clSetKernelExecInfo = set_bytes,
        clSetKernelExecInfoARM = set_bytes,
        clSetKernelArgSVMPointer = set_address<*const c_void>,
        clSetKernelArgSVMPointerARM = set_address<*const c_void>,
        clSetKernelArgMemPointerINTEL = set_address<*const c_void>,
        clSetKernelArgDevicePointerEXT = set_address<u64>
    }
    hook!(clCreateKernel, clCreateKernelsInProgram, clRetainKernel, clReleaseKernel);
    hook!(clEnqueueNDRangeKernel, clEnqueueTask, clGetKernelSuggestedLocalWorkSizeKHR);
    if driver.has(Entry::clGetKernelSuggestedLocalWorkSizeKHR) {
        table.clGetKernelSuggestedLocalWorkSize = clGetKernelSuggestedLocalWorkSizeKHR;
    }
    if table[Entry::clCommandNDRangeKernelKHR] == driver.table[Entry::clCommandNDRangeKernelKHR] {
        hook!(clCommandNDRangeKernelKHR);
    }
}

const fn setter(entry: Entry) -> usize {
    let mut place = 0;
    while SETTERS[place] as usize != entry as usize {
        place += 1;
    }
    place
}

unsafe extern "C" fn set_bytes<const SETTER: usize>(
    kernel: Kernel,
    index: u32,
    size: usize,
    value: *const c_void,
) -> cl_int {
    // SAFETY: the arguments are the application's own, and the driver has accepted them before they are read.
    status(|| unsafe {
        let set: unsafe extern "C" fn(Kernel, u32, usize, *const c_void) -> cl_int =
            below(kernel)?[SETTERS[SETTER]].typed();
        check(set(kernel, index, size, value))?;
        if let Some(note) = KERNELS.find(kernel.0) {
            note.arguments.note(SETTER, index, size, value);
        }
        Ok(CL_SUCCESS)
    })
}

unsafe extern "C" fn set_address<const SETTER: usize, T: Copy>(
    kernel: Kernel,
    index: u32,
    address: T,
) -> cl_int {
    // SAFETY: the arguments are the application's own.
    status(|| unsafe {
        let set: unsafe extern "C" fn(Kernel, u32, T) -> cl_int = below(kernel)?[SETTERS[SETTER]].typed();
        check(set(kernel, index, address))?;
        if let Some(note) = KERNELS.find(kernel.0) {
            note.arguments.note(SETTER, index, size_of::<T>(), ptr::from_ref(&address).cast());
        }
        Ok(CL_SUCCESS)
    })
}

fn enter(kernel: &Kernel) {
    if !kernel.is_null() {
        let note = KERNELS.enter(kernel.0);
        note.arguments.clear();
        note.unsettled.store(false, Relaxed);
    }
}

unsafe extern "C" fn clCreateKernel(program: Program, name: *const c_char, error: ErrorOut) -> Kernel {
    // SAFETY: the arguments are the application's own.
    error.or_report(|| unsafe { Ok((below(program)?.clCreateKernel)(program, name, error)).inspect(enter) })
}

unsafe extern "C" fn clCreateKernelsInProgram(
    program: Program,
    room: u32,
    kernels: *mut Kernel,
    count: *mut u32,
) -> cl_int {
    // SAFETY: the arguments are the application's own.
    status(|| unsafe {
        let mut unasked = 0;
        let count = if count.is_null() && !kernels.is_null() { &raw mut unasked } else { count };
        check((below(program)?.clCreateKernelsInProgram)(program, room, kernels, count))?;
        items(kernels, count.as_ref().map_or(0, |made| room.min(*made))).iter().for_each(enter);
        Ok(CL_SUCCESS)
    })
}

unsafe extern "C" fn clRetainKernel(kernel: Kernel) -> cl_int {
    KERNELS.retain(kernel.0);
    // SAFETY: the argument is the application's own.
    status(|| unsafe { Ok((below(kernel)?.clRetainKernel)(kernel)) })
}

unsafe extern "C" fn clReleaseKernel(kernel: Kernel) -> cl_int {
    KERNELS.release(kernel.0, |note| note.arguments.clear());
    // SAFETY: the argument is the application's own.
    unsafe { context_destructors::release(kernel) }
}

unsafe extern "C" fn clCloneKernel(kernel: Kernel, error: ErrorOut) -> Kernel {
    // SAFETY: the arguments are the application's own; what is applied now names no object.
    error.or_report(|| unsafe {
        let source = Object::of(kernel)?;
        let program = source.value(CL_KERNEL_PROGRAM)?;
        let name = CString::new(info::bytes(source.query(CL_KERNEL_FUNCTION_NAME))?).unwrap_or_default();
        let clone = source.create(|error| clCreateKernel(program, name.as_ptr(), error))?;
        let (from, to) = KERNELS.find(kernel.0).zip(KERNELS.find(clone.handle.0)).ok_or(CL_INVALID_KERNEL)?;
        for setting in &from.arguments.settings() {
            to.arguments.restore(setting);
            // Queries about local memory depend on these.
            if !setting.could_name_an_object() {
                check(setting.apply(below(kernel)?, clone.handle))?;
            }
        }
        to.unsettled.store(true, Release);
        ANY_CLONES.store(true, Relaxed);
        error.set(CL_SUCCESS);
        Ok(clone.give_away())
    })
}

/// Gives the driver the arguments of a clone that is about to be used.
///
/// # Safety
/// `kernel` is the application's own, and so are the objects that its arguments name.
#[inline(never)]
unsafe fn settle(kernel: Kernel) -> Result<(), cl_int> {
    let Some(note) = KERNELS.find(kernel.0).filter(|note| note.unsettled.load(Acquire)) else {
        return Ok(());
    };
    // Several threads may launch one kernel.
    let _settling = note.settling.lock();
    if note.unsettled.load(Relaxed) {
        for setting in note.arguments.settings() {
            // SAFETY: the caller's promise.
            check(unsafe { setting.apply(below(kernel)?, kernel) }).map_err(|code| match code {
                CL_OUT_OF_HOST_MEMORY | CL_OUT_OF_RESOURCES => code,
                _ => CL_INVALID_KERNEL_ARGS,
            })?;
        }
        note.unsettled.store(false, Release);
    }
    Ok(())
}

/// A copy of a kernel to launch later, with the arguments that it has now.
pub fn capture(kernel: Object<{ Kernel::KIND }>) -> Result<Retained<{ Kernel::KIND }>, cl_int> {
    if let Some(note) = KERNELS.find(kernel.handle.0) {
        // Only what the driver accepted is noted, so the count says whether every argument is set.
        let is_argument = |setting: &&Setting| matches!(setting.place(), Place::Argument(_));
        let set = note.arguments.settings().iter().filter(is_argument).count();
        if set < kernel.value::<u32>(CL_KERNEL_NUM_ARGS)? as usize {
            return Err(CL_INVALID_KERNEL_ARGS);
        }
    }
    // Two threads may record one kernel, though they may not clone it.
    static CLONING: Mutex<()> = Mutex::new(());
    let _cloning = CLONING.lock();
    // SAFETY: the kernel is valid, and its arguments must be when it is recorded.
    unsafe {
        let clone = kernel.create(|error| (kernel.table.clCloneKernel)(kernel.handle, error))?;
        settle(clone.handle).map(|()| clone)
    }
}

macro_rules! settling_first {
    ($($name:ident($subject:ident: $kind:ty $(, $argument:ident: $type:ty)*) uses $kernel:ident;)*) => {$(
        unsafe extern "C" fn $name($subject: $kind $(, $argument: $type)*) -> cl_int {
            // SAFETY: the arguments are the application's own.
            status(|| unsafe {
                if ANY_CLONES.load(Relaxed) {
                    std::hint::cold_path();
                    settle($kernel)?;
                }
                Ok((below($subject)?.$name)($subject $(, $argument)*))
            })
        }
    )*};
}

type Sizes = *const usize;

settling_first! {
    clEnqueueNDRangeKernel(queue: Queue, kernel: Kernel, dimensions: u32, offset: Sizes, global: Sizes,
        local: Sizes, count: u32, list: *const Event, event: *mut Event) uses kernel;
    clEnqueueTask(queue: Queue, kernel: Kernel, count: u32, list: *const Event, event: *mut Event) uses kernel;
    clGetKernelSuggestedLocalWorkSizeKHR(queue: Queue, kernel: Kernel, dimensions: u32, offset: Sizes,
        global: Sizes, local: *mut usize) uses kernel;
    clCommandNDRangeKernelKHR(commands: CommandBuffer, queue: Queue, properties: *const u64, kernel: Kernel,
        dimensions: u32, offset: Sizes, global: Sizes, local: Sizes, count: WideCount, list: *const u32,
        sync_point: *mut u32, mutable: *mut MutableCommand) uses kernel;
}
