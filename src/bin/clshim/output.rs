//! Printing that does not panic, as `println!` does when the reader has gone.

use std::fmt::Display;
use std::io::{self, ErrorKind, Write};

use anyhow::{Context, Result};

/// A reader that stops early, as `head` does, is no failure.
pub fn print(text: &str) -> Result<()> {
    match io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        written => written.context("cannot write the output"),
    }
}

pub fn complain(message: impl Display) {
    _ = writeln!(io::stderr(), "clshim: {message}");
}
