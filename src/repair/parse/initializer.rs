//! Initialisers, with designators and with braces left out (C99 6.7.8).

use super::{Limit, NONE, Parsed, Parser, Type};
use crate::repair::model::FlowKind;

/// The aggregates being filled, outermost first, each with the position of its next element.
/// It is empty where we cannot tell, or where there are no pointers to follow.
type Cursor = Vec<(Type, u32)>;

impl Parser<'_> {
    /// Gives the type of an initialiser that is an expression.
    pub(super) fn initializer(&mut self, target: Type) -> Parsed<Type> {
        if !self.eat(b'{') {
            let found = self.assignment()?.decayed();
            return self.convert(found, target, FlowKind::Assign).map(|()| found);
        }
        self.enter()?;
        let root = self.holds_pointers(target).then_some((target, 0));
        let mut cursor = Cursor::from_iter(root);
        while !self.eat(b'}') {
            if self.peek().is(b'.') || self.peek().is(b'[') {
                cursor = Cursor::from_iter(root);
                self.designators(&mut cursor)?;
            }
            if self.peek().is(b'{') {
                let element = self.next_element(&mut cursor)?;
                self.initializer(element)?;
            } else {
                let found = self.assignment()?.decayed();
                self.fill(&mut cursor, found)?;
            }
            if !self.peek().is(b'}') {
                self.expect(b',')?;
            }
        }
        self.leave(Type::Unknown)
    }

    fn designators(&mut self, cursor: &mut Cursor) -> Parsed<()> {
        loop {
            let aggregate = cursor.last().map_or(Type::Unknown, |&(ty, _)| ty);
            let position = if self.eat(b'.') {
                let name = self.expect_name()?;
                self.member(aggregate, self.token(name).sym)?.0
            } else {
                self.index_designator(cursor.len() == 1)?
            };
            match cursor.last_mut() {
                Some((_, next)) if position != NONE => *next = position,
                _ => cursor.clear(),
            }
            if self.eat(b'=') {
                return Ok(());
            }
            let element = self.element(cursor)?.unwrap_or(Type::Unknown);
            descend(cursor, element)?;
        }
    }

    /// All elements of the outermost array are alike, so there any index will do.
    fn index_designator(&mut self, is_outermost: bool) -> Parsed<u32> {
        self.expect(b'[')?;
        let index = self.constant()?;
        self.expect(b']')?;
        Ok(if is_outermost { 0 } else { index.unwrap_or(NONE) })
    }

    /// Gives a value to the next element, or to the first part of it that is not an aggregate.
    fn fill(&mut self, cursor: &mut Cursor, found: Type) -> Parsed<()> {
        while !cursor.is_empty() {
            match (self.next_element(cursor)?, found) {
                (element @ Type::Record { id, .. }, Type::Record { id: other, .. }) if id == other => {
                    return self.convert(found, element, FlowKind::Assign);
                }
                (element @ Type::Pointer { .. }, Type::Pointer { .. } | Type::Null | Type::Unknown) => {
                    return self.convert(found, element, FlowKind::Assign);
                }
                (Type::Scalar, Type::Scalar | Type::Null | Type::Unknown) => break,
                // A string fills a whole array of characters.
                (Type::Array { of, .. }, Type::Pointer { .. }) if self.types.get(of) == Type::Scalar => break,
                (element @ (Type::Record { .. } | Type::Array { length: 1.., .. }), _) => {
                    descend(cursor, element)?
                }
                _ => cursor.clear(),
            }
        }
        Ok(())
    }

    fn next_element(&mut self, cursor: &mut Cursor) -> Parsed<Type> {
        while !cursor.is_empty() {
            if let Some(element) = self.element(cursor)? {
                return Ok(element);
            }
            cursor.pop();
        }
        Ok(Type::Unknown)
    }

    /// Takes the next element of the innermost aggregate, unless that is full.
    fn element(&mut self, cursor: &mut Cursor) -> Parsed<Option<Type>> {
        let Some((aggregate, next)) = cursor.last_mut() else { return Ok(None) };
        let position = *next;
        *next = position.saturating_add(1);
        match *aggregate {
            Type::Array { of, length } => Ok((length == 0 || position < length).then(|| self.types.get(of))),
            Type::Record { id, first } => {
                let record = &self.records[id as usize];
                if record.is_union {
                    *next = NONE;
                }
                let member = record.members.get(position as usize).copied();
                member.map(|member| self.member_type(id, first, member)).transpose()
            }
            other => Ok((position == 0).then_some(other)),
        }
    }
}

fn descend(cursor: &mut Cursor, element: Type) -> Parsed<()> {
    if !cursor.is_empty() {
        cursor.push((element, 0));
    }
    Limit::Nesting.check(cursor.len())
}
