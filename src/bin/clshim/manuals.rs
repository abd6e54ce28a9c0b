//! `clshim manuals`: the man pages and shell completions that are installed with the command.

use std::fs;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap_complete::Shell;

/// Where each shell looks, under `PREFIX/share`.
const COMPLETIONS: [(Shell, &str); 3] = [
    (Shell::Bash, "bash-completion/completions"),
    (Shell::Zsh, "zsh/site-functions"),
    (Shell::Fish, "fish/vendor_completions.d"),
];

/// Write the man pages and shell completions
#[derive(clap::Args)]
pub struct Args {
    /// The folder that stands for PREFIX/share
    share: PathBuf,
}

pub fn run(args: Args, whole: clap::Command) -> Result<ExitCode> {
    // The generators would offer hidden subcommands too.
    let mut command = clap::Command::new("clshim")
        .version(env!("CARGO_PKG_VERSION"))
        .about(whole.get_about().cloned().unwrap_or_default())
        .after_help(whole.get_after_help().cloned().unwrap_or_default())
        .disable_help_subcommand(true)
        .subcommands(whole.get_subcommands().filter(|subcommand| !subcommand.is_hide_set()).cloned());
    let folder = |name| {
        let folder = args.share.join(name);
        fs::create_dir_all(&folder)
            .with_context(|| format!("cannot create {}", folder.display()))
            .map(|()| folder)
    };
    clap_mangen::generate_to(command.clone(), folder("man/man1")?).context("cannot write the man pages")?;
    for (shell, name) in COMPLETIONS {
        clap_complete::generate_to(shell, &mut command, "clshim", folder(name)?)
            .with_context(|| format!("cannot write the completions for {shell}"))?;
    }
    Ok(ExitCode::SUCCESS)
}
