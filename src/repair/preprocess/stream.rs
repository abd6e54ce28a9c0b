//! What the preprocessor gives: the tokens, and all that is needed to edit and to guard their text.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::repair::facts::Condition;
use crate::repair::token::{Sym, Token};

/// A preprocessed source.
#[derive(Default)]
pub struct Stream {
    /// Closed by one `Kind::End`.
    pub tokens: Vec<Token>,
    pub sites: Vec<Site>,
    /// Indexed by [`Token::fold`].
    pub folds: Vec<Fold>,
    /// Each `#pragma`, as a string literal, with the index of the token after it.
    pub pragmas: Vec<(u32, Sym)>,
    /// Where each of those is written.
    pub pragma_texts: Vec<Range<u32>>,
    /// The names that conditions have asked about.
    pub tested: FxHashSet<Sym>,
    /// In the order in which they were read.
    pub directives: Vec<Directive>,
    pub branches: Vec<Branch>,
    /// A condition has asked about a macro that the source and the options do not settle.
    pub depends_on_driver: bool,
    /// For a token that `#` or `##` made, the names in it that would have been expanded first if they were macros.
    pub ingredients: FxHashMap<Sym, Vec<Sym>>,
    /// How often `__COUNTER__` was used.
    pub counter: u32,
    /// The first file that was included but not found.
    pub unseen_include: Option<String>,
}

/// An outermost use of a macro.
pub struct Site {
    pub tokens: Range<u32>,
    /// The positions of the macro's name and of the last token of the use.
    pub first: u32,
    pub last: u32,
}

/// One expansion of an object-like macro, which can be written as its name again.
#[derive(Clone, Copy, Default)]
pub struct Fold {
    pub name: Sym,
    pub parent: u32,
    pub depth: u8,
}

impl Stream {
    pub fn site_of(&self, token: u32) -> Option<&Site> {
        let index = self.sites.partition_point(|site| site.tokens.end <= token);
        self.sites.get(index).filter(|site| site.tokens.contains(&token))
    }

    /// Where a reader would look for the token.
    pub fn position(&self, token: u32) -> u32 {
        self.site_of(token).map_or_else(|| self.tokens[token as usize].at, |site| site.first)
    }
}

/// A directive that the guards must know of, in live text or not.
pub struct Directive {
    /// From its `#` to the start of the next line.
    pub text: Range<u32>,
    pub role: Role,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// It starts the branch with this index.
    Branch(usize),
    End {
        missing_else: Option<usize>,
    },
    /// It includes the file with this index, whose directives follow.
    Include(usize),
    /// No directive, but the end of an included file. The text is empty, and is where the includer goes on.
    Return,
    /// A `#pragma once`, or an `#include` that one has made void.
    Spent,
    /// It may bear on later conditions.
    Macros,
}

#[derive(Clone, Copy)]
pub struct Branch {
    /// `None` for `#else`, be it written or not.
    pub condition: Option<Condition>,
    pub is_taken: bool,
    /// The one before it in its group.
    pub previous: Option<usize>,
}
