//! What these rules are shown, and the questions that several of them ask.

use std::ops::Range;

use crate::repair::facts::Facts;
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
    pub facts: &'a Facts,
}

pub struct ExtensionPragma<'a> {
    pub extension: &'a str,
    pub enables: bool,
    pub text: Range<u32>,
}

impl<'a> Case<'a> {
    pub fn device_has(&self, extension: &str) -> bool {
        self.request.device_macros.iter().any(|name| name == extension)
    }

    pub fn extension_pragmas(&self) -> impl Iterator<Item = ExtensionPragma<'a>> {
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
    pub fn foreign_words(&self) -> impl Iterator<Item = &'a str> {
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
    pub fn computes_with(&self, element: Scalar) -> bool {
        let tree = self.tree;
        let is_one = |ty| matches!(tree.without_arrays(ty), Type::Scalar(own) | Type::Vector(own, _) if own == element);
        tree.nodes
            .exprs
            .iter()
            .any(|(_, expr)| is_one(expr.ty) && !matches!(expr.kind, ExprKind::TypeName(_)))
    }

    /// A program that could have no effect is built only to see whether it builds, and the answer must stay true.
    pub fn is_probe(&self) -> bool {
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
