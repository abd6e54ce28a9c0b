//! The repair engine and `clshim repair`, with no driver. Real Clspv judges the output.

mod cases;
mod command;
mod generated;
mod guards;
mod limits;
mod preprocessor;
mod rules;
mod typed_rules;

use std::path::Path;
use std::process::Command;

use clshim::repair::{Declined, Request, Trials, repair};
use test_support::{Outcome, root};

const TABLE: &str = "__constant uint table[8] = {3u, 14u, 15u, 92u, 65u, 35u, 89u, 79u};";
const FAULT: &str = "__constant uint *p = in;";

fn on_clspv() -> Request<'static> {
    Request { repair_unqualified: true, ..Request::default() }
}

fn with_options(options: &str) -> Request<'_> {
    Request { options: options.as_bytes(), ..on_clspv() }
}

/// `TABLE`, `before`, and a kernel with this body.
fn kernel(before: &str, body: &str) -> String {
    format!(
        "{TABLE}\n{before}\n__kernel void run(__global const uint *in, __global uint *out) {{\n{body}\n}}\n"
    )
}

fn repaired(source: &str, request: &Request) -> Result<Option<String>, Declined> {
    let repair = repair(source.as_bytes(), request)?;
    Ok(repair.map(|repair| String::from_utf8(repair.source).unwrap()))
}

fn after_rejection() -> Trials {
    let mut trials = Trials::default();
    trials.note_rejection(b"", false);
    trials
}

/// The repairs that a compiler is offered if it rejects the source and all of them, with an empty log.
fn offers(source: &[u8], request: &Request) -> Vec<String> {
    let mut offers = Vec::new();
    let _declined = after_rejection().run(source, request, |trial| {
        offers.extend((!trial.edits.is_empty()).then(|| String::from_utf8_lossy(trial.source).into_owned()));
        Err::<(), _>(Vec::new())
    });
    offers
}

/// The number of the last line, as a compiler counts.
fn line_count(text: &[u8]) -> usize {
    let text = String::from_utf8_lossy(text).replace("\r\n", "\n");
    let next = |number: usize, line: &str| {
        line.strip_prefix("#line ").map_or(number + 1, |set| set.parse().unwrap())
    };
    text.split(['\n', '\r']).fold(1, next)
}

/// Compiles with Clspv and validates the SPIR-V.
fn clspv(source: &[u8]) -> Outcome {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, source).unwrap();
    Outcome::of(Command::new(root().join("scripts/clspv-check")).arg(file.path()).args(["--val", "-w"]))
}

fn case(name: &str) -> std::path::PathBuf {
    root().join("tests/kernels").join(Path::new(name).with_extension("cl"))
}
