//! Makes slots, and copies those of a unit for each use of it.

use std::ops::Range;

use super::shape::{Qualified, Shape, Shift};
use super::{Collected, Collector, NONE, Role, Slot, Space, Spelling, Unit};
use crate::repair::rules::address_spaces::model::Use;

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
