//! A shape is a type with a slot for each address space in it.

use std::ops::Range;

use crate::repair::outcome::{Limit, Stop};
use crate::repair::rules::address_spaces::model::NONE;
use crate::repair::token::Space;
use crate::repair::tree::RecordId;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// Also vectors, `void`, images and samplers.
    Scalar,
    /// Anything at all: it comes from a built-in function, or from a name that was never declared.
    Unknown,
    /// A null pointer constant.
    Null,
    Pointer {
        to: ShapeId,
        slot: u32,
    },
    Array {
        of: ShapeId,
    },
    /// `first` starts this use's copy of the record's slots; it is `NONE` for the record's own.
    Record {
        id: RecordId,
        first: u32,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ShapeId(u32);

/// Each shape with its depth.
pub struct Shapes(Vec<(Shape, u8)>);

impl Default for Shapes {
    fn default() -> Self {
        Self(vec![(Shape::Scalar, 0)])
    }
}

impl Shapes {
    pub fn add(&mut self, shape: Shape) -> Result<ShapeId, Stop> {
        let depth = match shape {
            Shape::Scalar => return Ok(ShapeId(0)),
            Shape::Pointer { to: inner, .. } | Shape::Array { of: inner } => self.0[inner.0 as usize].1 + 1,
            _ => 0,
        };
        Limit::Nesting.check(depth.into())?;
        Limit::Pointers.check(self.0.len())?;
        self.0.push((shape, depth));
        Ok(ShapeId(self.0.len() as u32 - 1))
    }

    pub fn get(&self, id: ShapeId) -> Shape {
        self.0[id.0 as usize].0
    }

    pub fn without_arrays(&self, mut shape: Shape) -> Shape {
        while let Shape::Array { of } = shape {
            shape = self.get(of);
        }
        shape
    }
}

/// An expression's shape and, for an lvalue, the slot of the space that it lies in.
#[derive(Clone, Copy)]
pub struct Value {
    pub shape: Shape,
    pub place: u32,
}

impl Value {
    pub const SCALAR: Self = Self::of(Shape::Scalar);
    pub const UNKNOWN: Self = Self::of(Shape::Unknown);

    pub const fn of(shape: Shape) -> Self {
        Self { shape, place: NONE }
    }

    pub const fn in_space(shape: Shape, space: Space) -> Self {
        Self { shape, place: space as u32 }
    }

    /// As an operand: an array becomes a pointer.
    pub fn decayed(self) -> Shape {
        match self.shape {
            Shape::Array { .. } if self.place == NONE => Shape::Unknown,
            Shape::Array { of } => Shape::Pointer { to: of, slot: self.place },
            shape => shape,
        }
    }
}

/// A shape as it is being declared.
#[derive(Clone, Copy)]
pub struct Qualified {
    pub shape: Shape,
    /// The slot of its address-space qualifier, if it has one.
    pub space: u32,
    /// The token that such a qualifier would go before.
    pub anchor: u32,
    pub is_const: bool,
    /// It has a word that we do not know, which may hide a qualifier.
    pub is_opaque: bool,
}

impl Qualified {
    pub fn plain(shape: Shape, anchor: u32) -> Self {
        Self { shape, space: NONE, anchor, is_const: false, is_opaque: false }
    }
}

/// What a typedef name stands for.
#[derive(Clone, Copy)]
pub struct Alias {
    pub qualified: Qualified,
    /// `None` if all uses share its slots, because it has none or cannot be cloned.
    pub unit: Option<u32>,
}

/// Maps a unit's slots to one use's copies.
#[derive(Default)]
pub struct Shift {
    pub originals: Range<u32>,
    pub first_copy: u32,
}

impl Shift {
    pub fn slot(&self, slot: u32) -> u32 {
        if self.originals.contains(&slot) { slot - self.originals.start + self.first_copy } else { slot }
    }
}
