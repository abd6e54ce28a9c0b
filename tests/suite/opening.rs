//! Opening drivers: none, broken ones, ourselves, and those that call back.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;

use test_support::{Deployment, Outcome, RUSTICL, Sandbox, driver, library, ocl_icd, shared_object};

const NO_PLATFORM: &str = "error -1001\n";

fn names(sandbox: &Sandbox) -> Outcome {
    sandbox.run("platforms", &["names"])
}

#[test]
fn no_driver_gives_no_platform_and_one_line_about_why() {
    names(&Sandbox::new(Deployment::OclIcd)).prints(NO_PLATFORM);
    for sandbox in Sandbox::each_loader() {
        assert_eq!(names(&sandbox).logs_once("driver"), NO_PLATFORM);
    }
    for sandbox in Sandbox::each_deployment() {
        assert_eq!(names(&sandbox.driver("libabsent.so")).logs_once("libabsent.so"), NO_PLATFORM);
    }
}

#[test]
fn what_is_no_driver_is_skipped_with_a_message() {
    for sandbox in Sandbox::each_route() {
        fs::write(sandbox.path("text.so"), "not a library").unwrap();
        let others =
            [sandbox.path("text.so"), sandbox.path("vendors"), shared_object("layer"), "libm.so.6".into()];
        let outcome = names(&others.iter().fold(sandbox, Sandbox::driver).driver(driver("mock"))).succeeds();
        assert_eq!(outcome.stdout, "mock\n");
        assert!(others.iter().all(|other| outcome.stderr.contains(other.to_str().unwrap())), "{outcome}");
    }
}

#[test]
fn a_driver_named_twice_is_shown_once() {
    for sandbox in Sandbox::each_route() {
        let link = sandbox.path("libalias.so");
        symlink(driver("mock"), &link).unwrap();
        names(&sandbox.driver(driver("mock")).driver(link).driver(driver("mock"))).prints("mock\n");
    }
}

#[test]
fn we_never_load_ourselves_under_any_name() {
    for sandbox in Sandbox::each_deployment() {
        let (copy, link) = (sandbox.copy(library(), "vendor"), sandbox.path("liblink.so"));
        symlink(library(), &link).unwrap();
        let ourselves = [library(), copy, link, "libOpenCL.so.1".into(), "libOpenCL.so".into()];
        let sandbox = ourselves.iter().fold(sandbox, Sandbox::driver).driver(driver("mock"));
        assert_eq!(names(&sandbox).succeeds().stdout, "mock\n");
    }
}

#[test]
fn our_own_vendor_file_is_passed_over_in_silence() {
    for sandbox in Sandbox::each_loader() {
        let copy = sandbox.copy(library(), "copy");
        names(&sandbox.vendor("same", library()).vendor("copy", copy).vendor("mock", driver("mock")))
            .prints("mock\n");
    }
}

#[test]
fn a_driver_may_be_a_loader_that_reads_our_vendor_file() {
    for sandbox in Sandbox::each_deployment() {
        let loader = sandbox.copy(ocl_icd(), "vendors_loader");
        let sandbox = sandbox.vendor("clshim", library()).vendor("mock", driver("mock_icd")).driver(loader);
        // The loader above us has that vendor's platform too.
        let times = if sandbox.deployment == Deployment::Icd { 2 } else { 1 };
        assert_eq!(names(&sandbox).succeeds().stdout, "mock_icd\n".repeat(times));
    }
}

#[test]
fn a_driver_may_call_us_while_it_starts() {
    for moment in ["load", "list"] {
        for mock in ["mock", "mock_icd"] {
            for sandbox in Sandbox::each_deployment() {
                let sandbox = sandbox
                    .driver(driver(mock))
                    .env("MOCK_CALL_LOADER", moment)
                    .env("MOCK_LOADER", library());
                names(&sandbox).prints(&format!("called the loader\n{mock}\n"));
            }
        }
    }
}

#[test]
fn handles_pass_through_unless_they_cannot_be_dispatched() {
    let cases: [(&[&str], &str); 5] = [
        (&["mock"], "mock own\n"),
        (&["mock_icd2"], "mock_icd2 own\n"),
        (&["mock", "mock_icd"], "mock wrapped\nmock_icd own\n"),
        (&["mock_icd2", "mock_icd"], "mock_icd2 own\nmock_icd own\n"),
        (&["mock_icd", "mock_icd2", "mock"], "mock_icd own\nmock_icd2 own\nmock wrapped\n"),
    ];
    for (mocks, expected) in cases {
        for sandbox in Sandbox::each_route() {
            let expected = if sandbox.wraps() { expected.replace("own", "wrapped") } else { expected.into() };
            let sandbox = mocks.iter().map(|mock| driver(mock)).fold(sandbox, Sandbox::driver);
            let sorted = |text: &str| std::collections::BTreeSet::from_iter(text.lines().map(String::from));
            assert_eq!(sorted(&sandbox.run("platforms", &["handles"]).passes()), sorted(&expected));
            sandbox.run("platforms", &["use"]).passes();
        }
    }
}

#[test]
fn a_working_icd_entry_does_not_make_small_handles_readable() {
    for sandbox in Sandbox::each_route() {
        let sandbox = sandbox.driver(driver("mock")).driver(driver("mock_icd")).env("MOCK_CLAIM_ICD", "1");
        assert!(sandbox.run("platforms", &["handles"]).passes().contains("mock wrapped\n"));
    }
}

#[test]
fn our_table_is_untagged_and_has_no_empty_slot() {
    let sandbox = Sandbox::new(Deployment::Icd).driver(driver("mock_icd2"));
    sandbox.run("platforms", &["table"]).logs_once("newer");
}

#[test]
fn two_drivers_may_use_the_same_handle_values() {
    for sandbox in Sandbox::each_route() {
        let twin = sandbox.copy(driver("mock"), "twin");
        let output = sandbox.driver(driver("mock")).driver(twin).run("platforms", &["use"]).passes();
        assert!(["mock\ntwin\n", "twin\nmock\n"].contains(&output.as_str()), "{output}");
    }
}

#[test]
fn a_driver_may_have_several_platforms() {
    for mock in ["mock", "mock_icd", "mock_icd2"] {
        for sandbox in Sandbox::each_route() {
            let sandbox = sandbox.driver(driver(mock)).env("MOCK_DEVICES", "gpu,cpu");
            sandbox.run("platforms", &["use"]).prints(&format!("{mock}\n{mock}+1\n"));
        }
    }
}

/// Runs a kernel through each library in turn, in one process.
pub fn through(sandbox: &Sandbox, libraries: &[&Path]) -> Outcome {
    sandbox.run("libraries", &Vec::from_iter(libraries.iter().map(|path| path.to_str().unwrap())))
}

#[test]
fn one_process_may_use_us_as_an_icd_and_as_its_loader_in_either_order() {
    let sandbox = Sandbox::new(Deployment::Private).vendor("clshim", library()).driver(driver("adreno"));
    let sandbox = sandbox.env("ADRENO_PLATFORM_NAME", "Snapdragon");
    through(&sandbox, &[&library(), &ocl_icd()]).prints("Snapdragon;\nSnapdragon;\n");
    through(&sandbox, &[&ocl_icd(), &library()]).prints("Snapdragon;\nSnapdragon;\n");
}

#[test]
fn platforms_that_share_a_table_keep_their_own_functions() {
    let two = |deployment| Sandbox::new(deployment).driver(driver("mock_icd")).env("MOCK_DEVICES", "gpu,cpu");
    two(Deployment::Linked).run("platforms", &["handles"]).prints("mock_icd own\nmock_icd+1 own\n");
    let unlike = |deployment| two(deployment).env("MOCK_FIRST_VERSION", "1.2");
    for deployment in [Deployment::OclIcd, Deployment::Linked] {
        unlike(deployment).run("platforms", &["pipe_on_last"]).passes();
    }
    unlike(Deployment::Linked).run("platforms", &["handles"]).prints("mock_icd wrapped\nmock_icd+1 own\n");
}

#[test]
fn a_table_keeps_the_functions_that_are_newer_than_its_platform() {
    for sandbox in Sandbox::each_deployment().chain([Sandbox::new(Deployment::OclIcd)]) {
        let clover = sandbox.driver("libMesaOpenCL.so.1").env("LP_CL", "1");
        clover.run("platforms", &["compile_and_link"]).prints("OpenCL 1.1\n");
    }
}

#[test]
fn one_spare_file_descriptor_is_enough_to_start_a_driver() {
    for sandbox in Sandbox::each_route().into_iter().chain([Sandbox::new(Deployment::OclIcd)]) {
        // ocl-icd holds its vendors folder open meanwhile, so it is given the library itself.
        let above = if sandbox.deployment == Deployment::Icd { library() } else { RUSTICL.into() };
        let sandbox = sandbox.driver(RUSTICL).env("OCL_ICD_VENDORS", above);
        let sandbox = sandbox.under(&["sh", "-c", r#"ulimit -n 4 && exec "$0" "$@""#]);
        assert!(sandbox.run("visible_devices", &[]).passes().starts_with("all: [llvmpipe"));
    }
}

#[test]
fn private_functions_after_an_old_table_are_not_taken_for_slots() {
    for sandbox in Sandbox::each_route() {
        let sandbox =
            sandbox.driver(driver("mock_icd")).env("MOCK_VERSION", "1.1").env("MOCK_AFTER_TABLE", "1");
        names(&sandbox).prints("mock_icd\n");
    }
}
