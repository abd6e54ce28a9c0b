//! Writes the text that the driver gets, in which its own preprocessor checks everything that we believed of it.
//!
//! Each branch that we took to be skipped gains an `#error` with a number. So the text builds only if the driver
//! compiles the very tokens that were analysed, and otherwise the log says which branches it took. The included
//! files that we read are written out in place, so that they are checked too. `#line` keeps the lines' numbers.

use std::hash::BuildHasher;
use std::io::Write;
use std::ops::Range;

use memchr::memmem;
use rustc_hash::FxBuildHasher;

use super::dialect::HAS_GENERIC;
use super::facts::Facts;
use super::files::{Files, SOURCE};
use super::preprocess::{Branch, Directive, Role, Stream};

/// What an edit may rest on, besides the branches.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Belief {
    HasGeneric(bool),
    /// The number that a `-D` gives has not been replaced by the driver's own options or header.
    OptionHolds(Vec<u8>, i32),
    /// A name that we made up is not a macro.
    NameIsFree(Vec<u8>),
    /// A name that was pasted or stringized, in text that we wrote out, is not a macro.
    NameIsPlain(Vec<u8>),
    /// `__COUNTER__` has been used this often at the end, so only by the text that we know.
    Counter(u32),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Build,
    /// Only the directives, to learn which branches the driver takes. It never builds.
    Probe,
}

pub struct Guarded {
    pub text: Vec<u8>,
    /// Starts each of our messages. It has a hash of the files, so they cannot hold it themselves.
    tag: String,
    /// The guards are numbered through these two lists.
    branches: Vec<Branch>,
    beliefs: Vec<Belief>,
}

impl Guarded {
    pub fn new(files: &Files, stream: &Stream, beliefs: Vec<Belief>, purpose: Purpose) -> Self {
        let texts: Vec<_> = files.list.iter().map(|file| file.text).collect();
        let tag = format!("clshim_{:08x}_", FxBuildHasher.hash_one(texts) as u32);
        let mut writer = Writer { files, stream, purpose, tag: &tag, text: Vec::new(), rest: Vec::new() };
        // What holds before line 1 comes first, where the errors that follow cannot crowd it out of the log.
        // Names come last, after any included file that we have not seen.
        let (first, last): (Vec<_>, Vec<_>) = (stream.branches.len()..)
            .zip(&beliefs)
            .partition(|(_, belief)| matches!(belief, Belief::HasGeneric(_) | Belief::OptionHolds(..)));
        first.into_iter().for_each(|(number, belief)| writer.belief(number, belief));
        writer.enter(SOURCE);
        stream.directives.iter().for_each(|directive| writer.directive(directive));
        writer.leave();
        last.into_iter().for_each(|(number, belief)| writer.belief(number, belief));
        if purpose == Purpose::Probe {
            writer.line(format_args!("#error clshim only asks which branches are taken"));
        }
        Self { text: writer.text, tag, branches: stream.branches.clone(), beliefs }
    }

    /// Notes what the log of a failed build refutes. `false` if that is nothing that another repair could heed.
    pub fn learn(&self, log: &[u8], facts: &mut Facts) -> bool {
        let number_at = |start: usize| {
            let rest = &log[start + self.tag.len()..];
            let digits = rest.iter().take_while(|byte| byte.is_ascii_digit()).count();
            // A log that is cut off in the middle of a number lacks the end mark.
            rest[digits..].starts_with(b"_").then(|| str::from_utf8(&rest[..digits]).ok()?.parse().ok())?
        };
        let mut numbers: Vec<usize> = memmem::find_iter(log, &self.tag).filter_map(number_at).collect();
        numbers.dedup();
        numbers.into_iter().filter(|&number| self.refute(number, facts)).count() > 0
    }

    fn refute(&self, number: usize, facts: &mut Facts) -> bool {
        let Some(taken) = self.branches.get(number) else {
            match self.beliefs.get(number - self.branches.len()) {
                Some(Belief::HasGeneric(believed)) => facts.has_generic = Some(!believed),
                Some(Belief::OptionHolds(name, _)) => facts.overridden.push(name.clone()),
                Some(Belief::NameIsFree(name)) => facts.taken_names.push(name.clone()),
                Some(Belief::NameIsPlain(_) | Belief::Counter(_)) | None => return false,
            }
            return true;
        };
        let group = std::iter::successors(Some(taken), |branch| Some(&self.branches[branch.previous?]));
        for (index, branch) in group.enumerate() {
            branch.condition.into_iter().for_each(|condition| facts.learn(condition, index == 0));
        }
        true
    }
}

struct Writer<'a> {
    files: &'a Files<'a>,
    stream: &'a Stream,
    purpose: Purpose,
    tag: &'a str,
    text: Vec<u8>,
    /// What is left of each open file.
    rest: Vec<Range<u32>>,
}

impl Writer<'_> {
    fn directive(&mut self, &Directive { text: Range { start, end }, role }: &Directive) {
        if role == Role::Return {
            self.leave();
            return self.number_next_line(end);
        }
        self.go_to(start, self.purpose == Purpose::Build);
        match role {
            Role::Branch(index) => {
                if self.purpose == Purpose::Probe {
                    self.number_next_line(start);
                }
                self.go_to(end, true);
                self.guard_branch(index, end);
            }
            Role::End { missing_else } => {
                if let Some(index) = missing_else.filter(|&index| !self.stream.branches[index].is_taken) {
                    self.line(format_args!("#else"));
                    self.error(index);
                }
                self.go_to(end, true);
                self.number_next_line(end);
            }
            Role::Include(file) => {
                self.go_to(end, false);
                self.enter(file);
            }
            Role::Spent => {
                self.go_to(end, false);
                self.number_next_line(end);
            }
            Role::Macros => self.go_to(end, true),
            Role::Return => {}
        }
    }

    fn guard_branch(&mut self, index: usize, start: u32) {
        if self.stream.branches[index].is_taken { self.number_next_line(start) } else { self.error(index) }
    }

    fn belief(&mut self, number: usize, belief: &Belief) {
        match belief {
            Belief::HasGeneric(true) => self.line(format_args!("#if !{HAS_GENERIC}")),
            Belief::HasGeneric(false) => self.line(format_args!("#if {HAS_GENERIC}")),
            Belief::NameIsFree(name) | Belief::NameIsPlain(name) => {
                self.line(format_args!("#ifdef {}", String::from_utf8_lossy(name)));
            }
            Belief::OptionHolds(name, value) => {
                self.line(format_args!("#if ({}) != {value}", String::from_utf8_lossy(name)));
            }
            Belief::Counter(count) => self.line(format_args!("#if __COUNTER__ != {count}")),
        }
        self.error(number);
        self.line(format_args!("#endif"));
    }

    fn enter(&mut self, file: usize) {
        let file = &self.files.list[file];
        self.rest.push(file.after_byte_order_mark()..file.range().end);
        self.number_next_line(file.start);
    }

    fn leave(&mut self) {
        self.go_to(self.rest.last().map_or(0, |rest| rest.end), self.purpose == Purpose::Build);
        self.rest.pop();
        // A backslash at the end of the file must not join our next line to its last.
        self.text.extend(b"\n\n");
    }

    /// Passes over the open file's text up to a position, and writes it out if it is `wanted`.
    fn go_to(&mut self, position: u32, wanted: bool) {
        let Some(rest) = self.rest.last_mut() else { return };
        if wanted {
            self.text.extend(self.files.text(rest.start..position).unwrap_or_default());
        }
        rest.start = position;
    }

    fn number_next_line(&mut self, position: u32) {
        self.line(format_args!("#line {}", self.files.line(position)));
    }

    fn error(&mut self, number: usize) {
        let tag = self.tag;
        // Logs also quote lines of the source, and under `#line` not always the right one. Only a message is whole.
        self.line(format_args!("#error {tag}\\\n{number}_"));
    }

    fn line(&mut self, directive: std::fmt::Arguments) {
        let is_at_start = matches!(self.text.last(), None | Some(b'\n' | b'\r'));
        // Writing to memory cannot fail.
        let _ = writeln!(self.text, "{}{directive}", if is_at_start { "" } else { "\n" });
    }
}

/// A guarded text, less the tests of the compiler's and the options' macros that it begins with.
pub fn without_opening_guards(mut text: &[u8]) -> &[u8] {
    loop {
        match text.splitn(5, |&byte| byte == b'\n').collect::<Vec<_>>()[..] {
            [test, error, _, b"#endif", rest]
                if test.starts_with(b"#if") && error.starts_with(b"#error clshim_") =>
            {
                text = rest
            }
            _ => return text,
        }
    }
}
