//! The recording functions. Each checks its arguments and keeps a copy of them, with the call that enqueues them.

use std::ffi::c_void;
use std::{ptr, slice};

use super::lifetime::State;
use super::plan::{CL_INVALID_SYNC_POINT_WAIT_LIST_KHR, Command};
use crate::api::object::Retained;
use crate::api::*;
use crate::stages::backfill::checks::*;
use crate::stages::backfill::events::raw_list;
use crate::stages::backfill::{kernels, properties};

/// Defines recording functions by their own parameters. The others, and the rules for them, are common to all.
macro_rules! recording {
    ($($name:ident($target:pat_param $(, $argument:ident)*) $body:block)*) => {$(
        entry_point!($name, |commands, queue, properties $(, $argument)*, waits, wait_list, sync_point, mutable| {
            let state = State::of(commands)?;
            require(queue.is_null(), CL_INVALID_COMMAND_QUEUE)?;
            require(state.plan.get().is_none(), CL_INVALID_OPERATION)?;
            require(properties::read(properties, []).is_ok() && mutable.is_null(), CL_INVALID_VALUE)?;
            let $target = &state.target;
            add(&state, $body, (waits.into(), wait_list), sync_point)
        });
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
/// `list` is null or has `count` items, and `sync_point` is null or writable.
unsafe fn add(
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

    clCommandCopyBufferKHR(target, src, dst, src_offset, dst_offset, size) {
        let (from, to) = (src_offset, dst_offset);
        let (src, dst) = (target.buffer(src)?, target.buffer(dst)?);
        let overlaps = overlap(&src.range(from, size)?, &dst.range(to, size)?);
        require(!(src.whole == dst.whole && overlaps), CL_MEM_COPY_OVERLAP)?;
        let [src, dst] = retain_pair(src.memory, dst.memory)?;
        // The specification now allows an empty copy, which older drivers refuse.
        if size == 0 { None } else { command!(clEnqueueCopyBuffer(src.handle, dst.handle, from, to, size)) }
    }

    clCommandCopyBufferRectKHR(
        target, src, dst, src_origin, dst_origin, region, src_row_pitch, src_slice_pitch, dst_row_pitch, dst_slice_pitch
    ) {
        let (from, to, region) = (triple(src_origin)?, triple(dst_origin)?, triple(region)?);
        let (src_pitches, dst_pitches) = ([src_row_pitch, src_slice_pitch], [dst_row_pitch, dst_slice_pitch]);
        let alike = actual_pitches(region, src_pitches)? == actual_pitches(region, dst_pitches)?;
        require(src != dst || alike, CL_INVALID_VALUE)?;
        let (src, dst) = (target.buffer(src)?, target.buffer(dst)?);
        let (read, written) = (src.rows(from, region, src_pitches)?, dst.rows(to, region, dst_pitches)?);
        require(!(src.whole == dst.whole && any_overlap(read, written)), CL_MEM_COPY_OVERLAP)?;
        let [src, dst] = retain_pair(src.memory, dst.memory)?;
        command!(clEnqueueCopyBufferRect(
            src.handle, dst.handle, from.as_ptr(), to.as_ptr(), region.as_ptr(),
            src_row_pitch, src_slice_pitch, dst_row_pitch, dst_slice_pitch
        ))
    }

    clCommandCopyBufferToImageKHR(target, src, dst, src_offset, dst_origin, region) {
        let (src, from, to) = (target.buffer(src)?, src_offset, target.image(dst, dst_origin, region)?);
        src.range(from, to.size_in_bytes()?)?;
        let [src, dst] = retain_pair(src.memory, to.image)?;
        command!(clEnqueueCopyBufferToImage(src.handle, dst.handle, from, to.origin.as_ptr(), to.region.as_ptr()))
    }

    clCommandCopyImageToBufferKHR(target, src, dst, src_origin, region, dst_offset) {
        let (from, dst, to) = (target.image(src, src_origin, region)?, target.buffer(dst)?, dst_offset);
        dst.range(to, from.size_in_bytes()?)?;
        let [src, dst] = retain_pair(from.image, dst.memory)?;
        command!(clEnqueueCopyImageToBuffer(src.handle, dst.handle, from.origin.as_ptr(), from.region.as_ptr(), to))
    }

    clCommandCopyImageKHR(target, src, dst, src_origin, dst_origin, region) {
        let (from, to) = (target.image(src, src_origin, region)?, target.image(dst, dst_origin, region)?);
        let [src, dst] = retain_pair(from.image, to.image)?;
        require(from.format()? == to.format()?, CL_IMAGE_FORMAT_MISMATCH)?;
        require(!from.overlaps(&to), CL_MEM_COPY_OVERLAP)?;
        command!(clEnqueueCopyImage(
            src.handle, dst.handle, from.origin.as_ptr(), to.origin.as_ptr(), to.region.as_ptr()
        ))
    }

    clCommandFillBufferKHR(target, buffer, pattern, pattern_size, offset, size) {
        let buffer = target.buffer(buffer)?;
        buffer.range(offset, size)?;
        let (bytes, buffer) = (checked_pattern(pattern, pattern_size, [offset, size])?, retain_writable(buffer.memory)?);
        command!(clEnqueueFillBuffer(buffer.handle, bytes.as_ptr().cast(), pattern_size, offset, size))
    }

    clCommandFillImageKHR(target, image, fill_color, origin, region) {
        require(target.device.table.has(Entry::clEnqueueFillImage), CL_INVALID_OPERATION)?;
        let part = target.image(image, origin, region)?;
        require(!fill_color.is_null(), CL_INVALID_VALUE)?;
        // A depth is one number. Drivers may read four all the same.
        let length = if part.format()?[0] == CL_DEPTH { 4 } else { 16 };
        let mut channels = slice::from_raw_parts(fill_color.cast::<u8>(), length).to_vec();
        channels.resize(16, 0);
        let image = retain_writable(part.image)?;
        command!(clEnqueueFillImage(
            image.handle, channels.as_ptr().cast(), part.origin.as_ptr(), part.region.as_ptr()
        ))
    }

    clCommandNDRangeKernelKHR(target, kernel, dimensions, offset, global, local) {
        let kernel = target.member(kernel, CL_KERNEL_CONTEXT)?;
        let [offset, global, local] = target.launch(kernel.handle, dimensions, [offset, global, local])?;
        // The specification has the kernel retained, but not its arguments.
        let kernels = [kernels::capture(kernel)?, kernel.retain()?];
        command!(clEnqueueNDRangeKernel(
            kernels[0].handle, dimensions, or_null(&offset), or_null(&global), or_null(&local)
        ))
    }

    clCommandSVMMemcpyKHR(target, dst, src, size) {
        target.svm()?;
        let (dst, src) = (dst as usize, src as usize);
        require(dst != 0 && src != 0, CL_INVALID_VALUE)?;
        require(dst.abs_diff(src) >= size, CL_MEM_COPY_OVERLAP)?;
        command!(clEnqueueSVMMemcpy(CL_FALSE, dst as *mut c_void, src as *const c_void, size))
    }

    clCommandSVMMemFillKHR(target, svm_ptr, pattern, pattern_size, size) {
        target.svm()?;
        let dst = svm_ptr as usize;
        require(dst != 0, CL_INVALID_VALUE)?;
        let bytes = checked_pattern(pattern, pattern_size, [dst, size])?;
        command!(clEnqueueSVMMemFill(dst as *mut c_void, bytes.as_ptr().cast(), pattern_size, size))
    }
}
