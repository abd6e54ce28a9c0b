//! The top stage, which sees every call: it records a trace, and explains failures. docs/trace.md is its manual.
//!
//! A call is written to the `journal`, and the `timeline` is made from that later. Device times need a second stage
//! beneath this one, `profiling`. Neither is there unless a trace or the log asks for it.

#![allow(non_snake_case, reason = "names follow the C API")]

mod call;
mod commands;
mod explain;
mod journal;
mod objects;
mod observe;
mod profiling;
mod queries;
mod recorder;
mod session;
mod signature;
mod text;
mod timeline;

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use self::journal::Tag;
use self::observe::Observer;
pub use self::session::Session;
use self::signature::Signature;
pub use self::timeline::Summary;
use crate::api::*;
use crate::dispatch::words::{self, word};
use crate::settings::{self, Switch};

static OBSERVING: Table = words::table::<Observer>();
static IS_ON: AtomicBool = AtomicBool::new(false);

/// Starts the trace, the first time, if the settings ask for one. Says whether there is one.
fn is_recording() -> bool {
    settings::get().trace.as_deref().is_some_and(recorder::start)
}

/// Whether the stage is wanted, and if so makes it ready.
fn start() -> bool {
    let is_on = is_recording() || log::log_enabled!(log::Level::Info);
    if is_on && !IS_ON.swap(true, Relaxed) && cfg!(target_os = "android") {
        // SAFETY: the library is never unloaded.
        unsafe { libc::atexit(at_exit) };
    }
    is_on
}

pub fn install(table: &mut Table) {
    if start() {
        for &entry in Entry::ALL.iter().filter(|&&entry| Signature::of(entry).leads_to_a_chain()) {
            // Lookup by name must still see that an extension's function is missing.
            if table.has(entry) || !entry.is_extension() {
                table.copy_slot(entry, &OBSERVING);
            }
        }
    }
}

pub fn install_profiling(table: &mut Table) {
    if is_recording() && settings::get().device_times == Switch::On {
        profiling::install(table);
    }
}

/// Shows work that is done before there is any chain, so that a crash in it is seen for what it is.
pub fn span<R>(name: &str, work: impl FnOnce() -> R) -> R {
    if let Some(recorder) = start().then(recorder::recorder).flatten() {
        recorder.writer.begin(Tag::Work, |fields| fields.text(name.as_bytes()));
    }
    let result = work();
    if let Some(recorder) = recorder::recorder() {
        recorder.writer.write(Tag::End, recorder.writer.now(), |_| {});
    }
    result
}

/// Shows a call that has been answered before it reached any chain. None of `words` is read through.
fn answered(entry: Entry, words: &[u64], code: cl_int) {
    if IS_ON.load(Relaxed) {
        // SAFETY: neither caller gives a pointer to a list or a text.
        observe::answered(unsafe { call::Call::new(Signature::of(entry), words) }, code);
    }
}

/// Shows a call whose first handle is null, which the exports turn away. Returns its error.
#[cold]
#[inline(never)]
pub extern "C" fn null_handle(entry: Entry) -> cl_int {
    let code = entry.subject().unwrap_or(CL_INVALID_VALUE);
    answered(entry, &[0], code);
    code
}

pub fn listed_platforms(room: u32, out: *mut Platform, count: *mut u32, code: cl_int) {
    answered(Entry::clGetPlatformIDs, &[word(room), word(out), word(count)], code);
}

extern "C" fn at_exit() {
    if IS_ON.load(Relaxed) {
        explain::report_repeats();
        recorder::at_exit();
    }
}

/// This runs after the program's own destructors, which often release objects. Bionic does not run it at exit.
#[used]
#[unsafe(link_section = ".fini_array")]
static AT_EXIT: extern "C" fn() = at_exit;
