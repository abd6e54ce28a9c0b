//! `clshim run`, `register` and `unregister`.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use test_support::{Deployment, POCL, Sandbox, driver};

use crate::phone::{Clshim, Phone, RAN, plain_machine};

fn files_in(folder: &Path) -> Vec<String> {
    let names = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let mut names: Vec<_> = names.collect();
    names.sort();
    names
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
fn run_outlasts_a_script_that_resets_the_library_path() {
    let sandbox = plain_machine().env("CLSHIM_DRIVER", driver("adreno"));
    let program = sandbox.program("saxpy");
    let command = ["run", "env", "LD_LIBRARY_PATH=/nowhere", program.to_str().unwrap()];
    Clshim::new().run(&sandbox, &command).prints(RAN);
}

#[test]
fn run_passes_on_arguments_and_status() {
    let (clshim, sandbox) = (Clshim::new(), plain_machine());
    clshim.run(&sandbox, &["run", "printf", "%s|", "--help", "$HOME; a b"]).prints("--help|$HOME; a b|");
    assert_eq!(clshim.run(&sandbox, &["run", "--", "sh", "-c", "exit 7"]).status.code(), Some(7));
    let outcome = clshim.run(&sandbox, &["run", "no-such-program"]);
    assert!(outcome.status.code() == Some(127) && outcome.stderr.contains("no-such-program"), "{outcome}");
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
    let elsewhere = test_support::Outcome::of(sandbox.command(sandbox.program("saxpy")).current_dir("/"));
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
fn register_makes_a_missing_folder() {
    let sandbox = plain_machine();
    Clshim::new().run(&sandbox, &["register", "--vendors", "etc/OpenCL/vendors"]).passes();
    assert_eq!(files_in(&sandbox.path("etc/OpenCL/vendors")), ["clshim.icd"]);
}

#[test]
fn a_driver_that_does_not_work_is_not_registered() {
    let sandbox = plain_machine();
    for (file, cause) in [("/nowhere/libgpu.so".into(), "absent"), (driver("crash_at_load"), "crashed")] {
        let outcome = Clshim::new().run(&sandbox, &["register", "--driver", file.to_str().unwrap()]);
        assert!(!outcome.status.success() && outcome.stderr.contains(cause), "{outcome}");
        assert_eq!(files_in(&sandbox.path("vendors")), [""; 0]);
    }
}

#[test]
fn someone_elses_file_of_our_name_is_left_alone() {
    let sandbox = plain_machine().vendor("clshim", POCL);
    for command in ["register", "unregister"] {
        let outcome = Clshim::new().run(&sandbox, &[command]);
        assert!(!outcome.status.success() && outcome.stderr.contains("left alone"), "{outcome}");
        assert_eq!(fs::read_to_string(sandbox.path("vendors/clshim.icd")).unwrap().trim(), POCL);
    }
}
