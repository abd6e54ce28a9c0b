//! Statements. Control flow does not matter to types, so only their scopes and expressions count.

use super::{Context, Kind, Parsed, Parser, Type, Word};
use crate::repair::model::FlowKind;

impl Parser<'_> {
    /// Gives the type of the last statement, as `({ ... })` needs.
    pub(super) fn block(&mut self) -> Parsed<Type> {
        let outer = std::mem::replace(&mut self.block, self.at);
        self.expect(b'{')?;
        let (scope, mut last) = (self.open_scope(), Type::Scalar);
        while !self.eat(b'}') {
            last = if self.reassignment()? { Type::Unknown } else { self.statement()? };
        }
        self.close_scope(scope);
        self.block = outer;
        Ok(last)
    }

    fn statement(&mut self) -> Parsed<Type> {
        self.enter()?;
        while self.skip_label()? {}
        let mut ty = Type::Scalar;
        match self.peek().kind {
            Kind::Punct(b'{') => drop(self.block()?),
            // A pragma or a label may end a block.
            Kind::Punct(b'}') => {}
            Kind::Word(Word::If) => self.if_statement()?,
            Kind::Word(Word::For) => self.for_statement()?,
            Kind::Word(Word::While) => self.guarded_statement()?,
            Kind::Word(Word::Switch) => {
                self.open_switches += 1;
                self.guarded_statement()?;
                self.open_switches -= 1;
            }
            Kind::Word(Word::Do) => self.do_statement()?,
            Kind::Word(Word::Return | Word::Goto | Word::Jump) => self.jump_statement()?,
            _ if self.starts_type(self.at) => self.declaration(Context::Block)?,
            _ => ty = self.optional_expression(b';')?,
        }
        self.leave(ty)
    }

    /// Also skips pragmas, and attributes that do not start a declaration.
    fn skip_label(&mut self) -> Parsed<bool> {
        match self.peek().kind {
            Kind::Word(Word::Name | Word::Default) if self.token(self.at + 1).is(b':') => self.at += 2,
            Kind::Word(Word::Case) => {
                self.at += 1;
                self.constant()?;
                self.expect(b':')?;
            }
            Kind::Word(Word::Pragma) => self.skip_word_and_operands()?,
            Kind::Word(Word::Attribute) => {
                let start = self.at;
                self.skip_attributes()?;
                if self.starts_type(self.at) {
                    self.at = start;
                    return Ok(false);
                }
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// A chain of `else if` is a loop here, so that its length is not a depth.
    fn if_statement(&mut self) -> Parsed<()> {
        loop {
            self.guarded_statement()?;
            if !self.eat_word(Word::Else) {
                return Ok(());
            }
            if self.peek().kind != Kind::Word(Word::If) {
                return self.statement().map(drop);
            }
        }
    }

    /// A keyword, a condition in parentheses, and a statement.
    fn guarded_statement(&mut self) -> Parsed<()> {
        self.at += 1;
        self.expect(b'(')?;
        self.expression()?;
        self.expect(b')')?;
        self.statement().map(drop)
    }

    fn do_statement(&mut self) -> Parsed<()> {
        self.at += 1;
        self.statement()?;
        if self.peek().kind == Kind::Word(Word::While) {
            self.guarded_statement()
        } else {
            Err(self.not_understood())
        }
    }

    fn for_statement(&mut self) -> Parsed<()> {
        self.at += 1;
        self.expect(b'(')?;
        let scope = self.open_scope();
        if self.starts_type(self.at) {
            self.declaration(Context::ForHead)?;
        } else {
            self.optional_expression(b';')?;
        }
        self.optional_expression(b';')?;
        self.optional_expression(b')')?;
        self.statement()?;
        self.close_scope(scope);
        Ok(())
    }

    fn jump_statement(&mut self) -> Parsed<()> {
        let returns = self.advance().kind == Kind::Word(Word::Return);
        let ty = self.optional_expression(b';')?;
        if returns { self.convert(ty, self.result, FlowKind::Assign) } else { Ok(()) }
    }

    fn optional_expression(&mut self, end: u8) -> Parsed<Type> {
        let ty = if self.peek().is(end) { Type::Scalar } else { self.expression()?.decayed() };
        self.expect(end).map(|()| ty)
    }
}
