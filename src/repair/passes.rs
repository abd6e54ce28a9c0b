//! Runs the rules, each on the text that the ones before it have left.

use super::analysis::Analysis;
use super::outcome::{Declined, Why};
use super::parse::{self, Variables};
use super::{plan, solve};

/// Leaves the edits in `analysis`.
pub fn run(analysis: &mut Analysis, rejected: bool) -> Result<(), Declined> {
    if let Some(name) = analysis.stream.unseen_include.clone().filter(|_| !rejected) {
        return Err(Declined::UnseenInclude(name));
    }
    address_spaces(analysis)
}

fn address_spaces(analysis: &mut Analysis) -> Result<(), Declined> {
    let parse = |analysis: &Analysis, variables| {
        parse::run(&analysis.stream.tokens, &analysis.symbols, analysis.dialect, variables)
    };
    let plan = |analysis: &mut Analysis, model| {
        plan::run(&model, &solve::run(&model)?, &analysis.stream, &mut analysis.symbols)
    };
    let model = parse(analysis, Variables::KeepWhole).map_err(|stop| analysis.decline(stop))?;
    if !model.has_mismatch() {
        return model.not_understood.map_or(Ok(()), |stop| Err(analysis.decline(stop)));
    }
    let mut changes = plan(analysis, model);
    if changes.as_ref().is_err_and(|stop| stop.why == Why::MixedSpaces) {
        changes = parse(analysis, Variables::MaySplit).and_then(|model| plan(analysis, model));
    }
    let changes = changes.map_err(|stop| analysis.decline(stop))?;
    let mended = analysis.with_changes(&changes)?;
    if parse(&mended, Variables::KeepWhole).map_err(|stop| mended.decline(stop))?.has_mismatch() {
        return Err(analysis.decline(Why::Uneditable.at(changes.first().map_or(0, |change| change.token))));
    }
    *analysis = mended;
    Ok(())
}
