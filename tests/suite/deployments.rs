//! Unmodified programs run kernels on the Adreno-like driver in each deployment.

use std::process::Command;

use test_support::{Deployment, Outcome, POCL, RUSTICL, Sandbox, driver};

const RIGHT: &str = "Snapdragon: 1024 results, all right\n";

fn on(sandbox: Sandbox, name: &str) -> Sandbox {
    sandbox.driver(driver(name)).env("ADRENO_PLATFORM_NAME", "Snapdragon")
}

#[test]
fn a_kernel_runs_on_the_adreno_like_driver() {
    for sandbox in Sandbox::each_deployment() {
        on(sandbox, "adreno").run("saxpy", &[]).prints(RIGHT);
    }
}

#[test]
fn a_kernel_runs_on_a_driver_that_gives_only_a_table() {
    for sandbox in Sandbox::each_deployment() {
        sandbox
            .driver(POCL)
            .run("saxpy", &[])
            .prints("Portable Computing Language: 1024 results, all right\n");
    }
}

#[test]
fn a_thread_can_be_cancelled_while_it_waits() {
    for sandbox in Sandbox::each_deployment().chain([Sandbox::new(Deployment::OclIcd)]) {
        sandbox.driver(POCL).run("cancelled_wait", &[]).prints("");
    }
}

#[test]
fn a_program_that_names_newer_functions_starts_on_an_older_driver() {
    for version in ["1.1", "1.2", "2.0"] {
        for sandbox in Sandbox::each_route() {
            let name = format!("adreno_{}", version.replace('.', "_"));
            on(sandbox, &name).run("needs_3_0", &[]).prints(&format!("OpenCL {version}\n"));
        }
    }
}

#[test]
fn a_drivers_calls_to_its_own_names_reach_that_driver() {
    let relocations =
        Outcome::of(Command::new("readelf").arg("-rW").arg(driver("adreno_self_calling"))).passes();
    assert!(relocations.contains(" clFinish") && relocations.contains(" clGetDeviceIDs"), "it binds locally");
    for sandbox in Sandbox::each_deployment().chain([Sandbox::new(Deployment::Bare)]) {
        on(sandbox, "adreno_self_calling").run("saxpy", &[]).prints(RIGHT);
    }
}

fn run_with_calls_from_a_constructor(sandbox: Sandbox) {
    on(sandbox, "adreno_self_calling").env("ADRENO_CALL_AT_LOAD", "1").run("saxpy", &[]).prints(RIGHT);
}

#[test]
fn a_constructors_calls_to_its_own_names_reach_that_driver() {
    Sandbox::each_loader()
        .chain(Sandbox::each_loader().map(Sandbox::wrapped))
        .for_each(run_with_calls_from_a_constructor);
}

#[test]
fn a_constructors_calls_to_its_own_names_reach_that_driver_under_ocl_icd() {
    run_with_calls_from_a_constructor(Sandbox::new(Deployment::Icd));
}

#[test]
fn pocl_rusticl_and_the_adreno_like_driver_work_side_by_side() {
    for sandbox in Sandbox::each_route() {
        let output = on(sandbox.driver(POCL).driver(RUSTICL), "adreno").run("saxpy", &[]).passes();
        let mut names: Vec<_> = output.lines().map(|line| line.split(':').next().unwrap()).collect();
        names.sort();
        assert_eq!(names, ["Portable Computing Language", "Snapdragon", "rusticl"]);
    }
}

/// clinfo's report without its lines about the loader, and about what wrapping adds.
fn clinfo(sandbox: Sandbox) -> Vec<String> {
    let output = Outcome::of(sandbox.command("clinfo").arg("--raw")).passes();
    let ours =
        ["ICDL", "SUFFIX", "CL_PLATFORM_EXTENSIONS", "CL_DEVICE_EXTENSIONS ", "MEM_SIZE", "MAX_MEM", "IMAGE"];
    let lines = output.lines().filter(|line| !ours.iter().any(|word| line.contains(word)));
    lines
        .map(|line| line.rsplit(']').next().unwrap().split_whitespace().collect::<Vec<_>>().join(" "))
        .collect()
}

/// clinfo is linked to a libOpenCL.so.1, so it cannot use a private one.
fn for_clinfo() -> impl Iterator<Item = Sandbox> {
    Sandbox::each_deployment().filter(|sandbox| sandbox.deployment != Deployment::Private)
}

#[test]
fn clinfo_reports_what_it_does_on_pocl() {
    let expected = clinfo(Sandbox::new(Deployment::OclIcd).driver(POCL));
    for sandbox in for_clinfo() {
        assert_eq!(clinfo(sandbox.driver(driver("adreno"))), expected);
    }
}

#[test]
fn clinfo_prints_no_warning() {
    for sandbox in for_clinfo() {
        let output = Outcome::of(&mut sandbox.driver(driver("adreno")).command("clinfo")).passes();
        assert!(output.contains("Device Name") && output.contains("ICD loader Name"), "{output}");
        let complaints = ["NOTE:", "WARNING", "error", "<print", "<check", "invalid", "Invalid"];
        assert!(!complaints.iter().any(|word| output.contains(word)), "{output}");
    }
}
