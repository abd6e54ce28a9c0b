//! Kernels and their arguments, where a handle travels as untyped bytes.

use std::ffi::c_void;
use std::ptr;
use std::sync::atomic::Ordering::Relaxed;

use super::marshal::{Call, Translated, make, translate, wrap_children};
use super::wrapper::Wrapper;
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
    // SAFETY: the driver gets its own handle, and `info` gives buffers of the stated sizes.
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

entry_point!(clSetKernelArg, |kernel, index, size, value| {
    // The common cases end in a jump: a value that cannot be a handle, and a buffer.
    let quickly = |kernel: &'static Wrapper| {
        let Some(handle) = as_handle(size, value) else { return Some((kernel, value)) };
        let mem = Wrapper::quickly::<{ Mem::KIND }>(Handle(handle))?;
        (!SCALARS_CAN_COLLIDE && ptr::eq(mem.chain(), kernel.chain())).then(|| (kernel, mem.raw_address()))
    };
    Ok(match Wrapper::quickly(kernel).and_then(quickly) {
        Some((kernel, value)) => (kernel.chain().driver.clSetKernelArg)(kernel.raw(), index, size, value),
        None => in_full::clSetKernelArg(kernel, index, size, value),
    })
});

mod in_full {
    use super::*;

    entry_point! { #[inline(never)] clSetKernelArg, |kernel, index, size, value| {
        let kernel = Wrapper::of(kernel)?;
        let value = unwrap_argument(kernel.chain(), Some(kernel), (index, size, value))?;
        Ok((kernel.chain().driver.clSetKernelArg)(kernel.raw(), index, size, value))
    }}
}

entry_point!(clCreateKernelsInProgram, |program, num_kernels, kernels, num_kernels_ret| {
    let program = Wrapper::of(program)?;
    let driver = &program.chain().driver;
    let fill = |count| (driver.clCreateKernelsInProgram)(program.raw(), num_kernels, kernels, count);
    let made = info::filled((num_kernels, kernels, num_kernels_ret), fill)?;
    wrap_children(program, made, |raw| (driver.clReleaseKernel)(raw))
});

entry_point!(clCloneKernel, |source_kernel, error| {
    let mut call = Call::on(source_kernel)?;
    // A clone belongs to the program, and must not keep the kernel's wrapper alive.
    call.parent = call.subject.parent().unwrap_or(call.subject);
    Ok(make!(call, call.chain.driver.clCloneKernel, source_kernel, error))
});

entry_point! { clEnqueueNativeKernel,
    |queue, function, args, cb_args, count, mem_list, args_mem_loc, waits, wait_list, event| {
        let mut call = Call::on(queue)?;
        // The block of arguments holds the handles too, at `places`, and a driver may read them from there.
        let (mut block, mut places) = (args, args_mem_loc);
        let (mut copy, mut copy_places) = (Vec::<u128>::new(), Vec::new());
        if !block.is_null() && !places.is_null() && !mem_list.is_null() && count > 0 {
            copy.try_reserve(cb_args.div_ceil(size_of::<u128>())).map_err(|_| CL_OUT_OF_HOST_MEMORY)?;
            let start = copy.as_mut_ptr().cast::<c_void>();
            start.copy_from_nonoverlapping(block, cb_args);
            for (&place, &mem) in items(places, count).iter().zip(items(mem_list, count)) {
                let offset = (place as usize).wrapping_sub(block as usize);
                require(cb_args.checked_sub(size_of::<Mem>()).is_some_and(|last| offset <= last), CL_INVALID_VALUE)?;
                start.add(offset).cast::<Mem>().write_unaligned(call.unwrap(mem)?);
                copy_places.push(start.add(offset).cast_const());
            }
            (block, places) = (start, copy_places.as_ptr());
        }
        let (enqueue, function) = (call.chain.driver.clEnqueueNativeKernel, Translated(function));
        Ok(translate!(call, enqueue, queue, function, block, cb_args, count, mem_list, places, waits, wait_list, event))
    }
}
