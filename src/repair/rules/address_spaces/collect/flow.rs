//! Turns conversions between shapes into flows between slots, and pins what flows cannot describe: a pinned
//! slot keeps the space that it is declared with.

use std::ops::Range;

use super::shape::Qualified;
use super::{Collected, Collector, NONE, Role, Shape, Slot, Space};
use crate::repair::rules::address_spaces::model::{Flow, FlowKind};
use crate::repair::tree::Type;

impl Collector<'_> {
    pub(super) fn convert(&mut self, from: Shape, to: Shape, kind: FlowKind) -> Collected<()> {
        match (from, to) {
            (
                Shape::Pointer { to: from_pointee, slot: from },
                Shape::Pointer { to: to_pointee, slot: to },
            ) => {
                self.add_flow(from, to, kind)?;
                let must_match = matches!(kind, FlowKind::Assign | FlowKind::Exact);
                self.match_pointees(self.shapes.get(from_pointee), self.shapes.get(to_pointee), must_match)
            }
            (Shape::Record { .. }, Shape::Record { .. }) => self.match_pointees(from, to, true),
            // Older compilers only warn of these.
            (Shape::Pointer { .. }, Shape::Scalar) | (Shape::Scalar, Shape::Pointer { .. })
                if kind == FlowKind::Assign =>
            {
                self.reinterpret(from, to)
            }
            _ => Ok(()),
        }
    }

    /// Inner levels must agree in an assignment. A cast may make them differ, but must not do so only because
    /// we changed one side.
    fn match_pointees(&mut self, mut from: Shape, mut to: Shape, must_match: bool) -> Collected<()> {
        loop {
            match (self.shapes.without_arrays(from), self.shapes.without_arrays(to)) {
                (Shape::Scalar, Shape::Scalar) => return Ok(()),
                (Shape::Pointer { to: next_from, slot: a }, Shape::Pointer { to: next_to, slot: b })
                    if must_match || self.model.slot(a).declared == self.model.slot(b).declared =>
                {
                    self.add_flow(a, b, FlowKind::Exact)?;
                    (from, to) = (self.shapes.get(next_from), self.shapes.get(next_to));
                }
                (Shape::Record { id, first: a }, Shape::Record { id: other, first: b }) if id == other => {
                    let mut pairs = self.record_slots(id, a).zip(self.record_slots(id, b));
                    return pairs.try_for_each(|(a, b)| self.add_flow(a, b, FlowKind::Exact));
                }
                _ => return self.pin(from).and_then(|()| self.pin(to)),
            }
        }
    }

    pub(super) fn add_flow(&mut self, from: u32, to: u32, kind: FlowKind) -> Collected<()> {
        let (source, target) = (*self.model.slot(from), *self.model.slot(to));
        let allows_writes = |slot: Slot| !slot.is_const && slot.declared != Space::Constant;
        self.slot_mut(from).stays_mutable |= match kind {
            FlowKind::Assign => allows_writes(target),
            FlowKind::Exact => allows_writes(target) || allows_writes(source),
            _ => false,
        };
        if from != to && target.role != Role::Ignored && source.role != Role::Ignored {
            self.model.flows.push(Flow { from, to, kind, token: self.at });
        }
        self.spend(1)
    }

    /// Gives the shape of the cast's result. `written` is its type.
    pub(super) fn cast(&mut self, from: Shape, to: Shape, written: Type) -> Collected<Shape> {
        match (from, to) {
            (Shape::Pointer { .. }, Shape::Pointer { .. }) | (Shape::Record { .. }, _) => {
                self.convert(from, to, FlowKind::Cast)?;
            }
            (Shape::Null, Shape::Pointer { slot, .. }) => {
                // `(void *)0` is still a null pointer constant, which fits every space.
                if self.model.slot(slot).declared == self.tree.default_space()
                    && self.may_point_to_void(written)
                {
                    return Ok(Shape::Null);
                }
                self.mark_null(slot);
            }
            (Shape::Null, Shape::Scalar) => return Ok(Shape::Null),
            _ => self.reinterpret(from, to)?,
        }
        Ok(to)
    }

    /// HandleMap an address that becomes, or comes from, an integer or something unknown.
    pub(super) fn reinterpret(&mut self, from: Shape, to: Shape) -> Collected<()> {
        match (from, to) {
            (_, Shape::Pointer { slot, .. }) => {
                let declared = self.model.slot(slot).declared;
                self.made_from_integers[declared as usize] = true;
                self.slot_mut(slot).is_doubtful = !matches!(declared, Space::Global | Space::Local);
                self.pin(to)
            }
            (Shape::Pointer { to: pointee, slot }, _) => {
                self.made_integers.push(slot);
                self.pin(self.shapes.get(pointee))
            }
            _ => Ok(()),
        }
    }

    pub(super) fn mark_null(&mut self, slot: u32) {
        if self.model.slot(slot).role == Role::Free {
            self.slot_mut(slot).role = Role::Null;
        }
    }

    fn may_point_to_void(&self, pointer: Type) -> bool {
        !matches!(pointer, Type::Pointer { to, .. } if self.tree[to] != Type::Void)
    }

    /// An address that goes through an integer and back would come back in its old space, with no complaint
    /// from the compiler.
    pub(super) fn pin_laundered_pointers(&mut self) {
        for slot in std::mem::take(&mut self.made_integers) {
            if self.made_from_integers[self.model.slot(slot).declared as usize] {
                self.pin_slots(slot..slot + 1);
            }
        }
    }

    pub(super) fn pin_slots(&mut self, slots: Range<u32>) {
        for slot in &mut self.model.slots[slots.start as usize..slots.end as usize] {
            if slot.role != Role::Ignored {
                slot.role = Role::Fixed;
            }
        }
    }

    /// Pins the space that an object lies in.
    pub(super) fn pin_place(&mut self, object: Qualified) {
        if object.space != NONE {
            self.pin_slots(object.space..object.space + 1);
        }
    }

    /// Pins every slot that can be reached from a shape.
    pub(super) fn pin(&mut self, shape: Shape) -> Collected<()> {
        let (mut next, mut waiting) = (Some(shape), Vec::new());
        while let Some(shape) = next.take().or_else(|| waiting.pop()) {
            match self.shapes.without_arrays(shape) {
                Shape::Pointer { to, slot } => {
                    self.spend(1)?;
                    self.pin_slots(slot..slot + 1);
                    next = Some(self.shapes.get(to));
                }
                Shape::Record { id, first } => self.members_to_pin(id, first, &mut waiting)?,
                _ => {}
            }
        }
        Ok(())
    }
}
