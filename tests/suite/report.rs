//! `clshim report` has what a maintainer needs, and nothing that is private.

use std::fs;
use std::process::Command;

use test_support::{Outcome, Sandbox, driver};

use crate::phone::{Clshim, Phone, plain_machine};

fn report(sandbox: &Sandbox, options: &[&str]) -> String {
    Clshim::new().run(sandbox, &[&["report", "-o", "-"], options].concat()).succeeds().stdout
}

fn failing(call: &str, how: &str) -> Sandbox {
    let sandbox = plain_machine().with("libOpenCL_adreno.so", "failing");
    sandbox.env("FAILING_CALL", call).env("FAILING", how)
}

/// Asserts that one line has all the parts of each pattern, which `…` divides.
#[track_caller]
fn has_lines(report: &str, patterns: &[&str]) {
    for pattern in patterns {
        let has_all = |line: &str| pattern.split('…').all(|part| line.contains(part));
        assert!(report.lines().any(has_all), "no line has {pattern}:\n{report}");
    }
}

#[test]
fn a_report_describes_and_tests_the_driver_and_keeps_names_out() {
    let sandbox = plain_machine().with("libOpenCL_adreno.so", "adreno").with_missing_dependency("libmali.so");
    fs::write(sandbox.path("mine.toml"), "[[profile]]\ndevice = '*830'\ndump = '/media/kim/dump'").unwrap();
    let sandbox = sandbox.env("CLSHIM_CONFIG", "mine.toml").env("USER", "kim").env("SECRET_TOKEN", "hush");
    let sandbox =
        sandbox.env("ADRENO_DRIVER_VERSION", "E031\x1b[2J").env("ADRENO_HIDE_EXTENSIONS", "cl_khr_fp16");
    Clshim::new()
        .run(&sandbox, &["report"])
        .prints("Wrote clshim-report.txt. Read it, and attach it to your bug report.\n");

    let report = fs::read_to_string(sandbox.path("clshim-report.txt")).unwrap();
    let notes = Outcome::of(Command::new("readelf").arg("--notes").arg(driver("adreno"))).passes();
    let build_id = notes.split("Build ID: ").nth(1).unwrap().lines().next().unwrap();
    has_lines(
        &report,
        &[
            "Linux: ",
            "CLSHIM_CONFIG=mine.toml, from the environment",
            "CLSHIM_DUMP=/media/USER/dump, from ~/mine.toml:3",
            "LD_LIBRARY_PATH=~/lib",
            &format!("Loads ~/lib/libOpenCL_adreno.so, build id {build_id}"),
            "CL_DEVICE_VERSION: \"OpenCL 3.0 Adreno(TM) 830\"",
            "CL_DEVICE_EXTENSIONS: …cl_khr_fp64",
            "CL_DEVICE_MAX_WORK_ITEM_SIZES: ",
            "Buffers: passed",
            "Kernel: passed",
            "Images: passed",
            "Half: the device lacks cl_khr_fp16",
            "Repair: passed",
            "Cache: passed",
            "libmali.so: …libgsl_x.so.1",
            "Absent: …libPVROCL.so …libSGPUOpenCL.so",
            "OpenCL is usable.",
        ],
    );
    for private in ["kim", "hush", "\x1b", sandbox.path("").to_str().unwrap()] {
        assert!(!report.contains(private), "{private:?} is in:\n{report}");
    }
    assert!(report.len() < 8000, "{report}");
}

#[test]
fn a_crash_is_told_with_its_signal_call_and_library_and_costs_one_test() {
    has_lines(
        &report(&failing("clCreateImage2D", "fault"), &[]),
        &[
            "Images: FAILED: …SIGSEGV…during clCreateImage2D, in ~/lib/libOpenCL_adreno.so",
            "Stack: libOpenCL_adreno.so+0x",
            "Repair: passed",
        ],
    );
    has_lines(
        &report(&failing("clBuildProgram", "abort"), &[]),
        &[
            "Buffers: passed",
            "Kernel: FAILED: …SIGABRT…during clBuildProgram, in ~/lib/libOpenCL_adreno.so",
            "Printed: test driver: out of luck",
        ],
    );
}

#[test]
fn a_driver_that_crashes_or_hangs_as_it_starts_is_told_too() {
    has_lines(
        &report(&failing("clGetPlatformIDs", "fault"), &[]),
        &[
            "Starting: FAILED: …SIGSEGV…during dlopen or clGetPlatformIDs, in ~/lib/libOpenCL_adreno.so",
            "OpenCL is not usable.",
        ],
    );
    let hung = report(&failing("clGetPlatformIDs", "hang"), &["--timeout", "1"]);
    has_lines(&hung, &["Starting: FAILED: no answer…during dlopen or clGetPlatformIDs"]);
}

#[test]
fn a_wrong_result_fails_the_self_test() {
    has_lines(&report(&failing("clEnqueueNDRangeKernel", "nothing"), &[]), &["Kernel: FAILED: wrong result"]);
    has_lines(&report(&failing("clEnqueueCopyBuffer", "nothing"), &[]), &["Buffers: FAILED: wrong result"]);
}
