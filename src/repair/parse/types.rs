//! Types, as far as they hold address spaces, and their copying for each use of a unit.

use std::ops::Range;

use super::{Limit, NONE, Parsed, Parser, Role, Slot, Space, Spelling, Unit};
use crate::repair::model::Use;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
    /// Also vectors, `void`, images and samplers.
    Scalar,
    /// Anything at all: it comes from a built-in function, or from a name that was never declared.
    Unknown,
    /// A null pointer constant.
    Null,
    Pointer {
        to: TypeId,
        slot: u32,
    },
    /// `length` is 0 unless it is written as a number.
    Array {
        of: TypeId,
        length: u32,
    },
    /// `first` starts this use's copy of the record's slots; it is `NONE` for the record's own.
    Record {
        id: u32,
        first: u32,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TypeId(u32);

/// Each type with its depth.
pub struct Types(Vec<(Type, u8)>);

impl Default for Types {
    fn default() -> Self {
        Self(vec![(Type::Scalar, 0)])
    }
}

impl Types {
    pub fn add(&mut self, ty: Type) -> Parsed<TypeId> {
        let depth = match ty {
            Type::Scalar => return Ok(TypeId(0)),
            Type::Pointer { to: inner, .. } | Type::Array { of: inner, .. } => self.0[inner.0 as usize].1 + 1,
            _ => 0,
        };
        Limit::Nesting.check(depth.into())?;
        Limit::Pointers.check(self.0.len())?;
        self.0.push((ty, depth));
        Ok(TypeId(self.0.len() as u32 - 1))
    }

    pub fn get(&self, id: TypeId) -> Type {
        self.0[id.0 as usize].0
    }

    pub fn without_arrays(&self, mut ty: Type) -> Type {
        while let Type::Array { of, .. } = ty {
            ty = self.get(of);
        }
        ty
    }
}

/// An expression's type and, for an lvalue, the slot of the space that it lies in.
#[derive(Clone, Copy)]
pub struct Value {
    pub ty: Type,
    pub place: u32,
}

impl Value {
    pub const SCALAR: Self = Self::of(Type::Scalar);
    pub const UNKNOWN: Self = Self::of(Type::Unknown);

    pub const fn of(ty: Type) -> Self {
        Self { ty, place: NONE }
    }

    pub const fn in_space(ty: Type, space: Space) -> Self {
        Self { ty, place: space as u32 }
    }

    /// As an operand: an array becomes a pointer.
    pub fn decayed(self) -> Type {
        match self.ty {
            Type::Array { .. } if self.place == NONE => Type::Unknown,
            Type::Array { of, .. } => Type::Pointer { to: of, slot: self.place },
            ty => ty,
        }
    }
}

/// A type as it is being declared.
#[derive(Clone, Copy)]
pub struct Qualified {
    pub ty: Type,
    /// The slot of its address-space qualifier, if it has one.
    pub space: u32,
    /// The token that such a qualifier would go before.
    pub anchor: u32,
    pub is_const: bool,
    /// It has a word that we do not know, which may hide a qualifier.
    pub is_opaque: bool,
}

impl Qualified {
    pub fn plain(ty: Type, anchor: u32) -> Self {
        Self { ty, space: NONE, anchor, is_const: false, is_opaque: false }
    }
}

/// What a typedef name stands for.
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

impl Parser<'_> {
    pub(super) fn add_slot(&mut self, slot: Slot) -> Parsed<u32> {
        self.spend(1)?;
        self.model.slots.push(slot);
        Ok(self.model.slots.len() as u32 - 1)
    }

    pub(super) fn slot_mut(&mut self, slot: u32) -> &mut Slot {
        &mut self.model.slots[slot as usize]
    }

    /// What an unqualified pointer points to.
    pub(super) fn default_space(&self) -> Space {
        if self.dialect.has_generic { Space::Generic } else { Space::Private }
    }

    /// `declared` is the space that it has if `pointee` names none.
    pub(super) fn pointer_to(&mut self, pointee: Qualified, declared: Space) -> Parsed<Type> {
        let mut slot = pointee.space;
        if slot == NONE {
            let role = if self.dialect.repair_unqualified && !pointee.is_opaque {
                Role::Free
            } else {
                Role::Ignored
            };
            let spelling = Spelling::Absent(pointee.anchor);
            slot =
                self.add_slot(Slot { is_const: pointee.is_const, ..Slot::new(declared, role, spelling) })?;
        }
        Ok(Type::Pointer { to: self.types.add(pointee.ty)?, slot })
    }

    pub(super) fn add_unit(&mut self, interface: Range<u32>) -> u32 {
        self.model.units.push(Unit { interface, is_exported: false });
        self.model.units.len() as u32 - 1
    }

    /// Records a use of a unit by the name at `token`, with fresh copies of `originals`.
    pub(super) fn use_unit(&mut self, unit: u32, originals: Range<u32>, token: u32) -> Parsed<Shift> {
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
    pub(super) fn use_type(&mut self, unit: Option<u32>, token: u32) -> Parsed<Shift> {
        let Some(unit) = unit else { return Ok(Shift::default()) };
        self.use_unit(unit, self.model.units[unit as usize].interface.clone(), token)
    }

    pub(super) fn shifted(&mut self, mut ty: Type, shift: &Shift) -> Parsed<Type> {
        if shift.originals.is_empty() {
            return Ok(ty);
        }
        let mut layers = smallvec::SmallVec::<[Type; 4]>::new();
        while let Type::Pointer { to: inner, .. } | Type::Array { of: inner, .. } = ty {
            layers.push(ty);
            ty = self.types.get(inner);
        }
        if let Type::Record { first, .. } = &mut ty {
            *first = shift.slot(*first);
        }
        while let Some(layer) = layers.pop() {
            let inner = self.types.add(ty)?;
            ty = match layer {
                Type::Pointer { slot, .. } => Type::Pointer { to: inner, slot: shift.slot(slot) },
                Type::Array { length, .. } => Type::Array { of: inner, length },
                other => other,
            };
        }
        Ok(ty)
    }
}
