//! Where the drivers are, and an environment in which every cache starts empty.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use tempfile::TempDir;

pub fn downloads() -> PathBuf {
    let home = || Path::new(&env::var_os("HOME").unwrap_or_default()).join(".cache");
    env::var_os("XDG_CACHE_HOME").map_or_else(home, PathBuf::from).join("clshim-dev")
}

pub fn intel() -> PathBuf {
    downloads().join("intel/lib/intel-ocl-cpu/libintelocl.so")
}

pub fn library() -> PathBuf {
    let beside = || env::current_exe().unwrap().with_file_name("libclshim.so");
    env::var_os("BENCH_LIBRARY").map_or_else(beside, PathBuf::from).canonicalize().expect("libclshim.so")
}

/// A home of its own, so that every cache starts empty, with one vendor file.
pub struct Home {
    folder: TempDir,
    driver: PathBuf,
}

impl Home {
    pub fn new(driver: &Path, vendor: &Path) -> Self {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("vendor.icd"), format!("{}\n", vendor.display())).unwrap();
        Self { folder, driver: driver.into() }
    }

    pub fn clear_our_cache(&self) {
        _ = fs::remove_dir_all(self.folder.path().join("clshim"));
    }

    pub fn command(&self, program: &Path) -> Command {
        let mut command = Command::new(program);
        command.envs(
            ["HOME", "XDG_CACHE_HOME", "TMPDIR", "OCL_ICD_VENDORS"].map(|name| (name, self.folder.path())),
        );
        command.env_remove("OCL_ICD_FILENAMES").env_remove("CUDA_CACHE_PATH");
        command.env("CLSHIM_DRIVER", &self.driver).env("RUSTICL_ENABLE", "llvmpipe");
        if self.driver == intel() {
            // It shows no platform once the system's older C++ library is loaded.
            command.env("LD_PRELOAD", downloads().join("intel/lib/libstdc++.so.6"));
        }
        command
    }
}

pub fn output(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}\n{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).into()
}
