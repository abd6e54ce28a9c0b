//! The C preprocessor, keeping enough of each token's history for edits to find their way back to the text.

mod branch;
mod condition;
mod directive;
mod expand;

use std::ops::Range;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::facts::Facts;
use super::files::{Files, NOWHERE, PRELUDE, SOURCE};
use super::lexer::Lexer;
use super::memory;
use super::outcome::{Declined, Limit, Stop, Why};
use super::token::{Kind, Sym, Symbols, Token};
pub use branch::Branch;
use branch::{Group, Question};
pub use directive::{Directive, Role};
use expand::Macro;

/// The most that the tree, the rules and the rewriting take between them for one token.
const BYTES_PER_TOKEN: usize = 256;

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
}

/// What is known about one identifier.
#[derive(Clone, Default)]
struct Name {
    definition: Option<Rc<Macro>>,
    expanding: bool,
    /// The value that the compiler is believed to give it, until it is settled.
    believed: Option<Token>,
    /// A directive has defined or undefined it.
    settled: bool,
}

struct Preprocessor<'p, 'a> {
    files: &'p mut Files<'a>,
    symbols: &'p mut Symbols,
    facts: &'p Facts,
    stream: Stream,
    lexer: Lexer<'a>,
    /// The files to go back to.
    includers: Vec<Lexer<'a>>,
    included_once: FxHashSet<usize>,
    at_line_start: bool,
    /// A token of the file that was read in the hope of a `(`.
    lookahead: Option<Token>,
    groups: Vec<Group>,
    names: Vec<Name>,
    /// Tokens to rescan, last first.
    pending: Vec<Token>,
    /// The position of the last token that the current macro use has taken from the file.
    last_taken: u32,
    question: Question,
    directives_read: usize,
    depth: usize,
    work: usize,
}

/// `believed` has the compiler's own macros, as `NAME` or `NAME=VALUE`.
pub fn run(
    files: &mut Files,
    symbols: &mut Symbols,
    believed: &[String],
    facts: &Facts,
) -> Result<Stream, Declined> {
    let [prelude, source] =
        [PRELUDE, SOURCE].map(|index| Lexer::new(files.list[index].text, files.list[index].start));
    let mut preprocessor = Preprocessor {
        files,
        symbols,
        facts,
        stream: Stream { folds: vec![Fold::default()], ..Stream::default() },
        lexer: prelude,
        includers: vec![source],
        included_once: FxHashSet::default(),
        at_line_start: true,
        lookahead: None,
        groups: Vec::new(),
        names: Vec::new(),
        pending: Vec::new(),
        last_taken: 0,
        question: Question::default(),
        directives_read: 0,
        depth: 0,
        work: 0,
    };
    preprocessor.define_builtins();
    for entry in believed {
        let (name, value) = entry.split_once('=').unwrap_or((entry, "1"));
        let [(name, _), (sym, kind)] = [name, value].map(|text| preprocessor.symbols.intern(text.as_bytes()));
        preprocessor.name(name).believed = Some(Token { sym, ..Token::marker(kind, NOWHERE) });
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
        Err(stop) => Err(preprocessor.files.explain(stop)),
    }
}

impl Preprocessor<'_, '_> {
    fn run(&mut self) -> Result<(), Stop> {
        let source = &self.files.list[SOURCE];
        memory::forget_room();
        Limit::Size.check(source.text.len())?;
        source.refuse_trigraphs()?;
        self.stream.tokens.reserve(source.text.len() / 4);
        loop {
            let token = self.read_file()?;
            if self.is_macro(token.sym) {
                self.expand_site(token)?;
                continue;
            }
            self.stream.tokens.push(token);
            if token.kind == Kind::End {
                memory::forget_room();
                if !memory::has_room(self.stream.tokens.len(), BYTES_PER_TOKEN) {
                    return Err(Why::NoMemory.at(0));
                }
                return self.groups.last().map_or(Ok(()), |open| Err(Why::NotUnderstood.at(open.at)));
            }
        }
    }

    fn expand_site(&mut self, name: Token) -> Result<(), Stop> {
        let start = self.stream.tokens.len() as u32;
        self.last_taken = name.at;
        self.pending.push(name);
        while let Some(token) = self.read_pending() {
            if !self.expand(token)? {
                self.stream.tokens.push(token);
            }
        }
        let tokens = start..self.stream.tokens.len() as u32;
        if !tokens.is_empty() {
            self.stream.sites.push(Site { tokens, first: name.at, last: self.last_taken });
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
                    if self.files.index_of(token.at) != PRELUDE {
                        let text = includer.position()..includer.position();
                        self.stream.directives.push(Directive { text, role: Role::Return });
                    }
                    (self.lexer, self.at_line_start) = (includer, true);
                }
                Kind::Punct(b'#') if starts_line => self.directive(token.at)?,
                // The digraph for `#`.
                Kind::Punct(b'%') if starts_line && self.lexer.is_before(b":") => {
                    return Err(Why::NotUnderstood.at(token.at));
                }
                _ if self.is_live() => {
                    token.flags |= if starts_line { Token::AFTER_SPACE } else { 0 };
                    return Ok(token);
                }
                _ => {}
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
