//! The built library finds drivers that nothing names. The order and the paths are tested in `src/driver/search`.

use std::fs;
use std::os::unix::fs::symlink;

use test_support::{Deployment, POCL, Sandbox, driver};

use crate::phone::{Phone, RAN, stub};

fn each_deployment() -> impl Iterator<Item = Sandbox> {
    Sandbox::each_deployment().map(|sandbox| sandbox.adreno("830"))
}

#[test]
fn a_driver_is_found_by_its_makers_name() {
    for sandbox in each_deployment() {
        sandbox.with("libOpenCL_system.so", "adreno").run("saxpy", &[]).prints(RAN);
    }
}

#[test]
fn the_pixel_protocol_is_spoken() {
    for sandbox in each_deployment() {
        sandbox.with("libOpenCL-pixel.so", "pixel").run("saxpy", &[]).prints(RAN);
    }
}

#[test]
fn the_search_goes_on_past_failures_and_stops_at_success() {
    for sandbox in each_deployment() {
        let sandbox = sandbox
            .with("libOpenCL-car.so", "empty_loader")
            .with_missing_dependency("libOpenCL_system.so")
            .with("libOpenCL_adreno.so", "adreno")
            .with("libGLES_mali.so", "crash_at_load");
        sandbox.run("saxpy", &[]).prints(RAN);
    }
}

#[test]
fn with_no_driver_one_line_gives_each_reason() {
    let sandbox = Sandbox::new(Deployment::Private)
        .with("libOpenCL-car.so", "empty_loader")
        .with_missing_dependency("libPVROCL.so");
    let reasons = r#""libOpenCL-car.so": no platforms; "libPVROCL.so": missing dependency: libgsl_x.so.1"#;
    assert_eq!(sandbox.run("visible_devices", &[]).logs_once(reasons), "no platform\n");
}

#[test]
fn a_hidden_driver_joins_the_vendors_and_each_is_shown_once() {
    for sandbox in each_deployment() {
        let sandbox = sandbox.vendor("pocl", POCL).with("libOpenCL_system.so", "adreno");
        let printed = sandbox.run("saxpy", &[]).passes();
        assert!(printed.contains(RAN) && printed.lines().count() == 2, "{printed}");
    }
}

#[test]
fn a_gpu_that_a_vendor_file_names_too_is_shown_once() {
    for sandbox in each_deployment() {
        let sandbox = sandbox.vendor("copy", driver("adreno_2_0")).with("libOpenCL_system.so", "adreno");
        sandbox.run("saxpy", &[]).prints(RAN);
    }
}

#[test]
fn as_an_icd_a_conforming_driver_is_offered_unless_another_file_names_it() {
    for named in [false, true] {
        let sandbox = Sandbox::new(Deployment::Icd).with("libMaliOpenCL.so.1", "null");
        let sandbox = if named { sandbox.vendor("mali", "libMaliOpenCL.so.1") } else { sandbox };
        let listed = test_support::Outcome::of(sandbox.command("clinfo").arg("--list")).passes();
        assert_eq!(listed.matches("Platform #").count(), 1, "{listed}");
    }
}

#[test]
fn a_name_is_found_in_each_place_where_the_linker_knows_it() {
    let machine = || Sandbox::new(Deployment::Linked).adreno("830");
    machine().env("LD_PRELOAD", stub("mali", &driver("adreno"))).run("saxpy", &[]).prints(RAN);

    let in_folder = |folder: &str| {
        let sandbox = machine();
        fs::create_dir_all(sandbox.path(folder)).unwrap();
        symlink(driver("adreno"), sandbox.path(folder).join("libmali.so")).unwrap();
        sandbox
    };
    in_folder("later").env("LD_LIBRARY_PATH", "/nowhere:lib:later").run("saxpy", &[]).prints(RAN);
    in_folder(".").env("LD_LIBRARY_PATH", "lib:").run("saxpy", &[]).prints(RAN);
    if cfg!(target_arch = "x86_64") {
        in_folder("lib/glibc-hwcaps/x86-64-v2").run("saxpy", &[]).prints(RAN);
    }
}
