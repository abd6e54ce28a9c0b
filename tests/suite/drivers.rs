//! The test drivers have the faults that they stand for. None of this involves clshim.

use test_support::{Deployment, POCL, Sandbox, driver};

fn bare(name: &str) -> Sandbox {
    Sandbox::new(Deployment::Bare).driver(driver(name))
}

#[test]
fn adreno_runs_a_kernel_when_linked_directly() {
    for name in ["adreno", "adreno_1_1", "adreno_1_2", "adreno_2_0"] {
        let sandbox = bare(name).env("ADRENO_PLATFORM_NAME", "Snapdragon");
        sandbox.run("saxpy", &[]).prints("Snapdragon: 1024 results, all right\n");
    }
}

#[test]
fn ocl_icd_finds_pocl_but_not_adreno() {
    Sandbox::new(Deployment::OclIcd).driver(POCL).run("saxpy", &[]).passes();
    let outcome = Sandbox::new(Deployment::OclIcd).driver(driver("adreno")).run("saxpy", &[]);
    assert_eq!(outcome.stdout, "no platform (error -1001)\n", "{outcome}");
}

#[test]
fn a_program_that_names_a_newer_function_cannot_start_on_an_older_driver() {
    bare("adreno").run("needs_3_0", &[]).prints("OpenCL 3.0\n");
    bare("adreno").env("ADRENO_VERSION", "2.0").run("needs_3_0", &[]).prints("OpenCL 2.0\n");
    for name in ["adreno_1_1", "adreno_1_2", "adreno_2_0"] {
        let outcome = bare(name).run("needs_3_0", &[]);
        assert!(outcome.stderr.contains("undefined symbol: clCreateBufferWithProperties"), "{outcome}");
    }
}

#[test]
fn a_program_that_names_a_deprecated_function_cannot_start_on_a_driver_that_dropped_it() {
    let outcome = bare("adreno_no_deprecated").run("saxpy", &[]);
    assert!(outcome.stderr.contains("undefined symbol: clCreateCommandQueue"), "{outcome}");
}
