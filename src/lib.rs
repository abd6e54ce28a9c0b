//! An OpenCL loader that makes hidden, broken and incomplete drivers work.
//!
//! `docs/architecture.md` is the map. Each module here depends only on those listed before it.

pub mod gpu;
pub mod repair;

mod logging;
mod notes;
pub mod settings;

pub mod api;

pub mod driver;

pub mod chain;

pub mod handles;

pub mod route;

mod backfill;
pub mod program;

mod presentation;

pub mod loader;

mod exports;
mod public_api;
