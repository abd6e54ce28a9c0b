//! Declarators: the stars, the name, and the brackets after it.

use smallvec::SmallVec;

use super::specifiers::{Qualified, Words, continues_type};
use super::{Parsed, Parser};
use crate::repair::outcome::Limit;
use crate::repair::token::{Kind, Space, Word};
use crate::repair::tree::{
    Context, Declaration, DeclarationId, Declarator, DeclaratorId, List, Meaning, Qualifiers, Span, Step,
    Type,
};

/// A declarator that is being read.
struct Reading {
    qualified: Qualified,
    name: Option<u32>,
    steps: SmallVec<[Step; 2]>,
}

impl Reading {
    fn is_function(&self) -> bool {
        matches!(self.steps.last(), Some(Step::Function(_)))
    }
}

impl Parser<'_> {
    /// A parameter or a type name.
    pub(super) fn lone_declaration(&mut self, context: Context) -> Parsed<DeclarationId> {
        let (declaration, base) = self.begin_declaration(context)?;
        let declarator = self.declarator(declaration, base)?;
        let Declarator { name, steps, .. } = self.tree[declarator];
        let is_function = matches!(self.tree[steps], [.., Step::Function(_)]);
        if is_function || context == Context::TypeName && name.is_some() {
            return Err(self.not_understood());
        }
        self.end_declaration(declaration, &[declarator])
    }

    pub(super) fn begin_declaration(&mut self, context: Context) -> Parsed<(DeclarationId, Qualified)> {
        let (specifiers, base) = self.specifiers()?;
        let declaration =
            Declaration { context, span: specifiers.span, specifiers, declarators: List::default() };
        Ok((self.tree.nodes.declarations.add(declaration)?, base))
    }

    pub(super) fn end_declaration(
        &mut self,
        id: DeclarationId,
        all: &[DeclaratorId],
    ) -> Parsed<DeclarationId> {
        let declarators = self.tree.nodes.declarator_lists.add_all(all.iter().copied())?;
        let declaration = &mut self.tree.nodes.declarations[id];
        (declaration.declarators, declaration.span.end) = (declarators, self.at);
        Ok(id)
    }

    pub(super) fn declarator(&mut self, declaration: DeclarationId, base: Qualified) -> Parsed<DeclaratorId> {
        let (start, mut reading) = (self.at, Reading { qualified: base, name: None, steps: SmallVec::new() });
        self.attributes(&mut reading.qualified.attributes)?;
        self.steps(&mut reading)?;
        self.add_declarator(declaration, self.span_from(start), &mut reading)
    }

    fn add_declarator(
        &mut self,
        of: DeclarationId,
        span: Span,
        reading: &mut Reading,
    ) -> Parsed<DeclaratorId> {
        let qualified = &mut reading.qualified;
        if let (Context::Parameter, Type::Array { of, .. }) = (self.tree[of].context, qualified.ty) {
            // Clang gives the elements their space before the array becomes a pointer, so it is never generic.
            let place = std::mem::take(&mut qualified.qualifiers).place(Space::Private);
            qualified.ty = Type::Pointer { to: of, place };
        }
        let Qualified { ty, qualifiers, attributes, is_opaque } = *qualified;
        let declarator = Declarator {
            declaration: of,
            span,
            name: reading.name,
            hides_another: reading.name.is_some_and(|name| self.meaning(self.tree.token(name).sym).is_some()),
            steps: self.tree.nodes.steps.add_all(reading.steps.drain(..))?,
            ty: if is_opaque || attributes.changes_type || attributes.hides_space {
                Type::Unknown
            } else {
                ty
            },
            qualifiers,
            attributes,
            initializer: None,
            function: None,
            body: None,
        };
        self.tree.nodes.declarators.add(declarator)
    }

    fn steps(&mut self, reading: &mut Reading) -> Parsed<()> {
        self.enter()?;
        self.pointers(reading)?;
        let (inner, next) = (self.at + 1, self.ahead(1));
        let is_nested = self.peek().is(b'(')
            && (next.is(b'*') || next.is(b'(') || next.is_name() && !self.starts_type(inner));
        if is_nested {
            self.skip_parentheses()?;
        } else if self.peek().is_name() {
            reading.name = Some(self.expect_name()?);
        }
        if reading.is_function() && matches!(self.peek().kind, Kind::Punct(b'(' | b'[')) {
            return Err(self.not_understood());
        } else if self.peek().is(b'(') {
            let parameters = self.parameters()?;
            reading.steps.push(Step::Function(parameters));
        } else {
            self.dimensions(reading)?;
        }
        if is_nested {
            // The part in parentheses applies last, so it is read last.
            let end = std::mem::replace(&mut self.at, inner);
            self.steps(reading)?;
            self.expect(b')')?;
            self.at = end;
        }
        self.attributes(&mut reading.qualified.attributes)?;
        self.leave(())
    }

    fn pointers(&mut self, reading: &mut Reading) -> Parsed<()> {
        while self.eat(b'*') {
            if reading.is_function() {
                return Err(self.not_understood());
            }
            let (start, qualified, mut words) = (self.at, &mut reading.qualified, Words::new());
            let place = qualified.qualifiers.place(self.tree.default_space());
            // An unknown type may bring an address space with it.
            if qualified.is_opaque || qualified.ty == Type::Unknown && qualified.qualifiers.space.is_none() {
                qualified.ty = Type::Unknown;
            } else {
                qualified.ty = Type::Pointer { to: self.type_id(qualified.ty)?, place };
            }
            (qualified.qualifiers, qualified.is_opaque) = (Qualifiers::default(), false);
            loop {
                if self.peek().kind == Kind::Word(Word::Name) && continues_type(self.ahead(1)) {
                    self.at += 1;
                    qualified.is_opaque = true;
                } else if !self.qualifier(qualified, &mut words)? {
                    break;
                }
            }
            reading.steps.push(Step::Pointer(self.qualifier_words(start, &words, qualified)?));
            Limit::Nesting.check(reading.steps.len())?;
        }
        Ok(())
    }

    fn dimensions(&mut self, reading: &mut Reading) -> Parsed<()> {
        let first = reading.steps.len();
        while self.eat(b'[') {
            while self.eat_word(Word::Const) || self.eat_word(Word::Qualifier) || self.eat_word(Word::Static)
            {
            }
            let length = if self.peek().is(b']') { None } else { Some(self.assignment()?) };
            reading.steps.push(Step::Array(length));
            Limit::Nesting.check(reading.steps.len())?;
            self.expect(b']')?;
        }
        reading.steps[first..].reverse();
        for step in &reading.steps[first..] {
            let length =
                if let Step::Array(Some(length)) = *step { self.tree.constant(length) } else { None };
            let length = length.and_then(|length| length.try_into().ok()).unwrap_or(0);
            reading.qualified.ty = Type::Array { of: self.type_id(reading.qualified.ty)?, length };
        }
        Ok(())
    }

    fn parameters(&mut self) -> Parsed<List<DeclaratorId>> {
        self.expect(b'(')?;
        let (scope, mut parameters) = (self.open_scope(), Vec::new());
        while !self.eat(b')') {
            if self.peek().kind == Kind::Ellipsis {
                self.at += 1;
            } else {
                let declaration = self.lone_declaration(Context::Parameter)?;
                let parameter = self.tree.only_declarator(declaration);
                self.bind(self.tree[parameter].name, Meaning::Variable(parameter));
                parameters.extend((self.tree[parameter].ty != Type::Void).then_some(parameter));
            }
            if !self.peek().is(b')') {
                self.expect(b',')?;
            }
        }
        self.close_scope(scope);
        self.tree.nodes.declarator_lists.add_all(parameters)
    }
}
