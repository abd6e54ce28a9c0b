//! Builds that end the process in Clspv.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, SystemTime};

use test_support::{Deployment, Outcome, Sandbox};

use crate::builds::{case, clspv_tools, compiled, each, expected, on_clspv, run, with_clspv};

const GOOD: &str = "kernel void k(global int *out) { *out = 1; }";
/// No rewrite can cure this.
const CRASHES: &str = "#pragma clang __debug crash\nkernel void k(global int *out) { *out = 1; }";
const REFUSED: &str = "failed for crashes\n";

/// How many starts die, and what the first one to survive prints.
fn until_survival(start: impl Fn() -> Outcome) -> (usize, String) {
    let survivor = (0..8).map(|deaths| (deaths, start())).find(|(_, outcome)| outcome.status.success());
    survivor.map(|(deaths, outcome)| (deaths, outcome.stdout)).expect("it dies for ever")
}

fn counts(sandbox: &Sandbox) -> Vec<PathBuf> {
    let files = fs::read_dir(sandbox.path("cache/clshim")).unwrap().map(|entry| entry.unwrap().path());
    files.filter(|path| path.extension().unwrap() == "cltry").collect()
}

/// Ends the process inside the build through no fault of the source, as a kill would.
fn die_in(sandbox: Sandbox, kernel: &Path) -> Sandbox {
    let sandbox = sandbox.env("ANGLE_TOOLS", "/nowhere");
    assert_eq!(run(&sandbox, kernel, "").status.code(), Some(1));
    sandbox.env("ANGLE_TOOLS", clspv_tools())
}

#[test]
fn after_three_deaths_the_build_fails_cleanly_until_the_verdict_expires() {
    let sandbox = with_clspv(Sandbox::new(Deployment::Icd));
    let start = || sandbox.run("build_each", &["build", CRASHES]);
    assert_eq!(until_survival(start), (3, REFUSED.into()));
    sandbox.run("build_each", &["build", GOOD]).prints("built\n");
    let [count] = &counts(&sandbox)[..] else { panic!("{:?}", counts(&sandbox)) };
    File::open(count).unwrap().set_modified(SystemTime::now() - Duration::from_hours(8 * 24)).unwrap();
    assert_eq!(until_survival(start), (1, REFUSED.into()));
}

#[test]
fn an_exit_counts_too_and_so_do_callbacks_and_links_without_a_cache() {
    let sandbox = on_clspv().env("TEST_LINK_OPTIONS", "-arch=none");
    let (deaths, output) = until_survival(|| run(&sandbox, &case("keep/keep_table"), "-arch=none"));
    assert!(
        deaths == 3 && output.starts_with("error -11\n") && output.contains("3 times in a row"),
        "{output}"
    );
    for arguments in [["callback", CRASHES], ["link", GOOD]] {
        assert_eq!(until_survival(|| sandbox.run("build_each", &arguments)), (3, REFUSED.into()));
    }
}

#[test]
fn a_success_clears_the_count() {
    let (mut sandbox, case) = (on_clspv(), case("keep/keep_table"));
    for _ in 0..2 {
        sandbox = die_in(die_in(sandbox, &case), &case);
        assert_eq!(run(&sandbox, &case, "").logs_once("2 of 3"), expected(&case));
        assert!(counts(&sandbox).is_empty());
    }
}

#[test]
fn the_start_after_a_death_tries_every_rewrite_and_later_ones_remember() {
    let sandbox = on_clspv();
    let (kernel, text) = (
        sandbox.path("kernel.cl"),
        "typedef struct { uint a; } S; kernel void run(global uint *in, global S *out) { out[get_global_id(0)].a = 7; }",
    );
    fs::write(&kernel, text).unwrap();
    run(&sandbox, &kernel, "").prints(&each(7));
    assert_eq!(compiled(&sandbox, "source"), [text]);
    let sandbox = die_in(sandbox, &kernel);
    for _ in 0..2 {
        assert_eq!(run(&sandbox, &kernel, "").succeeds().stdout, each(7));
        assert!(!compiled(&sandbox, "source")[0].contains("].a"));
        assert_eq!(compiled(&sandbox, "options"), ["-inline-entry-points"]);
    }
}

#[test]
fn a_good_build_is_not_condemned_with_a_bad_one_on_another_thread() {
    let sandbox = on_clspv();
    let outcome = until_survival(|| sandbox.run("build_each", &["build", CRASHES, GOOD]));
    assert_eq!(outcome, (3, format!("{REFUSED}built\n")));
}

#[test]
fn builds_that_are_under_way_in_other_processes_are_no_deaths() {
    let sandbox = on_clspv();
    thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| sandbox.run("build_each", &["build", GOOD]).prints("built\n"));
        }
    });
    assert!(counts(&sandbox).is_empty());
}
