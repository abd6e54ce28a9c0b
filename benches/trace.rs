//! What a trace adds to a call, beside Intel's intercept layer in the same run.
//!
//! `BENCH_INTERCEPT` names that layer's `libOpenCL.so`, and `BENCH_DRIVER` the real driver.

use std::env;
use std::path::{Path, PathBuf};
use std::time::Instant;

use clshim::stages::trace::Session;
use test_support::{Deployment, POCL, Sandbox, driver, ocl_icd};

const CALLS_IN_A_GROUP: f64 = 4.0;
const ROUNDS: usize = 5;

struct Way {
    name: &'static str,
    sandbox: Sandbox,
    /// Whether the timeline is written once the program has ended, as `clshim trace` does it.
    is_written_later: bool,
}

/// Each way to reach `driver`, with the one that adds nothing first.
fn ways(driver: &Path, has_device_times: bool) -> Vec<Way> {
    let way = |name: &'static str, sandbox| Way {
        name,
        sandbox,
        is_written_later: name.starts_with("clshim trace"),
    };
    let [plain, clshim] =
        [Deployment::OclIcd, Deployment::Preload].map(|how| move || Sandbox::new(how).driver(driver));
    let traced =
        |device_times| clshim().env("CLSHIM_TRACE", "trace.json").env("CLSHIM_DEVICE_TIMES", device_times);
    let mut ways = vec![
        way("ocl-icd", plain()),
        way("clshim, with no trace", clshim()),
        way("CLSHIM_LOG=info", clshim().env("CLSHIM_LOG", "info")),
        way("clshim trace, calls", traced("off")),
        way("CLSHIM_TRACE, calls", traced("off")),
    ];
    ways.extend(has_device_times.then(|| way("clshim trace, both", traced("on"))));
    if let Some(layer) = env::var_os("BENCH_INTERCEPT") {
        let intercepted = |switches: &[&str]| {
            let sandbox = plain().env("LD_PRELOAD", &layer).env("CLI_OpenCLFileName", ocl_icd());
            switches.iter().fold(sandbox, |sandbox, switch| sandbox.env(switch, "1"))
        };
        let switches = ["CLI_ChromeCallLogging", "CLI_ChromePerformanceTiming"];
        ways.push(way("intercept layer, calls", intercepted(&switches[..1])));
        ways.extend(has_device_times.then(|| way("intercept layer, both", intercepted(&switches))));
    }
    ways
}

/// Nanoseconds for a group, and for each call of it in writing the timeline afterwards.
fn measure(way: &Way, batch: &str) -> [f64; 2] {
    let session = way.is_written_later.then(|| Session::join(&way.sandbox.path("trace.json")).unwrap());
    session.iter().for_each(Session::put_off_writing);
    let group = way.sandbox.run("bench_calls", &["groups", "1", batch]).succeeds().stdout.parse().unwrap();
    let start = Instant::now();
    let writing = session.map_or(0.0, |session| {
        let summary = session.leave().unwrap();
        assert!(summary.warnings.is_empty(), "{summary}");
        start.elapsed().as_nanos() as f64 / summary.call_count() as f64
    });
    [group, writing]
}

fn report(driver: &Path, has_device_times: bool, batch: &str) {
    let ways = ways(driver, has_device_times);
    let mut best = vec![[f64::MAX; 2]; ways.len()];
    // The ways take turns, so that a busy moment does not fall on one alone.
    for _ in 0..ROUNDS {
        for (way, best) in ways.iter().zip(&mut best) {
            best.iter_mut().zip(measure(way, batch)).for_each(|(best, figure)| *best = best.min(figure));
        }
    }
    println!("\nNanoseconds for three arguments and a launch on {}", driver.display());
    println!("{:26}{:>10}{:>18}{:>26}", "", "all four", "added to a call", "afterwards, for a call");
    for (way, [group, writing]) in ways.iter().zip(&best) {
        let writing = if way.is_written_later { format!("{writing:.0}") } else { String::new() };
        println!(
            "{:26}{group:>10.0}{:>18.1}{writing:>26}",
            way.name,
            (group - best[0][0]) / CALLS_IN_A_GROUP
        );
    }
}

fn main() {
    report(&driver("null"), false, "5000");
    report(&env::var_os("BENCH_DRIVER").map_or_else(|| POCL.into(), PathBuf::from), true, "2000");
    if env::var_os("BENCH_INTERCEPT").is_none() {
        println!("\nTo compare with Intel's intercept layer, set BENCH_INTERCEPT to its libOpenCL.so.");
    }
}
