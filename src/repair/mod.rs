//! Mends pointers whose address space does not match the memory they point to: OpenCL C in, OpenCL C out.
//!
//! ```text
//! preprocess ─► parse ─► solve ─► plan ─► rewrite
//!   tokens      model    spaces   changes  text
//! ```
//!
//! The result is analysed again, and is only returned if it expands to exactly the planned tokens and no
//! mismatch is left. Nothing here does I/O or knows of drivers. docs/repair.md gives the rules.

#![forbid(unsafe_code)]

mod analysis;
mod dialect;
mod files;
mod lexer;
mod model;
mod options;
mod outcome;
mod parse;
mod plan;
mod preprocess;
mod request;
mod rewrite;
mod rules;
mod scan;
mod solve;
mod spell;
mod token;
mod tree;

pub use options::{BuildOption, option_values, split_options};
pub use outcome::{Declined, Edit, Limit, Location, Repair};
pub use request::{Header, Request};
pub use scan::looks_suspect;

use analysis::Analysis;
use dialect::Assumption;
use model::Model;
use preprocess::DriverMacro;

/// Changes whenever the same request could give another result. It belongs in cache keys.
pub const RULES_VERSION: u32 = 2;

/// How many of the driver's macros are tried the other way round.
const MAX_ASSUMPTIONS: usize = 8;

/// Repairs `source` if it is certainly invalid. `Ok(None)` means that no address spaces are mismatched.
pub fn repair(source: &[u8], request: &Request) -> Result<Option<Repair>, Declined> {
    let mut analysis = Analysis::new(source, request, Assumption::None)?;
    if let Some(name) = analysis.stream.unseen_include.take() {
        return Err(Declined::UnseenInclude(name));
    }
    let model = analysis.parse()?;
    if !model.has_mismatch() {
        return model.not_understood.map_or(Ok(None), |stop| Err(analysis.decline(stop)));
    }

    let guesses = analysis.stream.driver_macros.iter().filter(|asked| asked.guessed);
    for asked in guesses.take(MAX_ASSUMPTIONS) {
        let other = Analysis::new(source, request, asked.opposite());
        if other.and_then(|other| other.parse()).is_ok_and(|model| !model.has_mismatch()) {
            return Err(Declined::DriverMacro(asked.name.clone()));
        }
    }
    analysis.mend(&model).map(Some)
}

/// The repairs to try once the driver has rejected `source`: likeliest first, each different, made on demand.
///
/// The first is that of [`repair`], if it has one. The rest assume that the compiler's macros or its generic
/// address space are not as the request says.
pub fn candidates<'a>(source: &'a [u8], request: &'a Request<'a>) -> impl Iterator<Item = Repair> + 'a {
    let mut assumptions = vec![Assumption::None];
    let mut offered: Vec<Repair> = Vec::new();
    std::iter::from_fn(move || {
        while let Some(assumption) = assumptions.pop() {
            let is_first = matches!(assumption, Assumption::None);
            let Ok(mut analysis) = Analysis::new(source, request, assumption) else {
                continue;
            };
            if is_first {
                assumptions.extend(
                    analysis.stream.driver_macros.iter().take(MAX_ASSUMPTIONS).map(DriverMacro::opposite),
                );
                assumptions.extend(analysis.dialect.has_generic.then_some(Assumption::NoGenericSpace));
            }
            let model = analysis.parse().ok().filter(Model::has_mismatch);
            let Some(repair) = model.and_then(|model| analysis.mend(&model).ok()) else { continue };
            if !offered.iter().any(|old| old.source == repair.source && old.headers == repair.headers) {
                offered.push(repair.clone());
                return Some(repair);
            }
        }
        None
    })
}
