//! The C preprocessor, keeping enough of each token's history for edits to find their way back to the text.

mod branch;
mod condition;
mod definition;
mod directive;
mod expand;
mod state;
mod stream;

use rustc_hash::FxHashSet;

use super::facts::Facts;
use super::files::{Files, NOWHERE, PRELUDE, SOURCE};
use super::lexer::Lexer;
use super::memory;
use super::outcome::{Declined, Limit, Stop, Why};
use super::token::{Kind, Symbols, Token};
use state::{Preprocessor, Question};
use stream::Fold;
pub use stream::{Branch, Directive, Role, Site, Stream};

/// The most that the tree, the rules and the rewriting take between them for one token.
const BYTES_PER_TOKEN: usize = 256;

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
}
