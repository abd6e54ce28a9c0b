//! Writes a helper into its caller, so that a pointer that it takes or returns can be followed.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::repair::outcome::Stop;
use crate::repair::rules::Edits;
use crate::repair::token::Sym;
use crate::repair::tree::{DeclaratorId, ExprId, ExprKind, Function, Span, StmtKind, Tree, Type};

const REASON: &str = "Clspv cannot follow a pointer through this helper, so its body takes the call's place";

/// A helper whose body means the same in a caller that hides none of its `free_names`.
pub struct Helper<'a> {
    function: &'a Function,
    body: Span,
    variables: Vec<DeclaratorId>,
    free_names: FxHashSet<Sym>,
}

fn variables<'a>(tree: &'a Tree, function: &Function) -> impl Iterator<Item = DeclaratorId> + 'a {
    let all = tree.parameters(function.declarator).iter().copied().chain(function.declarators.ids());
    all.filter(|&id| tree[id].name.is_some())
}

/// The names that a function declares, which hide those of the program.
pub fn own_names(tree: &Tree, function: &Function) -> FxHashSet<Sym> {
    variables(tree, function).filter_map(|id| Some(tree.token(tree[id].name?).sym)).collect()
}

impl<'a> Helper<'a> {
    pub fn new(tree: &'a Tree, function: &'a Function) -> Option<Self> {
        let (head, own) = (&tree[function.declarator], own_names(tree, function));
        let (body, variables): (_, Vec<_>) = (tree[head.body?].span, variables(tree, function).collect());
        let is_spelt = |id: &DeclaratorId| {
            !matches!(tree[*id].ty, Type::Opaque(_)) && tree.spell(tree[*id].ty, "").is_some()
        };
        let is_plain = |id: &DeclaratorId| {
            let declaration = &tree[tree[*id].declaration];
            let specifiers = declaration.specifiers;
            !(tree.is_program_data(*id)
                || specifiers.is_typedef
                || specifiers.base.has_body()
                || tree[*id].function.is_some())
        };
        // A `return` becomes a `continue`, which a loop of the helper's own would catch.
        let mut in_loop = FxHashSet::default();
        let can_leave = function.stmts.ids().rev().all(|id| {
            let is_inside = tree[id].parent.is_some_and(|parent| in_loop.contains(&parent));
            if is_inside
                || matches!(
                    tree[id].kind,
                    StmtKind::For { .. } | StmtKind::While { .. } | StmtKind::Do { .. }
                )
            {
                in_loop.insert(id);
            }
            !matches!((tree[id].kind, is_inside), (StmtKind::Goto, _) | (StmtKind::Return(_), true))
        });
        let is_fit = can_leave
            && !function.is_overloaded
            && tree.parameters(function.declarator).iter().chain([&function.declarator]).all(is_spelt)
            && variables.iter().all(is_plain);
        let words = body.tokens().filter(|&token| !matches!(tree.text(token - 1), "." | "->"));
        let free_names = words.map(|token| tree.token(token).sym).filter(|name| !own.contains(name));
        let hiding = variables.iter().filter(|&&id| tree[id].hides_another).filter_map(|&id| tree[id].name);
        let free_names = free_names.chain(hiding.map(|name| tree.token(name).sym)).collect();
        is_fit.then_some(Self { function, body, variables, free_names })
    }

    /// Does nothing if the call comes before the helper, or the caller hides a name that it uses.
    pub fn inline(
        &self,
        tree: &Tree,
        call: ExprId,
        hidden: &FxHashSet<Sym>,
        edits: &mut Edits,
    ) -> Result<bool, Stop> {
        let ExprKind::Call { arguments, .. } = tree[call].kind else { return Ok(false) };
        let parameters = tree.parameters(self.function.declarator);
        if self.body.end > tree[call].span.start
            || arguments.len() != parameters.len()
            || parameters.iter().any(|&id| tree[id].name.is_none())
            || !self.free_names.is_disjoint(hidden)
        {
            return Ok(false);
        }
        let names: FxHashMap<_, _> = self
            .variables
            .iter()
            .map(|&id| (id, edits.new_name(&format!("{}_inlined", tree.name(id)))))
            .collect();
        let (result, declare) = (edits.new_name("returned_value"), |id: DeclaratorId, name: &str| {
            tree.spell(tree[id].ty, name).unwrap_or_default()
        });
        let mut text: String =
            parameters.iter().map(|id| format!("{} = (@); ", declare(*id, &names[id]))).collect();
        let mut spans: Vec<_> = tree[arguments].iter().map(|&argument| tree[argument].span).collect();
        let (keep, value) = if tree[self.function.declarator].ty == Type::Void {
            Default::default()
        } else {
            text += &format!("{}; ", declare(self.function.declarator, &result));
            (format!("{result} = ("), result.as_str())
        };
        let close = if keep.is_empty() { "" } else { ")" };
        text += "do ";

        let declared =
            self.function.declarators.ids().filter_map(|id| Some((tree[id].name?, names.get(&id)?.clone())));
        let mentioned = self.function.exprs.ids().filter_map(|id| match tree[id].kind {
            ExprKind::Variable(variable) => Some((tree[id].span.start, names.get(&variable)?.clone())),
            _ => None,
        });
        let returns = self.function.stmts.ids().filter(|&id| matches!(tree[id].kind, StmtKind::Return(_)));
        let returns = returns.flat_map(|id| {
            [
                (tree[id].span.start, format!("{{ {keep}")),
                (tree[id].span.end - 1, format!("{close}; continue; }}")),
            ]
        });
        let mut changes: Vec<_> = declared.chain(mentioned).chain(returns).collect();
        tiny_sort::stable::sort(&mut changes);
        let mut next = self.body.start;
        for (token, word) in changes {
            spans.push(Span { start: next, end: token });
            text += &format!("@ {word} ");
            next = token + 1;
        }
        spans.push(Span { start: next, ..self.body });
        edits
            .replace(tree[call].span, &format!("({{ {text} @ while (0); {value}; }})"), &spans, REASON)
            .map(|()| true)
    }
}
