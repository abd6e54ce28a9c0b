//! The preprocessor's state, to which each of the other files adds its part of the work.

use std::rc::Rc;

use rustc_hash::{FxHashSet, FxHasher};

use super::definition::Macro;
use super::stream::Stream;
use crate::repair::facts::Facts;
use crate::repair::files::Files;
use crate::repair::lexer::Lexer;
use crate::repair::outcome::{Limit, Stop};
use crate::repair::token::{Sym, Symbols, Token};

/// What is known about one identifier.
#[derive(Clone, Default)]
pub struct Name {
    pub definition: Option<Rc<Macro>>,
    pub expanding: bool,
    /// The value that the compiler is believed to give it, until it is settled.
    pub believed: Option<Token>,
    /// A directive has defined or undefined it.
    pub settled: bool,
}

pub struct Preprocessor<'p, 'a> {
    pub files: &'p mut Files<'a>,
    pub symbols: &'p mut Symbols,
    pub facts: &'p Facts,
    pub stream: Stream,
    pub lexer: Lexer<'a>,
    /// The files to go back to.
    pub includers: Vec<Lexer<'a>>,
    pub included_once: FxHashSet<usize>,
    pub at_line_start: bool,
    /// A token of the file that was read in the hope of a `(`.
    pub lookahead: Option<Token>,
    pub groups: Vec<Group>,
    pub names: Vec<Name>,
    /// Tokens to rescan, last first.
    pub pending: Vec<Token>,
    /// The position of the last token that the current macro use has taken from the file.
    pub last_taken: u32,
    pub question: Question,
    pub directives_read: usize,
    pub depth: usize,
    pub work: usize,
}

/// An open `#if`.
pub struct Group {
    pub at: u32,
    pub live: bool,
    /// No later branch can be live.
    pub finished: bool,
    pub last_branch: Option<usize>,
}

/// What the evaluation of one condition has met.
#[derive(Default)]
pub struct Question {
    pub hasher: FxHasher,
    pub depends_on_driver: bool,
    pub uses_line: bool,
}

impl Preprocessor<'_, '_> {
    pub fn is_macro(&self, sym: Sym) -> bool {
        self.names.get(sym.index()).is_some_and(|name| name.definition.is_some())
    }

    pub fn name(&mut self, sym: Sym) -> &mut Name {
        if self.names.len() <= sym.index() {
            self.names.resize(sym.index() + 1, Name::default());
        }
        &mut self.names[sym.index()]
    }

    pub fn spend(&mut self, work: usize) -> Result<(), Stop> {
        self.work += work;
        Limit::Expansion.check(self.work)
    }

    /// The tokens' text, with one space wherever there was any.
    pub fn spell(&self, tokens: &[Token]) -> Vec<u8> {
        let mut text = Vec::new();
        for token in tokens {
            if token.has(Token::AFTER_SPACE) && !text.is_empty() {
                text.push(b' ');
            }
            text.extend_from_slice(self.symbols.text(token.sym));
        }
        text
    }
}
