//! Mends pointers whose address space does not match the memory that they point to.
//!
//! ```text
//! collect ─► solve ─► plan
//!  model     spaces   changes
//! ```

mod collect;
mod model;
mod plan;
mod solve;

use super::Edits;
use crate::repair::outcome::{Stop, Why};
use crate::repair::tree::Tree;
use collect::Variables;

pub fn run(tree: &Tree, edits: &mut Edits) -> Result<(), Stop> {
    let model = collect::run(tree, Variables::KeepWhole)?;
    if !model.has_mismatch() {
        return Ok(());
    }
    let mut plan = |model| edits.plan_whole(|symbols| plan::run(&model, &solve::run(&model)?, tree, symbols));
    match plan(model) {
        Err(stop) if stop.why == Why::MixedSpaces => plan(collect::run(tree, Variables::MaySplit)?),
        outcome => outcome,
    }
}
