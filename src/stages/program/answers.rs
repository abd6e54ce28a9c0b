//! Asking a real build and its kernels what a program from the cache, or a deferred one, will have to say.

use super::driver_program::{DriverProgram, Site};
use super::witnesses;
use crate::api::object::Object;
use crate::api::*;
use crate::cache::{Build, Digest, KernelAnswers};

const ABOUT_KERNEL: [u32; 2] = [CL_KERNEL_NUM_ARGS, CL_KERNEL_ATTRIBUTES];
/// The name comes first, because a driver that has anything has that.
const ABOUT_ARGUMENT: [u32; 5] = [
    CL_KERNEL_ARG_NAME,
    CL_KERNEL_ARG_TYPE_NAME,
    CL_KERNEL_ARG_ADDRESS_QUALIFIER,
    CL_KERNEL_ARG_ACCESS_QUALIFIER,
    CL_KERNEL_ARG_TYPE_QUALIFIER,
];
/// Those that drivers forget on the way through a binary. From one, PoCL 7.1 gives a preferred multiple of 0.
pub const LOST_ABOUT_WORK_GROUP: [u32; 3] = [
    CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE,
    CL_KERNEL_COMPILE_WORK_GROUP_SIZE,
    CL_KERNEL_PRIVATE_MEM_SIZE,
];
/// Those that hold only for a kernel that has not been used.
const FIRST_ABOUT_WORK_GROUP: [u32; 2] = [CL_KERNEL_WORK_GROUP_SIZE, CL_KERNEL_LOCAL_MEM_SIZE];

pub fn is_about_argument(query: u32) -> bool {
    ABOUT_ARGUMENT.contains(&query)
}

pub fn is_about_kernel(query: u32) -> bool {
    ABOUT_KERNEL.contains(&query)
}

pub fn is_about_work_group(query: u32) -> bool {
    LOST_ABOUT_WORK_GROUP.contains(&query) || FIRST_ABOUT_WORK_GROUP.contains(&query)
}

/// The driver's build log with our own lines after it, and a terminator.
pub fn build_log(program: &DriverProgram, device: Device, our_lines: &str) -> Result<Vec<u8>, cl_int> {
    let ask = program.build_info(device, CL_PROGRAM_BUILD_LOG);
    if our_lines.is_empty() {
        return info::list(ask);
    }
    let mut log = info::bytes(ask)?;
    log.extend(log.last().is_some_and(|&last| last != b'\n').then_some(b'\n'));
    Ok([&log, our_lines.as_bytes(), b"\0"].concat())
}

pub fn about_build(
    program: &DriverProgram,
    our_lines: &str,
    options: Digest,
    has_kernels: bool,
) -> Result<Build, cl_int> {
    let (site, platform) = (&program.site, program.site.chain.platform);
    let outcome = |&device| {
        let has_type = platform.version >= Version::new(1, 2);
        let binary_type =
            has_type.then(|| info::list(program.build_info(device, CL_PROGRAM_BINARY_TYPE))).transpose()?;
        Ok((build_log(program, device, our_lines)?, binary_type))
    };
    let first = *site.devices.first().ok_or(CL_INVALID_DEVICE)?;
    Ok(Build {
        // SAFETY: the device is the context's.
        device: info::text(unsafe { site.table().device_info(first, CL_DEVICE_NAME) })?,
        options,
        witnesses: witnesses::gather(platform),
        outcomes: site.devices.iter().map(outcome).collect::<Result<_, cl_int>>()?,
        kernel_names: if has_kernels { program.kernel_names()? } else { None },
    })
}

/// `kernel` has just been made, and no argument of it has been set.
pub fn about_kernel(
    site: &Site,
    kernel: Object<{ Kernel::KIND }>,
    name: &[u8],
) -> Result<KernelAnswers, cl_int> {
    let mut described = KernelAnswers { name: name.into(), ..KernelAnswers::default() };
    // Says whether the driver had an answer. Any other failure might pass, so nothing is kept after one.
    let mut add = |query, place, answer: Result<Vec<u8>, cl_int>| match answer {
        Err(CL_INVALID_VALUE | CL_KERNEL_ARG_INFO_NOT_AVAILABLE) => Ok(false),
        answer => answer.map(|answer| described.answers.insert((query, place), answer).is_none()),
    };
    let (table, is_1_2) = (kernel.table, site.chain.platform.version >= Version::new(1, 2));
    for query in ABOUT_KERNEL.into_iter().filter(|&query| is_1_2 || query != CL_KERNEL_ATTRIBUTES) {
        add(query, 0, info::list(kernel.query(query)))?;
    }
    for (place, &device) in (0..).zip(&site.devices) {
        for query in LOST_ABOUT_WORK_GROUP.into_iter().chain(FIRST_ABOUT_WORK_GROUP) {
            // SAFETY: the kernel is alive, and was built for this device.
            let ask = |room, value, size| unsafe {
                (table.clGetKernelWorkGroupInfo)(kernel.handle, device, query, room, value, size)
            };
            add(query, place, info::list(ask))?;
        }
    }
    let count =
        if is_1_2 && table.has(Entry::clGetKernelArgInfo) { kernel.value(CL_KERNEL_NUM_ARGS)? } else { 0 };
    for (index, query) in (0..count).flat_map(|index| ABOUT_ARGUMENT.map(|query| (index, query))) {
        // SAFETY: the kernel is alive.
        let ask = |room, value, size| unsafe {
            (table.clGetKernelArgInfo)(kernel.handle, index, query, room, value, size)
        };
        // Drivers may log each call that fails, so one refusal stands for the whole kernel.
        if !add(query, index, info::list(ask))? && query == CL_KERNEL_ARG_NAME {
            break;
        }
    }
    Ok(described)
}
