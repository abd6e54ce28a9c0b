//! `clshim register` and `clshim unregister`: our files in the system loader's folders.

use std::fs::{self, Permissions};
use std::io::{self, ErrorKind, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{self, Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use clshim::driver::Rejection;
use clshim::driver::search::{self, CANDIDATES, Named, Source};
use clshim::driver::vendors::{self, REGISTERED_DRIVER, layer_file};
use tempfile::NamedTempFile;

use crate::doctor::DEFAULT_SECONDS;
use crate::doctor::probe::Probes;
use crate::installation::{self, ICD_FILE, is_ours, library_of_ours};
use crate::output::{self, quoted, shown};

/// Offer clshim to the system's OpenCL loader, as one of its vendors or as a layer
#[derive(clap::Args)]
pub struct Args {
    /// Remember this driver, so that there is no search
    #[arg(long, value_name = "PATH", conflicts_with = "layer")]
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
    /// As a layer, which serves the drivers that have their own .icd file
    #[arg(long, conflicts_with = "vendors")]
    layer: bool,
}

impl Folder {
    /// Our `.icd` file and the one for the driver. Fails if the first is someone else's.
    fn files(self) -> Result<[PathBuf; 2]> {
        let folder = self.vendors.unwrap_or_else(vendors::folder);
        Ok([own_file(folder.join(ICD_FILE))?, folder.join(REGISTERED_DRIVER)])
    }
}

/// Fails if the file is there and names another library.
fn own_file(file: PathBuf) -> Result<PathBuf> {
    if file.exists()
        && let Some(library) = vendors::library_in(&file)
    {
        ensure!(
            is_ours(&library),
            "{} names {}, which is not clshim, so it is left alone",
            shown(&file),
            shown(&library)
        );
    }
    Ok(file)
}

fn register_layer() -> Result<ExitCode> {
    let (file, library) = (own_file(layer_file())?, installation::library()?);
    write(&file, &library)?;
    output::print(&format!(
        "Wrote {}\nocl-icd reads that file from version 2.3.2. For an older one:\n  export OPENCL_LAYERS={}\n",
        shown(&file),
        quoted(&library)
    ))?;
    Ok(ExitCode::SUCCESS)
}

pub fn register(args: Args) -> Result<ExitCode> {
    // SAFETY: it cannot fail. Every user's programs must be able to read the folders that are made here.
    unsafe { libc::umask(0o022) };
    if args.folder.layer {
        return register_layer();
    }
    let in_its_place = vendors::one_vendor().filter(|_| args.folder.vendors.is_none());
    let loader_reads = vendors::one_vendor().unwrap_or_else(vendors::folder);
    let chosen = args.folder.vendors.clone();
    let [icd, driver_file] = args.folder.files()?;
    let library = installation::library()?;
    let driver = args.driver.as_deref().map(working_driver).transpose()?;
    // The driver comes first, so that no program starts between the two and searches.
    if let Some(driver) = driver {
        write(&driver_file, &driver)?;
    }
    write(&icd, &library)?;

    output::print(&format!("Wrote {}\n", shown(&icd)))?;
    if driver_file.exists()
        && let Some(driver) = vendors::library_in(&driver_file)
    {
        output::print(&format!("The driver is {}\n", shown(&driver)))?;
    }
    let is_read = |path: &Path| fs::canonicalize(path).ok() == fs::canonicalize(&loader_reads).ok();
    if let Some(folder) = chosen.filter(|folder| !is_read(folder) && !is_read(&icd)) {
        output::print(&format!(
            "The loader does not read that folder. To make it do so, in the place of {}:\n  export OCL_ICD_VENDORS={}\n",
            shown(&loader_reads),
            quoted(path::absolute(folder)?)
        ))?;
    }
    if let Some(named) = in_its_place.filter(|named| *named != icd) {
        output::complain(format!(
            "OCL_ICD_VENDORS names {}, which is no folder; until it is unset, the loader reads nothing else",
            shown(&named)
        ));
    }
    Ok(ExitCode::SUCCESS)
}

pub fn unregister(args: UnregisterArgs) -> Result<ExitCode> {
    let files = if args.folder.layer { vec![own_file(layer_file())?] } else { args.folder.files()?.into() };
    let mut report = String::new();
    for file in &files {
        match fs::remove_file(file) {
            Err(error) if error.kind() == ErrorKind::NotFound => continue,
            result => explained(result, "remove", file)?,
        }
        report += &format!("Removed {}\n", shown(file));
    }
    if report.is_empty() {
        report = format!("There is no {}\n", shown(&files[0]));
    }
    if library_of_ours(&layer_file()).is_some() {
        report += "The layer is still registered; `clshim unregister --layer` removes it\n";
    }
    output::print(&report)?;
    Ok(ExitCode::SUCCESS)
}

/// The name to remember, which must mean the same from any folder, once the driver has shown a device.
fn working_driver(given: &Path) -> Result<PathBuf> {
    let driver = named_driver(given)?;
    let named = Named { libraries: vec![(driver.clone(), Source::Setting)], one_vendor: false };
    let findings = search::survey(&named, &mut probes()?);
    let rejection = match findings[0].driver() {
        // It would show each of its vendors a second time.
        Some(started) if vendors::is_system_loader(started.entrance().as_ref()) => &Rejection::IsLoader,
        Some(started) if !started.devices.is_empty() => return Ok(driver),
        _ => findings[0].rejection().map_or(&Rejection::NoDevices, |(_, rejection)| rejection),
    };
    bail!("{}: {rejection}; nothing was registered", shown(&driver))
}

/// What `--driver` means: an absolute path, or a name for the linker to search for.
pub fn named_driver(given: &Path) -> Result<PathBuf> {
    if given.extension().is_some_and(|extension| extension == "icd") {
        bail!("{}: --driver takes the library that a .icd file names, not the file", shown(given));
    }
    let is_path = given.components().count() > 1 || given.exists();
    if is_path {
        return Ok(path::absolute(given)?);
    }
    // `doctor` shows a maker's library by the loader's name. Under `clshim run` that name means clshim.
    let Some(candidate) = CANDIDATES.iter().find(|known| given == known.name && known.bare_name().is_none())
    else {
        return Ok(given.to_owned());
    };
    let finding = search::look_for(candidate, &[], &mut probes()?);
    match (finding.driver(), finding.rejection()) {
        (Some(started), _) => Ok(started.entrance().into()),
        (_, rejection) => {
            let rejection = rejection.map_or(&Rejection::Absent, |(_, rejection)| rejection);
            bail!("{}: {rejection}; give the driver's path", shown(given))
        }
    }
}

fn probes() -> Result<Probes> {
    Probes::new(Duration::from_secs(DEFAULT_SECONDS.into()), false)
}

/// Replaces `file` in one step, so that a program that is starting never reads half of it.
fn write(file: &Path, library: &Path) -> Result<()> {
    let line = library.as_os_str().as_bytes();
    let fits = line == line.trim_ascii() && !line.contains(&b'\n') && !line.contains(&b'\r');
    ensure!(fits, "{library:?} cannot be written as one line of {}", shown(file));
    let folder = file.parent().unwrap_or(file);
    explained(fs::create_dir_all(folder), "make the folder", folder)?;
    let replace = || {
        let mut new = NamedTempFile::new_in(folder)?;
        new.write_all(&[line, b"\n"].concat())?;
        new.as_file().set_permissions(Permissions::from_mode(0o644))?;
        new.persist(file).map(drop).map_err(|failure| failure.error)
    };
    explained(replace(), "write", file)
}

fn explained(result: io::Result<()>, verb: &str, file: &Path) -> Result<()> {
    let Err(error) = result else { return Ok(()) };
    let is_for_layer = file == layer_file() || file == vendors::layers_folder();
    let variable = if is_for_layer { "OPENCL_LAYER_PATH" } else { "OCL_ICD_VENDORS" };
    let own_folder = format!("make a folder of your own and name it in {variable}");
    let cause = match error.kind() {
        ErrorKind::PermissionDenied if verb == "remove" => "permission denied; use sudo".into(),
        ErrorKind::PermissionDenied => format!("permission denied; use sudo, or {own_folder}"),
        ErrorKind::ReadOnlyFilesystem if verb != "remove" => {
            format!("the file system is read-only; {own_folder}")
        }
        _ => error.to_string(),
    };
    bail!("cannot {verb} {}: {cause}", shown(file))
}
