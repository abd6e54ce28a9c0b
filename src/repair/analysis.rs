//! One version of a source with its tokens, and the step from changes to the next version.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use rustc_hash::FxHashSet;

use super::change::{Change, Piece, apply};
use super::dialect::Dialect;
use super::facts::Facts;
use super::files::{Files, SOURCE, Texts};
use super::guards::{Belief, Guarded, Purpose};
use super::outcome::{Declined, Edit, Repair, Stop, Why};
use super::preprocess::{self, Role, Stream};
use super::request::Request;
use super::rewrite;
use super::spell::Style;
use super::token::{Sym, Symbols};

pub struct Analysis<'a> {
    facts: &'a Facts,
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
        let beliefs = BTreeSet::from([Belief::HasGeneric(dialect.has_generic || facts.lacks_generic_anyway)]);
        let (believed_macros, has_counted) = (predefined.believed.into(), stream.counter > 0);
        Ok(Self {
            facts,
            believed_macros,
            dialect,
            files,
            symbols,
            stream,
            edits: Vec::new(),
            beliefs,
            has_counted,
        })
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

    fn with_texts(&self, texts: BTreeMap<usize, Vec<u8>>, mut symbols: Symbols) -> Result<Self, Declined> {
        let mut files = self.files.edited(texts).map_err(Stop::without_place)?;
        let stream = preprocess::run(&mut files, &mut symbols, &self.believed_macros, self.facts)?;
        let (believed_macros, edits, beliefs) =
            (self.believed_macros.clone(), self.edits.clone(), self.beliefs.clone());
        Ok(Self { believed_macros, files, symbols, stream, edits, beliefs, ..*self })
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
        let beliefs = self.beliefs.iter().cloned().chain(counter).collect();
        let guarded = Guarded::new(&self.files, &self.stream, beliefs, purpose);
        // A comment or a conditional that one file leaves open would run on into the next.
        let joins_files = self.stream.directives.iter().any(|directive| directive.role == Role::Return);
        if joins_files && purpose == Purpose::Build {
            let joined = self.with_texts([(SOURCE, guarded.text.clone())].into(), self.symbols.clone())?;
            if !joined.has_tokens(self.stream.tokens.iter().map(|token| token.sym)) {
                return Err(self.decline(Why::Uneditable.at(0)));
            }
        }
        Ok(guarded)
    }

    /// The files as a person would keep them. `None` if there are no edits.
    pub fn into_repair(mut self) -> Option<Repair> {
        let headers = self.files.list.iter().filter(|file| file.is_edited);
        let headers =
            headers.filter_map(|file| Some((file.name.as_deref()?.into(), file.text.into()))).collect();
        self.edits.sort_by(|a, b| a.location.cmp(&b.location));
        let source = self.files.list[SOURCE].text.into();
        (!self.edits.is_empty()).then_some(Repair { source, headers, edits: self.edits })
    }
}
