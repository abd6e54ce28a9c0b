//! The lowest stage: calls that a driver lacks, made from those that it has. `docs/functions.md` lists them.
//!
//! Every function here takes the application's handles, so it works alike wrapped and passed through.

#![allow(non_snake_case, reason = "names follow the C API")]

mod arguments;
mod checks;
mod command_buffer;
mod commands_1_2;
mod context_destructors;
mod deprecated;
mod events;
mod kernels;
mod khr_aliases;
mod objects_1_2;
mod properties;
#[cfg(test)]
mod tests;

use crate::api::object::Object;
use crate::api::*;
use crate::dispatch::route;
use crate::dispatch::{Chain, STAGES, Stage};
use crate::driver::DriverPlatform;

pub fn install(table: &mut Table, platform: &DriverPlatform) {
    let emulate = &platform.settings.emulate;
    fill_gaps(table, platform.version, emulate, |extension| platform.revision(extension) != Ok(None));
}

fn fill_gaps(table: &mut Table, version: Version, emulate: &[String], is_listed: impl Fn(&str) -> bool) {
    let driver = Driver { table: table.clone(), version };
    // Later ones stand on earlier ones, and the last two take over some of the release hooks.
    khr_aliases::install(table, &driver);
    objects_1_2::install(table, &driver);
    properties::install(table, &driver);
    let labels_events = commands_1_2::install(table, &driver)
        | deprecated::install(table, &driver)
        | command_buffer::install(table, &driver, emulate, is_listed);
    context_destructors::install(table, &driver);
    kernels::install(table, &driver);
    if labels_events {
        events::install(table);
    }
}

/// What a driver offers, before anything is added.
struct Driver {
    table: Table,
    version: Version,
}

impl Driver {
    fn has(&self, entry: Entry) -> bool {
        self.table.has(entry)
    }

    /// An export that is newer than the platform may be a stub, or a loader's jump past the end of a table.
    fn can_be_trusted_with(&self, entry: Entry) -> bool {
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

use supply;

/// The table that this stage stands on.
///
/// # Safety
/// `handle` is null or was once given out by OpenCL.
#[inline(always)]
unsafe fn below<const KIND: Kind>(handle: Handle<KIND>) -> Result<&'static Table, cl_int> {
    // SAFETY: the caller's promise.
    unsafe { route::below(Stage::Backfill, handle) }
}

/// The table that this stage made, through which one emulation uses another.
fn mended(chain: &Chain) -> &Table {
    chain.below(STAGES[Stage::Backfill as usize + 1])
}

impl<const KIND: Kind> Object<KIND> {
    /// An object of the application's, with the table that this stage made for its driver.
    ///
    /// # Safety
    /// `handle` is null or valid, and stays so while the result is used.
    unsafe fn of(handle: Handle<KIND>) -> Result<Self, cl_int> {
        // SAFETY: the caller's promise.
        Ok(unsafe { Self::new(mended(route::chain_of(handle)?), handle) })
    }
}
