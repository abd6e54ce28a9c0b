//! Structs and unions.

use std::ops::Range;

use super::shape::Shift;
use super::{Collected, Collector, NONE, Shape, Value};
use crate::repair::tree::{DeclaratorId, RecordId};

impl Collector<'_> {
    pub(super) fn record(&mut self, id: RecordId, tag: Option<u32>, has_body: bool) -> Collected<Shape> {
        if has_body {
            self.definitions += u32::from(tag.is_some());
            return self.record_body(id);
        }
        let record = &mut self.records[id.index()];
        if !record.is_complete {
            record.is_used_early = true;
            return Ok(Shape::Record { id, first: NONE });
        }
        let (unit, first) = (record.unit, record.slots.start);
        Ok(Shape::Record { id, first: self.use_type(unit, tag.unwrap_or(NONE))?.slot(first) })
    }

    fn record_body(&mut self, id: RecordId) -> Collected<Shape> {
        let (node, first) = (&self.tree[id], self.slot_count());
        node.declarations.iter().try_for_each(|&member| self.declaration(member))?;
        let end = self.slot_count();
        let record = &mut self.records[id.index()];
        (record.slots, record.is_complete) = (first..end, true);
        let shape = Shape::Record { id, first };
        // The members of a union can be read as each other with no complaint from the compiler.
        if std::mem::take(&mut record.is_pinned) || node.is_union {
            self.pin(shape)?;
        }
        Ok(shape)
    }

    pub(super) fn add_member(&mut self, id: RecordId, member: DeclaratorId, shape: Shape) {
        self.records[id.index()].holds_pointers |= self.holds_pointers(shape);
        self.objects[member.index()] = Value::of(shape);
    }

    pub(super) fn holds_pointers(&self, shape: Shape) -> bool {
        match self.shapes.without_arrays(shape) {
            Shape::Record { id, .. } => self.records[id.index()].holds_pointers,
            other => matches!(other, Shape::Pointer { .. }),
        }
    }

    /// The shape that a member has in one use of its record.
    pub(super) fn member(&mut self, of: Shape, member: DeclaratorId) -> Collected<Shape> {
        let Shape::Record { id, first } = of else { return Ok(Shape::Unknown) };
        let declared = self.objects[member.index()].shape;
        let (originals, first_copy) =
            (self.records[id.index()].slots.clone(), self.record_slots(id, first).start);
        if originals.start == first_copy {
            Ok(declared)
        } else {
            self.shifted(declared, &Shift { originals, first_copy })
        }
    }

    pub(super) fn record_slots(&self, id: RecordId, first: u32) -> Range<u32> {
        let slots = self.records[id.index()].slots.clone();
        if first == NONE { slots } else { first..first + slots.len() as u32 }
    }

    pub(super) fn members_to_pin(
        &mut self,
        id: RecordId,
        first: u32,
        waiting: &mut Vec<Shape>,
    ) -> Collected<()> {
        let slots = self.record_slots(id, first);
        let record = &mut self.records[id.index()];
        let is_original = slots.is_empty() || slots == record.slots;
        if is_original && std::mem::replace(&mut record.is_pinned, true) || !record.holds_pointers {
            return Ok(());
        }
        for &member in &self.tree[id].members {
            self.spend(1)?;
            waiting.push(self.member(Shape::Record { id, first }, member)?);
        }
        Ok(())
    }
}
