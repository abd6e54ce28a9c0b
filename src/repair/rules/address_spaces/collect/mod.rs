//! Walks the tree, and notes in a [`Model`] where address spaces are written and how they must agree.

mod declaration;
mod expression;
mod flow;
mod function;
mod record;
mod reuse;
mod shape;
mod statement;
mod units;
mod written_type;

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::model::{Mark, Model, NONE, PROGRAM, Part, Role, Slot, Spelling, Unit};
use crate::repair::outcome::{Limit, Stop};
use crate::repair::token::Space;
use crate::repair::tree::{DeclaratorId, ExprKind, FunctionId, Item, Meaning, StmtId, StmtKind, Tree};
use shape::{Alias, Shape, Shapes, Value};

type Collected<T> = Result<T, Stop>;

struct Collector<'a> {
    tree: &'a Tree<'a>,
    may_split_variables: bool,
    /// The token that a new flow is blamed on.
    at: u32,
    model: Model,
    shapes: Shapes,
    /// By declarator: each variable, parameter and member.
    objects: Vec<Value>,
    /// By expression, as far as they have been walked.
    values: Vec<Value>,
    /// The `({ ... })` that have not been reached, last first.
    inner_blocks: Vec<StmtId>,
    aliases: FxHashMap<DeclaratorId, Alias>,
    records: Vec<Record>,
    functions: FxHashMap<FunctionId, Function>,
    variables: FxHashMap<DeclaratorId, Variable>,
    block: Option<StmtId>,
    open_switches: u32,
    /// Counts the tags and enums defined so far: a clone must not define one again.
    definitions: u32,
    /// Of the function being walked.
    result: Shape,
    has_state: bool,
    /// Pointers cast to integers, and the spaces that integers are cast to.
    made_integers: Vec<u32>,
    made_from_integers: [bool; Space::ALL.len()],
    /// Steps taken in comparing and copying shapes.
    work: usize,
}

/// A function, as its latest declaration has it.
#[derive(Clone)]
struct Function {
    unit: u32,
    declarator: DeclaratorId,
    slots: Range<u32>,
    result: Shape,
    is_pinned: bool,
}

/// A struct or union, as far as it has been walked.
#[derive(Default)]
struct Record {
    /// `None` if all uses share its slots.
    unit: Option<u32>,
    slots: Range<u32>,
    is_complete: bool,
    /// It was named before its definition ended, when there were no slots to copy.
    is_used_early: bool,
    holds_pointers: bool,
    is_pinned: bool,
}

impl Record {
    fn can_be_cloned(&self, declaration_slots: &Range<u32>) -> bool {
        !self.is_used_early && self.slots == *declaration_slots
    }
}

/// A local pointer that may be split.
struct Variable {
    /// The index of its entry in the model's lists.
    list: usize,
    /// `None` once its address has been taken.
    block: Option<StmtId>,
    has_value: bool,
    /// While no types are declared, its declaration means the same if it is repeated.
    types_declared: (usize, u32),
}

/// Whether a pointer that is assigned again may become two variables.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Variables {
    KeepWhole,
    MaySplit,
}

pub fn run(tree: &Tree, variables: Variables) -> Collected<Model> {
    let nodes = &tree.nodes;
    let slots = Space::ALL.map(|space| Slot::new(space, Role::Fixed, Spelling::Elsewhere)).to_vec();
    let has_goto = || nodes.stmts.iter().any(|(_, stmt)| matches!(stmt.kind, StmtKind::Goto));
    let inner_blocks = nodes.exprs.iter().filter_map(|(_, expr)| match expr.kind {
        ExprKind::Block(block) => Some(block),
        _ => None,
    });
    let mut inner_blocks: Vec<_> = inner_blocks.collect();
    tiny_sort::stable::sort_by_key(&mut inner_blocks, |&block| std::cmp::Reverse(tree[block].span.start));
    let mut collector = Collector {
        tree,
        may_split_variables: variables == Variables::MaySplit && !has_goto(),
        at: 0,
        model: Model { slots, units: vec![Unit::default()], ..Model::default() },
        shapes: Shapes::default(),
        objects: vec![Value::UNKNOWN; nodes.declarators.len()],
        values: Vec::with_capacity(nodes.exprs.len()),
        inner_blocks,
        aliases: FxHashMap::default(),
        records: nodes.records.iter().map(|_| Record::default()).collect(),
        functions: FxHashMap::default(),
        variables: FxHashMap::default(),
        block: None,
        open_switches: 0,
        definitions: 0,
        result: Shape::Unknown,
        has_state: false,
        made_integers: Vec::new(),
        made_from_integers: Default::default(),
        work: 0,
    };
    collector.program()?;
    Ok(collector.model)
}

impl Collector<'_> {
    fn program(&mut self) -> Collected<()> {
        for item in &self.tree.items {
            match item {
                Item::Declaration(declaration) => self.declaration(*declaration)?,
                Item::Skipped { mentions } => mentions.iter().try_for_each(|&named| self.pin_named(named))?,
            }
        }
        self.finish_functions()?;
        self.pin_laundered_pointers();
        let end = self.mark(self.tree.tokens.len() as u32 - 1);
        self.model.parts.push(Part { unit: PROGRAM, end, ..Part::default() });
        Ok(())
    }

    /// A declaration that is not understood may use it in any way.
    fn pin_named(&mut self, meaning: Meaning) -> Collected<()> {
        match meaning {
            Meaning::Typedef(alias) if let Some(&Alias { qualified, .. }) = self.aliases.get(&alias) => {
                self.pin_place(qualified);
                self.pin(qualified.shape)
            }
            Meaning::Function(id) if let Some(function) = self.functions.get_mut(&id) => {
                function.is_pinned = true;
                Ok(())
            }
            Meaning::Tag(id) => self.pin(Shape::Record { id, first: NONE }),
            _ => Ok(()),
        }
    }

    fn mark(&self, token: u32) -> Mark {
        let Model { slots, flows, uses, lists, .. } = &self.model;
        let [slots, flows, uses, lists] =
            [slots.len(), flows.len(), uses.len(), lists.len()].map(|count| count as u32);
        Mark { token, slots, flows, uses, lists }
    }

    fn slot_count(&self) -> u32 {
        self.model.slots.len() as u32
    }

    fn spend(&mut self, work: usize) -> Collected<()> {
        self.work += work;
        Limit::Pointers.check(self.work)
    }
}
