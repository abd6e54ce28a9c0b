//! Where clshim's messages go: to logcat in an Android app, and otherwise to stderr.

use std::io::{self, Write};

use log::{LevelFilter, Log, Metadata, Record};

use super::value::Verbosity;

struct Logger;

impl Log for Logger {
    fn enabled(&self, _: &Metadata<'_>) -> bool {
        true
    }

    fn log(&self, record: &Record<'_>) {
        #[cfg(target_os = "android")]
        // An app's stderr goes nowhere.
        if super::process::is_app() {
            return logcat::write(record);
        }
        // One write, so that lines from several threads do not mix. A closed stderr is no reason to stop.
        let _ = io::stderr().write_all(format!("clshim: {}\n", record.args()).as_bytes());
    }

    fn flush(&self) {}
}

pub fn start(verbosity: Verbosity) {
    if log::set_logger(&Logger).is_ok() {
        log::set_max_level(match verbosity {
            Verbosity::Off => LevelFilter::Off,
            Verbosity::Error => LevelFilter::Error,
            Verbosity::Warn => LevelFilter::Warn,
            Verbosity::Info => LevelFilter::Info,
            Verbosity::Debug => LevelFilter::Debug,
        });
    }
}

#[cfg(target_os = "android")]
mod logcat {
    use std::ffi::{c_char, c_int};

    #[link(name = "log")]
    unsafe extern "C" {
        fn __android_log_write(priority: c_int, tag: *const c_char, text: *const c_char) -> c_int;
    }

    pub fn write(record: &log::Record<'_>) {
        // Android counts down from ERROR = 6 to VERBOSE = 2, as `log` counts up from Error = 1 to Trace = 5.
        let priority = 7 - record.level() as c_int;
        let text = format!("{}\0", record.args());
        // SAFETY: both strings end in NUL.
        unsafe { __android_log_write(priority, c"clshim".as_ptr(), text.as_ptr().cast()) };
    }
}
