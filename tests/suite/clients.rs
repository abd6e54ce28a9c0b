//! Habits of real clients that `make conformance` and the Khronos suite brought to light.

use test_support::{POCL, RUSTICL, Sandbox, driver};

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
fn a_program_with_a_long_kernel_name_is_saved_unless_that_would_abort_pocl() {
    // PoCL makes a folder of that name when it is asked for the binary. rusticl is asked in the first build.
    for (driver, is_saved) in [(POCL, false), (RUSTICL, true)] {
        for sandbox in Sandbox::each_route() {
            let sandbox = sandbox.driver(driver).env("CLSHIM_LOG", "debug").env("CLSHIM_DEFER", "off");
            let logs = [(); 3].map(|()| sandbox.run("long_kernel_name", &[]).succeeds().stderr);
            assert_eq!([logs[0].contains("cache: saved"), logs[2].contains("cache: hit")], [is_saved; 2]);
        }
    }
}
