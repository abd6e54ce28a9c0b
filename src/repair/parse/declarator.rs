//! Declarators: the stars, the name, and the brackets after it.

use super::specifiers::continues_type;
use super::types::Qualified;
use super::{Kind, Limit, NONE, Parsed, Parser, Space, Type, Word};

pub struct Declarator {
    /// The token of the name, if there is one.
    pub name: u32,
    /// For a function, this is its result.
    pub qualified: Qualified,
    /// The name and type of each parameter, for a function.
    pub parameters: Option<Vec<(u32, Type)>>,
}

impl Parser<'_> {
    pub(super) fn type_name(&mut self) -> Parsed<Qualified> {
        let base = self.specifiers()?.base;
        match self.declarator(base)? {
            Declarator { name: NONE, qualified, parameters: None } => Ok(qualified),
            _ => Err(self.not_understood()),
        }
    }

    pub(super) fn declarator(&mut self, base: Qualified) -> Parsed<Declarator> {
        self.enter()?;
        let mut declarator = Declarator { name: NONE, qualified: self.pointers(base)?, parameters: None };
        let inner = self.at + 1;
        let next = self.token(inner);
        let is_nested = self.peek().is(b'(')
            && (next.is(b'*') || next.is(b'(') || next.is_name() && !self.starts_type(inner));
        if is_nested {
            self.skip_parentheses()?;
        } else if self.peek().is_name() {
            declarator.name = self.expect_name()?;
        }
        if self.peek().is(b'(') {
            declarator.parameters = Some(self.parameters()?);
        } else {
            declarator.qualified.ty = self.dimensions(declarator.qualified.ty)?;
        }
        if is_nested {
            declarator = self.nested_declarator(inner, declarator)?;
        }
        self.skip_attributes()?;
        self.leave(declarator)
    }

    /// The part in parentheses applies last, so it is read last.
    fn nested_declarator(&mut self, start: u32, outer: Declarator) -> Parsed<Declarator> {
        let end = std::mem::replace(&mut self.at, start);
        let mut inner = self.declarator(outer.qualified)?;
        let is_function_pointer = outer.parameters.is_some() && self.at != start + 1;
        let is_closed = self.eat(b')');
        self.at = end;
        if is_function_pointer || !is_closed {
            return Err(self.not_understood());
        }
        inner.parameters = inner.parameters.or(outer.parameters);
        Ok(inner)
    }

    fn pointers(&mut self, mut qualified: Qualified) -> Parsed<Qualified> {
        while self.eat(b'*') {
            qualified = Qualified::plain(self.pointer_to(qualified, self.default_space())?, self.at);
            loop {
                if self.peek().kind == Kind::Word(Word::Name) && continues_type(self.token(self.at + 1)) {
                    self.at += 1;
                    qualified.is_opaque = true;
                } else if !self.qualifier(&mut qualified)? {
                    break;
                }
            }
        }
        Ok(qualified)
    }

    fn dimensions(&mut self, mut element: Type) -> Parsed<Type> {
        let mut lengths = Vec::new();
        while self.eat(b'[') {
            while self.eat_word(Word::Const) || self.eat_word(Word::Qualifier) || self.eat_word(Word::Static)
            {
            }
            lengths.push(if self.peek().is(b']') { 0 } else { self.constant()?.unwrap_or(0) });
            Limit::Nesting.check(lengths.len())?;
            self.expect(b']')?;
        }
        while let Some(length) = lengths.pop() {
            element = Type::Array { of: self.types.add(element)?, length };
        }
        Ok(element)
    }

    fn parameters(&mut self) -> Parsed<Vec<(u32, Type)>> {
        self.expect(b'(')?;
        let mut parameters = Vec::new();
        while !self.eat(b')') {
            if self.peek().kind == Kind::Ellipsis {
                self.at += 1;
            } else {
                parameters.push(self.parameter()?);
            }
            if !self.peek().is(b')') {
                self.expect(b',')?;
            }
        }
        Ok(parameters)
    }

    fn parameter(&mut self) -> Parsed<(u32, Type)> {
        let first_slot = self.model.slots.len();
        let base = self.specifiers()?.base;
        let Declarator { name, qualified, parameters: None } = self.declarator(base)? else {
            return Err(self.not_understood());
        };
        let ty = if let Type::Array { of, .. } = qualified.ty {
            // Clang gives the elements their space before the array becomes a pointer, so it is never generic.
            self.pointer_to(Qualified { ty: self.types.get(of), ..qualified }, Space::Private)?
        } else {
            self.pin_place(qualified);
            qualified.ty
        };
        if let Type::Pointer { slot, .. } = ty {
            self.slot_mut(slot).is_parameter = true;
        }
        self.name_slots(first_slot, name);
        Ok((name, ty))
    }

    /// Gives a name, for messages, to the newest slots that have none.
    pub(super) fn name_slots(&mut self, first: usize, name: u32) {
        for slot in self.model.slots[first..].iter_mut().filter(|slot| slot.name == NONE) {
            slot.name = name;
        }
    }
}
