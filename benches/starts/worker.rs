//! One start of an application: builds programs, runs some, and checks the results.

use std::ffi::{CString, c_void};
use std::ptr::{null, null_mut};
use std::time::Instant;

use clshim::api::*;
use libloading::Library;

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

/// The application runs one kernel of every tenth program.
#[derive(Clone, Copy)]
pub struct Application {
    pub programs: usize,
    /// In each program.
    pub kernels: usize,
    /// Whether it makes every kernel at the start, as ggml does, or only those that it runs.
    pub makes_all: bool,
}

impl Application {
    pub fn to_args(self) -> [String; 3] {
        [self.programs.to_string(), self.kernels.to_string(), self.makes_all.to_string()]
    }

    pub fn from_args([programs, kernels, makes_all]: [&str; 3]) -> Self {
        Self {
            programs: programs.parse().unwrap(),
            kernels: kernels.parse().unwrap(),
            makes_all: makes_all.parse().unwrap(),
        }
    }

    /// The first kernel adds the program's number to the product. Each of the others has an activation of its own.
    fn source(self, number: usize) -> String {
        let variant = |(place, result): (usize, String)| {
            MATMUL.replace("NAME", &format!("k{place}")).replace("RESULT", &result)
        };
        let functions = ["tanh", "exp", "erf", "log1p", "sin", "cbrt"].iter().cycle().skip(number);
        let others =
            functions.zip(1..self.kernels).map(|(function, place)| format!("{function}(sum / {place}.5f)"));
        [format!("sum + {number}")].into_iter().chain(others).enumerate().map(variant).collect()
    }

    /// Prints the milliseconds from the first source to the last result, and the process's peak memory in MiB.
    pub fn run(self, loader: &str) {
        let sources: Vec<_> = (0..self.programs).map(|number| self.source(number)).collect();
        let (mut input, options) = ([2.0_f32; SIZE * SIZE], CString::new(format!("-DSIZE={SIZE}")).unwrap());
        // SAFETY: each function gets its own slot and the arguments that the specification asks for.
        unsafe {
            let loader = Box::leak(Box::new(Library::new(loader).unwrap()));
            let mut cl = Table::MISSING.clone();
            for &entry in Entry::ALL {
                if let Ok(symbol) = loader.get::<*mut c_void>(entry.name()) {
                    cl.set(entry, Function::new(*symbol).unwrap());
                }
            }
            let platform = info::handles(|room, out, count| (cl.clGetPlatformIDs)(room, out, count))
                .expect("a platform")[0];
            let device = cl.devices(platform, CL_DEVICE_TYPE_ALL)[0];
            let context =
                created(|error| (cl.clCreateContext)(null(), 1, &device, None, null_mut(), error)).unwrap();
            let queue = created(|error| (cl.clCreateCommandQueue)(context, device, 0, error)).unwrap();
            let (bytes, data) = (size_of_val(&input), input.as_mut_ptr().cast());
            let buffer = || {
                created(|error| (cl.clCreateBuffer)(context, CL_MEM_COPY_HOST_PTR, bytes, data, error))
                    .unwrap()
            };
            let buffers = [buffer(), buffer()];

            let start = Instant::now();
            let mut to_run = Vec::new();
            for (number, source) in sources.iter().enumerate() {
                let (text, length, is_used) = (source.as_ptr().cast(), source.len(), number % 10 == 0);
                let program =
                    created(|error| (cl.clCreateProgramWithSource)(context, 1, &text, &length, error))
                        .unwrap();
                check((cl.clBuildProgram)(program, 0, null(), options.as_ptr(), None, null_mut())).unwrap();
                for place in 0..if self.makes_all { self.kernels } else { is_used.into() } {
                    let name = CString::new(format!("k{place}")).unwrap();
                    let kernel = created(|error| (cl.clCreateKernel)(program, name.as_ptr(), error)).unwrap();
                    to_run.extend((is_used && place == 0).then_some((number, kernel)));
                }
            }
            for (number, kernel) in to_run {
                for (index, buffer) in (0..).zip(&buffers) {
                    check((cl.clSetKernelArg)(kernel, index, size_of::<Mem>(), (&raw const *buffer).cast()))
                        .unwrap();
                }
                let (global, local, mut result) = ([SIZE; 2], [8; 2], [0.0_f32; SIZE * SIZE]);
                let (launch, read) = (cl.clEnqueueNDRangeKernel, cl.clEnqueueReadBuffer);
                check(launch(
                    queue,
                    kernel,
                    2,
                    null(),
                    global.as_ptr(),
                    local.as_ptr(),
                    0,
                    null(),
                    null_mut(),
                ))
                .unwrap();
                check(read(
                    queue,
                    buffers[1],
                    1,
                    0,
                    bytes,
                    result.as_mut_ptr().cast(),
                    0,
                    null(),
                    null_mut(),
                ))
                .unwrap();
                assert_eq!(result, [(4 * SIZE + number) as f32; SIZE * SIZE]);
            }
            let time = start.elapsed().as_secs_f64() * 1e3;
            let mut usage: libc::rusage = std::mem::zeroed();
            libc::getrusage(libc::RUSAGE_SELF, &raw mut usage);
            println!("{time} {}", usage.ru_maxrss as f64 / 1024.0);
        }
    }
}
