//! The table that the exports jump through.

use std::cell::UnsafeCell;
use std::ffi::c_void;
use std::sync::atomic::{AtomicPtr, Ordering};

use parking_lot::Mutex;

use super::front::ROUTED;
use super::{lookup, views};
use crate::api::*;
use crate::dispatch::Chain;
use crate::dispatch::shortcut;
use crate::driver::Library;
use crate::wrap::Wrapper;

struct Entrance(UnsafeCell<Table>);

// SAFETY: its slots are only ever touched as atomics.
unsafe impl Sync for Entrance {}

/// Only an export can be the first call, and a function for every other entry would take up room.
macro_rules! before_start {
    (@hidden $name:ident) => { ROUTED.$name };
    (@$exported:tt $name:ident) => { FIRST_CALLS.$name };
    ($($visibility:tt fn $name:ident $parameters:tt -> $result:ty $(= $wrapping:ident)?;)*) => {
        Table { $($name: before_start!(@$visibility $name)),* }
    };
}

const FIRST_CALLS: Table = Table::forwarding::<FirstCall>();
static ENTRANCE: Entrance = Entrance(UnsafeCell::new(for_each_entry_point!(before_start)));

#[inline(always)]
fn slot(entry: Entry) -> &'static AtomicPtr<c_void> {
    // SAFETY: a table is a function pointer for each entry, in order.
    unsafe { AtomicPtr::from_ptr(ENTRANCE.0.get().cast::<*mut c_void>().add(entry as usize)) }
}

/// The function that the export of `entry` jumps to.
#[inline(always)]
pub fn entrance(entry: Entry) -> Function {
    // SAFETY: only functions are stored.
    unsafe { Function::new(slot(entry).load(Ordering::Acquire)).unwrap_unchecked() }
}

/// Where calls go until the loader's view has started.
struct FirstCall;

impl Router for FirstCall {
    #[inline(never)]
    #[allow(improper_ctypes_definitions, reason = "only Rust calls it")]
    extern "C" fn resolve(entry: Entry, subject: Option<(Kind, usize)>) -> Result<Function, cl_int> {
        if views::is_reentrant() {
            // A driver's constructors run before we can bind its names to itself, so pass their calls back.
            let own = Library::being_opened().and_then(|library| library.symbol(entry.name()));
            return Ok(own.unwrap_or(ROUTED[entry]));
        }
        // Another loader calls these of its ICDs, which is no reason to become a loader ourselves.
        if entry == Entry::clGetExtensionFunctionAddress {
            return Ok(Function::of(lookup::before_start as *const ()));
        }
        if subject.is_some_and(|(_, handle)| Wrapper::chain_at(handle).is_some()) {
            return Ok(ROUTED[entry]);
        }
        views::start_loader_view();
        Ok(entrance(entry))
    }
}

/// Whether the exports go straight to the only platform, with no routing.
static DIRECT: Mutex<bool> = Mutex::new(false);

fn publish(table: &Table) {
    Entry::ALL.iter().for_each(|&entry| slot(entry).store(table[entry].address(), Ordering::Release));
}

/// Routes among several platforms, all of whose objects then begin with a pointer, without making a call.
struct ByFirstWord;

impl Router for ByFirstWord {
    #[inline(always)]
    #[allow(improper_ctypes_definitions, reason = "only Rust calls it")]
    extern "C" fn resolve(entry: Entry, subject: Option<(Kind, usize)>) -> Result<Function, cl_int> {
        // SAFETY: the export has turned NULL away, and every other object begins with a pointer.
        let chain = subject.and_then(|(_, handle)| unsafe { shortcut::by_first_word(handle) });
        Ok(chain.map_or(&ROUTED, Chain::top)[entry])
    }
}

/// Leads the exports into the layers, if there are any, and otherwise by the shortest way to the platforms.
pub(super) fn open(layers: Option<&Table>) {
    let mut direct = DIRECT.lock();
    let mut table = layers.unwrap_or(&ROUTED).clone();
    let on_objects =
        Entry::ALL.iter().filter(|entry| entry.subject().is_some_and(|kind| kind != Platform::KIND));
    match views::loader_view().filter(|_| layers.is_none()).map(|view| &*view.chains) {
        Some([only]) if views::icd_view().is_none() => {
            on_objects.for_each(|&entry| table.copy_slot(entry, only.top()));
            *direct = true;
        }
        // A phone has one driver, and no room to spare for this short cut.
        Some([_, _, ..]) if !cfg!(target_os = "android") => {
            // An extension's objects need not be dispatchable.
            let core = on_objects.filter(|entry| entry.slot_since().is_some());
            core.for_each(|&entry| table.copy_slot(entry, const { &Table::forwarding::<ByFirstWord>() }));
        }
        _ => {}
    }
    publish(&table);
}

/// Once another loader has our wrappers, an application may bring one to the exports, and it must be routed.
pub(super) fn expect_wrappers() {
    let mut direct = DIRECT.lock();
    if std::mem::take(&mut *direct) {
        publish(&ROUTED);
    }
}
