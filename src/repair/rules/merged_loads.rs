//! Keeps the optimiser from making one load of those in two branches.
//!
//! LLVM turns `c ? a[i] : b[j]` into one load through a chosen pointer, and Clspv crashes on that pointer. LLVM
//! does not move a load past a volatile store, so one is put after it. The store goes to a private variable that
//! nothing reads, and Clspv does not mark it volatile, so the Vulkan driver can drop it.

use std::hash::{BuildHasher, Hash};

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::Edits;
use super::branches::Branches;
use crate::repair::outcome::Stop;
use crate::repair::token::Space;
use crate::repair::tree::{
    DeclaratorId, ExprId, ExprKind, Function, FunctionId, Parent, StmtKind, Tree, Type, Unary,
};

const REASON: &str = "Clspv crashes if this load is merged with another branch's, so it is kept apart";

pub fn scan(source: &[u8]) -> bool {
    memchr::memchr2(b'[', b'*', source).is_some()
}

/// Where two branches compute a value in the same way from different loads.
pub fn run(tree: &Tree, edits: &mut Edits) -> Result<(), Stop> {
    keep_apart(tree, edits, false)
}

/// Wherever a loaded value is assigned, returned or chosen.
pub fn run_everywhere(tree: &Tree, edits: &mut Edits) -> Result<(), Stop> {
    keep_apart(tree, edits, true)
}

fn keep_apart(tree: &Tree, edits: &mut Edits, is_everywhere: bool) -> Result<(), Stop> {
    let mut shapes =
        Shapes { tree, of: Vec::new(), results: FxHashMap::default(), assigned: FxHashSet::default() };
    let mut template = None;
    shapes.compute();
    for (_, function) in tree.nodes.functions.iter() {
        let mut values = shapes.merged(function, is_everywhere);
        values.retain(|&value| {
            matches!(tree[value].ty, Type::Scalar(_) | Type::Vector(..) | Type::Enum | Type::Record(_))
        });
        tiny_sort::stable::sort_by_key(&mut values, |value| value.index());
        values.dedup();
        for value in values {
            let template = template.get_or_insert_with(|| {
                let [loaded, apart] = ["loaded_value", "keeps_loads_apart"].map(|stem| edits.new_name(stem));
                format!("({{ __auto_type {loaded} = (@); volatile int {apart} = 0; {loaded}; }})")
            });
            edits.replace(tree[value].span, template, &[tree[value].span], REASON)?;
        }
    }
    Ok(())
}

/// How a value is computed, whatever addresses it is loaded from. A chance match only costs an idle edit.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
struct Shape {
    hash: u64,
    has_load: bool,
}

struct Shapes<'a> {
    tree: &'a Tree<'a>,
    /// For each expression.
    of: Vec<Shape>,
    /// What each helper returns.
    results: FxHashMap<FunctionId, Shape>,
    assigned: FxHashSet<DeclaratorId>,
}

fn hash(value: impl Hash) -> u64 {
    FxBuildHasher.hash_one(value)
}

impl Shapes<'_> {
    fn compute(&mut self) {
        let tree = self.tree;
        for (id, expr) in tree.nodes.exprs.iter() {
            let shape = self.shape(id);
            self.of.push(shape);
            if let ExprKind::Assign(_, target, _) = expr.kind
                && let ExprKind::Variable(variable) = tree[target].kind
            {
                self.assigned.insert(variable);
            }
            if self.is_returned(id) && shape.has_load {
                self.results.extend(tree.function_around(expr.span).map(|function| (function, shape)));
            }
        }
    }

    fn is_returned(&self, id: ExprId) -> bool {
        matches!(self.tree[id].parent, Parent::Stmt(stmt) if matches!(self.tree[stmt].kind, StmtKind::Return(_)))
    }

    fn shape(&self, id: ExprId) -> Shape {
        let (tree, expr) = (self.tree, &self.tree[id]);
        let known = |operand: ExprId| self.of.get(operand.index()).copied().unwrap_or_default();
        let made_of = |operation: u64| {
            let parts = tree.operands(id).into_iter().map(known);
            parts.fold(Shape { hash: operation, has_load: false }, |whole, part| Shape {
                hash: hash((whole.hash, part.hash)),
                has_load: whole.has_load || part.has_load,
            })
        };
        if let Some(space) = self.space_read(id) {
            // LLVM drops conversions that change no bits, such as those between signs.
            return Shape { hash: hash((space, tree.layout(expr.ty).map(|it| it.size))), has_load: true };
        }
        match expr.kind {
            ExprKind::Parentheses(inner) | ExprKind::Cast(_, inner) => known(inner),
            ExprKind::Variable(variable) => {
                let initial = tree[variable].initializer.filter(|_| !self.assigned.contains(&variable));
                let named = Shape { hash: hash(variable), has_load: false };
                initial.map(known).filter(|shape| shape.has_load).unwrap_or(named)
            }
            ExprKind::Call { function: Some(helper), .. } if self.results.contains_key(&helper) => {
                self.results[&helper]
            }
            ExprKind::Call { .. } | ExprKind::Vector(..) => made_of(hash(tree.text(expr.span.start))),
            ExprKind::Member { .. } => made_of(hash(tree.text(expr.span.end - 1))),
            ExprKind::Unary(operator, _) if operator != Unary::Address => {
                made_of(hash(std::mem::discriminant(&operator)))
            }
            ExprKind::Binary(operator, ..) => made_of(operator as u64),
            // LLVM can choose between two constants, but then not between the loads beside them.
            ExprKind::Literal | ExprKind::Enumerator | ExprKind::Undeclared => {
                Shape { hash: hash(tree.text(expr.span.start)), has_load: false }
            }
            _ => Shape { hash: hash(id), has_load: false },
        }
    }

    /// If the expression is a load. A private variable at a constant index lives in a register.
    fn space_read(&self, id: ExprId) -> Option<Space> {
        let tree = self.tree;
        let space = match tree[id].kind {
            ExprKind::Call { function: None, arguments }
                if tree.text(tree[id].span.start).starts_with("vload") =>
            {
                let Type::Pointer { place, .. } = tree.decayed(*tree[arguments].last()?) else { return None };
                place.space
            }
            ExprKind::Index { index, .. } if tree.constant(index).is_none() => {
                return Some(tree[id].place?.space);
            }
            ExprKind::Index { .. } | ExprKind::Member { .. } | ExprKind::Unary(Unary::Dereference, _) => {
                tree[id].place?.space
            }
            _ => return None,
        };
        (space != Space::Private).then_some(space)
    }

    /// Of each set of values that could be merged, all but the last.
    fn merged(&self, function: &Function, is_everywhere: bool) -> Vec<ExprId> {
        let (tree, branches) = (self.tree, Branches::new(self.tree, function));
        let (mut found, mut latest) = (Vec::new(), FxHashMap::default());
        let shape = |value: ExprId| Some(self.of[value.index()]).filter(|shape| shape.has_load);
        let mut meet = |join: u64, arm: u64, value: ExprId| {
            let Some(shape) = shape(value) else { return };
            let rival = latest.insert((join, shape), (arm, value)).filter(|&(other, _)| other != arm);
            found.extend(if is_everywhere { Some(value) } else { rival.map(|(_, earlier)| earlier) });
        };
        let mut chains = FxHashMap::default();
        for id in function.exprs.ids() {
            match tree[id].kind {
                ExprKind::Conditional { then: Some(then), otherwise, .. } => {
                    // `a ? x : b ? y : z` ends in one join.
                    let join =
                        chains.get(&tree.without_parentheses(otherwise)).copied().unwrap_or(hash((0, id)));
                    chains.insert(id, join);
                    [otherwise, then].into_iter().for_each(|value| meet(join, hash(value), value));
                }
                ExprKind::Assign(operator, target, value) => {
                    let arm = branches.arm_of(tree, id);
                    if arm.is_some() || is_everywhere {
                        let words = tree[target].span.tokens().map(|token| tree.token(token).sym);
                        let target = words.take(MAX_TARGET_TOKENS).fold(0, |all, word| hash((all, word)));
                        let join =
                            (arm.map(|arm| arm.choice), operator.map(|operator| operator as u8), target);
                        meet(hash(join), hash(arm.map(|arm| arm.start)), value);
                    }
                }
                _ => {}
            }
            if self.is_returned(id) {
                meet(0, hash(id), id);
            }
        }
        found
    }
}

/// Comparing no more of two targets than this keeps the work linear.
const MAX_TARGET_TOKENS: usize = 64;
