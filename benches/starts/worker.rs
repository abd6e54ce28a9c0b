//! One start of an application: builds a program, runs it, and checks the result.

use std::ffi::c_void;
use std::ptr::{null, null_mut};
use std::thread;
use std::time::{Duration, Instant};

use clshim::api::*;
use libloading::Library;

pub const KERNELS: [&str; 2] = ["matmul", "large"];

const SIZE: usize = 32;

const MATMUL: &str = "
kernel void NAME(global const float *a, global float *c) {
    local float left[8][8], right[8][8];
    int row = get_global_id(1), column = get_global_id(0), y = get_local_id(1), x = get_local_id(0);
    float sum = 0;
    for (int tile = 0; tile < SIZE; tile += 8) {
        left[y][x] = a[row * SIZE + tile + x];
        right[y][x] = a[(tile + y) * SIZE + column];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < 8; k++) sum += left[y][k] * right[k][x];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    c[row * SIZE + column] = RESULT;
}";

/// The large program has 24 more kernels, each with an activation of its own.
fn source(kernel: &str) -> String {
    let variant = |name: &str, result: &str| MATMUL.replace("NAME", name).replace("RESULT", result);
    let functions = ["tanh", "exp", "erf", "log1p", "sin", "cbrt"]
        .iter()
        .cycle()
        .take(if kernel == "large" { 24 } else { 0 });
    let others =
        functions.enumerate().map(|(n, f)| variant(&format!("{f}_{n}"), &format!("{f}(sum / {n}.5f)")));
    others.chain([variant("matmul", "sum")]).collect()
}

/// Prints the milliseconds to the result, and those that the next wait then takes: clshim fetches binaries there.
pub fn run(kernel: &str, loader: &str) {
    let source = source(kernel);
    let (mut input, mut result) = ([2.0_f32; SIZE * SIZE], [0.0_f32; SIZE * SIZE]);
    // SAFETY: each function gets its own slot and the arguments that the specification asks for.
    unsafe {
        let loader = Box::leak(Box::new(Library::new(loader).unwrap()));
        let mut cl = Table::missing();
        for &entry in Entry::ALL {
            if let Ok(symbol) = loader.get::<*mut c_void>(entry.name()) {
                cl.set(entry, Function::new(*symbol).unwrap());
            }
        }
        let platform =
            info::handles(|room, out, count| (cl.clGetPlatformIDs)(room, out, count)).expect("a platform")[0];
        let device = cl.devices(platform, CL_DEVICE_TYPE_ALL)[0];
        let context =
            created(|error| (cl.clCreateContext)(null(), 1, &device, None, null_mut(), error)).unwrap();
        let queue = created(|error| (cl.clCreateCommandQueue)(context, device, 0, error)).unwrap();
        let (bytes, data) = (size_of_val(&input), input.as_mut_ptr().cast());
        let buffer = || {
            created(|error| (cl.clCreateBuffer)(context, CL_MEM_COPY_HOST_PTR, bytes, data, error)).unwrap()
        };
        let buffers = [buffer(), buffer()];

        let start = Instant::now();
        let (text, length, options) = (source.as_ptr().cast(), source.len(), format!("-DSIZE={SIZE}\0"));
        let program =
            created(|error| (cl.clCreateProgramWithSource)(context, 1, &text, &length, error)).unwrap();
        check((cl.clBuildProgram)(program, 0, null(), options.as_ptr().cast(), None, null_mut())).unwrap();
        let kernel = created(|error| (cl.clCreateKernel)(program, c"matmul".as_ptr(), error)).unwrap();
        for (index, buffer) in (0..).zip(&buffers) {
            check((cl.clSetKernelArg)(kernel, index, size_of::<Mem>(), (&raw const *buffer).cast())).unwrap();
        }
        let (global, local) = ([SIZE; 2], [8; 2]);
        let launch = cl.clEnqueueNDRangeKernel;
        check(launch(queue, kernel, 2, null(), global.as_ptr(), local.as_ptr(), 0, null(), null_mut()))
            .unwrap();
        let (mut read, into) = (Event::NULL, result.as_mut_ptr().cast());
        check((cl.clEnqueueReadBuffer)(queue, buffers[1], 0, 0, bytes, into, 0, null(), &raw mut read))
            .unwrap();
        check((cl.clFlush)(queue)).unwrap();
        // Polling keeps the fetch out of this figure.
        let state = |room, value, size| {
            (cl.clGetEventInfo)(read, CL_EVENT_COMMAND_EXECUTION_STATUS, room, value, size)
        };
        while info::value::<i32>(state).unwrap() > CL_COMPLETE {
            thread::sleep(Duration::from_micros(20));
        }
        let to_result = start.elapsed();
        check((cl.clFinish)(queue)).unwrap();
        println!("{} {}", to_result.as_secs_f64() * 1e3, (start.elapsed() - to_result).as_secs_f64() * 1e3);

        (cl.clReleaseKernel)(kernel);
        (cl.clReleaseProgram)(program);
    }
    assert_eq!(result, [4.0 * SIZE as f32; SIZE * SIZE]);
}
