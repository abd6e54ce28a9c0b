//! What a repair gives back, and the reasons for giving nothing.

use std::fmt;

/// Repaired text. Every line keeps its number.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Repair {
    pub source: Vec<u8>,
    /// The new text of each header that changed, with its index in the request.
    pub headers: Vec<(usize, Vec<u8>)>,
    /// In order of file and line.
    pub edits: Vec<Edit>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edit {
    pub location: Location,
    pub reason: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Location {
    /// `None` for the source itself.
    pub header: Option<String>,
    /// Counted from 1.
    pub line: u32,
}

/// Why a source is left as it is, although it may be invalid.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Declined {
    PastLimit(Limit),
    NotUnderstood(Location),
    /// The options ask for C++ for OpenCL.
    OtherLanguage,
    /// One pointer is given memory of two spaces, or its type is not ours to change.
    MixedSpaces(Location),
    WritesConstant(Location),
    /// The spaces are known, but no safe edit of the text expresses them.
    Uneditable(Location),
    /// The source includes this file, which is not among the request's headers.
    UnseenInclude(String),
    /// Whether there is a mismatch depends on this macro, which the request does not settle.
    DriverMacro(String),
}

/// The bounds on one repair's time, memory and stack.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Limit {
    /// Bytes of source and headers together.
    Size,
    /// Depth of brackets, statements, types, macro arguments and includes.
    Nesting,
    /// Tokens made by macros, includes and cloning.
    Expansion,
    /// Pointer types, and the relations between them.
    Pointers,
}

impl Limit {
    pub const fn value(self) -> usize {
        match self {
            Self::Size => 16 << 20,
            // Unoptimised stack frames are several times as large.
            Self::Nesting if cfg!(debug_assertions) => 64,
            Self::Nesting => 128,
            Self::Expansion => 8_000_000,
            Self::Pointers => 2_000_000,
        }
    }

    pub(super) fn check(self, amount: usize) -> Result<(), Stop> {
        if amount > self.value() { Err(Why::Past(self).at(0)) } else { Ok(()) }
    }
}

/// The inner, cheap form of [`Declined`].
#[derive(Clone, Copy, Debug)]
pub(super) struct Stop {
    pub why: Why,
    /// A position in the text while preprocessing, and after that the index of a token.
    pub at: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Why {
    Past(Limit),
    NotUnderstood,
    MixedSpaces,
    WritesConstant,
    Uneditable,
}

impl Why {
    pub fn at(self, at: u32) -> Stop {
        Stop { why: self, at }
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "line {}", self.line)?;
        self.header.iter().try_for_each(|header| write!(f, " of {header:?}"))
    }
}

impl fmt::Display for Edit {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}: {}", self.location, self.reason)
    }
}

impl fmt::Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let unit = match self {
            Self::Size => "bytes of source",
            Self::Nesting => "levels of nesting",
            Self::Expansion => "tokens of expansion",
            Self::Pointers => "pointer types and relations",
        };
        write!(f, "{} {unit}", self.value())
    }
}

impl fmt::Display for Declined {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::PastLimit(limit) => write!(f, "the source is past the limit of {limit}"),
            Self::NotUnderstood(at) => write!(f, "{at} is not understood as OpenCL C"),
            Self::OtherLanguage => write!(f, "C++ for OpenCL is not understood"),
            Self::MixedSpaces(at) => write!(f, "{at} needs one pointer to be in two address spaces"),
            Self::WritesConstant(at) => {
                write!(f, "{at} has a pointer that is used to write to __constant memory")
            }
            Self::Uneditable(at) => write!(f, "{at} needs a change that cannot be made safely in the text"),
            Self::UnseenInclude(name) => write!(f, "the included file {name:?} is not available"),
            Self::DriverMacro(name) => {
                write!(f, "the source is valid or not depending on the driver's macro {name}")
            }
        }
    }
}

impl std::error::Error for Declined {}
