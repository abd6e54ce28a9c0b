//! Threads, processes, copies of the library, and drivers that fail.

use std::fs;

use test_support::{Deployment, Sandbox, cases, driver, library, ocl_icd};

use crate::opening::through;

#[test]
fn eight_threads_make_ten_million_calls_in_flat_memory() {
    let late = Sandbox::new(Deployment::Icd).env("MOCK_CALLBACKS", "late");
    for sandbox in [late, Sandbox::new(Deployment::Linked).wrapped()] {
        sandbox.driver(driver("mock")).run("stress", &["10000000", "flat"]).passes();
    }
}

#[test]
fn eight_threads_share_a_driver_that_is_passed_through_or_routed() {
    let routed = Sandbox::new(Deployment::Linked).driver(driver("mock_icd")).driver(driver("null"));
    for sandbox in [routed, Sandbox::new(Deployment::Linked).driver(driver("mock"))] {
        sandbox.env("MOCK_CALLBACKS", "late").run("stress", &["1000000", "flat"]).passes();
    }
}

#[test]
fn valgrind_finds_no_error_and_no_leak() {
    let valgrind = [
        "valgrind",
        "--quiet",
        "--error-exitcode=1",
        "--fair-sched=yes",
        "--leak-check=full",
        "--show-leak-kinds=definite,indirect",
        "--errors-for-leak-kinds=definite,indirect",
    ];
    for sandbox in Sandbox::each_route() {
        sandbox
            .driver(driver("mock"))
            .env("MOCK_CALLBACKS", "late")
            .under(&valgrind)
            .run("stress", &["20000"])
            .passes();
    }
}

#[test]
fn many_threads_make_their_first_call_at_once() {
    for sandbox in Sandbox::each_loader().chain([Sandbox::new(Deployment::Linked).wrapped()]) {
        let sandbox = sandbox.driver(driver("mock")).driver(driver("mock_icd"));
        (0..20).for_each(|_| _ = sandbox.run("process", &["first_call_at_once"]).passes());
    }
}

#[test]
fn the_library_may_be_opened_and_closed_again_and_again() {
    for sandbox in [Sandbox::new(Deployment::Private), Sandbox::new(Deployment::Private).wrapped()] {
        through(&sandbox.driver(driver("mock")).env("REOPEN", "2000"), &[&library()]).prints("mock;\n");
    }
}

#[test]
fn two_copies_may_serve_one_driver() {
    for sandbox in [Sandbox::new(Deployment::Private), Sandbox::new(Deployment::Private).wrapped()] {
        let copy = sandbox.copy(library(), "copy");
        let sandbox = sandbox.driver(driver("adreno")).env("ADRENO_PLATFORM_NAME", "Snapdragon");
        through(&sandbox, &[&library(), &copy]).prints("Snapdragon;\nSnapdragon;\n");
    }
}

#[test]
fn a_second_copy_keeps_to_itself_beside_a_preloaded_one() {
    let sandbox = Sandbox::new(Deployment::Preload).wrapped().driver(driver("mock"));
    let copy = sandbox.copy(library(), "copy");
    through(&sandbox, &[&copy, &library()]).prints("mock;\nmock;\n");
}

#[test]
fn one_copy_may_be_both_preloaded_and_registered() {
    let sandbox =
        Sandbox::new(Deployment::Preload).vendor("clshim", library()).vendor("mock", driver("mock"));
    sandbox.run("platforms", &["use"]).prints("mock\n");
    through(&sandbox, &[&ocl_icd(), &library()]).prints("mock;\nmock;\n");
}

mod icd_2_driver_is_shared_with {
    use super::*;

    fn run(case: &str) {
        for sandbox in [Sandbox::new(Deployment::Linked), Sandbox::new(Deployment::Linked).wrapped()] {
            sandbox.driver(driver("mock_icd2")).run("process", &[case]).passes();
        }
        let routed =
            Sandbox::new(Deployment::Linked).vendor("a", driver("mock_icd2")).vendor("b", driver("null"));
        routed.env("SHARED_DRIVER", driver("mock_icd2")).run("process", &[case]).passes();
    }

    cases!(run: another_loader_first another_loader_second);
}

fn on_a_driver_without_locks(case: &str) {
    for sandbox in [Sandbox::new(Deployment::OclIcd)].into_iter().chain(Sandbox::each_route()) {
        sandbox.driver(driver("null")).run("process", &[case]).passes();
    }
}

cases!(on_a_driver_without_locks: fork_while_busy exit_while_busy);
cases!(on_a_driver_without_locks: one_makes_another_releases bursts_beside_idle_threads);

fn on_real_kernels(case: &str) {
    for sandbox in Sandbox::each_route() {
        sandbox.driver(driver("adreno")).run("process", &[case]).passes();
    }
}

cases!(on_real_kernels: fork_before_the_first_call exit_with_work_queued);

#[test]
fn objects_may_be_released_as_threads_and_the_process_end() {
    for sandbox in Sandbox::each_route() {
        sandbox.driver(driver("mock")).run("process", &["calls_from_destructors"]).prints("cleaned up\n");
    }
}

#[test]
fn releases_after_a_drivers_teardown_are_ignored_where_its_row_says_so() {
    for sandbox in Sandbox::each_route() {
        let [known, unknown] = ["clvk", "other"].map(|name| sandbox.copy(driver("mock_icd"), name));
        let sandbox = sandbox.env("MOCK_TEARS_DOWN", "1").env("CLSHIM_DRIVER", known);
        sandbox.run("process", &["releases_after_teardown"]).prints("released\n");
        let outcome = sandbox.env("CLSHIM_DRIVER", unknown).run("process", &["releases_after_teardown"]);
        assert!(outcome.stderr.contains("came after its teardown"), "{outcome}");
    }
}

#[test]
fn a_lack_of_memory_for_wrappers_is_an_error_that_passes() {
    for sandbox in [Sandbox::new(Deployment::Linked).wrapped(), Sandbox::new(Deployment::Icd)] {
        sandbox.driver(driver("null")).run("low_memory", &[]).passes();
    }
}

/// Fails every call to the driver in turn, the program's and our own alike.
fn fail_each_call(new: impl Fn() -> Sandbox) {
    let traced = new().env("DRIVER_TRACE", "trace");
    traced.run("faults", &[]).prints("right\n");
    let trace = fs::read_to_string(traced.path("trace")).unwrap();
    let mut errors = 0;
    for (number, name) in (1..).zip(trace.lines()) {
        let outcome = new().env("DRIVER_FAIL", format!("{number}")).run("faults", &[]);
        assert!(outcome.status.success() && !outcome.stderr.contains("panicked"), "{name} failed\n{outcome}");
        errors += usize::from(outcome.stdout.starts_with("error"));
    }
    assert!(errors > 20, "the driver did not fail");
}

#[test]
fn any_driver_call_may_fail() {
    for mock in ["mock", "mock_icd"] {
        fail_each_call(|| Sandbox::new(Deployment::Linked).driver(driver(mock)));
        fail_each_call(|| Sandbox::new(Deployment::Linked).driver(driver(mock)).wrapped());
    }
    fail_each_call(|| {
        Sandbox::new(Deployment::Icd).driver(driver("mock")).env("MOCK_COMMAND_BUFFER", "0.9.0")
    });
}
