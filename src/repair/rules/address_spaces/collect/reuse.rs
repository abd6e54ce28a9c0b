//! Local pointers that are given a new value outright, and so may go on as another variable.
//!
//! `p = ...;` directly in the block that declares `p` always runs before what follows it, and the old value
//! is gone. That holds unless `goto` or `case` can jump past it, or the address of `p` is held elsewhere.

use super::{Collected, Collector, Shape, Space, Value, Variable};
use crate::repair::rules::address_spaces::model::{DeclaratorList, FlowKind, Sharing};
use crate::repair::token::Kind;
use crate::repair::tree::{Context, DeclaratorId, ExprId, ExprKind, Parent, StmtId, Unary};

const MAX_REPEATED_TOKENS: usize = 16;

impl Collector<'_> {
    pub(super) fn track_variable(&mut self, id: DeclaratorId) {
        let (tree, value) = (self.tree, self.objects[id.index()]);
        let (declarator, declaration) = (&tree[id], &tree[tree[id].declaration]);
        let Some(name) = declarator.name.filter(|_| self.may_split_variables) else { return };
        let specifiers = declaration.span.start..name;
        let is_plain = |index| matches!(tree.token(index).kind, Kind::Word(_) | Kind::Punct(b'*'));
        let can_be_split = self.open_switches == 0
            && declaration.context == Context::Block
            && !tree.is_program_data(id)
            && matches!(value.shape, Shape::Pointer { .. })
            && value.place == Space::Private as u32
            && declarator.span.end == name + 1
            && specifiers.len() <= MAX_REPEATED_TOKENS
            && specifiers.clone().all(is_plain);
        if can_be_split {
            let variable = Variable {
                list: self.model.lists.len(),
                block: self.block,
                has_value: declarator.initializer.is_some(),
                types_declared: (self.aliases.len(), self.definitions),
            };
            self.variables.insert(id, variable);
            let sharing = Sharing::Variable { mentions: vec![(name, 0)], shadows: declarator.hides_another };
            self.model.lists.push(DeclaratorList { specifiers, commas: Vec::new(), sharing });
        }
    }

    pub(super) fn mention(&mut self, id: DeclaratorId, mut expr: ExprId) -> Value {
        let tree = self.tree;
        if let Some(variable) = self.variables.get_mut(&id) {
            variable.has_value = true;
            if let DeclaratorList { commas, sharing: Sharing::Variable { mentions, .. }, .. } =
                &mut self.model.lists[variable.list]
            {
                mentions.push((tree[expr].span.start, commas.len()));
            }
            while let Parent::Expr(parent) = tree[expr].parent {
                match tree[parent].kind {
                    ExprKind::Parentheses(_) => expr = parent,
                    kind => {
                        variable.block.take_if(|_| matches!(kind, ExprKind::Unary(Unary::Address, _)));
                        break;
                    }
                }
            }
        }
        self.objects[id.index()]
    }

    /// Walks a statement if it is such an assignment, the value first.
    pub(super) fn reassignment(&mut self, stmt: StmtId, whole: ExprId) -> Collected<()> {
        let tree = self.tree;
        let ExprKind::Assign(None, target, value) = tree[whole].kind else { return Ok(()) };
        let ExprKind::Variable(id) = tree[target].kind else { return Ok(()) };
        let is_direct = tree[stmt].parent == self.block && tree[stmt].lead == tree[stmt].span.start;
        if !self.variables.contains_key(&id) || !is_direct || self.values.len() != target.index() {
            return Ok(());
        }
        self.values.push(Value::UNKNOWN);
        let found = self.value(value)?.decayed();
        let variable = &self.variables[&id];
        let is_repeatable = variable.types_declared == (self.aliases.len(), self.definitions);
        if variable.block == self.block && variable.has_value && is_repeatable {
            self.redeclare(id, tree[target].span.start)?;
        }
        let target = self.mention(id, target).shape;
        self.values.push(Value::UNKNOWN);
        self.convert(found, target, FlowKind::Assign)
    }

    /// Walks the variable's declaration again, for slots of its own.
    fn redeclare(&mut self, id: DeclaratorId, name: u32) -> Collected<()> {
        let start = self.mark(name);
        self.objects[id.index()].shape = self.lone_declarator(id)?.shape;
        self.model.lists[self.variables[&id].list].commas.push(name);
        self.name_slots(start.slots, name);
        self.model.slots[start.slots as usize..].iter_mut().for_each(|slot| slot.comma = name);
        self.model.uses[start.uses as usize..].iter_mut().for_each(|used| used.comma = name);
        Ok(())
    }
}
