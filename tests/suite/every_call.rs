//! Every entry point, called with arguments derived from its signature: see `tests/drivers/clients/every_call`.

use opencl_sys::*;
use test_drivers::{FUNCTIONS, Function};
use test_support::{Deployment, Outcome, Sandbox, client, driver};

/// A loader answers these without the driver's function of the same name.
const LOADERS_OWN: [&str; 4] = [
    "clGetPlatformIDs",
    "clGetExtensionFunctionAddress",
    "clGetExtensionFunctionAddressForPlatform",
    "clUnloadCompiler",
];

pub fn forwarded() -> impl Iterator<Item = &'static Function> {
    FUNCTIONS.iter().filter(|function| !function.superseded && !LOADERS_OWN.contains(&function.name))
}

fn every_call(sandbox: Sandbox, mock: &str, args: &[&str]) -> Outcome {
    // Repair and the cache make calls of their own on programs.
    let sandbox = sandbox.driver(driver(mock)).env("CLSHIM_CACHE", "off").env("CLSHIM_REPAIR", "off");
    Outcome::of(sandbox.command(client("every_call")).arg(driver(mock)).args(args))
}

pub fn check_forwarding(sandbox: Sandbox, mock: &str, wrapped: bool) {
    let mode = if wrapped { "wrapped" } else { "passed" };
    every_call(sandbox, mock, &[mode]).prints(&format!("{}\n", forwarded().count()));
}

#[test]
fn the_check_passes_on_a_bare_driver_and_can_fail() {
    check_forwarding(Sandbox::new(Deployment::Bare), "mock", false);
    let outcome = every_call(Sandbox::new(Deployment::Bare), "mock", &["wrapped"]);
    assert!(!outcome.status.success() && outcome.stderr.contains("wrapped?"), "{outcome}");
}

fn in_each_deployment(mock: &str) {
    for sandbox in Sandbox::each_deployment() {
        let wrapped = sandbox.wraps();
        check_forwarding(sandbox, mock, wrapped);
    }
}

#[test]
fn reaches_a_driver_that_exports_everything() {
    in_each_deployment("mock");
}

#[test]
fn reaches_a_driver_that_gives_only_a_table() {
    in_each_deployment("mock_icd");
}

#[test]
fn reaches_an_icd_2_driver_without_its_table() {
    for sandbox in Sandbox::each_route() {
        let wrapped = sandbox.wraps();
        check_forwarding(sandbox.env("MOCK_MISSING", "table"), "mock_icd2", wrapped);
    }
}

#[test]
fn reaches_the_driver_with_repair_and_the_cache_on() {
    for sandbox in Sandbox::each_route() {
        let mode = if sandbox.wraps() { "wrapped" } else { "passed" };
        let sandbox = sandbox.driver(driver("mock"));
        let outcome = Outcome::of(sandbox.command(client("every_call")).arg(driver("mock")).arg(mode));
        outcome.prints(&format!("{}\n", forwarded().count()));
    }
}

#[test]
fn reaches_the_right_driver_of_several() {
    for (mock, wrapped) in [("mock", true), ("mock_icd", false), ("mock_icd2", false)] {
        let sandbox = Sandbox::new(Deployment::Linked).env("MOCK_DEVICES_first", "gpu gpu gpu");
        let (first, last) = (sandbox.copy(driver("mock_icd"), "first"), sandbox.copy(driver("mock"), "last"));
        check_forwarding(sandbox.driver(first).driver(last), mock, wrapped);
    }
}

#[test]
fn command_buffers_have_the_signatures_of_the_drivers_revision() {
    for revision in ["0.9.0", "0.9.4", "0.9.5", "0.9.8"] {
        for sandbox in Sandbox::each_route() {
            let wrapped = sandbox.wraps();
            check_forwarding(sandbox.env("MOCK_COMMAND_BUFFER", revision), "mock", wrapped);
        }
        // In a trace, as on Android's way to one driver of several, the arguments travel as words.
        let traced = Sandbox::new(Deployment::Linked).env("CLSHIM_TRACE", "trace.json");
        let traced = traced.env("CLSHIM_DEVICE_TIMES", "off").env("MOCK_COMMAND_BUFFER", revision);
        check_forwarding(traced, "mock", false);
    }
}

#[test]
fn a_null_first_handle_gets_the_error_that_ocl_icd_gives() {
    let count = |sandbox| every_call(sandbox, "mock_icd", &["null"]).passes().trim().parse::<u32>().unwrap();
    let under_ocl_icd = count(Sandbox::new(Deployment::OclIcd));
    assert!(under_ocl_icd > 100);
    let several = Sandbox::new(Deployment::Linked).driver(driver("mock"));
    for sandbox in Sandbox::each_deployment().chain([several]) {
        assert!(count(sandbox) >= under_ocl_icd);
    }
}

/// A driver without these has no platform to show.
const NEEDED_TO_START: [&str; 3] = ["clGetPlatformInfo", "clGetDeviceIDs", "clGetDeviceInfo"];

/// These are made from others when they are missing: see `backfill` and `command_buffers`.
const EMULATED: &str = "clCloneKernel clCreateBufferWithProperties clCreateCommandBufferKHR clCreateCommandQueue \
    clCreateCommandQueueWithProperties clCreateCommandQueueWithPropertiesKHR clCreateImage clCreateImage2D \
    clCreateImage3D clCreateImageWithProperties clCreateProgramWithIL clCreateProgramWithILKHR clCreateSampler \
    clCreateSamplerWithProperties clEnqueueBarrier clEnqueueBarrierWithWaitList clEnqueueFillBuffer clEnqueueMarker \
    clEnqueueMarkerWithWaitList clEnqueueTask clEnqueueWaitForEvents clGetKernelSubGroupInfo \
    clGetKernelSubGroupInfoKHR clGetKernelSuggestedLocalWorkSize clGetKernelSuggestedLocalWorkSizeKHR \
    clReleaseDevice clRetainDevice clSetContextDestructorCallback clUnloadPlatformCompiler";

#[test]
fn a_function_that_the_driver_lacks_fails_and_is_logged_once() {
    // The others are not exported, and a lookup gives NULL for them: see `extensions`.
    let exported = |function: &&Function| {
        !function.is_extension()
            || function.name.ends_with("KHR")
            || function.node.is_some()
            || function.name.ends_with("EXT")
    };
    let mut wrong = Vec::new();
    for name in forwarded()
        .filter(exported)
        .map(|function| function.name)
        .filter(|name| !NEEDED_TO_START.contains(name) && !EMULATED.split(' ').any(|other| other == *name))
    {
        for sandbox in [Sandbox::new(Deployment::Linked), Sandbox::new(Deployment::Linked).wrapped()] {
            let outcome = every_call(sandbox.env("MOCK_MISSING", name), "mock_icd", &["missing", name]);
            let logged_once = outcome.stderr.lines().count() == 1 && outcome.stderr.contains(name);
            if !logged_once || outcome.stdout != format!("{CL_INVALID_OPERATION}\n").repeat(2) {
                wrong.push(format!("{name}: {:?} {:?}", outcome.stdout, outcome.stderr));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn a_driver_that_lacks_a_first_query_does_not_crash_the_program() {
    for name in NEEDED_TO_START {
        for sandbox in Sandbox::each_route() {
            let sandbox =
                sandbox.driver(driver("mock_icd")).driver(driver("mock")).env("MOCK_MISSING_mock_icd", name);
            let outcome = sandbox.run("platforms", &["default_platform"]);
            assert!(outcome.status.code().is_some(), "{outcome}");
        }
    }
}

#[test]
fn an_older_drivers_table_is_not_read_past_its_end() {
    for version in ["1.1", "1.2", "2.0", "2.1", "2.2", "3.0"] {
        for sandbox in Sandbox::each_route() {
            let sandbox = sandbox.driver(driver("mock_icd")).env("MOCK_VERSION", version);
            sandbox.run("platforms", &["default_platform"]).prints("mock_icd\n");
        }
        if version < "2.2" {
            let sandbox = Sandbox::new(Deployment::Linked).env("MOCK_VERSION", version);
            let name = "clSetProgramSpecializationConstant";
            every_call(sandbox, "mock_icd", &["missing", name]).logs_once(name);
        }
    }
}
