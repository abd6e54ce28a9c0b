//! Statements.

use super::{Parsed, Parser};
use crate::repair::token::{Kind, Word};
use crate::repair::tree::{Context, ExprId, Parent, Stmt, StmtId, StmtKind};

impl Parser<'_> {
    pub(super) fn block(&mut self) -> Parsed<StmtId> {
        let (start, scope, first) = (self.at, self.open_scope(), self.open_stmts.len());
        self.expect(b'{')?;
        while !self.eat(b'}') {
            let stmt = self.statement()?;
            self.open_stmts.push(stmt);
        }
        self.close_scope(scope);
        let list = self.tree.nodes.stmt_lists.add_all(self.open_stmts.drain(first..))?;
        self.add_stmt(StmtKind::Block(list), start)
    }

    fn add_stmt(&mut self, kind: StmtKind, start: u32) -> Parsed<StmtId> {
        let stmt = Stmt { kind, span: self.span_from(start), lead: start, has_label: false, parent: None };
        let nodes = &mut self.tree.nodes;
        let id = nodes.stmts.add(stmt)?;
        let (exprs, stmts) = match kind {
            StmtKind::Block(list) => {
                nodes.stmt_lists[list].iter().for_each(|&inner| nodes.stmts[inner].parent = Some(id));
                return Ok(id);
            }
            StmtKind::Expression(value) | StmtKind::Return(Some(value)) => ([Some(value), None], [None; 2]),
            StmtKind::If { condition, then, otherwise } => ([Some(condition), None], [Some(then), otherwise]),
            StmtKind::While { condition: value, body }
            | StmtKind::Do { body, condition: value }
            | StmtKind::Switch { value, body } => ([Some(value), None], [Some(body), None]),
            StmtKind::For { first, condition, step, body } => ([condition, step], [Some(first), Some(body)]),
            _ => return Ok(id),
        };
        exprs.into_iter().flatten().for_each(|inner| nodes.exprs[inner].parent = Parent::Stmt(id));
        stmts.into_iter().flatten().for_each(|inner| nodes.stmts[inner].parent = Some(id));
        Ok(id)
    }

    fn statement(&mut self) -> Parsed<StmtId> {
        self.enter()?;
        let lead = self.at;
        let has_label = self.skip_labels()?;
        let id = match self.peek().kind {
            Kind::Punct(b'{') => self.block(),
            // A pragma or a label may end a block.
            Kind::Punct(b'}') => self.add_stmt(StmtKind::Empty, self.at),
            Kind::Word(Word::If) => self.if_statement(),
            Kind::Word(Word::For) => self.for_statement(),
            Kind::Word(word @ (Word::While | Word::Switch)) => self.guarded_statement(word),
            Kind::Word(Word::Do) => self.do_statement(),
            Kind::Word(word @ (Word::Return | Word::Goto | Word::Jump)) => self.jump_statement(word),
            _ => self.simple_statement(Context::Block),
        }?;
        let stmt = &mut self.tree.nodes.stmts[id];
        (stmt.lead, stmt.has_label) = (lead, has_label);
        self.leave(id)
    }

    fn simple_statement(&mut self, context: Context) -> Parsed<StmtId> {
        let start = self.at;
        let kind = if self.starts_type(start) {
            StmtKind::Declaration(self.declaration(context)?)
        } else {
            self.optional_expression(b';')?.map_or(StmtKind::Empty, StmtKind::Expression)
        };
        self.add_stmt(kind, start)
    }

    /// Also skips pragmas, and attributes that do not start a declaration. Returns whether there was a label.
    fn skip_labels(&mut self) -> Parsed<bool> {
        let mut has_label = false;
        loop {
            match self.peek().kind {
                Kind::Word(Word::Name | Word::Default) if self.ahead(1).is(b':') => {
                    (self.at, has_label) = (self.at + 2, true);
                }
                Kind::Word(Word::Case) => {
                    (self.at, has_label) = (self.at + 1, true);
                    self.constant_or_range()?;
                    self.expect(b':')?;
                }
                Kind::Word(Word::Pragma) => self.skip_word_and_operands()?,
                Kind::Word(Word::Attribute) => {
                    let start = self.at;
                    self.skip_attributes()?;
                    if self.starts_type(self.at) {
                        self.at = start;
                        return Ok(has_label);
                    }
                }
                _ => return Ok(has_label),
            }
        }
    }

    /// A chain of `else if` is a loop here, so that its length is not a depth.
    fn if_statement(&mut self) -> Parsed<StmtId> {
        let mut links = Vec::new();
        let mut otherwise = loop {
            links.push((self.at, self.condition()?, self.statement()?));
            if !self.eat_word(Word::Else) {
                break None;
            }
            if self.peek().kind != Kind::Word(Word::If) {
                break Some(self.statement()?);
            }
        };
        while let Some((start, condition, then)) = links.pop() {
            otherwise = Some(self.add_stmt(StmtKind::If { condition, then, otherwise }, start)?);
        }
        otherwise.ok_or(self.not_understood())
    }

    /// A keyword, and an expression in parentheses.
    fn condition(&mut self) -> Parsed<ExprId> {
        self.at += 1;
        self.expect(b'(')?;
        let condition = self.expression()?;
        self.expect(b')').map(|()| condition)
    }

    fn guarded_statement(&mut self, keyword: Word) -> Parsed<StmtId> {
        let (start, value, body) = (self.at, self.condition()?, self.statement()?);
        let kind = match keyword {
            Word::While => StmtKind::While { condition: value, body },
            _ => StmtKind::Switch { value, body },
        };
        self.add_stmt(kind, start)
    }

    fn do_statement(&mut self) -> Parsed<StmtId> {
        let start = self.at;
        self.at += 1;
        let body = self.statement()?;
        if self.peek().kind != Kind::Word(Word::While) {
            return Err(self.not_understood());
        }
        let condition = self.condition()?;
        self.expect(b';')?;
        self.add_stmt(StmtKind::Do { body, condition }, start)
    }

    fn for_statement(&mut self) -> Parsed<StmtId> {
        let (start, scope) = (self.at, self.open_scope());
        self.at += 1;
        self.expect(b'(')?;
        let first = self.simple_statement(Context::ForHead)?;
        let (condition, step) = (self.optional_expression(b';')?, self.optional_expression(b')')?);
        let body = self.statement()?;
        self.close_scope(scope);
        self.add_stmt(StmtKind::For { first, condition, step, body }, start)
    }

    fn jump_statement(&mut self, keyword: Word) -> Parsed<StmtId> {
        let start = self.at;
        self.at += 1;
        let kind = match keyword {
            Word::Return if self.peek().is(b';') => StmtKind::Return(None),
            Word::Return => StmtKind::Return(Some(self.expression()?)),
            Word::Goto => self.expect_name().map(|_| StmtKind::Goto)?,
            _ if self.tree.text(start) == "break" => StmtKind::Break,
            _ => StmtKind::Continue,
        };
        self.expect(b';')?;
        self.add_stmt(kind, start)
    }

    fn optional_expression(&mut self, end: u8) -> Parsed<Option<ExprId>> {
        let value = if self.peek().is(end) { None } else { Some(self.expression()?) };
        self.expect(end).map(|()| value)
    }
}
