//! `clshim trace`: runs a program, then writes the timeline of its OpenCL calls and prints a summary.

use std::ffi::{OsString, c_int, c_void};
use std::io::{self, Write};
use std::os::unix::process::ExitStatusExt;
use std::path::{self, Path, PathBuf};
use std::process::{Command, ExitCode};
use std::sync::atomic::AtomicI32;
use std::sync::atomic::Ordering::Relaxed;

use anyhow::{Context, Result};
use clshim::stages::trace::{Session, Summary};

use crate::{installation, output};

/// Record a program's OpenCL calls as a timeline for Perfetto, and print a summary
#[derive(clap::Args)]
pub struct Args {
    /// Where the timeline goes
    #[arg(short, long, value_name = "FILE", default_value = "clshim-trace.json")]
    output: PathBuf,
    /// Record only the calls, and leave the program's queues as they are
    #[arg(long)]
    no_device_times: bool,
    /// Run nothing, and complete the trace that a killed or crashed program left through CLSHIM_TRACE
    #[arg(long, value_name = "FILE", exclusive = true)]
    finish: Option<PathBuf>,
    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "PROGRAM", value_hint = clap::ValueHint::CommandWithArguments)]
    command: Vec<OsString>,
}

pub fn run(args: Args) -> Result<ExitCode> {
    if let Some(file) = args.finish {
        let summary = Session::finish_left_behind(&file)
            .with_context(|| format!("cannot finish {}", file.display()))?;
        summarise(&file, &summary);
        return Ok(ExitCode::SUCCESS);
    }
    let mut command = Command::new(installation::command()?);
    command.args(["run", "--"]).args(&args.command).env("CLSHIM_TRACE", path::absolute(&args.output)?);
    if args.no_device_times {
        command.env("CLSHIM_DEVICE_TIMES", "off");
    }
    let session =
        Session::join(&args.output).with_context(|| format!("cannot trace to {}", args.output.display()))?;
    session.put_off_writing();
    let status = command.spawn().and_then(|mut child| {
        pass_signals_to(child.id());
        child.wait()
    });
    PROGRAM.store(0, Relaxed);
    let summary = session.leave();
    let status = status.context("cannot start the program")?;

    match summary {
        Some(summary) => summarise(&args.output, &summary),
        None => output::complain(format!("another program is still writing {}", args.output.display())),
    }
    if status.signal().is_some() {
        output::complain(format!("the program was ended by {status}"));
    }
    // The statuses that a shell gives.
    Ok(ExitCode::from(status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1) as u8))
}

fn summarise(file: &Path, summary: &Summary) {
    output::complain(format!("{} has {} calls; open it in Perfetto", file.display(), summary.call_count()));
    _ = write!(io::stderr(), "{summary}");
}

static PROGRAM: AtomicI32 = AtomicI32::new(0);

/// A signal that is meant to end the program must leave us to write its trace.
fn pass_signals_to(program: u32) {
    extern "C" fn pass(signal: c_int, about: *mut libc::siginfo_t, _: *mut c_void) {
        // SAFETY: the kernel fills the structure, and these calls are safe in a handler.
        unsafe {
            match PROGRAM.load(Relaxed) {
                0 => _ = (libc::signal(signal, libc::SIG_DFL), libc::raise(signal)),
                // What the terminal sends has reached the program already.
                program if (*about).si_code <= 0 => _ = libc::kill(program, signal),
                _ => {}
            }
        }
    }
    PROGRAM.store(program as i32, Relaxed);
    // SAFETY: zeros are a valid action, and the handler has the signature that the flag asks for.
    unsafe {
        let mut action = std::mem::zeroed::<libc::sigaction>();
        action.sa_sigaction = pass as *const () as usize;
        action.sa_flags = (libc::SA_SIGINFO | libc::SA_RESTART) as _;
        for signal in [libc::SIGHUP, libc::SIGINT, libc::SIGQUIT, libc::SIGTERM] {
            libc::sigaction(signal, &raw const action, std::ptr::null_mut());
        }
    }
}
