//! The recording functions. Each checks its arguments and keeps a copy of them, with the call that enqueues them.

use std::ffi::c_void;
use std::{ptr, slice};

use super::plan::Command;
use super::{CL_INVALID_SYNC_POINT_WAIT_LIST_KHR, State};
use crate::api::object::Retained;
use crate::api::*;
use crate::stages::backfill::checks::*;
use crate::stages::backfill::events::raw_list;
use crate::stages::backfill::{kernels, properties};

/// Defines recording functions by their own parameters. The others, and the rules for them, are common to all.
macro_rules! recording {
    ($($name:ident($target:pat_param $(, $argument:ident: $type:ty)*) $body:block)*) => {$(
        pub unsafe extern "C" fn $name(
            commands: CommandBuffer,
            queue: Queue,
            properties: *const u64,
            $($argument: $type,)*
            waits: WideCount,
            wait_list: *const u32,
            sync_point: *mut u32,
            mutable: *mut MutableCommand,
        ) -> cl_int {
            // SAFETY: the arguments are the application's own, and a command has copies or references of its own.
            status(|| unsafe {
                let state = begin(commands, queue, properties, mutable)?;
                let $target = &state.target;
                end(state, $body, (waits.into(), wait_list), sync_point)
            })
        }
    )*};
}

/// The command that calls `$name` with these arguments, after the queue and before the wait list.
macro_rules! command {
    ($name:ident($($argument:expr),*)) => {
        Some(Box::new(move |table: &Table, queue, after: &[Event], event| {
            let (waits, wait_list) = raw_list(after);
            (table.$name)(queue, $($argument,)* waits, wait_list, event)
        }))
    };
}

/// # Safety
/// The arguments are the application's own.
unsafe fn begin<'a>(
    commands: CommandBuffer,
    queue: Queue,
    properties: *const u64,
    mutable: *mut MutableCommand,
) -> Result<&'a State, cl_int> {
    // SAFETY: the caller's promise.
    let (state, properties) = unsafe { (State::of(commands)?, properties::read(properties, [])) };
    require(queue.is_null(), CL_INVALID_COMMAND_QUEUE)?;
    require(state.plan.get().is_none(), CL_INVALID_OPERATION)?;
    require(properties.is_ok() && mutable.is_null(), CL_INVALID_VALUE).map(|()| state)
}

/// # Safety
/// The list and `sync_point` are the application's own.
unsafe fn end(
    state: &State,
    command: Option<Command>,
    (count, list): (u32, *const u32),
    sync_point: *mut u32,
) -> Result<cl_int, cl_int> {
    require(list.is_null() == (count == 0), CL_INVALID_SYNC_POINT_WAIT_LIST_KHR)?;
    // SAFETY: the caller's promise.
    unsafe {
        let point =
            state.draft.lock().as_mut().ok_or(CL_INVALID_OPERATION)?.add(command, items(list, count))?;
        if !sync_point.is_null() {
            sync_point.write(point);
        }
    }
    Ok(CL_SUCCESS)
}

type RetainedMemory = Retained<{ Mem::KIND }>;

fn retain_pair(src: Memory, dst: Memory) -> Result<[RetainedMemory; 2], cl_int> {
    Ok([src.retain()?, retain_writable(dst)?])
}

fn retain_writable(memory: Memory) -> Result<RetainedMemory, cl_int> {
    writable(memory).and_then(|()| memory.retain())
}

fn or_null(sizes: &[usize]) -> Sizes {
    if sizes.is_empty() { ptr::null() } else { sizes.as_ptr() }
}

recording! {
    clCommandBarrierWithWaitListKHR(_) { None }

    clCommandCopyBufferKHR(target, src: Mem, dst: Mem, from: usize, to: usize, size: usize) {
        let (src, dst) = (target.buffer(src)?, target.buffer(dst)?);
        let overlaps = overlap(&src.range(from, size)?, &dst.range(to, size)?);
        require(!(src.whole == dst.whole && overlaps), CL_MEM_COPY_OVERLAP)?;
        let [src, dst] = retain_pair(src.memory, dst.memory)?;
        // The specification now allows an empty copy, which older drivers refuse.
        if size == 0 { None } else { command!(clEnqueueCopyBuffer(src.handle, dst.handle, from, to, size)) }
    }

    clCommandCopyBufferRectKHR(target, src: Mem, dst: Mem, from: Sizes, to: Sizes, region: Sizes,
        src_row: usize, src_slice: usize, dst_row: usize, dst_slice: usize) {
        let (from, to, region) = (triple(from)?, triple(to)?, triple(region)?);
        let (src_pitches, dst_pitches) = ([src_row, src_slice], [dst_row, dst_slice]);
        let alike = actual_pitches(region, src_pitches)? == actual_pitches(region, dst_pitches)?;
        require(src != dst || alike, CL_INVALID_VALUE)?;
        let (src, dst) = (target.buffer(src)?, target.buffer(dst)?);
        let (read, written) = (src.rows(from, region, src_pitches)?, dst.rows(to, region, dst_pitches)?);
        require(!(src.whole == dst.whole && any_overlap(read, written)), CL_MEM_COPY_OVERLAP)?;
        let [src, dst] = retain_pair(src.memory, dst.memory)?;
        command!(clEnqueueCopyBufferRect(
            src.handle, dst.handle, from.as_ptr(), to.as_ptr(), region.as_ptr(),
            src_row, src_slice, dst_row, dst_slice
        ))
    }

    clCommandCopyBufferToImageKHR(target, src: Mem, dst: Mem, from: usize, to: Sizes, region: Sizes) {
        let (src, to) = (target.buffer(src)?, target.image(dst, to, region)?);
        src.range(from, to.size_in_bytes()?)?;
        let [src, dst] = retain_pair(src.memory, to.image)?;
        command!(clEnqueueCopyBufferToImage(src.handle, dst.handle, from, to.origin.as_ptr(), to.region.as_ptr()))
    }

    clCommandCopyImageToBufferKHR(target, src: Mem, dst: Mem, from: Sizes, region: Sizes, to: usize) {
        let (from, dst) = (target.image(src, from, region)?, target.buffer(dst)?);
        dst.range(to, from.size_in_bytes()?)?;
        let [src, dst] = retain_pair(from.image, dst.memory)?;
        command!(clEnqueueCopyImageToBuffer(src.handle, dst.handle, from.origin.as_ptr(), from.region.as_ptr(), to))
    }

    clCommandCopyImageKHR(target, src: Mem, dst: Mem, from: Sizes, to: Sizes, region: Sizes) {
        let (from, to) = (target.image(src, from, region)?, target.image(dst, to, region)?);
        let [src, dst] = retain_pair(from.image, to.image)?;
        require(from.format()? == to.format()?, CL_IMAGE_FORMAT_MISMATCH)?;
        require(!from.overlaps(&to), CL_MEM_COPY_OVERLAP)?;
        command!(clEnqueueCopyImage(
            src.handle, dst.handle, from.origin.as_ptr(), to.origin.as_ptr(), to.region.as_ptr()
        ))
    }

    clCommandFillBufferKHR(target, buffer: Mem, bytes: *const c_void, length: usize, offset: usize, size: usize) {
        let buffer = target.buffer(buffer)?;
        buffer.range(offset, size)?;
        let (bytes, buffer) = (pattern(bytes, length, [offset, size])?, retain_writable(buffer.memory)?);
        command!(clEnqueueFillBuffer(buffer.handle, bytes.as_ptr().cast(), length, offset, size))
    }

    clCommandFillImageKHR(target, image: Mem, color: *const c_void, origin: Sizes, region: Sizes) {
        require(target.device.table.has(Entry::clEnqueueFillImage), CL_INVALID_OPERATION)?;
        let part = target.image(image, origin, region)?;
        require(!color.is_null(), CL_INVALID_VALUE)?;
        // A depth is one number. Drivers may read four all the same.
        let length = if part.format()?[0] == CL_DEPTH { 4 } else { 16 };
        let mut channels = slice::from_raw_parts(color.cast::<u8>(), length).to_vec();
        channels.resize(16, 0);
        let image = retain_writable(part.image)?;
        command!(clEnqueueFillImage(
            image.handle, channels.as_ptr().cast(), part.origin.as_ptr(), part.region.as_ptr()
        ))
    }

    clCommandNDRangeKernelKHR(target, kernel: Kernel, dimensions: u32, offset: Sizes, global: Sizes, local: Sizes) {
        let kernel = target.member(kernel, CL_KERNEL_CONTEXT)?;
        let [offset, global, local] = target.launch(kernel.handle, dimensions, [offset, global, local])?;
        // The specification has the kernel retained, but not its arguments.
        let kernels = [kernels::capture(kernel)?, kernel.retain()?];
        command!(clEnqueueNDRangeKernel(
            kernels[0].handle, dimensions, or_null(&offset), or_null(&global), or_null(&local)
        ))
    }

    clCommandSVMMemcpyKHR(target, dst: *mut c_void, src: *const c_void, size: usize) {
        target.svm()?;
        let (dst, src) = (dst as usize, src as usize);
        require(dst != 0 && src != 0, CL_INVALID_VALUE)?;
        require(dst.abs_diff(src) >= size, CL_MEM_COPY_OVERLAP)?;
        command!(clEnqueueSVMMemcpy(CL_FALSE, dst as *mut c_void, src as *const c_void, size))
    }

    clCommandSVMMemFillKHR(target, dst: *mut c_void, bytes: *const c_void, length: usize, size: usize) {
        target.svm()?;
        let dst = dst as usize;
        require(dst != 0, CL_INVALID_VALUE)?;
        let bytes = pattern(bytes, length, [dst, size])?;
        command!(clEnqueueSVMMemFill(dst as *mut c_void, bytes.as_ptr().cast(), length, size))
    }
}
