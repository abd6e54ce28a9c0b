//! The `clshim` command. Each subcommand has a file with its `Args` and its `run`.

mod cache;
mod doctor;
mod installation;
mod manuals;
mod output;
mod preload;
mod register;
mod repair;
mod report;
mod run;
mod trace;

use std::process::ExitCode;

use clap::{CommandFactory, Parser};

/// Makes hidden, broken and incomplete OpenCL drivers work.
#[derive(Parser)]
#[command(
    name = "clshim",
    version,
    after_help = "Start with `clshim doctor`. The manual is installed in share/doc/clshim."
)]
enum Command {
    Doctor(doctor::Args),
    Run(run::Args),
    Trace(trace::Args),
    Report(report::Args),
    Repair(repair::Args),
    Register(register::Args),
    Unregister(register::UnregisterArgs),
    Cache(cache::Args),
    #[command(hide = true)]
    Manuals(manuals::Args),
    #[command(hide = true)]
    Examine(report::job::Job),
    #[command(subcommand, hide = true)]
    Probe(doctor::probe::Job),
}

fn main() -> ExitCode {
    let result = match Command::parse() {
        Command::Doctor(args) => doctor::run(args),
        Command::Run(args) => run::run(args),
        Command::Trace(args) => trace::run(args),
        Command::Report(args) => report::run(args),
        Command::Repair(args) => repair::run(args),
        Command::Register(args) => register::register(args),
        Command::Unregister(args) => register::unregister(args),
        Command::Cache(args) => cache::run(args),
        Command::Manuals(args) => manuals::run(args, Command::command()),
        Command::Examine(job) => report::job::run(job),
        Command::Probe(job) => doctor::probe::run(job),
    };
    result.unwrap_or_else(|error| {
        output::complain(format!("{error:#}"));
        ExitCode::FAILURE
    })
}
