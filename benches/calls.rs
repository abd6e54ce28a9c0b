//! What a loader adds to a call, to an object and to a start, beside ocl-icd in the same run.
//!
//! `BENCH_DRIVER` names the real driver for the rows that need one.

use std::env;
use std::path::{Path, PathBuf};

use test_support::{Deployment, POCL, Sandbox, driver, library, ocl_icd};

/// Each way to reach `driver`, with the peer first.
fn ways(driver: &Path) -> Vec<(&'static str, Sandbox)> {
    vec![
        ("ocl-icd", Sandbox::new(Deployment::OclIcd).driver(driver)),
        ("passed through, preloaded", Sandbox::new(Deployment::Preload).driver(driver)),
        ("passed through, linked", Sandbox::new(Deployment::Linked).driver(driver)),
        ("wrapped, linked", Sandbox::new(Deployment::Linked).driver(driver).wrapped()),
        ("wrapped, as ocl-icd's ICD", Sandbox::new(Deployment::Icd).driver(driver)),
        ("as ocl-icd's layer", Sandbox::new(Deployment::Layer).driver(driver)),
    ]
}

/// The best of each figure for each way. The ways take turns, so that a busy moment does not fall on one alone.
fn best(ways: &[(&str, Sandbox)], rounds: usize, args: &[&str]) -> Vec<Vec<f64>> {
    let mut best = vec![Vec::new(); ways.len()];
    for _ in 0..rounds {
        for ((_, sandbox), best) in ways.iter().zip(&mut best) {
            let output = sandbox.run("bench_calls", args).passes();
            let figures: Vec<f64> = output.split_whitespace().map(|figure| figure.parse().unwrap()).collect();
            best.resize(figures.len(), f64::MAX);
            best.iter_mut().zip(figures).for_each(|(best, figure)| *best = best.min(figure));
        }
    }
    best
}

fn report(title: &str, columns: &[&str], ways: &[(&str, Sandbox)], rounds: usize, args: &[&str]) {
    let best = best(ways, rounds, args);
    println!("\n{title}\n{:28}{}", "", columns.iter().map(|c| format!("{c:>28}")).collect::<String>());
    for ((name, _), figures) in ways.iter().zip(&best) {
        let cell =
            |(ours, peer): (&f64, &f64)| format!("{ours:>10.2} {:>+9.2} {:>6.2}x", ours - peer, ours / peer);
        println!("{name:28}{}", figures.iter().zip(&best[0]).map(cell).collect::<String>());
    }
}

fn main() {
    let null = driver("null");
    let real = env::var_os("BENCH_DRIVER").map_or_else(|| POCL.into(), PathBuf::from);

    let mut all = ways(&null);
    let beside_another = Sandbox::new(Deployment::Linked).driver(&null).driver(&real);
    all.push(("routed, beside a second", beside_another.env("OCL_ICD_PLATFORM_SORT", "none")));
    let calls = ["clSetKernelArg", "clEnqueueNDRangeKernel", "with an event, released"];
    for (threads, live) in [("1", "100"), ("2", "100"), ("1", "1000000"), ("2", "1000000")] {
        let title = format!(
            "Nanoseconds a call: {threads} thread(s), {live} live objects, a driver that does nothing"
        );
        report(&title, &calls, &all, 5, &["calls", threads, live]);
    }
    report("Bytes for each of a million objects", &[""], &ways(&null), 1, &["memory", "1", "1000000"]);

    for (driver, rounds) in [(&null, 100), (&real, 30)] {
        // The program must not be linked to either loader, and each finds the driver through a vendor file.
        let through =
            |loader| Sandbox::new(Deployment::Private).vendor("driver", driver).env("LOADER", loader);
        let opening = [
            ("ocl-icd", through(ocl_icd())),
            ("clshim", through(library())),
            ("clshim, with no search", through(library()).driver(driver)),
        ];
        let title = format!("Microseconds from dlopen to the first platform of {}", driver.display());
        report(&title, &[""], &opening, rounds, &["load"]);
    }

    let title = format!("Nanoseconds to set an argument and launch a kernel on {}", real.display());
    report(&title, &[""], &ways(&real), 5, &["launches"]);
}
