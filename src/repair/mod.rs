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

mod dialect;
mod files;
mod lexer;
mod model;
mod options;
mod outcome;
mod parse;
mod plan;
mod preprocess;
mod rewrite;
mod scan;
mod solve;
mod spell;
mod token;

pub use options::{BuildOption, option_values, split_options};
pub use outcome::{Declined, Edit, Limit, Location, Repair};
pub use scan::looks_suspect;

use dialect::{Assumption, Dialect};
use files::Files;
use model::Model;
use outcome::{Stop, Why};
use plan::{Change, Piece};
use preprocess::Stream;
use rewrite::Style;
use token::Symbols;

/// Changes whenever the same request could give another result. It belongs in cache keys.
pub const RULES_VERSION: u32 = 2;

/// How many of the driver's macros are tried the other way round.
const MAX_ASSUMPTIONS: usize = 8;

/// A file that `#include` can name, as `clCompileProgram` passes them.
#[derive(Clone, Copy, Debug)]
pub struct Header<'a> {
    pub name: &'a str,
    pub text: &'a [u8],
}

/// How the source is going to be compiled.
#[derive(Clone, Copy, Debug, Default)]
pub struct Request<'a> {
    /// The build options. `-D`, `-U`, `-cl-std` and `-cl-fast-relaxed-math` are read.
    pub options: &'a [u8],
    /// What the device's compiler predefines, as `NAME` or `NAME=VALUE`: its extensions and features,
    /// `__OPENCL_VERSION__`, and `__OPENCL_C_VERSION__` if its default language is not OpenCL C 1.2.
    pub device_macros: &'a [String],
    pub headers: &'a [Header<'a>],
    /// Whether a pointer with no address-space qualifier may be given one.
    pub repair_unqualified: bool,
    /// Set for `clCompileProgram`: other programs may call this one's functions, so they keep their types.
    pub will_be_linked: bool,
}

/// Repairs `source` if it is certainly invalid. `Ok(None)` means that no address spaces are mismatched.
pub fn repair(source: &[u8], request: &Request) -> Result<Option<Repair>, Declined> {
    let mut analysis = Analysis::new(source, request, Assumption::None, Symbols::default())?;
    if let Some(name) = analysis.stream.unseen_include.take() {
        return Err(Declined::UnseenInclude(name));
    }
    let model = analysis.parse()?;
    if !model.has_mismatch() {
        return model.not_understood.map_or(Ok(None), |stop| Err(analysis.decline(stop)));
    }

    let guesses = analysis.stream.driver_macros.iter().filter(|asked| asked.guessed);
    for asked in guesses.take(MAX_ASSUMPTIONS) {
        let other = Analysis::new(source, request, Assumption::from(asked), Symbols::default());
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
            let Ok(mut analysis) = Analysis::new(source, request, assumption, Symbols::default()) else {
                continue;
            };
            if is_first {
                assumptions
                    .extend(analysis.stream.driver_macros.iter().take(MAX_ASSUMPTIONS).map(Assumption::from));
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

/// One source, preprocessed under one assumption about the driver.
struct Analysis<'a> {
    request: &'a Request<'a>,
    assumption: Assumption,
    dialect: Dialect,
    files: Files<'a>,
    symbols: Symbols,
    stream: Stream,
}

impl<'a> Analysis<'a> {
    fn new(
        source: &'a [u8],
        request: &'a Request<'a>,
        assumption: Assumption,
        mut symbols: Symbols,
    ) -> Result<Self, Declined> {
        let (dialect, prelude) = Dialect::new(request, &assumption)?;
        let files = Files::new(prelude, source, request.headers)?;
        let stream = preprocess::run(&files, &mut symbols, &assumption)?;
        Ok(Self { request, assumption, dialect, files, symbols, stream })
    }

    fn parse(&self) -> Result<Model, Declined> {
        parse::run(&self.stream.tokens, &self.symbols, self.dialect).map_err(|stop| self.decline(stop))
    }

    /// After preprocessing, a stop's position is the index of a token.
    fn decline(&self, stop: Stop) -> Declined {
        Stop { at: self.stream.position(stop.at), ..stop }.explain(&self.files)
    }

    fn plan(&mut self, model: &Model) -> Result<Vec<Change>, Stop> {
        plan::run(model, &solve::run(model)?, &self.stream, &mut self.symbols)
    }

    fn mend(&mut self, model: &Model) -> Result<Repair, Declined> {
        let mut changes = self.plan(model);
        if changes.as_ref().is_err_and(|stop| stop.why == Why::MixedSpaces) {
            let dialect = Dialect { split_variables: true, ..self.dialect };
            changes =
                parse::run(&self.stream.tokens, &self.symbols, dialect).and_then(|model| self.plan(&model));
        }
        let changes = changes.map_err(|stop| self.decline(stop))?;
        let planned = plan::apply(0..self.stream.tokens.len() as u32, &changes);
        for style in [Style::KeepMacros, Style::ExpandMacros] {
            let Some(repair) = rewrite::run(&self.files, &self.stream, &mut self.symbols, &changes, style)
            else {
                continue;
            };
            if self.confirms(&repair, &planned)? {
                return Ok(repair);
            }
        }
        Err(self.decline(Why::Uneditable.at(changes.first().map_or(0, |change| change.token))))
    }

    fn confirms(&mut self, repair: &Repair, planned: &[Piece]) -> Result<bool, Declined> {
        let mut headers = self.request.headers.to_vec();
        for (index, text) in &repair.headers {
            headers[*index].text = text;
        }
        let request = Request { headers: &headers, ..*self.request };
        let repaired =
            match Analysis::new(&repair.source, &request, self.assumption.clone(), self.symbols.clone()) {
                Ok(repaired) => repaired,
                Err(declined @ Declined::PastLimit(_)) => return Err(declined),
                Err(_) => return Ok(false),
            };
        let planned = planned.iter().map(|piece| piece.sym(&self.stream));
        let as_planned = repaired.stream.tokens.iter().map(|token| token.sym).eq(planned);
        Ok(as_planned && !repaired.parse()?.has_mismatch())
    }
}
