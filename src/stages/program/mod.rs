//! The stage that stands between an application and the compiler: build options, repair and the cache.
//!
//! Source is fixed when a program is made, and options come when it is built. So a repair or a cache hit needs a
//! second program in the driver: the twin. The application's handle always holds its own source, and the twin, if
//! there is one, serves kernels, links and queries. docs/builds.md and docs/cache.md give the rules.

#![allow(non_snake_case, reason = "names follow the C API")]

mod builds;
pub mod cache;
mod clspv_age;
mod compiler;
mod context_errors;
mod driver_program;
mod dump;
mod executable;
mod guard;
mod job;
mod libraries;
mod lifetime;
mod options;
mod queries;
mod record;
mod registry;
mod repairs;
mod strategy;
mod twin;

pub use self::compiler::is_clspv;
pub(crate) use self::context_errors::muted;
use self::guard::guarded;
use crate::api::*;
use crate::dispatch::install;
use crate::driver::DriverPlatform;
use crate::settings::Repair;

pub fn install(table: &mut Table, platform: &DriverPlatform) {
    use cache::{launches, quiet_points};

    let edits = platform.settings.may_want(|settings| {
        settings.repair != Repair::Off || settings.drop_options.is_some() || settings.add_options.is_some()
    });
    if edits || cache::is_wanted() {
        install! {
            table,
            lifetime: clCreateProgramWithSource, clRetainProgram, clReleaseProgram;
            lifetime: clCreateKernel, clCreateKernelsInProgram, clCloneKernel, clRetainKernel, clReleaseKernel;
            builds: clBuildProgram, clCompileProgram, clLinkProgram;
            queries: clGetProgramInfo, clGetProgramBuildInfo, clGetKernelInfo;
            context_errors: clCreateContext, clCreateContextFromType;
            executable: clEnqueueReadHostPipeINTEL, clEnqueueWriteHostPipeINTEL;
            executable: clGetDeviceFunctionPointerINTEL, clGetDeviceGlobalVariablePointerINTEL;
            executable: clEnqueueReadGlobalVariableINTEL, clEnqueueWriteGlobalVariableINTEL;
        }
    }
    if edits {
        install! {
            table,
            lifetime: clCreateProgramWithBinary, clCreateProgramWithIL, clCreateProgramWithILKHR;
        }
    }
    if cache::is_wanted() {
        cache::note_environment();
        install! {
            table,
            queries: clGetKernelArgInfo, clGetKernelWorkGroupInfo;
            quiet_points: clFinish, clWaitForEvents, clEnqueueSVMMap, clEnqueueMapBuffer, clEnqueueMapImage;
            quiet_points: clEnqueueReadBuffer, clEnqueueReadBufferRect, clEnqueueReadImage;
        }
        if cache::compiles_when(platform) == Some(cache::Use::Launched) {
            install! {
            table, launches: clEnqueueNDRangeKernel; }
        }
    }
}
