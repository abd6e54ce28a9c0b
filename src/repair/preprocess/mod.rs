//! The C preprocessor, keeping enough of each token's history for edits to find their way back to the text.

mod condition;
mod directive;
mod expand;
mod guess;

use std::ops::Range;
use std::rc::Rc;

use super::dialect::Assumption;
use super::files::{Files, PRELUDE, SOURCE};
use super::lexer::Lexer;
use super::outcome::{Declined, Limit, Stop, Why};
use super::token::{Kind, Sym, Symbols, Token};
pub use condition::literal_value;
use directive::Group;
use expand::Macro;
pub use guess::DriverMacro;

/// A preprocessed source.
#[derive(Default)]
pub struct Stream {
    /// Closed by one [`Kind::End`].
    pub tokens: Vec<Token>,
    pub sites: Vec<Site>,
    /// Indexed by [`Token::fold`].
    pub folds: Vec<Fold>,
    /// Each `#pragma`, as a string literal, with the index of the token after it.
    pub pragmas: Vec<(u32, Sym)>,
    /// The index of the token after each conditional directive that rests on a guess.
    pub guesses: Vec<u32>,
    pub driver_macros: Vec<DriverMacro>,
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
    depth: u8,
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

    /// A guess that `leads_on` may be the start of whatever comes next, as `unsigned` is, and so lies inside that.
    fn mark_guess(&mut self, leads_on: bool) {
        let next = self.tokens.len() as u32 + u32::from(leads_on);
        self.guesses.push(self.guesses.last().map_or(next, |&last| next.max(last)));
    }

    /// Whether the driver may compile text that is not among the tokens.
    pub fn may_lack_text(&self) -> bool {
        !self.guesses.is_empty() || !self.driver_macros.is_empty() || self.unseen_include.is_some()
    }

    /// Whether a guessed conditional lies strictly inside the range.
    pub fn has_guess_in(&self, tokens: &Range<u32>) -> bool {
        let index = self.guesses.partition_point(|&token| token <= tokens.start);
        self.guesses.get(index).is_some_and(|&token| token < tokens.end)
    }
}

/// What is known about one identifier.
#[derive(Clone, Default)]
struct Name {
    definition: Option<Rc<Macro>>,
    expanding: bool,
    /// Its definition, or lack of one, rests on a guess.
    guessed: bool,
    /// A directive has defined or undefined it.
    settled: bool,
    asked: bool,
}

struct Preprocessor<'a> {
    files: &'a Files<'a>,
    symbols: &'a mut Symbols,
    stream: Stream,
    lexer: Lexer<'a>,
    /// The files to go back to.
    includers: Vec<Lexer<'a>>,
    included_once: Vec<usize>,
    at_line_start: bool,
    /// A token of the file that was read in the hope of a `(`.
    lookahead: Option<Token>,
    groups: Vec<Group>,
    names: Vec<Name>,
    /// Tokens to rescan, last first.
    pending: Vec<Token>,
    /// The position of the last token that the current macro use has taken from the file.
    last_taken: u32,
    /// The condition being evaluated rests on a guess.
    guessing: bool,
    /// In the current macro use, a guessed macro has left no token to carry its mark.
    lost_guess: bool,
    /// The text of the current branch, live or not, stops in the middle of a declaration or statement.
    leads_on: bool,
    counter: u32,
    depth: usize,
    work: usize,
}

pub fn run(files: &Files, symbols: &mut Symbols, assumption: &Assumption) -> Result<Stream, Declined> {
    let open = |index: usize| Lexer::new(&files.0[index].text, files.0[index].start);
    let tokens = Vec::with_capacity(files.0[SOURCE].text.len() / 4);
    let mut preprocessor = Preprocessor {
        files,
        symbols,
        stream: Stream { tokens, folds: vec![Fold::default()], ..Stream::default() },
        lexer: open(PRELUDE),
        includers: vec![open(SOURCE)],
        included_once: Vec::new(),
        at_line_start: true,
        lookahead: None,
        groups: Vec::new(),
        names: Vec::new(),
        pending: Vec::new(),
        last_taken: 0,
        guessing: false,
        lost_guess: false,
        leads_on: false,
        counter: 0,
        depth: 0,
        work: 0,
    };
    preprocessor.define_builtins();
    if let Assumption::Macro { name, .. } = assumption {
        let (sym, _) = preprocessor.symbols.intern(name.as_bytes());
        preprocessor.name(sym).guessed = true;
    }
    match preprocessor.run() {
        Ok(()) => Ok(preprocessor.stream),
        // What is not understood may be a macro from that file.
        Err(stop)
            if stop.why == Why::NotUnderstood
                && let Some(name) = preprocessor.stream.unseen_include =>
        {
            Err(Declined::UnseenInclude(name))
        }
        Err(stop) => Err(files.explain(stop)),
    }
}

impl Preprocessor<'_> {
    fn run(&mut self) -> Result<(), Stop> {
        loop {
            let token = self.read_file()?;
            if self.is_macro(token.sym) {
                self.expand_site(token)?;
                continue;
            }
            self.stream.tokens.push(token);
            if token.kind == Kind::End {
                return self.groups.last().map_or(Ok(()), |open| Err(Why::NotUnderstood.at(open.at)));
            }
        }
    }

    fn expand_site(&mut self, name: Token) -> Result<(), Stop> {
        let start = self.stream.tokens.len() as u32;
        (self.last_taken, self.lost_guess) = (name.at, false);
        self.pending.push(name);
        while let Some(token) = self.read_pending() {
            if !self.expand(token)? {
                self.stream.tokens.push(token);
            }
        }
        let tokens = start..self.stream.tokens.len() as u32;
        if self.lost_guess {
            self.stream.tokens[start as usize..].iter_mut().for_each(|token| token.flags |= Token::GUESSED);
        }
        if !tokens.is_empty() {
            self.stream.sites.push(Site { tokens, first: name.at, last: self.last_taken });
        } else if self.lost_guess {
            self.stream.mark_guess(true);
        }
        Ok(())
    }

    /// The next token of live text, once the directives before it have been obeyed.
    #[inline(always)]
    fn read_file(&mut self) -> Result<Token, Stop> {
        if let Some(token) = self.lookahead.take() {
            return Ok(token);
        }
        loop {
            let mut token = self.lexer.next(self.symbols);
            let starts_line = std::mem::replace(&mut self.at_line_start, false);
            match token.kind {
                Kind::Newline => self.at_line_start = true,
                Kind::End => {
                    let Some(includer) = self.includers.pop() else { return Ok(token) };
                    (self.lexer, self.at_line_start) = (includer, true);
                }
                Kind::Punct(b'#') if starts_line => self.directive(token.at)?,
                kind => {
                    self.leads_on = !matches!(kind, Kind::Punct(b';' | b'{' | b'}'));
                    if self.is_live() {
                        token.flags |= if starts_line { Token::AFTER_SPACE } else { 0 };
                        return Ok(token);
                    }
                }
            }
        }
    }

    fn is_macro(&self, sym: Sym) -> bool {
        self.names.get(sym.index()).is_some_and(|name| name.definition.is_some())
    }

    fn name(&mut self, sym: Sym) -> &mut Name {
        if self.names.len() <= sym.index() {
            self.names.resize(sym.index() + 1, Name::default());
        }
        &mut self.names[sym.index()]
    }

    fn spend(&mut self, work: usize) -> Result<(), Stop> {
        self.work += work;
        Limit::Expansion.check(self.work)
    }

    /// The tokens' text, with one space wherever there was any.
    fn spell(&self, tokens: &[Token]) -> Vec<u8> {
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
