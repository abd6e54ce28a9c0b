//! The stage that stands between an application and the compiler: build options, repair, the cache and deferral.
//!
//! Source is fixed when a program is made, and options come when it is built. So a repair or a cache hit needs a
//! second program in the driver: the twin. The application keeps its own handle, and the twin, if there is one, serves
//! kernels, links and queries. docs/architecture.md walks through a build.
//!

#![allow(non_snake_case, reason = "names follow the C API")]

// Tools.
mod context_errors;
mod guard;
pub mod libraries;
pub mod outcome;
mod source;
mod stack;
mod watch;

// One build.
mod clspv_age;
mod compiler;
mod crashes;
mod driver_program;
mod dump;
mod job;
mod options;
mod recipe;
mod repairs;
mod twin;

// What the cache knows of a build.
mod answers;
mod binaries;
mod deferral;
mod history;
mod identity;
mod witnesses;

// The application's objects.
mod buffer_addresses;
mod deferred_kernel;
mod kernel_record;
mod record;
mod registry;
mod relay;
mod several_devices;
mod strategy;

// The entry points.
mod arguments;
mod builds;
mod kernel_queries;
mod kernels;
mod links;
mod programs;
mod queries;
mod uses;

#[cfg(test)]
mod tests;

pub use self::compiler::is_clspv;
pub(crate) use self::context_errors::muted;
pub(crate) use self::deferral::admits_unknown_function;
use crate::api::*;
use crate::dispatch::install;
use crate::driver::DriverPlatform;
use crate::settings::{Cache, DeviceSettings, Repair};

fn has_work(settings: &DeviceSettings) -> bool {
    let edits_options = settings.drop_options.is_some() || settings.add_options.is_some();
    let uses_files = settings.cache != Cache::Off || settings.dump.is_some() || settings.replace.is_some();
    settings.repair != Repair::Off || edits_options || uses_files
}

pub fn install(table: &mut Table, platform: &DriverPlatform) {
    if !platform.settings.may_want(has_work) {
        return;
    }
    identity::note_start(platform);
    let below = table.clone();
    install! {
        table,
        context_errors: clCreateContext, clCreateContextFromType;
        programs: clCreateProgramWithSource, clCreateProgramWithBinary, clCreateProgramWithIL, clCreateProgramWithILKHR;
        programs: clSetProgramSpecializationConstant, clRetainProgram, clReleaseProgram;
        builds: clBuildProgram, clCompileProgram;
        links: clLinkProgram;
        queries: clGetProgramInfo, clGetProgramBuildInfo;
        kernels: clCreateKernel, clCreateKernelsInProgram, clCloneKernel, clRetainKernel, clReleaseKernel;
        kernel_queries: clGetKernelInfo, clGetKernelArgInfo, clGetKernelWorkGroupInfo, clGetMutableCommandInfoKHR;
    }
    arguments::install(table);
    uses::install(table, &below);
}
