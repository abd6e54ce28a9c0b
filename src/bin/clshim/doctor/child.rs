//! A child process that may crash or hang inside a driver, and the lines of JSON by which it reports.

use std::io::{BufRead, BufReader, ErrorKind, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::process::{self, Command, Stdio};
use std::time::{Duration, Instant};
use std::{fs, io};

use anyhow::{Context, Result};
use clshim::driver::Rejection;
use serde::Serialize;
use serde::de::DeserializeOwned;

/// How often the parent looks whether a silent child is still alive.
const LOOK_EVERY: Duration = Duration::from_millis(50);

/// The parent's end. Dropping it ends the child.
pub struct Child {
    process: process::Child,
    reports: BufReader<UnixStream>,
}

impl Child {
    /// Drivers print what they like, so reports travel on a socket in the place of stdin.
    pub fn start(mut command: Command, show_output: bool) -> Result<Self> {
        let (ours, theirs) = UnixStream::pair()?;
        ours.set_read_timeout(Some(LOOK_EVERY))?;
        let output = || if show_output { io::stderr().into() } else { Stdio::null() };
        let process = command.stdin(OwnedFd::from(theirs)).stdout(output()).stderr(output()).spawn();
        let process = process.with_context(|| format!("cannot start {}", command.get_program().display()))?;
        Ok(Self { process, reports: BufReader::new(ours) })
    }

    /// The next report, or how the child failed to make it.
    pub fn next<T: DeserializeOwned>(&mut self, limit: Duration) -> Result<T, Rejection> {
        let (start, mut line) = (Instant::now(), Vec::new());
        // A process that the driver has forked keeps the socket open, so silence may also mean a crash.
        loop {
            let has_ended = !matches!(self.process.try_wait(), Ok(None));
            let read = self.reports.read_until(b'\n', &mut line);
            if has_ended || !read.is_err_and(|error| error.kind() == ErrorKind::WouldBlock) {
                return serde_json::from_slice(&line).map_err(|_| Rejection::Crashed(self.end()));
            }
            if start.elapsed() > limit {
                return Err(Rejection::Hung);
            }
        }
    }

    /// A process that is already dying keeps its own status.
    fn end(&mut self) -> String {
        let _ = self.process.kill();
        self.process.wait().map_or_else(|error| error.to_string(), |status| status.to_string())
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        // No waiting: a process that is stuck in a GPU's kernel driver does not die when told to.
        let _ = self.process.kill();
    }
}

/// The child's end.
pub struct Parent(fs::File);

impl Parent {
    pub fn connect() -> Result<Self> {
        // SAFETY: the limit is read during the call. A crash is expected here, and is worth no core file.
        unsafe { libc::setrlimit(libc::RLIMIT_CORE, &libc::rlimit { rlim_cur: 0, rlim_max: 0 }) };
        // SAFETY: it takes no pointer. A driver that hangs must not outlive a parent that was killed.
        unsafe { libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL) };
        Ok(Self(io::stdin().as_fd().try_clone_to_owned()?.into()))
    }

    pub fn report(&mut self, report: &impl Serialize) -> Result<()> {
        Ok(self.0.write_all((serde_json::to_string(report)? + "\n").as_bytes())?)
    }
}
