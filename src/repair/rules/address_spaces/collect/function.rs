//! Functions and calls.

use super::{Collected, Collector, Function, Mark, NONE, Part, Role, Shape, Spelling};
use crate::repair::rules::address_spaces::model::FlowKind;
use crate::repair::tree::{DeclaratorId, ExprId, ExprKind, FunctionId};

impl Collector<'_> {
    /// `is_opaque` says that its specifiers have a word that we do not know, which may stand for `kernel`.
    pub(super) fn function(
        &mut self,
        id: FunctionId,
        declarator: DeclaratorId,
        result: Shape,
        start: Mark,
        is_opaque: bool,
    ) -> Collected<()> {
        let (node, declaration) = (&self.tree[declarator], &self.tree[self.tree[declarator].declaration]);
        let is_alone = declaration.declarators.len() == 1 && !declaration.specifiers.base.has_body();
        let (slots, is_pinned) = (start.slots..self.slot_count(), !is_alone || is_opaque);
        let unit =
            self.declare_function(id, Function { unit: NONE, declarator, slots, result, is_pinned })?;
        if declaration.specifiers.is_kernel {
            self.pin_kernel(declarator)?;
        }
        let outer_state = std::mem::take(&mut self.has_state);
        if let Some(body) = node.body {
            self.result = result;
            self.statement(body)?;
        }
        let has_state = std::mem::replace(&mut self.has_state, outer_state);
        if is_alone {
            let (end, names) = (self.mark(declaration.span.end), Vec::from_iter(node.name));
            let may_inline = node.body.is_some() && !node.attributes.settles_inlining;
            self.model.parts.push(Part { unit, start, end, names, may_inline, has_state });
        }
        Ok(())
    }

    /// Gives its unit.
    fn declare_function(&mut self, id: FunctionId, mut new: Function) -> Collected<u32> {
        if let Some(old) = self.functions.remove(&id) {
            (new.unit, new.is_pinned) = (old.unit, new.is_pinned || old.is_pinned);
            self.at = self.tree[new.declarator].span.end - 1;
            self.convert(old.result, new.result, FlowKind::Exact)?;
            for (&old, &new) in
                self.tree.parameters(old.declarator).iter().zip(self.tree.parameters(new.declarator))
            {
                self.convert(self.shape_of(old), self.shape_of(new), FlowKind::Exact)?;
            }
        } else {
            new.unit = self.add_unit(new.slots.clone());
        }
        Ok(self.functions.entry(id).or_insert(new).unit)
    }

    fn shape_of(&self, parameter: DeclaratorId) -> Shape {
        self.objects[parameter.index()].shape
    }

    fn pin_kernel(&mut self, declarator: DeclaratorId) -> Collected<()> {
        for &parameter in self.tree.parameters(declarator) {
            // An unqualified parameter is an error of its own, and no evidence of private memory.
            if let Shape::Pointer { slot, .. } = self.shape_of(parameter)
                && matches!(self.model.slot(slot).spelling, Spelling::Absent(_))
            {
                self.slot_mut(slot).role = Role::Ignored;
            }
            self.pin(self.shape_of(parameter))?;
        }
        Ok(())
    }

    pub(super) fn finish_functions(&mut self) -> Collected<()> {
        let tree = self.tree;
        for (id, node) in tree.nodes.functions.iter() {
            let Some(function) = self.functions.remove(&id) else { continue };
            self.model.units[function.unit as usize].is_exported =
                tree.dialect.will_be_linked && !node.is_static;
            if function.is_pinned || node.is_overloaded || tree[node.declarator].body.is_none() {
                self.pin(function.result)?;
                tree.parameters(function.declarator)
                    .iter()
                    .try_for_each(|&id| self.pin(self.shape_of(id)))?;
            }
        }
        Ok(())
    }

    pub(super) fn call(
        &mut self,
        name: u32,
        callee: Option<FunctionId>,
        arguments: &[ExprId],
    ) -> Collected<Shape> {
        let known = callee.filter(|&id| !self.tree[id].is_overloaded).and_then(|id| self.functions.get(&id));
        let Some(Function { unit, declarator, slots, result, .. }) = known.cloned() else {
            return self.opaque_call(name, callee.is_none(), arguments).map(|()| Shape::Unknown);
        };
        let shift = self.use_unit(unit, slots, name)?;
        for (&argument, &parameter) in arguments.iter().zip(self.tree.parameters(declarator)) {
            self.at = self.tree[argument].span.end - 1;
            let (argument, parameter) =
                (self.operand(argument), self.shifted(self.shape_of(parameter), &shift)?);
            self.convert(argument, parameter, FlowKind::Assign)?;
            if let (Shape::Null, Shape::Pointer { slot, .. }) = (argument, parameter)
                && slot >= shift.first_copy
            {
                self.mark_null(slot);
            }
        }
        self.shifted(result, &shift)
    }

    /// Built-in and overloaded functions take whatever space the argument turns out to have.
    fn opaque_call(&mut self, name: u32, is_builtin: bool, arguments: &[ExprId]) -> Collected<()> {
        let tree = self.tree;
        let is_one_of = |prefixes| tree.symbols.starts_with_any(tree.token(name).sym, prefixes);
        for (position, &id) in arguments.iter().enumerate() {
            let argument = self.operand(id);
            if matches!(tree[id].kind, ExprKind::TypeName(_)) {
                self.reinterpret(Shape::Unknown, argument)?;
            } else if let Shape::Pointer { to, slot } = argument {
                let only_reads = is_one_of("vload prefetch printf intel_sub_group_block_read")
                    || position == 1 && is_one_of("async_");
                self.slot_mut(slot).stays_mutable |= !only_reads;
                self.slot_mut(slot).is_written |= is_builtin && is_one_of("vstore atom");
                if is_one_of("as_ __builtin_") {
                    self.reinterpret(argument, Shape::Unknown)?;
                }
                self.pin(self.shapes.get(to))?;
            }
        }
        Ok(())
    }
}
