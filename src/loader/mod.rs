//! Putting it together: a chain for each platform, and the two views that applications get of them.
//!
//! The entry point chooses the view. `clIcdGetPlatformIDsKHR` gives wrapped platforms to another loader;
//! every other export starts the view in which we are the loader. One process may use both.

#![allow(non_snake_case, reason = "names follow the C API")]

mod entrance;
mod front;
mod layers;
mod lookup;
mod views;

use parking_lot::Mutex;

pub use entrance::entrance;
pub use views::{icd_platform_ids, started_chains};

use crate::dispatch::shortcut;
use crate::dispatch::{Chain, Stage};
use crate::driver::DriverPlatform;
use crate::stages::{backfill, overrides, program};
use crate::wrap;

/// The chain for a platform. Both views share it, so that a driver handle never has two wrappers.
pub fn chain_for(platform: &'static DriverPlatform, wrapped: bool) -> &'static Chain {
    static CHAINS: Mutex<Vec<&Chain>> = Mutex::new(Vec::new());
    let mut chains = CHAINS.lock();
    if let Some(chain) = chains.iter().find(|c| std::ptr::eq(c.platform, platform) && c.wrapped == wrapped) {
        return chain;
    }
    let bottom = if wrapped { wrap::unwrapping_table(platform) } else { platform.table.clone() };
    let chain = Chain::new(platform, wrapped, bottom, |stage, table| match stage {
        Stage::Backfill => backfill::install(table, platform),
        Stage::Program => program::install(table, platform),
        Stage::Overrides => {
            overrides::install(table, platform, wrapped);
            if wrapped {
                table.clGetExtensionFunctionAddressForPlatform = lookup::for_wrapped_platform;
            }
        }
    });
    if wrapped {
        wrap::wrap_platform(chain);
    }
    log::debug!(
        "{:?}: handles are {}",
        platform.library.path(),
        if wrapped { "wrapped" } else { "passed through" }
    );
    chains.push(chain);
    shortcut::among(&chains);
    chain
}
