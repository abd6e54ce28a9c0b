//! The texts of one repair, laid end to end so that one number is a position in any of them.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::ops::Range;
use std::rc::Rc;

use memchr::memmem;
use rustc_hash::FxHashMap;

use super::outcome::{Declined, Limit, Location, Stop, Why};
use super::request::{FindFile, Request};

/// The position of a token that is written nowhere, such as the result of `##`.
pub const NOWHERE: u32 = u32::MAX;

pub const PRELUDE: usize = 0;
pub const SOURCE: usize = 1;

pub const BYTE_ORDER_MARK: &[u8] = b"\xEF\xBB\xBF";

/// Keeps the texts that are read or made on the way.
pub type Texts = typed_arena::Arena<Vec<u8>>;
/// Edited texts, by the index of their file.
pub type NewTexts = FxHashMap<usize, Vec<u8>>;

#[derive(Clone)]
pub struct File<'a> {
    pub name: Option<Rc<str>>,
    /// It came from [`Request::find_file`], and its name is its path.
    is_found: bool,
    pub text: &'a [u8],
    pub is_edited: bool,
    pub start: u32,
    line_ends: OnceCell<Vec<u32>>,
}

#[derive(Clone)]
pub struct Files<'a> {
    pub list: Vec<File<'a>>,
    texts: &'a Texts,
    find_file: Option<FindFile<'a>>,
    /// What each `#include` led to, by its name and the file that it is looked for beside.
    included: FxHashMap<(String, Option<usize>), Option<usize>>,
    /// The number that a `#line` gives to the line that starts at a position.
    line_marks: BTreeMap<u32, u32>,
}

impl<'a> Files<'a> {
    pub fn new(
        texts: &'a Texts,
        prelude: Vec<u8>,
        source: &'a [u8],
        request: &Request<'a>,
    ) -> Result<Self, Stop> {
        let mut files = Self {
            list: Vec::new(),
            texts,
            find_file: request.find_file,
            included: FxHashMap::default(),
            line_marks: BTreeMap::new(),
        };
        files.add(File::new(None, texts.alloc(prelude)))?;
        files.add(File::new(None, source))?;
        for header in request.headers {
            files.add(File::new(Some(header.name.into()), header.text))?;
        }
        Ok(files)
    }

    fn add(&mut self, file: File<'a>) -> Result<usize, Stop> {
        let start = self.list.last().map_or(0, |last| last.range().end + 1);
        Limit::Size.check(start as usize + file.text.len() + 1)?;
        self.list.push(File { start, ..file });
        Ok(self.list.len() - 1)
    }

    /// The same files, with new texts for those that have these indices.
    pub fn edited(&self, mut new_texts: NewTexts) -> Result<Self, Stop> {
        let (list, line_marks) = (Vec::new(), BTreeMap::new());
        let mut files = Self { list, line_marks, included: self.included.clone(), ..*self };
        for (index, old) in self.list.iter().enumerate() {
            let new = new_texts.remove(&index).map(|text| &self.texts.alloc(text)[..]);
            let file = File::new(old.name.clone(), new.unwrap_or(old.text));
            files.add(File { is_found: old.is_found, is_edited: old.is_edited || new.is_some(), ..file })?;
        }
        Ok(files)
    }

    pub fn index_of(&self, position: u32) -> usize {
        self.list.partition_point(|file| file.start <= position) - 1
    }

    pub fn containing(&self, position: u32) -> &File<'a> {
        &self.list[self.index_of(position)]
    }

    /// `None` unless the range lies in one file.
    pub fn text(&self, range: Range<u32>) -> Option<&'a [u8]> {
        let file = self.containing(range.start);
        file.text.get((range.start - file.start) as usize..range.end.checked_sub(file.start)? as usize)
    }

    pub fn is_editable(&self, position: u32) -> bool {
        position != NOWHERE && position >= self.list[SOURCE].start
    }

    /// The file that an `#include` means. A quoted name is first looked for `beside` the file that has it.
    pub fn include(&mut self, name: &str, beside: Option<usize>) -> Result<Option<usize>, Stop> {
        let key = (name.to_owned(), beside);
        if let Some(&known) = self.included.get(&key) {
            return Ok(known);
        }
        let includer = beside.map(|index| &self.list[index]);
        let path_if = |is_found| includer.filter(|file| file.is_found == is_found)?.name.clone();
        let index = match self.embedded(name, path_if(false).as_deref()) {
            Some(index) => Some(index),
            None => self.find(name, path_if(true).as_deref())?,
        };
        self.included.insert(key, index);
        Ok(index)
    }

    fn embedded(&self, name: &str, includer: Option<&str>) -> Option<usize> {
        let folder = includer.and_then(|path| path.rsplit_once('/')).map_or("", |(folder, _)| folder);
        [format!("{folder}/{name}").as_str(), name].into_iter().find_map(|path| {
            let wanted = components(path);
            let has_name = |file: &File| file.name.as_deref().is_some_and(|name| components(name) == wanted);
            self.list.iter().position(|file| !file.is_found && has_name(file))
        })
    }

    fn find(&mut self, name: &str, includer: Option<&str>) -> Result<Option<usize>, Stop> {
        let Some((path, text)) = self.find_file.and_then(|find| find(name, includer)) else {
            return Ok(None);
        };
        match self.list.iter().position(|file| file.is_found && file.name.as_deref() == Some(&path)) {
            Some(index) => Ok(Some(index)),
            None => {
                let file = File::new(Some(path.into()), self.texts.alloc(text));
                self.add(File { is_found: true, ..file }).map(Some)
            }
        }
    }

    pub fn mark_line(&mut self, position: u32, number: u32) {
        self.line_marks.insert(position, number);
    }

    /// As the compiler counts, which is from the last `#line`.
    pub fn line(&self, position: u32) -> u32 {
        let file = self.containing(position);
        let ends = file.line_ends.get_or_init(|| line_ends(file.text).map(|end| end as u32).collect());
        let lines_before = |position: u32| ends.partition_point(|&end| end < position - file.start) as u32;
        let (&mark, &number) =
            self.line_marks.range(file.start..=position).next_back().unwrap_or((&file.start, &1));
        number.saturating_add(lines_before(position) - lines_before(mark))
    }

    pub fn locate(&self, position: u32) -> Location {
        let position = position.max(self.list[SOURCE].start);
        Location {
            header: self.containing(position).name.as_deref().map(String::from),
            line: self.line(position),
        }
    }

    /// For a stop whose `at` is a position.
    pub fn explain(&self, stop: Stop) -> Declined {
        stop.why.explain(|| self.locate(stop.at))
    }
}

impl<'a> File<'a> {
    fn new(name: Option<Rc<str>>, text: &'a [u8]) -> Self {
        Self { name, is_found: false, text, is_edited: false, start: 0, line_ends: OnceCell::new() }
    }

    pub fn range(&self) -> Range<u32> {
        self.start..self.start + self.text.len() as u32
    }

    pub fn after_byte_order_mark(&self) -> u32 {
        self.start + if self.text.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len() as u32 } else { 0 }
    }

    /// The kind that its first line has.
    pub fn line_end(&self) -> &'static str {
        match memchr::memchr2(b'\n', b'\r', self.text).map(|at| &self.text[at..]) {
            Some([b'\r', b'\n', ..]) => "\r\n",
            Some([b'\r', ..]) => "\r",
            _ => "\n",
        }
    }

    /// Compilers differ over trigraphs, and those for `#` and `\` decide which lines are directives or comments.
    pub fn refuse_trigraphs(&self) -> Result<(), Stop> {
        let mut found = memmem::find_iter(self.text, b"??");
        let first =
            found.find(|&at| matches!(self.text[at + 2..], [b'=' | b'/', ..] | [b'?', b'=' | b'/', ..]));
        first.map_or(Ok(()), |at| Err(Why::NotUnderstood.at(self.start + at as u32)))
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
