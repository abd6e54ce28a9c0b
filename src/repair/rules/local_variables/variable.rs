//! Writes a variable's declaration again in another place.

use crate::repair::outcome::Stop;
use crate::repair::rules::Edits;
use crate::repair::token::{Kind, Word};
use crate::repair::tree::{Base, DeclaratorId, ExprId, ExprKind, Parent, Span, Step, Tree, Type, Unary};

pub struct Variable<'a> {
    tree: &'a Tree<'a>,
    pub id: DeclaratorId,
    name: u32,
    /// The parts of its declaration that would not mean the same elsewhere, and text that does.
    spelled_out: Vec<(Span, String)>,
}

impl<'a> Variable<'a> {
    /// `None` unless its declaration can be written to mean the same after the token `destination`.
    pub fn movable(tree: &'a Tree<'a>, id: DeclaratorId, destination: u32) -> Option<Self> {
        let declarator = &tree[id];
        let name = declarator.name.filter(|_| declarator.initializer.is_none())?;
        let is_in_scope = |name: Option<u32>| name.is_some_and(|token| token < destination);
        let mut spelled_out = Vec::new();
        match tree[declarator.declaration].specifiers.base {
            Base::Builtin | Base::Unknown => {}
            Base::Typedef { declarator: alias, .. } if is_in_scope(tree[alias].name) => {}
            Base::Typedef { token, declarator: alias } if tree[alias].ty.as_number().is_some() => {
                let space = if tree[alias].qualifiers.space.is_some() { "__local" } else { "" };
                let volatile = if tree[alias].qualifiers.is_volatile { "volatile" } else { "" };
                spelled_out.push((
                    Span::of(token),
                    format!("{space} {volatile} {}", tree.spell(tree[alias].ty, "")?),
                ));
            }
            Base::Record { record, has_body: false, .. } if is_in_scope(tree[record].tag) => {}
            // With no tag, a struct can be defined again, but only for one variable that is never passed.
            Base::Record { tag: None, .. } if is_lone_struct_of_a_kernel(tree, id) => {}
            _ => return None,
        }
        for step in &tree[declarator.steps] {
            if let Step::Array(Some(length)) = *step
                && has_names(tree, tree[length].span)
            {
                spelled_out.push((tree[length].span, tree.constant(length)?.to_string()));
            }
        }
        tiny_sort::stable::sort_by_key(&mut spelled_out, |(span, _)| span.start);
        Some(Self { tree, id, name, spelled_out })
    }

    /// Whether a pointer to its first element would not do for these uses.
    pub fn needs_its_address(&self, uses: &[ExprId]) -> bool {
        let tree = self.tree;
        let sees_the_array = |mut id: ExprId| loop {
            match tree[id].parent {
                Parent::Expr(parent) => match tree[parent].kind {
                    ExprKind::Parentheses(_) => id = parent,
                    kind => break matches!(kind, ExprKind::Measure(_) | ExprKind::Unary(Unary::Address, _)),
                },
                parent => break parent == Parent::None,
            }
        };
        !matches!(tree[self.id].ty, Type::Array { .. }) || uses.iter().any(|&id| sees_the_array(id))
    }

    /// Puts its declaration after a token, between `opening` and `closing`, with `name` in place of its own.
    pub fn declare_after(
        &self,
        token: u32,
        opening: &str,
        name: &str,
        closing: &str,
        reason: &str,
        edits: &mut Edits,
    ) -> Result<(), Stop> {
        let declarator = &self.tree[self.id];
        let (mut template, mut copied) = (opening.to_owned(), Vec::new());
        let mut replaced: Vec<_> =
            self.spelled_out.iter().map(|(span, text)| (*span, text.as_str())).collect();
        replaced.insert(
            replaced.partition_point(|(span, _)| span.start < self.name),
            (Span::of(self.name), name),
        );
        for whole in [self.tree[declarator.declaration].specifiers.span, declarator.span] {
            let mut start = whole.start;
            for &(span, text) in replaced.iter().filter(|(span, _)| whole.contains(*span)) {
                copied.push(Span { start, end: span.start });
                template += &format!("@ {text} ");
                start = span.end;
            }
            copied.push(Span { start, end: whole.end });
            template += "@";
        }
        edits.after(token, &(template + closing), &copied, reason)
    }
}

fn has_names(tree: &Tree, span: Span) -> bool {
    span.tokens().any(|token| tree.token(token).kind == Kind::Word(Word::Name))
}

fn is_lone_struct_of_a_kernel(tree: &Tree, id: DeclaratorId) -> bool {
    let declaration = &tree[tree[id].declaration];
    let Base::Record { record, .. } = declaration.specifiers.base else { return false };
    let is_plain = |&member: &DeclaratorId| {
        let lengths_are_plain = tree[tree[member].steps]
            .iter()
            .all(|step| !matches!(*step, Step::Array(Some(length)) if has_names(tree, tree[length].span)));
        matches!(tree[tree[member].declaration].specifiers.base, Base::Builtin) && lengths_are_plain
    };
    declaration.declarators.len() == 1
        && tree.function_around(declaration.span).is_some_and(|function| tree[function].is_kernel)
        && tree[record].members.iter().all(is_plain)
}
