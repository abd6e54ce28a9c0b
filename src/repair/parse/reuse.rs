//! Local pointers that are given a new value outright, and so may go on as another variable.
//!
//! `p = ...;` directly in the block that declares `p` always runs before what follows it, and the old value
//! is gone. That holds unless `goto` or `case` can jump past it, or the address of `p` is held elsewhere.

use super::declaration::Declaration;
use super::{Binding, Kind, NONE, Parsed, Parser, Space, Token, Type, Value, Word};
use crate::repair::model::{DeclaratorList, FlowKind, Sharing};

pub struct Variable {
    ty: Type,
    /// The index of its entry in the model's lists.
    list: usize,
    /// The token that opens its block, or `NONE` once its address has been taken.
    block: u32,
    has_value: bool,
    /// While no types are declared, its declaration means the same if it is repeated.
    types_declared: (usize, u32),
}

impl Parser<'_> {
    /// The binding for a variable whose declarator has just been read.
    pub(super) fn track_variable(&mut self, declaration: &Declaration, name: u32, value: Value) -> Binding {
        let specifiers = declaration.start.token..name;
        let is_plain = |index| matches!(self.token(index).kind, Kind::Word(_) | Kind::Punct(b'*'));
        let can_be_split = self.may_split_variables
            && self.open_switches == 0
            && declaration.is_local()
            && matches!(value.ty, Type::Pointer { .. })
            && value.place == Space::Private as u32
            && self.at == name + 1
            && specifiers.len() <= 16
            && specifiers.clone().all(is_plain);
        if !can_be_split {
            return Binding::Value(value);
        }
        self.variables.push(Variable {
            ty: value.ty,
            list: self.model.lists.len(),
            block: self.block,
            has_value: self.peek().is(b'='),
            types_declared: (self.aliases.len(), self.definitions),
        });
        let shadows = !matches!(self.binding(self.token(name).sym), Binding::None);
        let sharing = Sharing::Variable { mentions: vec![(name, 0)], shadows };
        self.model.lists.push(DeclaratorList { specifiers, commas: Vec::new(), sharing });
        Binding::Variable(self.variables.len() as u32 - 1)
    }

    pub(super) fn mention(&mut self, index: u32, token: u32) -> Value {
        let before = self.tokens[..token as usize].iter().rfind(|token| !token.is(b'('));
        let is_dereferenced = matches!(self.token(token + 1).kind, Kind::Punct(b'[') | Kind::Arrow);
        let variable = &mut self.variables[index as usize];
        variable.has_value = true;
        if before.is_some_and(|token| token.is(b'&')) && !is_dereferenced {
            variable.block = NONE;
        }
        if let DeclaratorList { commas, sharing: Sharing::Variable { mentions, .. }, .. } =
            &mut self.model.lists[variable.list]
        {
            mentions.push((token, commas.len()));
        }
        Value::in_space(variable.ty, Space::Private)
    }

    /// Reads a statement of the current block if it is such an assignment.
    pub(super) fn reassignment(&mut self) -> Parsed<bool> {
        let name = self.at;
        let Binding::Variable(index) = self.binding(self.peek().sym) else { return Ok(false) };
        if !self.token(name + 1).is(b'=') {
            return Ok(false);
        }
        self.at += 2;
        let found = self.assignment()?.decayed();
        let variable = &self.variables[index as usize];
        let is_repeatable = variable.types_declared == (self.aliases.len(), self.definitions);
        if variable.block == self.block && variable.has_value && is_repeatable && self.peek().is(b';') {
            self.redeclare(index as usize, name)?;
        }
        let target = self.mention(index, name).ty;
        self.convert(found, target, FlowKind::Assign)?;
        if self.eat(b',') {
            self.expression()?;
        }
        self.expect(b';').map(|()| true)
    }

    /// Reads the variable's declaration again, for slots of its own.
    fn redeclare(&mut self, index: usize, name: u32) -> Parsed<()> {
        let (start, list) = (self.mark(), self.variables[index].list);
        self.at = self.model.lists[list].specifiers.start;
        let declarator = self.specifiers().and_then(|specifiers| self.declarator(specifiers.base));
        self.at = start.token;
        self.variables[index].ty = declarator?.qualified.ty;
        self.model.lists[list].commas.push(name);
        self.name_slots(start.slots as usize, name);
        self.model.slots[start.slots as usize..].iter_mut().for_each(|slot| slot.comma = name);
        self.model.uses[start.uses as usize..].iter_mut().for_each(|used| used.comma = name);
        Ok(())
    }
}

pub fn has_goto(tokens: &[Token]) -> bool {
    tokens.iter().any(|token| token.kind == Kind::Word(Word::Goto))
}
