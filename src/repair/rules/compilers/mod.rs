//! Rules for source that one compiler accepts and another rejects, where the fault may be the compiler's. They
//! cannot tell from the source alone that an edit is needed, so they are steered by the log, and every edit keeps
//! the meaning whether it is needed or not.

mod arm_dot_products;
mod clashing_defines;
mod clashing_names;
mod language_version;
mod missing_macros;
mod missing_pragmas;
mod plain_inline;
mod quoted_folders;
mod unused_pragmas;

use std::ops::Range;

use super::Edits;
use crate::repair::amendment::Amendment;
use crate::repair::outcome::Stop;
use crate::repair::preprocess::Stream;
use crate::repair::rejection::Rejection;
use crate::repair::request::Request;
use crate::repair::token::Kind;
use crate::repair::tree::{ExprKind, Function, Item, Scalar, StmtKind, Tree, Type};

/// A build that has failed.
pub struct Case<'a> {
    pub tree: &'a Tree<'a>,
    pub stream: &'a Stream,
    /// With the options as the rules before have left them.
    pub request: Request<'a>,
    pub rejection: &'a Rejection,
}

#[derive(Clone, Copy)]
pub enum CompilerRule {
    /// It runs from [`Reach::Options`](crate::repair::Reach) on.
    Options(fn(&Case, &mut Amendment)),
    Directives(fn(&Case, &mut Amendment)),
    Tokens(fn(&Case, &mut Edits) -> Result<(), Stop>),
}

/// In the order in which they run, which is before all other rules. Each reads the result of those before it.
pub const COMPILER_RULES: &[CompilerRule] = &[
    CompilerRule::Options(language_version::run),
    CompilerRule::Options(quoted_folders::run),
    CompilerRule::Options(clashing_defines::run),
    CompilerRule::Directives(missing_macros::run),
    CompilerRule::Directives(missing_pragmas::run),
    CompilerRule::Tokens(arm_dot_products::run),
    CompilerRule::Directives(unused_pragmas::run),
    CompilerRule::Tokens(clashing_names::run),
    CompilerRule::Tokens(plain_inline::run),
];

struct ExtensionPragma<'a> {
    extension: &'a str,
    enables: bool,
    text: Range<u32>,
}

impl<'a> Case<'a> {
    fn device_has(&self, extension: &str) -> bool {
        self.request.device_macros.iter().any(|name| name == extension)
    }

    fn extension_pragmas(&self) -> impl Iterator<Item = ExtensionPragma<'a>> {
        let symbols = self.tree.symbols;
        self.stream.pragmas.iter().zip(&self.stream.pragma_texts).filter_map(|(&(_, literal), text)| {
            let words = str::from_utf8(symbols.text(literal)).ok()?.trim_matches('"');
            let (extension, behaviour) = words.strip_prefix("OPENCL EXTENSION ")?.split_once(':')?;
            Some(ExtensionPragma {
                extension: extension.trim(),
                enables: behaviour.trim() != "disable",
                text: text.clone(),
            })
        })
    }

    /// Each distinct word of the live text, but for the names that the program declares.
    fn foreign_words(&self) -> impl Iterator<Item = &'a str> {
        let tree = self.tree;
        let mut is_met = vec![false; tree.symbols.count()];
        for name in tree.nodes.declarators.iter().filter_map(|(_, declarator)| declarator.name) {
            is_met[tree.token(name).sym.index()] = true;
        }
        let words = (0..).zip(tree.tokens).filter(|(_, token)| matches!(token.kind, Kind::Word(_)));
        words
            .filter(move |(_, token)| !std::mem::replace(&mut is_met[token.sym.index()], true))
            .map(|(at, _)| tree.text(at))
    }

    /// Whether any value has this type, or is a vector of it. A pointer to it does not count.
    fn computes_with(&self, element: Scalar) -> bool {
        let tree = self.tree;
        let is_one = |ty| matches!(tree.without_arrays(ty), Type::Scalar(own) | Type::Vector(own, _) if own == element);
        tree.nodes
            .exprs
            .iter()
            .any(|(_, expr)| is_one(expr.ty) && !matches!(expr.kind, ExprKind::TypeName(_)))
    }

    /// A program that could have no effect is built only to see whether it builds, and the answer must stay true.
    fn is_probe(&self) -> bool {
        let tree = self.tree;
        let does_work = |function: &Function| {
            let has_statements = tree[function.stmts]
                .iter()
                .any(|stmt| !matches!(stmt.kind, StmtKind::Empty | StmtKind::Block(_)));
            has_statements && !tree.parameters(function.declarator).is_empty()
        };
        !tree.items.iter().any(|item| matches!(item, Item::Skipped { .. }))
            && !tree.nodes.functions.iter().any(|(_, function)| does_work(function))
    }
}
