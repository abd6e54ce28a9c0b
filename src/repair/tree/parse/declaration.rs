//! Declarations of variables, members, typedefs and functions.

use smallvec::SmallVec;

use super::specifiers::Qualified;
use super::{Parsed, Parser};
use crate::repair::tree::{
    Base, Context, DeclarationId, DeclaratorId, Function, FunctionId, List, Meaning, Parent, Qualifiers,
    Step, Type, builtins,
};

impl Parser<'_> {
    pub(super) fn declaration(&mut self, context: Context) -> Parsed<DeclarationId> {
        self.enter()?;
        let (declaration, base) = self.begin_declaration(context)?;
        let mut declarators = SmallVec::<[DeclaratorId; 4]>::new();
        if self.peek().is(b';') {
            declarators.extend(self.anonymous_member(declaration, base)?);
        } else {
            loop {
                let declarator = self.declarator(declaration, base)?;
                declarators.push(declarator);
                self.declare(declarator)?;
                if self.tree[declarator].body.is_some() {
                    return self.end_declaration(declaration, &declarators).and_then(|id| self.leave(id));
                }
                if !self.eat(b',') {
                    break;
                }
            }
        }
        self.expect(b';')?;
        self.end_declaration(declaration, &declarators).and_then(|id| self.leave(id))
    }

    fn anonymous_member(&mut self, id: DeclarationId, base: Qualified) -> Parsed<Option<DeclaratorId>> {
        let (Context::Member(record), Base::Record { has_body: true, tag: None, .. }) =
            (self.tree[id].context, self.tree[id].specifiers.base)
        else {
            return Ok(None);
        };
        let member = self.declarator(id, base)?;
        self.add_member(record, member).map(|()| Some(member))
    }

    fn declare(&mut self, id: DeclaratorId) -> Parsed<()> {
        let (declarator, declaration) = (&self.tree[id], &self.tree[self.tree[id].declaration]);
        let (name, is_typedef) = (declarator.name, declaration.specifiers.is_typedef);
        let is_function = matches!(self.tree[declarator.steps], [.., Step::Function(_)]);
        match declaration.context {
            _ if name.is_none() => Err(self.not_understood()),
            Context::Member(_) if is_function || is_typedef => Err(self.not_understood()),
            _ if is_function && is_typedef => Err(self.not_understood()),
            Context::Member(record) => self.add_member(record, id),
            context if is_function => self.function(id, context),
            _ if is_typedef => {
                if let (Type::Record(record), true) =
                    (declarator.ty, declarator.qualifiers == Qualifiers::default())
                {
                    let record = &mut self.tree.nodes.records[record.index()];
                    record.alias = record.alias.or(name);
                }
                self.bind(name, Meaning::Typedef(id));
                Ok(())
            }
            _ => self.variable(id),
        }
    }

    fn variable(&mut self, id: DeclaratorId) -> Parsed<()> {
        self.bind(self.tree[id].name, Meaning::Variable(id));
        if self.eat(b'=') {
            let value = self.initializer(self.tree[id].ty)?;
            if matches!(self.tree[self.tree[id].declaration].specifiers.base, Base::Deduced) {
                self.tree.nodes.declarators[id].ty = self.tree.decayed(value);
            }
            self.tree.nodes.exprs[value].parent = Parent::Declarator(id);
            self.tree.nodes.declarators[id].initializer = Some(value);
        }
        Ok(())
    }

    fn function(&mut self, id: DeclaratorId, context: Context) -> Parsed<()> {
        let has_body = self.peek().is(b'{');
        if has_body && context != Context::Program {
            return Err(self.not_understood());
        }
        let function = self.find_function(id, has_body)?;
        let specifiers = self.tree[self.tree[id].declaration].specifiers;
        let nodes = &mut self.tree.nodes;
        nodes.declarators[id].function = Some(function);
        nodes.functions[function].is_kernel |= specifiers.is_kernel;
        nodes.functions[function].is_static |= specifiers.is_static;
        if has_body { self.function_body(function, id) } else { Ok(()) }
    }

    /// The function that an earlier declaration began, or else a new one.
    fn find_function(&mut self, id: DeclaratorId, has_body: bool) -> Parsed<FunctionId> {
        let (name, is_overloadable) = (self.tree[id].name, self.tree[id].attributes.is_overloadable);
        let mut is_overloaded = is_overloadable && builtins::may_exist(self.tree.name(id));
        if let Some(Meaning::Function(earlier)) =
            name.and_then(|name| self.meaning(self.tree.token(name).sym))
        {
            let other = self.tree[earlier].declarator;
            is_overloaded = self.tree[earlier].is_overloaded
                || is_overloadable
                || self.tree[other].attributes.is_overloadable
                || self.tree[other].body.is_some() && has_body
                || self.tree.parameters(other).len() != self.tree.parameters(id).len();
            if !is_overloaded {
                return Ok(earlier);
            }
            self.tree.nodes.functions[earlier].is_overloaded = true;
        }
        let function = self.tree.nodes.functions.add(Function {
            declarator: id,
            is_kernel: false,
            is_static: false,
            is_overloaded,
            exprs: List::default(),
            stmts: List::default(),
            declarators: List::default(),
        })?;
        self.bind(name, Meaning::Function(function));
        Ok(function)
    }

    fn function_body(&mut self, function: FunctionId, id: DeclaratorId) -> Parsed<()> {
        let (scope, nodes) = (self.open_scope(), &self.tree.nodes);
        let (exprs, stmts, declarators) = (nodes.exprs.len(), nodes.stmts.len(), nodes.declarators.len());
        for position in 0..self.tree.parameters(id).len() {
            let parameter = self.tree.parameters(id)[position];
            self.bind(self.tree[parameter].name, Meaning::Variable(parameter));
        }
        let body = self.block()?;
        self.close_scope(scope);
        self.tree.definitions.push((self.tree[body].span, function));
        let nodes = &mut self.tree.nodes;
        nodes.declarators[id].body = Some(body);
        nodes.functions[function] = Function {
            declarator: id,
            exprs: nodes.exprs.since(exprs),
            stmts: nodes.stmts.since(stmts),
            declarators: nodes.declarators.since(declarators),
            ..nodes.functions[function]
        };
        Ok(())
    }
}
