//! `clshim run`, `register` and `unregister`, and what every command does with odd set-ups.

use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::Command;
use std::{fs, io};

use test_support::{Deployment, Outcome, POCL, Sandbox, driver, ocl_icd, root};

use crate::phone::{Clshim, Phone, RAN, plain_machine};

fn files_in(folder: &Path) -> Vec<String> {
    let names = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let mut names: Vec<_> = names.collect();
    names.sort();
    names
}

/// Asserts that stderr has this message, and that a user who looks it up finds it. `…` stands for any text.
#[track_caller]
fn explains(outcome: &Outcome, message: &str) {
    assert!(message.split('…').all(|words| outcome.stderr.contains(words)), "{outcome}");
    let manual = include_str!("../../docs/troubleshooting.md");
    assert!(manual.contains(&format!("`{message}`")), "the manual lacks `{message}`");
}

#[track_caller]
fn refuses(outcome: Outcome, message: &str) {
    assert!(outcome.status.code().is_some_and(|code| code != 0), "{outcome}");
    explains(&outcome, message);
}

#[test]
fn run_serves_programs_that_link_or_open_either_name() {
    let sandbox = plain_machine().with("libOpenCL_system.so", "adreno");
    for clshim in [Clshim::new(), Clshim::in_folder_named("with a space")] {
        for built_for in [Deployment::OclIcd, Deployment::Bare, Deployment::Private] {
            let program = Sandbox::new(built_for).program("saxpy");
            clshim.run(&sandbox, &["run", "--", program.to_str().unwrap()]).prints(RAN);
        }
        let open = "import ctypes; ctypes.CDLL('libOpenCL.so.1').clshim_version";
        clshim.run(&sandbox, &["run", "/usr/bin/python3", "-c", open]).passes();
    }
}

#[test]
fn run_takes_a_driver_and_keeps_it_when_the_program_changes_folder() {
    let sandbox = plain_machine().env("CLSHIM_DRIVER", POCL);
    sandbox.copy(driver("adreno"), "mine");
    let program = sandbox.program("saxpy");
    let command = ["run", "--driver", "libmine.so", "env", "-C", "/", program.to_str().unwrap()];
    let clshim = Clshim::new();
    clshim.run(&sandbox, &command).prints(RAN);
    refuses(clshim.run(&sandbox, &["run", "--driver", "a.so:b.so", "true"]), "--driver takes one library");
}

#[test]
fn runs_help_names_every_setting() {
    let help = Clshim::new().run(&plain_machine(), &["run", "--help"]).passes();
    for row in clshim::settings::ROWS {
        assert!(help.contains(row.name) && help.contains(row.help), "{help}");
    }
}

#[test]
fn run_outlasts_a_script_that_resets_the_library_path() {
    let sandbox = plain_machine().env("CLSHIM_DRIVER", driver("adreno"));
    let program = sandbox.program("saxpy");
    let command = ["run", "env", "LD_LIBRARY_PATH=/nowhere", program.to_str().unwrap()];
    Clshim::new().run(&sandbox, &command).prints(RAN);
}

#[test]
fn run_comes_after_a_preloaded_tool_but_before_a_preloaded_loader() {
    let clshim = Clshim::new();
    let sandbox = plain_machine()
        .with("libOpenCL_system.so", "adreno")
        .env("LD_PRELOAD", format!("libm.so.6 {}", ocl_icd().display()));
    clshim.run(&sandbox, &["run", sandbox.program("saxpy").to_str().unwrap()]).prints(RAN);
    assert!(clshim.run(&sandbox, &["run", "printenv", "LD_PRELOAD"]).passes().starts_with("libm.so.6:"));
}

#[test]
fn run_starts_a_program_that_was_built_with_address_sanitizer() {
    let sandbox = plain_machine().with("libOpenCL_system.so", "adreno").env("ASAN_OPTIONS", "detect_leaks=0");
    let mut compile = Command::new("cc");
    compile.arg(root().join("tests/programs/saxpy.c")).args(["-fsanitize=address", "-lOpenCL", "-o"]);
    Outcome::of(compile.arg(sandbox.path("sanitized"))).succeeds();
    Clshim::new().run(&sandbox, &["run", "./sanitized"]).prints(RAN);
}

#[test]
fn run_does_not_take_a_loader_that_lies_beside_it_for_its_own() {
    let (clshim, sandbox) = (Clshim::new(), plain_machine().with("libOpenCL_system.so", "adreno"));
    for name in ["libOpenCL.so", "libOpenCL.so.1"] {
        fs::copy(ocl_icd(), clshim.library().with_file_name(name)).unwrap();
    }
    clshim.run(&sandbox, &["run", sandbox.program("saxpy").to_str().unwrap()]).prints(RAN);
}

#[test]
fn run_passes_on_arguments_and_status() {
    let (clshim, sandbox) = (Clshim::new(), plain_machine());
    clshim.run(&sandbox, &["run", "printf", "%s|", "--help", "$HOME; a b"]).prints("--help|$HOME; a b|");
    assert_eq!(clshim.run(&sandbox, &["run", "--", "sh", "-c", "exit 7"]).status.code(), Some(7));
    let outcome = clshim.run(&sandbox, &["run", "no-such-program"]);
    assert!(outcome.status.code() == Some(127) && outcome.stderr.contains("no-such-program"), "{outcome}");
    explains(&outcome, "cannot run …");
    assert_eq!(clshim.run(&sandbox, &["run", "./vendors"]).status.code(), Some(126));
    assert_eq!(
        clshim.run(&sandbox, &["run", "sh", "-c", "kill -PIPE $$"]).status.signal(),
        Some(libc::SIGPIPE)
    );
}

#[test]
fn a_registered_driver_needs_no_variable_and_unregister_leaves_other_files() {
    let (clshim, sandbox) = (Clshim::new(), plain_machine().vendor("other", "libother.so"));
    fs::copy(driver("adreno"), sandbox.path("my driver.so")).unwrap();
    clshim.run(&sandbox, &["register", "--driver", "my driver.so"]).passes();
    clshim.run(&sandbox, &["register"]).passes();

    let icd = sandbox.path("vendors/clshim.icd");
    assert_eq!(fs::read_to_string(&icd).unwrap(), format!("{}\n", clshim.library().display()));
    assert_eq!(icd.metadata().unwrap().permissions().mode() & 0o777, 0o644);
    let elsewhere = Outcome::of(sandbox.command(sandbox.program("saxpy")).current_dir("/"));
    assert_eq!(elsewhere.succeeds().stdout, RAN);

    for _twice in 0..2 {
        clshim.run(&sandbox, &["unregister"]).passes();
        assert_eq!(files_in(&sandbox.path("vendors")), ["other.icd"]);
    }
}

#[test]
fn in_termux_the_folder_is_under_its_prefix() {
    let sandbox = plain_machine().unset("OCL_ICD_VENDORS").env("TERMUX_VERSION", "0.118");
    let prefix = sandbox.path("usr");
    Clshim::new()
        .run(&sandbox.env("PREFIX", &prefix), &["unregister"])
        .prints(&format!("There is no {}/etc/OpenCL/vendors/clshim.icd\n", prefix.display()));
}

#[test]
fn register_makes_a_missing_folder_that_every_user_can_read() {
    let sandbox = plain_machine().under(&["sh", "-c", r#"umask 077; exec "$0" "$@""#]);
    Clshim::new().run(&sandbox, &["register", "--vendors", "etc/OpenCL/vendors"]).passes();
    assert_eq!(files_in(&sandbox.path("etc/OpenCL/vendors")), ["clshim.icd"]);
    for folder in ["etc", "etc/OpenCL/vendors"] {
        assert_eq!(sandbox.path(folder).metadata().unwrap().permissions().mode() & 0o777, 0o755);
    }
}

#[test]
fn register_says_when_the_loader_will_look_elsewhere() {
    let sandbox = plain_machine().env("OPENCL_VENDOR_PATH", "vendors").env("OCL_ICD_VENDORS", "mistyped");
    let outcome = Clshim::new().run(&sandbox, &["register"]).succeeds();
    explains(&outcome, "OCL_ICD_VENDORS names …, which is no folder");
}

#[test]
fn only_a_driver_that_works_is_registered() {
    let sandbox = plain_machine().vendor("pocl", POCL);
    let register =
        |file: &Path| Clshim::new().run(&sandbox, &["register", "--driver", file.to_str().unwrap()]);
    for (file, cause) in [
        ("/nowhere/libgpu.so".into(), "absent"),
        (driver("crash_at_load"), "crashed"),
        (ocl_icd(), "the system's loader"),
    ] {
        let outcome = register(&file);
        assert!(outcome.stderr.contains(cause), "{outcome}");
        refuses(outcome, "…; nothing was registered");
    }
    refuses(register("vendors/pocl.icd".as_ref()), "--driver takes the library that a .icd file names");
    assert_eq!(files_in(&sandbox.path("vendors")), ["pocl.icd"]);
}

#[test]
fn someone_elses_file_of_our_name_is_left_alone() {
    let sandbox = plain_machine().vendor("clshim", POCL);
    for command in ["register", "unregister"] {
        refuses(Clshim::new().run(&sandbox, &[command]), "… which is not clshim, so it is left alone");
        assert_eq!(fs::read_to_string(sandbox.path("vendors/clshim.icd")).unwrap().trim(), POCL);
    }
}

#[test]
fn another_installation_can_take_over_or_unregister() {
    let (old, new, sandbox) = (Clshim::new(), Clshim::new(), plain_machine());
    old.run(&sandbox, &["register"]).passes();
    drop(old);
    new.run(&sandbox, &["register"]).passes();
    assert_eq!(
        Path::new(fs::read_to_string(sandbox.path("vendors/clshim.icd")).unwrap().trim()),
        new.library()
    );
    Clshim::new().run(&sandbox, &["unregister"]).passes();
    assert_eq!(files_in(&sandbox.path("vendors")), [""; 0]);
}

#[test]
fn a_reader_that_has_gone_does_not_stop_a_command() {
    let (clshim, sandbox) = (Clshim::new(), plain_machine().with("libmali.so", "adreno"));
    let registered = ["clshim.driver", "clshim.icd"];
    for (args, files) in [
        (&["register", "--driver", "libmali.so"][..], &registered[..]),
        (&["doctor"], &registered),
        (&["cache"], &registered),
        (&["unregister"], &[]),
    ] {
        let (_, closed) = io::pipe().unwrap();
        let mut command = sandbox.command(clshim.library().with_file_name("clshim"));
        assert!(command.args(args).stdout(closed).status().unwrap().success(), "{args:?}");
        assert_eq!(files_in(&sandbox.path("vendors")), files);
    }
}

#[test]
fn a_set_up_that_cannot_work_is_explained() {
    let alone = Clshim::new();
    fs::remove_file(alone.library()).unwrap();
    refuses(alone.run(&plain_machine(), &["doctor"]), "the library is neither at … nor at …");
    refuses(
        Clshim::in_folder_named("a:b").run(&plain_machine(), &["run", "true"]),
        "the linker cannot search …",
    );
    let homeless = plain_machine().unset("HOME").unset("XDG_CACHE_HOME");
    refuses(Clshim::new().run(&homeless, &["cache"]), "the cache has no folder");
    let off = plain_machine().env("CLSHIM_CACHE", "off");
    refuses(Clshim::new().run(&off, &["cache", "--clear"]), "nothing was removed");
}

#[test]
fn register_says_how_to_make_the_loader_read_a_folder_of_ones_own() {
    let (clshim, sandbox) = (Clshim::new(), plain_machine().with("libOpenCL_system.so", "adreno"));
    for folder in ["my $folder", "a\t1%s's"] {
        let printed = clshim.run(&sandbox, &["register", "--vendors", folder]).passes();
        let script = format!(r#"{}; exec "$0""#, printed.lines().last().unwrap());
        Outcome::of(sandbox.command("sh").args(["-c", &script]).arg(sandbox.program("saxpy"))).prints(RAN);
    }
    assert!(!clshim.run(&sandbox, &["register", "--vendors", "vendors"]).passes().contains("export"));
}

#[test]
fn a_closed_folder_is_to_be_replaced_through_its_own_variable() {
    let as_a_user =
        r#"[ "$(id -u)" != 0 ] || exec setpriv --bounding-set=-dac_override "$0" "$@"; exec "$0" "$@""#;
    let sandbox = plain_machine().env("OPENCL_LAYER_PATH", "vendors").under(&["sh", "-c", as_a_user]);
    fs::set_permissions(sandbox.path("vendors"), fs::Permissions::from_mode(0o555)).unwrap();
    for (command, variable) in
        [(&["register"][..], "OCL_ICD_VENDORS"), (&["register", "--layer"], "OPENCL_LAYER_PATH")]
    {
        let outcome = Clshim::new().run(&sandbox, command);
        assert!(outcome.stderr.ends_with(&format!("name it in {variable}\n")), "{outcome}");
    }
}

#[test]
fn register_prints_no_control_character_of_a_path() {
    let (clshim, sandbox) = (Clshim::new(), plain_machine());
    let odd = "a\x1b[2J\u{9b}b";
    for [command, option] in
        [["register", "--vendors"], ["unregister", "--vendors"], ["register", "--driver"]]
    {
        let outcome = clshim.run(&sandbox, &[command, option, odd]);
        let printed = outcome.stdout + &outcome.stderr;
        assert!(
            printed.contains(r"a\u{1b}[2J\u{9b}b") && !printed.contains(['\x1b', '\u{9b}']),
            "{printed:?}"
        );
    }
}
