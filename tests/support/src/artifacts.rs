//! Where the library and the drivers are.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use crate::Outcome;

pub const POCL: &str = "libpocl.so.2";
pub const RUSTICL: &str = "libRusticlOpenCL.so.1";

/// The repository.
pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).unwrap()
}

/// Cargo's target folder. Tests and benchmarks run from its `PROFILE/deps`.
pub(crate) fn target() -> PathBuf {
    env::current_exe().unwrap().ancestors().nth(3).unwrap().into()
}

/// The `libclshim.so` that Cargo built along with this test or benchmark.
pub fn library() -> PathBuf {
    let built = || env::current_exe().unwrap().with_file_name("libclshim.so");
    let path = env::var_os("CLSHIM_TEST_LIBRARY").map_or_else(built, PathBuf::from);
    path.canonicalize().unwrap_or_else(|error| panic!("{}: {error}", path.display()))
}

/// The driver made from `tests/drivers/libraries/NAME.rs`.
pub fn driver(name: &str) -> PathBuf {
    client(&format!("lib{name}.so"))
}

/// The program made from `tests/drivers/clients/NAME`. The first call builds these and the drivers.
pub fn client(name: &str) -> PathBuf {
    static FOLDER: LazyLock<PathBuf> = LazyLock::new(|| {
        env::var_os("CLSHIM_TEST_DRIVERS").map(PathBuf::from).unwrap_or_else(|| {
            let mut cargo = Command::new(env!("CARGO"));
            cargo.args([
                "build",
                "--package=test-drivers",
                "--examples",
                "--profile=drivers",
                "--target-dir",
            ]);
            let output = cargo.arg(target()).current_dir(root()).output().unwrap();
            assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
            target().join("drivers/examples")
        })
    });
    let path = FOLDER.join(name);
    path.canonicalize().unwrap_or_else(|error| panic!("{}: {error}", path.display()))
}

/// The system's ocl-icd.
pub fn ocl_icd() -> PathBuf {
    let found = Outcome::of(crate::compile::compiler().arg("-print-file-name=libOpenCL.so.1")).succeeds();
    Path::new(found.stdout.trim()).canonicalize().expect("ocl-icd is missing: run scripts/setup")
}
