//! Expressions: what each one points to, and where it lies.
//!
//! They are walked in the order of their arena, which has operands before their operators.

use super::{Collected, Collector, NONE, Role, Shape, Space, Value};
use crate::repair::rules::address_spaces::model::FlowKind;
use crate::repair::tree::{Binary, DeclarationId, Expr, ExprId, ExprKind, StmtId, StmtKind, Type, Unary};

impl Collector<'_> {
    pub(super) fn value(&mut self, id: ExprId) -> Collected<Value> {
        self.walk_while(|next, _| next.index() <= id.index())?;
        Ok(self.values[id.index()])
    }

    /// Walks the expressions that lie before a token.
    pub(super) fn walk_up_to(&mut self, token: u32) -> Collected<()> {
        self.walk_while(|_, expr| expr.span.end <= token)
    }

    fn walk_while(&mut self, is_wanted: impl Fn(ExprId, &Expr) -> bool) -> Collected<()> {
        let tree = self.tree;
        while let Some((id, expr)) =
            tree.nodes.exprs.at(self.values.len()).filter(|&(id, expr)| is_wanted(id, expr))
        {
            // The declarations in `({ ... })` have to be walked in turn with its expressions.
            if let Some(block) = self.inner_blocks.pop_if(|block| tree[*block].span.start < expr.span.end) {
                self.statement(block)?;
                continue;
            }
            self.at = expr.span.end - 1;
            self.values.push(Value::UNKNOWN);
            self.values[id.index()] = self.expression(id, expr)?;
        }
        Ok(())
    }

    fn walked(&self, id: ExprId) -> Value {
        self.values.get(id.index()).copied().unwrap_or(Value::UNKNOWN)
    }

    pub(super) fn operand(&self, id: ExprId) -> Shape {
        self.walked(id).decayed()
    }

    fn expression(&mut self, id: ExprId, expr: &Expr) -> Collected<Value> {
        let tree = self.tree;
        Ok(match expr.kind {
            ExprKind::Literal if tree.constant(id) == Some(0) => Value::of(Shape::Null),
            ExprKind::Null => Value::of(Shape::Null),
            ExprKind::Literal | ExprKind::Enumerator | ExprKind::Measure(_) | ExprKind::Vector(..) => {
                Value::SCALAR
            }
            ExprKind::Undeclared | ExprKind::Braces(_) => Value::UNKNOWN,
            ExprKind::String => {
                Value::in_space(Shape::Array { of: self.shapes.add(Shape::Scalar)? }, Space::Constant)
            }
            ExprKind::Variable(variable) => self.mention(variable, id),
            ExprKind::Parentheses(inner) => self.walked(inner),
            ExprKind::Unary(operator, operand) => self.unary(operator, self.walked(operand))?,
            ExprKind::Binary(operator, left, right) => {
                Value::of(self.binary(operator, self.operand(left), self.operand(right))?)
            }
            ExprKind::Assign(operator, target, value) => {
                if operator.is_none() {
                    self.convert(self.operand(value), self.walked(target).shape, FlowKind::Assign)?;
                }
                self.store(self.walked(target))
            }
            ExprKind::Conditional { condition, then, otherwise } => {
                Value::of(self.either(self.operand(then.unwrap_or(condition)), self.operand(otherwise))?)
            }
            ExprKind::Index { base, index } => self.subscript(self.walked(base), self.walked(index)),
            ExprKind::Member { base, is_arrow, .. } => self.select(self.walked(base), is_arrow)?,
            ExprKind::Call { function, arguments } => {
                Value::of(self.call(expr.span.start, function, &tree[arguments])?)
            }
            ExprKind::Cast(named, operand) => {
                let shape = self.named_object(named)?.shape;
                Value::of(self.cast(self.operand(operand), shape, expr.ty)?)
            }
            ExprKind::Compound(named, braces) => self.compound_literal(named, braces)?,
            ExprKind::TypeName(named) => self.named_object(named)?,
            ExprKind::Block(block) => self.last_value(block),
        })
    }

    fn named_object(&mut self, named: DeclarationId) -> Collected<Value> {
        let qualified = self.type_name(named)?;
        self.pin_place(qualified);
        Ok(Value { shape: qualified.shape, place: qualified.space })
    }

    fn compound_literal(&mut self, named: DeclarationId, braces: ExprId) -> Collected<Value> {
        let object = self.named_object(named)?;
        self.initialize(braces, object.shape)?;
        Ok(if object.place == NONE { Value::in_space(object.shape, Space::Private) } else { object })
    }

    /// Gives the shape of an initialiser that is an expression.
    pub(super) fn initialize(&mut self, value: ExprId, target: Shape) -> Collected<Shape> {
        let (tree, found) = (self.tree, self.value(value)?.decayed());
        self.at = tree[value].span.end - 1;
        match tree[value].kind {
            ExprKind::Braces(_) if !self.holds_pointers(target) => {}
            ExprKind::Braces(elements) => {
                for element in tree[elements].iter().filter(|element| element.target != Type::Unknown) {
                    let mut part = self.shapes.without_arrays(target);
                    for &member in &tree[element.path] {
                        part = self.member(part, member).map(|shape| self.shapes.without_arrays(shape))?;
                    }
                    if self.holds_pointers(part) {
                        self.initialize(element.value, part)?;
                    }
                }
            }
            _ => self.convert(found, target, FlowKind::Assign)?,
        }
        Ok(found)
    }

    fn last_value(&self, block: StmtId) -> Value {
        let StmtKind::Block(list) = self.tree[block].kind else { return Value::UNKNOWN };
        match self.tree[list].last().map(|&last| self.tree[last].kind) {
            Some(StmtKind::Expression(value)) => Value::of(self.operand(value)),
            _ => Value::SCALAR,
        }
    }

    fn store(&mut self, target: Value) -> Value {
        if target.place != NONE {
            self.slot_mut(target.place).is_written = true;
        }
        Value::of(target.shape)
    }

    fn unary(&mut self, operator: Unary, operand: Value) -> Collected<Value> {
        Ok(match operator {
            Unary::Address if operand.place == NONE => Value::UNKNOWN,
            Unary::Address => {
                Value::of(Shape::Pointer { to: self.shapes.add(operand.shape)?, slot: operand.place })
            }
            Unary::Dereference => self.pointee(operand),
            Unary::Step { .. } => self.store(operand),
            _ => Value::SCALAR,
        })
    }

    fn binary(&mut self, operator: Binary, left: Shape, right: Shape) -> Collected<Shape> {
        let is_sum = matches!(operator, Binary::Add | Binary::Subtract);
        Ok(match (left, right) {
            _ if operator == Binary::Comma => right,
            (Shape::Pointer { .. }, Shape::Pointer { .. }) if is_sum || operator.is_comparison() => {
                self.convert(left, right, FlowKind::Compare)?;
                Shape::Scalar
            }
            (pointer @ Shape::Pointer { .. }, _) | (_, pointer @ Shape::Pointer { .. }) if is_sum => pointer,
            (Shape::Unknown, _) | (_, Shape::Unknown) if is_sum => Shape::Unknown,
            _ => Shape::Scalar,
        })
    }

    fn either(&mut self, a: Shape, b: Shape) -> Collected<Shape> {
        self.convert(a, b, FlowKind::Choice)?;
        Ok(match (a, b) {
            (Shape::Pointer { .. }, Shape::Pointer { slot, .. }) => {
                let slot = self.model.slot(slot);
                if slot.declared == Space::Generic || slot.role == Role::Ignored { b } else { a }
            }
            (Shape::Null, other) | (other, Shape::Null) => other,
            // The unknown arm may be generic, and the result with it.
            (Shape::Unknown, _) | (_, Shape::Unknown) if self.tree.dialect.has_generic => Shape::Unknown,
            (Shape::Unknown, other) | (other, _) => other,
        })
    }

    fn subscript(&self, base: Value, index: Value) -> Value {
        match (base.shape, index.decayed()) {
            (_, Shape::Pointer { .. }) => self.pointee(index),
            // An element of a vector.
            (Shape::Scalar, _) => base,
            _ => self.pointee(base),
        }
    }

    /// The member's name is the current token. A shape can be known where a type is not, so it is looked up anew.
    fn select(&mut self, base: Value, is_arrow: bool) -> Collected<Value> {
        let whole = if is_arrow { self.pointee(base) } else { base };
        let shape = match whole.shape {
            Shape::Record { id, .. } if let Some(member) = self.tree.member(Type::Record(id), self.at) => {
                self.member(whole.shape, member)?
            }
            Shape::Scalar => Shape::Scalar,
            _ => Shape::Unknown,
        };
        Ok(Value { shape, place: whole.place })
    }

    fn pointee(&self, pointer: Value) -> Value {
        match pointer.shape {
            Shape::Pointer { to, slot } => Value { shape: self.shapes.get(to), place: slot },
            Shape::Array { of } => Value { shape: self.shapes.get(of), place: pointer.place },
            _ => Value::UNKNOWN,
        }
    }
}
