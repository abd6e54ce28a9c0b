//! How a call finds its way: each platform's chain of tables, and the chain that a handle belongs to.

pub(crate) mod arena;
mod chain;
mod handle_map;
mod hook;
mod implied;
pub mod route;
pub mod shortcuts;
pub mod words;

pub use chain::{Chain, STAGES, Stage};
pub(crate) use handle_map::HandleMap;
pub(crate) use hook::{hook, install};
pub use shortcuts::{Awake, Standby};
