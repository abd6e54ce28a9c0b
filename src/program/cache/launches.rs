//! Watching launches, on a driver that can be trusted to compile only the kernels that it has launched.

use super::saving::{has_any_missed, save_at_next_quiet_point};
use crate::api::*;
use crate::chain::Stage;
use crate::program::registry;
use crate::route::chain_of;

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
        let chain = chain_of(queue)?;
        let launch = chain.below(Stage::Program).clEnqueueNDRangeKernel;
        check(launch(queue, kernel, dimensions, offset, global, local, waits, wait_list, event))?;
        if has_any_missed()
            && let Some(record) = registry::find(chain, kernel)
        {
            save_at_next_quiet_point(&record, kernel);
        }
        Ok(CL_SUCCESS)
    })
}
