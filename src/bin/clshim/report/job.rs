//! The report's work in child processes. Each job has a child to itself, so that a crash costs only that job.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::{Mutex, OnceLock};

use anyhow::{Context, Result};
use clshim::api::*;
use clshim::driver::registry::ThisProcess;
use clshim::driver::search::{Location, Machine, Source};
use clshim::stages::program::libraries;
use serde::{Deserialize, Serialize};
use tempfile::TempDir;

use super::self_test::{PASSED, Test};
use super::{crash, describe};
use crate::doctor::child::Parent;
use crate::doctor::kernel::Application;
use crate::doctor::probe::{KERNEL_TIME_FACTOR, Probes, only};
use crate::doctor::report::Attempt;
use crate::installation;

/// Describe a driver, or with --test run a self-test through the library
#[derive(clap::Args)]
pub struct Job {
    /// The file for all that the child prints
    #[arg(long)]
    log: PathBuf,
    #[arg(long)]
    sphal: bool,
    #[arg(long, ignore_case = true)]
    test: Option<Test>,
    /// The device's place in the list of all
    #[arg(long, default_value_t = 0)]
    device: usize,
    file: PathBuf,
}

/// What a child tells its parent.
#[derive(Serialize, Deserialize)]
enum Note {
    Calling(String),
    Line(usize, String),
    /// After a crash: a library and an offset in it, innermost first.
    Frame(String, usize),
    Done(Result<String, String>),
}

static PARENT: OnceLock<Mutex<Parent>> = OnceLock::new();

fn tell(note: Note) {
    // A parent that has gone ends this process too.
    _ = PARENT.get().and_then(|parent| parent.lock().ok()).map(|mut parent| parent.report(&note));
}

/// Passes each call on to the watched table, once the parent has been told of it.
struct Announcer;

static WATCHED: Mutex<Option<Table>> = Mutex::new(None);

impl Router for Announcer {
    fn resolve(entry: Entry, _: Option<(Kind, usize)>) -> Result<Function, cl_int> {
        crash::take_back_aborts();
        tell(Note::Calling(entry.name().to_string_lossy().into_owned()));
        WATCHED.lock().ok().and_then(|table| Some(table.as_ref()?[entry])).ok_or(CL_INVALID_OPERATION)
    }
}

/// The result stands for `table` until the next call of this.
fn watch(table: &Table) -> Table {
    _ = WATCHED.lock().map(|mut watched| *watched = Some(table.clone()));
    Table::forwarding::<Announcer>()
}

pub fn run(job: Job) -> Result<ExitCode> {
    _ = PARENT.set(Mutex::new(Parent::connect()?));
    let log = File::create(&job.log)?;
    // SAFETY: both descriptors are open, and nothing owns the second.
    unsafe { libc::dup2(log.as_raw_fd(), libc::STDERR_FILENO) };
    crash::watch();

    tell(Note::Calling("dlopen or clGetPlatformIDs".into()));
    tell(Note::Done(match job.test {
        None => describe_driver(&Location { file: job.file, sphal: job.sphal }).map(|()| String::new()),
        Some(test) => test_device(&job.file, job.device, test).map(Into::into),
    }));
    Ok(ExitCode::SUCCESS)
}

fn describe_driver(location: &Location) -> Result<(), String> {
    let say = |depth, line| tell(Note::Line(depth, line));
    let before = libraries::loaded();
    let driver = ThisProcess::default().open(location, Source::Setting).map_err(|why| why.to_string())?;
    describe::libraries(&libraries::loaded(), &before, &say);
    describe::platforms(driver, watch, &say);
    Ok(())
}

fn test_device(library: &Path, place: usize, test: Test) -> Result<&'static str, String> {
    let application = Application(watch(&Application::open(library)?.0));
    test.run(&application, *application.devices().get(place).ok_or("clshim does not show the device")?)
}

/// What became of one job.
pub struct Run {
    pub lines: Vec<(usize, String)>,
    pub outcome: Result<String, String>,
    /// After a crash: the first frame in each library, innermost first.
    pub stack: Vec<String>,
    printed: String,
}

impl Run {
    pub fn last_words(&self) -> impl Iterator<Item = &str> {
        const MOST: usize = 5;
        let lines: Vec<_> = self.printed.lines().filter(|line| !line.trim().is_empty()).collect();
        let skipped = lines.len().saturating_sub(MOST);
        lines.into_iter().skip(skipped)
    }

    fn cache_log(&self) -> impl Iterator<Item = &str> {
        self.printed.lines().filter_map(|line| line.strip_prefix("clshim: cache: "))
    }
}

/// The parent's way to ask for each job.
pub struct Examiner<'a> {
    probes: &'a Probes,
    library: PathBuf,
    scratch: TempDir,
}

impl<'a> Examiner<'a> {
    pub fn new(probes: &'a Probes) -> Result<Self> {
        let scratch = tempfile::tempdir().context("cannot make a temporary folder; set TMPDIR")?;
        Ok(Self { probes, library: installation::library()?, scratch })
    }

    pub fn describe(&self, driver: &Attempt) -> Run {
        self.probes.announce("Describing", driver.file.as_ref());
        self.run(if driver.sphal { &["--sphal"] } else { &[] }, driver.file.as_ref(), &[])
    }

    pub fn test(&self, driver: &Attempt, device: usize, test: Test) -> Run {
        self.probes.announce(&format!("Self-test: {} on", test.title()), driver.file.as_ref());
        let arguments = ["--test", test.title(), "--device", &device.to_string()];
        let mut environment = only(driver.file.as_ref());
        if test != Test::Cache {
            return self.run(&arguments, &self.library, &environment);
        }

        let cache = self.scratch.path().join("cache");
        environment.extend([("CLSHIM_CACHE", cache.as_os_str()), ("CLSHIM_LOG", OsStr::new("debug"))]);
        let first = self.run(&arguments, &self.library, &environment);
        if first.outcome.is_err() {
            return first;
        }
        let mut second = self.run(&arguments, &self.library, &environment);
        _ = fs::remove_dir_all(&cache);
        let is_hit = second.cache_log().any(|line| line.starts_with("hit"));
        let log = first.cache_log().chain(second.cache_log()).collect::<Vec<_>>().join("; ");
        second.outcome = match second.outcome {
            Ok(_) if is_hit => Ok(PASSED.into()),
            Ok(_) => Ok(format!("not used ({log})")),
            Err(failure) => Err(format!("on the second start, {failure}")),
        };
        second
    }

    fn run(&self, arguments: &[&str], file: &Path, environment: &[(&str, &OsStr)]) -> Run {
        let log = self.scratch.path().join("log");
        let (mut call, mut lines, mut frames) = (String::from("its start"), Vec::new(), Vec::new());
        let mut listen = || {
            let log = log.to_string_lossy();
            let job = [&["examine", "--log", &log], arguments].concat();
            let mut child = self.probes.start(&job, file, environment)?;
            let limit = self.probes.limit * if file == self.library { KERNEL_TIME_FACTOR } else { 1 };
            loop {
                match child.next(limit)? {
                    Note::Calling(name) => call = name,
                    Note::Line(depth, line) => lines.push((depth, line)),
                    Note::Frame(library, offset) => frames.push((library, offset)),
                    Note::Done(outcome) => return Ok::<_, clshim::driver::Rejection>(outcome),
                }
            }
        };
        let outcome = listen().unwrap_or_else(|end| {
            let library = culprit(&frames).map(|library| format!(", in {library}")).unwrap_or_default();
            Err(format!("{end}, during {call}{library}"))
        });
        frames.dedup_by(|later, earlier| later.0 == earlier.0);
        let stack =
            frames.iter().map(|(library, offset)| format!("{}+{offset:#x}", file_name(library))).collect();
        let printed = String::from_utf8_lossy(&fs::read(&log).unwrap_or_default()).into_owned();
        Run { lines, outcome, stack, printed }
    }
}

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or_default()
}

/// `abort`, `memcpy` and an uncaught exception end in a runtime library, but the fault is their caller's.
fn culprit(frames: &[(String, usize)]) -> Option<&str> {
    const RUNTIMES: [&str; 5] = ["libc.", "libc++", "libstdc++", "libgcc", "libpthread"];
    let mut libraries = frames.iter().map(|(library, _)| library.as_str());
    let first = libraries.clone().next();
    libraries
        .find(|library| !RUNTIMES.iter().any(|runtime| file_name(library).starts_with(runtime)))
        .or(first)
}
