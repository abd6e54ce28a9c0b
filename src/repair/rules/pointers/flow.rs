//! Follows a function's pointers from their roots, through variables, arithmetic, casts and members.

use rustc_hash::{FxHashMap, FxHashSet};

use super::graph::{Form, Graph, Node, PointId};
use super::roots::{NULL_TAG, Root, Targets};
use crate::repair::token::Space;
use crate::repair::tree::{
    Binary, Context, DeclaratorId, ExprId, ExprKind, Function, Step, StmtKind, Tree, Type, Unary,
};

pub fn trace(tree: &Tree, function: &Function) -> Graph {
    let changed = function.exprs.ids().filter_map(|id| match tree[id].kind {
        ExprKind::Assign(_, target, _) | ExprKind::Unary(Unary::Step { .. } | Unary::Address, target) => {
            match tree[tree.without_parentheses(target)].kind {
                ExprKind::Variable(variable) => Some(variable),
                _ => None,
            }
        }
        _ => None,
    });
    let (graph, origins) = Default::default();
    let mut tracer = Tracer { tree, function, changed: changed.collect(), origins, graph };
    tree.parameters(function.declarator).iter().for_each(|&parameter| tracer.declare_parameter(parameter));
    function.declarators.ids().for_each(|declarator| tracer.declare(declarator));
    function.exprs.ids().for_each(|expr| tracer.visit(expr));
    function.declarators.ids().for_each(|declarator| tracer.initialize(declarator));
    tracer.graph.propagate();
    tracer.graph
}

/// The bytes that a pointer of this type moves in one step.
pub fn stride(tree: &Tree, pointer: Type) -> Option<u32> {
    let Type::Pointer { to, .. } = pointer else { return None };
    if tree[to] == Type::Void { Some(1) } else { Some(tree.layout(tree[to])?.size) }
}

/// Where the member that an expression names lies in its struct, and how that struct is aligned.
pub fn member_position(tree: &Tree, expr: ExprId) -> Option<(u32, u32)> {
    let ExprKind::Member { base, member, is_arrow } = tree[expr].kind else { return None };
    let holder = match tree.decayed(base) {
        Type::Pointer { to, .. } if is_arrow => tree[to],
        ty => ty,
    };
    let Type::Record(record) = holder else { return None };
    Some((tree.offset(record, member?)?, tree[record].layout?.alignment))
}

/// The pointer whose address an integer is made from.
#[derive(Clone, Copy)]
enum Origin {
    Pointer(PointId),
    Several,
}

struct Tracer<'a> {
    tree: &'a Tree<'a>,
    function: &'a Function,
    changed: FxHashSet<DeclaratorId>,
    origins: FxHashMap<ExprId, Origin>,
    graph: Graph,
}

impl Tracer<'_> {
    fn declare_parameter(&mut self, parameter: DeclaratorId) {
        if self.tree[parameter].ty.is_pointer() && self.changed.contains(&parameter) {
            let (point, _) = self.root(parameter);
            self.graph.variables.insert(parameter, point);
        }
    }

    fn declare(&mut self, variable: DeclaratorId) {
        let (tree, declarator) = (self.tree, &self.tree[variable]);
        let declaration = &tree[declarator.declaration];
        let Type::Pointer { to, .. } = tree.without_arrays(declarator.ty) else { return };
        let is_variable = matches!(declaration.context, Context::Block | Context::ForHead)
            && !declaration.specifiers.is_typedef
            && declarator.function.is_none();
        if !is_variable || tree.place(variable).space != Space::Private {
            return;
        }
        let point = self.graph.add_point(Targets::default());
        self.graph.variables.insert(variable, point);
        // Only an array's own brackets may follow its name, since they are kept.
        let brackets = tree[declarator.steps].iter().filter(|step| matches!(step, Step::Array(_))).count();
        let dimensions = std::iter::successors(Some(declarator.ty), |&ty| match ty {
            Type::Array { of, .. } => Some(tree[of]),
            _ => None,
        });
        let is_plain = declarator.ty.is_pointer()
            || brackets + 1 == dimensions.count()
                && !matches!(tree[to], Type::Array { .. })
                && tree.text(declarator.span.end - 1) == "]";
        if !is_plain || declaration.specifiers.base.has_body() {
            self.graph.spoil(point);
        }
    }

    fn initialize(&mut self, variable: DeclaratorId) {
        let tree = self.tree;
        let Some(&point) = self.graph.variables.get(&variable) else { return };
        let declaration = &tree[tree[variable].declaration];
        // The head of a loop has room for only one type.
        if declaration.context == Context::ForHead {
            let all = &tree[declaration.declarators];
            let others = if all[0] == variable { all } else { &all[..1] };
            for other in others {
                match self.graph.variables.get(other) {
                    Some(&other) => self.graph.join(point, other),
                    None => self.graph.spoil(point),
                }
            }
        }
        let mut values: Vec<_> = tree[variable].initializer.into_iter().collect();
        while let Some(value) = values.pop() {
            if let ExprKind::Braces(elements) = tree[value].kind {
                values.extend(tree[elements].iter().map(|element| element.value));
                let is_full =
                    matches!(tree[value].ty, Type::Array { length, .. } if length as usize <= elements.len());
                if !is_full {
                    let null = self.null();
                    self.graph.flow(null, point);
                }
            } else {
                let value = self.absorb_pointer(value);
                self.graph.flow(value, point);
            }
        }
    }

    fn null(&mut self) -> PointId {
        self.graph.add_point(Targets::of(NULL_TAG).unwrap_or_default())
    }

    fn unknown(&mut self) -> PointId {
        let point = self.graph.add_point(Targets::default());
        self.graph.spoil(point);
        point
    }

    fn root(&mut self, variable: DeclaratorId) -> (PointId, Form) {
        let tag = Root::new(self.tree, variable, self.function.is_kernel).map(|root| self.graph.tag(root));
        match tag.zip(tag.and_then(Targets::of)) {
            Some((tag, targets)) => (self.graph.add_point(targets), Form::Root(tag)),
            None => (self.unknown(), Form::Derived),
        }
    }

    /// The point of an operand that has to be lowered if its operator is.
    fn absorb(&mut self, expr: ExprId) -> PointId {
        if let Some(node) = self.graph.nodes.get_mut(&expr) {
            node.is_absorbed = true;
            return node.point;
        }
        let point = if self.tree.is_null(expr) { self.null() } else { self.unknown() };
        self.graph.nodes.insert(expr, Node { point, form: Form::Null, is_absorbed: true });
        point
    }

    /// The same for an operand that has to be a pointer, and not what one points to.
    fn absorb_pointer(&mut self, expr: ExprId) -> PointId {
        let is_array_of_pointers = self.variable(expr).is_some() && !self.tree[expr].ty.is_pointer();
        let is_place = self.graph.nodes.contains_key(&expr) && !self.tree.decayed(expr).is_pointer();
        let point = self.absorb(expr);
        if is_array_of_pointers || is_place {
            self.graph.spoil(point);
        }
        point
    }

    fn variable(&self, expr: ExprId) -> Option<DeclaratorId> {
        match self.graph.nodes.get(&expr)?.form {
            Form::Variable(variable) => Some(variable),
            _ => None,
        }
    }

    fn derived(&mut self, sources: &[PointId]) -> (PointId, Form) {
        let point = self.graph.add_point(Targets::default());
        sources.iter().for_each(|&source| self.graph.flow(source, point));
        (point, Form::Derived)
    }

    fn stepped(&mut self, pointer: ExprId) -> (PointId, Form) {
        let source = self.absorb_pointer(pointer);
        if stride(self.tree, self.tree.decayed(pointer)).is_none() {
            self.graph.spoil(source);
        }
        self.derived(&[source])
    }

    fn visit(&mut self, id: ExprId) {
        let origin = self.origin(id);
        self.origins.extend(origin.map(|origin| (id, origin)));
        let is_pointer = self.tree.decayed(id).is_pointer() && !matches!(self.tree[id].kind, ExprKind::Null);
        let found = self.place(id).or_else(|| self.pointer(id));
        if let Some((point, form)) = found.or_else(|| is_pointer.then(|| (self.unknown(), Form::Derived))) {
            self.graph.nodes.insert(id, Node { point, form, is_absorbed: false });
        }
    }

    /// For an lvalue that is a pointer variable or is reached through a pointer.
    fn place(&mut self, id: ExprId) -> Option<(PointId, Form)> {
        let tree = self.tree;
        let is_pointer = |expr| tree.decayed(expr).is_pointer();
        let found = match tree[id].kind {
            ExprKind::Variable(variable) => {
                return Some((*self.graph.variables.get(&variable)?, Form::Variable(variable)));
            }
            ExprKind::Parentheses(inner) => {
                self.graph.nodes.contains_key(&inner).then_some(())?;
                return Some((
                    self.absorb(inner),
                    self.variable(inner).map_or(Form::Derived, Form::Variable),
                ));
            }
            ExprKind::Index { base, .. } if self.variable(base).is_some() && !tree[base].ty.is_pointer() => {
                return Some((self.absorb(base), Form::Variable(self.variable(base)?)));
            }
            ExprKind::Index { base: pointer, .. } | ExprKind::Index { index: pointer, .. }
                if is_pointer(pointer) =>
            {
                self.stepped(pointer)
            }
            ExprKind::Unary(Unary::Dereference, pointer) if is_pointer(pointer) => self.stepped(pointer),
            ExprKind::Member { base, is_arrow, .. }
                if self.graph.nodes.contains_key(&base) && !matches!(tree[base].ty, Type::Vector(..)) =>
            {
                let source = if is_arrow { self.absorb_pointer(base) } else { self.absorb(base) };
                let (point, form) = self.derived(&[source]);
                match member_position(tree, id) {
                    Some((offset, alignment)) => {
                        self.graph.points[point].alignment = 1 << (offset | alignment).trailing_zeros()
                    }
                    None => self.graph.spoil(point),
                }
                (point, form)
            }
            _ => return None,
        };
        // A pointer that is read from memory could lead anywhere.
        if tree[id].ty.is_pointer() {
            self.graph.spoil(found.0);
        }
        Some(found)
    }

    /// For an expression whose value is a pointer.
    fn pointer(&mut self, id: ExprId) -> Option<(PointId, Form)> {
        let tree = self.tree;
        let is_pointer = |expr| tree.decayed(expr).is_pointer();
        is_pointer(id).then_some(())?;
        Some(match tree[id].kind {
            ExprKind::Variable(variable) => self.root(variable),
            ExprKind::Unary(Unary::Address, operand) => match tree[operand].kind {
                ExprKind::Variable(variable) if tree[operand].ty.as_number().is_some() => self.root(variable),
                _ => {
                    let source = self.absorb(operand);
                    if tree.without_arrays(tree[operand].ty).is_pointer() {
                        self.graph.spoil(source);
                    }
                    self.derived(&[source])
                }
            },
            ExprKind::Cast(_, operand) if is_pointer(operand) || tree.is_null(operand) => {
                let source = self.absorb_pointer(operand);
                self.derived(&[source])
            }
            ExprKind::Cast(_, operand) => match *self.origins.get(&operand)? {
                Origin::Pointer(source) => (self.derived(&[source]).0, Form::Integer),
                Origin::Several => return None,
            },
            ExprKind::Binary(Binary::Add | Binary::Subtract, left, right) => {
                self.stepped(if is_pointer(left) { left } else { right })
            }
            ExprKind::Binary(Binary::Comma, _, right) => {
                let source = self.absorb_pointer(right);
                self.derived(&[source])
            }
            ExprKind::Block(block) => {
                let StmtKind::Block(all) = tree[block].kind else { return None };
                let StmtKind::Expression(last) = tree[*tree[all].last()?].kind else { return None };
                let source = self.absorb_pointer(last);
                self.derived(&[source])
            }
            ExprKind::Conditional { then: Some(then), otherwise, .. } => {
                let sources = [then, otherwise].map(|arm| self.absorb_pointer(arm));
                self.derived(&sources)
            }
            ExprKind::Unary(Unary::Step { .. }, target) | ExprKind::Assign(Some(_), target, _) => {
                self.stepped(target)
            }
            ExprKind::Assign(None, target, value) => {
                self.variable(target)?;
                let [variable, value] = [target, value].map(|operand| self.absorb_pointer(operand));
                self.graph.flow(value, variable);
                self.derived(&[value])
            }
            _ => return None,
        })
    }

    /// Follows an address through the arithmetic that rounds it.
    fn origin(&self, id: ExprId) -> Option<Origin> {
        let tree = self.tree;
        let of = |expr| self.origins.get(&expr).copied();
        let is_small = |expr| tree.constant(expr).is_some_and(|value| (0..1 << 16).contains(&value));
        match tree[id].kind {
            _ if !matches!(tree[id].ty, Type::Scalar(_)) => None,
            ExprKind::Cast(_, operand) if tree.decayed(operand).is_pointer() => Some(
                self.graph.nodes.get(&operand).map_or(Origin::Several, |node| Origin::Pointer(node.point)),
            ),
            ExprKind::Cast(_, inner) | ExprKind::Parentheses(inner) => of(inner),
            ExprKind::Variable(variable) => {
                let origin = of(tree[variable].initializer?)?;
                Some(if self.changed.contains(&variable) { Origin::Several } else { origin })
            }
            ExprKind::Binary(Binary::BitAnd | Binary::Remainder, _, mask) if is_small(mask) => None,
            ExprKind::Binary(operator, left, right) if !operator.is_comparison() => {
                match (of(left), of(right)) {
                    (origin, None) => origin,
                    (None, origin) if operator == Binary::Add => origin,
                    _ => Some(Origin::Several),
                }
            }
            ExprKind::Binary(..) | ExprKind::Index { .. } => None,
            _ => tree.operands(id).into_iter().find_map(of).map(|_| Origin::Several),
        }
    }
}
