//! Splits a declaration whose declarators, or whose successive values, need different qualifiers.

use std::ops::Range;

use super::{Change, Contents, Planner, Side, Stop, Why, apply, change, in_order, sorted_by};
use crate::repair::model::{DeclaratorList, NONE, Sharing};

impl Planner<'_> {
    /// Takes the changes of later declarators out of `changes`, and gives them declarations of their own.
    pub(super) fn split_lists(
        &mut self,
        contents: &Contents,
        changes: Vec<Change>,
    ) -> Result<Vec<Change>, Stop> {
        let (first, later) = changes.into_iter().partition(|change| change.comma == NONE);
        let mut changes = in_order(first);
        let later = sorted_by(later, |change| (change.comma, change.token, change.side));
        let mut added = Vec::new();
        for &list in &contents.lists {
            let list = &self.model.lists[list as usize];
            let mut previous = within(&changes, |change| change.token, list.specifiers.clone());
            let mut split_at = Vec::new();
            for &comma in &list.commas {
                let needed = within(&later, |change| change.comma, comma..comma + 1);
                if apply(list.specifiers.clone(), needed) != apply(list.specifiers.clone(), previous) {
                    added.push(self.split(list, comma, needed)?);
                    split_at.push(comma);
                    previous = needed;
                }
            }
            if let Sharing::Variable { mentions, shadows } = &list.sharing
                && !split_at.is_empty()
            {
                let suffixes = self.name_values(&list.commas, &split_at, *shadows)?;
                added
                    .extend(mentions.iter().filter_map(|&(name, value)| self.rename(name, &suffixes[value])));
            }
        }
        changes.append(&mut added);
        Ok(changes)
    }

    fn split(&mut self, list: &DeclaratorList, at: u32, needed: &[Change]) -> Result<Change, Stop> {
        let Range { start, end } = list.specifiers;
        if matches!(list.sharing, Sharing::ForHead) || self.stream.has_guess_in(&(start..end + 1)) {
            return Err(Why::Uneditable.at(at));
        }
        let specifiers = self.copy(start..end, needed)?;
        if let Sharing::Variable { .. } = list.sharing {
            let reason =
                format!("`{}` points to other memory from here on, so it is declared anew", self.name(at));
            return Ok(change(at, Side::Before, specifiers, reason));
        }
        let cause = needed.first().map_or("the names need different qualifiers", |change| &change.reason);
        let pieces = [self.words(";"), specifiers].concat();
        Ok(change(at, Side::Instead, pieces, format!("{cause}, so the declaration is split")))
    }

    /// What a variable adds to its name at first, and after each of its assignments.
    ///
    /// Text that we cannot see is not renamed, and would go on using the first value. If there may be any,
    /// the old name must mean nothing, so that the compiler rejects it.
    fn name_values(
        &mut self,
        assignments: &[u32],
        split_at: &[u32],
        shadows: bool,
    ) -> Result<Vec<String>, Stop> {
        let name = &assignments[..1];
        let mut suffixes = vec![match self.stream.may_lack_text() {
            true if shadows => return Err(Why::Uneditable.at(name[0])),
            true => self.free_suffix(name, "1"),
            false => String::new(),
        }];
        for (before, assignment) in assignments.iter().enumerate() {
            suffixes.push(match split_at.binary_search(assignment) {
                Ok(_) => self.free_suffix(name, &(before + 2).to_string()),
                Err(_) => suffixes[before].clone(),
            });
        }
        Ok(suffixes)
    }
}

fn within(sorted: &[Change], key: fn(&Change) -> u32, range: Range<u32>) -> &[Change] {
    let position = |bound| sorted.partition_point(|change| key(change) < bound);
    &sorted[position(range.start)..position(range.end)]
}
