//! Where clshim's messages go.

use std::io::{self, Write};

use log::{LevelFilter, Log, Metadata, Record};

struct Stderr;

impl Log for Stderr {
    fn enabled(&self, _: &Metadata<'_>) -> bool {
        true
    }

    fn log(&self, record: &Record<'_>) {
        // One write, so that lines from several threads do not mix. A closed stderr is no reason to stop.
        let _ = io::stderr().write_all(format!("clshim: {}\n", record.args()).as_bytes());
    }

    fn flush(&self) {}
}

pub fn start(level: LevelFilter) {
    if log::set_logger(&Stderr).is_ok() {
        log::set_max_level(level);
    }
}
