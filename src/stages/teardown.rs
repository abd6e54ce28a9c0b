//! The lowest stage: once a driver has destroyed its state at exit, releases no longer reach it.
//!
//! Exit handlers and static destructors run newest first. An application's static objects are older than the driver's,
//! so they release their buffers and contexts after the driver has gone. Our handler is newer than both.

use crate::api::*;
use crate::dispatch::{Stage, Standby, hook};
use crate::driver::DriverPlatform;

static EXITING: Standby = Standby::new();

extern "C" fn at_exit() {
    EXITING.wake_for_good();
}

/// Whether a driver may have destroyed its state.
pub fn has_begun() -> bool {
    EXITING.is_awake()
}

macro_rules! guard_release {
    ($table:ident, $name:ident($object:ident) release) => {
        hook!($name, |chain, $object| {
            Ok(if EXITING.is_awake() { CL_SUCCESS } else { (chain.below(Stage::Teardown).$name)($object) })
        });
        if $table.has(Entry::$name) {
            $table.$name = $name;
            EXITING.cover($table, &[Entry::$name]);
        }
    };
    ($($other:tt)*) => {};
}

macro_rules! guard_releases {
    ($($visibility:tt fn $name:ident($($argument:ident: $type:ty),*) -> $result:ty $(= $wrapping:ident)?;)*) => {
        fn guard_releases(table: &mut Table) {
            $(guard_release!(table, $name($($argument),*) $($wrapping)?);)*
        }
    };
}

for_each_entry_point!(guard_releases);

pub fn install(table: &mut Table, platform: &DriverPlatform) {
    if platform.quirks.tears_down_at_exit {
        // SAFETY: the library is never unloaded, so the handler stays.
        unsafe { libc::atexit(at_exit) };
        guard_releases(table);
    }
}
