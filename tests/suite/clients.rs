//! Habits of real clients that `make conformance` and the Khronos suite brought to light.

use test_support::{POCL, Sandbox, driver};

#[test]
fn a_platform_with_cl_khr_icd_hands_out_its_function() {
    for sandbox in Sandbox::each_deployment() {
        sandbox.driver(POCL).run("icd_entry", &[]).passes();
    }
    for sandbox in Sandbox::each_loader() {
        sandbox.wrapped().driver(driver("adreno")).run("icd_entry", &[]).passes();
    }
}

#[test]
fn saving_a_program_with_a_long_kernel_name_does_not_abort_pocl() {
    for sandbox in Sandbox::each_deployment() {
        sandbox.driver(POCL).run("long_kernel_name", &[]).passes();
    }
}
