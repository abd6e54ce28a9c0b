//! Calls that a driver lacks. `command_buffers` has that extension.

use std::fs;

use test_drivers::FUNCTIONS;
use test_support::{Deployment, POCL, Sandbox, driver, root};

/// Passed through, wrapped, and wrapped under another loader.
pub fn each_way(name: &str) -> impl Iterator<Item = Sandbox> {
    let ways = [Deployment::Linked, Deployment::Linked, Deployment::Icd].map(Sandbox::new);
    let [plain, wrapped, icd] = ways.map(|sandbox| sandbox.driver(driver(name)));
    [plain, wrapped.wrapped(), icd].into_iter()
}

const CUT_DOWN: [&str; 4] = ["adreno_1_1", "adreno_1_2", "adreno_2_0", "adreno_no_deprecated"];

fn agrees_with_pocl(program: &str, case: &str, drivers: &[&str]) {
    let expected = Sandbox::new(Deployment::OclIcd).driver(POCL).run(program, &[case]).passes();
    assert!(!expected.is_empty());
    for sandbox in drivers.iter().flat_map(|name| each_way(name)) {
        sandbox.run(program, &[case]).prints(&expected);
    }
}

macro_rules! agree_with_pocl {
    ($($case:ident),*) => {
        mod agrees_with_pocl_on {$(
            #[test]
            fn $case() {
                super::agrees_with_pocl("backfill_calls", stringify!($case), &super::CUT_DOWN);
            }
        )*}
    };
}

agree_with_pocl!(buffers, images, queues, samplers, clones, markers, fills, devices);

#[test]
fn a_clone_has_its_shared_memory() {
    agrees_with_pocl("backfill_calls", "svm_clones", &["adreno_2_0"]);
}

#[test]
fn a_clone_has_its_null_buffers() {
    for sandbox in each_way("adreno_2_0") {
        sandbox.run("backfill_calls", &["null_buffers"]).passes();
    }
}

#[test]
fn dropped_tasks_and_waits_follow_the_specification() {
    for sandbox in each_way("adreno_no_deprecated") {
        sandbox.run("backfill_calls", &["tasks_and_waits"]).passes();
    }
}

#[test]
fn what_cannot_be_emulated_is_refused_and_the_version_stays() {
    for sandbox in each_way("adreno_1_1") {
        sandbox.env("CLSHIM_LOG", "off").run("backfill_calls", &["refusals_on_1_1"]).prints("OpenCL 1.1\n");
    }
}

#[test]
fn a_program_that_binds_all_of_3_0_starts_on_2_0_only_through_clshim() {
    let source = fs::read_to_string(root().join("tests/programs/links_all_of_3_0.c")).unwrap();
    for function in
        FUNCTIONS.iter().filter(|function| !function.is_extension() && function.node <= Some((3, 0)))
    {
        assert!(source.contains(&format!(" {},", function.name)), "{}", function.name);
    }
    let bare = Sandbox::new(Deployment::Bare).driver(driver("adreno_2_0")).run("links_all_of_3_0", &[]);
    assert!(!bare.status.success() && bare.stderr.contains("undefined symbol: cl"), "{bare}");
    for sandbox in Sandbox::each_deployment() {
        sandbox.driver(driver("adreno_2_0")).run("links_all_of_3_0", &[]).prints("OpenCL 2.0: 42\n");
    }
}

/// Runs a program, and returns what it printed and the calls that reached the driver.
fn traced(sandbox: Sandbox, program: &str, args: &[&str]) -> (String, Vec<String>) {
    let trace = sandbox.path("trace");
    let sandbox = sandbox.env("DRIVER_TRACE", &trace);
    let output = sandbox.run(program, args).passes();
    (output, fs::read_to_string(trace).unwrap().lines().map(String::from).collect())
}

#[test]
fn the_drivers_own_function_wins_unless_it_is_newer_than_the_platform() {
    for (version, is_used) in [("3.0", true), ("2.0", false)] {
        for sandbox in each_way("adreno") {
            let (_, calls) = traced(sandbox.env("ADRENO_VERSION", version), "links_all_of_3_0", &[]);
            for name in ["clCreateBufferWithProperties", "clCloneKernel"] {
                assert_eq!(calls.iter().any(|call| call == name), is_used, "{name} on {version}");
            }
        }
    }
}

#[test]
fn twins_stand_in_for_each_other() {
    let answers = [
        ("clCreateCommandQueueWithProperties", 2),
        ("clCreateProgramWithIL", 2),
        ("clGetKernelSubGroupInfo", 4),
        ("clGetKernelSuggestedLocalWorkSize", 8),
    ];
    for (core, answer) in answers {
        let extension = &*format!("{core}KHR");
        let by_core = each_way("adreno_twins")
            .map(|s| (s.env("ADRENO_PLATFORM_VERSION", "OpenCL 3.1"), extension, core));
        // The system's loader may be too old to export the core function.
        let by_extension = each_way("adreno_twins")
            .filter(|sandbox| sandbox.deployment != Deployment::Icd)
            .map(|s| (s.env("ADRENO_VERSION", "1.2").env("TWINS_BY_EXTENSION", "1"), core, extension));
        for (sandbox, called, reached) in by_core.chain(by_extension) {
            let (output, calls) = traced(sandbox, "backfill_twins", &[called]);
            assert_eq!(output, format!("error 0, answer {answer}\n"), "{called}");
            let was_called = |name| calls.iter().any(|call| call == name);
            assert!(was_called(reached) && !was_called(called), "{called}: {calls:?}");
        }
    }
}

#[test]
fn the_queue_extension_works_on_a_driver_with_neither_twin() {
    for sandbox in each_way("adreno_1_2") {
        sandbox
            .run("backfill_twins", &["clCreateCommandQueueWithPropertiesKHR"])
            .prints("error 0, answer 2\n");
    }
}

#[test]
fn a_contexts_destructors_run_when_its_last_object_goes() {
    agrees_with_pocl("backfill_destructors", "after_the_last_object", &CUT_DOWN[..3]);
    agrees_with_pocl("backfill_destructors", "after_real_work", &["adreno_2_0"]);
}

#[test]
fn destructors_are_refused_where_the_end_of_a_context_cannot_be_seen() {
    for sandbox in each_way("adreno_uncounted") {
        sandbox
            .run("backfill_destructors", &["refused"])
            .logs_once("clSetContextDestructorCallback is not available");
    }
}

#[test]
fn each_driver_is_filled_in_on_its_own() {
    // The program takes the first platform, which is passed through in one order and wrapped in the other.
    let (old, pocl) = (driver("adreno_1_2"), POCL.into());
    for (drivers, output) in [([&old, &pocl], "OpenCL 1.2: 42\n"), ([&pocl, &old], "OpenCL 3.0: 42\n")] {
        let sandbox = drivers.into_iter().fold(Sandbox::new(Deployment::Linked), Sandbox::driver);
        sandbox.env("OCL_ICD_PLATFORM_SORT", "none").run("links_all_of_3_0", &[]).prints(output);
    }
}
