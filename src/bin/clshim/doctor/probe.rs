//! The two jobs that are done in child processes, and the parent's way to ask for each.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::time::Duration;

use anyhow::{Context, Result};
use clshim::api::CL_PLATFORM_NAME;
use clshim::driver::registry::ThisProcess;
use clshim::driver::search::{Location, Machine, Source};
use clshim::driver::{Description, Rejection};
use clshim::settings;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde::{Deserialize, Serialize};
use tempfile::TempDir;

use super::child::{Child, Parent};
use super::faults::{self, Fault};
use super::kernel::Application;
use crate::{installation, output};

/// A kernel's first build takes several times as long as a driver's start.
pub const KERNEL_TIME_FACTOR: u32 = 6;

/// The name by which programs link OpenCL.
const SYSTEM_LOADER: &str = if cfg!(target_os = "android") { "libOpenCL.so" } else { "libOpenCL.so.1" };

#[derive(clap::Subcommand)]
pub enum Job {
    /// Start one driver and describe it
    Driver {
        #[arg(long)]
        sphal: bool,
        #[arg(long)]
        searched: bool,
        file: PathBuf,
    },
    /// Use the library as an application would: describe the devices
    Application {
        /// Then run a kernel on each
        #[arg(long)]
        kernels: bool,
        library: PathBuf,
    },
}

/// A driver that has a platform.
#[derive(Serialize, Deserialize)]
pub struct Started {
    /// The file that holds its code.
    pub path: String,
    /// The maker's loader that led to it.
    pub loader: Option<String>,
    /// Whether an ICD loader can use it without help.
    pub suits_loaders: bool,
    pub devices: Vec<Description>,
    /// Each platform's name and devices.
    pub platforms: Vec<(String, Vec<Description>)>,
    pub faults: Vec<Fault>,
}

impl Started {
    /// The path by which to open it again.
    pub fn entrance(&self) -> &str {
        self.loader.as_ref().unwrap_or(&self.path)
    }
}

/// The outcome of the test kernel on one device.
pub type KernelTest = Result<(), String>;

/// What an application sees.
type Devices = Result<Vec<Description>, Rejection>;

pub fn run(job: Job) -> Result<ExitCode> {
    let mut parent = Parent::connect()?;
    match job {
        Job::Driver { sphal, searched, file } => {
            let source = if searched { Source::Search } else { Source::Setting };
            let location = Location { file, sphal };
            parent.report(&ThisProcess::default().open(&location, source).map(|driver| {
                Started {
                    path: driver.platforms[0].library.path().display().to_string(),
                    loader: driver.platforms[0]
                        .loader
                        .as_ref()
                        .map(|loader| loader.path().display().to_string()),
                    suits_loaders: driver.suits_loaders(&location),
                    devices: driver.devices(),
                    platforms: (driver.platforms.iter())
                        .map(|platform| (platform.text(CL_PLATFORM_NAME), platform.descriptions().collect()))
                        .collect(),
                    faults: faults::of(driver, sphal),
                }
            }))?;
        }
        Job::Application { kernels, library } => {
            let application = Application::open(&library).map_err(Rejection::CannotOpen);
            parent.report(&application.as_ref().map(Application::descriptions))?;
            if kernels && let Ok(application) = application {
                for device in application.devices() {
                    parent.report(&application.test_kernel(device))?;
                }
            }
        }
    }
    Ok(ExitCode::SUCCESS)
}

/// Opens drivers in child processes.
pub struct Probes {
    command: PathBuf,
    library: PathBuf,
    pub limit: Duration,
    /// The name to start children by, so that they get that program's profiles.
    pub program: Option<String>,
    show_output: bool,
    /// For the looks that open nothing.
    here: ThisProcess,
    progress: ProgressBar,
    /// Takes the children's traces, which would otherwise replace the one that the user's program left.
    traces: Option<TempDir>,
}

impl Probes {
    pub fn new(limit: Duration, show_output: bool) -> Result<Self> {
        let (command, library) = (installation::command()?, installation::library()?);
        // It draws only on a terminal, where it would garble what drivers print.
        let progress = if show_output { ProgressBar::hidden() } else { ProgressBar::new_spinner() };
        let style = ProgressStyle::with_template("{spinner} {wide_msg}")?.tick_chars("|/-\\ ");
        let progress = progress.with_style(style).with_finish(ProgressFinish::AndClear);
        let traces = settings::get().trace.as_ref().map(|_| tempfile::tempdir());
        let traces = traces.transpose().context("cannot make a temporary folder; set TMPDIR")?;
        let here = ThisProcess::default();
        Ok(Self { command, library, limit, program: None, show_output, here, progress, traces })
    }

    pub fn announce(&self, step: &str, file: &Path) {
        self.progress.set_message(format!("{step} {}", output::shown(file.file_name().unwrap_or_default())));
        self.progress.enable_steady_tick(Duration::from_millis(100));
    }

    pub fn start(
        &self,
        job: &[&str],
        file: &Path,
        environment: &[(&str, &OsStr)],
    ) -> Result<Child, Rejection> {
        let mut command = Command::new(&self.command);
        if let Some(program) = &self.program {
            command.arg0(program);
        }
        command.args(job).arg("--").arg(file).envs(environment.iter().copied());
        command.envs(self.traces.as_ref().map(|folder| ("CLSHIM_TRACE", folder.path().join("trace.json"))));
        Child::start(command, self.show_output).map_err(|error| Rejection::CannotOpen(format!("{error:#}")))
    }

    fn devices_through(&self, library: &Path, environment: &[(&str, &OsStr)]) -> Devices {
        self.announce("Listing devices through", library);
        self.start(&["probe", "application"], library, environment)?.next(self.limit)?
    }

    pub fn devices_through_clshim(&self) -> Devices {
        self.devices_through(&self.library, &[])
    }

    pub fn devices_through_system_loader(&self) -> Devices {
        self.devices_through(SYSTEM_LOADER.as_ref(), &[])
    }

    /// The devices that the system's loader shows without clshim's part. Files cannot tell: a loader may not read
    /// `.lay` files, and any of them may be stale. So clshim is told to rename each device that it serves.
    pub fn devices_that_bypass_clshim(&self) -> Devices {
        const SERVED: &str = "served by clshim";
        let answer = format!("CL_DEVICE_NAME={SERVED}");
        let renaming = [("CLSHIM_DEVICE_NAME", OsStr::new(SERVED)), ("CLSHIM_OVERRIDE", answer.as_ref())];
        let mut devices = self.devices_through(SYSTEM_LOADER.as_ref(), &renaming)?;
        devices.retain(|device| device.name != SERVED);
        Ok(devices)
    }

    /// Runs the test kernel through the library, on each device of one driver.
    pub fn test_kernel(&self, location: &Location, devices: usize) -> Vec<KernelTest> {
        self.announce("Running a kernel on", &location.file);
        let mut tests = Vec::new();
        // A child that fails is asked no more: its late answer would be taken for the next device's.
        let mut test_each = || {
            let mut child =
                self.start(&["probe", "application", "--kernels"], &self.library, &only(&location.file))?;
            child.next::<Devices>(self.limit)??;
            (0..devices)
                .try_for_each(|_| child.next(self.limit * KERNEL_TIME_FACTOR).map(|test| tests.push(test)))
        };
        if let Err(failure) = test_each() {
            tests.resize(devices, Err(failure.to_string()));
        }
        tests
    }
}

/// The environment in which the library shows all the devices of `driver`, in its order, and no others.
pub fn only(driver: &Path) -> Vec<(&str, &OsStr)> {
    let plain = [("CLSHIM_POLICY", "all"), ("CLSHIM_CACHE", "off"), ("OCL_ICD_PLATFORM_SORT", "none")];
    let mut environment = Vec::from(plain.map(|(name, value)| (name, OsStr::new(value))));
    let driver = driver.as_os_str();
    if driver.as_bytes().contains(&b':') {
        // The lists of drivers cannot hold such a path.
        environment.extend(["CLSHIM_DRIVER", "OCL_ICD_FILENAMES"].map(|list| (list, OsStr::new(""))));
        environment.push(("OCL_ICD_VENDORS", driver));
    } else {
        environment.push(("CLSHIM_DRIVER", driver));
    }
    environment
}

impl Machine for Probes {
    type Driver = Started;

    fn has_root(&mut self, root: &'static str) -> bool {
        self.here.has_root(root)
    }

    fn may_have(&mut self, location: &Location) -> bool {
        self.here.may_have(location)
    }

    fn open(&mut self, location: &Location, source: Source) -> Result<Started, Rejection> {
        self.announce("Trying", &location.file);
        let mut job = vec!["probe", "driver"];
        job.extend(location.sphal.then_some("--sphal"));
        job.extend((source == Source::Search).then_some("--searched"));
        self.start(&job, &location.file, &[])?.next(self.limit)?
    }

    fn devices(&self, driver: &Started) -> Vec<Description> {
        driver.devices.clone()
    }

    fn subfolders(&self, folder: &Path) -> Vec<PathBuf> {
        self.here.subfolders(folder)
    }
}
