//! Tests of the built library and command, with a module for each area. See docs/testing.md.

mod clients;
mod drivers;
