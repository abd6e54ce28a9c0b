//! The typed syntax tree that the rules read.
//!
//! - Every node has the [`Span`] of its preprocessed tokens, every name is resolved to its [`Declarator`], and
//!   every expression has a [`Type`]. Invalid source still gets a tree, with [`Type::Unknown`] where it must.
//! - Expressions and statements are stored inner first, so one loop over an arena meets each operand before its
//!   operator, and `parent` leads back out. Prefer that to recursion: `a + b + ...`, `else if` and `?:` chains
//!   are as deep as they are long.
//! - A declaration at program scope that is not understood becomes an [`Item::Skipped`]. It may use anything.

mod arena;
pub mod builtins;
mod layout;
mod nodes;
mod parse;
mod query;
mod store;
#[cfg(test)]
pub mod tests;
mod types;

pub use arena::List;
pub use nodes::*;
pub use parse::{float_value, parse};
pub use store::Tree;
pub use types::{Place, Qualifiers, RecordId, Scalar, Type, TypeId};
