//! Compiles the C programs in `tests/programs`, once in each run of the tests.

use std::collections::HashMap;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, LazyLock, Mutex, OnceLock};
use std::{env, fs};

use test_drivers::{FUNCTIONS, Kind};

use crate::artifacts::target;
use crate::{Deployment, Outcome, driver, library, ocl_icd, root};

/// The C compiler with its flags.
pub(crate) fn compiler() -> Command {
    let line = env::var("CLSHIM_TEST_CC").unwrap_or("cc".into());
    let mut words = line.split_whitespace();
    let mut command = Command::new(words.next().unwrap());
    command.args(words);
    command
}

/// Runs the compiler unless this process has made `name` already. `add_inputs` gets a scratch folder.
fn build(name: &str, add_inputs: impl FnOnce(&mut Command, &Path)) -> PathBuf {
    static BUILT: LazyLock<Mutex<HashMap<String, Arc<OnceLock<PathBuf>>>>> = LazyLock::new(Mutex::default);
    let cell = BUILT.lock().unwrap().entry(name.into()).or_default().clone();
    let output = cell.get_or_init(|| {
        // Runs on different builds of the library must not share programs.
        let folder =
            target().join("tmp/programs").join(library().parent().unwrap().strip_prefix("/").unwrap());
        fs::create_dir_all(&folder).unwrap();
        let scratch = tempfile::tempdir_in(&folder).unwrap();
        let mut command = compiler();
        command.args(["-std=gnu11", "-O1", "-g", "-Wall", "-Wextra", "-Werror", "-pthread"]);
        command.arg("-I").arg(root().join("include")).arg("-o").arg(scratch.path().join(name));
        add_inputs(&mut command, scratch.path());
        Outcome::of(command.arg("-ldl")).succeeds();
        fs::rename(scratch.path().join(name), folder.join(name)).unwrap();
        folder.join(name)
    });
    output.clone()
}

fn source(name: &str) -> PathBuf {
    root().join(format!("tests/programs/{name}.c"))
}

/// `tests/programs/NAME.c` as a shared object, such as a layer.
pub fn shared_object(name: &str) -> PathBuf {
    linked_object(name, name, &[])
}

/// The same as `libOUTPUT.so`, with more arguments for the linker.
pub fn linked_object(name: &str, output: &str, arguments: &[&str]) -> PathBuf {
    build(&format!("lib{output}.so"), |command, _| {
        _ = command.args(["-shared", "-fPIC"]).arg(source(name)).args(arguments)
    })
}

/// `tests/programs/NAME.c`, reaching OpenCL as programs do in that deployment.
pub(crate) fn program(name: &str, deployment: Deployment) -> PathBuf {
    let (suffix, opencl): (_, Option<fn() -> PathBuf>) = match deployment {
        Deployment::Bare => ("bare", Some(|| driver("adreno"))),
        Deployment::OclIcd | Deployment::Icd | Deployment::Layer | Deployment::Preload => {
            ("ocl-icd", Some(ocl_icd))
        }
        Deployment::Linked => ("linked", Some(library)),
        Deployment::Private => ("private", None),
    };
    build(&format!("{name}-{suffix}"), |command, scratch| {
        command.arg(source(name));
        match opencl {
            Some(opencl) => {
                symlink(opencl(), scratch.join("libOpenCL.so")).unwrap();
                command.arg("-L").arg(scratch).args(["-Wl,--no-as-needed,-z,now", "-lOpenCL"])
            }
            None => command.arg(dlopen_stubs()),
        };
    })
}

/// An object file that defines each function as apps do: by `dlopen("libOpenCL.so")` and `dlsym`.
fn dlopen_stubs() -> PathBuf {
    let c_type = |kind: &Kind| match kind {
        Kind::Void => "void",
        Kind::Status | Kind::U32 | Kind::Count | Kind::Query => "uint32_t",
        Kind::U64 => "uint64_t",
        _ => "uintptr_t",
    };
    build("dlopen-stubs.o", |command, scratch| {
        let mut text = String::new();
        for function in FUNCTIONS.iter().filter(|function| function.node.is_some()) {
            let names: Vec<_> = (0..function.parameters.len()).map(|at| format!("a{at}")).collect();
            let typed =
                function.parameters.iter().zip(&names).map(|(kind, name)| [c_type(kind), name].join(" "));
            let (returns, typed) = (c_type(&function.returns), typed.collect::<Vec<_>>().join(", "));
            text += &format!("STUB({returns}, {}, ({typed}), ({}))\n", function.name, names.join(", "));
        }
        fs::write(scratch.join("stubs.inc"), text).unwrap();
        command
            .args(["-c", "-Wno-unused-command-line-argument", "-I"])
            .arg(scratch)
            .arg(source("dlopen_stubs"));
    })
}
