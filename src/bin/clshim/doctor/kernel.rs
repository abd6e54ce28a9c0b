//! A small OpenCL application, which reaches the installed library by `dlopen` as others do.

use std::ffi::CStr;
use std::path::Path;
use std::ptr;

use clshim::api::*;
use clshim::driver::{Description, dlopen, dlsym};

pub const SQUARE: &CStr = c"__kernel void square(__global uint *numbers) {
    size_t i = get_global_id(0);
    numbers[i] = numbers[i] * numbers[i] + 1;
}";
pub const ITEMS: usize = 256;

pub struct Application(pub Table);

impl Application {
    pub fn open(library: &Path) -> Result<Self, String> {
        let handle = dlopen(library, 0)?;
        let mut table = Table::MISSING.clone();
        for &entry in Entry::ALL {
            // SAFETY: the library stays open, and exports each function under its own name.
            unsafe { dlsym(handle, entry.name()).inspect(|&function| table.set(entry, function)) };
        }
        Ok(Self(table))
    }

    pub fn devices(&self) -> Vec<Device> {
        // SAFETY: `handles` passes buffers of the stated sizes.
        let platforms =
            info::handles(|room, out, count| unsafe { (self.0.clGetPlatformIDs)(room, out, count) });
        // SAFETY: the platform is the library's.
        let devices = |platform| unsafe { self.0.devices(platform, CL_DEVICE_TYPE_ALL) };
        platforms.unwrap_or_default().into_iter().flat_map(devices).collect()
    }

    pub fn descriptions(&self) -> Vec<Description> {
        // SAFETY: the devices are the library's.
        self.devices().into_iter().map(|device| unsafe { Description::of(&self.0, device) }).collect()
    }

    /// The end of the process releases its objects.
    pub fn session(&self, device: Device) -> Result<Session<'_>, String> {
        let cl = &self.0;
        // SAFETY: each handle comes from an earlier call.
        unsafe {
            let context =
                created(|error| (cl.clCreateContext)(ptr::null(), 1, &device, None, ptr::null_mut(), error))
                    .map_err(failed("clCreateContext"))?;
            let queue = created(|error| (cl.clCreateCommandQueue)(context, device, 0, error))
                .map_err(failed("clCreateCommandQueue"))?;
            Ok(Session { cl, device, context, queue })
        }
    }

    pub fn test_kernel(&self, device: Device) -> Result<(), String> {
        self.session(device)?.square(SQUARE, None).map(drop)
    }
}

pub fn failed(call: &'static str) -> impl Fn(cl_int) -> String {
    move |code| format!("{call} gave error {code}")
}

/// A context and a queue on one device.
pub struct Session<'a> {
    pub cl: &'a Table,
    pub device: Device,
    pub context: Context,
    pub queue: Queue,
}

impl Session<'_> {
    /// Builds and runs a kernel that does what [`SQUARE`] does, checks its result, and returns the build log.
    pub fn square(&self, source: &CStr, second_argument: Option<Mem>) -> Result<String, String> {
        let Self { cl, device, context, queue } = *self;
        let mut numbers: [u32; ITEMS] = std::array::from_fn(|index| index as u32);
        let expected = numbers.map(|number| number * number + 1);
        let (size, data) = (size_of_val(&numbers), numbers.as_mut_ptr().cast());
        let (no_waits, no_event) = (ptr::null(), ptr::null_mut());
        // SAFETY: each handle comes from an earlier call, and `numbers` outlives the blocking read.
        unsafe {
            let program = created(|error| {
                (cl.clCreateProgramWithSource)(context, 1, &source.as_ptr(), ptr::null(), error)
            })
            .map_err(failed("clCreateProgramWithSource"))?;
            check((cl.clBuildProgram)(program, 1, &device, ptr::null(), None, ptr::null_mut()))
                .map_err(|code| format!("{} {}", failed("clBuildProgram")(code), self.build_log(program)))?;
            let kernel = created(|error| (cl.clCreateKernel)(program, c"square".as_ptr(), error))
                .map_err(failed("clCreateKernel"))?;
            let buffer =
                created(|error| (cl.clCreateBuffer)(context, CL_MEM_COPY_HOST_PTR, size, data, error))
                    .map_err(failed("clCreateBuffer"))?;
            for (index, argument) in (0..).zip([buffer].iter().chain(&second_argument)) {
                check((cl.clSetKernelArg)(kernel, index, size_of::<Mem>(), ptr::from_ref(argument).cast()))
                    .map_err(failed("clSetKernelArg"))?;
            }
            check((cl.clEnqueueNDRangeKernel)(
                queue,
                kernel,
                1,
                ptr::null(),
                &ITEMS,
                ptr::null(),
                0,
                no_waits,
                no_event,
            ))
            .map_err(failed("clEnqueueNDRangeKernel"))?;
            check((cl.clEnqueueReadBuffer)(queue, buffer, CL_TRUE, 0, size, data, 0, no_waits, no_event))
                .map_err(failed("clEnqueueReadBuffer"))?;
            let log = self.build_log(program);
            (cl.clReleaseKernel)(kernel);
            (cl.clReleaseProgram)(program);
            if numbers == expected { Ok(log) } else { Err("wrong result".into()) }
        }
    }

    /// # Safety
    /// The program is this session's.
    unsafe fn build_log(&self, program: Program) -> String {
        // SAFETY: the caller's promise.
        let log = info::text(|room, value, size| unsafe {
            (self.cl.clGetProgramBuildInfo)(program, self.device, CL_PROGRAM_BUILD_LOG, room, value, size)
        });
        log.unwrap_or_default()
    }
}
