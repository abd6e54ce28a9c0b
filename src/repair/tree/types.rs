//! The types of OpenCL C, and what its operators make of numbers.

use std::ops::RangeInclusive;

use super::arena::Id;
use crate::repair::token::{Space, Sym};

/// Equal types have equal ids.
pub type TypeId = Id<Type>;

/// Which struct or union a type is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RecordId(pub(super) u32);

impl RecordId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A type, with typedefs resolved and without its own qualifiers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    /// Anything at all. It rests on a name that was never declared, on invalid source, or on the compiler.
    Unknown,
    Void,
    Scalar(Scalar),
    Vector(Scalar, u8),
    /// The compiler chooses its integer type.
    Enum,
    Pointer {
        to: TypeId,
        place: Place,
    },
    /// `length` is 0 unless it is written as a constant.
    Array {
        of: TypeId,
        length: u32,
    },
    Record(RecordId),
    /// An image, a sampler, an event, an atomic or the like, by its name.
    Opaque(Sym),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Scalar {
    Bool,
    Char,
    UChar,
    Short,
    UShort,
    Int,
    UInt,
    /// Also `intptr_t`. It is `int` or `long`, as the device's addresses are.
    PtrDiff,
    /// Also `uintptr_t`. It is `uint` or `ulong`.
    Size,
    Long,
    ULong,
    Half,
    Float,
    Double,
}

/// Where an object lies, and how it may be used.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Place {
    pub space: Space,
    pub is_const: bool,
    pub is_volatile: bool,
}

/// The qualifiers that a declaration gives to a type, those of its typedef included.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Qualifiers {
    pub space: Option<Space>,
    pub is_const: bool,
    pub is_volatile: bool,
}

impl Qualifiers {
    pub fn place(self, default: Space) -> Place {
        Place { space: self.space.unwrap_or(default), is_const: self.is_const, is_volatile: self.is_volatile }
    }

    pub fn with(self, other: Self) -> Self {
        Self {
            space: self.space.or(other.space),
            is_const: self.is_const || other.is_const,
            is_volatile: self.is_volatile || other.is_volatile,
        }
    }
}

impl Scalar {
    pub const INTEGERS: [Self; 8] =
        [Self::Char, Self::UChar, Self::Short, Self::UShort, Self::Int, Self::UInt, Self::Long, Self::ULong];
    pub const FLOATS: [Self; 3] = [Self::Half, Self::Float, Self::Double];

    pub fn name(self) -> &'static str {
        match self {
            Self::Bool => "bool",
            Self::Char => "char",
            Self::UChar => "uchar",
            Self::Short => "short",
            Self::UShort => "ushort",
            Self::Int => "int",
            Self::UInt => "uint",
            Self::PtrDiff => "ptrdiff_t",
            Self::Size => "size_t",
            Self::Long => "long",
            Self::ULong => "ulong",
            Self::Half => "half",
            Self::Float => "float",
            Self::Double => "double",
        }
    }

    pub fn is_float(self) -> bool {
        self >= Self::Half
    }

    /// In bytes, unless it depends on the device.
    pub fn size(self) -> Option<u32> {
        match self {
            Self::Bool | Self::PtrDiff | Self::Size => None,
            Self::Char | Self::UChar => Some(1),
            Self::Short | Self::UShort | Self::Half => Some(2),
            Self::Int | Self::UInt | Self::Float => Some(4),
            Self::Long | Self::ULong | Self::Double => Some(8),
        }
    }

    /// The signed integer of the same size.
    pub fn signed(self) -> Self {
        match self {
            Self::Bool | Self::Char | Self::UChar => Self::Char,
            Self::Short | Self::UShort | Self::Half => Self::Short,
            Self::Int | Self::UInt | Self::Float => Self::Int,
            Self::PtrDiff | Self::Size => Self::PtrDiff,
            Self::Long | Self::ULong | Self::Double => Self::Long,
        }
    }

    /// The unsigned integer of the same size.
    pub fn unsigned(self) -> Self {
        match self.signed() {
            Self::Char => Self::UChar,
            Self::Short => Self::UShort,
            Self::Int => Self::UInt,
            Self::PtrDiff => Self::Size,
            _ => Self::ULong,
        }
    }

    /// The integers that it holds exactly on every device.
    pub fn exact_integers(self) -> RangeInclusive<i128> {
        let bits = 8 * self.size().unwrap_or(4);
        match self {
            Self::Bool => 0..=1,
            Self::Half => -(1 << 11)..=1 << 11,
            Self::Float => -(1 << 24)..=1 << 24,
            Self::Double => -(1 << 53)..=1 << 53,
            _ if self == self.unsigned() => 0..=(1 << bits) - 1,
            _ => -(1 << (bits - 1))..=(1 << (bits - 1)) - 1,
        }
    }

    /// What it is on a device whose `ptrdiff_t` is `signed`.
    pub fn with_addresses(self, signed: Self) -> Self {
        match self {
            Self::PtrDiff => signed,
            Self::Size => signed.unsigned(),
            other => other,
        }
    }

    pub fn promoted(self) -> Self {
        self.max(Self::Int)
    }

    /// The usual arithmetic conversions, unless their result depends on the device.
    pub fn common(self, other: Self) -> Option<Self> {
        match (self.min(other), self.max(other)) {
            (Self::UInt, Self::PtrDiff) | (Self::Size, Self::Long) => None,
            (_, higher) => Some(higher.promoted()),
        }
    }
}

impl Type {
    pub const INT: Self = Self::Scalar(Scalar::Int);

    /// A scalar if `width` is 1.
    pub fn number(element: Scalar, width: u8) -> Self {
        if width == 1 { Self::Scalar(element) } else { Self::Vector(element, width) }
    }

    /// The element and width of a scalar or vector.
    pub fn as_number(self) -> Option<(Scalar, u8)> {
        match self {
            Self::Scalar(element) => Some((element, 1)),
            Self::Vector(element, width) => Some((element, width)),
            _ => None,
        }
    }

    /// Reads a name such as `uint`, `half8` or `size_t`.
    pub fn from_name(name: &str) -> Option<Self> {
        let (element, width) = split_width(name)?;
        let element = match element {
            "size_t" | "uintptr_t" => Scalar::Size,
            "ptrdiff_t" | "intptr_t" => Scalar::PtrDiff,
            "cl_mem_fence_flags" => Scalar::UInt,
            _ => {
                Scalar::INTEGERS.into_iter().chain(Scalar::FLOATS).find(|scalar| scalar.name() == element)?
            }
        };
        Some(Self::number(element, width))
    }

    pub fn is_pointer(self) -> bool {
        matches!(self, Self::Pointer { .. })
    }

    /// What arithmetic on the two gives.
    pub fn common(self, other: Self) -> Self {
        match (self, other) {
            (Self::Scalar(a), Self::Scalar(b)) => a.common(b).map_or(Self::Unknown, Self::Scalar),
            // Whatever may be combined with a vector takes its type.
            (vector @ Self::Vector(..), Self::Scalar(_) | Self::Enum | Self::Unknown)
            | (Self::Scalar(_) | Self::Enum | Self::Unknown, vector @ Self::Vector(..)) => vector,
            (Self::Vector(..), _) if self == other => self,
            _ => Self::Unknown,
        }
    }

    /// What a comparison of such operands gives.
    pub fn truth(self) -> Self {
        match self {
            Self::Unknown => self,
            Self::Vector(element, width) => Self::Vector(element.signed(), width),
            _ => Self::INT,
        }
    }
}

/// Takes the width of a vector off the end of a name. With no digits there it is 1.
pub fn split_width(name: &str) -> Option<(&str, u8)> {
    let stem = name.trim_end_matches(|letter: char| letter.is_ascii_digit());
    match &name[stem.len()..] {
        "" => Some((stem, 1)),
        digits @ ("2" | "3" | "4" | "8" | "16") => Some((stem, digits.parse().ok()?)),
        _ => None,
    }
}
