//! Turns a solution into changes to the preprocessed tokens: qualifiers, clones and split declarations.

mod split;

use rustc_hash::FxHashMap;

use super::model::{FlowKind, Model, NONE, Part, Slot, Spelling};
use super::solve::{Contents, Instance, Solution};
use crate::repair::change::{Change, Original, Piece, Side, in_order, words};
use crate::repair::outcome::{Limit, Stop, Why};
use crate::repair::token::{Space, Symbols};
use crate::repair::tree::Tree;

/// Changes by the comma before the declarator that needs them, if they are to shared specifiers, or else by `NONE`.
type ByComma = FxHashMap<u32, Vec<Change>>;

/// The changes, in order.
pub fn run(
    model: &Model,
    solution: &Solution,
    tree: &Tree,
    symbols: &mut Symbols,
) -> Result<Vec<Change>, Stop> {
    let mutable = slots_that_stay_mutable(model);
    let mut planner =
        Planner { model, solution, tree, symbols, mutable, variants: Vec::new(), copied: 0, serial: 1 };
    planner.variants = (0..model.units.len()).map(|unit| planner.name_variants(unit)).collect();
    let mut changes = Vec::new();
    for (part, contents) in model.parts.iter().zip(&solution.contents) {
        planner.part(part, contents, &mut changes)?;
    }
    Ok(changes)
}

/// `__constant` memory is read-only, so a pointer that leaves it gains `const`, unless it is written through
/// here or further on.
fn slots_that_stay_mutable(model: &Model) -> Vec<bool> {
    let mut sources = vec![Vec::new(); model.slots.len()];
    let uses = model.uses.iter().flat_map(|used| used.pairs()).map(|(from, to)| (from, to, FlowKind::Exact));
    for (from, to, kind) in model.flows.iter().map(|flow| (flow.from, flow.to, flow.kind)).chain(uses) {
        if !matches!(kind, FlowKind::Cast | FlowKind::Compare) {
            sources[to as usize].push(from as usize);
        }
        if matches!(kind, FlowKind::Exact | FlowKind::Choice) {
            sources[from as usize].push(to as usize);
        }
    }
    let mut mutable: Vec<bool> =
        model.slots.iter().map(|slot| slot.is_written || slot.stays_mutable).collect();
    let mut waiting: Vec<usize> = (0..mutable.len()).filter(|&slot| mutable[slot]).collect();
    while let Some(slot) = waiting.pop() {
        waiting
            .extend(sources[slot].iter().filter(|&&source| !std::mem::replace(&mut mutable[source], true)));
    }
    mutable
}

/// How the instances of one unit appear in the text.
struct Variants {
    /// The one that is edited where it stands. The others are clones.
    in_place: usize,
    /// What each adds to the unit's names.
    suffixes: Vec<String>,
}

struct Planner<'a> {
    model: &'a Model,
    solution: &'a Solution<'a>,
    tree: &'a Tree<'a>,
    symbols: &'a mut Symbols,
    mutable: Vec<bool>,
    /// By unit.
    variants: Vec<Variants>,
    copied: usize,
    /// The last number given to a name that was taken. One count for all keeps the search for names linear.
    serial: u32,
}

impl Planner<'_> {
    fn name_variants(&mut self, unit: usize) -> Variants {
        let solution = self.solution;
        let instances = &solution.instances[unit];
        let new_space = |instance| {
            solution.changed_interface(unit, instance).next().map(|slot| solution.space(instance, slot))
        };
        let as_declared = instances.iter().position(|instance| new_space(instance).is_none());
        // Another program must not reach a changed function by its old name.
        let keeps_name = as_declared.or((!self.model.units[unit].is_exported).then_some(0));
        let names = solution.first_part(unit).map_or(&[][..], |part| &part.names);
        let mut suffixes = Vec::new();
        for (index, instance) in instances.iter().enumerate() {
            let stem = new_space(instance).map_or("copy", Space::short_keyword);
            suffixes.push(if keeps_name == Some(index) {
                String::new()
            } else {
                self.free_suffix(names, stem)
            });
        }
        Variants { in_place: as_declared.unwrap_or(0), suffixes }
    }

    /// One that gives each of the names a spelling that occurs nowhere yet.
    fn free_suffix(&mut self, names: &[u32], stem: &str) -> String {
        let mut suffix = format!("_{stem}");
        loop {
            let spellings: Vec<_> = names.iter().map(|&name| self.with_suffix(name, &suffix)).collect();
            if spellings.iter().all(|spelling| self.symbols.find(spelling).is_none()) {
                for spelling in spellings {
                    self.symbols.invent(&spelling);
                }
                return suffix;
            }
            self.serial += 1;
            suffix = format!("_{stem}{}", self.serial);
        }
    }

    fn name(&self, token: u32) -> String {
        self.symbols.display(self.tree.tokens[token as usize].sym)
    }

    fn with_suffix(&self, token: u32, suffix: &str) -> Vec<u8> {
        [self.symbols.text(self.tree.tokens[token as usize].sym), suffix.as_bytes()].concat()
    }

    /// `changes` ends with those of the parts inside this one, which its clones need too.
    fn part(&mut self, part: &Part, contents: &Contents, changes: &mut Vec<Change>) -> Result<(), Stop> {
        let unit = part.unit as usize;
        let inner = changes.split_off(changes.partition_point(|change| change.token < part.start.token));
        let in_place = self.variants[unit].in_place;
        let mut own = self.instance(part, contents, in_place)?;
        for index in (0..self.solution.instances[unit].len()).filter(|&index| index != in_place) {
            let mut needed = self.instance(part, contents, index)?;
            needed.extend(inner.iter().cloned());
            own.push(self.clone_part(part, needed, index)?);
        }
        own.extend(inner);
        changes.extend(in_order(own));
        Ok(())
    }

    fn clone_part(&mut self, part: &Part, changes: Vec<Change>, index: usize) -> Result<Change, Stop> {
        let tokens = part.start.token..part.end.token;
        if part.has_state {
            return Err(Why::Uneditable.at(tokens.start));
        }
        let name = self.name(part.names[part.names.len() - 1]);
        let suffix = &self.variants[part.unit as usize].suffixes[index];
        let reason = format!(
            "`{name}` is used with more than one address space, so it gains a copy, `{name}{suffix}`"
        );
        let copy = Change::copy(
            Original { tokens, changes: in_order(changes) },
            self.tree.pragmas,
            self.symbols,
            reason,
        );
        self.count_copied(&copy.pieces).map(|()| copy)
    }

    fn count_copied(&mut self, pieces: &[Piece]) -> Result<(), Stop> {
        self.copied += pieces.len();
        Limit::Expansion.check(self.copied)
    }

    /// What one instance needs changed in one part.
    fn instance(&mut self, part: &Part, contents: &Contents, index: usize) -> Result<Vec<Change>, Stop> {
        let (model, unit) = (self.model, part.unit as usize);
        let instance = &self.solution.instances[unit][index];
        let mut changes = ByComma::default();
        let mut add = |comma, change: Option<Change>| changes.entry(comma).or_default().extend(change);
        if part.may_inline
            && self.solution.changed_interface(unit, instance).any(|slot| !model.slot(slot).is_parameter)
        {
            let pieces = words(self.symbols, "__attribute__ ( ( always_inline ) )");
            let reason = format!(
                "`{}` is inlined, or Clspv may crash on the pointers it hands on",
                self.name(part.names[0])
            );
            add(NONE, Some(Change::new(part.start.token, Side::Before, pieces, reason)));
        }
        for &slot in &contents.slots {
            add(model.slot(slot).comma, self.qualifier(instance, slot)?);
        }
        for &use_index in &contents.uses {
            let used = &model.uses[use_index as usize];
            let renaming = self.name_variant(used.token, used.unit as usize, instance.target(use_index));
            add(used.comma, renaming);
        }
        for &name in &part.names {
            add(NONE, self.name_variant(name, unit, index));
        }
        self.split_lists(contents, changes)
    }

    fn name_variant(&mut self, token: u32, unit: usize, instance: usize) -> Option<Change> {
        self.rename(token, &self.variants[unit].suffixes[instance].clone())
    }

    fn rename(&mut self, token: u32, suffix: &str) -> Option<Change> {
        if suffix.is_empty() {
            return None;
        }
        let name = self.name(token);
        let reason = format!("`{name}{suffix}` is `{name}` for the address spaces used here");
        let (renamed, _) = self.symbols.intern(&self.with_suffix(token, suffix));
        Some(Change::new(token, Side::Instead, vec![Piece::New(renamed)], reason))
    }

    fn qualifier(&mut self, instance: &Instance, index: u32) -> Result<Option<Change>, Stop> {
        let (slot, space) = (self.model.slot(index), self.solution.space(instance, index));
        if space == slot.declared {
            return Ok(None);
        }
        if space == Space::Constant && slot.is_written {
            let token = if slot.name == NONE { slot.token() } else { slot.name };
            return Err(Why::WritesConstant.at(if token == NONE { 0 } else { token }));
        }
        let (token, side, fault) = match slot.spelling {
            Spelling::Keyword(token) => (token, Side::Instead, format!("not {}", slot.declared.keyword())),
            Spelling::Absent(token) => (token, Side::Before, "but has no qualifier".into()),
            Spelling::Elsewhere => return Ok(None),
        };
        let is_short = side == Side::Instead && !self.name(token).starts_with('_');
        let mut pieces = words(self.symbols, if is_short { space.short_keyword() } else { space.keyword() });
        if slot.declared == Space::Constant && !slot.is_const && !self.mutable[index as usize] {
            pieces.extend(words(self.symbols, "const"));
        }
        let reason = format!("{} points to {} memory, {fault}", self.subject(slot), space.keyword());
        Ok(Some(Change::new(token, side, pieces, reason)))
    }

    fn subject(&self, slot: &Slot) -> String {
        match slot.name {
            NONE if slot.is_parameter => "a parameter".into(),
            NONE => "a cast".into(),
            name if self.tree.tokens[name as usize + 1].is(b'(') => {
                format!("the result of `{}`", self.name(name))
            }
            name => format!("`{}`", self.name(name)),
        }
    }
}
