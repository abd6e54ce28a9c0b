//! The tree itself: its arenas, and the tables that were made while it was read.

use std::ops::Index;

use rustc_hash::{FxHashMap, FxHashSet};

use super::arena::{Arena, Id, List};
use super::builtins;
use super::nodes::*;
use super::types::{RecordId, Type};
use crate::repair::dialect::Dialect;
use crate::repair::outcome::Stop;
use crate::repair::token::{Sym, Symbols, Token};

pub struct Tree<'a> {
    pub tokens: &'a [Token],
    pub symbols: &'a Symbols,
    /// Each `#pragma`, as a string literal, with the index of the token after it.
    pub pragmas: &'a [(u32, Sym)],
    pub dialect: Dialect,
    pub items: Vec<Item>,
    /// Why the first skipped item was skipped.
    pub not_understood: Option<Stop>,
    pub nodes: Nodes,
    /// Each member that a record gives access to by name, those of its anonymous members too.
    pub(super) members: FxHashMap<(RecordId, Sym), DeclaratorId>,
    /// Each member's offset in the record that declares it.
    pub(super) offsets: FxHashMap<DeclaratorId, u32>,
    /// The member that each anonymous record is.
    pub(super) anonymous: FxHashMap<RecordId, DeclaratorId>,
    /// The functions that have bodies, in order.
    pub(super) definitions: Vec<(Span, FunctionId)>,
    /// Names that skipped items may declare as functions, which are then not the built-ins.
    pub(super) skipped_functions: FxHashSet<Sym>,
    /// What each distinct call of an undeclared name has come to.
    pub(super) resolutions: FxHashMap<builtins::Call, Option<builtins::Resolution>>,
}

/// Declares the arenas, and lets `tree[id]` and `tree[list]` read each.
macro_rules! arenas {
    ($($visibility:vis $name:ident: $node:ty,)*) => {
        #[derive(Default)]
        pub struct Nodes {
            pub records: Vec<Record>,
            $($visibility $name: Arena<$node>,)*
        }

        $(impl Index<Id<$node>> for Tree<'_> {
            type Output = $node;
            fn index(&self, id: Id<$node>) -> &$node {
                &self.nodes.$name[id]
            }
        }

        impl Index<List<$node>> for Tree<'_> {
            type Output = [$node];
            fn index(&self, list: List<$node>) -> &[$node] {
                &self.nodes.$name[list]
            }
        })*
    };
}

arenas! {
    pub exprs: Expr,
    pub stmts: Stmt,
    pub declarations: Declaration,
    pub declarators: Declarator,
    pub functions: Function,
    pub elements: Element,
    pub(super) types: Type,
    pub(super) steps: Step,
    pub(super) constants: i128,
    pub(super) expr_lists: ExprId,
    pub(super) stmt_lists: StmtId,
    pub(super) declarator_lists: DeclaratorId,
    pub(super) token_lists: u32,
}

impl Index<RecordId> for Tree<'_> {
    type Output = Record;
    fn index(&self, id: RecordId) -> &Record {
        &self.nodes.records[id.index()]
    }
}
