//! Initialisers, with designators and with braces left out (C99 6.7.8).

use super::{Parsed, Parser};
use crate::repair::outcome::Limit;
use crate::repair::token::Kind;
use crate::repair::tree::{DeclaratorId, Element, ExprId, ExprKind, List, Type};

/// An aggregate that is being filled.
#[derive(Clone, Copy)]
struct Level {
    ty: Type,
    /// The position of its next element.
    next: usize,
    /// The member that was taken last, if it is a record.
    member: Option<DeclaratorId>,
}

/// Outermost first. It is empty where we cannot tell what comes next.
type Cursor = Vec<Level>;

impl Level {
    fn of(ty: Type) -> Self {
        Self { ty, next: 0, member: None }
    }
}

impl Parser<'_> {
    pub(super) fn initializer(&mut self, target: Type) -> Parsed<ExprId> {
        let start = self.at;
        if !self.eat(b'{') {
            return self.assignment();
        }
        self.enter()?;
        let (mut cursor, mut elements) = (vec![Level::of(target)], Vec::new());
        while !self.eat(b'}') {
            if self.peek().is(b'.') || self.peek().is(b'[') {
                cursor = vec![Level::of(target)];
                self.designators(&mut cursor)?;
            }
            elements.push(self.element(&mut cursor)?);
            if !self.peek().is(b'}') {
                self.expect(b',')?;
            }
        }
        let elements = self.tree.nodes.elements.add_all(elements)?;
        let braces = self.add_expr(ExprKind::Braces(elements), start)?;
        self.tree.nodes.exprs[braces].ty = target;
        self.leave(braces)
    }

    fn element(&mut self, cursor: &mut Cursor) -> Parsed<Element> {
        let (value, target) = if self.peek().is(b'{') {
            let target = self.next_part(cursor);
            (self.initializer(target)?, target)
        } else {
            let value = self.assignment()?;
            (value, self.part_for(cursor, value)?)
        };
        Ok(Element { value, target, path: self.path(cursor)? })
    }

    fn path(&mut self, cursor: &Cursor) -> Parsed<List<DeclaratorId>> {
        self.spend(cursor.len().saturating_sub(2))?;
        self.tree.nodes.declarator_lists.add_all(cursor.iter().filter_map(|level| level.member))
    }

    fn designators(&mut self, cursor: &mut Cursor) -> Parsed<()> {
        loop {
            let aggregate = cursor.last().map_or(Type::Unknown, |level| level.ty);
            let position = if self.eat(b'.') {
                let name = self.expect_name()?;
                self.position_of(aggregate, name)
            } else {
                self.expect(b'[')?;
                let index = self.constant_or_range()?;
                self.expect(b']')?;
                // All elements of the outermost array are alike, so there any index will do.
                if cursor.len() == 1 { Some(0) } else { index.and_then(|index| index.try_into().ok()) }
            };
            match (cursor.last_mut(), position) {
                (Some(level), Some(position)) => level.next = position,
                _ => cursor.clear(),
            }
            if self.eat(b'=') {
                return Ok(());
            }
            let part = self.take_part(cursor).unwrap_or(Type::Unknown);
            descend(cursor, part)?;
        }
    }

    /// `None` also for a name inside an anonymous member.
    fn position_of(&self, aggregate: Type, name: u32) -> Option<usize> {
        let (Type::Record(record), Some(member)) = (aggregate, self.tree.member(aggregate, name)) else {
            return None;
        };
        self.tree[record].members.binary_search_by_key(&member.index(), |other| other.index()).ok()
    }

    /// Reads a constant, or GNU's range `a ... b`. Gives the value of its end.
    pub(super) fn constant_or_range(&mut self) -> Parsed<Option<i128>> {
        let mut value = self.assignment()?;
        if self.peek().kind == Kind::Ellipsis {
            self.at += 1;
            value = self.assignment()?;
        }
        Ok(self.tree.constant(value))
    }

    /// The next part, or the first part of that which is not an aggregate, as suits the value.
    fn part_for(&mut self, cursor: &mut Cursor, value: ExprId) -> Parsed<Type> {
        let (found, is_string) = (self.tree[value].ty, matches!(self.tree[value].kind, ExprKind::String));
        while !cursor.is_empty() {
            let part = self.next_part(cursor);
            match (part, found) {
                (Type::Record(_), _) if part == found => return Ok(part),
                (Type::Array { of, .. }, _) if is_string && matches!(self.tree[of], Type::Scalar(_)) => {
                    return Ok(part);
                }
                (Type::Record(_) | Type::Array { length: 1.., .. }, _) if found != Type::Unknown => {
                    // Empty structs take no value, however many there are.
                    self.spend(1)?;
                    descend(cursor, part)?;
                }
                (Type::Pointer { .. } | Type::Scalar(_) | Type::Enum | Type::Opaque(_), _)
                | (Type::Vector(..), Type::Vector(..)) => return Ok(part),
                // A scalar may fill a whole vector, or only its first element.
                _ => cursor.clear(),
            }
        }
        Ok(Type::Unknown)
    }

    fn next_part(&self, cursor: &mut Cursor) -> Type {
        while !cursor.is_empty() {
            if let Some(part) = self.take_part(cursor) {
                return part;
            }
            cursor.pop();
        }
        Type::Unknown
    }

    /// Takes the next part of the innermost aggregate, unless that is full.
    fn take_part(&self, cursor: &mut Cursor) -> Option<Type> {
        let level = cursor.last_mut()?;
        let position = level.next;
        level.next = position.saturating_add(1);
        match level.ty {
            Type::Array { of, length } => (length == 0 || position < length as usize).then(|| self.tree[of]),
            Type::Record(record) => {
                if self.tree[record].is_union {
                    level.next = usize::MAX;
                }
                level.member = self.tree[record].members.get(position).copied();
                level.member.map(|member| self.tree[member].ty)
            }
            Type::Vector(..) => None,
            other => (position == 0).then_some(other),
        }
    }
}

fn descend(cursor: &mut Cursor, part: Type) -> Parsed<()> {
    if !cursor.is_empty() {
        cursor.push(Level::of(part));
    }
    Limit::Nesting.check(cursor.len())
}
