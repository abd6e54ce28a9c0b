//! Environment switches, among them the two that trace and break any driver's calls.

use std::fs::File;
use std::io::Write;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, Ordering};

use crate::constants::CL_OUT_OF_HOST_MEMORY;
use crate::{Function, Version, Word};

pub fn switch(name: &str) -> Option<String> {
    std::env::var(name).ok()
}

/// The words of a switch.
pub fn words(name: &str) -> Vec<String> {
    switch(name).unwrap_or_default().split_whitespace().map(String::from).collect()
}

/// Reads `3.0`.
pub fn parse_version(text: &str) -> Version {
    let (major, minor) = text.split_once('.').expect("a version is MAJOR.MINOR");
    (major.parse().unwrap(), minor.parse().unwrap())
}

/// Appends the call's name to the file `DRIVER_TRACE`, and fails it if `DRIVER_FAIL` gives its name, or its
/// number among all calls, from 1.
pub fn trace_or_fail(function: &Function, args: &[Word]) -> Option<Word> {
    static TRACE: LazyLock<Option<File>> = LazyLock::new(|| {
        switch("DRIVER_TRACE").map(|path| File::options().create(true).append(true).open(path).unwrap())
    });
    static FAIL: LazyLock<Option<String>> = LazyLock::new(|| switch("DRIVER_FAIL"));
    static CALLS: AtomicU64 = AtomicU64::new(1);

    if let Some(mut file) = TRACE.as_ref() {
        file.write_all(format!("{}\n", function.name).as_bytes()).unwrap();
    }
    let chosen = FAIL.as_ref()?;
    let number = CALLS.fetch_add(1, Ordering::Relaxed);
    (chosen == function.name || chosen.parse() == Ok(number))
        .then(|| function.fail(args, CL_OUT_OF_HOST_MEMORY))
}
