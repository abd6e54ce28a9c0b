//! What a repair gives back, and the reasons for giving nothing.

use std::fmt;

use super::memory;

/// Repaired text. Every line keeps its number, after a copy by means of `#line`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Repair {
    pub source: Vec<u8>,
    /// The new text of each header that changed, with its name or, if it was found by the request, its path.
    pub headers: Vec<(String, Vec<u8>)>,
    /// If they changed.
    pub options: Option<Vec<u8>>,
    /// In order of file and line.
    pub edits: Vec<Edit>,
    /// Why the text may still be invalid.
    pub unmended: Option<Declined>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edit {
    pub location: Location,
    pub reason: String,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Location {
    /// `None` for the source itself.
    pub header: Option<String>,
    /// As the compiler counts: from 1, or from the last `#line`.
    pub line: u32,
}

impl Location {
    pub const OPTIONS: Self = Self { header: None, line: 0 };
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
    /// The source includes this file, which the request does not provide.
    UnseenInclude(String),
    NoMemory,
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

    /// The most memory that one unit takes before the next check, with room for lists to double.
    const fn bytes_each(self) -> usize {
        match self {
            Self::Size | Self::Expansion => 64,
            Self::Nesting => 0,
            Self::Pointers => 256,
        }
    }

    /// Whether the amount is within the limit, and the process has the memory for it.
    #[inline]
    pub(super) fn check(self, amount: usize) -> Result<(), Stop> {
        if amount > self.value() {
            return Err(Why::Past(self).at(0));
        }
        if memory::has_room(amount, self.bytes_each()) { Ok(()) } else { Err(Why::NoMemory.at(0)) }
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
    NoMemory,
    NotUnderstood,
    MixedSpaces,
    WritesConstant,
    Uneditable,
}

impl Why {
    pub fn at(self, at: u32) -> Stop {
        Stop { why: self, at }
    }

    pub fn explain(self, location: impl FnOnce() -> Location) -> Declined {
        match self {
            Self::Past(limit) => Declined::PastLimit(limit),
            Self::NoMemory => Declined::NoMemory,
            Self::NotUnderstood => Declined::NotUnderstood(location()),
            Self::MixedSpaces => Declined::MixedSpaces(location()),
            Self::WritesConstant => Declined::WritesConstant(location()),
            Self::Uneditable => Declined::Uneditable(location()),
        }
    }
}

impl Stop {
    /// For a stop that concerns the source as a whole.
    pub fn without_place(self) -> Declined {
        self.why.explain(|| Location { header: None, line: 1 })
    }
}

impl Declined {
    /// Whether the source is too much for us, so that nothing else is worth trying.
    pub fn is_final(&self) -> bool {
        matches!(self, Self::PastLimit(_) | Self::NoMemory)
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if *self == Self::OPTIONS {
            return write!(f, "the options");
        }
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
            Self::NoMemory => write!(f, "there is not enough memory to analyse the source"),
        }
    }
}

impl std::error::Error for Declined {}
