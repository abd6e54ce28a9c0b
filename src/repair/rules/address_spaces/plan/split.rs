//! Splits a declaration whose declarators, or whose successive values, need different qualifiers.

use std::mem;
use std::ops::Range;

use super::{ByComma, Contents, Planner, Stop, Why};
use crate::repair::change::{Change, Side, apply, in_order, words};
use crate::repair::rules::address_spaces::model::{DeclaratorList, NONE, Sharing};

impl Planner<'_> {
    /// Takes the changes of later declarators out of `changes`, and gives them declarations of their own.
    pub(super) fn split_lists(
        &mut self,
        contents: &Contents,
        mut later: ByComma,
    ) -> Result<Vec<Change>, Stop> {
        let mut changes = in_order(later.remove(&NONE).unwrap_or_default());
        later.values_mut().for_each(|changes| *changes = in_order(mem::take(changes)));
        let mut added = Vec::new();
        for &list in &contents.lists {
            let list = &self.model.lists[list as usize];
            let mut previous = within(&changes, list.specifiers.clone());
            let mut split_at = Vec::new();
            for &comma in &list.commas {
                let needed = later.get(&comma).map_or(&[][..], Vec::as_slice);
                if apply(list.specifiers.clone(), needed) != apply(list.specifiers.clone(), previous) {
                    added.push(self.split(list, comma, needed)?);
                    split_at.push(comma);
                    previous = needed;
                }
            }
            if let Sharing::Variable { mentions, shadows } = &list.sharing
                && !split_at.is_empty()
            {
                let suffixes = self.name_values(&list.commas, &split_at);
                added.extend(shadows.then(|| self.hide_outer_name(list)));
                added
                    .extend(mentions.iter().filter_map(|&(name, value)| self.rename(name, &suffixes[value])));
            }
        }
        added.append(&mut changes);
        Ok(added)
    }

    fn split(&mut self, list: &DeclaratorList, at: u32, needed: &[Change]) -> Result<Change, Stop> {
        let Range { start, end } = list.specifiers;
        if matches!(list.sharing, Sharing::ForHead) {
            return Err(Why::Uneditable.at(at));
        }
        let specifiers = apply(start..end, needed);
        self.count_copied(&specifiers)?;
        if let Sharing::Variable { .. } = list.sharing {
            let reason =
                format!("`{}` points to other memory from here on, so it is declared anew", self.name(at));
            return Ok(Change::new(at, Side::Before, specifiers, reason));
        }
        let cause = needed.first().map_or("the names need different qualifiers", |change| &change.reason);
        let pieces = [words(self.symbols, ";"), specifiers].concat();
        Ok(Change::new(at, Side::Instead, pieces, format!("{cause}, so the declaration is split")))
    }

    /// What a variable adds to its name at first, and after each of its assignments.
    ///
    /// A macro of the driver's, or a file that we have not seen, may name the variable and would not be renamed. So
    /// not even the first value keeps the old name, and the compiler rejects such text.
    fn name_values(&mut self, assignments: &[u32], split_at: &[u32]) -> Vec<String> {
        let name = &assignments[..1];
        let mut suffixes = vec![self.free_suffix(name, "1")];
        for (before, assignment) in assignments.iter().enumerate() {
            suffixes.push(match split_at.binary_search(assignment) {
                Ok(_) => self.free_suffix(name, &(before + 2).to_string()),
                Err(_) => suffixes[before].clone(),
            });
        }
        suffixes
    }

    /// Keeps such text from reaching another thing of that name, which the variable used to hide.
    fn hide_outer_name(&mut self, list: &DeclaratorList) -> Change {
        let name = self.name(list.commas[0]);
        let reason = format!("the outer `{name}` stays hidden");
        Change::new(
            list.specifiers.start,
            Side::Before,
            words(self.symbols, &format!("typedef void {name} ;")),
            reason,
        )
    }
}

fn within(sorted: &[Change], range: Range<u32>) -> &[Change] {
    let position = |bound| sorted.partition_point(|change| change.token < bound);
    &sorted[position(range.start)..position(range.end)]
}
