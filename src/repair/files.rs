//! The texts of one repair, laid end to end so that one number is a position in any of them.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::ops::Range;

use super::outcome::{Declined, Limit, Location, Stop, Why};
use super::request::Header;

/// The position of a token that is written nowhere, such as the result of `##`.
pub const NOWHERE: u32 = u32::MAX;

pub const PRELUDE: usize = 0;
pub const SOURCE: usize = 1;
pub const FIRST_HEADER: usize = 2;

pub struct File<'a> {
    pub name: Option<&'a str>,
    pub text: Cow<'a, [u8]>,
    pub start: u32,
    line_ends: OnceCell<Vec<u32>>,
}

pub struct Files<'a>(pub Vec<File<'a>>);

impl<'a> Files<'a> {
    pub fn new(prelude: Vec<u8>, source: &'a [u8], headers: &[Header<'a>]) -> Result<Self, Declined> {
        let own = [(None, Cow::Owned(prelude)), (None, Cow::Borrowed(source))];
        let headers = headers.iter().map(|header| (Some(header.name), Cow::Borrowed(header.text)));
        let (mut files, mut size) = (Vec::new(), 0);
        for (name, text) in own.into_iter().chain(headers) {
            let start = size as u32;
            size += text.len() + 1;
            Limit::Size.check(size).map_err(|_| Declined::PastLimit(Limit::Size))?;
            files.push(File { name, text, start, line_ends: OnceCell::new() });
        }
        Ok(Self(files))
    }

    pub fn index_of(&self, position: u32) -> usize {
        self.0.partition_point(|file| file.start <= position) - 1
    }

    pub fn containing(&self, position: u32) -> &File<'a> {
        &self.0[self.index_of(position)]
    }

    /// `None` unless the range lies in one file.
    pub fn text(&self, range: Range<u32>) -> Option<&[u8]> {
        let file = self.containing(range.start);
        file.text.get((range.start - file.start) as usize..range.end.checked_sub(file.start)? as usize)
    }

    pub fn is_editable(&self, position: u32) -> bool {
        position != NOWHERE && position >= self.0[SOURCE].start
    }

    /// The header that `#include "name"` means in the file `from`: one beside it, else one of that name.
    pub fn find_header(&self, name: &str, from: usize) -> Option<usize> {
        let folder =
            self.0[from].name.and_then(|path| path.rsplit_once('/')).map_or("", |(folder, _)| folder);
        [format!("{folder}/{name}").as_str(), name].into_iter().find_map(|path| {
            let wanted = components(path);
            self.0.iter().position(|file| file.name.is_some_and(|name| components(name) == wanted))
        })
    }

    pub fn line(&self, position: u32) -> u32 {
        let file = self.containing(position);
        let ends = file.line_ends.get_or_init(|| line_ends(&file.text).map(|end| end as u32).collect());
        ends.partition_point(|&end| end < position - file.start) as u32 + 1
    }

    pub fn locate(&self, position: u32) -> Location {
        let position = position.max(self.0[SOURCE].start);
        Location { header: self.containing(position).name.map(String::from), line: self.line(position) }
    }

    /// For a stop whose `at` is a position.
    pub fn explain(&self, stop: Stop) -> Declined {
        let with_location = match stop.why {
            Why::Past(limit) => return Declined::PastLimit(limit),
            Why::NotUnderstood => Declined::NotUnderstood,
            Why::MixedSpaces => Declined::MixedSpaces,
            Why::WritesConstant => Declined::WritesConstant,
            Why::Uneditable => Declined::Uneditable,
        };
        with_location(self.locate(stop.at))
    }
}

/// The offset of the last byte of each LF, CRLF or lone CR.
fn line_ends(text: &[u8]) -> impl Iterator<Item = usize> {
    memchr::memchr2_iter(b'\n', b'\r', text).filter(|&at| !text[at..].starts_with(b"\r\n"))
}

fn components(path: &str) -> Vec<&str> {
    let mut parts = Vec::new();
    for part in path.split('/') {
        match part {
            "" | "." => {}
            ".." if parts.last().is_some_and(|&last| last != "..") => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    parts
}
