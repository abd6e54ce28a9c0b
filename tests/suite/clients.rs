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
