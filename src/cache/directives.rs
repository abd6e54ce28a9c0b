//! Finding a text's directives without preprocessing it, so that every branch counts.

use std::borrow::Cow;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use memchr::memmem;

use super::{Doubt, Named};

pub const UNCLEAR: Doubt = "it is not clear which files it reads";
const CLOCKS: [&str; 3] = ["__TIME__", "__DATE__", "__TIMESTAMP__"];
const MAX_LINE: usize = 4096;

fn is_word_byte(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || *byte == b'_'
}

/// Joins the lines that end in a backslash, as a compiler does before anything else.
fn spliced(text: &[u8]) -> Cow<'_, [u8]> {
    let (mut joined, mut copied) = (Vec::new(), 0);
    for backslash in memchr::memchr_iter(b'\\', text) {
        let after = &text[backslash + 1..];
        let blanks = after.iter().take_while(|byte| b" \t".contains(byte)).count();
        let line_end = match after[blanks..] {
            [b'\r', b'\n', ..] => 2,
            [b'\r' | b'\n', ..] => 1,
            _ => continue,
        };
        joined.extend(&text[copied..backslash]);
        copied = backslash + 1 + blanks + line_end;
    }
    if copied == 0 { text.into() } else { [&joined, &text[copied..]].concat().into() }
}

/// What follows an `#include`.
#[derive(Debug, PartialEq, Eq)]
pub enum Include {
    Quoted(PathBuf),
    Angled(PathBuf),
    /// The rest of the line, which macros are to turn into a name.
    Computed(Vec<u8>),
}

/// What follows each directive of this name, be it in a comment or a branch that is not taken.
fn after<'a>(directive: &'a str, text: &'a [u8]) -> impl Iterator<Item = &'a [u8]> {
    memmem::find_iter(text, directive).filter_map(move |start| {
        let blanks = text[..start].iter().rev().take_while(|byte| b" \t\x0B\x0C".contains(byte)).count();
        // A comment may stand between the `#` and the word.
        let is_directive =
            ["#", "%:", "??=", "*/"].iter().any(|mark| text[..start - blanks].ends_with(mark.as_bytes()));
        let rest = &text[start + directive.len()..];
        let line = || &rest[..rest.iter().take(MAX_LINE).take_while(|byte| !b"\r\n".contains(byte)).count()];
        is_directive.then(line)
    })
}

impl Include {
    pub fn parse(line: &[u8]) -> Result<Self, Doubt> {
        let name = |rest: &[u8], close| {
            Ok(OsStr::from_bytes(&rest[..memchr::memchr(close, rest).ok_or(UNCLEAR)?]).into())
        };
        match line.trim_ascii() {
            [b'"', rest @ ..] => name(rest, b'"').map(Self::Quoted),
            [b'<', rest @ ..] => name(rest, b'>').map(Self::Angled),
            line @ [first, ..] if is_word_byte(first) => Ok(Self::Computed(line.into())),
            _ => Err(UNCLEAR),
        }
    }
}

pub fn includes(text: &[u8]) -> Result<Vec<Include>, Doubt> {
    let text = &*spliced(text);
    let has = |part: &str| memmem::find(text, part.as_bytes()).is_some();
    if ["??/", "__has_include", "__has_embed", ".incbin"].into_iter().any(has) {
        return Err(UNCLEAR);
    }
    if may_read_the_clock(text) {
        return Err("it may use the date or time");
    }
    let lines = ["include", "import", "embed"].into_iter().flat_map(|directive| after(directive, text));
    lines.map(|line| Include::parse(line.strip_prefix(b"_next").unwrap_or(line))).collect()
}

/// The name and the rest of the line of each `#define` and `#undef`.
pub fn definitions(text: &[u8]) -> Result<Vec<Named>, Doubt> {
    let text = &*spliced(text);
    let split = |line: &[u8]| {
        let line = line.trim_ascii_start();
        let (name, rest) = line.split_at(line.iter().take_while(|byte| is_word_byte(byte)).count());
        // A comment may hide the name.
        if line.starts_with(b"/*") { Err(UNCLEAR) } else { Ok((name.into(), rest.into())) }
    };
    after("define", text).chain(after("undef", text)).map(split).collect()
}

pub fn words(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(|byte| !is_word_byte(byte)).filter(|word| !word.is_empty())
}

/// Whether a word is one of the clock's macros, or one end of it that could be pasted to the other.
fn may_read_the_clock(text: &[u8]) -> bool {
    const LONGEST: usize = 16;
    memmem::find_iter(text, "__").any(|place| {
        let before = text[..place].iter().rev().take(LONGEST).take_while(|byte| is_word_byte(byte)).count();
        let after = text[place..].iter().take(LONGEST).take_while(|byte| is_word_byte(byte)).count();
        let word = &text[place - before..place + after];
        CLOCKS.iter().any(|clock| clock.as_bytes().starts_with(word) || clock.as_bytes().ends_with(word))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_an_include_however_it_is_spelt() {
        for text in
            [" # include<a.h>", "#inc\\\r\nlude \\ \n<a.h>", "%:include_next <a.h>", "#/**/import <a.h>"]
        {
            assert_eq!(includes(text.as_bytes()), Ok(vec![Include::Angled("a.h".into())]), "{text}");
        }
        assert_eq!(includes(b"// We include it all.\nint embedded, __kernel_x; /* important */"), Ok(vec![]));
    }
}
