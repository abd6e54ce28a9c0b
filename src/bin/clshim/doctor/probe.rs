//! The two jobs that are done in child processes, and the parent's way to ask for each.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::time::Duration;

use anyhow::Result;
use clshim::driver::registry::ThisProcess;
use clshim::driver::search::{Location, Machine, Source};
use clshim::driver::{Description, Rejection};
use serde::{Deserialize, Serialize};

use super::child::{Child, Parent};
use super::faults::{self, Fault};
use super::kernel::Application;
use crate::installation;

/// A kernel's first build takes several times as long as a driver's start.
const KERNEL_TIME_FACTOR: u32 = 6;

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
    /// Use the library as an application would: count the devices, then run a kernel on each
    Application { library: PathBuf },
}

/// A driver that has a platform.
#[derive(Serialize, Deserialize)]
pub struct Started {
    pub path: String,
    pub conforms: bool,
    pub devices: Vec<Description>,
    pub faults: Vec<Fault>,
}

/// The outcome of the test kernel on one device.
pub type KernelTest = Result<(), String>;

pub fn run(job: Job) -> Result<ExitCode> {
    let mut parent = Parent::connect()?;
    match job {
        Job::Driver { sphal, searched, file } => {
            let source = if searched { Source::Search } else { Source::Setting };
            let location = Location { file, sphal };
            parent.report(&ThisProcess::default().open(&location, source).map(|driver| Started {
                path: driver.library.path().display().to_string(),
                conforms: driver.conforms(),
                devices: driver.devices(),
                faults: faults::of(driver, sphal),
            }))?;
        }
        Job::Application { library } => match Application::open(&library) {
            Err(message) => parent.report(&Err::<usize, _>(Rejection::CannotOpen(message)))?,
            Ok(application) => {
                let devices = application.devices();
                parent.report(&Ok::<_, Rejection>(devices.len()))?;
                devices.into_iter().try_for_each(|device| parent.report(&application.test_kernel(device)))?;
            }
        },
    }
    Ok(ExitCode::SUCCESS)
}

/// Opens drivers in child processes.
pub struct Probes {
    command: PathBuf,
    library: PathBuf,
    limit: Duration,
    show_output: bool,
}

impl Probes {
    pub fn new(limit: Duration, show_output: bool) -> Result<Self> {
        Ok(Self { command: installation::command()?, library: installation::library()?, limit, show_output })
    }

    fn start(&self, job: &[&str], file: &Path, environment: &[(&str, OsString)]) -> Result<Child, Rejection> {
        let mut command = Command::new(&self.command);
        command.arg("probe").args(job).arg("--").arg(file).envs(environment.iter().cloned());
        Child::start(command, self.show_output).map_err(|error| Rejection::CannotOpen(format!("{error:#}")))
    }

    fn application(&self, environment: &[(&str, OsString)]) -> Result<(Child, usize), Rejection> {
        let mut child = self.start(&["application"], &self.library, environment)?;
        let devices = child.next::<Result<usize, Rejection>>(self.limit)??;
        Ok((child, devices))
    }

    /// How many devices an application sees with the present settings.
    pub fn visible_devices(&self) -> Result<usize, Rejection> {
        self.application(&[]).map(|(_, devices)| devices)
    }

    /// Runs the test kernel through the library, on each device of one driver.
    pub fn test_kernel(&self, location: &Location, devices: usize) -> Vec<KernelTest> {
        let only_this_driver = [
            ("CLSHIM_DRIVER", location.file.clone().into()),
            ("CLSHIM_POLICY", "all".into()),
            ("CLSHIM_CACHE", "off".into()),
            ("OCL_ICD_PLATFORM_SORT", "none".into()),
        ];
        let mut child = self.application(&only_this_driver).map(|(child, _)| child);
        let mut next =
            || child.as_mut().map_err(|failure| failure.clone())?.next(self.limit * KERNEL_TIME_FACTOR);
        (0..devices).map(|_| next().unwrap_or_else(|failure| Err(failure.to_string()))).collect()
    }
}

impl Machine for Probes {
    type Driver = Started;

    fn open(&mut self, location: &Location, source: Source) -> Result<Started, Rejection> {
        let mut job = vec!["driver"];
        job.extend(location.sphal.then_some("--sphal"));
        job.extend((source == Source::Search).then_some("--searched"));
        self.start(&job, &location.file, &[])?.next(self.limit)?
    }

    fn devices(&self, driver: &Started) -> Vec<Description> {
        driver.devices.clone()
    }

    fn subfolders(&self, folder: &Path) -> Vec<PathBuf> {
        ThisProcess::default().subfolders(folder)
    }
}
