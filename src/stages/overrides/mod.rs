//! What applications are told about a platform, which of its devices they see, and which functions they are handed.

#![allow(non_snake_case, reason = "names follow the C API")]

mod answers;
mod devices;
mod extensions;
mod lookup;
mod queries;

pub use devices::shows;
pub use lookup::{clGetExtensionFunctionAddressForPlatform, function_for};

use crate::api::Table;
use crate::driver::DriverPlatform;

pub fn install(table: &mut Table, platform: &DriverPlatform, wrapped: bool) {
    table.clGetExtensionFunctionAddressForPlatform = clGetExtensionFunctionAddressForPlatform;
    if wrapped {
        extensions::report_unwrappable(platform);
    }
    queries::install(table, platform, wrapped);
    devices::install(table, platform);
}
