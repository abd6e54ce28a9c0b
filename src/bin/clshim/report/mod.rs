//! `clshim report`: what a maintainer needs to know of a machine, in one file of plain text.

mod crash;
mod describe;
pub mod job;
mod page;
mod self_test;
mod system;

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;
use std::{env, fs};

use anyhow::{Context, Result};
use clshim::driver::Rejection;

use self::job::{Examiner, Run};
use self::page::Page;
use self::self_test::Test;
use crate::doctor::probe::Probes;
use crate::doctor::report::{Candidate, Status};
use crate::doctor::settings::Settings;
use crate::doctor::{self, DEFAULT_SECONDS};
use crate::output;

/// The only variables, besides clshim's own, that decide which driver a program gets.
const LOADER_VARIABLES: [&str; 4] = ["OCL_ICD_", "OPENCL_", "LD_LIBRARY_PATH", "LD_PRELOAD"];

/// Test this machine, and write one file for a bug report
///
/// The file has the system and model, each driver's strings and limits, the settings, and the result of a self-test.
/// It has no user names, and it is not sent anywhere.
#[derive(clap::Args)]
pub struct Args {
    /// Where to write it; `-` is the standard output
    #[arg(long, short, value_name = "FILE", default_value = "clshim-report.txt")]
    output: PathBuf,
    /// How long a driver may take to start; a call in the self-test gets six times as long
    #[arg(long, value_name = "SECONDS", default_value_t = DEFAULT_SECONDS, value_parser = clap::value_parser!(u32).range(1..))]
    timeout: u32,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let text = compose(&mut Probes::new(Duration::from_secs(args.timeout.into()), false)?)?;
    save(&text, &args.output).map(|()| ExitCode::SUCCESS)
}

fn compose(probes: &mut Probes) -> Result<String> {
    let findings = doctor::examine(probes, None);
    let examiner = Examiner::new(probes)?;

    let mut page = Page::default();
    page.line(0, format!("clshim {} report", findings.version));
    page.section("System");
    system::facts().iter().for_each(|(name, value)| page.line(1, format!("{name}: {value}")));
    settings(&mut page, &findings.settings);

    let is_absent = |candidate: &&Candidate| candidate.attempt.status == Status::Rejected(Rejection::Absent);
    let (absent, present): (Vec<_>, Vec<_>) = findings.candidates.iter().partition(is_absent);
    present.iter().for_each(|candidate| driver(&mut page, candidate, &examiner));
    let absent: Vec<_> = absent.iter().map(|candidate| &*candidate.name).collect();
    page.section(format!("Absent: {}", if absent.is_empty() { "none".into() } else { absent.join(" ") }));
    page.section(format!(
        "OpenCL is {}usable. {}",
        if findings.usable { "" } else { "not " },
        findings.next_step
    ));
    Ok(page.text())
}

fn save(text: &str, file: &Path) -> Result<()> {
    if file == "-" {
        return output::print(text);
    }
    fs::write(file, text)
        .with_context(|| format!("cannot write {}; choose a place with -o", file.display()))?;
    output::print(&format!("Wrote {}. Read it, and attach it to your bug report.\n", output::shown(file)))
}

fn settings(page: &mut Page, settings: &Settings) {
    page.section("Settings");
    for (heading, given) in settings.groups() {
        page.line(1, heading);
        given
            .iter()
            .for_each(|given| page.line(2, format!("{}={}, from {}", given.name, given.value, given.origin)));
    }
    settings.mistakes.iter().for_each(|mistake| page.line(1, format!("Mistake: {mistake}")));
    for (name, value) in env::vars_os() {
        if LOADER_VARIABLES.iter().any(|start| name.as_encoded_bytes().starts_with(start.as_bytes())) {
            page.line(1, format!("{}={}", name.display(), value.display()));
        }
    }
}

fn driver(page: &mut Page, candidate: &Candidate, examiner: &Examiner) {
    page.section(format!("Driver {}", candidate.name));
    let attempt = &candidate.attempt;
    let others = candidate.failed_attempts.iter().filter(|other| *other != attempt);
    for attempt in others.filter(|other| other.status != Status::Rejected(Rejection::Absent)).chain([attempt])
    {
        let route = if attempt.sphal { " through sphal" } else { "" };
        match &attempt.status {
            Status::Works => page.line(1, format!("{}{route}: works", attempt.file)),
            Status::Rejected(rejection) => page.line(1, format!("{}{route}: {rejection}", attempt.file)),
        }
    }
    if attempt.status == Status::Works && !candidate.reached {
        page.line(1, "Not in use: an earlier driver is found first");
    }
    candidate.faults.iter().for_each(|fault| page.line(1, format!("Fault: {}", fault.fault)));
    if attempt.status != Status::Works && !candidate.is_fatal() {
        return;
    }

    let description = examiner.describe(attempt);
    description.lines.iter().for_each(|(depth, line)| page.line(1 + depth, line));
    if description.outcome.is_err() {
        outcome(page, 1, "Starting", &description);
    }
    for (place, device) in candidate.devices.iter().enumerate() {
        page.line(1, format!("Self-test of {}, through clshim", device.description.name));
        for test in Test::ALL {
            outcome(page, 2, test.title(), &examiner.test(attempt, place, test));
        }
    }
}

fn outcome(page: &mut Page, depth: usize, title: &str, run: &Run) {
    match &run.outcome {
        Ok(remark) => page.line(depth, format!("{title}: {remark}")),
        Err(failure) => {
            page.line(depth, format!("{title}: FAILED: {failure}"));
            if !run.stack.is_empty() {
                page.line(depth + 1, format!("Stack: {}", run.stack.join(" < ")));
            }
            run.last_words().for_each(|line| page.line(depth + 1, format!("Printed: {line}")));
        }
    }
}
