//! From the application's programs and kernels to their records.
//!
//! An entry goes before the driver frees its object, so a handle's value can be used again.

use std::collections::BTreeMap;
use std::ptr;
use std::sync::Arc;

use parking_lot::Mutex;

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

static TRACKED: Mutex<BTreeMap<Key, Tracked>> = Mutex::new(BTreeMap::new());

fn key<const KIND: Kind>(chain: &Chain, handle: Handle<KIND>) -> Key {
    (ptr::from_ref(chain).addr(), KIND, handle.0)
}

pub fn find<const KIND: Kind>(chain: &Chain, handle: Handle<KIND>) -> Option<Arc<Record>> {
    TRACKED.lock().get(&key(chain, handle)).map(|tracked| tracked.record.clone())
}

/// Starts to follow a program, or a kernel made from it.
pub fn add<const KIND: Kind>(record: &Arc<Record>, handle: Handle<KIND>) {
    let tracked = Tracked { record: record.clone(), references: 1, pins: 0 };
    let _stale = TRACKED.lock().insert(key(record.chain, handle), tracked);
    if KIND == Kernel::KIND {
        record.state.lock().kernels += 1;
        pin(record);
    }
}

pub fn retained<const KIND: Kind>(chain: &Chain, handle: Handle<KIND>) {
    if let Some(tracked) = TRACKED.lock().get_mut(&key(chain, handle)) {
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
    let mut all = TRACKED.lock();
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
        TRACKED.lock().entry(key).or_insert(back).references += 1;
    } else if is_last && KIND == Kernel::KIND {
        record.state.lock().kernels -= 1;
        unpin(&record);
    } else if is_last {
        guarded(|| cache::save_at_release(&record));
    }
    code
}

pub fn pin(record: &Record) {
    if let Some(tracked) = TRACKED.lock().get_mut(&key(record.chain, record.original.handle)) {
        tracked.pins += 1;
    }
}

pub fn unpin(record: &Arc<Record>) {
    let key = key(record.chain, record.original.handle);
    let mut all = TRACKED.lock();
    let Some(tracked) = all.get_mut(&key) else { return };
    tracked.pins = tracked.pins.saturating_sub(1);
    if tracked.references + tracked.pins == 0 {
        all.remove(&key);
        drop(all);
        guarded(|| cache::save_at_release(record));
    }
}
