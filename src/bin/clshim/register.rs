//! `clshim register` and `clshim unregister`: our two files in the system loader's vendors folder.

use std::ffi::OsStr;
use std::fs::{self, Permissions};
use std::io::{ErrorKind, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{self, Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use clshim::driver::Rejection;
use clshim::driver::search::{self, Named, Source};
use clshim::driver::vendors::{self, REGISTERED_DRIVER};
use tempfile::NamedTempFile;

use crate::doctor::DEFAULT_SECONDS;
use crate::doctor::probe::Probes;
use crate::installation;

const ICD_FILE: &str = "clshim.icd";

/// Offer clshim to the system's OpenCL loader, as one of its vendors
#[derive(clap::Args)]
pub struct Args {
    /// Remember this driver, so that there is no search
    #[arg(long, value_name = "PATH")]
    driver: Option<PathBuf>,
    #[command(flatten)]
    folder: Folder,
}

/// Undo `clshim register`
#[derive(clap::Args)]
pub struct UnregisterArgs {
    #[command(flatten)]
    folder: Folder,
}

#[derive(clap::Args)]
struct Folder {
    /// The folder of .icd files [default: the one that the loader reads]
    #[arg(long, value_name = "FOLDER")]
    vendors: Option<PathBuf>,
}

impl Folder {
    /// Our `.icd` file and the one for the driver. Fails if the first is someone else's.
    fn files(self) -> Result<[PathBuf; 2]> {
        let folder = self.vendors.unwrap_or_else(vendors::folder);
        let icd = folder.join(ICD_FILE);
        if icd.exists()
            && let Some(library) = vendors::library_in(&icd)
        {
            let is_ours = library.file_name() == Some(OsStr::new(installation::LIBRARY));
            ensure!(
                is_ours,
                "{} names {}, which is not clshim, so it is left alone",
                icd.display(),
                library.display()
            );
        }
        Ok([icd, folder.join(REGISTERED_DRIVER)])
    }
}

pub fn register(args: Args) -> Result<ExitCode> {
    let [icd, driver_file] = args.folder.files()?;
    let library = installation::library()?;
    let driver = args.driver.as_deref().map(working_driver).transpose()?;
    write(&icd, &library)?;
    println!("Wrote {}", icd.display());
    if let Some(driver) = driver {
        write(&driver_file, &driver)?;
    }
    if driver_file.exists()
        && let Some(driver) = vendors::library_in(&driver_file)
    {
        println!("The driver is {}", driver.display());
    }
    Ok(ExitCode::SUCCESS)
}

pub fn unregister(args: UnregisterArgs) -> Result<ExitCode> {
    let files = args.folder.files()?;
    let mut removed_any = false;
    for file in &files {
        match fs::remove_file(file) {
            Err(error) if error.kind() == ErrorKind::NotFound => continue,
            result => explained(result, "remove", file)?,
        }
        println!("Removed {}", file.display());
        removed_any = true;
    }
    if !removed_any {
        println!("There is no {}", files[0].display());
    }
    Ok(ExitCode::SUCCESS)
}

/// The name to remember, which must mean the same from any folder, once the driver has shown a device.
fn working_driver(given: &Path) -> Result<PathBuf> {
    let is_path = given.components().count() > 1 || given.exists();
    let driver = if is_path { path::absolute(given)? } else { given.to_owned() };
    let named = Named { libraries: vec![(driver.clone(), Source::Setting)], one_vendor: false };
    let findings =
        search::survey(&named, &mut Probes::new(Duration::from_secs(DEFAULT_SECONDS.into()), false)?);
    if findings[0].driver().is_none_or(|started| started.devices.is_empty()) {
        let rejection = findings[0].rejection().map_or(&Rejection::NoDevices, |(_, rejection)| rejection);
        bail!("{}: {rejection}; nothing was registered", driver.display());
    }
    Ok(driver)
}

/// Replaces `file` in one step, so that a program that is starting never reads half of it.
fn write(file: &Path, library: &Path) -> Result<()> {
    let line = library.as_os_str().as_bytes();
    let fits = line == line.trim_ascii() && !line.contains(&b'\n') && !line.contains(&b'\r');
    ensure!(fits, "{library:?} cannot be written as one line of {}", file.display());
    let replace = || {
        let folder = file.parent().unwrap_or(file);
        fs::create_dir_all(folder)?;
        let mut new = NamedTempFile::new_in(folder)?;
        new.write_all(&[line, b"\n"].concat())?;
        new.as_file().set_permissions(Permissions::from_mode(0o644))?;
        new.persist(file).map(drop).map_err(|failure| failure.error)
    };
    explained(replace(), "write", file)
}

fn explained(result: std::io::Result<()>, verb: &str, file: &Path) -> Result<()> {
    let needs_root = result.as_ref().is_err_and(|error| error.kind() == ErrorKind::PermissionDenied);
    let hint = if needs_root { " (use sudo, or point OCL_ICD_VENDORS at a folder of your own)" } else { "" };
    result.with_context(|| format!("cannot {verb} {}{hint}", file.display()))
}
