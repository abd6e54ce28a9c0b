//! What a rule asks for: changes to the preprocessed tokens. Rules never see the text.

use std::ops::Range;

use super::preprocess::Stream;
use super::token::{Sym, Symbols};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Side {
    Before,
    /// With no pieces, the token is deleted.
    Instead,
    After,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Piece {
    /// A copy of the token with this index.
    Copy(u32),
    New(Sym),
}

#[derive(Clone)]
pub struct Change {
    pub token: u32,
    pub side: Side,
    pub pieces: Vec<Piece>,
    pub reason: String,
    /// Set if the pieces are whole declarations, whose text can be copied as it is written.
    pub original: Option<Box<Original>>,
}

/// What a copy is made from.
#[derive(Clone)]
pub struct Original {
    pub tokens: Range<u32>,
    /// In order.
    pub changes: Vec<Change>,
}

impl Change {
    pub fn new(token: u32, side: Side, pieces: Vec<Piece>, reason: String) -> Self {
        Self { token, side, pieces, reason, original: None }
    }

    /// Puts a copy of whole declarations, with changes of its own, after them.
    pub fn copy(original: Original, pragmas: &[(u32, Sym)], symbols: &mut Symbols, reason: String) -> Self {
        let Range { start, end } = original.tokens;
        // Where the text cannot be copied, its `#pragma` lines have to become tokens.
        let pragmas = &pragmas[pragmas.partition_point(|&(token, _)| token <= start)..];
        let as_operator = |&(token, literal): &(u32, Sym)| {
            let mut pieces = words(symbols, "_Pragma ( )");
            pieces.insert(2, Piece::New(literal));
            Self::new(token, Side::Before, pieces, String::new())
        };
        let pragmas: Vec<_> =
            pragmas.iter().take_while(|&&(token, _)| token < end).map(as_operator).collect();
        let mut all: Vec<_> = pragmas.iter().chain(&original.changes).collect();
        tiny_sort::stable::sort_by_key(&mut all, |change| (change.token, change.side));
        let pieces = apply(start..end, all);
        Self { token: end - 1, side: Side::After, pieces, reason, original: Some(Box::new(original)) }
    }
}

impl Piece {
    pub fn sym(self, stream: &Stream) -> Sym {
        match self {
            Self::Copy(token) => stream.tokens[token as usize].sym,
            Self::New(sym) => sym,
        }
    }
}

/// New tokens, written with one space between each two.
pub fn words(symbols: &mut Symbols, text: &str) -> Vec<Piece> {
    text.split(' ').map(|word| Piece::New(symbols.intern(word.as_bytes()).0)).collect()
}

/// Changes at one place keep their order.
pub fn in_order(mut changes: Vec<Change>) -> Vec<Change> {
    tiny_sort::stable::sort_by_key(&mut changes, |change| (change.token, change.side));
    changes
}

/// The tokens of a range with the changes made, which must be in order and inside it.
pub fn apply<'a>(tokens: Range<u32>, changes: impl IntoIterator<Item = &'a Change>) -> Vec<Piece> {
    let (mut pieces, mut next) = (Vec::new(), tokens.start);
    for change in changes {
        pieces.extend((next..change.token + u32::from(change.side == Side::After)).map(Piece::Copy));
        pieces.extend(&change.pieces);
        next = next.max(change.token + u32::from(change.side != Side::Before));
    }
    pieces.extend((next..tokens.end).map(Piece::Copy));
    pieces
}
