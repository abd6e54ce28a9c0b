//! Tests of the built library and command, with a module for each area. See docs/testing.md.

mod abi;
mod angle;
mod backfill;
mod builds;
mod cache;
mod cache_drivers;
mod cache_keys;
mod clients;
mod command_buffers;
mod commands;
mod conditionals;
mod deployments;
mod discovery;
mod doctor;
mod drivers;
mod environment;
mod every_call;
mod extensions;
mod handles;
mod opening;
mod own_api;
mod phone;
mod presentation;
mod profiles;
mod stress;
mod wrapping;
