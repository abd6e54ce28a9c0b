//! `clshim doctor`: tries every driver in a child process, and says what happened and what to do next.

pub mod child;
mod faults;
pub mod kernel;
pub mod probe;
mod program;
pub mod report;
pub mod settings;
mod text;
mod verdict;

use std::env::consts::{ARCH, OS};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::Result;
use clshim::driver::registry;
use clshim::driver::search::{self, CANDIDATES, Finding, Source};

use self::probe::{Probes, Started};
use self::report::{Candidate, Report};
use self::settings::Settings;
use crate::output;

pub const DEFAULT_SECONDS: u32 = 10;

/// Find the OpenCL driver, test it, and say what to do next
///
/// The exit status is 0 if OpenCL is usable through clshim, and 1 if it is not.
#[derive(clap::Args)]
pub struct Args {
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
    /// List every path that was tried, and show what drivers print
    #[arg(long, short)]
    verbose: bool,
    /// Use and show the settings that profiles give to this program
    #[arg(long, value_name = "NAME", value_hint = clap::ValueHint::CommandName)]
    program: Option<String>,
    /// How long a driver may take to start; the test kernel gets six times as long
    #[arg(long, value_name = "SECONDS", default_value_t = DEFAULT_SECONDS, value_parser = clap::value_parser!(u32).range(1..))]
    timeout: u32,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let program = args.program.as_deref().map(program::with_its_folder);
    program.as_deref().map(program::take_name_of).transpose()?;
    let mut probes = Probes::new(Duration::from_secs(args.timeout.into()), args.verbose)?;
    probes.program = program.clone();
    let report = examine(&mut probes, program.as_deref());
    // This clears the line of progress.
    drop(probes);
    output::print(&if args.json { output::json(&report)? } else { text::render(&report, args.verbose) })?;
    Ok(if report.usable { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

pub fn examine(probes: &mut Probes, program: Option<&str>) -> Report {
    // First what the library would try, and then the candidates that it would not come to.
    let mut findings = search::survey(&registry::named(), probes);
    let reached = findings.len();
    let searched = findings.iter().filter(|finding| finding.source == Source::Search).count();
    for candidate in &CANDIDATES[searched..] {
        findings.push(search::look_for(candidate, &findings, probes));
    }
    let candidates = (0..findings.len()).map(|index| {
        let repeats = |earlier: &&Finding<Started>| {
            earlier
                .driver()
                .zip(findings[index].driver())
                .is_some_and(|(earlier, this)| earlier.path == this.path)
        };
        let earlier = findings[..index].iter().find(repeats);
        Candidate::examine(&findings[index], earlier, index < reached, probes)
    });
    let candidates: Vec<_> = candidates.collect();
    let settings = Settings::of(program, &findings);
    let (usable, next_step) = match verdict::of(&candidates, &findings[..reached], &settings, probes) {
        Ok(next_step) => (true, next_step),
        Err(next_step) => (false, next_step),
    };
    Report {
        version: env!("CARGO_PKG_VERSION"),
        system: format!("{ARCH} {OS}"),
        candidates,
        settings,
        usable,
        next_step,
    }
}
