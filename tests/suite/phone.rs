//! What the tests of discovery and of the commands share: drivers under makers' names, and an installed command.

use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::{env, fs};

use tempfile::TempDir;
use test_support::{Deployment, Outcome, Sandbox, driver, library, linked_object};

pub const RAN: &str = "QUALCOMM Snapdragon(TM): 1024 results, all right\n";

pub trait Phone {
    /// Puts a test driver on the library path, where only the search will find it.
    fn with(self, name: &str, test_driver: &str) -> Self;

    /// Puts there a driver that needs `libgsl_x.so.1`, which no machine has.
    fn with_missing_dependency(self, name: &str) -> Self;

    /// Gives the Adreno-like driver the strings of a real one.
    fn adreno(self, model: &str) -> Self;

    /// Preloads the stand-in for Android's linker, and so gives the sandbox a `/vendor` and an `/odm` of its own.
    fn android(self) -> Self;

    /// Puts a file at `path` in one of those. `$LIB` stands for `lib64` or `lib`.
    fn installed(self, path: &str, file: impl AsRef<Path>) -> Self;
}

impl Phone for Sandbox {
    fn with(self, name: &str, test_driver: &str) -> Self {
        symlink(driver(test_driver), self.path("lib").join(name)).unwrap();
        self
    }

    fn with_missing_dependency(self, name: &str) -> Self {
        let mut contents = fs::read(driver("hang")).unwrap();
        let at = memchr::memmem::find(&contents, b"libgcc_s.so.1").unwrap();
        contents[at..][..13].copy_from_slice(b"libgsl_x.so.1");
        fs::write(self.path("lib").join(name), contents).unwrap();
        self
    }

    fn android(self) -> Self {
        let mut preloads =
            vec![linked_object("android_linker", "vndksupport", &["-Wl,-soname=libvndksupport.so"])];
        preloads.extend((self.deployment == Deployment::Preload).then(library));
        let tree = self.path("tree");
        self.env("LD_PRELOAD", env::join_paths(preloads).unwrap()).env("ANDROID_TREE", tree)
    }

    fn installed(self, path: &str, file: impl AsRef<Path>) -> Self {
        let lib = if cfg!(target_pointer_width = "64") { "lib64" } else { "lib" };
        let place = self.path(&format!("tree{}", path.replace("$LIB", lib)));
        fs::create_dir_all(place.parent().unwrap()).unwrap();
        symlink(file, place).unwrap();
        self
    }

    fn adreno(self, model: &str) -> Self {
        self.env("ADRENO_PLATFORM_NAME", "QUALCOMM Snapdragon(TM)")
            .env("ADRENO_DEVICE_NAME", "QUALCOMM Adreno(TM)")
            .env("ADRENO_DEVICE_VERSION", format!("OpenCL 3.0 Adreno(TM) {model}"))
    }
}

/// A library with that SONAME which exports nothing, as Pixel 8's `libOpenCL.so`, and depends on another.
pub fn stub(name: &str, dependency: &Path) -> PathBuf {
    let soname = format!("-Wl,-soname=lib{name}.so,--no-as-needed");
    linked_object("empty", name, &[&soname, dependency.to_str().unwrap()])
}

/// A machine with ocl-icd, on which clshim is neither preloaded nor registered.
pub fn plain_machine() -> Sandbox {
    Sandbox::new(Deployment::OclIcd).adreno("830")
}

/// The command with the library beside it, as in a build folder.
pub struct Clshim(TempDir);

impl Clshim {
    pub fn new() -> Self {
        Self::in_folder_named("command")
    }

    pub fn in_folder_named(name: &str) -> Self {
        let folder = tempfile::Builder::new().prefix(name).tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
        fs::hard_link(env!("CARGO_BIN_EXE_clshim"), folder.path().join("clshim")).unwrap();
        fs::hard_link(library(), folder.path().join("libclshim.so")).unwrap();
        Self(folder)
    }

    pub fn library(&self) -> PathBuf {
        self.0.path().join("libclshim.so").canonicalize().unwrap()
    }

    pub fn run(&self, sandbox: &Sandbox, args: &[&str]) -> Outcome {
        Outcome::of(sandbox.command(self.0.path().join("clshim")).args(args))
    }
}
