//! A shape is a type with a slot for each address space in it. Each use of a unit gets a copy of its shapes.

use std::ops::Range;

use super::{Collected, Collector, Limit, NONE, Role, Slot, Space, Spelling, Unit};
use crate::repair::rules::address_spaces::model::Use;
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
    pub fn add(&mut self, shape: Shape) -> Collected<ShapeId> {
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

impl Collector<'_> {
    pub(super) fn add_slot(&mut self, slot: Slot) -> Collected<u32> {
        self.spend(1)?;
        self.model.slots.push(slot);
        Ok(self.model.slots.len() as u32 - 1)
    }

    pub(super) fn slot_mut(&mut self, slot: u32) -> &mut Slot {
        &mut self.model.slots[slot as usize]
    }

    /// `declared` is the space that it has if `pointee` names none.
    pub(super) fn pointer_to(&mut self, pointee: Qualified, declared: Space) -> Collected<Shape> {
        let mut slot = pointee.space;
        if slot == NONE {
            let role = if self.tree.dialect.repair_unqualified && !pointee.is_opaque {
                Role::Free
            } else {
                Role::Ignored
            };
            let spelling = Spelling::Absent(pointee.anchor);
            slot =
                self.add_slot(Slot { is_const: pointee.is_const, ..Slot::new(declared, role, spelling) })?;
        }
        Ok(Shape::Pointer { to: self.shapes.add(pointee.shape)?, slot })
    }

    pub(super) fn add_unit(&mut self, interface: Range<u32>) -> u32 {
        self.model.units.push(Unit { interface, is_exported: false });
        self.model.units.len() as u32 - 1
    }

    /// Records a use of a unit by the name at `token`, with fresh copies of `originals`.
    pub(super) fn use_unit(&mut self, unit: u32, originals: Range<u32>, token: u32) -> Collected<Shift> {
        let first_copy = self.model.slots.len() as u32;
        for original in originals.clone() {
            let Slot { declared, role, is_const, .. } = *self.model.slot(original);
            let role = if role == Role::Ignored { role } else { Role::Free };
            self.add_slot(Slot { is_const, ..Slot::new(declared, role, Spelling::Elsewhere) })?;
        }
        if !originals.is_empty() {
            self.model.uses.push(Use { unit, token, comma: NONE, originals: originals.clone(), first_copy });
        }
        Ok(Shift { originals, first_copy })
    }

    /// For a typedef name or a tag.
    pub(super) fn use_type(&mut self, unit: Option<u32>, token: u32) -> Collected<Shift> {
        let Some(unit) = unit else { return Ok(Shift::default()) };
        self.use_unit(unit, self.model.units[unit as usize].interface.clone(), token)
    }

    pub(super) fn shifted(&mut self, mut shape: Shape, shift: &Shift) -> Collected<Shape> {
        if shift.originals.is_empty() {
            return Ok(shape);
        }
        let mut layers = smallvec::SmallVec::<[Shape; 4]>::new();
        while let Shape::Pointer { to: inner, .. } | Shape::Array { of: inner } = shape {
            layers.push(shape);
            shape = self.shapes.get(inner);
        }
        if let Shape::Record { first, .. } = &mut shape {
            *first = shift.slot(*first);
        }
        while let Some(layer) = layers.pop() {
            let inner = self.shapes.add(shape)?;
            shape = match layer {
                Shape::Pointer { slot, .. } => Shape::Pointer { to: inner, slot: shift.slot(slot) },
                Shape::Array { .. } => Shape::Array { of: inner },
                other => other,
            };
        }
        Ok(shape)
    }
}
