//! Takes one source through the stages, and confirms the result.

use super::dialect::{Assumption, Dialect};
use super::files::Files;
use super::model::Model;
use super::outcome::{Declined, Repair, Stop, Why};
use super::parse::{self, Variables};
use super::plan::{self, Change, Piece};
use super::preprocess::{self, Stream};
use super::request::Request;
use super::spell::Style;
use super::token::Symbols;
use super::{rewrite, solve};

/// One source, preprocessed under one assumption about the driver.
pub struct Analysis<'a> {
    request: &'a Request<'a>,
    assumption: Assumption,
    pub dialect: Dialect,
    files: Files<'a>,
    symbols: Symbols,
    pub stream: Stream,
}

impl<'a> Analysis<'a> {
    pub fn new(source: &'a [u8], request: &'a Request<'a>, assumption: Assumption) -> Result<Self, Declined> {
        Self::with_symbols(source, request, assumption, Symbols::default())
    }

    fn with_symbols(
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

    pub fn parse(&self) -> Result<Model, Declined> {
        parse::run(&self.stream.tokens, &self.symbols, self.dialect, Variables::KeepWhole)
            .map_err(|stop| self.decline(stop))
    }

    pub fn decline(&self, stop: Stop) -> Declined {
        self.files.explain(Stop { at: self.stream.position(stop.at), ..stop })
    }

    fn plan(&mut self, model: &Model) -> Result<Vec<Change>, Stop> {
        plan::run(model, &solve::run(model)?, &self.stream, &mut self.symbols)
    }

    pub fn mend(&mut self, model: &Model) -> Result<Repair, Declined> {
        let mut changes = self.plan(model);
        if changes.as_ref().is_err_and(|stop| stop.why == Why::MixedSpaces) {
            changes = parse::run(&self.stream.tokens, &self.symbols, self.dialect, Variables::MaySplit)
                .and_then(|model| self.plan(&model));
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

    /// Whether the repair expands to exactly the planned tokens, and has no mismatch left.
    fn confirms(&mut self, repair: &Repair, planned: &[Piece]) -> Result<bool, Declined> {
        let mut headers = self.request.headers.to_vec();
        for (index, text) in &repair.headers {
            headers[*index].text = text;
        }
        let request = Request { headers: &headers, ..*self.request };
        let repaired = match Analysis::with_symbols(
            &repair.source,
            &request,
            self.assumption.clone(),
            self.symbols.clone(),
        ) {
            Ok(repaired) => repaired,
            Err(declined @ Declined::PastLimit(_)) => return Err(declined),
            Err(_) => return Ok(false),
        };
        let planned = planned.iter().map(|piece| piece.sym(&self.stream));
        let as_planned = repaired.stream.tokens.iter().map(|token| token.sym).eq(planned);
        Ok(as_planned && !repaired.parse()?.has_mismatch())
    }
}
