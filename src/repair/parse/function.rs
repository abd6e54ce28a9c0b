//! Functions and calls.

use std::ops::Range;
use std::rc::Rc;

use super::declaration::Declaration;
use super::declarator::Declarator;
use super::{
    Binding, Context, Kind, Mark, NONE, Parsed, Parser, Part, Role, Space, Spelling, Sym, Type, Value, Word,
};
use crate::repair::model::FlowKind;

/// The starts of the names of built-in functions that take pointers. A program may add overloads to them.
const POINTER_BUILTINS: &str = "vload vstore atom async_ prefetch wait_group fract frexp lgamma_r modf remquo \
    sincos get_fence ndrange_ amd_ arm_ intel_ qcom_";

pub struct Function {
    unit: u32,
    /// Of the latest declaration.
    slots: Range<u32>,
    result: Type,
    parameters: Rc<[(u32, Type)]>,
    is_defined: bool,
    is_static: bool,
    is_overloadable: bool,
    /// Its name alone does not say which function is called.
    is_overloaded: bool,
    pub is_pinned: bool,
}

impl Parser<'_> {
    /// Declares a function. Returns true if it had a body, which ends the declaration.
    pub(super) fn function(
        &mut self,
        declaration: &Declaration,
        declarator: Declarator,
        start: Mark,
    ) -> Parsed<bool> {
        let specifiers = &declaration.specifiers;
        let has_body = self.peek().is(b'{');
        let name = declarator.name;
        if name == NONE || specifiers.is_typedef || has_body && declaration.context != Context::Program {
            return Err(self.not_understood());
        }
        self.pin_place(declarator.qualified);
        let may_inline = has_body && !self.attributes.inlining;
        let index = self.declare_function(declarator, start.slots..self.mark().slots, has_body)?;
        let is_alone = declaration.is_first_declarator() && !self.peek().is(b',') && !specifiers.has_body;
        let function = &mut self.functions[index];
        function.is_static |= specifiers.is_static;
        // A word that we do not know may stand for `kernel`.
        function.is_pinned |= !is_alone || specifiers.base.is_opaque;
        let (unit, parameters) = (function.unit, function.parameters.clone());
        if specifiers.is_kernel {
            self.pin_kernel(&parameters)?;
        }
        let outer_state = std::mem::take(&mut self.has_state);
        if has_body {
            self.result = self.functions[index].result;
            self.function_body(&parameters)?;
        }
        let has_state = std::mem::replace(&mut self.has_state, outer_state);
        if is_alone {
            let end = Mark { token: self.at + u32::from(self.peek().is(b';') && !has_body), ..self.mark() };
            self.model.parts.push(Part { unit, start, end, names: vec![name], may_inline, has_state });
        }
        self.functions[index].is_defined |= has_body;
        Ok(has_body)
    }

    fn declare_function(
        &mut self,
        declarator: Declarator,
        slots: Range<u32>,
        has_body: bool,
    ) -> Parsed<usize> {
        let sym = self.token(declarator.name).sym;
        let (result, parameters) =
            (declarator.qualified.ty, Rc::<[_]>::from(declarator.parameters.unwrap_or_default()));
        let is_overloadable = self.attributes.overloadable;
        let mut is_overloaded = is_overloadable && self.symbols.starts_with_any(sym, POINTER_BUILTINS);
        if let Binding::Function(index) = self.binding(sym) {
            let earlier = &mut self.functions[index as usize];
            is_overloaded = earlier.is_overloaded
                || earlier.is_overloadable
                || is_overloadable
                || earlier.is_defined && has_body
                || earlier.parameters.len() != parameters.len();
            earlier.is_pinned |= is_overloaded;
            if !is_overloaded {
                earlier.slots = slots;
                let old_result = std::mem::replace(&mut earlier.result, result);
                let old_parameters = std::mem::replace(&mut earlier.parameters, parameters.clone());
                self.convert(old_result, result, FlowKind::Exact)?;
                for (old, new) in old_parameters.iter().zip(parameters.iter()) {
                    self.convert(old.1, new.1, FlowKind::Exact)?;
                }
                return Ok(index as usize);
            }
        }
        let unit = self.add_unit(slots.clone());
        self.functions.push(Function {
            unit,
            slots,
            result,
            parameters,
            is_defined: false,
            is_static: false,
            is_overloadable,
            is_overloaded,
            is_pinned: is_overloaded,
        });
        self.bind(declarator.name, Binding::Function(self.functions.len() as u32 - 1));
        Ok(self.functions.len() - 1)
    }

    fn pin_kernel(&mut self, parameters: &[(u32, Type)]) -> Parsed<()> {
        for &(_, ty) in parameters {
            // An unqualified parameter is an error of its own, and no evidence of private memory.
            if let Type::Pointer { slot, .. } = ty
                && matches!(self.model.slot(slot).spelling, Spelling::Absent(_))
            {
                self.slot_mut(slot).role = Role::Ignored;
            }
            self.pin(ty)?;
        }
        Ok(())
    }

    fn function_body(&mut self, parameters: &[(u32, Type)]) -> Parsed<()> {
        let scope = self.open_scope();
        for &(name, ty) in parameters {
            self.bind(name, Binding::Value(Value::in_space(ty, Space::Private)));
        }
        self.block()?;
        self.close_scope(scope);
        Ok(())
    }

    /// Only at the end is it known which functions are defined here.
    pub(super) fn finish_functions(&mut self) -> Parsed<()> {
        for function in std::mem::take(&mut self.functions) {
            self.model.units[function.unit as usize].is_exported =
                self.dialect.will_be_linked && !function.is_static;
            if function.is_pinned || !function.is_defined {
                self.pin(function.result)?;
                function.parameters.iter().try_for_each(|&(_, ty)| self.pin(ty))?;
            }
        }
        Ok(())
    }

    /// The current token is the `(` after the name.
    pub(super) fn call(&mut self, callee: Binding) -> Parsed<Value> {
        let name = self.at - 1;
        let function = match callee {
            Binding::Function(index) => Some(&self.functions[index as usize]),
            _ => None,
        };
        let Some(Function { unit, slots, result, parameters, .. }) =
            function.filter(|found| !found.is_overloaded)
        else {
            return self.opaque_call(self.token(name).sym);
        };
        let (result, parameters) = (*result, parameters.clone());
        let shift = self.use_unit(*unit, slots.clone(), name)?;
        let mut position = 0;
        while let Some(argument) = self.argument(position)? {
            if let Some(&(_, parameter)) = parameters.get(position) {
                let parameter = self.shifted(parameter, &shift)?;
                self.convert(argument, parameter, FlowKind::Assign)?;
                if let (Type::Null, Type::Pointer { slot, .. }) = (argument, parameter)
                    && slot >= shift.first_copy
                {
                    self.mark_null(slot);
                }
            }
            position += 1;
        }
        self.shifted(result, &shift).map(Value::of)
    }

    /// Built-in and overloaded functions take whatever space the argument turns out to have.
    fn opaque_call(&mut self, name: Sym) -> Parsed<Value> {
        let mut position = 0;
        while let Some(argument) = self.argument(position)? {
            if let Type::Pointer { to, slot } = argument {
                let only_reads =
                    self.symbols.starts_with_any(name, "vload prefetch printf intel_sub_group_block_read")
                        || position == 1 && self.symbols.starts_with_any(name, "async_");
                let writes = !only_reads && self.symbols.starts_with_any(name, "vstore atom");
                self.slot_mut(slot).stays_mutable |= !only_reads;
                self.slot_mut(slot).is_written |= writes && matches!(self.binding(name), Binding::None);
                if self.symbols.starts_with_any(name, "as_ __builtin_") {
                    self.reinterpret(argument, Type::Unknown)?;
                }
                self.pin(self.types.get(to))?;
            }
            position += 1;
        }
        Ok(Value::UNKNOWN)
    }

    /// Takes the `(` or `,` and the argument after it, or the closing `)`.
    fn argument(&mut self, position: usize) -> Parsed<Option<Type>> {
        let has_more = self.eat(if position == 0 { b'(' } else { b',' }) && !self.peek().is(b')');
        if !has_more {
            return self.expect(b')').map(|()| None);
        }
        // Some of Clang's built-ins take a type.
        if self.peek().kind != Kind::Word(Word::Name) && self.starts_type(self.at) {
            let named = self.type_name()?;
            return self.reinterpret(Type::Unknown, named.ty).map(|()| Some(Type::Unknown));
        }
        self.assignment().map(|value| Some(value.decayed()))
    }
}
