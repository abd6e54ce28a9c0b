//! Putting it together: a chain for each platform, and the three views that applications get of them.
//!
//! The entry point chooses the view. `clIcdGetPlatformIDsKHR` gives wrapped platforms to another loader, `clInitLayer`
//! makes us that loader's layer, and every other export starts the view in which we are the loader. One process may use
//! several.

#![allow(non_snake_case, reason = "names follow the C API")]

mod as_layer;
mod layers;
mod lookup;
mod routing;
mod start;
mod views;

pub use as_layer::{layer_info, start_layer};
pub use lookup::loader_info;
pub use start::{EXPORTS, started_chains};
pub use views::{chain_for, icd_platform_ids};
