//! An OpenCL loader that makes hidden, broken and incomplete drivers work.
//!
//! `docs/architecture.md` is the map. Each module here depends only on those listed before it.

pub mod sync;

pub mod api;

pub mod gpu;

pub mod repair;

pub mod includes;

pub mod quirks;

pub mod cache;

pub mod settings;

pub mod driver;

pub mod dispatch;

pub mod wrap;

pub mod stages;

pub mod loader;

mod exports;
mod public_api;
