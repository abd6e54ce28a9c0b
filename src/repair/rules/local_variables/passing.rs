//! Passes a helper's variable down from the kernels, through every function on the way.

use rustc_hash::{FxHashMap, FxHashSet};

use super::variable::Variable;
use crate::repair::outcome::{Limit, Stop};
use crate::repair::rules::Edits;
use crate::repair::tree::{DeclaratorId, ExprId, ExprKind, FunctionId, Span, Tree};

pub struct Passing<'a> {
    tree: &'a Tree<'a>,
    /// The calls of each function, with the functions that make them.
    calls: FxHashMap<FunctionId, Vec<(ExprId, FunctionId)>>,
    declarators: FxHashMap<FunctionId, Vec<DeclaratorId>>,
    /// The `(` of each list that was empty, and is no longer.
    filled: FxHashSet<u32>,
    work: usize,
}

impl<'a> Passing<'a> {
    pub fn new(tree: &'a Tree<'a>) -> Self {
        let (mut calls, mut declarators) =
            (FxHashMap::<_, Vec<_>>::default(), FxHashMap::<_, Vec<_>>::default());
        for (caller, function) in tree.nodes.functions.iter() {
            for call in function.exprs.ids() {
                if let ExprKind::Call { function: Some(callee), .. } = tree[call].kind {
                    calls.entry(callee).or_default().push((call, caller));
                }
            }
        }
        for (id, declarator) in tree.nodes.declarators.iter() {
            declarator
                .function
                .into_iter()
                .for_each(|function| declarators.entry(function).or_default().push(id));
        }
        Self { tree, calls, declarators, filled: FxHashSet::default(), work: 0 }
    }

    fn calls_of(&self, function: FunctionId) -> &[(ExprId, FunctionId)] {
        self.calls.get(&function).map_or(&[], Vec::as_slice)
    }

    /// The helper, and the functions that call it, directly or not, as far as the kernels.
    fn way_to(&mut self, helper: FunctionId) -> Result<Vec<FunctionId>, Stop> {
        let (mut found, mut seen, mut done) = (vec![helper], FxHashSet::from_iter([helper]), 0);
        while let Some(&function) = found.get(done) {
            if !self.tree[function].is_kernel {
                self.work += self.calls_of(function).len();
                found.extend(
                    self.calls_of(function).iter().map(|&(_, caller)| caller).filter(|&id| seen.insert(id)),
                );
            }
            done += 1;
        }
        Limit::Pointers.check(self.work).map(|()| found)
    }

    /// Whether we see every call of every function that would gain a parameter.
    pub fn can_reach(&mut self, helper: FunctionId) -> Result<bool, Stop> {
        let tree = self.tree;
        let is_ours = |&id: &FunctionId| {
            let function = &tree[id];
            let is_exported = tree.dialect.will_be_linked && !function.is_static;
            let may_be_kernel = tree[tree[function.declarator].declaration].specifiers.words.is_opaque;
            function.is_kernel || !(function.is_overloaded || is_exported || may_be_kernel)
        };
        Ok(self.way_to(helper)?.iter().all(is_ours))
    }

    /// `parameter` is what the helper declares in place of the variable's name.
    pub fn pass_down(
        &mut self,
        helper: FunctionId,
        variable: &Variable,
        parameter: &str,
        by_address: bool,
        reason: &str,
        edits: &mut Edits,
    ) -> Result<(), Stop> {
        let tree = self.tree;
        let name =
            edits.new_name(&format!("{}_{}", tree.name(tree[helper].declarator), tree.name(variable.id)));
        let (pointer, address) = if by_address { (format!("(*{name})"), "&") } else { (name.clone(), "") };
        for function in self.way_to(helper)? {
            if tree[function].is_kernel {
                let Some(body) = tree[tree[function].declarator].body else { continue };
                variable.declare_after(tree[body].span.start, "", &name, ";", reason, edits)?;
                continue;
            }
            for declarator in self.declarators[&function].clone() {
                let (last, comma) = self.end_of_parameters(declarator, reason, edits)?;
                let own = if function == helper { parameter } else { &pointer };
                variable.declare_after(last, comma, own, "", reason, edits)?;
            }
            for (call, caller) in self.calls_of(function).to_vec() {
                let span = tree[call].span;
                let comma = self.comma_after(span.end - 2);
                let address = if tree[caller].is_kernel { address } else { "" };
                edits.after(span.end - 2, &format!("{comma} {address}{name}"), &[], reason)?;
            }
        }
        Ok(())
    }

    /// The token that another parameter follows, and what goes between them.
    fn end_of_parameters(
        &mut self,
        id: DeclaratorId,
        reason: &str,
        edits: &mut Edits,
    ) -> Result<(u32, &'static str), Stop> {
        let tree = self.tree;
        if let Some(&last) = tree.parameters(id).last() {
            return Ok((tree[tree[last].declaration].span.end - 1, ","));
        }
        let mut after_name = tree[id].name.unwrap_or_default()..tree[id].span.end;
        let opening = after_name.find(|&token| tree.token(token).is(b'(')).unwrap_or_default();
        if !tree.token(opening + 1).is(b')') {
            edits.remove(Span::of(opening + 1), reason)?;
        }
        Ok((opening, self.comma_after(opening)))
    }

    fn comma_after(&mut self, last: u32) -> &'static str {
        if self.tree.token(last).is(b'(') && self.filled.insert(last) { "" } else { "," }
    }
}
