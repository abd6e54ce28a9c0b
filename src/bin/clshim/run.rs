//! `clshim run`: starts a program with clshim in the place of `libOpenCL.so`.

use std::env;
use std::ffi::{OsStr, OsString};
use std::io::ErrorKind;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode};

use anyhow::{Result, ensure};

use crate::installation;

/// Run a program with clshim as its OpenCL library
#[derive(clap::Args)]
pub struct Args {
    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "PROGRAM")]
    command: Vec<OsString>,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let folder = installation::loader_folder(&installation::library()?)?;
    let has_any = |bytes: &[u8]| folder.as_os_str().as_bytes().iter().any(|byte| bytes.contains(byte));
    ensure!(
        !has_any(b":;"),
        "the linker cannot search {}, as it has a colon or a semicolon",
        folder.display()
    );

    // The search path serves both names, linked or opened. The preload also wins over a program's RPATH, and over
    // a script that resets the search path; but LD_PRELOAD is split at spaces, so such a folder is left to the search.
    let preload = if has_any(b" ") { "libOpenCL.so".into() } else { folder.join("libOpenCL.so") };
    let program = &args.command[0];
    let error = Command::new(program)
        .args(&args.command[1..])
        .env("LD_LIBRARY_PATH", prepended("LD_LIBRARY_PATH", folder.as_os_str()))
        .env("LD_PRELOAD", appended("LD_PRELOAD", preload.as_os_str()))
        .exec();

    eprintln!("clshim: cannot run {}: {error}", program.display());
    // The statuses that a shell gives.
    Ok(ExitCode::from(if error.kind() == ErrorKind::NotFound { 127 } else { 126 }))
}

fn prepended(variable: &str, entry: &OsStr) -> OsString {
    joined(entry, &env::var_os(variable).unwrap_or_default())
}

fn appended(variable: &str, entry: &OsStr) -> OsString {
    joined(&env::var_os(variable).unwrap_or_default(), entry)
}

/// Leaves no empty entry, which the linker would read as the current folder.
fn joined(first: &OsStr, second: &OsStr) -> OsString {
    let entries: Vec<_> = [first, second].into_iter().filter(|entry| !entry.is_empty()).collect();
    entries.join(OsStr::new(":"))
}
