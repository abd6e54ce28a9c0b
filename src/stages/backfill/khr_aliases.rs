//! Core functions and the extension functions that they grew from, each standing in for the other.

use std::ffi::c_void;

use super::{Driver, below};
use crate::api::Entry::*;
use crate::api::*;

const TWINS: [(Entry, Entry); 4] = [
    (clCreateCommandQueueWithProperties, clCreateCommandQueueWithPropertiesKHR),
    (clCreateProgramWithIL, clCreateProgramWithILKHR),
    (clGetKernelSubGroupInfo, clGetKernelSubGroupInfoKHR),
    (clGetKernelSuggestedLocalWorkSize, clGetKernelSuggestedLocalWorkSizeKHR),
];

pub fn install(table: &mut Table, driver: &Driver) {
    for (core, extension) in TWINS {
        let (to, from) = match (driver.can_be_trusted_with(core), driver.has(extension)) {
            (true, false) => (extension, core),
            (false, true) => (core, extension),
            _ => continue,
        };
        // SAFETY: twins have the same signature.
        unsafe { table.set(to, driver.table[from]) };
    }
    if driver.has(clGetKernelSubGroupInfo)
        && table[clGetKernelSubGroupInfo] != driver.table[clGetKernelSubGroupInfo]
    {
        table.clGetKernelSubGroupInfo = sub_group_info;
    }
}

/// For a driver with both functions, of which the core one is too new to trust. Only it knows the later queries.
unsafe extern "C" fn sub_group_info(
    kernel: Kernel,
    device: Device,
    name: u32,
    input_size: usize,
    input: *const c_void,
    room: usize,
    value: *mut c_void,
    size: *mut usize,
) -> cl_int {
    // SAFETY: the arguments are the application's own.
    status(|| unsafe {
        let ask = match name {
            CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE | CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE => {
                below(kernel)?.clGetKernelSubGroupInfoKHR
            }
            _ => below(kernel)?.clGetKernelSubGroupInfo,
        };
        Ok(ask(kernel, device, name, input_size, input, room, value, size))
    })
}
