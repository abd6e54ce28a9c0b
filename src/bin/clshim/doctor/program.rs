//! `doctor --program`: standing in for a program. Profiles match the name that a process was started by, so a process
//! that is started by the program's name gets its drivers and its other settings.

use std::os::unix::process::CommandExt;
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result};

use crate::installation;

/// Marks the second start. The name cannot, as Termux's way of starting programs may change it.
const RENAMED: &str = "_CLSHIM_DOCTOR_RENAMED";

/// A profile may name a program by its whole path, where the user gives the name that a shell would look up.
pub fn with_its_folder(name: &str) -> String {
    let folders = env::var_os("PATH").unwrap_or_default();
    let found = match name.contains('/') {
        true => fs::canonicalize(name).ok(),
        false => env::split_paths(&folders).find_map(|folder| fs::canonicalize(folder.join(name)).ok()),
    };
    // A link's own name must go on matching.
    let has_that_name = |path: &String| path.rsplit('/').next() == name.rsplit('/').next();
    found.map(|path| path.display().to_string()).filter(has_that_name).unwrap_or_else(|| name.into())
}

/// Starts this command again by the program's name, unless that has been done. Settings must not have been read.
pub fn take_name_of(program: &str) -> Result<()> {
    if env::var_os(RENAMED).is_some() {
        return Ok(());
    }
    let mut again = Command::new(installation::command()?);
    Err(again.arg0(program).args(env::args_os().skip(1)).env(RENAMED, "1").exec())
        .context("cannot start again")
}
