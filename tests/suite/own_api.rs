//! `include/clshim.h`, from C and from C++.

use std::process::Command;

use test_support::{Deployment, Outcome, Sandbox, driver, library, root};

use crate::phone::Phone;

fn linked() -> Sandbox {
    Sandbox::new(Deployment::Linked)
}

#[test]
fn the_header_serves_strict_c_and_cpp() {
    for (compiler, language, standard) in [("cc", "c", "-std=c99"), ("c++", "c++", "-std=c++11")] {
        let sandbox = linked().adreno("830").with("libOpenCL_system.so", "adreno");
        let mut compile = Command::new(compiler);
        compile.args([standard, "-pedantic", "-Wall", "-Wextra", "-Werror", "-Iinclude"]).current_dir(root());
        compile.args(["-x", language, "tests/programs/own_api.c", "-x", "none"]).arg(library());
        Outcome::of(compile.arg("-o").arg(sandbox.path("program"))).passes();
        Outcome::of(&mut sandbox.command(sandbox.path("program"))).prints(
            "usable 1, OpenCL 1, unload Vulkan 0\n\
             \"libOpenCL_system.so\": works: QUALCOMM Adreno(TM)\n\
             OpenCL is usable.\n",
        );
    }
}

#[test]
fn options_win_over_the_environment_and_the_policy_sees_hidden_devices() {
    let sandbox = linked().adreno("642L").env("CLSHIM_DRIVER", "libabsent.so");
    let options =
        ["CLSHIM_DRIVER", driver("adreno").to_str().unwrap(), "CLSHIM_POLICY", "adreno"].map(String::from);
    let printed = sandbox.run("own_api", &options.each_ref().map(String::as_str)).passes();
    assert!(printed.starts_with("usable 0, OpenCL 0, unload Vulkan 1\n"), "{printed}");
    assert!(printed.contains("OpenCL is not usable. CLSHIM_POLICY=adreno hides"), "{printed}");
}

#[test]
fn the_diagnosis_gives_the_reason_and_the_next_step() {
    linked().with_missing_dependency("libmali.so").run("own_api", &["CLSHIM_LOG", "off"]).prints(
        "usable 0, OpenCL 0, unload Vulkan 0\n\
         \"libmali.so\": missing dependency: libgsl_x.so.1\n\
         OpenCL is not usable. Install the package that has libgsl_x.so.1, which libmali.so needs.\n",
    );
}
