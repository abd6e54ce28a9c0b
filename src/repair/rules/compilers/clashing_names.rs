//! Renames a function of the program's own that has the name of one of this compiler's built-ins.

use rustc_hash::FxHashMap;

use super::case::Case;
use crate::repair::outcome::Stop;
use crate::repair::rules::edits::Edits;
use crate::repair::tree::builtins::{self, Resolution};
use crate::repair::tree::{ExprId, ExprKind, Function, FunctionId, Item, Meaning, Span, Tree};

pub fn run(case: &Case, edits: &mut Edits) -> Result<(), Stop> {
    let tree = case.tree;
    // A call that we cannot see would keep the old name, and reach the built-in.
    if case.stream.unseen_include.is_some() {
        return Ok(());
    }
    let clashing = tree.nodes.functions.iter().filter(|(_, function)| may_clash(case, function));
    let mut names: FxHashMap<FunctionId, Vec<u32>> = clashing.map(|(id, _)| (id, Vec::new())).collect();
    for (_, declarator) in tree.nodes.declarators.iter() {
        if let Some(tokens) = declarator.function.and_then(|id| names.get_mut(&id)) {
            tokens.extend(declarator.name);
        }
    }
    for (_, call) in tree.nodes.exprs.iter() {
        let ExprKind::Call { function: Some(id), arguments } = call.kind else { continue };
        let Some(tokens) = names.get_mut(&id) else { continue };
        match is_own_call(tree, &tree[id], &tree[arguments]) {
            Some(true) => tokens.push(call.span.start),
            Some(false) => {}
            None => drop(names.remove(&id)),
        }
    }
    for item in &tree.items {
        let Item::Skipped { mentions, .. } = item else { continue };
        for mention in mentions {
            if let Meaning::Function(id) = mention {
                names.remove(id);
            }
        }
    }
    for (id, function) in tree.nodes.functions.iter() {
        let Some(tokens) = names.remove(&id) else { continue };
        let old = tree.name(function.declarator);
        let new = edits.new_name(&format!("own_{old}"));
        let reason = format!("the compiler has its own `{old}`, so the program's becomes `{new}`");
        tokens.into_iter().try_for_each(|token| edits.replace(Span::of(token), &new, &[], &reason))?;
    }
    Ok(())
}

/// The host and other programs call a function by name, and an overload is meant to stand beside the built-ins.
fn may_clash(case: &Case, function: &Function) -> bool {
    let (declarator, name) = (&case.tree[function.declarator], case.tree.name(function.declarator));
    let is_private = !function.is_kernel && (function.is_static || !case.request.will_be_linked);
    is_private
        && declarator.body.is_some()
        && !(function.is_overloaded || declarator.attributes.is_overloadable)
        && (case.rejection.says_is_taken(name) || builtins::may_exist(name) && case.rejection.suspects(name))
}

/// Some compilers let the program's function hide the built-ins, and some take it as one more overload. `None` if
/// those would differ over this call, and `false` if only a built-in could take it.
fn is_own_call(tree: &Tree, function: &Function, arguments: &[ExprId]) -> Option<bool> {
    let wanted: Vec<_> =
        tree.parameters(function.declarator).iter().map(|&parameter| tree[parameter].ty).collect();
    let given: Vec<_> = arguments.iter().map(|&argument| tree.decayed(argument)).collect();
    if given.len() != wanted.len() {
        return Some(false);
    }
    match tree.resolve(tree.name(function.declarator), &given) {
        Some(Resolution::Chosen(builtin)) if given != wanted && builtin.parameters[..] == given[..] => None,
        _ => Some(true),
    }
}
