//! Declarations of variables, members and typedefs.

use super::shape::Qualified;
use super::{Alias, Collected, Collector, Mark, NONE, Part, Shape, Space, Spelling, Value};
use crate::repair::rules::address_spaces::model::{DeclaratorList, FlowKind, Sharing};
use crate::repair::tree::{Base, Context, Declaration, DeclarationId, DeclaratorId};

/// Longer specifiers are not walked again for each declarator, which keeps the time linear.
const MAX_REPEATED_TOKENS: usize = 64;

/// A declaration that is being walked.
struct Walk<'a> {
    node: &'a Declaration,
    start: Mark,
    base: Qualified,
    has_shared_slots: bool,
    definitions_before: u32,
    commas: Vec<u32>,
    /// The first declarator's slot in the specifiers.
    first_base: u32,
}

impl Walk<'_> {
    fn can_repeat_specifiers(&self) -> bool {
        let specifiers = &self.node.specifiers;
        !specifiers.base.has_body() && specifiers.span.tokens().len() <= MAX_REPEATED_TOKENS
    }
}

impl Collector<'_> {
    pub(super) fn declaration(&mut self, id: DeclarationId) -> Collected<()> {
        let (tree, node) = (self.tree, &self.tree[id]);
        let (start, definitions_before) = (self.mark(node.span.start), self.definitions);
        let base = self.specifiers(&node.specifiers)?;
        let has_shared_slots = self.slot_count() > start.slots;
        let mut walk = Walk {
            node,
            start,
            base,
            has_shared_slots,
            definitions_before,
            commas: Vec::new(),
            first_base: NONE,
        };
        for (position, &declarator) in tree[node.declarators].iter().enumerate() {
            let start = if position == 0 { start } else { self.after_comma(&mut walk, declarator)? };
            let qualified = self.declarator(declarator, walk.base)?;
            self.name_slots(start.slots, tree[declarator].name.unwrap_or(NONE));
            if node.declarators.len() > 1 {
                self.tie_to_comma(&mut walk, start)?;
            }
            self.declare(&walk, declarator, qualified, start)?;
        }
        self.end_declaration(walk);
        Ok(())
    }

    /// Each declarator gets its own slots for the specifiers, so that the declaration can be split.
    fn after_comma(&mut self, walk: &mut Walk, declarator: DeclaratorId) -> Collected<Mark> {
        let comma = self.mark(self.tree[declarator].span.start - 1);
        walk.commas.push(comma.token);
        if walk.has_shared_slots && walk.can_repeat_specifiers() {
            walk.base = self.specifiers(&walk.node.specifiers)?;
        }
        Ok(comma)
    }

    /// Ties what a declarator takes from shared specifiers to the comma before it.
    fn tie_to_comma(&mut self, walk: &mut Walk, start: Mark) -> Collected<()> {
        let (comma, specifiers) = (walk.commas.last().copied().unwrap_or(NONE), walk.node.specifiers.span);
        let mut base = NONE;
        for index in start.slots..self.slot_count() {
            let slot = self.slot_mut(index);
            // One that has a comma already is a member's, of a struct that the specifiers define.
            if slot.token() < specifiers.end && slot.comma == NONE {
                (slot.comma, base) = (comma, index);
                if slot.spelling == Spelling::Absent(specifiers.start) && !walk.can_repeat_specifiers() {
                    self.pin_slots(index..index + 1);
                }
            }
        }
        for used in &mut self.model.uses[start.uses as usize..] {
            if used.token < specifiers.end && used.comma == NONE {
                used.comma = comma;
            }
        }
        if comma == NONE {
            walk.first_base = base;
        } else if walk.node.context == Context::ForHead
            && base != NONE
            && walk.first_base != NONE
            && self.model.slot(base).declared == self.model.slot(walk.first_base).declared
        {
            self.at = comma;
            self.add_flow(walk.first_base, base, FlowKind::Exact)?;
        }
        Ok(())
    }

    fn end_declaration(&mut self, walk: Walk) {
        if walk.node.declarators.is_empty() && !matches!(walk.node.context, Context::Member(_)) {
            self.type_unit(&walk, None);
        }
        if self.slot_count() > walk.start.slots && !walk.commas.is_empty() && walk.can_repeat_specifiers() {
            let sharing =
                if walk.node.context == Context::ForHead { Sharing::ForHead } else { Sharing::Declarators };
            let specifiers = walk.node.specifiers.span.tokens();
            self.model.lists.push(DeclaratorList { specifiers, commas: walk.commas, sharing });
        }
    }

    fn declare(&mut self, walk: &Walk, id: DeclaratorId, qualified: Qualified, start: Mark) -> Collected<()> {
        let declarator = &self.tree[id];
        if walk.node.specifiers.is_typedef {
            let unit =
                if walk.node.declarators.len() == 1 { self.type_unit(walk, declarator.name) } else { None };
            self.aliases.insert(id, Alias { qualified, unit });
            return Ok(());
        }
        self.pin_place(qualified);
        match (declarator.function, walk.node.context) {
            (Some(function), _) => self.function(function, id, qualified.shape, start, walk.base.is_opaque),
            (None, Context::Member(record)) => {
                self.add_member(record, id, qualified.shape);
                Ok(())
            }
            (None, _) => self.declare_variable(walk.node, id, qualified),
        }
    }

    fn declare_variable(
        &mut self,
        node: &Declaration,
        id: DeclaratorId,
        qualified: Qualified,
    ) -> Collected<()> {
        let is_program_data = self.tree.is_program_data(id);
        let place = match qualified.space {
            NONE if qualified.is_opaque => NONE,
            NONE if is_program_data => Space::Global as u32,
            NONE => Space::Private as u32,
            slot => slot,
        };
        if is_program_data {
            let may_change = place == NONE || self.model.slot(place).declared != Space::Constant;
            self.has_state |= node.specifiers.is_static && may_change;
            self.pin(qualified.shape)?;
        }
        self.objects[id.index()] = Value { shape: qualified.shape, place };
        self.track_variable(id);
        if let Some(initializer) = self.tree[id].initializer {
            let found = self.initialize(initializer, qualified.shape)?;
            if matches!(node.specifiers.base, Base::Deduced) && qualified.shape == Shape::Unknown {
                self.objects[id.index()].shape = if found == Shape::Null { Shape::Scalar } else { found };
            }
        }
        Ok(())
    }

    /// Makes a unit of a typedef or struct, if a copy of it would be valid.
    fn type_unit(&mut self, walk: &Walk, alias: Option<u32>) -> Option<u32> {
        let (start, end) = (walk.start, self.mark(walk.node.span.end));
        let interface = start.slots..end.slots;
        let (record, tag) = match walk.node.specifiers.base {
            base if !base.has_body() => (None, None),
            Base::Record { record, tag, .. } if self.records[record.index()].can_be_cloned(&interface) => {
                (Some(record), tag)
            }
            _ => return None,
        };
        let names: Vec<u32> = [tag, alias].into_iter().flatten().collect();
        let defines_more = self.definitions - walk.definitions_before > u32::from(tag.is_some());
        if interface.is_empty() || names.is_empty() || defines_more {
            return None;
        }
        let unit = self.add_unit(interface);
        self.model.parts.push(Part { unit, start, end, names, ..Part::default() });
        if let Some(record) = record {
            self.records[record.index()].unit = Some(unit);
        }
        Some(unit)
    }
}
