//! Watching launches, on a driver that can be trusted to compile only the kernels that it has launched.

use super::drivers::Use;
use super::saving::kernel_used;
use crate::api::*;
use crate::dispatch::Stage;
use crate::dispatch::route::below;
use crate::stages::program::registry;

pub unsafe extern "C" fn clEnqueueNDRangeKernel(
    queue: Queue,
    kernel: Kernel,
    dimensions: u32,
    offset: *const usize,
    global: *const usize,
    local: *const usize,
    waits: u32,
    wait_list: *const Event,
    event: *mut Event,
) -> cl_int {
    // SAFETY: the arguments are the application's own, and the driver has accepted the kernel before we use it.
    status(|| unsafe {
        let launch = below(Stage::Program, queue)?.clEnqueueNDRangeKernel;
        check(launch(queue, kernel, dimensions, offset, global, local, waits, wait_list, event))?;
        // Some drivers accept a launch of nothing, and compile nothing for it.
        if !global.is_null()
            && !items(global, dimensions).contains(&0)
            && let Some(record) = registry::first_launch(kernel)
        {
            kernel_used(&record, kernel, Use::Launched);
        }
        Ok(CL_SUCCESS)
    })
}
