//! Finds the space of every slot, in every variant of every unit.
//!
//! Flows join slots into classes. Going from callees to callers, each use learns which of its copies belong
//! together, as in Hindley-Milner inference. Going back from the kernels, each distinct way in which a unit is
//! used becomes an instance of it.

use super::model::{Flow, FlowKind, Mark, Model, NONE, PROGRAM, Part, Role, Use};
use crate::repair::outcome::{Limit, Stop, Why};
use crate::repair::token::Space;

/// Each round follows `__constant` memory through one more helper that takes generic pointers.
const MAX_ROUNDS: usize = 64;
const MAX_INSTANCES: usize = 256;

/// What a part owns, by index in the model.
#[derive(Clone, Default)]
pub struct Contents {
    pub slots: Vec<u32>,
    pub flows: Vec<u32>,
    pub uses: Vec<u32>,
    pub lists: Vec<u32>,
}

pub struct Instance {
    /// The spaces that its users give to the classes of its interface, sorted.
    binding: Vec<(u32, Space)>,
    /// For each use in the unit, in order, which instance of the used unit it needs.
    targets: Vec<(u32, usize)>,
}

impl Instance {
    pub fn target(&self, used: u32) -> usize {
        self.targets.binary_search_by_key(&used, |&(used, _)| used).map_or(0, |at| self.targets[at].1)
    }
}

#[derive(Clone)]
struct OpenCall {
    caller: usize,
    instance: usize,
    /// In the caller's targets.
    position: usize,
    binding: Vec<(u32, Space)>,
}

#[derive(Clone, Copy)]
struct Class {
    parent: u32,
    fixed: Option<Space>,
    /// It has one space for the whole program, whatever the instance.
    is_shared: bool,
    /// Whose declared space it takes if nothing else decides: least is best.
    origin: (Evidence, u32),
    /// Its slots are not all declared alike, so some will change.
    has_mismatch: bool,
    is_doubtful: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Evidence {
    Source,
    Target,
    Null,
}

pub struct Solution<'a> {
    model: &'a Model,
    classes: Vec<Class>,
    /// By part.
    pub contents: Vec<Contents>,
    /// By unit.
    pub instances: Vec<Vec<Instance>>,
    parts: Vec<Vec<usize>>,
    work: usize,
}

pub fn run(model: &Model) -> Result<Solution<'_>, Stop> {
    let mut parts = vec![Vec::new(); model.units.len()];
    for (index, part) in model.parts.iter().enumerate() {
        parts[part.unit as usize].push(index);
    }
    let contents = share_out(model);
    let mut solution =
        Solution { model, classes: Vec::new(), contents, instances: Vec::new(), parts, work: 0 };
    let order = solution.callees_first()?;
    // A flow to or from a generic pointer joins its ends only once it is seen to be wrong.
    let touches_generic =
        |flow: &Flow| [flow.from, flow.to].iter().any(|&end| model.slot(end).declared == Space::Generic);
    let mut joins: Vec<bool> =
        model.flows.iter().map(|flow| flow.kind == FlowKind::Exact || !touches_generic(flow)).collect();
    for _ in 0..MAX_ROUNDS {
        solution.classify(&joins, &order)?;
        solution.instantiate(&order)?;
        if !solution.join_wrong_flows(&mut joins) {
            return Ok(solution);
        }
    }
    Err(Why::Past(Limit::Pointers).at(0))
}

/// Gives each thing to the innermost part around it.
fn share_out(model: &Model) -> Vec<Contents> {
    let mut contents = vec![Contents::default(); model.parts.len()];
    type Field = (fn(&Mark) -> u32, fn(&mut Contents) -> &mut Vec<u32>);
    let fields: [Field; 4] = [
        (|mark| mark.slots, |contents| &mut contents.slots),
        (|mark| mark.flows, |contents| &mut contents.flows),
        (|mark| mark.uses, |contents| &mut contents.uses),
        (|mark| mark.lists, |contents| &mut contents.lists),
    ];
    for (position, list) in fields {
        let (mut unowned, mut seen) = (Vec::new(), 0);
        for (part, contents) in model.parts.iter().zip(&mut contents) {
            unowned.extend(seen..position(&part.end));
            seen = position(&part.end);
            *list(contents) =
                unowned.split_off(unowned.partition_point(|&index| index < position(&part.start)));
        }
    }
    contents
}

impl<'a> Solution<'a> {
    pub fn space(&self, instance: &Instance, slot: u32) -> Space {
        let root = self.classes[slot as usize].parent;
        let class = &self.classes[root as usize];
        let bound =
            instance.binding.binary_search_by_key(&root, |&(root, _)| root).map(|at| instance.binding[at].1);
        class.fixed.or(bound.ok()).unwrap_or(self.model.slot(class.origin.1).declared)
    }

    pub fn first_part(&self, unit: usize) -> Option<&'a Part> {
        self.parts[unit].first().map(|&part| &self.model.parts[part])
    }

    fn uses_in(&self, unit: usize) -> Vec<(u32, &'a Use)> {
        let uses = self.parts[unit].iter().flat_map(|&part| &self.contents[part].uses);
        uses.map(|&index| (index, &self.model.uses[index as usize])).collect()
    }

    fn callees_first(&self) -> Result<Vec<usize>, Stop> {
        let mut users = vec![0u32; self.model.units.len()];
        for used in &self.model.uses {
            users[used.unit as usize] += 1;
        }
        let mut order: Vec<usize> = (0..users.len()).filter(|&unit| users[unit] == 0).collect();
        let mut done = 0;
        while let Some(&unit) = order.get(done) {
            for (_, used) in self.uses_in(unit) {
                users[used.unit as usize] -= 1;
                order.extend((users[used.unit as usize] == 0).then_some(used.unit as usize));
            }
            done += 1;
        }
        // What is left is recursive, which OpenCL C forbids.
        if let Some(used) = self.model.uses.iter().find(|used| users[used.unit as usize] > 0) {
            return Err(Why::NotUnderstood.at(used.token));
        }
        order.reverse();
        Ok(order)
    }

    fn classify(&mut self, joins: &[bool], order: &[usize]) -> Result<(), Stop> {
        let model = self.model;
        let singles = model.slots.iter().zip(0..).map(|(slot, index)| Class {
            parent: index,
            fixed: (slot.role == Role::Fixed).then_some(slot.declared),
            is_shared: matches!(slot.role, Role::Fixed | Role::Ignored),
            origin: (if slot.role == Role::Null { Evidence::Null } else { Evidence::Source }, index),
            has_mismatch: false,
            is_doubtful: slot.is_doubtful,
        });
        self.classes = singles.collect();
        for &slot in self.parts[PROGRAM as usize].iter().flat_map(|&part| &self.contents[part].slots) {
            self.classes[slot as usize].is_shared = true;
        }
        let flows = || model.flows.iter().zip(joins).filter(|(_, joins)| **joins).map(|(flow, _)| flow);
        for flow in flows().filter(|flow| matches!(flow.kind, FlowKind::Assign | FlowKind::Cast)) {
            self.classes[flow.to as usize].origin.0 = Evidence::Target;
        }
        flows().try_for_each(|flow| self.join(flow.from, flow.to, flow.token))?;
        let mut first_copies = vec![NONE; model.slots.len()];
        for &unit in order {
            self.uses_in(unit).into_iter().try_for_each(|(_, used)| self.link(used, &mut first_copies))?;
        }
        for slot in 0..self.classes.len() {
            self.classes[slot].parent = self.root(slot as u32);
        }
        Ok(())
    }

    /// Joins a use's copies as the originals are joined. `first_copies` is scratch space, by class.
    fn link(&mut self, used: &Use, first_copies: &mut [u32]) -> Result<(), Stop> {
        for (original, copy) in used.pairs() {
            let root = self.root(original);
            let first = &mut first_copies[root as usize];
            if self.classes[root as usize].is_shared {
                self.join(root, copy, used.token)?;
            } else if (used.first_copy..copy).contains(first) {
                self.join(*first, copy, used.token)?;
            } else {
                *first = copy;
            }
        }
        Ok(())
    }

    fn root(&mut self, mut slot: u32) -> u32 {
        loop {
            let parent = self.classes[slot as usize].parent;
            if parent == slot {
                return slot;
            }
            self.classes[slot as usize].parent = self.classes[parent as usize].parent;
            slot = self.classes[slot as usize].parent;
        }
    }

    fn join(&mut self, a: u32, b: u32, token: u32) -> Result<(), Stop> {
        let (a, b) = (self.root(a), self.root(b));
        let (parent, child) = (a.min(b), a.max(b));
        let (kept, lost) = (self.classes[parent as usize], self.classes[child as usize]);
        let differ = self.model.slot(a).declared != self.model.slot(b).declared;
        let has_mismatch = kept.has_mismatch || lost.has_mismatch || differ;
        let is_doubtful = kept.is_doubtful || lost.is_doubtful;
        if has_mismatch && is_doubtful || kept.fixed.zip(lost.fixed).is_some_and(|(one, other)| one != other)
        {
            return Err(Why::MixedSpaces.at(token));
        }
        self.classes[child as usize].parent = parent;
        self.classes[parent as usize] = Class {
            parent,
            fixed: kept.fixed.or(lost.fixed),
            is_shared: kept.is_shared || lost.is_shared,
            origin: kept.origin.min(lost.origin),
            has_mismatch,
            is_doubtful,
        };
        Ok(())
    }

    fn instantiate(&mut self, order: &[usize]) -> Result<(), Stop> {
        self.instances = order.iter().map(|_| Vec::new()).collect();
        // Calls that pass a null pointer leave its space open, and wait for the instances that others need.
        let mut open_calls = vec![Vec::<OpenCall>::new(); order.len()];
        for &unit in order.iter().rev() {
            if let Some(declared) = self.exported_binding(unit) {
                self.instance_for(unit, declared)?;
            }
            for OpenCall { caller, instance, position, binding } in std::mem::take(&mut open_calls[unit]) {
                let suits =
                    |other: &Instance| binding.iter().all(|entry| other.binding.binary_search(entry).is_ok());
                let target = match self.instances[unit].iter().position(suits) {
                    Some(target) => target,
                    None => self.instance_for(unit, binding)?,
                };
                self.instances[caller][instance].targets[position].1 = target;
            }
            if self.instances[unit].is_empty() {
                self.instance_for(unit, Vec::new())?;
            }
            let uses = self.uses_in(unit);
            for index in 0..self.instances[unit].len() {
                for &(use_index, used) in &uses {
                    let user = &self.instances[unit][index];
                    let decided = used.pairs().filter(|&(_, copy)| !self.is_open(copy));
                    let binding =
                        self.binding(decided.map(|(original, copy)| (original, self.space(user, copy))));
                    let mut target = 0;
                    if used.pairs().any(|(_, copy)| self.is_open(copy)) {
                        let call =
                            OpenCall { caller: unit, instance: index, position: user.targets.len(), binding };
                        open_calls[used.unit as usize].push(call);
                    } else {
                        target = self.instance_for(used.unit as usize, binding)?;
                    }
                    self.instances[unit][index].targets.push((use_index, target));
                }
            }
        }
        Ok(())
    }

    /// Whether nothing but null pointers is in the slot's class.
    fn is_open(&self, slot: u32) -> bool {
        self.classes[self.classes[slot as usize].parent as usize].origin.0 == Evidence::Null
    }

    fn binding(&self, spaces: impl Iterator<Item = (u32, Space)>) -> Vec<(u32, Space)> {
        let mut binding = Vec::new();
        for (slot, space) in spaces {
            let root = self.classes[slot as usize].parent;
            if !self.classes[root as usize].is_shared
                && let Err(at) = binding.binary_search_by_key(&root, |&(root, _)| root)
            {
                binding.insert(at, (root, space));
            }
        }
        binding
    }

    /// An exported function is also kept as declared, if it is valid so.
    fn exported_binding(&self, unit: usize) -> Option<Vec<(u32, Space)>> {
        let declared =
            self.model.units[unit].interface.clone().map(|slot| (slot, self.model.slot(slot).declared));
        let binding = self.model.units[unit].is_exported.then(|| self.binding(declared))?;
        let instance = Instance { binding, targets: Vec::new() };
        let is_valid = self.changed_interface(unit, &instance).next().is_none();
        is_valid.then_some(instance.binding)
    }

    /// The slots of a unit's interface that are not as declared in this instance.
    pub fn changed_interface(&self, unit: usize, instance: &Instance) -> impl Iterator<Item = u32> {
        let slots = self.model.units[unit].interface.clone();
        slots.filter(move |&slot| self.space(instance, slot) != self.model.slot(slot).declared)
    }

    fn instance_for(&mut self, unit: usize, binding: Vec<(u32, Space)>) -> Result<usize, Stop> {
        let instances = &mut self.instances[unit];
        let known = instances.iter().position(|instance| instance.binding == binding);
        self.work += binding.len() * instances.len();
        if known.is_none() {
            let owned = self.parts[unit].iter().map(|&part| &self.contents[part]);
            self.work += owned.map(|contents| contents.slots.len() + contents.flows.len()).sum::<usize>();
            instances.push(Instance { binding, targets: Vec::new() });
        }
        Limit::Expansion.check(if instances.len() > MAX_INSTANCES { usize::MAX } else { self.work })?;
        Ok(known.unwrap_or(instances.len() - 1))
    }

    /// Returns whether there were any.
    fn join_wrong_flows(&self, joins: &mut [bool]) -> bool {
        let mut found = false;
        // What these classes flow into will be wrong in the next round, so it is joined in this one.
        let mut turns_constant = vec![false; self.classes.len()];
        for (part, contents) in self.model.parts.iter().zip(&self.contents) {
            for &index in &contents.flows {
                let Flow { from, to, kind, .. } = self.model.flows[index as usize];
                let is_wrong = |instance| !kind.allows(self.space(instance, from), self.space(instance, to));
                let instances = &self.instances[part.unit as usize];
                let [source, target] = [from, to].map(|slot| self.classes[slot as usize].parent as usize);
                if !joins[index as usize] && (turns_constant[source] || instances.iter().any(is_wrong)) {
                    (joins[index as usize], found) = (true, true);
                    turns_constant[target] |= turns_constant[source]
                        || instances.iter().any(|instance| self.space(instance, from) == Space::Constant);
                }
            }
        }
        found
    }
}
