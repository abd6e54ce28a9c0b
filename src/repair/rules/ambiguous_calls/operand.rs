//! What values an operand can have, and so which types hold them all.

use std::ops::RangeInclusive;

use crate::repair::tree::{Binary, ExprId, ExprKind, Scalar, Tree, Type, Unary, float_value};

/// How far into an expression its bounds are sought, which keeps the time linear.
const DEPTH: u32 = 4;

type Bounds = RangeInclusive<i128>;

pub struct Operand {
    pub id: ExprId,
    pub scalar: Scalar,
    values: Values,
}

enum Values {
    Integers(Bounds),
    FloatLiteral(f64),
    AnyFloat,
}

impl Operand {
    /// `None` unless it is a scalar.
    pub fn of(tree: &Tree, id: ExprId) -> Option<Self> {
        let Type::Scalar(scalar) = tree[id].ty else { return None };
        let values = match bounds(tree, id, DEPTH) {
            Some(bounds) => Values::Integers(bounds),
            None => float_literal(tree, id, scalar).map_or(Values::AnyFloat, Values::FloatLiteral),
        };
        Some(Self { id, scalar, values })
    }

    pub fn is_constant(&self) -> bool {
        match &self.values {
            Values::Integers(bounds) => bounds.start() == bounds.end(),
            Values::FloatLiteral(_) => true,
            Values::AnyFloat => false,
        }
    }

    pub fn keeps_its_value_as(&self, target: Scalar) -> bool {
        match &self.values {
            _ if target == self.scalar => true,
            Values::Integers(bounds) => holds(&target.exact_integers(), bounds),
            _ if target > self.scalar => true,
            Values::FloatLiteral(size) if target == Scalar::Float => f64::from(*size as f32) == *size,
            Values::FloatLiteral(size) if target == Scalar::Half => is_half(*size),
            _ => false,
        }
    }
}

/// A half is a whole number of 2^-24, with at most 11 significant bits.
fn is_half(size: f64) -> bool {
    let steps = size * f64::from(1 << 24);
    let whole = steps as u64;
    size <= 65504.0 && whole as f64 == steps && whole.leading_zeros() + whole.trailing_zeros() >= 64 - 11
}

/// Without its sign.
fn float_literal(tree: &Tree, mut id: ExprId, scalar: Scalar) -> Option<f64> {
    while let ExprKind::Parentheses(inner) | ExprKind::Unary(Unary::Plus | Unary::Minus, inner) =
        tree[id].kind
    {
        id = inner;
    }
    let ExprKind::Literal = tree[id].kind else { return None };
    let written = float_value(tree.text(tree[id].span.start))?;
    Some(if scalar == Scalar::Float { f64::from(written as f32) } else { written })
}

fn holds(outer: &Bounds, inner: &Bounds) -> bool {
    outer.contains(inner.start()) && outer.contains(inner.end())
}

/// `None` unless it is an integer.
fn bounds(tree: &Tree, id: ExprId, depth: u32) -> Option<Bounds> {
    let id = tree.without_parentheses(id);
    let scalar = match tree[id].ty {
        Type::Scalar(scalar) if !scalar.is_float() => scalar,
        _ => return None,
    };
    let narrow = match tree.constant(id) {
        Some(value) => Some(value..=value),
        None => depth.checked_sub(1).and_then(|depth| operator_bounds(tree, tree[id].kind, depth)),
    };
    // Bounds that do not fit the type mean that the value may have wrapped round.
    let narrow = narrow.filter(|narrow| holds(&scalar.exact_integers(), narrow));
    Some(narrow.unwrap_or(scalar.with_addresses(Scalar::Long).exact_integers()))
}

fn operator_bounds(tree: &Tree, kind: ExprKind, depth: u32) -> Option<Bounds> {
    let ends = |id| bounds(tree, id, depth).map(Bounds::into_inner);
    Some(match kind {
        ExprKind::Cast(_, operand) => bounds(tree, operand, depth)?,
        ExprKind::Unary(Unary::Not, _) | ExprKind::Binary(Binary::And | Binary::Or, ..) => 0..=1,
        ExprKind::Binary(operator, ..) if operator.is_comparison() => 0..=1,
        ExprKind::Binary(operator, left, right) => match (operator, ends(left)?, ends(right)?) {
            (Binary::Add, (a, b), (c, d)) => a + c..=b + d,
            (Binary::Subtract, (a, b), (c, d)) => a - d..=b - c,
            (Binary::Multiply, (0.., b), (0.., d)) => 0..=b.checked_mul(d)?,
            (Binary::BitAnd, (0.., b), (0.., d)) => 0..=b.min(d),
            (Binary::BitAnd, (0.., mask), _) | (Binary::BitAnd, _, (0.., mask)) => 0..=mask,
            (Binary::Remainder, (0.., _), (1.., d)) => 0..=d - 1,
            (Binary::Divide, (0.., b), (c @ 1.., _)) => 0..=b / c,
            (Binary::ShiftRight, (0.., b), (c @ 0.., ..32)) => 0..=b >> c,
            _ => return None,
        },
        ExprKind::Conditional { then: Some(then), otherwise, .. } => {
            let ((a, b), (c, d)) = (ends(then)?, ends(otherwise)?);
            a.min(c)..=b.max(d)
        }
        _ => return None,
    })
}
