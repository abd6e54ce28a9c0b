//! Running a command and judging what it did.

use std::fmt;
use std::io::{Read, Seek};
use std::process::{Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

/// Far above any test's need: only a deadlock gets here.
const HUNG: Duration = Duration::from_secs(600);

pub struct Outcome {
    pub status: ExitStatus,
    pub stdout: String,
    pub stderr: String,
    command: String,
}

impl Outcome {
    pub fn of(command: &mut Command) -> Outcome {
        let [stdout, stderr] = [(); 2].map(|()| tempfile::tempfile().unwrap());
        command.stdin(Stdio::null()).stdout(stdout.try_clone().unwrap()).stderr(stderr.try_clone().unwrap());
        let mut child = command.spawn().unwrap_or_else(|error| panic!("{command:?}: {error}"));
        let start = Instant::now();
        let status = loop {
            match child.try_wait().unwrap() {
                Some(status) => break status,
                None if start.elapsed() > HUNG => child.kill().unwrap(),
                None => std::thread::sleep(Duration::from_millis(2) + start.elapsed().min(HUNG / 60) / 50),
            }
        };
        let [stdout, stderr] = [stdout, stderr].map(|mut file| {
            let mut bytes = Vec::new();
            file.rewind().and_then(|()| file.read_to_end(&mut bytes)).unwrap();
            String::from_utf8_lossy(&bytes).into_owned()
        });
        Outcome { status, stdout, stderr, command: format!("{command:?}") }
    }

    /// Asserts exit status 0.
    #[track_caller]
    pub fn succeeds(self) -> Outcome {
        assert!(self.status.success(), "{self}");
        self
    }

    /// Asserts a healthy run: exit status 0, and nothing on stderr. Returns stdout.
    #[track_caller]
    pub fn passes(self) -> String {
        assert!(self.status.success() && self.stderr.is_empty(), "{self}");
        self.stdout
    }

    /// Asserts a healthy run that printed exactly this.
    #[track_caller]
    pub fn prints(self, expected: &str) {
        assert!(self.stdout == expected, "expected:\n{expected}\n{self}");
        self.passes();
    }

    /// Asserts exit status 0, and that stderr is one line, which contains `text`. Returns stdout.
    #[track_caller]
    pub fn logs_once(self, text: &str) -> String {
        let once = self.stderr.lines().count() == 1 && self.stderr.contains(text);
        assert!(once, "expected one line about {text}\n{self}");
        self.succeeds().stdout
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}\n{}\n--- stdout\n{}--- stderr\n{}", self.command, self.status, self.stdout, self.stderr)
    }
}
