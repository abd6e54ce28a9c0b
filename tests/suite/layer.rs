//! Living with other tools: clshim as a layer of ocl-icd, and behind a preloaded interceptor.

use std::env::join_paths;
use std::fs;

use test_support::{Deployment, Outcome, POCL, Sandbox, driver, library, ocl_icd, shared_object};

use crate::builds::{case, expected, run};
use crate::cache::{logged, start};
use crate::opening::through;
use crate::phone::{Clshim, plain_machine};

fn as_layer() -> Sandbox {
    Sandbox::new(Deployment::Layer)
}

/// How many chains a run has made, in all copies of clshim.
fn chains(outcome: &Outcome) -> usize {
    outcome.stderr.matches(": handles are ").count()
}

#[test]
fn a_layer_repairs_what_fails_without_it() {
    let broken = case("repair/helper_both");
    assert!(
        run(&Sandbox::new(Deployment::OclIcd).driver(POCL), &broken, "").stdout.starts_with("error -11\n")
    );
    assert_eq!(run(&as_layer().driver(POCL), &broken, "").succeeds().stdout, expected(&broken));
}

#[test]
fn a_layer_caches() {
    let sandbox = logged(as_layer().driver(POCL));
    assert!(!start(&sandbox));
    assert!((0..2).any(|_| start(&sandbox)));
}

#[test]
fn a_layer_supplies_what_an_old_driver_lacks() {
    let plain = |deployment| Sandbox::new(deployment).driver(driver("null"));
    assert!(!plain(Deployment::OclIcd).run("emulated_buffers", &["fork_while_replaying"]).status.success());
    plain(Deployment::Layer).run("emulated_buffers", &["fork_while_replaying"]).passes();

    // The mock's table ends where its version does, at a page that cannot be read.
    let short = |deployment| Sandbox::new(deployment).driver(driver("mock_icd")).env("MOCK_VERSION", "2.0");
    assert_eq!(short(Deployment::OclIcd).run("assumes_3_0", &[]).status.code(), None);
    short(Deployment::Layer).run("assumes_3_0", &[]).passes();
}

#[test]
fn a_layer_changes_nothing_that_ocl_icd_says_of_platforms() {
    for case in ["names", "default_platform", "suffixes", "use", "loader_info"] {
        let [without, with] = [Deployment::OclIcd, Deployment::Layer].map(|deployment| {
            let sandbox = Sandbox::new(deployment).env("MOCK_DEVICES_big", "gpu gpu gpu,gpu gpu");
            let big = sandbox.copy(driver("mock_icd"), "big");
            let sandbox = sandbox.driver(big).driver(driver("mock_icd")).env("OCL_ICD_DEFAULT_PLATFORM", "1");
            sandbox.run("platforms", &[case]).passes()
        });
        assert_eq!(with, without, "{case}");
    }
}

#[test]
fn a_layer_applies_the_device_policy() {
    let outcome =
        as_layer().driver(driver("mock_icd")).env("CLSHIM_POLICY", "adreno").run("first_device", &[]);
    assert!(outcome.stderr.contains(" is -1001"), "{outcome}");
}

#[test]
fn layers_above_and_below_still_see_the_calls() {
    let sandbox = as_layer().driver(driver("mock_icd")).env("CLSHIM_LOG", "debug");
    let [below, above] = ["below", "above"].map(|name| sandbox.copy(shared_object("layer"), name));
    let outcome = sandbox
        .env("OPENCL_LAYERS", join_paths([below, library(), above]).unwrap())
        .run("platforms", &["use"]);
    assert_eq!(chains(&outcome), 1);
    assert_eq!(
        outcome.succeeds().stdout,
        "libabove.so saw clCreateBuffer\nlibbelow.so saw clCreateBuffer\nmock_icd\n"
    );
}

#[test]
fn the_work_is_done_once_where_clshim_is_also_the_loader_the_icd_or_another_layer() {
    for deployment in [Deployment::Linked, Deployment::Preload, Deployment::Icd, Deployment::Layer] {
        for is_same_copy in [true, false] {
            let sandbox = Sandbox::new(deployment).driver(driver("mock_icd")).env("CLSHIM_LOG", "debug");
            let layer = if is_same_copy { library() } else { sandbox.copy(library(), "copy") };
            let outcome = sandbox
                .env("OPENCL_LAYERS", join_paths([layer, library()]).unwrap())
                .run("platforms", &["use"]);
            assert_eq!((chains(&outcome), &*outcome.stdout), (1, "mock_icd\n"), "{outcome}");
        }
    }
}

#[test]
fn the_icd_serves_a_hidden_driver_and_the_layer_a_registered_one() {
    for is_same_copy in [true, false] {
        let sandbox = as_layer().driver(driver("mock_icd")).env("CLSHIM_DRIVER", driver("mock"));
        let icd = if is_same_copy { library() } else { sandbox.copy(library(), "copy") };
        let outcome =
            sandbox.vendor("clshim", icd).env("CLSHIM_LOG", "debug").run("platforms", &["use"]).succeeds();
        assert_eq!((chains(&outcome), outcome.stdout.lines().count()), (2, 2), "{outcome}");
        assert!(outcome.stderr.contains("libmock_icd.so\": handles are passed through"), "{outcome}");
    }
}

#[test]
fn one_copy_may_be_a_layer_and_a_loader_in_either_order() {
    for loaders in [[ocl_icd(), library()], [library(), ocl_icd()]] {
        let sandbox = Sandbox::new(Deployment::Private).vendor("mock", driver("mock_icd"));
        through(&sandbox.env("OPENCL_LAYERS", library()), &[&loaders[0], &loaders[1]])
            .prints("mock_icd;\nmock_icd;\n");
    }
}

#[test]
fn another_layers_own_entry_is_not_taken_over_by_our_export() {
    let sandbox = Sandbox::new(Deployment::Linked).driver(driver("mock"));
    let sandbox = sandbox.env("OPENCL_LAYERS", shared_object("relaying_layer"));
    sandbox.run("platforms", &["use"]).prints("librelaying_layer.so saw clCreateBuffer\nmock\n");
}

#[test]
fn register_and_unregister_the_layer() {
    let (clshim, sandbox) = (Clshim::new(), plain_machine());
    let (file, line) = (sandbox.path("layers/clshim.lay"), format!("{}\n", clshim.library().display()));
    assert!(clshim.run(&sandbox, &["register", "--layer"]).passes().contains("export OPENCL_LAYERS="));
    assert_eq!(fs::read_to_string(&file).unwrap(), line);
    assert!(!sandbox.path("vendors/clshim.icd").exists());
    let sandbox = sandbox.driver(POCL);
    assert!(clshim.run(&sandbox, &["doctor"]).stdout.contains("registered as a layer"));
    assert!(clshim.run(&sandbox, &["unregister"]).passes().contains("clshim unregister --layer"));
    assert!(clshim.run(&sandbox, &["unregister", "--layer"]).passes().starts_with("Removed "));
    assert!(!file.exists());

    fs::write(&file, "libother.so\n").unwrap();
    for command in ["register", "unregister"] {
        assert!(clshim.run(&sandbox, &[command, "--layer"]).stderr.contains("so it is left alone"));
    }
    assert_eq!(fs::read_to_string(&file).unwrap(), "libother.so\n");
}

#[test]
fn run_keeps_an_interceptor_in_front_however_it_forwards() {
    let clshim = Clshim::new();
    for target in [None, Some(ocl_icd())] {
        let sandbox =
            Sandbox::new(Deployment::OclIcd).driver(POCL).env("CLSHIM_DEVICE_NAME", "Through clshim");
        let tool = sandbox.copy(shared_object("interceptor"), "OpenCL");
        let sandbox =
            target.iter().fold(sandbox.env("LD_PRELOAD", tool), |s, to| s.env("INTERCEPTOR_TARGET", to));
        let output = clshim.run(&sandbox, &["run", sandbox.program("first_device").to_str().unwrap()]);
        output.prints("intercepted\nThrough clshim\n");
    }
}
