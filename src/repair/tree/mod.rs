//! The typed syntax tree that the rules read.
//!
//! - Every node has the [`Span`] of its preprocessed tokens, every name is resolved to its [`Declarator`], and
//!   every expression has a [`Type`]. Invalid source still gets a tree, with [`Type::Unknown`] where it must.
//! - Expressions and statements are stored inner first, so one loop over an arena meets each operand before its
//!   operator, and `parent` leads back out. Prefer that to recursion: `a + b + ...`, `else if` and `?:` chains
//!   are as deep as they are long.
//! - A declaration at program scope that is not understood becomes an [`Item::Skipped`]. It may use anything.

#![allow(dead_code, unused_imports)] // Until the rules that read all of it have landed.

mod arena;
pub mod builtins;
mod layout;
mod nodes;
mod parse;
mod query;
#[cfg(test)]
pub mod tests;
mod types;

use std::ops::Index;

use rustc_hash::{FxHashMap, FxHashSet};

use super::dialect::Dialect;
use super::outcome::Stop;
use super::token::{Sym, Symbols, Token};
pub use arena::{Arena, Id, List};
pub use nodes::*;
pub use parse::{float_value, parse};
pub use types::{Place, Qualifiers, Scalar, Type, TypeId};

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
    members: FxHashMap<(RecordId, Sym), DeclaratorId>,
    /// Each member's offset in the record that declares it.
    offsets: FxHashMap<DeclaratorId, u32>,
    /// The member that each anonymous record is.
    anonymous: FxHashMap<RecordId, DeclaratorId>,
    /// The functions that have bodies, in order.
    definitions: Vec<(Span, FunctionId)>,
    /// Names that skipped items may declare as functions, which are then not the built-ins.
    skipped_functions: FxHashSet<Sym>,
    /// What each distinct call of an undeclared name has come to.
    resolutions: FxHashMap<builtins::Call, Option<builtins::Resolution>>,
}

/// Declares the arenas, and lets `tree[id]` and `tree[list]` read each.
macro_rules! arenas {
    ($($visibility:vis $name:ident: $node:ty,)*) => {
        #[derive(Default)]
        pub struct Nodes {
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
    pub records: Record,
    pub elements: Element,
    types: Type,
    steps: Step,
    constants: i128,
    expr_lists: ExprId,
    stmt_lists: StmtId,
    declarator_lists: DeclaratorId,
    token_lists: u32,
}
