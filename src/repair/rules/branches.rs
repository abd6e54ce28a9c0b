//! Which arm of which `if` or `switch` each statement of a function lies in.

use rustc_hash::FxHashMap;

use crate::repair::tree::{ExprId, Function, Parent, StmtId, StmtKind, Tree};

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Arm {
    /// The `switch`, or the first `if` of an `else if` chain.
    pub choice: StmtId,
    pub start: StmtId,
}

/// Only the nearest arm counts, and none does from inside a loop.
pub struct Branches(FxHashMap<StmtId, Arm>);

impl Branches {
    pub fn new(tree: &Tree, function: &Function) -> Self {
        let mut arms = FxHashMap::<_, Arm>::default();
        for id in function.stmts.ids().rev() {
            let Some(parent) = tree[id].parent else { continue };
            let outer = arms.get(&parent).copied();
            let outer_kind = tree[parent].parent.map(|outer| tree[outer].kind);
            let arm = match (tree[parent].kind, outer_kind) {
                (StmtKind::If { .. }, Some(StmtKind::If { otherwise, .. })) if otherwise == Some(parent) => {
                    outer.map(|outer| Arm { start: id, ..outer })
                }
                (StmtKind::If { .. } | StmtKind::Switch { .. }, _) => Some(Arm { choice: parent, start: id }),
                (StmtKind::Block(_), Some(StmtKind::Switch { .. })) => {
                    outer.map(|outer| Arm { start: id, ..outer })
                }
                (StmtKind::Block(_), _) => outer,
                _ => None,
            };
            arms.extend(arm.map(|arm| (id, arm)));
        }
        Self(arms)
    }

    /// For an expression that is a statement by itself.
    pub fn arm_of(&self, tree: &Tree, expr: ExprId) -> Option<Arm> {
        let Parent::Stmt(stmt) = tree[expr].parent else { return None };
        self.0.get(&stmt).copied().filter(|_| matches!(tree[stmt].kind, StmtKind::Expression(_)))
    }
}
