//! The grammar of expressions. Chains of operators are loops here, so that their length is not a depth.

use super::{Parsed, Parser};
use crate::repair::token::{Kind, Word};
use crate::repair::tree::{Binary, Context, DeclarationId, ExprId, ExprKind, List, Meaning, Type, Unary};

impl Parser<'_> {
    pub(super) fn expression(&mut self) -> Parsed<ExprId> {
        let (start, mut value) = (self.at, self.assignment()?);
        while self.eat(b',') {
            let right = self.assignment()?;
            value = self.add_expr(ExprKind::Binary(Binary::Comma, value, right), start)?;
        }
        Ok(value)
    }

    pub(super) fn assignment(&mut self) -> Parsed<ExprId> {
        self.enter()?;
        let mut value = self.binary()?;
        match self.peek().kind {
            Kind::Punct(b'?') => value = self.conditional(value)?,
            Kind::Punct(b'=') | Kind::Update => value = self.assign_to(value)?,
            _ => {}
        }
        self.leave(value)
    }

    fn assign_to(&mut self, target: ExprId) -> Parsed<ExprId> {
        let text = self.tree.symbols.text(self.advance().sym);
        let (operator, value) = (binary_operator(&text[..text.len() - 1]), self.assignment()?);
        self.add_expr(ExprKind::Assign(operator, target, value), self.tree[target].span.start)
    }

    fn conditional(&mut self, mut last: ExprId) -> Parsed<ExprId> {
        let mut links = Vec::new();
        while self.eat(b'?') {
            links.push((last, if self.peek().is(b':') { None } else { Some(self.expression()?) }));
            self.expect(b':')?;
            last = self.binary()?;
        }
        while let Some((condition, then)) = links.pop() {
            let kind = ExprKind::Conditional { condition, then, otherwise: last };
            last = self.add_expr(kind, self.tree[condition].span.start)?;
        }
        Ok(last)
    }

    fn binary(&mut self) -> Parsed<ExprId> {
        let first = self.open_operators.len();
        loop {
            let operand = self.unary()?;
            if let Some(whole) = self.take_operator(operand, first)? {
                return Ok(whole);
            }
        }
    }

    /// Applies the waiting operators that bind at least as tightly as the next. With no next, gives the result.
    fn take_operator(&mut self, mut right: ExprId, first: usize) -> Parsed<Option<ExprId>> {
        let token = self.peek();
        let next = match token.kind {
            Kind::Punct(byte) => binary_operator(&[byte]),
            Kind::Compare | Kind::Binary => binary_operator(self.tree.symbols.text(token.sym)),
            _ => None,
        };
        while let Some(&(left, operator)) = self.open_operators[first..].last()
            && precedence(operator) >= next.map_or(0, precedence)
        {
            self.open_operators.pop();
            right = self.add_expr(ExprKind::Binary(operator, left, right), self.tree[left].span.start)?;
        }
        let Some(operator) = next else { return Ok(Some(right)) };
        self.at += 1;
        self.open_operators.push((right, operator));
        Ok(None)
    }

    fn unary(&mut self) -> Parsed<ExprId> {
        let operand = match self.peek().kind {
            Kind::Punct(b'(') if self.starts_type(self.at + 1) => return self.cast(),
            Kind::Punct(b'(') => self.parenthesized(),
            Kind::Punct(b'&' | b'*' | b'+' | b'-' | b'~' | b'!') | Kind::Step => return self.prefixed(),
            Kind::Word(Word::Sizeof) => return self.measure(),
            Kind::Word(Word::Name | Word::BuiltinType) => self.named(),
            _ => self.literal(),
        }?;
        self.postfix(operand)
    }

    fn prefixed(&mut self) -> Parsed<ExprId> {
        self.enter()?;
        let start = self.at;
        let operator = match self.advance().kind {
            Kind::Punct(b'&') => Unary::Address,
            Kind::Punct(b'*') => Unary::Dereference,
            Kind::Punct(b'+') => Unary::Plus,
            Kind::Punct(b'-') => Unary::Minus,
            Kind::Punct(b'~') => Unary::Complement,
            Kind::Punct(b'!') => Unary::Not,
            _ => Unary::Step { is_increment: self.tree.text(start) == "++", is_postfix: false },
        };
        let operand = self.unary()?;
        self.add_expr(ExprKind::Unary(operator, operand), start).and_then(|id| self.leave(id))
    }

    fn measure(&mut self) -> Parsed<ExprId> {
        self.enter()?;
        let start = self.at;
        self.at += 1;
        let operand = if self.peek().is(b'(') && self.starts_type(self.at + 1) {
            let named = self.parenthesized_type()?;
            if self.peek().is(b'{') || self.peek().is(b'(') {
                self.after_type(named, start + 1)?
            } else {
                self.add_expr(ExprKind::TypeName(named), start + 1)?
            }
        } else {
            self.unary()?
        };
        self.add_expr(ExprKind::Measure(operand), start).and_then(|id| self.leave(id))
    }

    pub(super) fn type_operand(&mut self) -> Parsed<ExprId> {
        let (start, named) = (self.at, self.lone_declaration(Context::TypeName)?);
        self.add_expr(ExprKind::TypeName(named), start)
    }

    fn parenthesized_type(&mut self) -> Parsed<DeclarationId> {
        self.at += 1;
        let named = self.lone_declaration(Context::TypeName)?;
        self.expect(b')').map(|()| named)
    }

    fn cast(&mut self) -> Parsed<ExprId> {
        self.enter()?;
        let (start, named) = (self.at, self.parenthesized_type()?);
        self.after_type(named, start).and_then(|id| self.leave(id))
    }

    /// The rest of a cast, or of a compound or vector literal.
    fn after_type(&mut self, named: DeclarationId, start: u32) -> Parsed<ExprId> {
        let ty = self.tree[self.tree.only_declarator(named)].ty;
        let opens_list = self.peek().is(b'(') && !self.starts_type(self.at + 1) && !self.ahead(1).is(b'{');
        let literal = if self.peek().is(b'{') {
            ExprKind::Compound(named, self.initializer(ty)?)
        } else if matches!(ty, Type::Vector(..)) && opens_list {
            ExprKind::Vector(named, self.arguments()?)
        } else {
            let operand = self.unary()?;
            return self.add_expr(ExprKind::Cast(named, operand), start);
        };
        self.add_expr(literal, start).and_then(|id| self.postfix(id))
    }

    fn parenthesized(&mut self) -> Parsed<ExprId> {
        let start = self.at;
        self.at += 1;
        let kind = match self.peek().is(b'{') {
            true => ExprKind::Block(self.block()?),
            false => ExprKind::Parentheses(self.expression()?),
        };
        self.expect(b')')?;
        self.add_expr(kind, start)
    }

    fn named(&mut self) -> Parsed<ExprId> {
        let (start, name) = (self.at, self.advance().sym);
        let kind = match self.meaning(name) {
            Some(Meaning::Variable(variable)) => ExprKind::Variable(variable),
            Some(Meaning::Enumerator(_)) => ExprKind::Enumerator,
            Some(Meaning::Function(function)) if self.peek().is(b'(') => {
                ExprKind::Call { function: Some(function), arguments: self.arguments()? }
            }
            None if self.peek().is(b'(') => ExprKind::Call { function: None, arguments: self.arguments()? },
            None if self.tree.symbols.text(name) == b"NULL" => ExprKind::Null,
            None => ExprKind::Undeclared,
            _ => return Err(self.not_understood()),
        };
        self.add_expr(kind, start)
    }

    /// With their parentheses.
    fn arguments(&mut self) -> Parsed<List<ExprId>> {
        let first = self.open_exprs.len();
        self.at += 1;
        while !self.eat(b')') {
            // Some of Clang's built-ins take a type.
            let is_type = match self.peek() {
                name if name.kind == Kind::Word(Word::Name) && self.meaning(name.sym).is_none() => false,
                _ => self.starts_type(self.at),
            };
            let argument = if is_type { self.type_operand() } else { self.assignment() }?;
            self.open_exprs.push(argument);
            if !self.peek().is(b')') {
                self.expect(b',')?;
            }
        }
        self.tree.nodes.expr_lists.add_all(self.open_exprs.drain(first..))
    }

    fn literal(&mut self) -> Parsed<ExprId> {
        let start = self.at;
        let kind = match self.peek().kind {
            Kind::Number | Kind::Character => ExprKind::Literal,
            Kind::String => {
                while self.ahead(1).kind == Kind::String {
                    self.at += 1;
                }
                ExprKind::String
            }
            _ => return Err(self.not_understood()),
        };
        self.at += 1;
        self.add_expr(kind, start)
    }

    fn postfix(&mut self, mut base: ExprId) -> Parsed<ExprId> {
        loop {
            let kind = match self.peek().kind {
                Kind::Punct(b'[') => {
                    self.at += 1;
                    let index = self.expression()?;
                    self.expect(b']')?;
                    ExprKind::Index { base, index }
                }
                Kind::Punct(b'.') | Kind::Arrow => self.select(base)?,
                Kind::Step => {
                    let is_increment = self.tree.text(self.at) == "++";
                    self.at += 1;
                    ExprKind::Unary(Unary::Step { is_increment, is_postfix: true }, base)
                }
                _ => return Ok(base),
            };
            base = self.add_expr(kind, self.tree[base].span.start)?;
        }
    }

    fn select(&mut self, base: ExprId) -> Parsed<ExprKind> {
        let is_arrow = self.advance().kind == Kind::Arrow;
        let name = self.expect_name()?;
        Ok(ExprKind::Member { base, member: self.tree.member(self.whole(base, is_arrow).0, name), is_arrow })
    }
}

fn binary_operator(text: &[u8]) -> Option<Binary> {
    Some(match text {
        b"*" => Binary::Multiply,
        b"/" => Binary::Divide,
        b"%" => Binary::Remainder,
        b"+" => Binary::Add,
        b"-" => Binary::Subtract,
        b"<<" => Binary::ShiftLeft,
        b">>" => Binary::ShiftRight,
        b"<" => Binary::Less,
        b">" => Binary::Greater,
        b"<=" => Binary::LessOrEqual,
        b">=" => Binary::GreaterOrEqual,
        b"==" => Binary::Equal,
        b"!=" => Binary::NotEqual,
        b"&" => Binary::BitAnd,
        b"^" => Binary::BitXor,
        b"|" => Binary::BitOr,
        b"&&" => Binary::And,
        b"||" => Binary::Or,
        _ => return None,
    })
}

fn precedence(operator: Binary) -> u8 {
    match operator {
        Binary::Multiply | Binary::Divide | Binary::Remainder => 11,
        Binary::Add | Binary::Subtract => 10,
        Binary::ShiftLeft | Binary::ShiftRight => 9,
        Binary::Less | Binary::Greater | Binary::LessOrEqual | Binary::GreaterOrEqual => 8,
        Binary::Equal | Binary::NotEqual => 7,
        Binary::BitAnd => 6,
        Binary::BitXor => 5,
        Binary::BitOr => 4,
        Binary::And => 3,
        Binary::Or => 2,
        Binary::Comma => 1,
    }
}
