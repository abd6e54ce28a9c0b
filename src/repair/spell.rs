//! Writes tokens as one line of text, with macros by name wherever their expansions are unchanged.

use rustc_hash::FxHashSet;

use super::change::Piece;
use super::files::{Files, NOWHERE};
use super::lexer::{Lexer, token_end};
use super::preprocess::{Site, Stream};
use super::token::{Kind, Sym, Symbols, Token, is_word_byte};

#[derive(Clone, Copy)]
pub struct Style {
    /// Edit macros, and write them by name in new text. Those that paste, stringize or are defined again may
    /// have to be written out.
    pub keeps_macros: bool,
    /// Copy declarations as they are written. Those whose directives would act differently the second time, or that
    /// start or end inside a conditional, have to be written out token by token.
    pub copies_text: bool,
}

impl Style {
    pub const BEST_FIRST: [Self; 4] = [
        Self { keeps_macros: true, copies_text: true },
        Self { keeps_macros: false, copies_text: true },
        Self { keeps_macros: true, copies_text: false },
        Self { keeps_macros: false, copies_text: false },
    ];
}

pub struct Speller<'a> {
    pub files: &'a Files<'a>,
    pub stream: &'a Stream,
    pub symbols: &'a mut Symbols,
    pub style: Style,
    /// The tokens made by `#` or `##` that have been written out, and those that they were made of.
    pub written_out: FxHashSet<Sym>,
}

#[derive(Default)]
struct Line {
    text: Vec<u8>,
    /// Where the last token ended in the source.
    end: Option<u32>,
}

impl Line {
    /// Tokens that touched in the source touch again. Elsewhere, the space goes only where that is sure to be safe.
    fn push(&mut self, word: &[u8], start: Option<u32>, after_space: bool) {
        let touches = start.is_some() && start == self.end;
        let follows_star = self.text.ends_with(b"*") && word.first().is_some_and(|&byte| is_word_byte(byte));
        let is_safe = touches || follows_star || matches!(word, b"(" | b")" | b"[" | b"]" | b"," | b";");
        let wants_space = after_space || !is_safe;
        if wants_space && !matches!(self.text.last(), None | Some(b'(' | b'[')) {
            self.text.push(b' ');
        }
        self.text.extend_from_slice(word);
        self.end = start.and_then(|start| start.checked_add(word.len() as u32));
    }
}

impl Speller<'_> {
    pub fn spell(&mut self, mut pieces: &[Piece]) -> Option<Vec<u8>> {
        let mut line = Line::default();
        while let Some(&piece) = pieces.first() {
            let count = match piece {
                Piece::Copy(index) => self.copy(index, pieces, &mut line)?,
                Piece::New(sym) => {
                    line.push(self.symbols.text(sym), None, false);
                    1
                }
            };
            pieces = &pieces[count..];
        }
        Some(line.text)
    }

    /// Writes the token at `index`, or a macro use that starts with it. Gives the number of pieces written.
    fn copy(&mut self, index: u32, pieces: &[Piece], line: &mut Line) -> Option<usize> {
        let token = self.stream.tokens[index as usize];
        let after_space = token.has(Token::AFTER_SPACE);
        let is_intact =
            |end: u32| pieces.iter().copied().take((end - index) as usize).eq((index..end).map(Piece::Copy));
        if self.style.keeps_macros
            && let Some(site) = self.stream.site_of(index)
        {
            if site.tokens.start == index && is_intact(site.tokens.end) {
                self.macro_use(site, after_space, line)?;
                return Some(site.tokens.len());
            }
            let (mut fold, mut widest) = (token.fold, None);
            while fold != 0 && (index == site.tokens.start || !self.is_from(index - 1, fold)) {
                let end = (index..site.tokens.end)
                    .find(|&next| !self.is_from(next, fold))
                    .unwrap_or(site.tokens.end);
                if is_intact(end) {
                    widest = Some((self.stream.folds[fold as usize].name, end));
                }
                fold = self.stream.folds[fold as usize].parent;
            }
            if let Some((name, end)) = widest {
                line.push(self.symbols.text(name), None, after_space);
                return Some((end - index) as usize);
            }
        }
        // A file that we have not seen may have defined the macro anew.
        if self.stream.unseen_include.is_some() && self.stream.site_of(index).is_some() {
            return None;
        }
        line.push(self.symbols.text(token.sym), Some(token.at), after_space);
        let mut made = Vec::from_iter((token.at == NOWHERE).then_some(token.sym));
        while let Some(sym) = made.pop() {
            made.extend(
                self.stream
                    .ingredients
                    .get(&sym)
                    .filter(|_| self.written_out.insert(sym))
                    .into_iter()
                    .flatten(),
            );
        }
        Some(1)
    }

    fn is_from(&self, token: u32, fold: u32) -> bool {
        let mut own = self.stream.tokens[token as usize].fold;
        while own > fold {
            own = self.stream.folds[own as usize].parent;
        }
        own == fold
    }

    /// As it is written, less its comments and line ends.
    fn macro_use(&mut self, site: &Site, mut after_space: bool, line: &mut Line) -> Option<()> {
        let end = token_end(self.files, site.last);
        self.files.text(site.first..end)?;
        let mut lexer = Lexer::at(self.files, site.first);
        while lexer.position() < end {
            let token = lexer.next(self.symbols);
            if token.kind != Kind::Newline {
                line.push(
                    self.symbols.text(token.sym),
                    Some(token.at),
                    after_space || token.has(Token::AFTER_SPACE),
                );
            }
            after_space = token.kind == Kind::Newline;
        }
        Some(())
    }
}
