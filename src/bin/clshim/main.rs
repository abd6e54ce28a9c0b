//! The `clshim` command. Each subcommand has a file with its `Args` and its `run`.

mod installation;
mod run;

use std::process::ExitCode;

use clap::Parser;

/// Makes hidden, broken and incomplete OpenCL drivers work.
#[derive(Parser)]
#[command(name = "clshim", version)]
enum Command {
    Run(run::Args),
}

fn main() -> ExitCode {
    let result = match Command::parse() {
        Command::Run(args) => run::run(args),
    };
    result.unwrap_or_else(|error| {
        eprintln!("clshim: {error:#}");
        ExitCode::FAILURE
    })
}
