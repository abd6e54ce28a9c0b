//! Finds where lowered values end: in an access, a test, an integer, or a real pointer again.

use rustc_hash::{FxHashMap, FxHashSet};

use super::flow::stride;
use super::graph::{Form, Graph};
use crate::repair::rules::buffer_structs::parts;
use crate::repair::tree::{
    Binary, ExprId, ExprKind, FunctionId, Parent, Scalar, StmtKind, Tree, Type, Unary,
};

/// No access or call is written out more often than this.
const MAX_COPIES: usize = 32;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Use {
    Discarded,
    Tested,
    /// It is cast to an integer.
    Integer,
    /// It is compared with this pointer, or one is taken from the other.
    Compared(ExprId),
    /// Memory is read or written, by this expression as a whole.
    Accessed(ExprId),
    /// It is an argument of this call, which is made once for each of its targets.
    Passed(ExprId),
    /// It has one target, and becomes a real pointer where it stands.
    Escaped,
}

pub type Uses = FxHashMap<ExprId, Use>;

/// Spoils the webs that have a use of any other kind.
pub fn find(tree: &Tree, graph: &mut Graph, solitary: &FxHashSet<FunctionId>) -> Uses {
    let (mut uses, mut copies) = (Uses::default(), FxHashMap::<_, usize>::default());
    for (id, node) in graph.in_order() {
        let targets = graph.point(id).targets;
        if node.form == Form::Integer && !targets.is_certain() {
            graph.spoil(node.point);
        }
        if node.is_absorbed {
            continue;
        }
        let found = match tree.decayed(id) {
            Type::Pointer { to, .. } if !matches!(tree.without_arrays(tree[to]), Type::Pointer { .. }) => {
                of_pointer(tree, graph, id)
            }
            _ => of_place(tree, graph, id),
        };
        let is_possible = |found: &Use| match *found {
            // Its members would be reached in a second step, which Clspv gets wrong.
            Use::Passed(_) | Use::Escaped if points_to_struct(tree, id) => false,
            Use::Passed(call) => {
                let copies = copies.entry(call).or_insert(1);
                *copies = copies.saturating_mul(targets.count());
                (1..=MAX_COPIES).contains(copies) && is_solitary(tree, call, solitary) && is_spelt(tree, id)
            }
            Use::Escaped => targets.is_certain() && is_spelt(tree, id),
            Use::Accessed(_) => (1..=MAX_COPIES).contains(&targets.without_null().count()),
            _ => (1..=MAX_COPIES).contains(&targets.count()),
        };
        let Some(found) = found.filter(is_possible) else {
            graph.spoil(node.point);
            continue;
        };
        if let Use::Compared(other) = found {
            graph.join(node.point, graph.nodes[&other].point);
        }
        uses.insert(id, found);
    }
    uses
}

pub fn points_to_struct(tree: &Tree, expr: ExprId) -> bool {
    matches!(tree.decayed(expr), Type::Pointer { to, .. } if matches!(tree[to], Type::Record(_)))
}

fn is_spelt(tree: &Tree, expr: ExprId) -> bool {
    tree.spell(tree.decayed(expr), "").is_some()
}

/// Whether the expression, apart from its operands, does nothing that work items must do together.
pub fn is_solitary(tree: &Tree, expr: ExprId, solitary: &FxHashSet<FunctionId>) -> bool {
    match tree[expr].kind {
        ExprKind::Call { function: Some(function), .. } => solitary.contains(&function),
        ExprKind::Call { function: None, .. } => {
            let name = tree.text(tree[expr].span.start);
            let is_known = name == "printf" || name.starts_with("atom") || tree.builtin_call(expr).is_some();
            is_known && (name.starts_with("get_") || !name.contains("barrier") && !name.contains("group"))
        }
        _ => true,
    }
}

fn of_pointer(tree: &Tree, graph: &Graph, id: ExprId) -> Option<Use> {
    let converted = |to: Type| match to {
        Type::Scalar(Scalar::Bool) => Some(Use::Tested),
        Type::Pointer { .. } => Some(Use::Escaped),
        _ => None,
    };
    let outer = match tree[id].parent {
        Parent::Expr(outer) => outer,
        Parent::Declarator(variable) => return converted(tree[variable].ty),
        Parent::Stmt(stmt) => {
            return match tree[stmt].kind {
                StmtKind::Return(_) => Some(Use::Escaped),
                StmtKind::For { step, .. } if step == Some(id) => Some(Use::Discarded),
                StmtKind::Expression(_) => Some(Use::Discarded),
                StmtKind::Switch { .. } => None,
                _ => Some(Use::Tested),
            };
        }
        Parent::None => return None,
    };
    match tree[outer].kind {
        ExprKind::Unary(Unary::Not, _) | ExprKind::Binary(Binary::And | Binary::Or, ..) => Some(Use::Tested),
        ExprKind::Conditional { condition, then: Some(_), .. } if condition == id => Some(Use::Tested),
        ExprKind::Binary(Binary::Comma, left, _) if left == id => Some(Use::Discarded),
        ExprKind::Binary(operator, left, right)
            if operator.is_comparison() || operator == Binary::Subtract =>
        {
            let other = if left == id { right } else { left };
            if tree.is_null(other) && !graph.nodes.contains_key(&other) {
                // The null constant stays, so only a test for equality keeps its meaning.
                return matches!(operator, Binary::Equal | Binary::NotEqual).then_some(Use::Compared(id));
            }
            let is_pointer = graph.nodes.contains_key(&other) && tree.decayed(other).is_pointer();
            (is_pointer && stride(tree, tree.decayed(id)).is_some()).then_some(Use::Compared(other))
        }
        ExprKind::Cast(..) => match tree[outer].ty {
            Type::Void => Some(Use::Discarded),
            Type::Scalar(Scalar::Bool) => Some(Use::Tested),
            Type::Scalar(_) => Some(Use::Integer),
            _ => None,
        },
        ExprKind::Call { .. } if !graph.point(id).targets.is_certain() => Some(Use::Passed(outer)),
        ExprKind::Call { .. } | ExprKind::Braces(_) => Some(Use::Escaped),
        ExprKind::Assign(None, target, value) if value == id => converted(tree[target].ty),
        _ => None,
    }
}

fn of_place(tree: &Tree, graph: &Graph, id: ExprId) -> Option<Use> {
    let ty = tree[id].ty;
    let layout = tree.layout(ty).filter(|_| !matches!(ty, Type::Array { .. }) && is_spelt(tree, id))?;
    let is_lvalue = ty.as_number().is_some() && graph.point(id).alignment >= layout.alignment;
    if !is_lvalue && !is_movable_in_pieces(tree, ty) {
        return None;
    }
    // Take in the components of a vector, and then whatever writes to them.
    let mut whole = id;
    while let Parent::Expr(outer) = tree[whole].parent {
        match tree[outer].kind {
            ExprKind::Parentheses(_) => {}
            ExprKind::Member { base, .. } | ExprKind::Index { base, .. }
                if base == whole && matches!(tree[whole].ty, Type::Vector(..)) => {}
            ExprKind::Assign(_, target, _) | ExprKind::Unary(Unary::Step { .. }, target)
                if target == whole =>
            {
                let is_plain = matches!(tree[outer].kind, ExprKind::Assign(None, ..)) && whole == id;
                return (is_lvalue || is_plain).then_some(Use::Accessed(outer));
            }
            ExprKind::Unary(Unary::Address, _) => return None,
            _ => break,
        }
        whole = outer;
    }
    (tree[whole].parent != Parent::None).then_some(Use::Accessed(id))
}

/// A struct is moved by its numbers, and one that is not aligned by a vector of bytes.
fn is_movable_in_pieces(tree: &Tree, ty: Type) -> bool {
    let fits = |ty, offset: u32, alignment: u32| {
        tree.layout(ty).is_some_and(|it| it.size <= 16 || (offset | alignment).is_multiple_of(it.size))
    };
    let alignment = tree.layout(ty).filter(|_| ty.as_number().is_none()).map_or(1, |layout| layout.alignment);
    parts(tree, ty).is_some_and(|parts| parts.iter().all(|part| fits(part.ty, part.offset, alignment)))
}
