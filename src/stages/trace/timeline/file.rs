//! A file in Chrome's trace format, which is valid JSON after each write.

use std::fmt::{self, Display, Write};
use std::fs::File;
use std::io;

use super::markers::HEAD;
use crate::stages::trace::journal::write_at;

/// A full journal usually makes about half of this.
pub const LIMIT: u64 = 1 << 30;
const BUFFER: usize = 256 << 10;

/// Text as a JSON string.
pub struct Quoted<'a>(pub &'a str);

impl Display for Quoted<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&serde_json::to_string(self.0).map_err(|_| fmt::Error)?)
    }
}

/// Nanoseconds, written as the format's microseconds.
pub struct Time(pub u64);

impl Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{:03}", self.0 / 1000, self.0 % 1000)
    }
}

/// A row of the timeline: a thread, or a queue.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Track {
    pub process: u64,
    pub thread: u64,
}

pub struct TraceFile {
    file: File,
    /// Where the events that have been written end.
    length: u64,
    unwritten: String,
    /// Written after the events, and written over by the next.
    closing: String,
    /// Events for which the file or the disk had no room, and why.
    pub left_out: u64,
    pub error: Option<io::Error>,
}

impl TraceFile {
    /// Starts afresh after the file's head.
    pub fn new(file: File) -> Self {
        Self {
            file,
            length: HEAD as u64,
            unwritten: String::new(),
            closing: "]}\n".into(),
            left_out: 0,
            error: None,
        }
    }

    /// `rest` is the event's other members, each after a comma.
    pub fn event(&mut self, phase: char, track: Track, time: u64, name: &str, rest: fmt::Arguments) {
        // What a crash was doing matters more than the limit, and is little.
        if self.length > LIMIT - 2 * BUFFER as u64 && !matches!(phase, 'B' | 'i') {
            self.left_out += 1;
            return;
        }
        let (Track { process, thread }, time, name) = (track, Time(time), Quoted(name));
        _ = writeln!(
            self.unwritten,
            r#",{{"ph":"{phase}","pid":{process},"tid":{thread},"ts":{time},"name":{name}{rest}}}"#
        );
        if self.unwritten.len() > BUFFER {
            self.flush();
        }
    }

    /// `what` is `process_name` or `thread_name`.
    pub fn name(&mut self, what: &str, track: Track, name: &str) {
        self.event('M', track, 0, what, format_args!(r#","args":{{"name":{}}}"#, Quoted(name)));
    }

    /// Sets when the trace ends, and the one text that the file has beside its events.
    ///
    /// Viewers draw a call that has not returned as far as the last event, so without this one it would have no width.
    pub fn close_with(&mut self, end: u64, key: &str, text: &str) {
        let last = format!(r#",{{"ph":"i","pid":0,"tid":0,"ts":{},"name":"trace ends"}}"#, Time(end));
        self.closing = format!("{last}\n],\"otherData\":{{\"{key}\":{}}}}}\n", Quoted(text));
    }

    pub fn flush(&mut self) {
        let events = self.unwritten.len();
        self.unwritten += &self.closing;
        let mut end = self.length + self.unwritten.len() as u64;
        match write_at(&self.file, self.unwritten.as_bytes(), self.length) {
            Ok(()) => self.length += events as u64,
            Err(error) => {
                self.left_out += self.unwritten[..events].lines().count() as u64;
                self.error = Some(error);
                // No closing was shorter, so there is room for this one.
                _ = write_at(&self.file, b"]}\n", self.length);
                end = self.length + 3;
            }
        }
        _ = self.file.set_len(end);
        self.unwritten.clear();
    }
}
