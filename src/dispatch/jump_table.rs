//! The table that the exports jump through. With one platform, it leads each call to the first function that has
//! something to do, which is usually the driver's.

use std::cell::UnsafeCell;
use std::ffi::c_void;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicPtr};

use super::chain::{Chain, STAGES};
use super::route;
use crate::api::*;
use crate::sync::{Mutex, OnceLock};

/// A table whose slots may change while other threads call through it.
pub struct JumpTable(UnsafeCell<Table>);

// SAFETY: its slots are only ever touched as atomics.
unsafe impl Sync for JumpTable {}

impl JumpTable {
    pub const fn new(table: Table) -> Self {
        Self(UnsafeCell::new(table))
    }

    #[inline(always)]
    fn slot(&self, entry: Entry) -> &AtomicPtr<c_void> {
        // SAFETY: a table is a function pointer for each entry, in order.
        unsafe { AtomicPtr::from_ptr(self.0.get().cast::<*mut c_void>().add(entry as usize)) }
    }

    #[inline(always)]
    pub fn get(&self, entry: Entry) -> Function {
        // SAFETY: only functions are stored, so no slot is null.
        unsafe { Function::new(self.slot(entry).load(Acquire)).unwrap_unchecked() }
    }

    fn fill(&self, function: impl Fn(Entry) -> Function) {
        Entry::ALL.iter().for_each(|&entry| self.slot(entry).store(function(entry).address(), Release));
    }

    /// Sends every call to `table`.
    pub fn lead_to(&self, table: &Table) {
        self.fill(|entry| table[entry]);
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
    let Some(&(jumps, routed)) = SHORTENED.get() else { return };
    jumps.fill(|entry| match (route::only_chain(), entry.subject()) {
        (Some(chain), Some(kind)) if kind != Platform::KIND => first_at_work(chain, entry, covered),
        _ => routed[entry],
    });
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

/// A switch for hooks that most programs never need. While it rests, the exports jump past them.
///
/// Layers, other loaders and pointers found by name still reach the hooks, so these must work in either state.
#[derive(Default)]
pub struct Standby {
    is_awake: AtomicBool,
    /// Set only once the exports lead to the hooks.
    is_reached: AtomicBool,
}

impl Standby {
    pub const fn new() -> Self {
        Self { is_awake: AtomicBool::new(false), is_reached: AtomicBool::new(false) }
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

    /// Every call that starts after this has returned reaches the hooks.
    #[inline]
    pub fn wake(&self) {
        if !self.is_reached.load(Acquire) {
            self.switch(true);
        }
    }

    /// The caller must keep this from overlapping a [`Self::wake`] that it should not undo.
    pub fn rest(&self) {
        self.switch(false);
    }

    #[cold]
    fn switch(&self, awake: bool) {
        let covered = COVERED.lock();
        self.is_awake.store(awake, Relaxed);
        shorten(&covered);
        self.is_reached.store(awake, Release);
    }
}
