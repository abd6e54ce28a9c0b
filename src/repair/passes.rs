//! Runs the rules, each on the text that the ones before it have left.

use super::analysis::Analysis;
use super::outcome::{Declined, Why};
use super::rules::{self, Edits};
use super::tree;

/// Leaves the edits in `analysis`.
pub fn run(analysis: &mut Analysis, rejected: bool) -> Result<(), Declined> {
    if let Some(name) = analysis.stream.unseen_include.clone().filter(|_| !rejected) {
        return Err(Declined::UnseenInclude(name));
    }
    address_spaces(analysis)
}

fn address_spaces(analysis: &mut Analysis) -> Result<(), Declined> {
    let plan = |analysis: &Analysis| {
        let (stream, mut edits) = (&analysis.stream, Edits::new(&analysis.symbols));
        let tree = tree::parse(&stream.tokens, &analysis.symbols, analysis.dialect, &stream.pragmas)?;
        rules::address_spaces::run(&tree, &mut edits)?;
        let (changes, symbols) = edits.finish();
        Ok((changes, symbols.into_owned(), tree.not_understood))
    };
    let (changes, symbols, not_understood) = plan(analysis).map_err(|stop| analysis.decline(stop))?;
    if changes.is_empty() {
        return not_understood.map_or(Ok(()), |stop| Err(analysis.decline(stop)));
    }
    analysis.symbols = symbols;
    let mended = analysis.with_changes(&changes)?;
    if !plan(&mended).map_err(|stop| mended.decline(stop))?.0.is_empty() {
        return Err(analysis.decline(Why::Uneditable.at(changes[0].token)));
    }
    *analysis = mended;
    Ok(())
}
