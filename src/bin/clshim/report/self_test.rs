//! Short tests of one device, made as an application makes its calls. Each kernel turns n into n * n + 1 in its own way.

use std::ffi::CStr;
use std::{ptr, slice};

use clshim::api::*;

use crate::doctor::kernel::{Application, ITEMS, SQUARE, Session, failed};

const FROM_IMAGE: &CStr = c"__kernel void square(__global uint *numbers, __read_only image2d_t image) {
    const sampler_t nearest = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_NONE | CLK_FILTER_NEAREST;
    int i = get_global_id(0);
    float4 pixel = read_imagef(image, nearest, (int2)(i % 16, i / 16));
    numbers[i] = (uint)(pixel.x * pixel.w) + 1;
}";

/// A half holds whole numbers only up to 2048, so it squares four bits.
const IN_HALVES: &CStr = c"#pragma OPENCL EXTENSION cl_khr_fp16 : enable
__kernel void square(__global uint *numbers) {
    size_t i = get_global_id(0);
    uint low = numbers[i] & 15, high = numbers[i] - low;
    half h = (half)low;
    numbers[i] = (uint)(h * h + (half)1) + high * (high + 2 * low);
}";

/// The pointer is in the wrong address space.
const IN_NEED_OF_REPAIR: &CStr = c"__kernel void square(__global uint *numbers) {
    __constant uint *number = numbers + get_global_id(0);
    numbers[get_global_id(0)] = *number * *number + 1;
}";

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Test {
    Buffers,
    Kernel,
    Images,
    Half,
    Repair,
    /// The same as `Kernel` to the child. The parent runs it twice.
    Cache,
}

pub const PASSED: &str = "passed";

impl Test {
    pub const ALL: [Self; 6] =
        [Self::Buffers, Self::Kernel, Self::Images, Self::Half, Self::Repair, Self::Cache];

    /// Also its name on the child's command line, in which letter case is ignored.
    pub fn title(self) -> &'static str {
        match self {
            Self::Buffers => "Buffers",
            Self::Kernel => "Kernel",
            Self::Images => "Images",
            Self::Half => "Half",
            Self::Repair => "Repair",
            Self::Cache => "Cache",
        }
    }

    pub fn run(self, application: &Application, device: Device) -> Result<&'static str, String> {
        let session = application.session(device)?;
        // SAFETY: the device is the library's.
        let ask = |query| unsafe { session.cl.device_info(device, query) };
        let has_half = || info::text(ask(CL_DEVICE_EXTENSIONS)).is_ok_and(|all| all.contains("cl_khr_fp16"));
        match self {
            Self::Images if info::value::<u32>(ask(CL_DEVICE_IMAGE_SUPPORT)) == Ok(0) => {
                Ok("the device has none")
            }
            Self::Half if !has_half() => Ok("the device lacks cl_khr_fp16"),
            Self::Buffers => copy_and_map(&session).map(|()| PASSED),
            Self::Kernel | Self::Cache => session.square(SQUARE, None).map(|_| PASSED),
            Self::Images => session.square(FROM_IMAGE, Some(image(&session)?)).map(|_| PASSED),
            Self::Half => session.square(IN_HALVES, None).map(|_| PASSED),
            Self::Repair => {
                let is_repaired = session.square(IN_NEED_OF_REPAIR, None)?.contains("clshim: repaired");
                Ok(if is_repaired { PASSED } else { "the driver takes the faulty kernel as it is" })
            }
        }
    }
}

/// Builds no kernel, so it tells a driver that cannot build from one that can do nothing.
fn copy_and_map(&Session { cl, context, queue, .. }: &Session) -> Result<(), String> {
    let sent: [u32; ITEMS] = std::array::from_fn(|index| !(index as u32));
    let (size, no_waits, no_event) = (size_of_val(&sent), ptr::null(), ptr::null_mut());
    // SAFETY: each handle comes from an earlier call, the write blocks, and the mapping is read while it lasts.
    unsafe {
        let new_buffer = || {
            created(|error| (cl.clCreateBuffer)(context, CL_MEM_READ_WRITE, size, ptr::null_mut(), error))
                .map_err(failed("clCreateBuffer"))
        };
        let (first, second) = (new_buffer()?, new_buffer()?);
        check((cl.clEnqueueWriteBuffer)(
            queue,
            first,
            CL_TRUE,
            0,
            size,
            sent.as_ptr().cast(),
            0,
            no_waits,
            no_event,
        ))
        .map_err(failed("clEnqueueWriteBuffer"))?;
        check((cl.clEnqueueCopyBuffer)(queue, first, second, 0, 0, size, 0, no_waits, no_event))
            .map_err(failed("clEnqueueCopyBuffer"))?;
        let mapped = created(|error| {
            (cl.clEnqueueMapBuffer)(
                queue,
                second,
                CL_TRUE,
                CL_MAP_READ,
                0,
                size,
                0,
                no_waits,
                no_event,
                error,
            )
        })
        .map_err(failed("clEnqueueMapBuffer"))?;
        let is_right = !mapped.is_null() && slice::from_raw_parts(mapped.cast::<u32>(), ITEMS) == sent;
        if is_right { Ok(()) } else { Err("wrong result".into()) }
    }
}

/// 16 by 16 pixels, each with its number in the first and the last channel.
fn image(&Session { cl, context, .. }: &Session) -> Result<Mem, String> {
    let mut pixels: [[f32; 4]; ITEMS] = std::array::from_fn(|index| [index as f32, -1.0, -1.0, index as f32]);
    let format = cl_image_format { image_channel_order: CL_RGBA, image_channel_data_type: CL_FLOAT };
    let (flags, data) = (CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, pixels.as_mut_ptr().cast());
    // SAFETY: the context is the library's, and the pixels are copied during the call.
    unsafe { created(|error| (cl.clCreateImage2D)(context, flags, &format, 16, 16, 0, data, error)) }
        .map_err(failed("clCreateImage2D"))
}
