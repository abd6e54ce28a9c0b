//! What clshim does to calls on their way. Each stage is the table below it with a few slots replaced.

pub(crate) mod backfill;
pub(crate) mod overrides;
pub mod program;
pub(crate) mod teardown;
pub mod trace;
