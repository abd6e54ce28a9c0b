//! From the application's programs and kernels to their records.
//!
//! An entry goes before the driver frees its object, so a handle's value can be used again.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::ptr;
use std::sync::{Arc, Mutex, MutexGuard, Once, PoisonError};

use super::record::Record;
use super::{cache, guarded};
use crate::api::*;
use crate::chain::Chain;

/// Two drivers may give out the same value, and one driver may count each kind of object apart.
type Key = (usize, Kind, usize);

struct Tracked {
    record: Arc<Record>,
    /// The application's.
    references: usize,
    /// A program's kernels and callbacks, through which the application can reach it after its last release.
    pins: usize,
}

type Locked = MutexGuard<'static, BTreeMap<Key, Tracked>>;

/// The lock is the standard library's, which a forked child can release without looking for other threads.
fn lock() -> Locked {
    static ALL: Mutex<BTreeMap<Key, Tracked>> = Mutex::new(BTreeMap::new());
    ALL.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Keeps a child from inheriting the lock from a thread that it does not have.
pub fn survive_forks() {
    thread_local! {
        static DURING_FORK: Cell<Option<Locked>> = const { Cell::new(None) };
    }
    extern "C" fn before() {
        _ = DURING_FORK.try_with(|held| held.set(Some(lock())));
    }
    extern "C" fn after() {
        _ = DURING_FORK.try_with(Cell::take);
    }
    static REGISTER: Once = Once::new();
    // SAFETY: this library is never unloaded.
    REGISTER.call_once(|| _ = unsafe { libc::pthread_atfork(Some(before), Some(after), Some(after)) });
}

fn key<const KIND: Kind>(chain: &Chain, handle: Handle<KIND>) -> Key {
    (ptr::from_ref(chain).addr(), KIND, handle.0)
}

pub fn find<const KIND: Kind>(chain: &Chain, handle: Handle<KIND>) -> Option<Arc<Record>> {
    lock().get(&key(chain, handle)).map(|tracked| tracked.record.clone())
}

/// Starts to follow a program, or a kernel made from it.
pub fn add<const KIND: Kind>(record: &Arc<Record>, handle: Handle<KIND>) {
    let tracked = Tracked { record: record.clone(), references: 1, pins: 0 };
    let _stale = lock().insert(key(record.chain, handle), tracked);
    if KIND == Kernel::KIND {
        record.state.lock().kernels += 1;
        pin(record);
    }
}

pub fn retained<const KIND: Kind>(chain: &Chain, handle: Handle<KIND>) {
    if let Some(tracked) = lock().get_mut(&key(chain, handle)) {
        tracked.references += 1;
    }
}

/// Makes the driver's call, and forgets the object if nothing is left of it.
pub fn release<const KIND: Kind>(
    chain: &Chain,
    handle: Handle<KIND>,
    call: impl FnOnce() -> cl_int,
) -> cl_int {
    let key = key(chain, handle);
    let mut all = lock();
    let Some(tracked) = all.get_mut(&key) else {
        drop(all);
        return call();
    };
    // Passing on one release too many would take our own reference.
    let Some(references) = tracked.references.checked_sub(1) else { return KIND };
    tracked.references = references;
    let record = tracked.record.clone();
    let is_last = references + tracked.pins == 0 && all.remove(&key).is_some();
    drop(all);

    let code = call();
    if code != CL_SUCCESS {
        let back = Tracked { record: record.clone(), references: 0, pins: 0 };
        lock().entry(key).or_insert(back).references += 1;
    } else if is_last && KIND == Kernel::KIND {
        record.state.lock().kernels -= 1;
        unpin(&record);
    } else if is_last {
        guarded(|| cache::save_at_release(&record));
    }
    code
}

pub fn pin(record: &Record) {
    if let Some(tracked) = lock().get_mut(&key(record.chain, record.original.handle)) {
        tracked.pins += 1;
    }
}

pub fn unpin(record: &Arc<Record>) {
    let key = key(record.chain, record.original.handle);
    let mut all = lock();
    let Some(tracked) = all.get_mut(&key) else { return };
    tracked.pins = tracked.pins.saturating_sub(1);
    if tracked.references + tracked.pins == 0 {
        all.remove(&key);
        drop(all);
        guarded(|| cache::save_at_release(record));
    }
}
