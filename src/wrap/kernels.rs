//! Kernels and their arguments, where a handle travels as untyped bytes.

use std::ffi::c_void;
use std::ptr;
use std::sync::atomic::Ordering::Relaxed;

use super::Wrapper;
use super::marshal::{Call, Returned, Translated, translate, wrap_list};
use crate::api::*;
use crate::dispatch::Chain;

/// An `int` or `float` is as wide as a handle on 32-bit targets, so there a scalar can really equal a wrapper.
const SCALARS_CAN_COLLIDE: bool = cfg!(target_pointer_width = "32");

pub(super) fn needs_argument_info(chain: &Chain) -> bool {
    SCALARS_CAN_COLLIDE
        && chain.platform.version >= Version::new(1, 2)
        && chain.driver.has(Entry::clGetKernelArgInfo)
}

/// The value to give the driver for a kernel argument: the address of its own handle, if the application's value is
/// exactly a live wrapper that a kernel can take, and otherwise the same.
///
/// # Safety
/// `value` is null or has `size` bytes.
pub(super) unsafe fn unwrap_argument(
    chain: &Chain,
    kernel: Option<&Wrapper>,
    (index, size, value): (u32, usize, *const c_void),
) -> Result<*const c_void, cl_int> {
    // SAFETY: the caller's promise.
    let Some(object) = unsafe { as_handle(size, value) }.and_then(Wrapper::at) else { return Ok(value) };
    let kind = object.kind();
    if !matches!(kind, Mem::KIND | Sampler::KIND | Queue::KIND | Accelerator::KIND)
        || SCALARS_CAN_COLLIDE && kernel.is_some_and(|kernel| takes_scalar(kernel, index))
    {
        return Ok(value);
    }
    if ptr::eq(object.chain(), chain) { Ok(object.raw_address()) } else { Err(kind) }
}

/// An argument's bytes as a number, if they are as wide as a handle.
///
/// # Safety
/// `value` is null or has `size` bytes.
#[inline(always)]
unsafe fn as_handle(size: usize, value: *const c_void) -> Option<usize> {
    // SAFETY: the caller's promise.
    (size == size_of::<usize>() && !value.is_null())
        .then(|| unsafe { value.cast::<usize>().read_unaligned() })
}

/// Whether the driver says that the argument is a plain value. If it will not say, the value is taken for a handle.
fn takes_scalar(kernel: &Wrapper, index: u32) -> bool {
    let bit = 1u64.checked_shl(index).unwrap_or(0);
    if kernel.handle_arguments.load(Relaxed) & bit != 0 || !needs_argument_info(kernel.chain()) {
        return false;
    }
    let function = kernel.chain().driver.clGetKernelArgInfo;
    // SAFETY: the driver gets its own handle.
    let ask =
        |name| move |room, value, size| unsafe { function(kernel.raw(), index, name, room, value, size) };
    let scalar = info::value(ask(CL_KERNEL_ARG_ADDRESS_QUALIFIER)) == Ok(CL_KERNEL_ARG_ADDRESS_PRIVATE)
        && info::text(ask(CL_KERNEL_ARG_TYPE_NAME)).is_ok_and(|name| !is_opaque_type(&name));
    if !scalar {
        kernel.handle_arguments.fetch_or(bit, Relaxed);
    }
    scalar
}

/// The types that are passed by handle and yet may be reported as private.
fn is_opaque_type(name: &str) -> bool {
    let name = name.rsplit(' ').next().unwrap_or(name);
    name.to_ascii_lowercase().contains("sampler")
        || name == "queue_t"
        || name.starts_with("image") && name.ends_with("_t")
}

pub(super) unsafe extern "C" fn clSetKernelArg(
    kernel: Kernel,
    index: u32,
    size: usize,
    value: *const c_void,
) -> cl_int {
    // The common cases end in a jump: a value that cannot be a handle, and a buffer.
    let quickly = |kernel: &'static Wrapper| {
        // SAFETY: the arguments are the application's own.
        let Some(handle) = (unsafe { as_handle(size, value) }) else { return Some((kernel, value)) };
        let mem = Wrapper::quickly::<{ Mem::KIND }>(Handle(handle))?;
        (!SCALARS_CAN_COLLIDE && ptr::eq(mem.chain(), kernel.chain())).then(|| (kernel, mem.raw_address()))
    };
    // SAFETY: the arguments are the application's own, but for the driver's handles in place of ours.
    unsafe {
        match Wrapper::quickly(kernel).and_then(quickly) {
            Some((kernel, value)) => (kernel.chain().driver.clSetKernelArg)(kernel.raw(), index, size, value),
            None => set_any_argument(kernel, index, size, value),
        }
    }
}

#[inline(never)]
unsafe extern "C" fn set_any_argument(
    kernel: Kernel,
    index: u32,
    size: usize,
    value: *const c_void,
) -> cl_int {
    // SAFETY: the arguments are the application's own, but for the driver's handles in place of ours.
    status(|| unsafe {
        let kernel = Wrapper::of(kernel)?;
        let value = unwrap_argument(kernel.chain(), Some(kernel), (index, size, value))?;
        Ok((kernel.chain().driver.clSetKernelArg)(kernel.raw(), index, size, value))
    })
}

pub(super) unsafe extern "C" fn clCreateKernelsInProgram(
    program: Program,
    room: u32,
    kernels: *mut Kernel,
    count: *mut u32,
) -> cl_int {
    // SAFETY: the arguments are the application's own.
    status(|| unsafe {
        let program = Wrapper::of(program)?;
        let fill =
            |count| (program.chain().driver.clCreateKernelsInProgram)(program.raw(), room, kernels, count);
        wrap_list((room, kernels, count), |raw| program.child(raw), fill)
    })
}

pub(super) unsafe extern "C" fn clCloneKernel(kernel: Kernel, error: ErrorOut) -> Kernel {
    error.or_report(|| {
        let mut call = Call::on(kernel)?;
        // A clone belongs to the program, and must not keep the kernel's wrapper alive.
        call.parent = call.subject.parent().unwrap_or(call.subject);
        // SAFETY: the arguments are the application's own.
        Ok(unsafe { translate!(call, call.chain.driver.clCloneKernel, kernel, error) }.returned(&call))
    })
}

pub(super) unsafe extern "C" fn clEnqueueNativeKernel(
    queue: Queue,
    function: Option<NativeKernel>,
    block: *mut c_void,
    size: usize,
    count: u32,
    mems: *const Mem,
    places: *const *const c_void,
    waits: u32,
    wait_list: *const Event,
    event: *mut Event,
) -> cl_int {
    // SAFETY: the arguments are the application's own, and the copies stand in for them exactly.
    status(|| unsafe {
        let mut call = Call::on(queue)?;
        // The block of arguments holds the handles too, at `places`, and a driver may read them from there.
        let (mut block, mut places) = (block, places);
        let mut copy = Vec::<u128>::new();
        let mut copy_places = Vec::new();
        if !block.is_null() && !places.is_null() && !mems.is_null() && count > 0 {
            copy.resize(size.div_ceil(size_of::<u128>()), 0);
            let start = copy.as_mut_ptr().cast::<c_void>();
            start.copy_from_nonoverlapping(block, size);
            for (&place, &mem) in items(places, count).iter().zip(items(mems, count)) {
                let offset = (place as usize).wrapping_sub(block as usize);
                if size.checked_sub(size_of::<Mem>()).is_none_or(|last| offset > last) {
                    return Err(CL_INVALID_VALUE);
                }
                start.add(offset).cast::<Mem>().write_unaligned(call.unwrap(mem)?);
                copy_places.push(start.add(offset).cast_const());
            }
            (block, places) = (start, copy_places.as_ptr());
        }
        let function = Translated(function);
        let enqueue = call.chain.driver.clEnqueueNativeKernel;
        Ok(translate!(
            call, enqueue, queue, function, block, size, count, mems, places, waits, wait_list, event
        ))
    })
}
