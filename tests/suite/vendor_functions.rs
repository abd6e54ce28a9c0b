//! Makers' own functions, which their libraries export and their lookups may not know.

use std::path::PathBuf;
use std::process::Command;

use test_support::{Deployment, Outcome, Sandbox, driver, library, linked_object, root};

fn on_qualcomm(deployment: Deployment) -> Sandbox {
    Sandbox::new(deployment).driver(driver("qualcomm"))
}

#[test]
fn a_program_that_links_a_vendors_function_reaches_it() {
    let passed_through = [Deployment::Bare, Deployment::Linked, Deployment::Preload].map(on_qualcomm);
    for sandbox in passed_through.into_iter().chain([on_qualcomm(Deployment::Linked).wrapped()]) {
        sandbox.run("vendor_functions", &["linked"]).prints("clSetPerfHintQCOM 3\n0\n");
    }
}

#[test]
fn arms_import_is_found_by_dlsym() {
    for sandbox in Sandbox::each_loader().chain([Sandbox::new(Deployment::Private).wrapped()]) {
        sandbox.driver(driver("mock")).run("vendor_functions", &["import_by_dlsym"]).passes();
    }
}

#[test]
fn a_function_of_unknown_signature_gets_every_argument() {
    let call =
        "1 0x200000002 [3, 4, 5, 6, 7, 8] 0x900000009 10 [0.5, 1.5, 2.5, 3.5, 4.5, 5.5, 6.5, 7.5, 8.5]\n";
    for deployment in [Deployment::Bare, Deployment::Linked, Deployment::Preload] {
        // The driver and the program each have their own buffer for the output.
        on_qualcomm(deployment)
            .run("vendor_functions", &["many_arguments"])
            .prints(&(call.repeat(2) + "7\n7\n"));
    }
}

#[test]
fn a_function_of_unknown_signature_is_refused_if_it_is_missing_or_would_get_wrappers() {
    let wrapped = on_qualcomm(Deployment::Linked).wrapped().run("vendor_functions", &["many_arguments"]);
    assert_eq!(wrapped.logs_once("clEnqueueXNDRangeKernelQCOM is not available"), "-59\n-59\n");
    on_qualcomm(Deployment::Linked).run("vendor_functions", &["lacking"]).succeeds();
}

#[test]
fn lookup_falls_back_to_the_drivers_exports() {
    for sandbox in Sandbox::each_route() {
        let sandbox = sandbox.driver(driver("qualcomm"));
        sandbox.run("vendor_functions", &["hint_by_lookup"]).prints("clSetPerfHintQCOM 3\n");
        let look_up = |name| sandbox.run("vendor_functions", &["look_up", name]);
        look_up("clGetMLInterfaceQCOM").prints(if sandbox.wraps() { "none\n" } else { "found\n" });
        for name in ["clCreatePerfMonitorQCOM", "clCreateBuffer", "clock"] {
            look_up(name).prints("none\n");
        }
    }
}

fn packed_front() -> PathBuf {
    let sysroot = Outcome::of(Command::new("rustc").args(["--print", "target-libdir"])).passes();
    let rusts_lld = format!("-B{}/../bin/gcc-ld", sysroot.trim());
    let packing = "-Wl,--pack-dyn-relocs=android,-znow,-init=relocate";
    linked_object("packed_front", "packed_front", &[&rusts_lld, "-fuse-ld=lld", "-nostartfiles", packing])
}

#[test]
fn packed_relocations_do_not_bind_a_driver_to_us() {
    let sandbox = Sandbox::new(Deployment::Preload).driver(packed_front());
    sandbox.run("vendor_functions", &["look_up", "clGetGLObjectInfo"]).prints("found\n");
    sandbox.run("platforms", &["names"]).prints("own\n");
}

#[test]
fn we_export_what_makers_export_and_frameworks_look_up() {
    let compare = |library| Outcome::of(Command::new(root().join("scripts/compare-exports")).arg(library));
    compare(library()).passes();
    let lesser = compare(test_support::ocl_icd());
    assert!(!lesser.status.success() && lesser.stdout.contains("clSetPerfHintQCOM"), "{lesser}");
}
