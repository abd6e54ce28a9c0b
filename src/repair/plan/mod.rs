//! Turns a solution into changes to the preprocessed tokens: qualifiers, clones and split declarations.

mod split;

use std::ops::Range;

use super::model::{FlowKind, Model, NONE, Part, Slot, Spelling};
use super::outcome::{Limit, Stop, Why};
use super::preprocess::Stream;
use super::solve::{Contents, Instance, Solution};
use super::token::{Space, Sym, Symbols};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Side {
    Before,
    Instead,
    After,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Piece {
    /// A copy of the token with this index.
    Copy(u32),
    New(Sym),
}

#[derive(Clone)]
pub struct Change {
    pub token: u32,
    pub side: Side,
    pub pieces: Vec<Piece>,
    pub reason: String,
    /// The comma before the declarator that needs it, if it is a change to shared specifiers.
    comma: u32,
}

/// The changes, in order.
pub fn run(
    model: &Model,
    solution: &Solution,
    stream: &Stream,
    symbols: &mut Symbols,
) -> Result<Vec<Change>, Stop> {
    let mutable = slots_that_stay_mutable(model);
    let mut planner =
        Planner { model, solution, stream, symbols, mutable, variants: Vec::new(), copied: 0, serial: 1 };
    planner.variants = (0..model.units.len()).map(|unit| planner.name_variants(unit)).collect();
    let mut changes = Vec::new();
    for (part, contents) in model.parts.iter().zip(&solution.contents) {
        planner.part(part, contents, &mut changes)?;
    }
    Ok(changes)
}

/// The tokens of a range with the changes made, which must be in order and inside it.
pub fn apply<'a>(tokens: Range<u32>, changes: impl IntoIterator<Item = &'a Change>) -> Vec<Piece> {
    let (mut pieces, mut next) = (Vec::new(), tokens.start);
    for change in changes {
        pieces.extend((next..change.token + u32::from(change.side == Side::After)).map(Piece::Copy));
        pieces.extend(&change.pieces);
        next = next.max(change.token + u32::from(change.side != Side::Before));
    }
    pieces.extend((next..tokens.end).map(Piece::Copy));
    pieces
}

impl Piece {
    pub fn sym(self, stream: &Stream) -> Sym {
        match self {
            Self::Copy(token) => stream.tokens[token as usize].sym,
            Self::New(sym) => sym,
        }
    }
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
    stream: &'a Stream,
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
            let known = self.symbols.count();
            if names.iter().all(|&name| self.renamed(name, &suffix).index() >= known) {
                return suffix;
            }
            self.serial += 1;
            suffix = format!("_{stem}{}", self.serial);
        }
    }

    fn name(&self, token: u32) -> String {
        self.symbols.display(self.stream.tokens[token as usize].sym)
    }

    fn renamed(&mut self, token: u32, suffix: &str) -> Sym {
        let text = [self.symbols.text(self.stream.tokens[token as usize].sym), suffix.as_bytes()].concat();
        self.symbols.intern(&text).0
    }

    fn words(&mut self, text: &str) -> Vec<Piece> {
        text.split(' ').map(|word| Piece::New(self.symbols.intern(word.as_bytes()).0)).collect()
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

    fn clone_part(&mut self, part: &Part, mut changes: Vec<Change>, index: usize) -> Result<Change, Stop> {
        let tokens = part.start.token..part.end.token;
        if part.has_state || self.stream.has_guess_in(&tokens) {
            return Err(Why::Uneditable.at(tokens.start));
        }
        let pragmas =
            &self.stream.pragmas[self.stream.pragmas.partition_point(|&(token, _)| token <= tokens.start)..];
        let mut all = Vec::new();
        for &(token, literal) in pragmas.iter().take_while(|&&(token, _)| token < tokens.end) {
            let mut pieces = self.words("_Pragma ( )");
            pieces.insert(2, Piece::New(literal));
            all.push(change(token, Side::Before, pieces, String::new()));
        }
        all.append(&mut changes);
        let pieces = self.copy(tokens.clone(), &in_order(all))?;
        let name = self.name(part.names[part.names.len() - 1]);
        let suffix = &self.variants[part.unit as usize].suffixes[index];
        let reason = format!(
            "`{name}` is used with more than one address space, so it gains a copy, `{name}{suffix}`"
        );
        Ok(change(tokens.end - 1, Side::After, pieces, reason))
    }

    fn copy(&mut self, tokens: Range<u32>, changes: &[Change]) -> Result<Vec<Piece>, Stop> {
        let pieces = apply(tokens, changes);
        self.copied += pieces.len();
        Limit::Expansion.check(self.copied).map(|()| pieces)
    }

    /// What one instance needs changed in one part.
    fn instance(&mut self, part: &Part, contents: &Contents, index: usize) -> Result<Vec<Change>, Stop> {
        let (model, unit) = (self.model, part.unit as usize);
        let instance = &self.solution.instances[unit][index];
        let mut changes = Vec::new();
        if part.may_inline
            && self.solution.changed_interface(unit, instance).any(|slot| !model.slot(slot).is_parameter)
        {
            let pieces = self.words("__attribute__ ( ( always_inline ) )");
            let reason = format!(
                "`{}` is inlined, or Clspv may crash on the pointers it hands on",
                self.name(part.names[0])
            );
            changes.push(change(part.start.token, Side::Before, pieces, reason));
        }
        for &slot in &contents.slots {
            changes.extend(self.qualifier(instance, slot)?);
        }
        for &use_index in &contents.uses {
            let used = &model.uses[use_index as usize];
            let renaming = self.name_variant(used.token, used.unit as usize, instance.target(use_index));
            changes.extend(renaming.map(|change| Change { comma: used.comma, ..change }));
        }
        for &name in &part.names {
            changes.extend(self.name_variant(name, unit, index));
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
        Some(change(token, Side::Instead, vec![Piece::New(self.renamed(token, suffix))], reason))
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
        let mut pieces = self.words(if is_short { space.short_keyword() } else { space.keyword() });
        if slot.declared == Space::Constant && !slot.is_const && !self.mutable[index as usize] {
            pieces.extend(self.words("const"));
        }
        let reason = format!("{} points to {} memory, {fault}", self.subject(slot), space.keyword());
        Ok(Some(Change { comma: slot.comma, ..change(token, side, pieces, reason) }))
    }

    fn subject(&self, slot: &Slot) -> String {
        match slot.name {
            NONE if slot.is_parameter => "a parameter".into(),
            NONE => "a cast".into(),
            name if self.stream.tokens[name as usize + 1].is(b'(') => {
                format!("the result of `{}`", self.name(name))
            }
            name => format!("`{}`", self.name(name)),
        }
    }
}

pub fn change(token: u32, side: Side, pieces: Vec<Piece>, reason: String) -> Change {
    Change { token, side, pieces, reason, comma: NONE }
}

fn in_order(changes: Vec<Change>) -> Vec<Change> {
    sorted_by(changes, |change| (0, change.token, change.side))
}

fn sorted_by(mut changes: Vec<Change>, key: fn(&Change) -> (u32, u32, Side)) -> Vec<Change> {
    changes.sort_by_key(key);
    changes
}
