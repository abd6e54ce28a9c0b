//! Splits a declaration whose declarators, or whose successive values, need different qualifiers.

use std::ops::Range;

use super::super::model::{DeclaratorList, NONE, Sharing};
use super::{Change, Contents, Planner, Side, Stop, Why, apply, change, in_order, sorted_by};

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
        let mut splits = Vec::new();
        for &list in &contents.lists {
            let DeclaratorList { specifiers, commas, sharing } = &self.model.lists[list as usize];
            let mut previous = within(&changes, |change| change.token, specifiers.clone());
            // What a variable adds to its name after each assignment.
            let mut suffixes = vec![String::new()];
            for &comma in commas {
                let needed = within(&later, |change| change.comma, comma..comma + 1);
                let mut suffix = suffixes[suffixes.len() - 1].clone();
                if apply(specifiers.clone(), needed) != apply(specifiers.clone(), previous) {
                    splits.push(self.split(sharing, comma, specifiers.clone(), needed)?);
                    previous = needed;
                    if let Sharing::Variable(_) = sharing {
                        suffix = self.free_suffix(&[comma], &(suffixes.len() + 1).to_string());
                    }
                }
                suffixes.push(suffix);
            }
            if let Sharing::Variable(mentions) = sharing {
                splits.extend(
                    mentions.iter().filter_map(|&(token, value)| self.rename(token, &suffixes[value])),
                );
            }
        }
        changes.append(&mut splits);
        Ok(changes)
    }

    fn split(
        &mut self,
        sharing: &Sharing,
        at: u32,
        specifiers: Range<u32>,
        needed: &[Change],
    ) -> Result<Change, Stop> {
        let specifiers = self.copy(specifiers, needed)?;
        match sharing {
            Sharing::ForHead => Err(Why::Uneditable.at(at)),
            Sharing::Declarators => {
                let cause =
                    needed.first().map_or("the names need different qualifiers", |change| &change.reason);
                let pieces = [self.words(";"), specifiers].concat();
                Ok(change(at, Side::Instead, pieces, format!("{cause}, so the declaration is split")))
            }
            Sharing::Variable(_) => {
                let reason = format!(
                    "`{}` points to other memory from here on, so it is declared anew",
                    self.name(at)
                );
                Ok(change(at, Side::Before, specifiers, reason))
            }
        }
    }
}

fn within(sorted: &[Change], key: fn(&Change) -> u32, range: Range<u32>) -> &[Change] {
    let position = |bound| sorted.partition_point(|change| key(change) < bound);
    &sorted[position(range.start)..position(range.end)]
}
