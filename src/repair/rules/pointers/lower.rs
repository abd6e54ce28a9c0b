//! Writes the edits for the webs of one function.

use rustc_hash::{FxHashMap, FxHashSet};

use super::access::{Names, Object, by_tag};
use super::flow::{member_position, stride};
use super::graph::{Form, Node};
use super::roots::{ADDRESS_PARAMETER, NULL_TAG, Tag, Targets};
use super::trouble::Plan;
use super::uses::Use;
use crate::repair::outcome::Stop;
use crate::repair::rules::Edits;
use crate::repair::tree::{
    Binary, Context, DeclarationId, DeclaratorId, ExprId, ExprKind, Function, Parent, Span, StmtKind, Tree,
    Type, Unary,
};

pub fn run(
    tree: &Tree,
    function: &Function,
    plan: &Plan,
    names: &Names,
    edits: &mut Edits,
) -> Result<(), Stop> {
    let (renamed, operands, has_call) = Default::default();
    let mut lowering =
        Lowering { tree, function, plan, names, edits, reason: String::new(), renamed, operands, has_call };
    lowering.parameters()?;
    for id in function.exprs.ids() {
        lowering.expression(id)?;
    }
    for id in function.stmts.ids() {
        if let StmtKind::Declaration(declaration) = tree[id].kind {
            lowering.declaration(declaration)?;
        }
    }
    Ok(())
}

struct Lowering<'a, 'e> {
    tree: &'a Tree<'a>,
    function: &'a Function,
    plan: &'a Plan,
    names: &'a Names,
    edits: &'a mut Edits<'e>,
    reason: String,
    /// A parameter that is changed stays as the root, and a new variable takes its changes.
    renamed: FxHashMap<DeclaratorId, String>,
    /// For each write or call that is still to be made for each target, the lowered operands that it is made on.
    operands: FxHashMap<ExprId, Vec<ExprId>>,
    has_call: FxHashSet<ExprId>,
}

impl Lowering<'_, '_> {
    /// Whether the point is lowered. If so, the edits that follow give its reason.
    fn begin(&mut self, point: usize) -> bool {
        let reason = self.plan.reason(point);
        reason
            .inspect(|reason| self.reason = format!("{reason}, so it becomes an offset and a tag"))
            .is_some()
    }

    fn replace(&mut self, whole: ExprId, template: &str, parts: &[ExprId]) -> Result<(), Stop> {
        let spans: Vec<_> = parts.iter().map(|&part| self.tree[part].span).collect();
        self.edits.replace(self.tree[whole].span, template, &spans, &self.reason)
    }

    fn parameters(&mut self) -> Result<(), Stop> {
        let (tree, graph, pair) = (self.tree, &self.plan.graph, &self.names.pair);
        let (parameters, head) = (tree.parameters(self.function.declarator), &tree[self.function.declarator]);
        let (Some(body), Some(&last)) = (head.body, parameters.last()) else { return Ok(()) };
        for (position, &parameter) in parameters.iter().enumerate() {
            let Some(&tag) = graph.tags.get(&parameter) else { continue };
            if graph.variables.get(&parameter).is_some_and(|&point| self.begin(point)) {
                let name = self.edits.new_name(&format!("{}_at", tree.name(parameter)));
                self.edits.after(
                    tree[body].span.start,
                    &format!("{pair} {name} = ({pair})(0, {tag});"),
                    &[],
                    &self.reason,
                )?;
                self.renamed.insert(parameter, name);
            }
            if self.is_hosted(tag) {
                let reason = format!(
                    "Clspv cannot compare buffers, so clshim passes the address of `{}`",
                    tree.name(parameter)
                );
                let end = tree[tree[last].declaration].span.end - 1;
                self.edits.after(end, &format!(", ulong {ADDRESS_PARAMETER}{position}"), &[], &reason)?;
            }
        }
        Ok(())
    }

    fn is_hosted(&self, tag: Tag) -> bool {
        Targets::of(tag).is_some() && self.plan.hosted.has(tag)
    }

    /// Gives each lowered variable a declaration of its own.
    fn declaration(&mut self, id: DeclarationId) -> Result<(), Stop> {
        let (tree, declaration) = (self.tree, &self.tree[id]);
        let (declarators, specifiers) = (&tree[declaration.declarators], declaration.specifiers.span);
        let mut is_lowered =
            |variable| self.plan.graph.variables.get(variable).is_some_and(|&point| self.begin(point));
        let lowered: Vec<_> = declarators.iter().map(&mut is_lowered).collect();
        for (position, &variable) in declarators.iter().enumerate().rev() {
            let (declarator, is_lowered) = (&tree[variable], lowered[position]);
            if let Some(name) = declarator.name.filter(|_| is_lowered) {
                let end = if declarator.ty.is_pointer() { name + 1 } else { declarator.span.end };
                self.edits.replace(declarator.span, "@", &[Span { start: name, end }], &self.reason)?;
            }
            let (pair, comma) = (&self.names.pair, Span::of(declarator.span.start - 1));
            match position.checked_sub(1).map(|before| lowered[before]) {
                None if is_lowered => self.edits.replace(specifiers, pair, &[], &self.reason)?,
                Some(false) if is_lowered => {
                    self.edits.replace(comma, &format!("; {pair}"), &[], &self.reason)?
                }
                Some(true) if !is_lowered => self.edits.replace(comma, "; @", &[specifiers], &self.reason)?,
                _ => debug_assert!(declaration.context != Context::ForHead || lowered[0] == is_lowered),
            }
        }
        Ok(())
    }

    fn expression(&mut self, id: ExprId) -> Result<(), Stop> {
        let tree = self.tree;
        if matches!(tree[id].kind, ExprKind::Call { .. } | ExprKind::Block(_))
            || tree.operands(id).iter().any(|operand| self.has_call.contains(operand))
        {
            self.has_call.insert(id);
        }
        if let Some(operands) = self.operands.remove(&id) {
            self.begin(self.plan.graph.nodes[&operands[0]].point);
            match tree[id].kind {
                ExprKind::Call { arguments, .. } => self.call(id, &tree[arguments], &operands)?,
                _ => self.write(id, operands[0])?,
            }
        }
        let Some(&node) = self.plan.graph.nodes.get(&id).filter(|node| self.begin(node.point)) else {
            return Ok(());
        };
        self.value(id, node)?;
        self.plan.uses.get(&id).map_or(Ok(()), |&found| self.end(id, found))
    }

    /// Makes the expression a pair, given that its operands are.
    fn value(&mut self, id: ExprId, node: Node) -> Result<(), Stop> {
        let (tree, Names { pair, word, .. }) = (self.tree, self.names);
        let is_pointer = |expr| tree.decayed(expr).is_pointer();
        let size = |pointer| stride(tree, tree.decayed(pointer)).unwrap_or(1);
        let distance = |pointer| format!("({pair})(({word})(@) * {}u, 0)", size(pointer));
        let sign = |is_forwards| if is_forwards { '+' } else { '-' };
        match (node.form, tree[id].kind) {
            (Form::Null, _) => self.replace(id, &format!("(({pair})(0, {NULL_TAG}))"), &[]),
            (Form::Root(tag), _) => self.replace(id, &format!("(({pair})(0, {tag}))"), &[]),
            (Form::Variable(variable), ExprKind::Variable(_)) => match self.renamed.get(&variable).cloned() {
                Some(name) => self.replace(id, &name, &[]),
                None => Ok(()),
            },
            (Form::Variable(_), _) => Ok(()),
            (Form::Integer, ExprKind::Cast(_, integer)) => {
                let tag = self.targets(id).tags().next().unwrap_or(NULL_TAG);
                let text = format!("(({pair})(({word})(@) - ({word}){}, {tag}))", self.root_address(tag));
                self.replace(id, &text, &[integer])
            }
            (_, ExprKind::Cast(_, inner) | ExprKind::Unary(Unary::Address | Unary::Dereference, inner)) => {
                self.replace(id, "(@)", &[inner])
            }
            (_, ExprKind::Member { base, .. }) => {
                let (offset, _) = member_position(tree, id).unwrap_or_default();
                self.replace(id, &format!("(@ + ({pair})({offset}u, 0))"), &[base])
            }
            (_, ExprKind::Index { base: left, index: right }) => {
                let text = if is_pointer(left) {
                    format!("(@ + {})", distance(left))
                } else {
                    format!("({} + (@))", distance(right))
                };
                self.replace(id, &text, &[left, right])
            }
            (
                _,
                ExprKind::Binary(Binary::Add | Binary::Subtract, left, right)
                | ExprKind::Assign(Some(_), left, right),
            ) => {
                let count = if is_pointer(left) { right } else { left };
                self.replace(count, &distance(id), &[count])
            }
            (_, ExprKind::Unary(Unary::Step { is_increment, is_postfix }, variable)) => {
                let step = format!("({pair})({}u, 0)", size(id));
                let back = if is_postfix { format!("{} {step}", sign(!is_increment)) } else { String::new() };
                self.replace(id, &format!("((@ {}= {step}) {back})", sign(is_increment)), &[variable])
            }
            _ => Ok(()),
        }
    }

    /// Makes of a pair what the expression around it needs.
    fn end(&mut self, id: ExprId, found: Use) -> Result<(), Stop> {
        let (tree, targets, word) = (self.tree, self.targets(id), self.names.word);
        let text = match found {
            Use::Discarded => return Ok(()),
            Use::Accessed(whole) if whole == id || self.is_lvalue(id) => self
                .for_each_target(targets.without_null(), |tag, offset| self.object(id, tag, offset).read()),
            Use::Accessed(whole) | Use::Passed(whole) => {
                self.operands.entry(whole).or_default().push(id);
                return Ok(());
            }
            Use::Escaped => self.for_each_target(targets, |tag, offset| self.pointer(id, tag, offset)),
            Use::Tested => self.test(targets),
            Use::Compared(other) if other == id => format!("({} ? 1 : 0)", self.test(targets)),
            Use::Integer => self.address(targets),
            Use::Compared(other) => {
                let both = targets.with(self.targets(other));
                let number = match both.tags().next() {
                    Some(tag) if both.is_certain() && self.plan.graph.root(tag).has_data_before => {
                        format!("({})(@).x", self.names.signed_word)
                    }
                    _ if both.is_certain() => "(@).x".to_owned(),
                    _ => self.address(targets),
                };
                self.replace(id, &number, &[id])?;
                let Parent::Expr(outer) = tree[id].parent else { return Ok(()) };
                if !matches!(tree[outer].kind, ExprKind::Binary(Binary::Subtract, _, right) if right == id) {
                    return Ok(());
                }
                let size = stride(tree, tree.decayed(id)).unwrap_or(1);
                let text = format!("((ptrdiff_t)({})({word})(@) / {size})", self.names.signed_word);
                return self.replace(outer, &text, &[outer]);
            }
        };
        if found == Use::Compared(id) {
            return self.compare_with_null(id, &text);
        }
        self.replace(id, &text, &[id])
    }

    /// `p == NULL` becomes `test == 0`.
    fn compare_with_null(&mut self, id: ExprId, test: &str) -> Result<(), Stop> {
        self.replace(id, test, &[id])?;
        let Parent::Expr(outer) = self.tree[id].parent else { return Ok(()) };
        let null = self.tree.operands(outer).into_iter().find(|&side| side != id);
        null.map_or(Ok(()), |null| self.replace(null, "0", &[]))
    }

    fn targets(&self, id: ExprId) -> Targets {
        self.plan.graph.point(id).targets
    }

    fn is_lvalue(&self, id: ExprId) -> bool {
        let mut tags = self.targets(id).without_null().tags();
        tags.next().is_some_and(|tag| self.object(id, tag, "").is_lvalue()) && tags.next().is_none()
    }

    /// A template that evaluates one pair once, and then the arm for its tag, which is given the offset.
    fn for_each_target(&self, targets: Targets, arm: impl Fn(Tag, &str) -> String) -> String {
        let Names { pair, pointer, .. } = self.names;
        let only = targets.tags().next().filter(|_| targets.count() == 1).map(|tag| arm(tag, "(@).x"));
        only.filter(|text| text.matches('@').count() == 1).unwrap_or_else(|| {
            let offset = format!("{pointer}.x");
            format!("({{ {pair} {pointer} = (@); {}; }})", by_tag(pointer, targets, |tag| arm(tag, &offset)))
        })
    }

    /// What a place is, or what a pointer points to.
    fn object<'o>(&'o self, id: ExprId, tag: Tag, offset: &'o str) -> Object<'o> {
        let (tree, graph) = (self.tree, &self.plan.graph);
        let root = graph.root(tag);
        let (ty, place) = match tree.decayed(id) {
            Type::Pointer { to, place } => (tree[to], place),
            ty => (ty, tree[id].place.unwrap_or(tree.place(root.variable))),
        };
        Object { tree, names: self.names, root, offset, ty, place, alignment: graph.point(id).alignment }
    }

    fn pointer(&self, id: ExprId, tag: Tag, offset: &str) -> String {
        match tag {
            NULL_TAG => format!("({})0", self.tree.spell(self.tree.decayed(id), "").unwrap_or_default()),
            _ => self.object(id, tag, offset).pointer(),
        }
    }

    /// A parameter may itself be null.
    fn test(&self, targets: Targets) -> String {
        self.for_each_target(targets, |tag, _| match tag {
            NULL_TAG => "0".to_owned(),
            _ => format!("({} != 0)", self.root_address(tag)),
        })
    }

    fn address(&self, targets: Targets) -> String {
        self.for_each_target(targets, |tag, offset| match tag {
            NULL_TAG => "(size_t)0".to_owned(),
            _ if self.plan.graph.root(tag).has_data_before => {
                format!("({} + ({}){offset})", self.root_address(tag), self.names.signed_word)
            }
            _ => format!("({} + {offset})", self.root_address(tag)),
        })
    }

    fn root_address(&self, tag: Tag) -> String {
        let root = self.plan.graph.root(tag);
        let position =
            || self.tree.parameters(self.function.declarator).iter().position(|&it| it == root.variable);
        match self.is_hosted(tag).then(position).flatten() {
            Some(position) => format!("{ADDRESS_PARAMETER}{position}"),
            None => format!("(size_t){}", root.start(self.tree)),
        }
    }

    /// An assignment or a step of a place that has several targets, or is moved in pieces.
    fn write(&mut self, whole: ExprId, place: ExprId) -> Result<(), Stop> {
        let (tree, Names { pair, pointer, value, .. }) = (self.tree, self.names);
        let (outer, inner, offset) = (tree[whole].span, tree[place].span, format!("{pointer}.x"));
        let assigned = match tree[whole].kind {
            ExprKind::Assign(_, _, assigned) => Some(tree[assigned].span),
            _ => None,
        };
        // What is written around the place: parentheses, components and the operator.
        let around = [
            Span { end: inner.start, ..outer },
            Span { start: inner.end, end: assigned.map_or(outer.end, |it| it.start) },
        ];
        let (mut spans, mut value_type) = (vec![inner], "__auto_type".to_owned());
        spans.extend(assigned);
        let arms = by_tag(pointer, self.targets(place).without_null(), |tag| {
            let object = self.object(place, tag, &offset);
            if !object.is_lvalue() {
                value_type = tree.spell(object.ty, "").unwrap_or_default();
                return object.write(value);
            }
            spans.extend(around);
            format!("(@ {} @ {})", object.read(), if assigned.is_some() { value } else { "" })
        });
        let keep = if assigned.is_some() { format!("{value_type} {value} = (@);") } else { String::new() };
        self.edits.replace(
            outer,
            &format!("({{ {pair} {pointer} = (@); {keep} {arms}; }})"),
            &spans,
            &self.reason,
        )
    }

    /// Makes the call once for each choice of its pointers' targets.
    fn call(&mut self, whole: ExprId, arguments: &[ExprId], pointers: &[ExprId]) -> Result<(), Stop> {
        let (tree, mut text, mut spans) = (self.tree, String::from("({"), Vec::new());
        let mut kept = Vec::new();
        for &argument in arguments {
            // Other arguments are repeated, which a sampler or a format must be. Only one copy is evaluated.
            let is_pointer = pointers.contains(&argument);
            let name = (is_pointer || self.has_call.contains(&argument))
                .then(|| self.edits.new_name("lowered_argument"));
            if let Some(name) = &name {
                text +=
                    &format!("{} {name} = (@); ", if is_pointer { &self.names.pair } else { "__auto_type" });
                spans.push(tree[argument].span);
            }
            kept.push(Argument { expr: argument, name, is_pointer, tag: None });
        }
        text += &self.calls(whole, &mut kept, &mut spans);
        self.edits.replace(tree[whole].span, &format!("{text}; }})"), &spans, &self.reason)
    }

    /// Each level of recursion is a pointer with several targets, and their product is limited.
    fn calls(&self, whole: ExprId, arguments: &mut [Argument], spans: &mut Vec<Span>) -> String {
        let is_open = |it: &Argument| it.is_pointer && it.tag.is_none() && self.targets(it.expr).count() > 1;
        if let Some(open) = arguments.iter().position(is_open) {
            let (pair, mut targets) =
                (arguments[open].name.clone().unwrap_or_default(), self.targets(arguments[open].expr));
            // No built-in takes a null pointer, and Clspv crashes on an access through one.
            if matches!(self.tree[whole].kind, ExprKind::Call { function: None, .. }) {
                targets = targets.without_null();
            }
            let text = by_tag(&pair, targets, |tag| {
                arguments[open].tag = Some(tag);
                self.calls(whole, arguments, spans)
            });
            arguments[open].tag = None;
            return text;
        }
        spans.push(Span::of(self.tree[whole].span.start));
        let list = arguments.iter().map(|argument| match &argument.name {
            Some(pair) if argument.is_pointer => {
                self.pointer(argument.expr, argument.tag.unwrap_or(NULL_TAG), &format!("{pair}.x"))
            }
            Some(name) => name.clone(),
            None => {
                spans.push(self.tree[argument.expr].span);
                "@".to_owned()
            }
        });
        format!("@({})", list.collect::<Vec<_>>().join(", "))
    }
}

struct Argument {
    expr: ExprId,
    /// The temporary that holds it.
    name: Option<String>,
    is_pointer: bool,
    /// The target that the call being written is for.
    tag: Option<Tag>,
}
