//! How a rule says what it wants changed.
//!
//! New text is a template in which each `@` stands for one of the given spans of the source. Edit inner
//! nodes before outer ones, which is the order of the tree's arenas: then edits nest as the nodes do, and a
//! span that is copied or moved takes its edits along.

use std::borrow::Cow;
use std::collections::{BTreeMap, VecDeque};
use std::rc::Rc;

use crate::repair::change::{Change, Piece, Side};
use crate::repair::lexer::Lexer;
use crate::repair::outcome::{Limit, Stop};
use crate::repair::token::{Kind, Symbols};
use crate::repair::tree::Span;

/// More reasons for one edit than this would only repeat themselves.
const MAX_REASONS: usize = 3;

#[derive(Default)]
struct Planned {
    pieces: VecDeque<Piece>,
    reasons: Vec<Rc<str>>,
}

pub struct Edits<'a> {
    /// The tree's, until a rule needs a new word.
    symbols: Cow<'a, Symbols>,
    planned: BTreeMap<(u32, Side), Planned>,
    /// What a rule has planned as a whole.
    whole: Vec<Change>,
    /// Pieces made so far.
    work: usize,
    /// The last number given to a name that was taken. One count for all keeps the search for names linear.
    serial: u32,
}

impl<'a> Edits<'a> {
    pub fn new(symbols: &'a Symbols) -> Self {
        Self {
            symbols: Cow::Borrowed(symbols),
            planned: BTreeMap::new(),
            whole: Vec::new(),
            work: 0,
            serial: 1,
        }
    }

    /// The changes in order, and the table that has their words.
    pub fn finish(self) -> (Vec<Change>, Cow<'a, Symbols>) {
        let changes = self.planned.into_iter().map(|((token, side), planned)| {
            Change::new(token, side, planned.pieces.into(), planned.reasons.join("; "))
        });
        (changes.chain(self.whole).collect(), self.symbols)
    }

    /// For a rule that makes all its changes by itself, in order, and uses nothing else here.
    pub fn plan_whole(
        &mut self,
        plan: impl FnOnce(&mut Symbols) -> Result<Vec<Change>, Stop>,
    ) -> Result<(), Stop> {
        plan(self.symbols.to_mut()).map(|changes| self.whole = changes)
    }

    /// `stem`, with a number if need be: a name that occurs nowhere yet.
    pub fn new_name(&mut self, stem: &str) -> String {
        let (symbols, mut name) = (self.symbols.to_mut(), stem.to_owned());
        loop {
            if symbols.invent(name.as_bytes()).is_some() {
                return name;
            }
            self.serial += 1;
            name = format!("{stem}{}", self.serial);
        }
    }

    /// Puts text before a token, and before whatever was put there earlier.
    pub fn before(&mut self, token: u32, template: &str, spans: &[Span], reason: &str) -> Result<(), Stop> {
        let pieces = self.fill(template, spans)?;
        self.add(token, Side::Before, pieces, &reason.into());
        Ok(())
    }

    /// Puts text after a token, and after whatever was put there earlier.
    pub fn after(&mut self, token: u32, template: &str, spans: &[Span], reason: &str) -> Result<(), Stop> {
        let pieces = self.fill(template, spans)?;
        self.add(token, Side::After, pieces, &reason.into());
        Ok(())
    }

    /// Also drops the edits inside it.
    pub fn remove(&mut self, span: Span, reason: &str) -> Result<(), Stop> {
        self.replace(span, "", &[], reason)
    }

    /// Those of `spans` that lie inside `whole`, and in order, stay where they are written, so wrapping an
    /// expression costs nothing for its length. The others are copies.
    pub fn replace(&mut self, whole: Span, template: &str, spans: &[Span], reason: &str) -> Result<(), Stop> {
        debug_assert_eq!(template.matches('@').count(), spans.len(), "{template}");
        let (mut gaps, mut pieces, mut next) = (Vec::new(), Vec::new(), whole.start);
        for (index, text) in template.split('@').enumerate() {
            self.words(text, &mut pieces)?;
            match spans.get(index) {
                Some(&kept) if kept.start < kept.end && (Span { start: next, ..whole }).contains(kept) => {
                    gaps.push((Span { start: next, end: kept.start }, std::mem::take(&mut pieces)));
                    next = kept.end;
                }
                Some(&copied) => self.copy(copied, &mut pieces)?,
                None => {}
            }
        }
        gaps.push((Span { start: next, ..whole }, pieces));
        let reason = reason.into();
        for (gap, mut pieces) in gaps {
            self.spend(gap.tokens().len())?;
            for token in gap.tokens() {
                for side in [Side::Before, Side::Instead, Side::After] {
                    self.planned.remove(&(token, side));
                }
                self.add(token, Side::Instead, std::mem::take(&mut pieces), &reason);
            }
            match gap.start {
                _ if pieces.is_empty() => {}
                token if token == whole.end => self.add(token - 1, Side::After, pieces, &reason),
                token => self.add(token, Side::Before, pieces, &reason),
            }
        }
        Ok(())
    }

    fn add(&mut self, token: u32, side: Side, pieces: Vec<Piece>, reason: &Rc<str>) {
        let planned = self.planned.entry((token, side)).or_default();
        match side {
            Side::Before => pieces.into_iter().rev().for_each(|piece| planned.pieces.push_front(piece)),
            _ => planned.pieces.extend(pieces),
        }
        if planned.reasons.len() < MAX_REASONS && !planned.reasons.contains(reason) {
            planned.reasons.push(reason.clone());
        }
    }

    fn fill(&mut self, template: &str, spans: &[Span]) -> Result<Vec<Piece>, Stop> {
        debug_assert_eq!(template.matches('@').count(), spans.len(), "{template}");
        let mut pieces = Vec::new();
        for (index, text) in template.split('@').enumerate() {
            self.words(text, &mut pieces)?;
            spans.get(index).map_or(Ok(()), |&span| self.copy(span, &mut pieces))?;
        }
        Ok(pieces)
    }

    fn words(&mut self, text: &str, pieces: &mut Vec<Piece>) -> Result<(), Stop> {
        let mut lexer = Lexer::new(text.as_bytes(), 0);
        loop {
            match lexer.next(self.symbols.to_mut()) {
                token if token.kind == Kind::End => return self.spend(text.len() / 2),
                token if token.kind == Kind::Newline => {}
                token => pieces.push(Piece::New(token.sym)),
            }
        }
    }

    /// The span as it stands after the edits so far.
    fn copy(&mut self, span: Span, pieces: &mut Vec<Piece>) -> Result<(), Stop> {
        let (before, mut next) = (pieces.len(), span.start);
        for (&(token, side), planned) in
            self.planned.range((span.start, Side::Before)..(span.end, Side::Before))
        {
            pieces.extend((next..token + u32::from(side == Side::After)).map(Piece::Copy));
            pieces.extend(&planned.pieces);
            next = next.max(token + u32::from(side != Side::Before));
        }
        pieces.extend((next..span.end).map(Piece::Copy));
        self.spend(span.tokens().len().max(pieces.len() - before))
    }

    fn spend(&mut self, work: usize) -> Result<(), Stop> {
        self.work += work;
        Limit::Expansion.check(self.work)
    }
}
