//! Declarations of variables, members and typedefs.

use super::declarator::Declarator;
use super::specifiers::Specifiers;
use super::{Alias, Attributes, Binding, Mark, NONE, Parsed, Parser, Part, Space, Spelling, Type, Value};
use crate::repair::model::{DeclaratorList, FlowKind, Sharing};

/// Longer specifiers are not read again for each declarator, which keeps the time linear.
const MAX_REPEATED_TOKENS: u32 = 64;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Context {
    Program,
    Block,
    ForHead,
    Member(u32),
}

/// A declaration that is being read.
pub struct Declaration {
    pub context: Context,
    pub start: Mark,
    pub specifiers: Specifiers,
    /// Where the specifiers end.
    declarators: Mark,
    definitions_before: u32,
    commas: Vec<u32>,
    /// The first declarator's slot in the specifiers.
    first_base: u32,
}

impl Declaration {
    pub fn is_first_declarator(&self) -> bool {
        self.commas.is_empty()
    }

    pub fn is_local(&self) -> bool {
        self.context == Context::Block && !self.specifiers.is_static && !self.specifiers.is_extern
    }

    fn can_repeat_specifiers(&self) -> bool {
        !self.specifiers.has_body && self.declarators.token - self.start.token <= MAX_REPEATED_TOKENS
    }
}

impl Parser<'_> {
    pub(super) fn declaration(&mut self, context: Context) -> Parsed<()> {
        self.enter()?;
        let mut declaration = self.begin_declaration(context)?;
        if self.eat(b';') {
            self.declare_nothing(&declaration)?;
            return self.leave(());
        }
        let mut start = declaration.start;
        loop {
            let declarator = self.declarator(declaration.specifiers.base)?;
            self.note_declarator(&mut declaration, &declarator, start)?;
            if declarator.parameters.is_none() {
                self.declare(&declaration, &declarator)?;
            } else if self.function(&declaration, declarator, start)? {
                return self.leave(());
            }
            if !self.peek().is(b',') {
                break;
            }
            start = self.mark();
            self.next_declarator(&mut declaration)?;
        }
        self.end_declaration(declaration)?;
        self.leave(())
    }

    fn begin_declaration(&mut self, context: Context) -> Parsed<Declaration> {
        self.attributes = Attributes::default();
        let (start, definitions_before) = (self.mark(), self.definitions);
        let specifiers = self.specifiers()?;
        let (declarators, commas) = (self.mark(), Vec::new());
        Ok(Declaration {
            context,
            start,
            specifiers,
            declarators,
            definitions_before,
            commas,
            first_base: NONE,
        })
    }

    /// Each declarator gets its own slots for the specifiers, so that the declaration can be split.
    fn next_declarator(&mut self, declaration: &mut Declaration) -> Parsed<()> {
        let comma = self.at;
        declaration.commas.push(comma);
        if declaration.declarators.slots > declaration.start.slots && declaration.can_repeat_specifiers() {
            self.at = declaration.start.token;
            let repeated = self.specifiers();
            self.at = comma;
            declaration.specifiers = repeated?;
        }
        self.expect(b',')?;
        self.skip_attributes()
    }

    /// Ties what a declarator takes from shared specifiers to the comma before it.
    fn note_declarator(
        &mut self,
        declaration: &mut Declaration,
        declarator: &Declarator,
        start: Mark,
    ) -> Parsed<()> {
        self.name_slots(start.slots as usize, declarator.name);
        let comma = declaration.commas.last().copied().unwrap_or(NONE);
        if comma == NONE && !self.peek().is(b',') {
            return Ok(());
        }
        let specifiers_end = declaration.declarators.token;
        let mut base = NONE;
        for index in start.slots..self.mark().slots {
            let slot = self.slot_mut(index);
            // One that has a comma already is a member's, of a struct that the specifiers define.
            if slot.token() < specifiers_end && slot.comma == NONE {
                (slot.comma, base) = (comma, index);
                if slot.spelling == Spelling::Absent(declaration.start.token)
                    && !declaration.can_repeat_specifiers()
                {
                    self.pin_slots(index..index + 1);
                }
            }
        }
        for used in &mut self.model.uses[start.uses as usize..] {
            if used.token < specifiers_end && used.comma == NONE {
                used.comma = comma;
            }
        }
        if comma == NONE {
            declaration.first_base = base;
        } else if declaration.context == Context::ForHead && base != NONE && declaration.first_base != NONE {
            let agree = self.model.slot(base).declared == self.model.slot(declaration.first_base).declared;
            return if agree { self.add_flow(declaration.first_base, base, FlowKind::Exact) } else { Ok(()) };
        }
        Ok(())
    }

    fn end_declaration(&mut self, declaration: Declaration) -> Parsed<()> {
        let has_slots = self.mark().slots > declaration.start.slots;
        if has_slots && !declaration.is_first_declarator() && declaration.can_repeat_specifiers() {
            self.model.lists.push(DeclaratorList {
                specifiers: declaration.start.token..declaration.declarators.token,
                commas: declaration.commas,
                sharing: if declaration.context == Context::ForHead {
                    Sharing::ForHead
                } else {
                    Sharing::Declarators
                },
            });
        }
        self.expect(b';')
    }

    fn declare(&mut self, declaration: &Declaration, declarator: &Declarator) -> Parsed<()> {
        if declarator.name == NONE {
            return Err(self.not_understood());
        }
        if declaration.specifiers.is_typedef {
            self.declare_alias(declaration, declarator);
            return Ok(());
        }
        self.pin_place(declarator.qualified);
        match declaration.context {
            Context::Member(record) => self.add_member(record, declarator.name, declarator.qualified.ty),
            _ => self.declare_variable(declaration, declarator),
        }
    }

    fn declare_variable(&mut self, declaration: &Declaration, declarator: &Declarator) -> Parsed<()> {
        let Specifiers { is_static, is_extern, is_deduced, .. } = declaration.specifiers;
        let is_program_data = declaration.context == Context::Program || is_static || is_extern;
        let qualified = declarator.qualified;
        let place = match qualified.space {
            NONE if qualified.is_opaque => NONE,
            NONE if is_program_data => Space::Global as u32,
            NONE => Space::Private as u32,
            slot => slot,
        };
        if is_program_data {
            self.has_state |=
                is_static && (place == NONE || self.model.slot(place).declared != Space::Constant);
            self.pin(qualified.ty)?;
        }
        let binding = self.track_variable(declaration, declarator.name, Value { ty: qualified.ty, place });
        self.bind(declarator.name, binding);
        if self.eat(b'=') {
            let found = self.initializer(qualified.ty)?;
            if is_deduced && qualified.ty == Type::Unknown {
                let ty = if found == Type::Null { Type::Scalar } else { found };
                self.bind(declarator.name, Binding::Value(Value { ty, place }));
            }
        }
        Ok(())
    }

    fn declare_alias(&mut self, declaration: &Declaration, declarator: &Declarator) {
        let is_alone = declaration.is_first_declarator() && self.peek().is(b';');
        let unit = if is_alone { self.type_unit(declaration, declarator.name, self.at + 1) } else { None };
        self.aliases.push(Alias { qualified: declarator.qualified, unit });
        self.bind(declarator.name, Binding::Alias(self.aliases.len() as u32 - 1));
    }

    /// A declaration with no declarator defines a tag, or is an anonymous member.
    fn declare_nothing(&mut self, declaration: &Declaration) -> Parsed<()> {
        match (declaration.context, declaration.specifiers.base.ty) {
            _ if !declaration.specifiers.has_body => {}
            (Context::Member(record), ty) => self.add_member(record, NONE, ty)?,
            _ => drop(self.type_unit(declaration, NONE, self.at)),
        }
        Ok(())
    }

    /// Makes a unit of a typedef or struct that ends before the token `end`, if a copy of it would be valid.
    fn type_unit(&mut self, declaration: &Declaration, alias: u32, end: u32) -> Option<u32> {
        let (start, end) = (declaration.start, Mark { token: end, ..self.mark() });
        let interface = start.slots..end.slots;
        let record = match declaration.specifiers.base.ty {
            _ if !declaration.specifiers.has_body => None,
            Type::Record { id, .. } if self.records[id as usize].can_be_cloned(&interface) => {
                Some(id as usize)
            }
            _ => return None,
        };
        let tag = record.map_or(NONE, |record| self.records[record].tag);
        let names: Vec<u32> = [tag, alias].into_iter().filter(|&name| name != NONE).collect();
        let defines_more = self.definitions - declaration.definitions_before > u32::from(tag != NONE);
        if interface.is_empty() || names.is_empty() || defines_more {
            return None;
        }
        let unit = self.add_unit(interface);
        self.model.parts.push(Part { unit, start, end, names, ..Part::default() });
        if let Some(record) = record {
            self.records[record].unit = Some(unit);
        }
        Some(unit)
    }
}
