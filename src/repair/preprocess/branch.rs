//! Conditional directives. Which branch is taken is only ever a belief, so each is noted for the guards.

use std::hash::{Hash, Hasher};

use super::state::{Group, Preprocessor, Question};
use super::stream::{Branch, Role};
use crate::repair::facts::Condition;
use crate::repair::outcome::{Stop, Why};
use crate::repair::token::{Sym, Token};

#[derive(Clone, Copy, Hash)]
pub enum Test {
    Expression,
    Defined(bool),
    Always,
}

impl Preprocessor<'_, '_> {
    pub(super) fn is_live(&self) -> bool {
        self.groups.last().is_none_or(|group| group.live)
    }

    pub(super) fn open_group(&mut self, at: u32, test: Test, operands: &[Token]) -> Result<Role, Stop> {
        self.groups.push(Group { at, live: false, finished: !self.is_live(), last_branch: None });
        self.branch(at, test, operands)
    }

    pub(super) fn branch(&mut self, at: u32, test: Test, operands: &[Token]) -> Result<Role, Stop> {
        let mut group = self.groups.pop().ok_or(Why::NotUnderstood.at(at))?;
        self.question = Question::default();
        test.hash(&mut self.question.hasher);
        self.hash_tokens(operands);
        let mut condition = Condition { as_written: self.question.hasher.finish(), as_expanded: None };
        group.live = !group.finished && self.decide(at, test, operands, &mut condition)?;
        // The guards of the branches before it would change its line, and no `#line` can stand between.
        if self.question.uses_line && group.last_branch.is_some() {
            return Err(Why::Uneditable.at(at));
        }
        group.finished |= group.live;
        let condition = (!matches!(test, Test::Always)).then_some(condition);
        let index = self.add_branch(Branch { condition, is_taken: group.live, previous: group.last_branch });
        self.groups.push(Group { last_branch: Some(index), ..group });
        Ok(Role::Branch(index))
    }

    pub(super) fn close_group(&mut self, at: u32) -> Result<Role, Stop> {
        let group = self.groups.pop().ok_or(Why::NotUnderstood.at(at))?;
        let previous = group.last_branch.filter(|&last| self.stream.branches[last].condition.is_some());
        let otherwise = previous.map(|_| Branch { condition: None, is_taken: !group.finished, previous });
        Ok(Role::End { missing_else: otherwise.map(|branch| self.add_branch(branch)) })
    }

    fn add_branch(&mut self, branch: Branch) -> usize {
        self.stream.branches.push(branch);
        self.stream.branches.len() - 1
    }

    fn decide(
        &mut self,
        at: u32,
        test: Test,
        operands: &[Token],
        condition: &mut Condition,
    ) -> Result<bool, Stop> {
        let belief = match (test, operands.first()) {
            (Test::Always, _) => return Ok(true),
            (_, None) => return Err(Why::NotUnderstood.at(at)),
            (Test::Defined(wanted), Some(name)) => self.is_defined(name.sym) == wanted,
            (Test::Expression, _) => self.evaluate(at, operands)?,
        };
        condition.as_expanded = Some(self.question.hasher.finish());
        self.stream.depends_on_driver |= self.question.depends_on_driver;
        Ok(self.facts.verdict(*condition, self.question.depends_on_driver).unwrap_or(belief))
    }

    /// Also notes whether the answer is the source's or only a belief.
    pub(super) fn is_defined(&mut self, sym: Sym) -> bool {
        self.stream.tested.insert(sym);
        let has_unseen_include = self.stream.unseen_include.is_some();
        let name = self.name(sym);
        let (is_known, is_defined) =
            (name.settled && !has_unseen_include, name.definition.is_some() || name.believed.is_some());
        self.question.depends_on_driver |= !is_known;
        (is_known, is_defined).hash(&mut self.question.hasher);
        is_defined
    }

    pub(super) fn hash_tokens(&mut self, tokens: &[Token]) {
        tokens.iter().for_each(|token| self.symbols.text(token.sym).hash(&mut self.question.hasher));
    }
}
