//! Core functions and the extension functions that they grew from, each standing in for the other.

use super::gaps::{Driver, below};
use crate::api::*;
use crate::dispatch::hook;

const ALIASES: [(Entry, Entry); 4] = [
    (Entry::clCreateCommandQueueWithProperties, Entry::clCreateCommandQueueWithPropertiesKHR),
    (Entry::clCreateProgramWithIL, Entry::clCreateProgramWithILKHR),
    (Entry::clGetKernelSubGroupInfo, Entry::clGetKernelSubGroupInfoKHR),
    (Entry::clGetKernelSuggestedLocalWorkSize, Entry::clGetKernelSuggestedLocalWorkSizeKHR),
];

pub fn install(table: &mut Table, driver: &Driver) {
    for (core, extension) in ALIASES {
        let (to, from) = match (driver.can_be_trusted_with(core), driver.has(extension)) {
            (true, false) => (extension, core),
            (false, true) => (core, extension),
            _ => continue,
        };
        // SAFETY: aliases have the same signature.
        unsafe { table.set(to, driver.table[from]) };
    }
    let (core, extension) = (Entry::clGetKernelSubGroupInfo, Entry::clGetKernelSubGroupInfoKHR);
    if driver.has(core) && driver.has(extension) && !driver.can_be_trusted_with(core) {
        table.clGetKernelSubGroupInfo = clGetKernelSubGroupInfo;
    }
}

// For a driver with both functions, of which the core one is too new to trust. Only it knows the later queries.
hook! { clGetKernelSubGroupInfo, |chain, kernel, device, name, input_value_size, input_value, size, value, size_ret| {
    let ask = match name {
        CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE | CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE => {
            below(chain).clGetKernelSubGroupInfoKHR
        }
        _ => below(chain).clGetKernelSubGroupInfo,
    };
    Ok(ask(kernel, device, name, input_value_size, input_value, size, value, size_ret))
}}
