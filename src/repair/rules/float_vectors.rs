//! Converts a floating vector that is given to one of another precision, such as `float4` to `half4`.
//!
//! Both have as many elements, so their sizes differ and no reinterpretation can be meant.

use super::Edits;
use crate::repair::outcome::Stop;
use crate::repair::tree::builtins::Resolution;
use crate::repair::tree::{Binary, Expr, ExprId, ExprKind, Scalar, Tree, Type};

pub fn run(tree: &Tree, edits: &mut Edits) -> Result<(), Stop> {
    let mut wanted: Vec<_> = tree.conversions().filter(|&(_, target)| is_float_vector(target)).collect();
    for (id, expr) in tree.nodes.exprs.iter() {
        also_wanted(tree, id, expr, &mut wanted);
    }
    let mut wrong = Vec::new();
    while let Some((id, target)) = wanted.pop() {
        match (tree[tree.without_parentheses(id)].kind, tree[id].ty, target) {
            // Arms that differ leave the whole without a type.
            (ExprKind::Conditional { then: Some(then), otherwise, .. }, Type::Unknown, _) => {
                wanted.extend([(then, target), (otherwise, target)]);
            }
            (_, Type::Vector(from, width), Type::Vector(to, wanted_width))
                if from != to && from.is_float() && to.is_float() && width == wanted_width =>
            {
                wrong.push((id, from.name(), to.name(), width));
            }
            _ => {}
        }
    }
    tiny_sort::stable::sort_by_key(&mut wrong, |(id, ..)| id.index());
    for (id, from, to, width) in wrong {
        let reason = format!("a {from}{width} is given to a {to}{width}, so it is converted");
        let template = match tree[id].kind {
            ExprKind::Binary(Binary::Comma, ..) => format!("convert_{to}{width}((@))"),
            _ => format!("convert_{to}{width}(@)"),
        };
        edits.replace(tree[id].span, &template, &[tree[id].span], &reason)?;
    }
    Ok(())
}

fn is_float_vector(ty: Type) -> bool {
    matches!(ty, Type::Vector(element, _) if element.is_float())
}

/// The operands that an expression wants of a certain type, besides those that C converts as if by assignment.
fn also_wanted(tree: &Tree, id: ExprId, expr: &Expr, wanted: &mut Vec<(ExprId, Type)>) {
    let with_elements = |element: Scalar, part: ExprId| match tree[part].ty {
        Type::Vector(_, width) => (part, Type::Vector(element, width)),
        _ => (part, Type::Unknown),
    };
    match (expr.kind, expr.ty) {
        (ExprKind::Assign(Some(_), _, value) | ExprKind::Cast(_, value), Type::Vector(..)) => {
            wanted.push((value, expr.ty));
        }
        (ExprKind::Vector(_, parts), Type::Vector(element, _)) => {
            wanted.extend(tree[parts].iter().map(|&part| with_elements(element, part)));
        }
        (ExprKind::Call { arguments, .. }, _) => match (tree.builtin_call(id), &tree[arguments]) {
            (Some(("write_imageh", _)), &[.., colour]) => wanted.push(with_elements(Scalar::Half, colour)),
            (Some(("write_imagef", _)), &[.., colour]) => wanted.push(with_elements(Scalar::Float, colour)),
            (Some((name, Resolution::Chosen(overload))), &[data, _, _]) if name.starts_with("vstore") => {
                wanted.push((data, overload.parameters[0]));
            }
            _ => {}
        },
        _ => {}
    }
}
