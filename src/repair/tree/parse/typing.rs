//! Gives each new expression its type, and its place if it is an lvalue.

use super::{Parsed, Parser, fold, literal};
use crate::repair::token::Space;
use crate::repair::tree::builtins::{self, Resolution};
use crate::repair::tree::{
    Binary, DeclarationId, DeclaratorId, Expr, ExprId, ExprKind, List, Meaning, Parent, Place, Qualifiers,
    Scalar, StmtId, StmtKind, Type, Unary,
};

type Typed = (Type, Option<Place>);

impl Parser<'_> {
    /// Adds the expression that started at `start` and has just ended.
    pub(super) fn add_expr(&mut self, kind: ExprKind, start: u32) -> Parsed<ExprId> {
        let ((ty, place), value) = match self.leaf(kind, start) {
            Some((ty, value)) => ((ty, None), value),
            None => {
                let typed = self.type_and_place(kind, start)?;
                (typed, fold::value(&self.tree, kind, typed.0, start))
            }
        };
        let (span, nodes) = (self.span_from(start), &mut self.tree.nodes);
        let constant = value.map(|value| nodes.constants.add(value)).transpose()?;
        let id = nodes.exprs.add(Expr { kind, span, ty, place, parent: Parent::None, constant })?;
        for &operand in &self.tree.operands(id) {
            self.tree.nodes.exprs[operand].parent = Parent::Expr(id);
        }
        Ok(id)
    }

    /// The type and value of a constant that is one token.
    fn leaf(&self, kind: ExprKind, at: u32) -> Option<(Type, Option<i128>)> {
        let (tree, sym) = (&self.tree, self.tree.token(at).sym);
        match kind {
            ExprKind::Literal => {
                Some(literal::read(tree.symbols.text(sym), tree.dialect.has_double_literals))
            }
            ExprKind::Enumerator => match self.meaning(sym) {
                Some(Meaning::Enumerator(Some(value))) => Some((Type::INT, Some(value.into()))),
                _ => Some((Type::Enum, None)),
            },
            ExprKind::Undeclared => match builtins::constant(tree.text(at))? {
                (Scalar::Double, _) if !tree.dialect.has_double_literals => {
                    Some((Type::Scalar(Scalar::Float), None))
                }
                (scalar, value) => Some((Type::Scalar(scalar), value)),
            },
            _ => None,
        }
    }

    fn type_and_place(&mut self, kind: ExprKind, start: u32) -> Parsed<Typed> {
        let tree = &self.tree;
        let ty = match kind {
            ExprKind::Variable(variable) => return Ok((tree[variable].ty, Some(tree.place(variable)))),
            ExprKind::Parentheses(inner) => return Ok((tree[inner].ty, tree[inner].place)),
            ExprKind::Unary(Unary::Dereference, pointer) => return Ok(self.whole(pointer, true)),
            ExprKind::Index { base, index } => return Ok(self.element_type(base, index)),
            ExprKind::Member { base, member, is_arrow } => return Ok(self.part(base, member, is_arrow)),
            ExprKind::Compound(named, _) | ExprKind::TypeName(named) => return Ok(self.named_type(named)),
            ExprKind::String => {
                let ty = Type::Array { of: self.type_id(Type::Scalar(Scalar::Char))?, length: 0 };
                return Ok((ty, Some(Qualifiers::default().place(Space::Constant))));
            }
            ExprKind::Null => {
                let place = Qualifiers::default().place(tree.default_space());
                Type::Pointer { to: self.type_id(Type::Void)?, place }
            }
            ExprKind::Unary(operator, operand) => self.unary_type(operator, operand)?,
            ExprKind::Binary(operator, left, right) => {
                binary_type(operator, tree.decayed(left), tree.decayed(right))
            }
            ExprKind::Assign(_, target, _) => tree[target].ty,
            ExprKind::Conditional { condition, then, otherwise } => {
                self.choice_type(condition, then.unwrap_or(condition), otherwise)
            }
            ExprKind::Call { function: Some(function), .. } if !tree[function].is_overloaded => {
                tree[tree[function].declarator].ty
            }
            ExprKind::Call { function: None, arguments } => self.builtin_result(start, arguments),
            ExprKind::Cast(named, _) | ExprKind::Vector(named, _) => self.named_type(named).0,
            ExprKind::Measure(_) if tree.text(start) != "vec_step" => Type::Scalar(Scalar::Size),
            ExprKind::Block(block) => self.last_value(block),
            _ => Type::Unknown,
        };
        Ok((ty, None))
    }

    fn named_type(&self, named: DeclarationId) -> Typed {
        let declarator = &self.tree[self.tree.only_declarator(named)];
        (declarator.ty, Some(declarator.qualifiers.place(Space::Private)))
    }

    /// What the operand points to if `is_pointer`, or else the operand itself.
    pub(super) fn whole(&self, operand: ExprId, is_pointer: bool) -> Typed {
        match (self.tree[operand].ty, self.tree[operand].place) {
            itself if !is_pointer => itself,
            (Type::Pointer { to, place }, _) => (self.tree[to], Some(place)),
            (Type::Array { of, .. }, place) => (self.tree[of], place),
            _ => (Type::Unknown, None),
        }
    }

    fn element_type(&self, base: ExprId, index: ExprId) -> Typed {
        match self.tree[base].ty {
            Type::Vector(element, _) => (Type::Scalar(element), self.tree[base].place),
            Type::Pointer { .. } | Type::Array { .. } => self.whole(base, true),
            _ => self.whole(index, true),
        }
    }

    fn part(&self, base: ExprId, member: Option<DeclaratorId>, is_arrow: bool) -> Typed {
        match (self.whole(base, is_arrow), member) {
            ((_, place), Some(member)) => {
                let own = self.tree[member].qualifiers;
                let place = place.map(|place| Place {
                    is_const: place.is_const || own.is_const,
                    is_volatile: place.is_volatile || own.is_volatile,
                    ..place
                });
                (self.tree[member].ty, place)
            }
            ((Type::Vector(element, width), place), None) => {
                let count = match self.tree.symbols.text(self.tree.token(self.at - 1).sym) {
                    b"lo" | b"hi" | b"even" | b"odd" => width.div_ceil(2).into(),
                    [b's' | b'S', digits @ ..] => digits.len(),
                    letters => letters.len(),
                };
                let is_width = matches!(count, 1..=4 | 8 | 16);
                (if is_width { Type::number(element, count as u8) } else { Type::Unknown }, place)
            }
            ((_, place), None) => (Type::Unknown, place),
        }
    }

    fn unary_type(&mut self, operator: Unary, operand: ExprId) -> Parsed<Type> {
        Ok(match (operator, self.tree[operand].ty, self.tree[operand].place) {
            (Unary::Address, ty, Some(place)) if ty != Type::Unknown => {
                Type::Pointer { to: self.type_id(ty)?, place }
            }
            (Unary::Address, ..) => Type::Unknown,
            (Unary::Not, ty, _) => ty.truth(),
            (Unary::Step { .. }, ty, _) => ty,
            (_, ty, _) => ty.common(ty),
        })
    }

    fn choice_type(&self, condition: ExprId, then: ExprId, otherwise: ExprId) -> Type {
        let tree = &self.tree;
        match (tree.decayed(then), tree.decayed(otherwise)) {
            (pointer @ Type::Pointer { .. }, _) if tree.is_null(otherwise) => pointer,
            (_, pointer @ Type::Pointer { .. }) if tree.is_null(then) => pointer,
            (Type::Pointer { to, place: a }, Type::Pointer { to: other, place: b }) if to == other => {
                let space = if b.space == Space::Generic { b.space } else { a.space };
                let (is_const, is_volatile) = (a.is_const || b.is_const, a.is_volatile || b.is_volatile);
                Type::Pointer { to, place: Place { space, is_const, is_volatile } }
            }
            // A vector as the condition would widen the arms.
            (Type::Scalar(_), Type::Scalar(_))
                if matches!(tree[condition].ty, Type::Vector(..) | Type::Unknown) =>
            {
                Type::Unknown
            }
            (a @ (Type::Record(_) | Type::Void | Type::Opaque(_)), b) if a == b => a,
            (a, b) => a.common(b),
        }
    }

    fn builtin_result(&mut self, name: u32, arguments: List<ExprId>) -> Type {
        let Some(call) = self.tree.call_of(name, arguments) else { return Type::Unknown };
        if !self.tree.resolutions.contains_key(&call) {
            let resolution = self.tree.resolve(self.tree.text(name), &call.1);
            self.tree.resolutions.insert(call.clone(), resolution);
        }
        match &self.tree.resolutions[&call] {
            Some(Resolution::Chosen(overload)) => overload.result,
            _ => Type::Unknown,
        }
    }

    fn last_value(&self, block: StmtId) -> Type {
        let StmtKind::Block(list) = self.tree[block].kind else { return Type::Unknown };
        match self.tree[list].last().map(|&last| self.tree[last].kind) {
            Some(StmtKind::Expression(value)) => self.tree.decayed(value),
            _ => Type::Void,
        }
    }
}

fn binary_type(operator: Binary, left: Type, right: Type) -> Type {
    match (operator, left, right) {
        (Binary::Comma, ..) => right,
        _ if operator.is_comparison() || matches!(operator, Binary::And | Binary::Or) => {
            match (left, right) {
                (Type::Pointer { .. }, _) | (_, Type::Pointer { .. }) => Type::INT,
                (Type::Scalar(_) | Type::Enum, Type::Scalar(_) | Type::Enum) => Type::INT,
                _ => left.common(right).truth(),
            }
        }
        (Binary::Subtract, Type::Pointer { .. }, Type::Pointer { .. }) => Type::Scalar(Scalar::PtrDiff),
        // What is taken from a pointer may be another.
        (Binary::Subtract, Type::Pointer { .. }, Type::Unknown) => Type::Unknown,
        (Binary::Add | Binary::Subtract, Type::Pointer { .. }, _) => left,
        (Binary::Add, _, Type::Pointer { .. }) => right,
        (Binary::ShiftLeft | Binary::ShiftRight, ..) => left.common(left),
        _ => left.common(right),
    }
}
