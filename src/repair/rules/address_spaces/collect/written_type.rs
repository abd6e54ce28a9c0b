//! Gives slots to the address spaces that specifiers and declarators write, or leave out.

use super::shape::Qualified;
use super::{Collected, Collector, NONE, Role, Shape, Slot, Space, Spelling, Value};
use crate::repair::token::{Kind, Word};
use crate::repair::tree::{Base, DeclarationId, DeclaratorId, QualifierWords, Specifiers, Step};

impl Collector<'_> {
    pub(super) fn specifiers(&mut self, specifiers: &Specifiers) -> Collected<Qualified> {
        let mut found = Qualified::plain(Shape::Unknown, specifiers.span.start);
        match specifiers.base {
            Base::Builtin => found.shape = Shape::Scalar,
            Base::Enum { has_body } => {
                self.definitions += u32::from(has_body);
                found.shape = Shape::Scalar;
            }
            Base::Record { record, tag, has_body } => found.shape = self.record(record, tag, has_body)?,
            Base::Typedef { token, declarator } => self.use_alias(declarator, token, &mut found)?,
            Base::TypeOf(operand) => {
                let Value { shape, place } = self.value(operand)?;
                found.shape = if shape == Shape::Null { Shape::Scalar } else { shape };
                found.is_opaque = shape == Shape::Unknown;
                found.space = if place == Space::Private as u32 { NONE } else { place };
            }
            Base::Deduced | Base::Unknown => {}
        }
        self.walk_up_to(specifiers.span.end)?;
        self.qualifiers(specifiers.words, &mut found).map(|()| found)
    }

    fn use_alias(&mut self, declarator: DeclaratorId, token: u32, found: &mut Qualified) -> Collected<()> {
        if let Some(&alias) = self.aliases.get(&declarator) {
            let shift = self.use_type(alias.unit, token)?;
            let (shape, space) =
                (self.shifted(alias.qualified.shape, &shift)?, shift.slot(alias.qualified.space));
            *found = Qualified { shape, space, anchor: found.anchor, ..alias.qualified };
        }
        Ok(())
    }

    fn qualifiers(&mut self, words: QualifierWords, qualified: &mut Qualified) -> Collected<()> {
        qualified.is_opaque |= words.is_opaque;
        for &token in &self.tree[words.tokens] {
            match self.tree.token(token).kind {
                Kind::Word(Word::Const) => qualified.is_const = true,
                Kind::Word(Word::Space(space)) => {
                    // Of two qualifiers, neither can change alone.
                    let role = if qualified.space == NONE { Role::Free } else { Role::Fixed };
                    self.pin_place(*qualified);
                    qualified.space = self.add_slot(Slot::new(space, role, Spelling::Keyword(token)))?;
                }
                _ => {}
            }
        }
        if qualified.is_const && qualified.space != NONE {
            let slot = self.slot_mut(qualified.space);
            slot.is_const |= slot.token() >= qualified.anchor;
        }
        Ok(())
    }

    /// For a function, this gives its result, and leaves its parameters in `objects`.
    pub(super) fn declarator(&mut self, id: DeclaratorId, mut qualified: Qualified) -> Collected<Qualified> {
        let tree = self.tree;
        for step in &tree[tree[id].steps] {
            match *step {
                Step::Pointer(words) => {
                    qualified =
                        Qualified::plain(self.pointer_to(qualified, tree.default_space())?, words.start);
                    self.qualifiers(words, &mut qualified)?;
                }
                Step::Array(_) => qualified.shape = Shape::Array { of: self.shapes.add(qualified.shape)? },
                Step::Function(list) => {
                    tree[list].iter().try_for_each(|&parameter| self.parameter(parameter))?
                }
            }
        }
        self.walk_up_to(tree[id].span.end).map(|()| qualified)
    }

    pub(super) fn lone_declarator(&mut self, id: DeclaratorId) -> Collected<Qualified> {
        let base = self.specifiers(&self.tree[self.tree[id].declaration].specifiers)?;
        self.declarator(id, base)
    }

    pub(super) fn type_name(&mut self, named: DeclarationId) -> Collected<Qualified> {
        self.lone_declarator(self.tree.only_declarator(named))
    }

    fn parameter(&mut self, id: DeclaratorId) -> Collected<()> {
        let (first_slot, qualified) = (self.slot_count(), self.lone_declarator(id)?);
        let shape = if let Shape::Array { of } = qualified.shape {
            // Clang gives the elements their space before the array becomes a pointer, so it is never generic.
            self.pointer_to(Qualified { shape: self.shapes.get(of), ..qualified }, Space::Private)?
        } else {
            self.pin_place(qualified);
            qualified.shape
        };
        if let Shape::Pointer { slot, .. } = shape {
            self.slot_mut(slot).is_parameter = true;
        }
        self.name_slots(first_slot, self.tree[id].name.unwrap_or(NONE));
        self.objects[id.index()] = Value::in_space(shape, Space::Private);
        Ok(())
    }

    /// Gives a name, for messages, to the newest slots that have none.
    pub(super) fn name_slots(&mut self, first: u32, name: u32) {
        for slot in self.model.slots[first as usize..].iter_mut().filter(|slot| slot.name == NONE) {
            slot.name = name;
        }
    }
}
