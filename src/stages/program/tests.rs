//! A panic in repair or in the cache falls back to the plain call.

use std::{env, ptr};

use test_support::{Deployment, Outcome, Sandbox, driver};

use super::guard::PANIC_AT;
use crate::api::*;

const TEST: &str = "stages::program::tests::a_panic_in_repair_or_in_the_cache_falls_back_to_the_plain_call";
/// In the order in which builds reach them. The third leaves an entry.
const PLACES: [&str; 5] = ["look up", "save", "repair", "describe", "load"];

/// Builds a kernel and gives what it computes, with a panic on the way.
fn compute_despite_a_panic(place: &'static str, source: &str) -> Result<u32, cl_int> {
    let chain = crate::loader::started_chains().unwrap()[0];
    let cl = chain.top();
    PANIC_AT.set(place);
    // SAFETY: each call gets the arguments that the specification asks for.
    let result = (|| unsafe {
        let device = cl.devices(chain.handle(), CL_DEVICE_TYPE_ALL)[0];
        let context =
            created(|error| (cl.clCreateContext)(ptr::null(), 1, &device, None, ptr::null_mut(), error))?;
        let queue = created(|error| (cl.clCreateCommandQueue)(context, device, 0, error))?;
        let buffer = created(|error| (cl.clCreateBuffer)(context, 0, 4, ptr::null_mut(), error))?;
        let (text, length) = (source.as_ptr().cast(), source.len());
        let program = created(|error| (cl.clCreateProgramWithSource)(context, 1, &text, &length, error))?;
        check((cl.clBuildProgram)(program, 0, ptr::null(), ptr::null(), None, ptr::null_mut()))?;
        let kernel = created(|error| (cl.clCreateKernel)(program, c"run".as_ptr(), error))?;
        check((cl.clSetKernelArg)(kernel, 0, size_of::<Mem>(), (&raw const buffer).cast()))?;
        check((cl.clEnqueueTask)(queue, kernel, 0, ptr::null(), ptr::null_mut()))?;
        let mut value = 0_u32;
        let into = (&raw mut value).cast();
        check((cl.clEnqueueReadBuffer)(queue, buffer, 1, 0, 4, into, 0, ptr::null(), ptr::null_mut()))
            .map(|()| value)
    })();
    assert_eq!(PANIC_AT.get(), "", "it was not reached");
    result
}

#[test]
fn a_panic_in_repair_or_in_the_cache_falls_back_to_the_plain_call() {
    // Settings are read once in a process, so the work is done in one of its own.
    if env::var_os("CLSHIM_DRIVER").is_none() {
        let sandbox =
            Sandbox::new(Deployment::Linked).driver(driver("adreno")).env("ADRENO_PLATFORM_NAME", "QUALCOMM");
        let mut again = sandbox.command(env::current_exe().unwrap());
        let outcome = Outcome::of(again.args(["--exact", TEST, "--nocapture"])).succeeds();
        return assert_eq!(outcome.stderr.matches("injected").count(), PLACES.len() + 1, "{outcome}");
    }
    for place in PLACES {
        assert_eq!(compute_despite_a_panic(place, "kernel void run(global uint *out) { *out = 7; }"), Ok(7));
    }
    let invalid = "kernel void run(global uint *out) { constant uint *p = out; *out = *p; }";
    assert_eq!(compute_despite_a_panic("repair", invalid), Err(CL_BUILD_PROGRAM_FAILURE));
}
