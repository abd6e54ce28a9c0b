//! `CLSHIM_DUMP` and `CLSHIM_REPLACE`.

use std::fs;
use std::path::{Path, PathBuf};

use test_support::{Outcome, Sandbox, driver};

use crate::builds::{each, run};
use crate::cache::{KERNEL, logged, on, start, start_with};

/// Where the source is dumped: under the start of its SHA-256.
fn dumped(sandbox: &Sandbox) -> PathBuf {
    let sum = Outcome::of(sandbox.command("sha256sum").arg("kernel.cl")).succeeds().stdout;
    sandbox.path(&format!("kernels/{}.cl", &sum[..16]))
}

fn with_folders(sandbox: Sandbox) -> Sandbox {
    sandbox.env("CLSHIM_DUMP", "kernels").env("CLSHIM_REPLACE", "kernels")
}

#[test]
fn a_compiler_that_crashes_leaves_its_source_and_options_behind() {
    let sandbox = on("fickle").env("CLSHIM_DUMP", "kernels").env("FICKLE", "strict");
    for options in ["-DN=1", "-DN=2\n-w", "-DN=1"] {
        assert!(!run(&sandbox, Path::new("kernel.cl"), options).status.success());
    }
    assert_eq!(fs::read_to_string(dumped(&sandbox)).unwrap(), KERNEL);
    assert_eq!(fs::read_to_string(dumped(&sandbox).with_extension("options")).unwrap(), "-DN=1\n-DN=2 -w\n");
}

#[test]
fn an_edited_file_is_built_and_cached_in_the_sources_place() {
    for route in Sandbox::each_route() {
        let sandbox = with_folders(logged(route.driver(driver("adreno"))));
        assert_eq!([start(&sandbox), start(&sandbox)], [false, true]);
        for (added, start) in [(1, ""), (2, "\u{FEFF}// Saved on Windows.\r\n")] {
            fs::write(dumped(&sandbox), [start, &KERNEL.replace("= N", &format!("= N + {added}"))].concat())
                .unwrap();
            assert_eq!([(); 2].map(|()| start_with(&sandbox, "-DN=1", 1 + added)), [false, true]);
        }
        assert!(start(&sandbox.unset("CLSHIM_REPLACE")));
    }
}

#[test]
fn a_replacement_with_a_fault_says_so() {
    let sandbox = with_folders(on("adreno").unset("CLSHIM_LOG"));
    start(&sandbox);
    fs::write(dumped(&sandbox), KERNEL.replace("= N", "= misspelt")).unwrap();
    let output = run(&sandbox, Path::new("kernel.cl"), "-DN=1").succeeds().stdout;
    assert!(output.starts_with("error -11") && output.contains("misspelt"), "{output}");
    assert!(output.contains(".cl\" in place of the source"), "{output}");

    fs::write(dumped(&sandbox), KERNEL.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>())
        .unwrap();
    let run = |sandbox: &Sandbox| run(sandbox, Path::new("kernel.cl"), "-DN=1");
    assert_eq!(run(&sandbox).logs_once("is not ASCII or UTF-8 text"), each(1));
    assert_eq!(run(&sandbox.env("CLSHIM_REPLACE", "absent")).logs_once("No such file or directory"), each(1));
}
