//! Build options, one by one, with the spelling that the application gave them.

use crate::repair::joined_options;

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
    pub(super) spelling: Vec<u8>,
    /// Without quotes, and with the operand of `-D`, `-U` or `-I` joined on.
    pub value: Vec<u8>,
}

impl Flag {
    pub(super) fn new(text: &str) -> Self {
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
    joined_options(options).into_iter().map(|(spelling, value)| Flag { spelling, value }).collect()
}

pub fn spell(flags: &[Flag]) -> Vec<u8> {
    flags.iter().map(|flag| &flag.spelling[..]).collect::<Vec<_>>().join(&b' ')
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
