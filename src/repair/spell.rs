//! Writes tokens as one line of text, with macros by name wherever their expansions are unchanged.

use super::files::Files;
use super::lexer::{Lexer, token_end};
use super::plan::Piece;
use super::preprocess::{Site, Stream};
use super::token::{Kind, Symbols, Token, is_word_byte};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Style {
    /// Edit macros, and write them by name in new text, where that seems possible.
    KeepMacros,
    /// For macros that paste, stringize or are defined again: write out the tokens.
    ExpandMacros,
}

pub struct Speller<'a> {
    pub files: &'a Files<'a>,
    pub stream: &'a Stream,
    pub symbols: &'a mut Symbols,
    pub style: Style,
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
    /// `None` if the text would fix in place a guess about the driver's macros.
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
        if self.style == Style::KeepMacros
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
        line.push(self.symbols.text(token.sym), Some(token.at), after_space);
        (!token.has(Token::GUESSED)).then_some(1)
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
