//! Printing that does not panic, as `println!` does when the reader has gone.

use std::ffi::OsStr;
use std::fmt::Display;
use std::io::{self, ErrorKind, Write};

use anyhow::{Context, Result};
use serde::Serialize;

/// A reader that stops early, as `head` does, is no failure.
pub fn print(text: &str) -> Result<()> {
    match io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        written => written.context("cannot write the output"),
    }
}

pub fn complain(message: impl Display) {
    let message = escaped(&message.to_string(), |c| c != '\n', |c| c.escape_default().to_string());
    _ = writeln!(io::stderr(), "clshim: {message}");
}

/// A path or name on one line, with nothing in it that would steer the terminal.
pub fn shown(text: impl AsRef<OsStr>) -> String {
    escaped(&text.as_ref().to_string_lossy(), |_| true, |c| c.escape_default().to_string())
}

/// A path as one word for a shell, with nothing in it that would steer the terminal.
pub fn quoted(path: impl AsRef<OsStr>) -> String {
    let path = path.as_ref();
    let printable = path.to_str().filter(|text| !text.contains(char::is_control));
    printable.and_then(|text| shlex::try_quote(text).ok()).map(Into::into).unwrap_or_else(|| {
        let spelt = |&byte: &u8| match byte {
            b'/' | b'0'..=b'9' | b'A'..=b'Z' | b'a'..=b'z' => char::from(byte).into(),
            _ => format!("\\{byte:03o}"),
        };
        format!(r#""$(printf '{}')""#, path.as_encoded_bytes().iter().map(spelt).collect::<String>())
    })
}

/// JSON lets DEL and the C1 controls stand in a string as they are, but terminals obey them.
pub fn json(value: &impl Serialize) -> Result<String> {
    let text = serde_json::to_string_pretty(value)? + "\n";
    Ok(escaped(&text, |c| c != '\n', |c| format!("\\u{:04x}", u32::from(c))))
}

/// Puts `escape` in the place of each control character that `is_unwanted`.
fn escaped(text: &str, is_unwanted: fn(char) -> bool, escape: fn(char) -> String) -> String {
    text.chars().map(|c| if c.is_control() && is_unwanted(c) { escape(c) } else { c.into() }).collect()
}
