//! `clshim repair`: shows the edits that a kernel file would get on a Clspv driver.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::io::{self, Read, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, bail};
use clap::builder::styling::{AnsiColor, Style};
use clshim::repair::{self, Declined, Edit, Header, Limit, Repair, Request};

/// What Clspv predefines under ANGLE, beyond what every compiler does.
const CLSPV_MACROS: &str = "VULKAN=100 __clang__ __SPIR__ __IMAGE_SUPPORT__ __OPENCL_VERSION__=300 \
    __OPENCL_C_VERSION__=300 cl_khr_fp16 cl_khr_3d_image_writes cl_khr_subgroups __opencl_c_images __opencl_c_int64 \
    __opencl_c_3d_image_writes __opencl_c_read_write_images __opencl_c_subgroups";

const NEEDS_REPAIR: u8 = 1;
const CANNOT_REPAIR: u8 = 2;

/// Show how a kernel's mismatched address spaces are mended, and why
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
}

/// An included file, under the name that `#include` gave it.
struct Included {
    name: String,
    path: PathBuf,
    real_path: PathBuf,
    text: Vec<u8>,
}

pub fn run(args: Args) -> Result<ExitCode> {
    Ok(repair_file(&args).unwrap_or_else(|error| {
        eprintln!("clshim: {}: {error:#}", args.file.display());
        ExitCode::from(CANNOT_REPAIR)
    }))
}

fn repair_file(args: &Args) -> Result<ExitCode> {
    let source = read(&args.file)?;
    let mut included = Vec::new();
    let repaired = repair_with_includes(args, &source, &mut included)?;
    let prints_source = args.output.as_deref() == Some(Path::new("-"));
    if let Some(repair) = repaired.as_ref().filter(|_| !prints_source) {
        print_diff(&args.file, None, &source, &repair.source, &repair.edits)?;
        for (index, text) in &repair.headers {
            let header = &included[*index];
            print_diff(&header.path, Some(&header.name), &header.text, text, &repair.edits)?;
        }
    }
    if let Some(output) = &args.output {
        if let Some((index, _)) = repaired.iter().flat_map(|repair| &repair.headers).next() {
            bail!("nothing was written, because {} needs edits too", included[*index].path.display());
        }
        let text = repaired.as_ref().map_or(&source, |repair| &repair.source);
        let written = if prints_source { io::stdout().write_all(text) } else { fs::write(output, text) };
        written.with_context(|| format!("cannot write {}", output.display()))?;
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

/// Reads each file that the engine asks for, and tries again.
fn repair_with_includes(args: &Args, source: &[u8], included: &mut Vec<Included>) -> Result<Option<Repair>> {
    let device_macros: Vec<String> = CLSPV_MACROS.split(' ').map(String::from).collect();
    loop {
        let headers: Vec<_> =
            included.iter().map(|file| Header { name: &file.name, text: &file.text }).collect();
        let request = Request {
            options: args.options.as_bytes(),
            device_macros: &device_macros,
            headers: &headers,
            repair_unqualified: !args.explicit_only,
            will_be_linked: false,
        };
        match repair::repair(source, &request) {
            Err(Declined::UnseenInclude(name)) => {
                let path = find_include(args, included, &name).with_context(|| {
                    format!("cannot find the included file {name:?}: add -I to --options")
                })?;
                include(name, &path, included)?;
            }
            Err(doubt @ Declined::DriverMacro(_)) => {
                eprintln!("{}: {doubt}", args.file.display());
                return repair::candidates(source, &request).next().map(Some).context(doubt);
            }
            other => return Ok(other?),
        }
    }
}

/// Also reads the neighbours that the file names, or the engine would settle for another file of that name.
fn include(name: String, path: &Path, included: &mut Vec<Included>) -> Result<()> {
    let text = read(path).with_context(|| format!("cannot read {}", path.display()))?;
    let neighbours: Vec<_> = lines(&text).filter_map(quoted_include).map(PathBuf::from).collect();
    let own_name = PathBuf::from(&name);
    included.push(Included { name, path: path.into(), real_path: path.canonicalize()?, text });
    for neighbour in neighbours {
        let path = path.with_file_name(&neighbour);
        let is_new = |real_path| included.iter().all(|file| file.real_path != real_path);
        if path.is_file() && path.canonicalize().is_ok_and(is_new) {
            include(own_name.with_file_name(neighbour).display().to_string(), &path, included)?;
        }
    }
    Ok(())
}

fn quoted_include(line: &[u8]) -> Option<&str> {
    let operand =
        str::from_utf8(line).ok()?.trim_start().strip_prefix('#')?.trim_start().strip_prefix("include")?;
    operand.trim_start().strip_prefix('"')?.split('"').next()
}

fn find_include(args: &Args, included: &[Included], name: &str) -> Option<PathBuf> {
    let words = repair::split_options(args.options.as_bytes());
    let given = repair::option_values(&words).filter(|(letter, _)| *letter == b'I');
    let given = given.map(|(_, folder)| Path::new(OsStr::from_bytes(folder)));
    let beside_headers = included.iter().rev().filter_map(|file| file.path.parent());
    args.file
        .parent()
        .into_iter()
        .chain(given)
        .chain(beside_headers)
        .map(|folder| folder.join(name))
        .find(|path| path.is_file())
}

/// Lines keep their numbers, so the diff pairs them off.
fn print_diff(path: &Path, header: Option<&str>, old: &[u8], new: &[u8], edits: &[Edit]) -> io::Result<()> {
    if old == new {
        return Ok(());
    }
    let mut out = anstream::stdout().lock();
    let [note, removed, added] =
        [AnsiColor::Cyan, AnsiColor::Red, AnsiColor::Green].map(AnsiColor::on_default);
    let bold = Style::new().bold();
    writeln!(out, "{bold}--- {0}\n+++ {0}{bold:#}", path.display())?;
    let mut edits = edits.iter().filter(|edit| edit.location.header.as_deref() == header).peekable();
    for (line, (old, new)) in (1..).zip(lines(old).zip(lines(new))).filter(|(_, (old, new))| old != new) {
        let reasons = std::iter::from_fn(|| edits.next_if(|edit| edit.location.line <= line));
        let reasons: Vec<_> = reasons.map(|edit| edit.reason.as_str()).collect();
        writeln!(out, "{note}@@ -{line} +{line} @@ {}{note:#}", printable(reasons.join("; ").as_bytes()))?;
        writeln!(out, "{removed}-{}{removed:#}\n{added}+{}{added:#}", printable(old), printable(new))?;
    }
    Ok(())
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
