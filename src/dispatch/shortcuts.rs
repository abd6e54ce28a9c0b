//! Leading each call to the first function that has something to do, which is usually the driver's.

use std::cell::UnsafeCell;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicUsize};

use super::chain::{Chain, STAGES};
use super::route;
use crate::api::*;
use crate::sync::{Mutex, OnceLock};

/// The table that the exports jump through.
pub struct JumpTable(UnsafeCell<Table>);

// SAFETY: its slots are only ever touched as atomics.
unsafe impl Sync for JumpTable {}

impl JumpTable {
    pub const fn new(table: Table) -> Self {
        Self(UnsafeCell::new(table))
    }

    #[inline(always)]
    fn slot(&self, entry: Entry) -> &AtomicFunction {
        // SAFETY: a table is a function pointer for each entry, in order.
        unsafe { &*self.0.get().cast::<AtomicFunction>().add(entry as usize) }
    }

    #[inline(always)]
    pub fn get(&self, entry: Entry) -> Function {
        self.slot(entry).get()
    }

    /// Sends every call to `table`.
    pub fn lead_to(&self, table: &Table) {
        Entry::ALL.iter().for_each(|&entry| self.slot(entry).set(table[entry]));
    }

    /// From now on, sends each call by the shortest way, and to `routed` if there is no shorter one.
    pub fn take_shortcuts(&'static self, routed: &'static Table) {
        SHORTENED.get_or_init(|| (self, routed));
        refresh();
    }
}

static SHORTENED: OnceLock<(&JumpTable, &Table)> = OnceLock::new();

/// A function that does nothing but call the table below while its [`Standby`] rests.
type Covered = (Entry, Function, &'static Standby);
static COVERED: Mutex<Vec<Covered>> = Mutex::new(Vec::new());

/// Finds the shortest ways again, after a chain has been added.
pub fn refresh() {
    shorten(&COVERED.lock());
}

fn shorten(covered: &[Covered]) {
    for &entry in Entry::ALL {
        let is_on_object = entry.subject().is_some_and(|kind| kind != Platform::KIND);
        for chain in route::chains().filter(|_| is_on_object && (entry as usize) < DISPATCH_SLOTS) {
            chain.dispatch[entry as usize].set(first_at_work(chain, entry, covered));
        }
        if let Some((exports, routed)) = SHORTENED.get() {
            let only = route::only_chain().filter(|_| is_on_object);
            exports.slot(entry).set(only.map_or(routed[entry], |chain| chain.shortest(entry)));
        }
    }
}

fn first_at_work(chain: &Chain, entry: Entry, covered: &[Covered]) -> Function {
    let is_resting = |function| {
        let standbys = || covered.iter().filter(|known| (known.0, known.1) == (entry, function));
        standbys().next().is_some() && !standbys().any(|known| known.2.is_awake())
    };
    let steps = STAGES.iter().rev().map(|&stage| (chain.above(stage)[entry], chain.below(stage)[entry]));
    let mut hooks = steps.filter(|(above, below)| above != below).map(|(hook, _)| hook);
    hooks.find(|&hook| !is_resting(hook)).unwrap_or(chain.below(STAGES[0])[entry])
}

/// A switch for hooks that have nothing to do at most times. While it rests, calls jump past them.
///
/// A higher stage's hook or a pointer found by name still reaches them, so they must work in either state.
#[derive(Default)]
pub struct Standby {
    /// Changes between 0 and 1 only under the lock, and is above 0 only while calls reach the hooks.
    wakers: AtomicUsize,
    is_awake: AtomicBool,
    is_awake_for_good: AtomicBool,
}

impl Standby {
    pub const fn new() -> Self {
        Self {
            wakers: AtomicUsize::new(0),
            is_awake: AtomicBool::new(false),
            is_awake_for_good: AtomicBool::new(false),
        }
    }

    /// Says that the hooks just put in these slots have nothing to do while this rests. A hook that several standbys
    /// cover is skipped only while all of them rest.
    pub fn cover(&'static self, table: &Table, entries: &[Entry]) {
        COVERED.lock().extend(entries.iter().map(|&entry| (entry, table[entry], self)));
    }

    #[inline(always)]
    pub fn is_awake(&self) -> bool {
        self.is_awake.load(Relaxed)
    }

    /// Every call that starts after this has returned reaches the hooks, until the last [`Awake`] is dropped.
    #[must_use]
    pub fn wake(&'static self) -> Awake {
        if self.wakers.try_update(Acquire, Relaxed, |count| (count > 0).then_some(count + 1)).is_err() {
            let covered = COVERED.lock();
            self.switch(true, &covered);
            self.wakers.fetch_add(1, Release);
        }
        Awake(self)
    }

    #[inline]
    pub fn wake_for_good(&'static self) {
        if !self.is_awake_for_good.load(Acquire) {
            std::mem::forget(self.wake());
            self.is_awake_for_good.store(true, Release);
        }
    }

    #[cold]
    fn switch(&self, awake: bool, covered: &[Covered]) {
        self.is_awake.store(awake, Relaxed);
        shorten(covered);
    }
}

/// Keeps a [`Standby`] awake.
pub struct Awake(&'static Standby);

impl Drop for Awake {
    fn drop(&mut self) {
        if self.0.wakers.try_update(Release, Relaxed, |count| (count > 1).then(|| count - 1)).is_err() {
            let covered = COVERED.lock();
            if self.0.wakers.fetch_sub(1, Release) == 1 {
                self.0.switch(false, &covered);
            }
        }
    }
}
