//! `CLSHIM_LOG=info` gives each failed call one line, with its cause.

use test_support::{Deployment, POCL, Sandbox, driver};

/// Asserts the lines that a case of `mistakes.c` gets. `…` stands for any text.
#[track_caller]
fn explains(sandbox: Sandbox, case: &str, expected: &str) {
    let sandbox = sandbox
        .env("CLSHIM_LOG", "info")
        .env("POCL_MAX_WORK_GROUP_SIZE", "256")
        .env("POCL_MEMORY_LIMIT", "1");
    let outcome = sandbox.run("mistakes", &[case]).succeeds();
    let lines: Vec<_> = outcome.stderr.lines().filter_map(|line| line.strip_prefix("clshim: cl")).collect();
    let matches = |(line, pattern): (&&str, &str)| match pattern.trim()[2..].split_once('…') {
        Some((start, end)) => line.starts_with(start) && line.ends_with(end),
        None => **line == pattern.trim()[2..],
    };
    let unlike = lines.iter().zip(expected.lines()).find(|&pair| !matches(pair));
    assert!(unlike.is_none() && lines.len() == expected.lines().count(), "{unlike:#?}\n{outcome}");
}

#[test]
fn arguments_and_launches() {
    let expected = "\
        clSetKernelArg: CL_INVALID_ARG_INDEX: kernel 'scale': it has 3 arguments, so there is no argument 3
        clSetKernelArg: CL_INVALID_ARG_SIZE: kernel 'scale': argument 1 (float3 by) takes 16 bytes, not 8
        clSetKernelArg: CL_INVALID_ARG_VALUE: kernel 'scale': argument 1 (float3 by) was given no value
        clSetKernelArg: CL_INVALID_ARG_VALUE: …2 (float* scratch) is local memory, so its value must be NULL
        clEnqueueNDRangeKernel: CL_INVALID_KERNEL_ARGS: …argument 1 (float3 by) is not set, nor is argument 2
        clEnqueueNDRangeKernel: CL_INVALID_WORK_DIMENSION: …in 4 dimensions, and the device takes 1 to 3
        cl…32x16 is 512 work-items, and the device allows 256 (CL_DEVICE_MAX_WORK_GROUP_SIZE)
        cl…kernel 'scale': the global size 100 is not a multiple of the local size 16
        cl…kernel 'tile': it has reqd_work_group_size 4x2x1, and the local size is 2x2
        cl…CL_INVALID_EVENT_WAIT_LIST: wait_list is NULL, and its length is given as 1
        clEnqueueNDRangeKernel: CL_INVALID_CONTEXT: kernel belongs to another context than the queue
        clBuildProgram: CL_INVALID_OPERATION: …cannot be built again while it has kernels, and it has 2
        clCreateKernel: CL_INVALID_KERNEL_NAME: the program has no kernel 'sca\\u{1b}le\\n'; it has scale, tile
        clEnqueueNDRangeKernel failed with -54 999 more times";
    Sandbox::each_route().into_iter().for_each(|sandbox| explains(sandbox.driver(POCL), "kernels", expected));
}

#[test]
fn builds() {
    let expected = "\
        clCreateKernel: CL_INVALID_PROGRAM_EXECUTABLE: the program has not been built
        clBuildProgram: CL_BUILD_PROGRAM_FAILURE: …:2:10: use of undeclared identifier 'missing'";
    explains(Sandbox::new(Deployment::Linked).driver(POCL), "programs", expected);
}

#[test]
fn buffers_images_and_queries() {
    let expected = "\
        clCreateBuffer: CL_INVALID_BUFFER_SIZE: the size is 0
        clCreateBuffer: CL_INVALID_BUFFER_SIZE: 3221225472 bytes are more than the 268435456 that…_ALLOC_SIZE)
        clCreateBuffer: CL_INVALID_VALUE: the flags CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY exclude each other
        clCreateBuffer: CL_INVALID_HOST_PTR: host_ptr is NULL, and the flags have CL_MEM_COPY_HOST_PTR
        clEnqueueReadBuffer: CL_INVALID_VALUE: 64 bytes at offset 32 pass the end of buffer, which has 64
        clEnqueueWriteBuffer: CL_INVALID_OPERATION: the buffer was made with CL_MEM_HOST_READ_ONLY
        clEnqueueReadBuffer: CL_INVALID_MEM_OBJECT: buffer is NULL
        clEnqueueReadImage: CL_INVALID_VALUE: the region 4x2x1 at [0, 1, 0] is not inside image, which is 4x2x1
        clCreateImage2D: …the width is 1048576, and may be 1 to 8192 (CL_DEVICE_IMAGE2D_MAX_WIDTH)
        clGetDeviceInfo: CL_INVALID_VALUE: CL_DEVICE_GLOBAL_MEM_SIZE needs 8 bytes, and there is room for 4
        clGetDeviceInfo: CL_INVALID_VALUE: the driver does not answer the query 0x7777";
    explains(Sandbox::new(Deployment::Icd).driver(POCL), "memory", expected);
}

/// This driver stops the process if it is asked about a handle that is not its own.
#[test]
fn bad_handles_without_asking_the_driver_about_them() {
    let expected = "\
        clSetKernelArg: CL_INVALID_KERNEL: kernel is NULL
        clEnqueueNDRangeKernel: CL_INVALID_KERNEL: kernel is a memory object, not a kernel
        clEnqueueReadBuffer: CL_INVALID_MEM_OBJECT: buffer is 0x…, which has been released or is no memory object";
    explains(Sandbox::new(Deployment::Linked).wrapped().driver(driver("adreno")), "handles", expected);
}

#[test]
fn a_lack_of_resources() {
    let expected = "\
        clEnqueueNDRangeKernel: CL_OUT_OF_RESOURCES: kernel 'scale': it needs 67108864 bytes of local…_MEM_SIZE)
        cl…its sizes are within the limits; buffers and images hold 3.0 MiB of the device's 1.0 GiB
        cl…the local size 1x1x512 is more than 256 in dimension 2 (CL_DEVICE_MAX_WORK_ITEM_SIZES)
        cl…ALLOCATION_FAILURE: 8.0 MiB more were asked for; buffers and images hold 3.0 MiB of the device's 1.0 GiB";
    explains(Sandbox::new(Deployment::Linked).driver(driver("strained")), "resources", expected);
}

#[test]
fn nothing_is_said_by_default() {
    Sandbox::new(Deployment::Linked)
        .driver(POCL)
        .env("POCL_MEMORY_LIMIT", "1")
        .run("mistakes", &["memory"])
        .passes();
}
