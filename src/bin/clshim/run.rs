//! `clshim run`: starts a program with clshim in the place of `libOpenCL.so`.

use std::env;
use std::ffi::{OsStr, OsString};
use std::io::ErrorKind;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use anyhow::{Result, ensure};
use clshim::settings::ROWS;

use crate::{installation, output, preload, register};

/// Run a program with clshim as its OpenCL library
#[derive(clap::Args)]
#[command(after_long_help = settings_help(), after_help = "`--help` also lists the settings.")]
pub struct Args {
    /// Use this driver and no other: a library's path or name
    #[arg(long, value_name = "LIBRARY")]
    driver: Option<PathBuf>,
    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "PROGRAM", value_hint = clap::ValueHint::CommandWithArguments)]
    command: Vec<OsString>,
}

fn settings_help() -> String {
    let rows: String = ROWS.iter().map(|row| format!("\n\n  {}\n          {}", row.name, row.help)).collect();
    let keep = "To keep one, write it in ~/.config/clshim/clshim.toml under a line [[profile]], in lower case\n\
                and without CLSHIM_, as in cache = \"off\". There, CLSHIM_DRIVER is called drivers.";
    format!("Settings, as variables of the environment:{rows}\n\n{keep}")
}

/// The value of `CLSHIM_DRIVER`, which has to hold after the program has moved to another folder.
fn driver_setting(given: &Path) -> Result<PathBuf> {
    let driver = register::named_driver(given)?;
    ensure!(
        !driver.as_os_str().as_bytes().contains(&b':'),
        "{}: --driver takes one library, with no colon in its path",
        driver.display()
    );
    Ok(driver)
}

pub fn run(args: Args) -> Result<ExitCode> {
    let folder = installation::loader_folder(&installation::library()?)?;
    let has_any = |bytes: &[u8]| folder.as_os_str().as_bytes().iter().any(|byte| bytes.contains(byte));
    ensure!(
        !has_any(b":;"),
        "the linker cannot search {}, as it has a colon or a semicolon; install clshim elsewhere",
        folder.display()
    );

    // The search path serves both names, linked or opened. The preload also wins over a program's RPATH, and over
    // a script that resets the search path.
    let program = &args.command[0];
    let error = Command::new(program)
        .args(&args.command[1..])
        .envs(args.driver.as_deref().map(driver_setting).transpose()?.map(|driver| ("CLSHIM_DRIVER", driver)))
        .env("LD_LIBRARY_PATH", prepended("LD_LIBRARY_PATH", folder.as_os_str()))
        .envs(preload::variables(&folder.join("libOpenCL.so")))
        // AddressSanitizer stops at any preload, in case it replaces `malloc`. Ours does not.
        .env("ASAN_OPTIONS", prepended("ASAN_OPTIONS", "verify_asan_link_order=0".as_ref()))
        .exec();

    output::complain(format!("cannot run {}: {error}", program.display()));
    // The statuses that a shell gives.
    Ok(ExitCode::from(if error.kind() == ErrorKind::NotFound { 127 } else { 126 }))
}

/// Adds no empty entry, which the linker would read as the current folder.
fn prepended(variable: &str, entry: &OsStr) -> OsString {
    match env::var_os(variable).filter(|rest| !rest.is_empty()) {
        Some(rest) => [entry, &rest].join(OsStr::new(":")),
        None => entry.into(),
    }
}
