//! From the application's programs and kernels to their records, with no lock that two objects share.
//!
//! A note goes before the driver frees its object, so a handle's value can be used again.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};

use parking_lot::Mutex;

use super::record::Record;
use super::{cache, guarded};
use crate::api::*;
use crate::dispatch::HandleMap;

#[derive(Default)]
struct Note {
    record: Mutex<Option<Arc<Record>>>,
    /// Of a program: the application's references. The registry also counts its kernels and callbacks, through
    /// which the application can reach it after its last release.
    references: AtomicUsize,
    /// Of a kernel.
    is_launched: AtomicBool,
}

/// A driver may count each kind of object apart. Two drivers' handles never meet here unless they are addresses.
fn notes(kind: Kind) -> &'static HandleMap<Note> {
    static PROGRAMS: HandleMap<Note> = HandleMap::new();
    static KERNELS: HandleMap<Note> = HandleMap::new();
    if kind == Program::KIND { &PROGRAMS } else { &KERNELS }
}

pub fn find<const KIND: Kind>(handle: Handle<KIND>) -> Option<Arc<Record>> {
    notes(KIND).find(handle.0)?.record.lock().clone()
}

/// The kernel's record, only the first time that it is asked for.
#[inline(always)]
pub fn first_launch(kernel: Kernel) -> Option<Arc<Record>> {
    let note = notes(Kernel::KIND).find(kernel.0).filter(|note| !note.is_launched.load(Relaxed))?;
    note.is_launched.store(true, Relaxed);
    find(kernel)
}

fn enter(kind: Kind, handle: usize, record: Arc<Record>) {
    let note = notes(kind).enter(handle);
    note.references.store(1, Relaxed);
    note.is_launched.store(false, Relaxed);
    let _stale = note.record.lock().replace(record);
}

/// Gives the record if nothing is left of the object.
fn let_go(kind: Kind, handle: usize) -> Option<Arc<Record>> {
    let mut last = None;
    notes(kind).release(handle, |note| last = note.record.lock().take());
    last
}

/// Starts to follow a program, or a kernel made from it.
pub fn add<const KIND: Kind>(record: &Arc<Record>, handle: Handle<KIND>) {
    enter(KIND, handle.0, record.clone());
    if KIND == Kernel::KIND {
        record.state.lock().kernels += 1;
        pin(record);
    }
}

pub fn retained<const KIND: Kind>(handle: Handle<KIND>) {
    notes(KIND).retain(handle.0);
    if KIND == Program::KIND
        && let Some(note) = notes(KIND).find(handle.0)
    {
        note.references.fetch_add(1, Relaxed);
    }
}

/// Makes the driver's call, and forgets the object if nothing is left of it.
pub fn release<const KIND: Kind>(handle: Handle<KIND>, call: impl FnOnce() -> cl_int) -> cl_int {
    // Passing on one release too many would take our own reference.
    if KIND == Program::KIND
        && let Some(note) = notes(KIND).find(handle.0)
        && note.references.try_update(Relaxed, Relaxed, |count| count.checked_sub(1)).is_err()
    {
        return CL_INVALID_PROGRAM;
    }
    let last = let_go(KIND, handle.0);
    let code = call();
    match (code, last) {
        (CL_SUCCESS, None) => {}
        (CL_SUCCESS, Some(record)) if KIND == Kernel::KIND => {
            record.state.lock().kernels -= 1;
            unpin(&record);
        }
        (CL_SUCCESS, Some(record)) => finish(&record),
        (_, None) => retained(handle),
        (_, Some(record)) => enter(KIND, handle.0, record),
    }
    code
}

/// Keeps the program's note for a kernel or a callback.
pub fn pin(record: &Record) {
    notes(Program::KIND).retain(record.original.handle.0);
}

pub fn unpin(record: &Record) {
    if let_go(Program::KIND, record.original.handle.0).is_some() {
        finish(record);
    }
}

fn finish(record: &Record) {
    guarded(|| cache::save_at_release(record));
}
