//! What a driver lacks, and the two tables that an emulation may call.

use crate::api::object::Object;
use crate::api::*;
use crate::dispatch::{Chain, Stage};

/// What a driver offers, before anything is added.
pub struct Driver {
    pub table: Table,
    pub version: Version,
}

impl Driver {
    pub fn has(&self, entry: Entry) -> bool {
        self.table.has(entry)
    }

    /// An export that is newer than the platform may be a stub, or a loader's jump past the end of a table.
    pub fn can_be_trusted_with(&self, entry: Entry) -> bool {
        self.has(entry) && entry.slot_since().is_none_or(|since| since <= self.version)
    }
}

/// Puts in each `function from what_it_needs` that the driver cannot be trusted with. Says whether there was one.
macro_rules! supply {
    ($table:ident, $driver:ident: $($name:ident from $($needed:ident),+;)*) => {{
        let mut any = false;
        $(if !$driver.can_be_trusted_with(Entry::$name) $(&& $table.has(Entry::$needed))+ {
            $table.$name = $name;
            any = true;
        })*
        any
    }};
}

pub(super) use supply;

/// The driver's functions, with their gaps.
#[inline(always)]
pub fn below(chain: &Chain) -> &Table {
    chain.below(Stage::Backfill)
}

/// An object with the table that this stage made, through which one emulation uses another.
///
/// # Safety
/// `handle` is a valid object of `chain`, and stays so while the result is used.
pub unsafe fn backfilled<const KIND: Kind>(chain: &'static Chain, handle: Handle<KIND>) -> Object<KIND> {
    // SAFETY: the caller's promise.
    unsafe { Object::new(chain.above(Stage::Backfill), handle) }
}
