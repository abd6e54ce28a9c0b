//! `clshim repair`.

use std::fs;
use std::path::Path;
use std::process::Command;

use tempfile::{TempDir, tempdir};
use test_support::Outcome;

use crate::{FAULT, case, kernel};

fn folder_with(source: &str) -> TempDir {
    let folder = tempdir().unwrap();
    fs::write(folder.path().join("k.cl"), source).unwrap();
    folder
}

fn command(folder: impl AsRef<Path>, args: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_clshim"));
    command.current_dir(folder).env_clear().arg("repair").args(args);
    command
}

fn run(folder: impl AsRef<Path>, args: &[&str]) -> Outcome {
    Outcome::of(&mut command(folder, args))
}

#[test]
fn prints_a_diff_with_reasons_in_colour_where_that_is_wanted() {
    let folder = folder_with(&kernel("", &format!("{FAULT} // \x1b[2J")));
    run(&folder, &["k.cl"]).prints(
        "--- k.cl\n+++ k.cl\n@@ -4 +4 @@ `p` points to __global memory, not __constant\n\
         -__constant uint *p = in; // \u{FFFD}[2J\n+__global const uint *p = in; // \u{FFFD}[2J\n",
    );
    let coloured = Outcome::of(command(&folder, &["k.cl"]).env("CLICOLOR_FORCE", "1")).passes();
    assert!(coloured.contains("\x1b[31m-__constant") && coloured.contains("\x1b[32m+__global"), "{coloured}");
}

#[test]
fn writes_the_repaired_source() {
    let folder = folder_with(&kernel("", "SPACE uint *p = in;"));
    let expected = kernel("", "__global const uint *p = in;");
    run(&folder, &["k.cl", "--options", "-D SPACE=__constant", "-o", "-"]).prints(&expected);
    run(&folder, &["k.cl", "--options", "-D SPACE=__constant", "-o", "k.cl"]).passes();
    assert_eq!(fs::read_to_string(folder.path().join("k.cl")).unwrap(), expected);
}

#[test]
fn check_sets_the_exit_status() {
    for (name, more, status) in [
        ("keep/keep_table", None, 0),
        ("repair/init", None, 1),
        ("repair/unqualified_store", None, 1),
        ("repair/unqualified_store", Some("--explicit-only"), 0),
        ("mixed/branch_mixed", Some("--explicit-only"), 2),
        ("absent", None, 2),
    ] {
        let outcome = Outcome::of(command(".", &["--check"]).arg(case(name)).args(more));
        assert_eq!(outcome.status.code(), Some(status), "{outcome}");
        assert_eq!(outcome.stderr.contains(name), status == 2, "{outcome}");
    }
}

#[test]
fn reads_included_files() {
    let folder = folder_with(&kernel("#include \"head.h\"", "head(in);"));
    fs::create_dir(folder.path().join("my lib")).unwrap();
    fs::write(folder.path().join("my lib/head.h"), "uint head(constant uint *p) { return *p; }").unwrap();
    assert!(run(&folder, &["k.cl"]).stderr.contains("cannot find the included file \"head.h\""));
    let diff = run(&folder, &["k.cl", "--options", "-I 'my lib'"]).passes();
    assert!(diff.starts_with("--- my lib/head.h\n") && diff.contains("+uint head(global const"), "{diff}");

    let refused = run(&folder, &["k.cl", "--options", "-I 'my lib'", "-o", "new.cl"]);
    assert!(
        refused.stderr.contains("my lib/head.h needs edits too") && !folder.path().join("new.cl").exists()
    );
}

#[test]
fn a_header_gets_its_own_neighbour_before_another_file_of_that_name() {
    let folder =
        folder_with(&kernel("#include \"common.h\"\n#include \"lib/all.h\"", "near(in); far(table);"));
    fs::create_dir(folder.path().join("lib")).unwrap();
    for (name, text) in [
        ("common.h", "void far(constant uint *p) {}"),
        ("lib/all.h", "#pragma once\n # include \"common.h\" // Its own.\n#include \"../lib/all.h\""),
        ("lib/common.h", "void near(constant uint *p) {}"),
    ] {
        fs::write(folder.path().join(name), text).unwrap();
    }
    let diff = run(&folder, &["k.cl"]).passes();
    assert!(diff.starts_with("--- lib/common.h\n") && diff.contains("+void near(global const"), "{diff}");
}

#[test]
fn shows_the_edits_that_a_log_calls_for_and_those_to_the_options() {
    let folder = folder_with(&kernel("inline uint twice(uint x) { return x * depth; }", "*out = twice(1);"));
    fs::write(folder.path().join("log"), "error: undefined symbol: twice\n#define depth 2\n").unwrap();
    let options = ["k.cl", "--check", "--options", "-w -D depth=2"];
    run(&folder, &options).prints("");
    for more in [&["--log", "log"][..], &["--all"]] {
        let diff = run(&folder, &[&options, more].concat()).stdout;
        for lines in [
            "+++ options\n@@ -1 +1 @@ -Ddepth moves into the source\n--w -D depth=2\n+-w\n",
            "`depth` is set here, after the compiler's own header\n+#define depth 2\n+#line 1\n",
            "`twice` needs a body for calls that are not inlined\n-inline uint",
        ] {
            assert!(diff.contains(lines), "{diff}");
        }
    }
}

#[test]
fn shows_a_missing_pragma_and_a_copy_with_their_reasons() {
    let helper = "half f(constant uint *p) {\nreturn *p;\n}";
    let folder = folder_with(&kernel(helper, "*out = f(in) + f(table);"));
    let diff = run(&folder, &["k.cl"]).passes();
    assert!(diff.contains("cl_khr_fp16 is used, so it is enabled\n+#pragma OPENCL EXTENSION"), "{diff}");
    assert!(diff.contains("so it gains a copy, `f_global`\n+#line 2\n+half f_global("), "{diff}");
}
