//! Wrapping: handles of our own that an ICD loader can dispatch on, and their translation to the driver's.
//!
//! Every function in this module is called with the application's arguments and trusts them as far as the
//! specification lets a driver trust them. A handle, though, is checked before it is used.

#![allow(non_snake_case, reason = "names follow the C API")]

mod builds;
mod callbacks;
mod command_buffers;
mod events;
mod generated;
mod kernels;
mod marshal;
mod objects;
mod queries;
mod relatives;
mod stand_in;
mod wrapper;

use std::ffi::{c_char, c_void};

pub use stand_in::StandIn;
pub use wrapper::{Link, Reserved, Wrapper};

use self::generated::wrapping;
use self::marshal::{Call, Marshal, Returned, make};
use crate::api::*;
use crate::driver::DriverPlatform;

mod by_hand {
    pub(super) use super::{
        builds::*, callbacks::*, command_buffers::*, events::*, kernels::*, objects::*, queries::*,
    };
}

macro_rules! wrap_all {
    ($($visibility:tt fn $name:ident $parameters:tt -> $result:ty $(= $wrapping:ident)?;)*) => {
        Table { $($name: wrapping!($name $parameters -> $result $(= $wrapping)?)),* }
    };
}

static COMPLETE: Table = for_each_entry_point!(wrap_all);

/// The table that takes wrappers and calls `platform`. It lacks whatever the driver lacks.
pub fn unwrapping_table(platform: &DriverPlatform) -> Table {
    let mut complete = COMPLETE.clone();
    command_buffers::follow_revision(&mut complete, platform);
    let mut table = Table::missing_from(platform.version);
    for &entry in Entry::ALL.iter().filter(|&&entry| platform.table.has(entry)) {
        table.copy_slot(entry, &complete);
    }
    table
}
