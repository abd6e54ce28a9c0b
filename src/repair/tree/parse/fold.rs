//! The values of integer constant expressions.

use crate::repair::token::Space;
use crate::repair::tree::{Binary, ExprId, ExprKind, Scalar, Tree, Type, Unary};

/// For an operator of type `ty`. `None` unless every device gives the same.
pub fn value(tree: &Tree, kind: ExprKind, ty: Type, first_token: u32) -> Option<i128> {
    let Type::Scalar(scalar) = ty else { return None };
    let exact = match kind {
        ExprKind::Parentheses(operand) | ExprKind::Cast(_, operand) => tree.constant(operand)?,
        ExprKind::Variable(id) => {
            let qualifiers = tree[id].qualifiers;
            let is_fixed = qualifiers.is_const || qualifiers.space == Some(Space::Constant);
            tree.constant(tree[id].initializer.filter(|_| is_fixed && !qualifiers.is_volatile)?)?
        }
        ExprKind::Unary(Unary::Plus, operand) => tree.constant(operand)?,
        ExprKind::Unary(Unary::Minus, operand) => -tree.constant(operand)?,
        ExprKind::Unary(Unary::Complement, operand) => !tree.constant(operand)?,
        ExprKind::Unary(Unary::Not, operand) => (tree.constant(operand)? == 0).into(),
        ExprKind::Binary(operator, left, right) => binary(tree, operator, left, right)?,
        ExprKind::Conditional { condition, then, otherwise } => {
            let arms = [tree.constant(then.unwrap_or(condition))?, tree.constant(otherwise)?];
            arms[usize::from(tree.constant(condition)? == 0)]
        }
        ExprKind::Measure(operand) if tree.text(first_token) == "sizeof" => {
            tree.layout(tree[operand].ty)?.size.into()
        }
        _ => return None,
    };
    converted(exact, scalar)
}

fn converted(value: i128, to: Scalar) -> Option<i128> {
    let range = to.exact_integers();
    match to {
        _ if to.is_float() => None,
        _ if range.contains(&value) => Some(value),
        Scalar::Bool => Some(1),
        _ => Some(value.checked_sub(*range.start())?.rem_euclid(1 << (8 * to.size()?)) + range.start()),
    }
}

fn binary(tree: &Tree, operator: Binary, left: ExprId, right: ExprId) -> Option<i128> {
    let (a, b) = (tree.constant(left)?, tree.constant(right)?);
    let (Type::Scalar(left), Type::Scalar(right)) = (tree[left].ty, tree[right].ty) else { return None };
    let shift = || (0..8 * i128::from(left.promoted().size().unwrap_or(4))).contains(&b).then_some(b);
    match operator {
        Binary::ShiftLeft => return a.checked_mul(1 << shift()?),
        Binary::ShiftRight => return Some(a >> shift()?),
        Binary::And => return Some((a != 0 && b != 0).into()),
        Binary::Or => return Some((a != 0 || b != 0).into()),
        _ => {}
    }
    let common = left.common(right)?;
    let (a, b) = (converted(a, common)?, converted(b, common)?);
    Some(match operator {
        Binary::Multiply => a.checked_mul(b)?,
        Binary::Divide => a.checked_div(b)?,
        Binary::Remainder => a.checked_rem(b)?,
        Binary::Add => a + b,
        Binary::Subtract => a - b,
        Binary::Less => (a < b).into(),
        Binary::Greater => (a > b).into(),
        Binary::LessOrEqual => (a <= b).into(),
        Binary::GreaterOrEqual => (a >= b).into(),
        Binary::Equal => (a == b).into(),
        Binary::NotEqual => (a != b).into(),
        Binary::BitAnd => a & b,
        Binary::BitXor => a ^ b,
        Binary::BitOr => a | b,
        _ => return None,
    })
}
