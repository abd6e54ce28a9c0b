//! Build options on their way to the driver. Options that need no change reach it byte for byte.

mod clspv;
mod vendors;

use std::ffi::{CStr, CString, OsString, c_char};
use std::os::unix::ffi::OsStrExt;
use std::ptr;

use memchr::memmem;

pub use clspv::is_own_option as is_clspv_option;

use super::{compiler, guarded};
use crate::dispatch::Chain;
use crate::repair::split_options;
use crate::settings::{self, Repair};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Step {
    /// Alone, or as part of a build.
    Compile,
    Link,
}

/// One option with its operand.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Flag {
    /// As it was written, with its quotes.
    spelling: Vec<u8>,
    /// Without quotes, and with the operand of `-D`, `-U` or `-I` joined on.
    pub value: Vec<u8>,
}

impl Flag {
    fn new(text: &str) -> Self {
        Self { spelling: text.into(), value: text.into() }
    }

    /// Whether it is `pattern`, or that with a value. A `*` at the end of the pattern stands for anything.
    pub fn matches(&self, pattern: &[u8]) -> bool {
        match pattern.strip_suffix(b"*") {
            Some(start) => self.value.starts_with(start),
            None => matches!(self.value.strip_prefix(pattern), Some([] | [b'=', ..])),
        }
    }

    /// The patterns have white space between them.
    pub fn matches_any(&self, patterns: &str) -> bool {
        patterns.split_ascii_whitespace().any(|pattern| self.matches(pattern.as_bytes()))
    }
}

pub fn parse(options: &[u8]) -> Vec<Flag> {
    let mut words = split_options(options).into_iter();
    let mut flags = Vec::new();
    while let Some(word) = words.next() {
        let mut flag = Flag { spelling: word.spelling.into(), value: word.value };
        if matches!(&flag.value[..], b"-D" | b"-U" | b"-I")
            && let Some(operand) = words.next()
        {
            flag.spelling.extend([b" ", operand.spelling].concat());
            flag.value.extend(operand.value);
        }
        flags.push(flag);
    }
    flags
}

fn spell(flags: &[Flag]) -> Vec<u8> {
    flags.iter().map(|flag| &flag.spelling[..]).collect::<Vec<_>>().join(&b' ')
}

#[derive(Default)]
pub struct Options {
    /// The application's. `None` is a null pointer, which some drivers do not treat as an empty string.
    asked: Option<CString>,
    /// After the user's edits, if any.
    meant: Option<Vec<u8>>,
    /// What the driver gets, if that is not what was asked.
    edited: Option<CString>,
    /// Macros of the compiler's own that `-U` names, where the compiler has no `-U`.
    undefined: Vec<Vec<u8>>,
    /// Whether Clspv's rules are in force.
    pub for_clspv: bool,
}

impl Options {
    pub fn new(chain: &Chain, asked: Option<&CStr>, step: Step) -> Self {
        let edited = guarded(|| Self::edit(chain, asked.unwrap_or_default().to_bytes(), step));
        Self { asked: asked.map(Into::into), ..edited.unwrap_or_default() }
    }

    fn edit(chain: &Chain, asked: &[u8], step: Step) -> Self {
        let settings = settings::get();
        let setting = |text: &Option<OsString>| parse(text.as_deref().unwrap_or_default().as_bytes());
        let for_clspv = settings.repair != Repair::Off && compiler::is_clspv(chain);
        let mut options = Self { for_clspv, ..Self::default() };
        let given = parse(asked);

        let mut flags = given.clone();
        let dropped = setting(&settings.drop_options);
        flags.retain(|flag| !dropped.iter().any(|pattern| flag.matches(&pattern.value)));
        if step == Step::Compile {
            flags.extend(setting(&settings.add_options));
        }
        options.meant = (flags != given).then(|| spell(&flags));

        if for_clspv {
            options.undefined = clspv::clean(&mut flags, step);
        } else if settings.repair == Repair::All {
            vendors::drop_foreign(&mut flags, &compiler::Names::of(chain.platform));
        }
        if flags != given {
            options.edited = CString::new(spell(&flags)).ok();
            let [from, to] = [asked, options.given()].map(String::from_utf8_lossy);
            log::info!("the build options {from:?} become {to:?}");
        }
        options
    }

    pub fn asked(&self) -> &CStr {
        self.asked.as_deref().unwrap_or_default()
    }

    /// What the source is to be read under.
    pub fn meant(&self) -> &[u8] {
        self.meant.as_deref().unwrap_or(self.asked().to_bytes())
    }

    /// What the driver gets.
    pub fn given(&self) -> &[u8] {
        self.edited.as_deref().unwrap_or(self.asked()).to_bytes()
    }

    pub fn pointer(&self) -> *const c_char {
        self.edited.as_deref().or(self.asked.as_deref()).map_or(ptr::null(), CStr::as_ptr)
    }

    /// The application's options, if the driver gets others.
    pub fn hidden(&self) -> Option<&CStr> {
        self.edited.is_some().then(|| self.asked())
    }

    /// The source with an `#undef` for each `-U` that it could notice and the compiler cannot take.
    pub fn prefaced(&self, source: &[u8]) -> Option<Vec<u8>> {
        let could_notice = |name: &&Vec<u8>| {
            [(source, &name[..]), (self.given(), name), (source, b"include")]
                .iter()
                .any(|(text, word)| memmem::find(text, word).is_some())
        };
        let lines =
            self.undefined.iter().filter(could_notice).map(|name| [b"#undef ", &name[..], b"\n"].concat());
        let preface = lines.collect::<Vec<_>>().concat();
        let source = source.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(source);
        (!preface.is_empty()).then(|| [&preface, &b"#line 1\n"[..], source].concat())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_matches_a_whole_name_or_with_a_star_its_start() {
        let matches = |flag: &str, pattern: &str| parse(flag.as_bytes())[0].matches(pattern.as_bytes());
        assert!(
            matches("-D 'N=1 + 2'", "-DN")
                && matches("-cl-std=CL2.0", "-cl-std")
                && matches("-qcom-x", "-qcom-*")
        );
        assert!(!matches("-DNAME=1", "-DN") && !matches("-cl-std=CL2.0", "-cl-std=CL1.2"));
    }
}
