//! Turns conversions between types into flows between slots, and pins what flows cannot describe: a pinned
//! slot keeps the space that it is declared with.

use std::ops::Range;

use super::types::Qualified;
use super::{Kind, NONE, Parsed, Parser, Role, Slot, Space, Type, Word};
use crate::repair::model::{Flow, FlowKind};

impl Parser<'_> {
    pub(super) fn convert(&mut self, from: Type, to: Type, kind: FlowKind) -> Parsed<()> {
        match (from, to) {
            (Type::Pointer { to: from_pointee, slot: from }, Type::Pointer { to: to_pointee, slot: to }) => {
                self.add_flow(from, to, kind)?;
                let must_match = matches!(kind, FlowKind::Assign | FlowKind::Exact);
                self.match_pointees(self.types.get(from_pointee), self.types.get(to_pointee), must_match)
            }
            (Type::Record { .. }, Type::Record { .. }) => self.match_pointees(from, to, true),
            // Older compilers only warn of these.
            (Type::Pointer { .. }, Type::Scalar) | (Type::Scalar, Type::Pointer { .. })
                if kind == FlowKind::Assign =>
            {
                self.reinterpret(from, to)
            }
            _ => Ok(()),
        }
    }

    /// Inner levels must agree in an assignment. A cast may make them differ, but must not do so only because
    /// we changed one side.
    fn match_pointees(&mut self, mut from: Type, mut to: Type, must_match: bool) -> Parsed<()> {
        loop {
            match (self.types.without_arrays(from), self.types.without_arrays(to)) {
                (Type::Scalar, Type::Scalar) => return Ok(()),
                (Type::Pointer { to: next_from, slot: a }, Type::Pointer { to: next_to, slot: b })
                    if must_match || self.model.slot(a).declared == self.model.slot(b).declared =>
                {
                    self.add_flow(a, b, FlowKind::Exact)?;
                    (from, to) = (self.types.get(next_from), self.types.get(next_to));
                }
                (Type::Record { id, first: a }, Type::Record { id: other, first: b }) if id == other => {
                    let mut pairs = self.record_slots(id, a).zip(self.record_slots(id, b));
                    return pairs.try_for_each(|(a, b)| self.add_flow(a, b, FlowKind::Exact));
                }
                _ => return self.pin(from).and_then(|()| self.pin(to)),
            }
        }
    }

    pub(super) fn add_flow(&mut self, from: u32, to: u32, kind: FlowKind) -> Parsed<()> {
        let (source, target) = (*self.model.slot(from), *self.model.slot(to));
        let allows_writes = |slot: Slot| !slot.is_const && slot.declared != Space::Constant;
        self.slot_mut(from).stays_mutable |= match kind {
            FlowKind::Assign => allows_writes(target),
            FlowKind::Exact => allows_writes(target) || allows_writes(source),
            _ => false,
        };
        if from != to && target.role != Role::Ignored && source.role != Role::Ignored {
            self.model.flows.push(Flow { from, to, kind, token: self.at.saturating_sub(1) });
        }
        self.spend(1)
    }

    /// Gives the type of the cast's result. `written` is the tokens of the type name.
    pub(super) fn cast(&mut self, from: Type, to: Type, written: Range<u32>) -> Parsed<Type> {
        match (from, to) {
            (Type::Pointer { .. }, Type::Pointer { .. }) | (Type::Record { .. }, _) => {
                self.convert(from, to, FlowKind::Cast)?;
            }
            (Type::Null, Type::Pointer { slot, .. }) => {
                // `(void *)0` is still a null pointer constant, which fits every space.
                if self.model.slot(slot).declared == self.default_space() && self.may_be_void(written) {
                    return Ok(Type::Null);
                }
                self.mark_null(slot);
            }
            (Type::Null, Type::Scalar) => return Ok(Type::Null),
            _ => self.reinterpret(from, to)?,
        }
        Ok(to)
    }

    /// HandleMap an address that becomes, or comes from, an integer or something unknown.
    pub(super) fn reinterpret(&mut self, from: Type, to: Type) -> Parsed<()> {
        match (from, to) {
            (_, Type::Pointer { slot, .. }) => {
                let declared = self.model.slot(slot).declared;
                self.made_from_integers[declared as usize] = true;
                self.slot_mut(slot).is_doubtful = !matches!(declared, Space::Global | Space::Local);
                self.pin(to)
            }
            (Type::Pointer { to: pointee, slot }, _) => {
                self.made_integers.push(slot);
                self.pin(self.types.get(pointee))
            }
            _ => Ok(()),
        }
    }

    pub(super) fn mark_null(&mut self, slot: u32) {
        if self.model.slot(slot).role == Role::Free {
            self.slot_mut(slot).role = Role::Null;
        }
    }

    fn may_be_void(&self, mut type_name: Range<u32>) -> bool {
        type_name.all(|index| match self.token(index).kind {
            Kind::Word(Word::Scalar) => self.symbols.text(self.token(index).sym) == b"void",
            kind => !matches!(kind, Kind::Word(Word::BuiltinType | Word::Struct | Word::Union)),
        })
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

    /// Pins every slot that can be reached from a type.
    pub(super) fn pin(&mut self, ty: Type) -> Parsed<()> {
        let (mut next, mut waiting) = (Some(ty), Vec::new());
        while let Some(ty) = next.take().or_else(|| waiting.pop()) {
            match self.types.without_arrays(ty) {
                Type::Pointer { to, slot } => {
                    self.spend(1)?;
                    self.pin_slots(slot..slot + 1);
                    next = Some(self.types.get(to));
                }
                Type::Record { id, first } => self.members_to_pin(id, first, &mut waiting)?,
                _ => {}
            }
        }
        Ok(())
    }
}
