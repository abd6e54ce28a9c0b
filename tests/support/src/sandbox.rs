//! A folder and an environment in which a program finds OpenCL in one way, with only the chosen drivers.

use std::ffi::{OsStr, OsString};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use tempfile::TempDir;

use crate::artifacts::target;
use crate::{Outcome, compile, library};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Deployment {
    /// Without clshim: the driver is the program's `libOpenCL.so`.
    Bare,
    /// Without clshim: the drivers are ocl-icd's vendors.
    OclIcd,
    /// clshim is a vendor of ocl-icd.
    Icd,
    /// The drivers are ocl-icd's vendors, and clshim is its layer.
    Layer,
    /// The program was linked to ocl-icd, and clshim is in `LD_PRELOAD`.
    Preload,
    /// The program was linked to clshim.
    Linked,
    /// The program opens clshim as `libOpenCL.so`, with `RTLD_LOCAL`.
    Private,
}

pub struct Sandbox {
    pub deployment: Deployment,
    folder: TempDir,
    drivers: Vec<OsString>,
    env: Vec<(OsString, Option<OsString>)>,
    launcher: Vec<OsString>,
}

impl Sandbox {
    pub fn new(deployment: Deployment) -> Sandbox {
        let folder = tempfile::Builder::new().prefix(&format!("clshim-{deployment:?}-")).tempdir().unwrap();
        let sandbox =
            Sandbox { deployment, folder, drivers: Vec::new(), env: Vec::new(), launcher: Vec::new() };
        for name in ["vendors", "cache", "lib"] {
            fs::create_dir(sandbox.path(name)).unwrap();
        }
        match deployment {
            Deployment::Icd => return sandbox.vendor("clshim", library()),
            Deployment::Layer => return sandbox.env("OPENCL_LAYERS", library()),
            Deployment::Linked => symlink(library(), sandbox.path("lib/libOpenCL.so.1")).unwrap(),
            Deployment::Private => symlink(library(), sandbox.path("lib/libOpenCL.so")).unwrap(),
            _ => {}
        }
        sandbox
    }

    /// The deployments in which clshim is the loader.
    pub fn each_loader() -> impl Iterator<Item = Sandbox> {
        [Deployment::Preload, Deployment::Linked, Deployment::Private].into_iter().map(Sandbox::new)
    }

    /// Every deployment that can serve any driver, passed through where it can be and wrapped: seven in all.
    pub fn each_deployment() -> impl Iterator<Item = Sandbox> {
        let wrapped = Sandbox::each_loader().map(Sandbox::wrapped);
        Sandbox::each_loader().chain(wrapped).chain([Sandbox::new(Deployment::Icd)])
    }

    /// One deployment for each way that calls take: passed through, wrapped, and as an ICD.
    pub fn each_route() -> [Sandbox; 3] {
        let [passed, wrapped, icd] =
            [Deployment::Linked, Deployment::Private, Deployment::Icd].map(Sandbox::new);
        [passed, wrapped.wrapped(), icd]
    }

    /// Whether the program gets wrappers even from a single driver.
    pub fn wraps(&self) -> bool {
        self.deployment == Deployment::Icd || self.env.iter().any(|(name, _)| name == "CLSHIM_WRAP")
    }

    /// Copies a library to `libNAME.so` in the sandbox. A copy of a mock is another driver, called NAME.
    pub fn copy(&self, library: impl AsRef<Path>, name: &str) -> PathBuf {
        let copy = self.path(&format!("lib{name}.so"));
        fs::copy(library, &copy).unwrap();
        copy
    }

    /// A file in the sandbox, which is also the program's home and working folder.
    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// Adds a driver, by path or name, in the deployment's way: for clshim that is `CLSHIM_DRIVER`.
    pub fn driver(mut self, driver: impl AsRef<Path>) -> Sandbox {
        let driver = driver.as_ref();
        self.drivers.push(driver.into());
        match self.deployment {
            Deployment::Bare => {
                symlink(driver, self.path("lib/libOpenCL.so")).unwrap();
                self
            }
            Deployment::OclIcd | Deployment::Layer => {
                let name = self.drivers.len().to_string();
                self.vendor(&name, driver)
            }
            _ => {
                let list = self.drivers.join(OsStr::new(":"));
                self.env("CLSHIM_DRIVER", list)
            }
        }
    }

    /// Writes `vendors/NAME.icd`.
    pub fn vendor(self, name: &str, driver: impl AsRef<Path>) -> Sandbox {
        fs::write(self.path(&format!("vendors/{name}.icd")), format!("{}\n", driver.as_ref().display()))
            .unwrap();
        self
    }

    pub fn wrapped(self) -> Sandbox {
        self.env("CLSHIM_WRAP", "always")
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Sandbox {
        self.env.push((name.into(), Some(value.as_ref().into())));
        self
    }

    pub fn unset(mut self, name: &str) -> Sandbox {
        self.env.push((name.into(), None));
        self
    }

    /// Starts programs through a tool such as valgrind.
    pub fn under(mut self, launcher: &[&str]) -> Sandbox {
        self.launcher.extend(launcher.iter().map(OsString::from));
        self
    }

    /// `tests/programs/NAME.c`, compiled for this deployment.
    pub fn program(&self, name: &str) -> PathBuf {
        compile::program(name, self.deployment)
    }

    /// Compiles and runs `tests/programs/NAME.c`.
    pub fn run(&self, name: &str, args: &[&str]) -> Outcome {
        Outcome::of(self.command(self.program(name)).args(args))
    }

    /// Any program, with the sandbox's environment and no other.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let emulator = env::var("CLSHIM_TEST_RUNNER").unwrap_or_default();
        let mut words =
            self.launcher.iter().map(OsString::as_os_str).chain(emulator.split_whitespace().map(OsStr::new));
        let mut command = Command::new(words.next().unwrap_or(program.as_ref()));
        if !(self.launcher.is_empty() && emulator.trim().is_empty()) {
            command.args(words).arg(&program);
        }
        command.current_dir(self.folder.path()).env_clear().envs([
            ("PATH", env::var_os("PATH").unwrap().into()),
            ("HOME", self.folder.path().into()),
            ("XDG_CACHE_HOME", self.path("cache")),
            ("OCL_ICD_VENDORS", self.path("vendors")),
            ("OPENCL_LAYER_PATH", self.path("layers")),
            ("LD_LIBRARY_PATH", self.path("lib")),
            // Shared between tests, which would otherwise spend most of their time in PoCL's compiler.
            ("POCL_CACHE_DIR", target().join("tmp/pocl")),
            ("RUSTICL_ENABLE", "llvmpipe".into()),
            ("TEST_LIBRARY", self.opencl()),
        ]);
        if self.deployment == Deployment::Preload {
            command.env("LD_PRELOAD", library());
        }
        for (name, value) in &self.env {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
        command
    }

    /// What a program gives `dlopen` to get the library that serves its calls.
    fn opencl(&self) -> PathBuf {
        match self.deployment {
            Deployment::Bare | Deployment::Private => "libOpenCL.so".into(),
            _ => "libOpenCL.so.1".into(),
        }
    }
}
