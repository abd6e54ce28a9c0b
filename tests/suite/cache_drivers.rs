//! The program cache among the ways of real drivers.

use std::fs;

use test_support::{Deployment, POCL, RUSTICL, Sandbox, driver};

use crate::builds::{each, run};
use crate::cache::{ADRENO, KERNEL, files, hits, logged, misses_then_hits, on, start, start_with};

/// Each driver accepts it in the build, and crashes when it compiles it.
const RECURSIVE: &str = "int f(int x) { return x < 2 ? x : f(x - 1) + f(x - 2); }
    kernel void unused(global int *a) { a[0] = f(a[1]); }";

fn on_real(name: &str, more_source: &str) -> Sandbox {
    let sandbox = logged(Sandbox::new(Deployment::Linked).driver(name));
    fs::write(sandbox.path("kernel.cl"), [KERNEL, more_source].concat()).unwrap();
    sandbox
}

#[test]
fn saving_and_loading_are_invisible_on_rusticl() {
    let (bare, sandbox) = (Sandbox::new(Deployment::OclIcd), Sandbox::new(Deployment::Linked));
    let (bare, sandbox) = (bare.driver(RUSTICL), sandbox.driver(RUSTICL));
    for case in ["queries", "save_and_rebuild"] {
        let expected = bare.run("programs", &[case, "global"]).passes();
        (0..2).for_each(|_| sandbox.run("programs", &[case, "global"]).prints(&expected));
    }
    assert!(!files(&sandbox).is_empty());
}

#[test]
fn several_devices_share_an_entry_and_can_be_rebuilt_one_by_one() {
    let sandbox = on("adreno").env("POCL_DEVICES", "pthread basic").unset("ADRENO_PLATFORM_NAME");
    let twice = |sandbox: &Sandbox, space| {
        [(); 2].map(|()| hits(&sandbox.run("programs", &["two_devices", space]).succeeds()))
    };
    // PoCL would compile each kernel for every device, whichever it was launched on.
    assert_eq!([twice(&sandbox, "global"), twice(&sandbox, "global")], [[0, 0]; 2]);
    let sandbox = sandbox.env("ADRENO_PLATFORM_NAME", ADRENO);
    assert_eq!(["global", "constant"].map(|space| twice(&sandbox, space)), [[0, 1]; 2]);
}

#[test]
fn a_program_can_be_rebuilt_as_soon_as_a_slow_driver_has_let_go_of_its_kernels() {
    for (case, space) in [("rebuild", "global"), ("rebuild", "constant"), ("two_devices", "global")] {
        let sandbox = on("fickle").env("FICKLE", "cling").env("POCL_DEVICES", "pthread basic");
        let [_, warm] = [(); 2].map(|()| sandbox.run("programs", &[case, space]).succeeds());
        assert!(hits(&warm) > 0, "{warm}");
    }
}

#[test]
fn a_kernel_that_is_not_launched_gets_no_chance_to_crash_pocl_or_a_driver_with_no_row() {
    let unknown = on_real(driver("adreno").to_str().unwrap(), RECURSIVE)
        .env("ADRENO_PLATFORM_NAME", "Other")
        .env("ADRENO_PLATFORM_VERSION", "OpenCL 3.0 Other");
    for sandbox in [on_real(POCL, RECURSIVE), unknown] {
        let sandbox = sandbox.env("TEST_ALSO_MAKE", "unused");
        assert_eq!([(); 3].map(|()| start(&sandbox)), [false; 3]);
    }
}

#[test]
fn pocl_hits_from_the_third_start() {
    let sandbox = on_real(POCL, "");
    assert_eq!([(); 3].map(|()| start(&sandbox)), [false, false, true]);
}

#[test]
fn binaries_that_the_application_has_fetched_itself_need_no_launch() {
    let sandbox = on_real(POCL, "").env("CLSHIM_DEFER", "off");
    let saves = [(); 2].map(|()| {
        _ = fs::remove_file(sandbox.path("binary"));
        sandbox.run("program_model", &["0"]).succeeds().stderr.matches("cache: saved").count()
    });
    assert_eq!(saves, [0, 1]);
}

#[test]
fn the_driver_works_only_inside_the_applications_own_builds_and_kernel_creations() {
    for name in [ADRENO, "ARM Platform", "Portable Computing Language", "Other"] {
        for route in Sandbox::each_route() {
            let sandbox = logged(route.driver(driver("fickle"))).env("FICKLE", "strict");
            let sandbox =
                sandbox.env("ADRENO_PLATFORM_NAME", name).env("ADRENO_PLATFORM_VERSION", "OpenCL 3.0");
            let starts =
                ["first", "first", "second"].map(|kernel| sandbox.run("announced", &[kernel]).succeeds());
            assert!(hits(&starts[2]) >= 3, "{}", starts[2]);
        }
    }
    // The driver is as strict as it says.
    assert!(!on("fickle").env("FICKLE", "strict").run("saxpy", &[]).status.success());
}

#[test]
fn ordinary_ways_to_end_or_to_wait_are_safe_at_every_start() {
    for case in ["clean_up_at_exit", "exit_beside_a_wait", "small_stack", "build_on_a_small_stack"] {
        // A cache of its own makes PoCL compile in the fetch.
        let sandbox = on_real(POCL, "");
        let own_cache = sandbox.path("pocl");
        let sandbox = sandbox.env("POCL_CACHE_DIR", own_cache);
        assert_eq!([(); 3].map(|()| hits(&sandbox.run("hazards", &[case]).succeeds())), [0, 0, 1]);
    }
}

#[test]
fn a_kernel_that_no_earlier_start_made_answers_as_from_source() {
    let uncached = on("fickle").env("CLSHIM_CACHE", "off");
    let sandbox = on("fickle");
    for (kernel, expected_hits, is_built_again) in
        [("first", 0, false), ("second", 1, true), ("second", 1, false)]
    {
        let outcome = sandbox.run("two_kernels", &[kernel]).succeeds();
        assert_eq!(outcome.stdout, uncached.run("two_kernels", &[kernel]).succeeds().stdout);
        assert_eq!(
            (hits(&outcome), outcome.stderr.contains("is built again")),
            (expected_hits, is_built_again)
        );
    }
}

#[test]
fn kernels_come_in_the_order_of_the_real_build() {
    for first in ["all", "first"] {
        let expected = on("fickle").env("CLSHIM_CACHE", "off").run("two_kernels", &["all"]).succeeds().stdout;
        let sandbox = on("fickle").env("FICKLE", "shuffle");
        sandbox.run("two_kernels", &[first]).succeeds();
        let outcome = sandbox.run("two_kernels", &["all"]).succeeds();
        assert_eq!((hits(&outcome), outcome.stdout), (1, expected));
    }
}

#[test]
fn where_a_driver_compiles_in_create_kernel_the_entry_is_saved_again_for_each_new_kernel() {
    let sandbox = on("fickle").env("ADRENO_PLATFORM_NAME", "ARM Platform");
    let starts = ["first", "first", "second", "all"].map(|kernel| {
        let outcome = sandbox.run("two_kernels", &[kernel]).succeeds();
        (hits(&outcome), outcome.stderr.matches("cache: saved").count())
    });
    assert_eq!(starts, [(0, 2), (1, 0), (1, 1), (1, 0)]);
}

#[test]
fn nvidias_driver_is_never_asked_to_list_kernels() {
    misses_then_hits(&on("fickle").env("ADRENO_PLATFORM_NAME", "NVIDIA CUDA").env("FICKLE", "crash-listing"));
}

#[test]
fn rusticl_hits_in_whatever_order_it_lists_the_kernels() {
    // Two kernels come in the same order half of the time.
    for _ in 0..6 {
        let sandbox = on_real(RUSTICL, "kernel void other(global int *a) { a[0] = 1; }");
        misses_then_hits(&sandbox.env("TEST_ALSO_MAKE", "other"));
    }
}

#[test]
fn on_rusticl_a_program_is_cached_with_a_kernel_that_would_crash_it() {
    misses_then_hits(&on_real(RUSTICL, RECURSIVE));
}

#[test]
fn a_binary_that_is_stale_in_rusticls_own_cache_goes_when_that_is_cleared() {
    let goes_stale = |sandbox: &Sandbox| {
        let (kernel, header) = (sandbox.path("kernel.cl"), sandbox.path("n.h"));
        fs::write(&kernel, format!("#include {header:?}\n{KERNEL}")).unwrap();
        fs::write(&header, "#define N 1\n").unwrap();
        start_with(sandbox, "", 1);
        fs::write(&header, "#define N 2\n").unwrap();
        let second = run(sandbox, &kernel, "").succeeds();
        assert_eq!(hits(&second), 0, "{second}");
        second.stdout == each(1)
    };
    // Mesa queues the writes to its cache, and drops those that are left at exit.
    let sandbox = (0..30).map(|_| on_real(RUSTICL, "")).find(goes_stale).expect("rusticl never went stale");
    fs::remove_dir_all(sandbox.path("cache/mesa_shader_cache")).unwrap();
    start_with(&sandbox, "", 2);
}

#[test]
fn the_contexts_callback_hears_of_the_applications_errors_and_not_of_ours() {
    for route in Sandbox::each_route() {
        let sandbox = logged(route.driver(driver("fickle")));
        let outcome = sandbox.run("programs", &["notices", "global"]).succeeds();
        assert!(outcome.stderr.contains("cache: saved"), "{outcome}");
    }
}
