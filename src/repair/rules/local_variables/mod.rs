//! Moves each `__local` variable of an inner block or a helper to the outermost block of the kernels that reach
//! it, and passes it down. A work-group still has one of it, however often the block is entered.

mod passing;
mod variable;

use rustc_hash::FxHashMap;

use super::Edits;
use crate::repair::outcome::Stop;
use crate::repair::token::Space;
use crate::repair::tree::{
    Context, DeclaratorId, ExprId, ExprKind, FunctionId, Span, Stmt, StmtId, StmtKind, Tree,
};
use passing::Passing;
use variable::Variable;

pub fn run(tree: &Tree, edits: &mut Edits) -> Result<(), Stop> {
    let mut passing = None;
    for (id, function) in tree.nodes.functions.iter() {
        let declarator = &tree[function.declarator];
        // A word that we do not know may stand for `kernel`.
        let is_certain = function.is_kernel || !tree[declarator.declaration].specifiers.words.is_opaque;
        let has_locals =
            tree[function.declarators].iter().any(|it| it.qualifiers.space == Some(Space::Local));
        let Some(body) = declarator.body.filter(|_| is_certain && has_locals) else { continue };
        let is_misplaced = |stmt: &&Stmt| stmt.parent != Some(body) || !function.is_kernel;
        let misplaced: Vec<_> = tree[function.stmts]
            .iter()
            .filter(is_misplaced)
            .filter(|stmt| !locals(tree, stmt).is_empty())
            .collect();
        if !misplaced.is_empty() {
            let owner = Owner::new(tree, id, body);
            let passing = passing.get_or_insert_with(|| Passing::new(tree));
            misplaced.into_iter().try_for_each(|stmt| owner.hoist(stmt, passing, edits))?;
        }
    }
    Ok(())
}

/// The `__local` variables that a statement declares.
fn locals(tree: &Tree, stmt: &Stmt) -> Vec<DeclaratorId> {
    let StmtKind::Declaration(id) = stmt.kind else { return Vec::new() };
    let is_variable = tree[id].context == Context::Block && !tree[id].specifiers.is_typedef;
    let is_local = |&id: &DeclaratorId| {
        tree[id].qualifiers.space == Some(Space::Local)
            && tree[id].function.is_none()
            && !tree.is_program_data(id)
    };
    tree[tree[id].declarators].iter().copied().filter(|id| is_variable && is_local(id)).collect()
}

/// A function that declares such variables.
struct Owner<'a> {
    tree: &'a Tree<'a>,
    id: FunctionId,
    body: StmtId,
    uses: FxHashMap<DeclaratorId, Vec<ExprId>>,
    /// How often each word occurs in it.
    counts: FxHashMap<&'a str, usize>,
}

impl<'a> Owner<'a> {
    fn new(tree: &'a Tree<'a>, id: FunctionId, body: StmtId) -> Self {
        let mut owner = Self { tree, id, body, uses: FxHashMap::default(), counts: FxHashMap::default() };
        for expr in tree[id].exprs.ids() {
            if let ExprKind::Variable(variable) = tree[expr].kind {
                owner.uses.entry(variable).or_default().push(expr);
            }
        }
        for token in tree[tree[tree[id].declarator].declaration].span.tokens() {
            *owner.counts.entry(tree.text(token)).or_default() += 1;
        }
        owner
    }

    fn hoist(&self, stmt: &Stmt, passing: &mut Passing<'a>, edits: &mut Edits) -> Result<(), Stop> {
        let (tree, moved) = (self.tree, locals(self.tree, stmt));
        let destination = self.destination(stmt.span);
        let variables = moved.iter().map(|&id| Variable::movable(tree, id, destination));
        let Some(variables) = variables.collect::<Option<Vec<_>>>() else { return Ok(()) };
        let is_kernel = tree[self.id].is_kernel;
        if !is_kernel && !passing.can_reach(self.id)? {
            return Ok(());
        }
        let place = match is_kernel {
            true => "an inner block, so it moves to the kernel's outermost one",
            false => "a helper, so the kernel declares it and passes it down",
        };
        let reason = |id| format!("`{}` is __local in {place}", tree.name(id));
        for variable in variables {
            let reason = reason(variable.id);
            let uses = self.uses.get(&variable.id).map_or(&[][..], Vec::as_slice);
            let old_name = tree.name(variable.id);
            // In a wider scope, its name must not come to mean it where it meant something else.
            let keeps_name = self.counts.get(old_name) == Some(&(uses.len() + 1));
            let name =
                if keeps_name { old_name.to_owned() } else { edits.new_name(&format!("{old_name}_local")) };
            let by_address = !is_kernel && variable.needs_its_address(uses);
            let mention = if by_address { format!("(*{name})") } else { name.clone() };
            for &used in uses.iter().filter(|_| mention != old_name) {
                edits.replace(tree[used].span, &mention, &[], &reason)?;
            }
            if is_kernel {
                variable.declare_after(destination, "", &name, ";", &reason, edits)?;
            } else {
                passing.pass_down(self.id, &variable, &mention, by_address, &reason, edits)?;
            }
        }
        self.remove(stmt, &moved, &reason(moved[0]), edits)
    }

    /// The token that the declaration will follow. In a kernel it is the last one before the outermost statement
    /// around it, so that the kernel's own types stay in scope and a loop keeps its `#pragma`.
    fn destination(&self, declaration: Span) -> u32 {
        let tree = self.tree;
        match tree[self.body].kind {
            StmtKind::Block(list) if tree[self.id].is_kernel => {
                let outermost = tree[list].partition_point(|&stmt| tree[stmt].span.end < declaration.end);
                tree[tree[list][outermost]].lead - 1
            }
            _ => tree[self.body].span.start,
        }
    }

    /// Other declarators stay.
    fn remove(
        &self,
        stmt: &Stmt,
        moved: &[DeclaratorId],
        reason: &str,
        edits: &mut Edits,
    ) -> Result<(), Stop> {
        let tree = self.tree;
        let all = &tree[tree[tree[moved[0]].declaration].declarators];
        if all.len() == moved.len() {
            return edits.replace(stmt.span, if stmt.lead < stmt.span.start { ";" } else { "" }, &[], reason);
        }
        let leading = all.iter().zip(moved).take_while(|(a, b)| a == b).count();
        for (position, &id) in moved.iter().enumerate() {
            let Span { start, end } = tree[id].span;
            let with_comma = if position < leading {
                Span { start, end: end + 1 }
            } else {
                Span { start: start - 1, end }
            };
            edits.remove(with_comma, reason)?;
        }
        Ok(())
    }
}
