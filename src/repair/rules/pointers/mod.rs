//! Turns the pointers that Clspv cannot compile into numbers: a byte offset, and a tag that names the buffer.
//!
//! Vulkan has no addresses, so Clspv must trace each access back to one buffer and to an index in it. Once a pointer
//! is a pair of numbers, every access is one subscript on a named buffer. docs/pointers.md lists the shapes.

mod access;
mod flow;
mod graph;
mod inline;
mod lower;
mod roots;
#[cfg(test)]
mod tests;
mod trouble;
mod uses;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Edits;
use crate::repair::outcome::Stop;
use crate::repair::tree::{ExprKind, Function, FunctionId, Item, Meaning, Tree};
use inline::Helper;
pub use roots::ADDRESS_PARAMETER;
use trouble::Plan;

pub fn scan(source: &[u8]) -> bool {
    memchr::memchr(b'*', source).is_some()
}

/// For the shapes that are known to fail.
pub fn run(tree: &Tree, edits: &mut Edits) -> Result<(), Stop> {
    lower_functions(tree, edits, false)
}

/// For every pointer variable whose buffers are known.
pub fn run_everywhere(tree: &Tree, edits: &mut Edits) -> Result<(), Stop> {
    lower_functions(tree, edits, true)
}

fn lower_functions(tree: &Tree, edits: &mut Edits, is_everywhere: bool) -> Result<(), Stop> {
    let mut defined: Vec<_> =
        tree.nodes.functions.iter().filter(|(_, it)| tree[it.declarator].body.is_some()).collect();
    tiny_sort::stable::sort_by_key(&mut defined, |(_, function)| function.declarator.index());
    let (solitary, shared_heads) = (solitary_functions(tree, &defined), functions_named_twice(tree));
    let (mut helpers, mut plans) = (FxHashMap::default(), Vec::new());
    let mut has_inlined = false;
    for &(id, function) in &defined {
        let mut graph = flow::trace(tree, function);
        let uses = uses::find(tree, &mut graph, &solitary);
        let may_ask_host = tree.dialect.host_gives_addresses && !shared_heads.contains(&id);
        let plan = Plan::new(tree, function, graph, uses, may_ask_host, is_everywhere);
        let is_edited = inline_helpers(tree, function, &plan, &helpers, edits)?;
        if !function.is_kernel && !is_edited {
            helpers.extend(Helper::new(tree, function).map(|helper| (id, (helper, plan.returns_a_choice))));
        }
        has_inlined |= is_edited;
        plans.extend(plan.has_work().then_some((function, plan)));
    }
    // The rule runs again on its own result, and lowers once nothing is left to inline.
    if has_inlined || plans.is_empty() {
        return Ok(());
    }
    let names = access::Names::new(tree, edits);
    plans.iter().try_for_each(|(function, plan)| lower::run(tree, function, plan, &names, edits))
}

/// For each helper, whether it chooses what it returns.
type Helpers<'a> = FxHashMap<FunctionId, (Helper<'a>, bool)>;

/// Whether there was a call that a pointer has to be followed into or out of.
fn inline_helpers(
    tree: &Tree,
    caller: &Function,
    plan: &Plan,
    helpers: &Helpers,
    edits: &mut Edits,
) -> Result<bool, Stop> {
    let (mut hidden, mut is_edited) = (None, false);
    for id in caller.exprs.ids() {
        if let ExprKind::Call { function: Some(callee), arguments } = tree[id].kind
            && let Some((helper, chooses)) = helpers.get(&callee)
            && (*chooses
                || plan.is_troubled(id)
                || tree[arguments].iter().any(|&it| plan.is_hard_to_pass(tree, it)))
        {
            let hidden = hidden.get_or_insert_with(|| inline::own_names(tree, caller));
            is_edited |= helper.inline(tree, id, hidden, edits)?;
        }
    }
    Ok(is_edited)
}

/// Those that a work item can call without the others, and so from one of several branches.
fn solitary_functions(tree: &Tree, defined: &[(FunctionId, &Function)]) -> FxHashSet<FunctionId> {
    let mut solitary = FxHashSet::default();
    for &(id, function) in defined {
        if !function.is_overloaded
            && function.exprs.ids().all(|expr| uses::is_solitary(tree, expr, &solitary))
        {
            solitary.insert(id);
        }
    }
    solitary
}

/// Those that are called or have a prototype, and so cannot be given another parameter.
fn functions_named_twice(tree: &Tree) -> FxHashSet<FunctionId> {
    let called = tree.nodes.exprs.iter().filter_map(|(_, expr)| match expr.kind {
        ExprKind::Call { function, .. } => function,
        _ => None,
    });
    let declared =
        tree.nodes.declarators.iter().filter_map(|(_, it)| it.function.filter(|_| it.body.is_none()));
    let unread = tree.items.iter().flat_map(|item| match item {
        Item::Skipped { mentions, .. } => &mentions[..],
        Item::Declaration(_) => &[],
    });
    let mentioned = unread.filter_map(|meaning| match meaning {
        Meaning::Function(function) => Some(*function),
        _ => None,
    });
    called.chain(declared).chain(mentioned).collect()
}
