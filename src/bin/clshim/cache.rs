//! `clshim cache`: shows the program cache, or clears it.

use std::fs;
use std::io::ErrorKind;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use clshim::cache::{self, Folder, SIZE_LIMIT, Stored, Summary};
use clshim::settings::{self, Cache};

use crate::output;

/// Show the program cache's folder, size and entries
#[derive(clap::Args)]
pub struct Args {
    /// Remove every entry
    #[arg(long)]
    clear: bool,
}

pub fn run(args: Args) -> Result<ExitCode> {
    output::print(&report(args.clear)?)?;
    Ok(ExitCode::SUCCESS)
}

fn report(clear: bool) -> Result<String> {
    let setting = &settings::for_any_platform().cache;
    if *setting == Cache::Off {
        ensure!(!clear, "nothing was removed: CLSHIM_CACHE=off names no folder, so unset it first");
        return Ok("The cache is off, because CLSHIM_CACHE says so.\n".into());
    }
    let path =
        setting.location().context("the cache has no folder: set CLSHIM_CACHE, XDG_CACHE_HOME or HOME")?;
    let folder = Folder::at(path.clone());
    let files = match folder.list() {
        Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
        listed => listed.with_context(|| format!("cannot read {}", path.display()))?,
    };
    let entries: Vec<_> = files.iter().filter(|file| file.is_entry()).collect();
    let (count, total) = (entries.len(), size(files.iter().map(|file| file.size).sum()));
    if clear {
        for Stored { path, .. } in &files {
            match fs::remove_file(path) {
                Err(error) if error.kind() == ErrorKind::NotFound => {}
                removed => removed.with_context(|| format!("cannot remove {}", path.display()))?,
            }
        }
        let noun = if count == 1 { "entry" } else { "entries" };
        return Ok(format!("Removed {count} {noun} ({total}) from {}\n", path.display()));
    }

    let is_refused = fs::metadata(&path).is_ok_and(|metadata| !cache::is_private(&metadata));
    let warning =
        if is_refused { " (not used, because it is another user's or others can write to it)" } else { "" };
    let limit = size(SIZE_LIMIT);
    let mut report =
        format!("Folder:  {}{warning}\nSize:    {total} of {limit}\nEntries: {count}\n", path.display());
    if count > 0 {
        report += &format!("\n{:>10}  {:>9}  Device and kernels\n", "Last used", "Size");
    }
    for entry in &entries {
        let age = age(entry.last_used.elapsed().unwrap_or_default());
        report += &format!("{age:>10}  {:>9}  {}\n", size(entry.size), describe(&folder, entry));
    }
    Ok(report)
}

fn describe(folder: &Folder, stored: &Stored) -> String {
    const SHOWN: usize = 4;
    let Some(Summary { entry, is_retired }) = Summary::of(folder, stored) else { return "(damaged)".into() };
    let made = || entry.kernels.keys().map(Vec::as_slice).collect();
    let kernels: Vec<_> = entry.build.kernels().map_or_else(made, Iterator::collect);
    let shown = String::from_utf8_lossy(&kernels[..kernels.len().min(SHOWN)].join(&b", "[..])).into_owned();
    let mut text = format!("{}: {shown}", entry.build.device);
    if kernels.len() > SHOWN {
        text += &format!(" and {} more", kernels.len() - SHOWN);
    }
    let state = match entry.binaries_cover {
        _ if is_retired => " (retired)",
        None => " (no binaries)",
        Some(_) => "",
    };
    text.replace(char::is_control, " ") + state
}

fn size(bytes: u64) -> String {
    match bytes {
        ..0x10_0000 => format!("{} KiB", bytes.div_ceil(1024)),
        _ => format!("{:.1} MiB", bytes as f64 / f64::from(1 << 20)),
    }
}

fn age(elapsed: Duration) -> String {
    match elapsed.as_secs() / 60 {
        0 => "just now".into(),
        minutes @ ..120 => format!("{minutes} min ago"),
        minutes @ ..2880 => format!("{} h ago", minutes / 60),
        minutes => format!("{} d ago", minutes / 1440),
    }
}
