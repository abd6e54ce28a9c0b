//! Bytes to preprocessing tokens. Comments and line splices vanish; positions stay those of the text.

use super::files::{BYTE_ORDER_MARK, File, Files};
use super::token::{Kind, Symbols, Token, is_ascii_word_byte, is_word_byte};

/// The length of the line splice that `text` starts with. Clang allows blanks after the backslash.
pub fn splice_length(text: &[u8]) -> Option<usize> {
    let blanks = text.strip_prefix(b"\\")?.iter().take_while(|byte| matches!(byte, b' ' | b'\t')).count();
    match text[1 + blanks..] {
        [b'\r', b'\n', ..] => Some(blanks + 3),
        [b'\r' | b'\n', ..] => Some(blanks + 2),
        _ => None,
    }
}

/// Where the token that starts at `position` ends.
pub fn token_end(files: &Files, position: u32) -> u32 {
    let mut lexer = Lexer::at(files, position);
    lexer.skip_token();
    lexer.position()
}

pub struct Lexer<'a> {
    text: &'a [u8],
    start: u32,
    offset: usize,
    /// The current token has a line splice inside it.
    spliced: bool,
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a [u8], start: u32) -> Self {
        let offset = if text.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len() } else { 0 };
        Self { text, start, offset, spliced: false }
    }

    pub fn at(files: &Files<'a>, position: u32) -> Self {
        let File { text, start, .. } = files.containing(position);
        Self { text, start: *start, offset: (position - start) as usize, spliced: false }
    }

    pub fn position(&self) -> u32 {
        self.start + self.offset as u32
    }

    pub fn is_before(&self, text: &[u8]) -> bool {
        self.text[self.offset..].starts_with(text)
    }

    // Inlined so that the token stays in registers on its way to the stream.
    #[inline(always)]
    pub fn next(&mut self, symbols: &mut Symbols) -> Token {
        let flags = if self.skip_blanks() { Token::AFTER_SPACE } else { 0 };
        let (first, at) = (self.offset, self.position());
        match self.text.get(first) {
            None => return Token::marker(Kind::End, at),
            Some(b'\n' | b'\r') => {
                self.offset += if self.text[first..].starts_with(b"\r\n") { 2 } else { 1 };
                return Token::marker(Kind::Newline, at);
            }
            Some(_) => self.skip_token(),
        }
        let text = &self.text[first..self.offset];
        let (sym, kind) =
            if self.spliced { symbols.intern(&without_splices(text)) } else { symbols.intern(text) };
        Token { sym, at, fold: 0, kind, flags }
    }

    /// Takes the next byte, behind any splices, if `wanted` accepts it.
    #[inline]
    fn take(&mut self, wanted: impl FnOnce(u8) -> bool) -> Option<u8> {
        let mut offset = self.offset;
        if self.text.get(offset) == Some(&b'\\') {
            offset = self.after_splices();
        }
        let byte = self.text.get(offset).copied().filter(|&byte| wanted(byte))?;
        self.spliced |= offset != self.offset;
        self.offset = offset + 1;
        Some(byte)
    }

    #[cold]
    fn after_splices(&self) -> usize {
        let mut offset = self.offset;
        while let Some(length) = splice_length(&self.text[offset..]) {
            offset += length;
        }
        offset
    }

    fn take_byte(&mut self, wanted: u8) -> bool {
        self.take(|byte| byte == wanted).is_some()
    }

    /// Whether there was any white space or comment.
    #[inline]
    fn skip_blanks(&mut self) -> bool {
        let mut found = false;
        loop {
            match self.text.get(self.offset) {
                Some(b' ' | b'\t' | 0 | 0x0B | 0x0C) => self.offset += 1,
                Some(0x80..) if let Some(length) = self.wide_blank() => self.offset += length,
                Some(b'/') if self.skip_comment() => {}
                Some(b'\\') if self.after_splices() != self.offset => {
                    self.offset = self.after_splices();
                    continue;
                }
                _ => return found,
            }
            found = true;
        }
    }

    /// The length of a Unicode space, such as text from a web page has. Clang takes it for a blank.
    #[inline]
    fn wide_blank(&self) -> Option<usize> {
        match self.text[self.offset..] {
            [0xC2, 0x85 | 0xA0, ..] => Some(2),
            [0xE2, 0x80, 0x80..=0x8A | 0xA8 | 0xA9 | 0xAF, ..] | [0xE2, 0x81, 0x9F, ..] => Some(3),
            [0xE1, 0x9A, 0x80, ..] | [0xE1, 0xA0, 0x8E, ..] | [0xE3, 0x80, 0x80, ..] => Some(3),
            _ => None,
        }
    }

    fn skip_comment(&mut self) -> bool {
        let slash = self.offset;
        self.offset += 1;
        match self.take(|byte| matches!(byte, b'/' | b'*')) {
            Some(b'/') => loop {
                let rest = &self.text[self.offset..];
                self.offset += memchr::memchr3(b'\n', b'\r', b'\\', rest).unwrap_or(rest.len());
                if self.text.get(self.offset) != Some(&b'\\') {
                    return true;
                }
                self.offset += splice_length(&self.text[self.offset..]).unwrap_or(1);
            },
            Some(_) => loop {
                let rest = &self.text[self.offset..];
                self.offset += memchr::memchr(b'*', rest).map_or(rest.len(), |star| star + 1);
                if self.offset == self.text.len() || self.take_byte(b'/') {
                    return true;
                }
            },
            None => {
                self.offset = slash;
                false
            }
        }
    }

    #[inline]
    fn skip_token(&mut self) {
        self.spliced = false;
        let Some(first) = self.take(|_| true) else { return };
        match first {
            b'0'..=b'9' => self.skip_number(),
            _ if is_word_byte(first) => loop {
                self.offset +=
                    self.text[self.offset..].iter().take_while(|&&byte| is_ascii_word_byte(byte)).count();
                if self.wide_blank().is_some() || self.take(is_word_byte).is_none() {
                    break;
                }
            },
            b'"' | b'\'' => self.skip_quoted(first),
            b'.' if self.take(|byte| byte.is_ascii_digit()).is_some() => self.skip_number(),
            b'.' if self.text[self.offset..].starts_with(b"..") => self.offset += 2,
            b'<' | b'>' => {
                self.take_byte(first);
                self.take_byte(b'=');
            }
            b'-' => drop(self.take(|byte| matches!(byte, b'-' | b'=' | b'>'))),
            b'+' | b'&' | b'|' => drop(self.take(|byte| byte == first || byte == b'=')),
            b'*' | b'/' | b'%' | b'^' | b'!' | b'=' => drop(self.take_byte(b'=')),
            b'#' => drop(self.take_byte(b'#')),
            _ => {}
        }
    }

    fn skip_number(&mut self) {
        while let Some(byte) = self.take(|byte| is_ascii_word_byte(byte) || byte == b'.') {
            if matches!(byte, b'e' | b'E' | b'p' | b'P') {
                self.take(|byte| matches!(byte, b'+' | b'-'));
            }
        }
    }

    /// An unclosed quote ends with its line, as apostrophes in skipped groups need.
    fn skip_quoted(&mut self, quote: u8) {
        let on_line = |byte| !matches!(byte, b'\n' | b'\r');
        while let Some(byte) = self.take(on_line).filter(|&byte| byte != quote) {
            if byte == b'\\' {
                self.take(on_line);
            }
        }
    }
}

#[cold]
fn without_splices(mut text: &[u8]) -> Vec<u8> {
    let mut joined = Vec::new();
    while let Some(&byte) = text.first() {
        let splice = splice_length(text);
        joined.extend(splice.is_none().then_some(byte));
        text = &text[splice.unwrap_or(1)..];
    }
    joined
}
