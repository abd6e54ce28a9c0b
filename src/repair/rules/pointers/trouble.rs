//! Picks the webs that have a shape which Clspv is known to get wrong.

use rustc_hash::{FxHashMap, FxHashSet};

use super::graph::{Form, Graph, PointId};
use super::roots::{NULL_TAG, Targets};
use super::uses::{Use, Uses, points_to_struct};
use crate::repair::rules::branches::Branches;
use crate::repair::tree::{
    Binary, DeclarationId, DeclaratorId, ExprId, ExprKind, Function, Parent, Span, StmtId, StmtKind, Tree,
    Type, Unary,
};

const CHOSEN: &str = "Clspv cannot follow a pointer that is chosen at run time";
const NULLABLE: &str = "Clspv cannot follow a pointer that may be null";
const STEPPED: &str = "Clspv cannot follow a pointer that is stepped through structs";
const MIXED: &str = "Clspv cannot follow a pointer that is stepped through memory of several types";
const REINTERPRETED: &str = "Clspv misplaces the members of a struct that is reached through a cast";
const IN_ARRAY: &str = "Clspv cannot follow a pointer that is kept in an array";
const AS_INTEGER: &str = "Clspv cannot work out the address of this pointer";
const COMPARED: &str = "Clspv cannot tell whether two arguments are one buffer";
const BESIDE: &str = "Clspv may never finish with this stepped pointer beside one that is rewritten";
const AFTER_CRASH: &str = "Clspv has crashed on this program, perhaps over this pointer";

pub struct Plan {
    pub graph: Graph,
    pub uses: Uses,
    /// The buffers whose addresses the host gives.
    pub hosted: Targets,
    pub returns_a_choice: bool,
    /// What is wrong with each web, also with those that are beyond us.
    troubles: FxHashMap<PointId, &'static str>,
}

impl Plan {
    pub fn new(
        tree: &Tree,
        function: &Function,
        mut graph: Graph,
        uses: Uses,
        may_ask_host: bool,
        is_everywhere: bool,
    ) -> Self {
        let scopes = scopes(tree, function);
        spoil_hidden_roots(tree, function, &scopes, &mut graph);
        spoil_mixed_atomics(tree, &mut graph, &uses);
        let (mut found, mut hosted, mut is_unanswered) = (Vec::new(), Targets::default(), false);
        for pair in compared_pairs(tree, function, &graph, &uses) {
            let [left, right] = pair.map(|side| graph.point(side).targets.without_null());
            let buffers: Vec<_> = left.with(right).tags().filter(|&tag| graph.root(tag).is_buffer).collect();
            if buffers.len() > 1 && left.count() > 0 && right.count() > 0 {
                let points = pair.map(|side| graph.nodes[&side].point);
                is_unanswered |= !may_ask_host || points.iter().any(|&point| graph.is_spoiled(point));
                hosted = buffers.into_iter().filter_map(Targets::of).fold(hosted, Targets::with);
                found.extend(points.map(|point| (point, COMPARED)));
            }
        }
        let (shapes, varying) = known_shapes(tree, function, &graph, &uses, &scopes);
        found.extend(shapes);
        found.extend(reinterpreted_structs(tree, &graph).map(|web| (web, REINTERPRETED)));
        if found.iter().any(|&(point, _)| !graph.is_spoiled(point)) {
            found.extend(varying.into_iter().map(|web| (web, BESIDE)));
        }
        if is_everywhere {
            found.extend(graph.variables.values().map(|&point| (point, AFTER_CRASH)));
        }
        // Curing a crash would leave wrong numbers in its place.
        if is_unanswered {
            found.iter().for_each(|&(point, _)| graph.spoil(point));
        }
        let troubles: FxHashMap<_, _> =
            found.into_iter().rev().map(|(point, reason)| (graph.web(point), reason)).collect();
        let is_troubled = |point| troubles.contains_key(&graph.web(point));
        let mut results = function.stmts.ids().filter_map(|id| match tree[id].kind {
            StmtKind::Return(value) => value,
            _ => None,
        });
        let is_first_troubled = results
            .next()
            .and_then(|value| graph.nodes.get(&value))
            .is_some_and(|node| is_troubled(node.point));
        let returns_a_choice =
            tree[function.declarator].ty.is_pointer() && (is_first_troubled || results.next().is_some());
        Self { returns_a_choice, graph, uses, hosted, troubles }
    }

    pub fn has_work(&self) -> bool {
        self.troubles.keys().any(|&web| !self.graph.is_spoiled(web))
    }

    pub fn is_troubled(&self, expr: ExprId) -> bool {
        self.graph
            .nodes
            .get(&expr)
            .is_some_and(|node| self.troubles.contains_key(&self.graph.web(node.point)))
    }

    /// Whether a helper that gets this argument could not be given a plain pointer.
    pub fn is_hard_to_pass(&self, tree: &Tree, argument: ExprId) -> bool {
        self.is_troubled(argument)
            && (points_to_struct(tree, argument) || self.graph.point(argument).targets.count() > 1)
    }

    /// Why the point is lowered. `None` if it stays as it is.
    pub fn reason(&self, point: PointId) -> Option<&'static str> {
        self.troubles.get(&self.graph.web(point)).copied().filter(|_| !self.graph.is_spoiled(point))
    }
}

/// The webs that cast another pointer to one to a struct, and then reach its members or hand it to a helper.
fn reinterpreted_structs(tree: &Tree, graph: &Graph) -> impl Iterator<Item = PointId> {
    let [mut cast, mut entered]: [FxHashSet<PointId>; 2] = Default::default();
    for (&id, node) in &graph.nodes {
        let is_argument = matches!(tree[id].parent, Parent::Expr(outer) if matches!(tree[outer].kind, ExprKind::Call { .. }));
        if matches!(tree[id].kind, ExprKind::Member { .. }) || is_argument && points_to_struct(tree, id) {
            entered.insert(graph.web(node.point));
        }
        if let ExprKind::Cast(_, operand) = tree[id].kind
            && points_to_struct(tree, id)
            && pointee(tree, tree.decayed(operand))
                .is_some_and(|from| Some(from) != pointee(tree, tree[id].ty))
        {
            cast.insert(graph.web(node.point));
        }
    }
    cast.into_iter().filter(move |web| entered.contains(web))
}

/// The roots that are read or written in pieces of several sizes.
fn mixed_roots(tree: &Tree, graph: &Graph, uses: &Uses) -> Targets {
    let (mut sizes, mut mixed) = (FxHashMap::default(), Targets::default());
    for (&id, _) in uses.iter().filter(|(_, found)| matches!(found, Use::Accessed(_))) {
        let size = tree.layout(tree[id].ty).map(|layout| layout.size);
        for tag in graph.point(id).targets.tags().filter(|&tag| *sizes.entry(tag).or_insert(size) != size) {
            mixed = mixed.with(Targets::of(tag).unwrap_or_default());
        }
    }
    mixed
}

/// Clspv gives a buffer one element type, and an atomic function needs that to be its own.
fn spoil_mixed_atomics(tree: &Tree, graph: &mut Graph, uses: &Uses) {
    let is_atomic = |id: &ExprId| {
        matches!(tree[*id].parent, Parent::Expr(call) if matches!(tree[call].kind, ExprKind::Call { function: None, .. })
            && tree.text(tree[call].span.start).starts_with("atom"))
    };
    let is_word = |id: ExprId| tree.layout(tree[id].ty).is_some_and(|it| it.size == 4);
    let atomic = uses
        .keys()
        .copied()
        .filter(is_atomic)
        .fold(Targets::default(), |all, id| all.with(graph.point(id).targets));
    for (&id, found) in uses {
        if matches!(found, Use::Accessed(_) | Use::Passed(_) | Use::Escaped)
            && !is_atomic(&id)
            && !is_word(id)
            && graph.point(id).targets.without_null().tags().any(|tag| atomic.has(tag))
        {
            graph.spoil(graph.nodes[&id].point);
        }
    }
}

/// Pointers that are compared or subtracted, as they are or cast to integers.
fn compared_pairs(tree: &Tree, function: &Function, graph: &Graph, uses: &Uses) -> Vec<[ExprId; 2]> {
    let pointer = |side: ExprId| match tree[tree.without_parentheses(side)].kind {
        ExprKind::Cast(_, operand) if uses.get(&operand) == Some(&Use::Integer) => Some(operand),
        _ => Some(side).filter(|side| graph.nodes.contains_key(side) && tree.decayed(*side).is_pointer()),
    };
    let pair = |id: ExprId| match tree[id].kind {
        ExprKind::Binary(operator, left, right)
            if operator.is_comparison() || operator == Binary::Subtract =>
        {
            Some([pointer(left)?, pointer(right)?])
        }
        _ => None,
    };
    function.exprs.ids().filter_map(pair).collect()
}

/// The block or loop around each declaration in the function.
fn scopes(tree: &Tree, function: &Function) -> FxHashMap<DeclarationId, Span> {
    let scope = |id: StmtId| match tree[id].kind {
        StmtKind::Declaration(declaration) => Some((declaration, tree[tree[id].parent?].span)),
        _ => None,
    };
    function.stmts.ids().filter_map(scope).collect()
}

/// A use names its roots, so they must be in scope there, and no other name may hide them.
fn spoil_hidden_roots(
    tree: &Tree,
    function: &Function,
    scopes: &FxHashMap<DeclarationId, Span>,
    graph: &mut Graph,
) {
    let mut hiding = FxHashMap::<_, Vec<_>>::default();
    for id in function.declarators.ids().filter(|&id| tree[id].hides_another) {
        hiding.entry(tree.name(id)).or_default().push(id);
    }
    for (id, node) in graph.in_order() {
        let is_visible = |root: DeclaratorId| {
            let scope = scopes.get(&tree[root].declaration);
            let is_in_scope = scope
                .is_none_or(|scope| Span { start: tree[root].span.end, ..*scope }.contains(tree[id].span));
            is_in_scope && hiding.get(tree.name(root)).is_none_or(|others| others[..] == [root])
        };
        if !graph.point(id).targets.without_null().tags().all(|tag| is_visible(graph.root(tag).variable)) {
            graph.spoil(node.point);
        }
    }
}

/// Also gives the webs with a variable that changes in a branch or a loop.
fn known_shapes(
    tree: &Tree,
    function: &Function,
    graph: &Graph,
    uses: &Uses,
    scopes: &FxHashMap<DeclarationId, Span>,
) -> (Vec<(PointId, &'static str)>, FxHashSet<PointId>) {
    let (branches, body) = (Branches::new(tree, function), tree[function.declarator].body);
    let mixed = mixed_roots(tree, graph, uses);
    // Whether a change to a variable happens exactly once, so that the optimiser is left with no choice of values.
    let is_straight = |change: ExprId, variable: DeclaratorId| {
        let Parent::Stmt(stmt) = tree[change].parent else { return false };
        let scope = scopes.get(&tree[variable].declaration).copied().or(body.map(|body| tree[body].span));
        matches!(tree[stmt].kind, StmtKind::Expression(_))
            && tree[stmt].parent.is_some_and(|block| {
                matches!(tree[block].kind, StmtKind::Block(_)) && Some(tree[block].span) == scope
            })
    };
    let (mut found, mut latest_arms) = (Vec::new(), FxHashMap::default());
    let [mut varying, mut measured]: [FxHashSet<PointId>; 2] = Default::default();
    for (id, node) in graph.in_order() {
        let (web, mut note) = (graph.web(node.point), |reason| found.push((node.point, reason)));
        let choice = |targets: Targets| if targets.has(NULL_TAG) { NULLABLE } else { CHOSEN };
        match (tree[id].kind, node.form) {
            (_, Form::Integer) => note(AS_INTEGER),
            (ExprKind::Index { .. }, Form::Variable(_)) => note(IN_ARRAY),
            (ExprKind::Conditional { .. }, Form::Derived) => note(choice(graph.point(id).targets)),
            (ExprKind::Assign(_, target, _) | ExprKind::Unary(Unary::Step { .. }, target), Form::Derived) => {
                if let Some(Form::Variable(variable)) = graph.nodes.get(&target).map(|node| node.form)
                    && !is_straight(id, variable)
                {
                    let targets = graph.point(target).targets;
                    let is_in_two_arms = branches.arm_of(tree, id).is_some_and(|arm| {
                        latest_arms.insert((variable, arm.choice), arm).is_some_and(|other| other != arm)
                    });
                    varying.insert(web);
                    if targets.count() > 1 || is_in_two_arms {
                        note(choice(targets));
                    } else if points_to_struct(tree, target) {
                        note(STEPPED);
                    } else if targets.tags().any(|tag| mixed.has(tag)) {
                        note(MIXED);
                    }
                }
            }
            _ => {}
        }
        match uses.get(&id) {
            Some(Use::Integer) if !is_root(tree, graph, id) => note(AS_INTEGER),
            Some(Use::Tested | Use::Compared(_)) => drop(measured.insert(web)),
            _ => {}
        }
    }
    found.extend(varying.intersection(&measured).map(|&web| (web, AS_INTEGER)));
    (found, varying)
}

fn pointee(tree: &Tree, pointer: Type) -> Option<Type> {
    let Type::Pointer { to, .. } = pointer else { return None };
    Some(tree[to])
}

fn is_root(tree: &Tree, graph: &Graph, expr: ExprId) -> bool {
    graph.nodes.get(&tree.without_parentheses(expr)).is_some_and(|node| matches!(node.form, Form::Root(_)))
}
