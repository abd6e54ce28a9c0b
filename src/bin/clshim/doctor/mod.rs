//! `clshim doctor`: tries every driver in a child process, and says what happened and what to do next.

mod child;
mod faults;
mod kernel;
pub mod probe;
mod report;
mod text;

use std::env::consts::{ARCH, OS};
use std::io::{self, Write};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::Result;
use clshim::driver::search::{self, CANDIDATES, Finding, Source};
use clshim::driver::{Rejection, registry};

use self::probe::{Probes, Started};
use self::report::{Candidate, Report};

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
    /// How long a driver may take to start; the test kernel gets six times as long
    #[arg(long, value_name = "SECONDS", default_value_t = DEFAULT_SECONDS, value_parser = clap::value_parser!(u32).range(1..))]
    timeout: u32,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let report = examine(&mut Probes::new(Duration::from_secs(args.timeout.into()), args.verbose)?);
    let output = if args.json {
        serde_json::to_string_pretty(&report)? + "\n"
    } else {
        text::render(&report, args.verbose)
    };
    match io::stdout().write_all(output.as_bytes()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(if report.usable { ExitCode::SUCCESS } else { ExitCode::FAILURE }),
    }
}

fn examine(probes: &mut Probes) -> Report {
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
    let (usable, next_step) = match verdict(&candidates, &findings[..reached], probes) {
        Ok(next_step) => (true, next_step),
        Err(next_step) => (false, next_step),
    };
    Report {
        version: env!("CARGO_PKG_VERSION"),
        system: format!("{ARCH} {OS}"),
        candidates,
        usable,
        next_step,
    }
}

/// The next step, as `Ok` if OpenCL is usable.
fn verdict(
    candidates: &[Candidate],
    reached: &[Finding<Started>],
    probes: &Probes,
) -> Result<String, String> {
    let in_use = || candidates.iter().filter(|candidate| candidate.reached);
    let working = candidates.iter().find(|candidate| candidate.runs_kernels()).map(|good| &good.attempt.file);
    if let Some(fatal) = in_use().find(|candidate| candidate.is_fatal()) {
        let stops = format!("{} would stop any program", fatal.attempt.file);
        return Err(match working.map(|file| shlex::try_quote(file).unwrap_or_default()) {
            None => search::next_step(reached),
            Some(file) if fatal.source == Source::Search => {
                format!("{stops}. Go straight to the driver that works: clshim register --driver {file}")
            }
            Some(file) => format!("{stops}. Remove it, or set CLSHIM_DRIVER={file}"),
        });
    }
    if in_use().all(|candidate| candidate.devices.is_empty()) {
        let spare = working.map(|file| format!("{file} works. ")).unwrap_or_default();
        return Err(spare + &search::next_step(reached));
    }
    if !in_use().any(Candidate::runs_kernels) {
        return Err(
            "The driver starts but cannot run a kernel. Update it; `clshim doctor -v` shows what it prints."
                .into(),
        );
    }
    match probes.visible_devices() {
        Ok(0) => Err(search::HIDDEN_BY_POLICY.into()),
        Ok(_)
            if in_use()
                .filter(|candidate| candidate.runs_kernels())
                .all(|candidate| candidate.works_alone) =>
        {
            Ok("Programs find OpenCL by themselves. To add clshim's repairs and cache: clshim run -- PROGRAM"
                .into())
        }
        Ok(_) => Ok("Start your program through clshim: clshim run -- PROGRAM".into()),
        Err(failure @ (Rejection::Crashed(_) | Rejection::Hung)) => Err(format!(
            "The drivers work one by one, but not together: {failure}. Choose one with CLSHIM_DRIVER."
        )),
        Err(failure) => Err(format!("clshim's own library is at fault; install it again. It {failure}")),
    }
}
