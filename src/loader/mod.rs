//! Putting it together: a chain for each platform, and the two views that applications get of them.
//!
//! The entry point chooses the view. `clIcdGetPlatformIDsKHR` gives wrapped platforms to another loader;
//! every other export starts the view in which we are the loader. One process may use both.

#![allow(non_snake_case, reason = "names follow the C API")]

mod layers;
mod lookup;
mod routing;
mod start;
mod views;

pub use lookup::loader_info;
pub use start::{EXPORTS, started_chains};
pub use views::{chain_for, icd_platform_ids};
