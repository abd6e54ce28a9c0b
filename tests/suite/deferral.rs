//! Programs that earlier starts did not use.

use std::fs;

use test_support::{Deployment, Outcome, POCL, Sandbox, driver, ocl_icd};

use crate::cache::{logged, on};

fn deferred(outcome: &Outcome) -> usize {
    outcome.stderr.matches("cache: deferred").count()
}

/// How many programs each of these starts defers.
fn starts<const N: usize>(sandbox: &Sandbox, cases: [&str; N]) -> [usize; N] {
    cases.map(|case| deferred(&sandbox.run("deferred", &[case]).succeeds()))
}

/// How often the driver got each call since the last time.
fn calls<const N: usize>(sandbox: &Sandbox, names: [&str; N]) -> [usize; N] {
    let trace = fs::read_to_string(sandbox.path("trace")).unwrap();
    fs::remove_file(sandbox.path("trace")).unwrap();
    names.map(|name| trace.lines().filter(|line| *line == name).count())
}

#[test]
fn an_unused_program_waits_until_a_start_has_needed_it() {
    for sandbox in Sandbox::each_deployment() {
        let sandbox = logged(sandbox.driver(driver("adreno"))).env("DRIVER_TRACE", "trace");
        assert_eq!(starts(&sandbox, ["use_first"]), [0]);
        assert_eq!(calls(&sandbox, ["clBuildProgram", "clCreateKernel"]), [2, 2]);
        assert_eq!(starts(&sandbox, ["use_first"]), [1]);
        assert_eq!(calls(&sandbox, ["clBuildProgram", "clCreateKernel"]), [1, 1]);
        // With no log to write, calls jump past the hooks that are on standby.
        let sandbox = sandbox.unset("CLSHIM_LOG");
        for (case, builds) in [("use_first", 1), ("use_both", 2), ("use_first", 2)] {
            sandbox.run("deferred", &[case]).passes();
            assert_eq!(calls(&sandbox, ["clBuildProgram"]), [builds]);
        }
    }
}

#[test]
fn a_layer_defers_too() {
    let sandbox = logged(Sandbox::new(Deployment::Layer).driver(POCL));
    assert_eq!(starts(&sandbox, ["use_first", "use_both", "use_first"]), [0, 1, 0]);
}

#[test]
fn the_setting_turns_it_off() {
    let sandbox = on("adreno");
    assert_eq!(starts(&sandbox, ["use_first"; 2]), [0, 1]);
    assert_eq!(starts(&sandbox.env("CLSHIM_DEFER", "off"), ["use_first"]), [0]);
}

#[test]
fn each_application_has_its_own_history() {
    let sandbox = on("adreno");
    assert_eq!(starts(&sandbox, ["use_both"]), [0]);
    fs::copy(sandbox.program("deferred"), sandbox.path("other")).unwrap();
    let other = || deferred(&Outcome::of(sandbox.command("./other").arg("use_first")).succeeds());
    assert_eq!([other(), other(), starts(&sandbox, ["use_first"])[0]], [0, 1, 0]);
}

#[test]
fn a_program_that_is_needed_is_built_once_and_with_room_for_a_compiler() {
    // With its cache off, PoCL runs Clang for each build.
    let sandbox = on("adreno").unset("ADRENO_PLATFORM_NAME").env("POCL_KERNEL_CACHE", "0");
    starts(&sandbox, ["look_up"]);
    let sandbox = sandbox.env("DRIVER_TRACE", "trace");
    assert_eq!(starts(&sandbox, ["race_on_small_stacks"]), [2]);
    assert_eq!(calls(&sandbox, ["clBuildProgram"]), [1]);
}

#[test]
fn a_late_failure_is_a_clean_error() {
    let sandbox = on("fickle").unset("ADRENO_PLATFORM_NAME");
    starts(&sandbox, ["use_first"]);
    let sandbox = sandbox.unset("CLSHIM_LOG");
    sandbox.run("deferred", &["fail_late"]).logs_once("has been built on this driver before, but fails now");
    assert_eq!(starts(&sandbox.env("CLSHIM_LOG", "debug"), ["use_first"]), [0]);
}

#[test]
fn a_deferred_kernel_goes_into_the_drivers_command_buffer_and_into_an_emulated_one() {
    for sandbox in [logged(Sandbox::new(Deployment::Linked).driver(POCL)), on("adreno_2_0")] {
        let sandbox = sandbox.env("ADRENO_HIDE_EXTENSIONS", "cl_khr_command_buffer");
        assert_eq!(starts(&sandbox, ["use_first", "record_commands"]), [0, 1]);
    }
}

#[test]
fn nothing_is_deferred_where_a_kernel_could_go_around_us() {
    let found = |sandbox: &Sandbox, case| {
        let outcome = sandbox.run("deferred", &[case]).succeeds();
        (deferred(&outcome), outcome.stdout)
    };
    let early = on("fickle").env("TEST_LOOK_UP_FIRST", "1");
    assert_eq!([(); 2].map(|()| found(&early, "use_first")), [(); 2].map(|()| (0, "found\n".into())));
    let late = on("fickle");
    assert_eq!([(); 2].map(|()| found(&late, "look_up")), [(); 2].map(|()| (0, "found\n".into())));
    // An application that has never done so before asks while there are stand-ins.
    let sudden = on("fickle");
    starts(&sudden, ["use_first"]);
    assert_eq!(
        [(); 2].map(|()| found(&sudden, "look_up")),
        [(1, "withheld\n".into()), (0, "found\n".into())]
    );

    let beside_a_loader = logged(Sandbox::new(Deployment::Private).driver(driver("adreno")));
    let loaders = format!("{}:{}", test_support::library().display(), ocl_icd().display());
    assert_eq!(starts(&beside_a_loader.env("LD_PRELOAD", loaders), ["use_first"; 2]), [0, 0]);
}

#[test]
fn a_program_whose_header_may_be_temporary_does_not_wait() {
    let sandbox = on("adreno");
    let header = sandbox.path("header.h");
    fs::write(&header, "// Just written.\n").unwrap();
    assert_eq!(
        starts(&sandbox.env("TEST_PREAMBLE", format!("#include {header:?}")), ["use_first"; 2]),
        [0, 0]
    );
}

#[test]
fn a_question_that_only_the_driver_can_answer_counts_as_a_use() {
    for case in ["count_references", "ask_for_binaries"] {
        assert_eq!(starts(&on("adreno"), [case; 2]), [0, 1]);
    }
}

#[test]
fn a_late_build_survives_a_variable_that_is_no_compilers_option() {
    let sandbox = on("adreno").unset("ADRENO_PLATFORM_NAME").env("POCL_EXTRA_BUILD_FLAGS", "-DEXTRA");
    assert_eq!(starts(&sandbox, ["use_first", "set_a_variable"]), [0, 1]);
}

#[test]
fn a_late_build_works_while_the_linker_is_locked() {
    let sandbox = on("adreno").env("TEST_PLUGIN", test_support::shared_object("calls_back_at_load"));
    assert_eq!(starts(&sandbox, ["use_first", "use_in_a_constructor"]), [0, 1]);
}

#[test]
fn a_loader_that_is_opened_after_the_builds_stops_later_starts_from_deferring() {
    let sandbox = on("adreno").env("TEST_PLUGIN", ocl_icd());
    assert_eq!(starts(&sandbox, ["open_plugin", "use_first"]), [0, 0]);
}

#[test]
fn a_link_that_hits_needs_no_compilation() {
    let sandbox = on("adreno").env("DRIVER_TRACE", "trace");
    for expected in [[2, 1], [0, 0]] {
        sandbox.run("programs", &["linking", "global"]).succeeds();
        assert_eq!(calls(&sandbox, ["clCompileProgram", "clLinkProgram"]), expected);
    }
}

#[test]
fn random_calls_get_the_same_answers_with_every_prediction_wrong() {
    let routes = Sandbox::each_route().into_iter().chain(Sandbox::each_route());
    for (seed, route) in routes.enumerate() {
        // PoCL's programs are built from source when they are needed, and the other's are loaded.
        let sandbox = logged(if seed < 3 { route.driver(POCL) } else { route.driver(driver("adreno")) });
        let seed = seed.to_string();
        let sandbox = sandbox.unset("CLSHIM_LOG");
        let warm_up = |folder| {
            Outcome::of(
                sandbox.command(sandbox.program("program_model")).arg(&seed).env("CLSHIM_CACHE", folder),
            )
            .succeeds()
        };
        warm_up("quiet");
        warm_up("logged");
        let run = |sandbox: &Sandbox| sandbox.run("program_model", &[&seed, "400"]).succeeds();
        let sandbox = sandbox.env("CLSHIM_CACHE", "quiet");
        let quiet = run(&sandbox);
        let sandbox = sandbox.env("CLSHIM_CACHE", "logged").env("CLSHIM_LOG", "debug");
        let waiting = run(&sandbox);
        assert!(deferred(&waiting) >= 25 && waiting.stderr.contains("needed after all"), "{waiting}");
        let sandbox = sandbox.env("CLSHIM_DEFER", "off");
        let loaded = run(&sandbox);
        let plain = run(&sandbox.env("CLSHIM_CACHE", "off").env("CLSHIM_REPAIR", "off"));
        for other in [&quiet, &waiting, &loaded] {
            other
                .stdout
                .lines()
                .zip(plain.stdout.lines())
                .for_each(|(line, expected)| assert_eq!(line, expected));
            assert_eq!(other.stdout.lines().count(), 3 * 401);
        }
    }
}
