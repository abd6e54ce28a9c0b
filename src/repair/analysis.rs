//! One version of a source with its tokens, and the step from changes to the next version.

use std::collections::BTreeSet;
use std::rc::Rc;

use rustc_hash::FxHashSet;

use super::amendment::Amendment;
use super::change::{Change, Piece, apply};
use super::dialect::Dialect;
use super::facts::Facts;
use super::files::{Files, NewTexts, PRELUDE, SOURCE, Texts};
use super::guards::{Belief, Guarded, Purpose};
use super::options::numeric_macros;
use super::outcome::{Declined, Edit, Location, Repair, Stop, Why};
use super::preprocess::{self, Role, Stream};
use super::request::Request;
use super::rewrite;
use super::spell::Style;
use super::token::{Sym, Symbols};

pub struct Analysis<'a> {
    request: Request<'a>,
    /// If they are not the request's.
    pub new_options: Option<Vec<u8>>,
    pub facts: &'a Facts,
    believed_macros: Rc<[String]>,
    pub dialect: Dialect,
    files: Files<'a>,
    pub symbols: Symbols,
    pub stream: Stream,
    /// Those that led from the application's source to this version.
    pub edits: Vec<Edit>,
    /// What they rest on, besides the branches.
    beliefs: BTreeSet<Belief>,
    /// Some version has used `__COUNTER__`, so one of its values may have been written out.
    has_counted: bool,
}

impl<'a> Analysis<'a> {
    pub fn new(
        texts: &'a Texts,
        source: &'a [u8],
        request: &Request<'a>,
        facts: &'a Facts,
    ) -> Result<Self, Declined> {
        let (dialect, predefined) = Dialect::new(request, facts)?;
        let mut files =
            Files::new(texts, predefined.prelude, source, request).map_err(Stop::without_place)?;
        let mut symbols = Symbols::default();
        for name in &facts.taken_names {
            symbols.intern(name);
        }
        let stream = preprocess::run(&mut files, &mut symbols, &predefined.believed, facts)?;
        let (believed_macros, has_counted) = (predefined.believed.into(), stream.counter > 0);
        Ok(Self {
            request: *request,
            new_options: None,
            facts,
            believed_macros,
            dialect,
            files,
            symbols,
            stream,
            edits: Vec::new(),
            beliefs: BTreeSet::new(),
            has_counted,
        })
    }

    /// With the options that hold now.
    pub fn request(&self) -> Request<'_> {
        Request { options: self.new_options.as_deref().unwrap_or(self.request.options), ..self.request }
    }

    /// Those of the options' macros, the source and its headers.
    pub fn texts(&self) -> impl Iterator<Item = &[u8]> {
        self.files.list.iter().map(|file| file.text)
    }

    /// For a stop whose `at` is a token.
    pub fn decline(&self, stop: Stop) -> Declined {
        self.files.explain(Stop { at: self.stream.position(stop.at), ..stop })
    }

    /// The next version: text that is confirmed to expand to exactly these tokens with the changes made.
    pub fn with_changes(&self, changes: &[Change]) -> Result<Self, Declined> {
        let planned = apply(0..self.stream.tokens.len() as u32, changes);
        let has_copies = changes.iter().any(|change| change.original.is_some());
        for style in Style::BEST_FIRST.into_iter().filter(|style| style.copies_text || has_copies) {
            let mut symbols = self.symbols.clone();
            let Some(rewritten) = rewrite::run(&self.files, &self.stream, &mut symbols, changes, style)
            else {
                continue;
            };
            let mut next = match self.with_texts(rewritten.texts, symbols) {
                Ok(next) if self.confirms(&next, &planned) => next,
                Err(declined) if declined.is_final() => return Err(declined),
                _ => continue,
            };
            next.edits.extend(rewritten.edits);
            let name = |sym: Sym| self.symbols.text(sym).to_vec();
            let new_words =
                changes.iter().flat_map(|change| &change.pieces).map(|piece| piece.sym(&self.stream));
            let invented = new_words.filter(|&sym| self.symbols.is_invented(sym));
            next.beliefs.extend(invented.map(name).map(Belief::NameIsFree));
            next.beliefs.extend(rewritten.plain_names.into_iter().map(name).map(Belief::NameIsPlain));
            return Ok(next);
        }
        Err(self.decline(Why::Uneditable.at(changes.first().map_or(0, |change| change.token))))
    }

    /// The next version. Its tokens may be any, since what is put first may define macros.
    pub fn with_amendment(&self, amendment: Amendment) -> Result<Self, Declined> {
        let uneditable = || self.decline(Why::Uneditable.at(0));
        let rewrite::Rewritten { mut texts, edits, .. } =
            rewrite::amend(&self.files, &amendment).ok_or_else(uneditable)?;
        let new_options = amendment.options.or_else(|| self.new_options.clone());
        let options = new_options.as_deref().unwrap_or(self.request.options);
        let (dialect, predefined) = Dialect::new(&Request { options, ..self.request }, self.facts)?;
        texts.insert(PRELUDE, predefined.prelude);
        let next = self.reread(texts, self.symbols.clone(), predefined.believed.into())?;
        let mut next = Self { new_options, dialect, ..next };
        let about_options =
            amendment.option_reasons.into_iter().map(|reason| Edit { location: Location::OPTIONS, reason });
        next.edits.extend(about_options.chain(edits));
        Ok(next)
    }

    fn with_texts(&self, texts: NewTexts, symbols: Symbols) -> Result<Self, Declined> {
        self.reread(texts, symbols, self.believed_macros.clone())
    }

    fn reread(
        &self,
        texts: NewTexts,
        mut symbols: Symbols,
        believed_macros: Rc<[String]>,
    ) -> Result<Self, Declined> {
        let mut files = self.files.edited(texts).map_err(Stop::without_place)?;
        let stream = preprocess::run(&mut files, &mut symbols, &believed_macros, self.facts)?;
        let (edits, beliefs) = (self.edits.clone(), self.beliefs.clone());
        let has_counted = self.has_counted || stream.counter > 0;
        Ok(Self {
            new_options: self.new_options.clone(),
            believed_macros,
            files,
            symbols,
            stream,
            edits,
            beliefs,
            has_counted,
            ..*self
        })
    }

    /// The guards are put on the last version. For them to speak of the first too, each version must ask all the
    /// questions that the one before it asked, and no others.
    fn confirms(&self, next: &Self, planned: &[Piece]) -> bool {
        let questions = |stream: &Stream| -> Vec<u64> {
            stream.branches.iter().filter_map(|branch| branch.condition?.as_expanded).collect()
        };
        let (old, new) = (questions(&self.stream), questions(&next.stream));
        let (known, mut rest): (FxHashSet<_>, _) = (old.iter().collect(), new.iter());
        old.iter().all(|asked| rest.any(|again| again == asked))
            && new.iter().all(|asked| known.contains(asked))
            && next.has_tokens(planned.iter().map(|piece| piece.sym(&self.stream)))
    }

    /// `_Pragma("...")` does not count, since `#pragma` says the same without a token.
    fn has_tokens(&self, expected: impl Iterator<Item = Sym>) -> bool {
        fn without_pragmas(
            mut all: impl Iterator<Item = Sym>,
            pragma: Option<Sym>,
        ) -> impl Iterator<Item = Sym> {
            std::iter::from_fn(move || {
                let mut sym = all.next()?;
                while Some(sym) == pragma {
                    sym = all.nth(3)?;
                }
                Some(sym)
            })
        }
        let pragma = self.symbols.find(b"_Pragma");
        without_pragmas(self.stream.tokens.iter().map(|token| token.sym), pragma)
            .eq(without_pragmas(expected, pragma))
    }

    /// The text for the driver.
    pub fn guarded(&self, purpose: Purpose) -> Result<Guarded, Declined> {
        let counter =
            (self.has_counted && purpose == Purpose::Build).then_some(Belief::Counter(self.stream.counter));
        let language = Belief::HasGeneric(self.dialect.promises_generic);
        let beliefs = self.beliefs.iter().cloned().chain(counter).chain([language]);
        let numbers = numeric_macros(self.request().options).into_iter();
        let numbers = numbers.filter(|(name, _)| !self.facts.overridden.contains(name));
        let beliefs = beliefs.chain(numbers.map(|(name, value)| Belief::OptionHolds(name, value))).collect();
        let guarded = Guarded::new(&self.files, &self.stream, beliefs, purpose);
        // Text can tell that it is no longer included, and a comment that one file leaves open runs on into the next.
        let joins_files = self.stream.directives.iter().any(|directive| directive.role == Role::Return);
        if joins_files && self.symbols.find(b"__INCLUDE_LEVEL__").is_some() {
            return Err(self.decline(Why::Uneditable.at(0)));
        }
        if joins_files && purpose == Purpose::Build {
            let joined =
                self.with_texts(NewTexts::from_iter([(SOURCE, guarded.text.clone())]), self.symbols.clone())?;
            if !joined.has_tokens(self.stream.tokens.iter().map(|token| token.sym)) {
                return Err(self.decline(Why::Uneditable.at(0)));
            }
        }
        Ok(guarded)
    }

    /// The files as a person would keep them. `None` if there are no edits.
    pub fn into_repair(mut self, unmended: Option<Declined>) -> Option<Repair> {
        let headers = self.files.list.iter().filter(|file| file.is_edited);
        let headers =
            headers.filter_map(|file| Some((file.name.as_deref()?.into(), file.text.into()))).collect();
        tiny_sort::stable::sort_by(&mut self.edits, |a, b| a.location.cmp(&b.location));
        let source = self.files.list[SOURCE].text.into();
        (!self.edits.is_empty()).then_some(Repair {
            source,
            headers,
            options: self.new_options,
            edits: self.edits,
            unmended,
        })
    }
}
