//! Statements. Control flow does not matter to types, so only their declarations and expressions count.

use super::{Collected, Collector};
use crate::repair::rules::address_spaces::model::FlowKind;
use crate::repair::tree::{StmtId, StmtKind};

impl Collector<'_> {
    /// Goes round the loop for the last statement inside another, so that a chain of `else if` is not a depth.
    pub(super) fn statement(&mut self, mut id: StmtId) -> Collected<()> {
        let tree = self.tree;
        loop {
            self.walk_up_to(tree[id].span.start)?;
            match tree[id].kind {
                StmtKind::Block(list) => {
                    let outer = self.block.replace(id);
                    tree[list].iter().try_for_each(|&inner| self.statement(inner))?;
                    self.block = outer;
                }
                StmtKind::Declaration(declaration) => self.declaration(declaration)?,
                StmtKind::Expression(value) => self.reassignment(id, value)?,
                StmtKind::Return(Some(value)) => {
                    let found = self.value(value)?.decayed();
                    self.at = tree[id].span.end - 1;
                    self.convert(found, self.result, FlowKind::Assign)?;
                }
                StmtKind::If { then: first, otherwise: Some(last), .. }
                | StmtKind::For { first, body: last, .. } => {
                    self.statement(first)?;
                    id = last;
                    continue;
                }
                StmtKind::If { then: body, .. }
                | StmtKind::While { body, .. }
                | StmtKind::Do { body, .. } => {
                    self.statement(body)?;
                }
                StmtKind::Switch { body, .. } => {
                    self.open_switches += 1;
                    self.statement(body)?;
                    self.open_switches -= 1;
                }
                _ => {}
            }
            return self.walk_up_to(tree[id].span.end);
        }
    }
}
