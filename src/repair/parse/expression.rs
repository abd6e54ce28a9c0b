//! Expressions: what each one points to, and where it lies.

use super::{Binding, Kind, NONE, Parsed, Parser, Role, Space, Type, Value, Word};
use crate::repair::model::FlowKind;
use crate::repair::preprocess::literal_value;

impl Parser<'_> {
    pub(super) fn expression(&mut self) -> Parsed<Value> {
        let mut value = self.assignment()?;
        while self.eat(b',') {
            value = Value::of(self.assignment()?.decayed());
        }
        Ok(value)
    }

    /// Reads a constant, or GNU's range `a ... b`. Gives its value if it is written as one number.
    pub(super) fn constant(&mut self) -> Parsed<Option<u32>> {
        let start = self.at;
        self.assignment()?;
        if self.peek().kind == Kind::Ellipsis {
            self.at += 1;
            self.assignment()?;
        }
        let literal =
            literal_value(self.symbols.text(self.token(start).sym)).filter(|_| self.at == start + 1);
        Ok(literal.and_then(|value| value.try_into().ok()))
    }

    pub(super) fn assignment(&mut self) -> Parsed<Value> {
        self.enter()?;
        let mut value = self.binary()?;
        match self.peek().kind {
            Kind::Punct(b'?') => value = self.conditional(value.decayed())?,
            Kind::Punct(b'=') | Kind::Update => value = self.assign_to(value)?,
            _ => {}
        }
        self.leave(value)
    }

    fn assign_to(&mut self, target: Value) -> Parsed<Value> {
        let is_plain = self.advance().is(b'=');
        let source = self.assignment()?.decayed();
        if is_plain {
            self.convert(source, target.ty, FlowKind::Assign)?;
        }
        Ok(self.store(target))
    }

    fn store(&mut self, target: Value) -> Value {
        if target.place != NONE {
            self.slot_mut(target.place).is_written = true;
        }
        Value::of(target.ty)
    }

    /// A chain of `?:` is a loop here, so that its length is not a depth.
    fn conditional(&mut self, mut condition: Type) -> Parsed<Value> {
        let mut chosen = Type::Null;
        loop {
            self.expect(b'?')?;
            let arm = if self.peek().is(b':') { condition } else { self.expression()?.decayed() };
            chosen = self.either(chosen, arm)?;
            self.expect(b':')?;
            let last = self.binary()?.decayed();
            if !self.peek().is(b'?') {
                return self.either(chosen, last).map(Value::of);
            }
            condition = last;
        }
    }

    fn either(&mut self, a: Type, b: Type) -> Parsed<Type> {
        self.convert(a, b, FlowKind::Choice)?;
        Ok(match (a, b) {
            (Type::Pointer { .. }, Type::Pointer { slot, .. }) => {
                let slot = self.model.slot(slot);
                if slot.declared == Space::Generic || slot.role == Role::Ignored { b } else { a }
            }
            (Type::Null, other) | (other, Type::Null) => other,
            // The unknown arm may be generic, and the result with it.
            (Type::Unknown, _) | (_, Type::Unknown) if self.dialect.has_generic => Type::Unknown,
            (Type::Unknown, other) | (other, _) => other,
        })
    }

    /// Pointers only meet in sums and comparisons, so one loop does for all levels of precedence.
    fn binary(&mut self) -> Parsed<Value> {
        let mut value = self.sum()?;
        let mut is_fresh = true;
        loop {
            let compares = match self.peek().kind {
                Kind::Compare | Kind::Punct(b'<' | b'>') => true,
                Kind::Binary | Kind::Punct(b'&' | b'|' | b'^') => false,
                _ => return Ok(if is_fresh { value } else { Value::SCALAR }),
            };
            self.at += 1;
            let right = self.sum()?;
            if compares {
                self.convert(value.decayed(), right.decayed(), FlowKind::Compare)?;
            }
            (value, is_fresh) = (if compares { Value::SCALAR } else { right }, false);
        }
    }

    fn sum(&mut self) -> Parsed<Value> {
        let mut total = None;
        loop {
            let mut term = self.unary()?;
            while let Kind::Punct(b'*' | b'/' | b'%') = self.peek().kind {
                self.at += 1;
                self.unary()?;
                term = Value::SCALAR;
            }
            if let Some(left) = total {
                term = Value::of(self.add(left, term.decayed())?);
            }
            if !self.eat(b'+') && !self.eat(b'-') {
                return Ok(term);
            }
            total = Some(term.decayed());
        }
    }

    fn add(&mut self, left: Type, right: Type) -> Parsed<Type> {
        Ok(match (left, right) {
            (Type::Pointer { .. }, Type::Pointer { .. }) => {
                self.convert(left, right, FlowKind::Compare)?;
                Type::Scalar
            }
            (pointer @ Type::Pointer { .. }, _) | (_, pointer @ Type::Pointer { .. }) => pointer,
            (Type::Unknown, _) | (_, Type::Unknown) => Type::Unknown,
            _ => Type::Scalar,
        })
    }

    fn unary(&mut self) -> Parsed<Value> {
        let operand = match self.peek().kind {
            Kind::Punct(b'(') if self.starts_type(self.at + 1) => return self.cast_expression(),
            Kind::Punct(b'(') => self.parenthesized()?,
            Kind::Punct(b'&' | b'*' | b'+' | b'-' | b'~' | b'!') | Kind::Step => return self.prefixed(),
            Kind::Word(Word::Sizeof) => return self.size_of(),
            Kind::Word(Word::Name | Word::BuiltinType) => self.named()?,
            _ => self.literal()?,
        };
        self.postfix(operand)
    }

    fn prefixed(&mut self) -> Parsed<Value> {
        self.enter()?;
        let operator = self.advance().kind;
        let operand = self.unary()?;
        let value = match operator {
            Kind::Punct(b'&') if operand.place == NONE => Value::UNKNOWN,
            Kind::Punct(b'&') => {
                Value::of(Type::Pointer { to: self.types.add(operand.ty)?, slot: operand.place })
            }
            Kind::Punct(b'*') => self.pointee(operand),
            Kind::Step => self.store(operand),
            _ => Value::SCALAR,
        };
        self.leave(value)
    }

    fn size_of(&mut self) -> Parsed<Value> {
        self.enter()?;
        self.at += 1;
        if self.peek().is(b'(') && self.starts_type(self.at + 1) {
            self.parenthesized_type()?;
            // A compound or vector literal.
            if self.peek().is(b'{') || self.peek().is(b'(') {
                self.initializer(Type::Unknown)?;
            }
        } else {
            self.unary()?;
        }
        self.leave(Value::SCALAR)
    }

    fn parenthesized_type(&mut self) -> Parsed<Value> {
        self.at += 1;
        let named = self.type_name()?;
        self.pin_place(named);
        self.expect(b')').map(|()| Value { ty: named.ty, place: named.space })
    }

    /// A vector literal reads as the cast of a comma expression.
    fn cast_expression(&mut self) -> Parsed<Value> {
        self.enter()?;
        let start = self.at;
        let Value { ty, place } = self.parenthesized_type()?;
        let written = start..self.at;
        let value = if self.peek().is(b'{') {
            self.initializer(ty)?;
            self.postfix(if place == NONE {
                Value::in_space(ty, Space::Private)
            } else {
                Value { ty, place }
            })?
        } else {
            let operand = self.unary()?.decayed();
            Value::of(self.cast(operand, ty, written)?)
        };
        self.leave(value)
    }

    fn parenthesized(&mut self) -> Parsed<Value> {
        self.at += 1;
        let value = if self.peek().is(b'{') { Value::of(self.block()?) } else { self.expression()? };
        self.expect(b')').map(|()| value)
    }

    fn named(&mut self) -> Parsed<Value> {
        let name = self.advance().sym;
        match self.binding(name) {
            Binding::Value(value) => Ok(value),
            Binding::Variable(index) => Ok(self.mention(index, self.at - 1)),
            callee if self.peek().is(b'(') => self.call(callee),
            Binding::None if self.symbols.text(name) == b"NULL" => Ok(Value::of(Type::Null)),
            Binding::None => Ok(Value::UNKNOWN),
            _ => Err(self.not_understood()),
        }
    }

    fn literal(&mut self) -> Parsed<Value> {
        let token = self.peek();
        let value = match token.kind {
            Kind::Number => {
                let text = self.symbols.text(token.sym);
                let is_zero = text == b"0"
                    || text[0] == b'0' && !text.contains(&b'.') && literal_value(text) == Some(0);
                Value::of(if is_zero { Type::Null } else { Type::Scalar })
            }
            Kind::Character => Value::SCALAR,
            Kind::String => {
                while self.token(self.at + 1).kind == Kind::String {
                    self.at += 1;
                }
                Value::in_space(Type::Array { of: self.types.add(Type::Scalar)?, length: 0 }, Space::Constant)
            }
            _ => return Err(self.not_understood()),
        };
        self.at += 1;
        Ok(value)
    }

    fn postfix(&mut self, mut value: Value) -> Parsed<Value> {
        loop {
            value = match self.peek().kind {
                Kind::Punct(b'[') => self.subscript(value)?,
                Kind::Punct(b'.') => self.select(value)?,
                Kind::Arrow => self.select(self.pointee(value))?,
                Kind::Step => {
                    self.at += 1;
                    self.store(value)
                }
                _ => return Ok(value),
            };
        }
    }

    fn subscript(&mut self, base: Value) -> Parsed<Value> {
        self.at += 1;
        let index = self.expression()?;
        self.expect(b']')?;
        Ok(match (base.ty, index.decayed()) {
            (_, Type::Pointer { .. }) => self.pointee(index),
            // An element of a vector.
            (Type::Scalar, _) => base,
            _ => self.pointee(base),
        })
    }

    fn select(&mut self, whole: Value) -> Parsed<Value> {
        self.at += 1;
        let name = self.expect_name()?;
        let (_, ty) = self.member(whole.ty, self.token(name).sym)?;
        Ok(Value { ty, place: whole.place })
    }

    fn pointee(&self, pointer: Value) -> Value {
        match pointer.ty {
            Type::Pointer { to, slot } => Value { ty: self.types.get(to), place: slot },
            Type::Array { of, .. } => Value { ty: self.types.get(of), place: pointer.place },
            _ => Value::UNKNOWN,
        }
    }
}
