//! `clshim doctor` names what happened to each driver, and its verdict is what a program meets.

use std::fs;
use std::os::unix::fs::symlink;

use serde_json::{Value, json};
use test_support::{Outcome, POCL, Sandbox, driver, shared_object};

use crate::phone::{Clshim, Phone, plain_machine};

pub struct Report(Value);

pub fn doctor(sandbox: &Sandbox, options: &[&str]) -> Report {
    let outcome = Clshim::new().run(sandbox, &[&["doctor", "--json"], options].concat());
    let report: Value = serde_json::from_str(&outcome.stdout).unwrap_or_else(|_| panic!("{outcome}"));
    assert_eq!(outcome.status.code(), Some(if report["usable"] == true { 0 } else { 1 }), "{outcome}");
    Report(report)
}

impl Report {
    pub fn candidate(&self, name: &str) -> &Value {
        self.0["candidates"].as_array().unwrap().iter().find(|candidate| candidate["name"] == name).unwrap()
    }

    #[track_caller]
    pub fn says(&self, usable: bool, next_step: &str) {
        let says_so = self.0["next_step"].as_str().unwrap().contains(next_step);
        assert!(self.0["usable"] == usable && says_so, "{:#}", self.0);
    }
}

#[test]
fn each_candidate_is_named_for_what_happened_to_it() {
    let sandbox = plain_machine()
        .with("libOpenCL-pixel.so", "pixel")
        .with("libOpenCL-car.so", "empty_loader")
        .with_missing_dependency("libOpenCL_system.so")
        .with("libOpenCL_adreno.so", "adreno")
        .with("libGLES_mali.so", "crash_at_load");
    symlink(shared_object("empty"), sandbox.path("lib/libPVROCL.so")).unwrap();
    let report = doctor(&sandbox, &[]);
    for (name, status, detail) in [
        ("libOpenCL-pixel.so", "works", ""),
        ("libOpenCL-car.so", "no_platforms", ""),
        ("libOpenCL_system.so", "missing_dependency", "libgsl_x.so.1"),
        ("libOpenCL_adreno.so", "same_gpu", "libOpenCL-pixel.so"),
        ("libGLES_mali.so", "crashed", "SIGSEGV"),
        ("libPVROCL.so", "not_opencl", ""),
        ("libSGPUOpenCL.so", "absent", ""),
    ] {
        let candidate = report.candidate(name);
        assert_eq!(candidate["status"], status, "{candidate:#}");
        assert!(candidate["detail"].as_str().unwrap_or_default().contains(detail), "{candidate:#}");
    }
    assert!(report.candidate("libOpenCL-pixel.so")["faults"].to_string().contains("Pixel protocol"));
    report.says(true, "clshim run -- PROGRAM");
}

#[test]
fn a_working_driver_is_described_within_a_phones_width() {
    let sandbox =
        plain_machine().with("libOpenCL_system.so", "adreno_2_0").env("ADRENO_DRIVER_VERSION", "E031\x1b[2J");
    let text = Clshim::new().run(&sandbox, &["doctor"]).passes();
    let words = text.split_whitespace().collect::<Vec<_>>().join(" ");
    for expected in [
        "/lib/libOpenCL_system.so works",
        "Model: Adreno 830 Version: OpenCL 3.0 Adreno(TM) 830",
        "Kernel: ran, with the right result",
        "ggml: OpenCL, by the policy of whisper.cpp's packagers",
        "Its ICD entry reports no platforms. clshim asks clGetPlatformIDs instead.",
        "ICD loaders cannot use its handles.",
        "It lacks",
    ] {
        assert!(words.contains(expected), "{expected}\n{text}");
    }
    assert!(text.ends_with("\n  clshim run -- PROGRAM\n") && !text.contains('\x1b'), "{text}");
    assert!(text.lines().all(|line| line.len() <= 44 || !line.trim().contains(' ')), "{text}");
}

#[test]
fn a_clspv_compiler_is_a_fault() {
    let report = doctor(
        &plain_machine().with("libSGPUOpenCL.so", "adreno").env("ADRENO_PLATFORM_NAME", "ANGLE Vulkan"),
        &[],
    );
    assert!(report.candidate("libSGPUOpenCL.so")["faults"].to_string().contains("Clspv"), "{:#}", report.0);
}

#[test]
fn a_sound_driver_has_no_faults() {
    let report = doctor(&plain_machine().vendor("pocl", POCL), &[]);
    assert_eq!(report.candidate(POCL)["faults"], json!([]));
    report.says(true, "by themselves");
}

#[test]
fn the_next_step_follows_what_the_systems_loader_really_finds() {
    // ocl-icd takes the byte order mark for a part of the name.
    doctor(&plain_machine().vendor("pocl", format!("\u{FEFF}{POCL}")), &[]).says(true, "through clshim");

    let sandbox = plain_machine().with("libmali.so", "adreno").vendor("pocl", POCL);
    doctor(&sandbox, &[]).says(true, "through clshim");
    let clshim = Clshim::new();
    clshim.run(&sandbox, &["register"]).passes();
    doctor(&sandbox, &[]).says(true, &format!("clshim is registered, but does not serve {POCL}"));
    fs::remove_file(sandbox.path("vendors/pocl.icd")).unwrap();
    doctor(&sandbox, &[]).says(true, "clshim is registered, and programs");
}

#[test]
fn a_driver_with_its_own_icd_file_is_called_served_only_when_it_is() {
    let (clshim, sandbox) = (Clshim::new(), plain_machine().vendor("pocl", POCL));
    doctor(&sandbox, &[])
        .says(true, "its own .icd file. To add clshim's repairs and cache, use `clshim register --layer`");
    let by_variable = plain_machine().vendor("pocl", POCL).env("OPENCL_LAYERS", clshim.library());
    doctor(&by_variable, &[]).says(true, "In this environment");
    clshim.run(&sandbox, &["register", "--driver", POCL]).passes();
    doctor(&sandbox, &[]).says(true, &format!("clshim is registered, but does not serve {POCL}"));

    // Whether the file alone is enough depends on the version of ocl-icd.
    clshim.run(&sandbox, &["register", "--layer"]).passes();
    let renamed =
        Outcome::of(sandbox.command(sandbox.program("first_device")).env("CLSHIM_DEVICE_NAME", "Ours"));
    let verdict = if renamed.passes() == "Ours\n" { "and programs" } else { "but does not serve" };
    doctor(&sandbox, &[]).says(true, &format!("as a layer, {verdict}"));
    doctor(&sandbox.env("OPENCL_LAYERS", clshim.library()), &[]).says(true, "as a layer, and programs");
}

#[test]
fn a_registration_of_a_copy_that_is_gone_is_to_be_made_again() {
    let with_driver = || plain_machine().vendor("pocl", POCL);
    for (sandbox, command, usable) in [
        (with_driver(), &["register"][..], true),
        (with_driver(), &["register", "--layer"], true),
        (plain_machine(), &["register"], false),
    ] {
        Clshim::new().run(&sandbox, command).passes();
        doctor(&sandbox, &[]).says(usable, &format!("which is gone. Run: clshim {}", command.join(" ")));
    }
}

#[test]
fn a_driver_is_tested_wherever_it_is() {
    let sandbox = plain_machine();
    let copy = sandbox.copy(driver("adreno"), "gpu 1:2");
    doctor(&sandbox.vendor("gpu", copy), &[]).says(true, "clshim run");
}

#[test]
fn a_broken_icd_file_is_not_taken_for_a_missing_driver() {
    let sandbox = plain_machine();
    fs::write(sandbox.path("vendors/gpu.icd"), b"\xFF\xFEl\0i\0b\0").unwrap();
    doctor(&sandbox, &[]).says(false, "gpu.icd names no driver");
}

#[test]
fn a_crash_on_the_way_to_a_working_driver_is_cured_by_the_command_that_is_advised() {
    let sandbox = plain_machine().with("libOpenCL-car.so", "crash_at_load").with("libmali.so", "adreno");
    doctor(&sandbox, &[]).says(false, "clshim register --driver libmali.so");
    let clshim = Clshim::new();
    clshim.run(&sandbox, &["register", "--driver", "libmali.so"]).passes();
    doctor(&sandbox, &[]).says(true, "clshim run");
}

#[test]
fn a_driver_that_hangs_is_given_up() {
    let report = doctor(&plain_machine().with("libmali.so", "hang"), &["--timeout", "2"]);
    assert_eq!(report.candidate("libmali.so")["status"], "hung");
    report.says(false, "fails as it starts");
}

#[test]
fn a_driver_that_hangs_does_not_outlive_a_doctor_that_is_killed() {
    // With `--verbose` the probe shares stderr, so `cat` ends only when the probe has.
    let script = r#"timeout --foreground -s KILL 2 "$0" "$@" 2>&1 | timeout 60 cat"#;
    let sandbox = plain_machine().env("CLSHIM_DRIVER", driver("hang")).under(&["sh", "-c", script]);
    Clshim::new().run(&sandbox, &["doctor", "--verbose", "--timeout", "100"]).prints("");
}

#[test]
fn each_cause_has_its_next_step() {
    let adreno = || plain_machine().with("libOpenCL_system.so", "adreno");
    for (sandbox, next_step) in [
        (plain_machine(), "No OpenCL driver is installed"),
        (plain_machine().with("libmali.so", "empty_loader"), "libmali.so loads but finds no GPU"),
        (plain_machine().with_missing_dependency("libmali.so"), "Install the package that has libgsl_x.so.1"),
        (plain_machine().vendor("stale", "/nowhere/libgpu.so"), "A .icd file names /nowhere/libgpu.so"),
        (
            adreno().env("CLSHIM_DRIVER", "libtypo.so"),
            "libOpenCL_system.so works. CLSHIM_DRIVER names libtypo.so",
        ),
        (adreno().adreno("642L").env("CLSHIM_POLICY", "adreno"), "CLSHIM_POLICY=adreno hides"),
        (adreno().env("DRIVER_FAIL", "clEnqueueNDRangeKernel"), "cannot run a kernel"),
    ] {
        doctor(&sandbox, &[]).says(false, next_step);
    }
}

#[test]
fn a_kernel_that_does_nothing_is_a_wrong_result() {
    let report = doctor(&plain_machine().env("CLSHIM_DRIVER", driver("null")), &[]);
    assert_eq!(report.0["candidates"][0]["devices"][0]["kernel_error"], "wrong result");
    report.says(false, "cannot run a kernel");
}

#[test]
fn a_driver_that_forks_and_then_crashes_has_crashed() {
    let sandbox = plain_machine().with("libmali.so", "crash_at_load").env("CRASH_AFTER_FORK", "1");
    assert_eq!(doctor(&sandbox, &["--timeout", "60"]).candidate("libmali.so")["status"], "crashed");
}

#[test]
fn a_drivers_control_characters_reach_json_only_as_escapes() {
    let name = "GPU\x1b[2J\u{9b}2J\x7f";
    let sandbox = plain_machine().with("libmali.so", "adreno").env("ADRENO_DEVICE_NAME", name);
    let text = Clshim::new().run(&sandbox, &["doctor", "--json"]).passes();
    assert!(!text.contains(|c: char| c.is_control() && c != '\n'), "{text:?}");
    assert_eq!(
        Report(serde_json::from_str(&text).unwrap()).candidate("libmali.so")["devices"][0]["name"],
        name
    );
}

#[test]
fn progress_is_shown_on_a_terminal_and_then_cleared() {
    let on_terminal = ["/usr/bin/python3", "-c", "import pty, sys; pty.spawn(sys.argv[1:])"];
    let sandbox = plain_machine().with("libmali.so", "hang").env("TERM", "xterm").under(&on_terminal);
    let shown = Clshim::new().run(&sandbox, &["doctor", "--timeout", "1"]).passes();
    let (progress, report) = shown.rsplit_once("\x1b[2K").unwrap();
    assert!(progress.contains("Trying libmali.so") && report.starts_with("clshim "), "{shown:?}");
}
