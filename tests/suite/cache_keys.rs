//! Each change that must keep the program cache from serving an old binary.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use test_support::{Deployment, Sandbox, driver, shared_object};

use crate::cache::{KERNEL, files, hits, logged, misses_then_hits, on, start, start_with};

#[test]
fn a_change_of_source_or_option_misses() {
    let sandbox = on("adreno");
    misses_then_hits(&sandbox);
    assert!(!start_with(&sandbox, "-DN=2", 2));
    fs::write(sandbox.path("kernel.cl"), KERNEL.replace("= N", "= N + 2")).unwrap();
    assert!(!start_with(&sandbox, "-DN=1", 3));
    assert!(!start_with(&sandbox.env("CLSHIM_ADD_OPTIONS", "-Dout=other"), "-DN=1", 3));
}

#[test]
fn a_change_of_included_file_misses() {
    let sandbox = on("adreno");
    fs::write(sandbox.path("kernel.cl"), format!("#include <outer.h>\n{KERNEL}")).unwrap();
    ["first", "second"].iter().for_each(|folder| fs::create_dir(sandbox.path(folder)).unwrap());
    fs::write(sandbox.path("second/outer.h"), "#include <inner.h>\n").unwrap();
    // The last of these hides the one before.
    for (file, value) in [("second/inner.h", 1), ("second/inner.h", 2), ("first/inner.h", 3)] {
        fs::write(sandbox.path(file), format!("#define N {value}\n")).unwrap();
        assert_eq!([(); 2].map(|()| start_with(&sandbox, "-I first -Isecond", value)), [false, true]);
    }
}

#[test]
fn a_source_that_reads_the_clock_is_not_cached() {
    let sandbox = on("adreno");
    assert_eq!([(); 2].map(|()| start_with(&sandbox, "-DN=sizeof(__TIME__)", 9)), [false, false]);
    assert_eq!(files(&sandbox), [] as [PathBuf; 0]);
}

#[test]
fn a_change_of_device_or_of_the_drivers_variables_misses() {
    let mut sandbox = on("adreno");
    misses_then_hits(&sandbox);
    for (name, value) in [
        ("ADRENO_DEVICE_NAME", "Another"),
        ("ADRENO_DRIVER_VERSION", "2"),
        ("POCL_EXTRA_BUILD_FLAGS", "-DEXTRA"),
        ("OPENCL_PROGRAM_COMPILE_OPTIONS", "-DEXTRA"),
    ] {
        sandbox = sandbox.env(name, value);
        misses_then_hits(&sandbox);
    }
}

/// Puts a library at `to` with the build id that `mark` gives it, and a fixed time as on Android.
fn install(library: &Path, to: &Path, mark: u8) {
    let mut bytes = fs::read(library).unwrap();
    let note = bytes.windows(8).position(|window| window == b"\x03\0\0\0GNU\0").expect("no build id");
    bytes[note + 8] ^= mark;
    fs::write(to, bytes).unwrap();
    File::open(to).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
}

#[test]
fn a_driver_that_changes_under_the_same_strings_size_and_time_misses() {
    let sandbox = logged(Sandbox::new(Deployment::Linked).driver("./driver.so"));
    for mark in [0, 1] {
        install(&driver("adreno"), &sandbox.path("driver.so"), mark);
        misses_then_hits(&sandbox);
    }
}

#[test]
fn a_change_of_a_library_that_the_driver_loads_late_misses() {
    let sandbox = on("fickle").env("FICKLE_COMPILER", "./libtranslator.so");
    for mark in [0, 1] {
        install(&shared_object("die_writing"), &sandbox.path("libtranslator.so"), mark);
        misses_then_hits(&sandbox);
    }
}

#[test]
fn a_late_library_that_the_search_path_replaces_misses() {
    let sandbox = on("fickle").env("FICKLE_COMPILER", "libtranslator.so").env("LD_LIBRARY_PATH", "new:lib");
    fs::create_dir(sandbox.path("new")).unwrap();
    for (mark, path) in (0..).zip(["lib/libtranslator.so", "new/libtranslator.so"]) {
        install(&shared_object("die_writing"), &sandbox.path(path), mark);
        misses_then_hits(&sandbox);
    }
}

#[test]
fn a_variable_that_was_unset_after_the_driver_started_still_counts() {
    let sandbox = on("adreno");
    let twice = |sandbox: &Sandbox| {
        [(); 2].map(|()| hits(&sandbox.run("programs", &["unset_variable", "global"]).succeeds()))
    };
    assert_eq!(twice(&sandbox), [0, 1]);
    assert_eq!(twice(&sandbox.env("POCL_EXTRA_BUILD_FLAGS", "-DEXTRA")), [0, 1]);
}

#[test]
fn a_variable_that_makes_the_compiler_use_files_turns_the_cache_off() {
    for (name, value) in [("OPENCL_PROGRAM_COMPILE_OPTIONS", "-include a.h"), ("IGC_ShaderDumpEnable", "1")] {
        let sandbox = on("adreno").env(name, value);
        assert!(!start(&sandbox) && files(&sandbox).is_empty());
    }
}

#[test]
fn a_change_of_context_property_misses() {
    let sandbox = on("adreno");
    let start = |case| hits(&sandbox.run("programs", &[case, "global"]).succeeds());
    assert_eq!(["queries", "context_property", "context_property"].map(start), [0, 0, 1]);
}

#[test]
fn a_rebuild_that_is_refused_does_not_file_the_old_binary_under_its_options() {
    on("adreno").run("programs", &["refused_rebuild", "global"]).succeeds();
}

#[test]
fn a_change_of_clvks_configuration_or_of_the_compiler_that_it_runs_misses() {
    let sandbox = on("adreno").env("ADRENO_PLATFORM_NAME", "clvk").env("CLSHIM_DEFER", "off");
    let change = |sandbox: &Sandbox, file: &str, text: &str| {
        fs::write(sandbox.path(file), text).unwrap();
        misses_then_hits(sandbox);
    };
    misses_then_hits(&sandbox);
    change(&sandbox, "clvk.conf", "clspv_options = -DX\n");
    change(&sandbox, "clvk.conf", " clspv_path = ./configured\r\n");
    change(&sandbox, "configured", "another compiler");
    let sandbox = sandbox
        .env("CLVK_CONFIG_FILE", "named.conf")
        .env("CLVK_CLSPV_PATH", "chosen --flag")
        .env("PATH", "lib:/usr/bin");
    change(&sandbox, "named.conf", "");
    change(&sandbox, "named.conf", "clspv_options = -DY\n");
    change(&sandbox, "lib/chosen", "another compiler");

    // A path that was compiled into the driver.
    let library = sandbox.copy(driver("adreno"), "clvk");
    fs::write(&library, [&fs::read(&library).unwrap()[..], b"\0./lib/clspv\0"].concat()).unwrap();
    let sandbox = sandbox.env("CLSHIM_DRIVER", library).env("CLVK_LOG", "0");
    change(&sandbox, "lib/clspv", "a compiler");
    change(&sandbox, "lib/clspv", "another compiler");
}
