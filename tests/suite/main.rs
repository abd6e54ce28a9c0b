//! Tests of the built library and command, with a module for each area. See docs/testing.md.

mod clients;
mod commands;
mod discovery;
mod doctor;
mod drivers;
mod own_api;
mod phone;
mod presentation;
