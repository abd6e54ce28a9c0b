//! `clshim repair`: shows the edits that a kernel file would get on a Clspv driver.

use std::ffi::OsString;
use std::io::{self, Read, Write};
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{env, fs};

use anyhow::{Context, Result, bail};
use clap::builder::styling::{AnsiColor, Style};
use clshim::includes::Folders;
use clshim::repair::{self, Declined, Edit, Limit, Location, Reach, Rejection, Repair, Request};
use similar::{Algorithm, DiffTag, capture_diff_slices};

/// What Clspv predefines under ANGLE, beyond what every compiler does.
const CLSPV_MACROS: &str = "VULKAN=100 __clang__ __SPIR__ __IMAGE_SUPPORT__ __OPENCL_VERSION__=300 \
    __OPENCL_C_VERSION__=300 cl_khr_fp16 cl_khr_3d_image_writes cl_khr_subgroups __opencl_c_images __opencl_c_int64 \
    __opencl_c_3d_image_writes __opencl_c_read_write_images __opencl_c_subgroups";

const NEEDS_REPAIR: u8 = 1;
const CANNOT_REPAIR: u8 = 2;

/// Show how a kernel that a compiler rejects is mended, and why
///
/// Exit status: 0 if the file is valid or was repaired, 1 with --check if it needs repair, and 2 if it cannot
/// be read, understood or repaired.
#[derive(clap::Args)]
pub struct Args {
    /// The OpenCL C source, or - for standard input
    file: PathBuf,
    /// The build options, as one argument; -D, -U, -I and -cl-std matter
    #[arg(long, allow_hyphen_values = true, default_value = "", hide_default_value = true)]
    options: OsString,
    /// Write the repaired source here, or with - to standard output in place of the diff
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Exit with 1 if the file needs repair
    #[arg(long)]
    check: bool,
    /// Leave unqualified pointers alone, as on drivers other than Clspv
    #[arg(long)]
    explicit_only: bool,
    /// A compiler's log for the file, which points to faults that only that compiler finds
    #[arg(long, value_name = "FILE")]
    log: Option<PathBuf>,
    /// Make every edit that might help a compiler whose log names nothing
    #[arg(long)]
    all: bool,
}

pub fn run(args: Args) -> Result<ExitCode> {
    Ok(repair_file(&args).unwrap_or_else(|error| {
        eprintln!("clshim: {}: {error:#}", args.file.display());
        ExitCode::from(CANNOT_REPAIR)
    }))
}

fn repair_file(args: &Args) -> Result<ExitCode> {
    let source = read(&args.file)?;
    let repaired = repair_with_includes(args, &source)?;
    let prints_source = args.output.as_deref() == Some(Path::new("-"));
    if let Some(repair) = repaired.as_ref().filter(|_| !prints_source) {
        if let Some(options) = &repair.options {
            let edits: Vec<_> =
                repair.edits.iter().filter(|edit| edit.location == Location::OPTIONS).collect();
            print_diff(Path::new("options"), args.options.as_bytes(), options, edits)?;
        }
        let edits_in = |header: Option<&String>| {
            let is_there =
                |edit: &&Edit| edit.location.header.as_ref() == header && edit.location != Location::OPTIONS;
            repair.edits.iter().filter(is_there).collect()
        };
        print_diff(&args.file, &source, &repair.source, edits_in(None))?;
        for (path, text) in &repair.headers {
            print_diff(shortened(path), &read(Path::new(path))?, text, edits_in(Some(path)))?;
        }
    }
    if let Some(output) = &args.output {
        if let Some((path, _)) = repaired.iter().flat_map(|repair| &repair.headers).next() {
            bail!("nothing was written, because {} needs edits too", shortened(path).display());
        }
        if let Some(options) = repaired.as_ref().and_then(|repair| repair.options.as_deref()) {
            eprintln!("{}: build it with the options: {}", output.display(), printable(options));
        }
        let text = repaired.as_ref().map_or(&source, |repair| &repair.source);
        let written = if prints_source { io::stdout().write_all(text) } else { fs::write(output, text) };
        written.with_context(|| format!("cannot write {}", output.display()))?;
    }
    if let Some(unmended) = repaired.as_ref().and_then(|repair| repair.unmended.as_ref()) {
        eprintln!("{}: the repair may not be complete: {unmended}", args.file.display());
    }
    if repaired.is_none() && !args.check {
        eprintln!("{}: nothing to repair", args.file.display());
    }
    Ok(if repaired.is_some() && args.check { NEEDS_REPAIR.into() } else { ExitCode::SUCCESS })
}

fn read(path: &Path) -> Result<Vec<u8>> {
    let input: Box<dyn Read> =
        if path == Path::new("-") { Box::new(io::stdin()) } else { Box::new(fs::File::open(path)?) };
    let mut text = Vec::new();
    input.take(Limit::Size.value() as u64).read_to_end(&mut text)?;
    Ok(text)
}

fn repair_with_includes(args: &Args, source: &[u8]) -> Result<Option<Repair>> {
    let device_macros: Vec<String> = CLSPV_MACROS.split(' ').map(String::from).collect();
    let folders = Folders::in_options(args.options.as_bytes());
    let request = Request {
        options: args.options.as_bytes(),
        device_macros: &device_macros,
        find_file: Some(&|name, includer| folders.find(name, includer.or(args.file.to_str()))),
        language_versions: &[100, 110, 120, 300],
        for_clspv: !args.explicit_only,
        // A file that is written out must work without the library.
        host_gives_addresses: args.output.is_none(),
        repair_unqualified: !args.explicit_only,
        ..Request::default()
    };
    let mut rejection = Rejection::default();
    if let Some(log) = &args.log {
        rejection.read_log(&read(log).with_context(|| format!("cannot read {}", log.display()))?);
    }
    rejection.reach = match (args.all, &args.log) {
        (true, _) => Reach::Anything,
        (false, Some(_)) => Reach::Options,
        (false, None) => Reach::Source,
    };
    match repair::repair_rejected(source, &request, &rejection) {
        Err(Declined::UnseenInclude(name)) => {
            bail!("cannot find the included file {name:?}: add -I to --options")
        }
        other => Ok(other?),
    }
}

/// From the working folder, if it is inside that.
fn shortened(path: &str) -> &Path {
    let path = Path::new(path);
    env::current_dir().ok().and_then(|here| path.strip_prefix(here).ok()).unwrap_or(path)
}

fn print_diff(path: &Path, old: &[u8], new: &[u8], edits: Vec<&Edit>) -> io::Result<()> {
    if old == new {
        return Ok(());
    }
    let mut out = anstream::stdout().lock();
    let [note, removed, added] =
        [AnsiColor::Cyan, AnsiColor::Red, AnsiColor::Green].map(AnsiColor::on_default);
    let bold = Style::new().bold();
    writeln!(out, "{bold}--- {0}\n+++ {0}{bold:#}", path.display())?;
    let mut edits = edits.into_iter().peekable();
    let [old, new]: [Vec<_>; 2] = [old, new].map(|text| lines(text).collect());
    for (old_lines, new_lines) in hunks(&old, &new) {
        let reasons =
            std::iter::from_fn(|| edits.next_if(|edit| edit.location.line as usize <= old_lines.end.max(1)));
        let reasons: Vec<_> = reasons.map(|edit| edit.reason.as_str()).collect();
        let (from, to, reasons) =
            (span(&old_lines), span(&new_lines), printable(reasons.join("; ").as_bytes()));
        writeln!(out, "{note}@@ -{from} +{to} @@ {reasons}{note:#}")?;
        old[old_lines]
            .iter()
            .try_for_each(|line| writeln!(out, "{removed}-{}{removed:#}", printable(line)))?;
        new[new_lines].iter().try_for_each(|line| writeln!(out, "{added}+{}{added:#}", printable(line)))?;
    }
    Ok(())
}

/// The old and the new lines of each difference. Lines that pair off are a hunk each, so each has its own reasons.
fn hunks(old: &[&[u8]], new: &[&[u8]]) -> Vec<(Range<usize>, Range<usize>)> {
    let mut hunks = Vec::new();
    for (tag, old, new) in
        capture_diff_slices(Algorithm::Patience, old, new).iter().map(|op| op.as_tag_tuple())
    {
        match tag {
            DiffTag::Equal => {}
            _ if old.len() == new.len() => {
                hunks.extend(old.zip(new).map(|(old, new)| (old..old + 1, new..new + 1)))
            }
            _ => hunks.push((old, new)),
        }
    }
    hunks
}

/// As a unified diff writes it.
fn span(lines: &Range<usize>) -> String {
    match lines.len() {
        0 => format!("{},0", lines.start),
        1 => lines.end.to_string(),
        count => format!("{},{count}", lines.start + 1),
    }
}

/// Lines end with LF, CRLF or a lone CR.
fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    let without_return = |line| <[u8]>::strip_suffix(line, b"\r").unwrap_or(line);
    text.split(|&byte| byte == b'\n').map(without_return).flat_map(|line| line.split(|&byte| byte == b'\r'))
}

/// Source text must not drive the terminal.
fn printable(text: &[u8]) -> String {
    let text = String::from_utf8_lossy(text);
    text.trim_start_matches('\u{FEFF}')
        .replace(|letter: char| letter.is_control() && letter != '\t', "\u{FFFD}")
}
