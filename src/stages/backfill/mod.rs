//! Calls that a driver lacks, made from those that it has. `docs/functions.md` lists them.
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
mod gaps;
mod kernels;
mod khr_aliases;
mod objects_1_2;
mod properties;
#[cfg(test)]
mod tests;

use self::gaps::Driver;
use crate::api::*;
use crate::driver::DriverPlatform;

pub fn install(table: &mut Table, platform: &DriverPlatform) {
    let emulate = &platform.settings.emulate;
    fill_gaps(table, platform.version, emulate, |extension| platform.revision(extension) != Ok(None));
}

fn fill_gaps(table: &mut Table, version: Version, emulate: &[String], is_listed: impl Fn(&str) -> bool) {
    let driver = Driver { table: table.clone(), version };
    // Later ones stand on earlier ones, or take over their slots.
    khr_aliases::install(table, &driver);
    objects_1_2::install(table, &driver);
    properties::install(table, &driver);
    let emulates_commands = commands_1_2::install(table, &driver) | deprecated::install(table, &driver);
    context_destructors::install(table, &driver);
    kernels::install(table, &driver);
    if command_buffer::install(table, &driver, emulate, is_listed) || emulates_commands {
        events::install(table);
    }
}
