//! The program cache among the ways of real drivers.

use std::fs;

use test_support::{Deployment, POCL, RUSTICL, Sandbox, driver};

use crate::cache::{KERNEL, files, hits, logged, misses_then_hits, on, start, start_with};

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
    let sandbox = on("adreno").env("POCL_DEVICES", "pthread basic");
    let twice = |sandbox: &Sandbox, space| {
        [(); 2].map(|()| hits(&sandbox.run("programs", &["two_devices", space]).succeeds()))
    };
    // PoCL would compile each kernel for every device, whichever it was launched on.
    assert_eq!(twice(&sandbox, "global"), [0, 0]);
    let sandbox = sandbox.env("ADRENO_PLATFORM_VERSION", "OpenCL 3.0 Other");
    assert_eq!(["global", "constant"].map(|space| twice(&sandbox, space)), [[0, 1]; 2]);
}

#[test]
fn a_kernel_that_is_not_launched_gets_no_chance_to_crash_pocl() {
    for own_cache in ["1", "0"] {
        let sandbox = on_real(POCL, RECURSIVE).env("POCL_KERNEL_CACHE", own_cache);
        assert!(!start(&sandbox));
        assert!(!start(&sandbox.env("TEST_ALSO_MAKE", "unused")));
    }
    // 7.1 refuses recursion, but crashes on an endless loop with a barrier.
    let sandbox = on("adreno").env("ADRENO_PLATFORM_VERSION", "OpenCL 3.0 PoCL 7.1");
    fs::write(sandbox.path("kernel.cl"), [KERNEL, RECURSIVE].concat()).unwrap();
    assert!(!start(&sandbox));
}

#[test]
fn a_long_name_gets_no_chance_to_crash_nvidias_driver() {
    let sandbox = on("fickle").env("ADRENO_PLATFORM_NAME", "NVIDIA CUDA");
    misses_then_hits(&sandbox);
    // The PoCL beneath cannot run a kernel with such a name, but has an argument's in its binary too.
    fs::write(sandbox.path("kernel.cl"), KERNEL.replace("*in", &format!("*{}", "n".repeat(256)))).unwrap();
    let sandbox = sandbox.env("FICKLE", "crash-listing").env("ADRENO_PLATFORM_VERSION", "OpenCL 3.0 CUDA");
    assert_eq!([start(&sandbox), start(&sandbox)], [false; 2]);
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
fn a_kernel_that_is_not_made_gets_no_chance_to_crash_rusticl() {
    let sandbox = on_real(RUSTICL, RECURSIVE);
    assert!(!start(&sandbox) && files(&sandbox).is_empty());
}

#[test]
fn on_other_drivers_a_program_is_saved_with_its_unused_kernels() {
    let sandbox = on("adreno").env("ADRENO_PLATFORM_VERSION", "OpenCL 3.0 Other");
    fs::write(sandbox.path("kernel.cl"), [KERNEL, "kernel void other(global int *a) { a[0] = 1; }"].concat())
        .unwrap();
    misses_then_hits(&sandbox);
}

#[test]
fn a_binary_that_is_stale_in_rusticls_own_cache_goes_when_that_is_cleared() {
    let sandbox = on_real(RUSTICL, "");
    let header = sandbox.path("n.h");
    fs::write(sandbox.path("kernel.cl"), format!("#include {header:?}\n{KERNEL}")).unwrap();
    for value in [1, 2] {
        fs::write(&header, format!("#define N {value}\n")).unwrap();
        start_with(&sandbox, "", 1);
    }
    assert!(files(&sandbox).is_empty());
    fs::remove_dir_all(sandbox.path("cache/mesa_shader_cache")).unwrap();
    start_with(&sandbox, "", 2);
}

#[test]
fn the_contexts_callback_hears_of_the_applications_errors_and_not_of_ours() {
    // Under this name it is asked about an argument too many.
    for route in Sandbox::each_route() {
        let sandbox = logged(route.driver(driver("fickle"))).env("ADRENO_PLATFORM_NAME", "Intel");
        let outcome = sandbox.run("programs", &["notices", "global"]).succeeds();
        assert!(outcome.stderr.contains("cache: saved"), "{outcome}");
    }
}
