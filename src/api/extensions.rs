//! Editing a list of extensions, in both of the forms that queries give it.

use super::info::NamedVersion;
use super::is_wrappable;

#[derive(Default)]
pub struct Edits {
    pub hidden: Vec<&'static str>,
    /// Also hides each that is not known to work with wrapped handles.
    pub only_wrappable: bool,
    /// Each replaces any entry of the same name.
    pub added: Vec<NamedVersion>,
}

impl Edits {
    fn hides(&self, name: &[u8]) -> bool {
        self.hidden.iter().any(|hidden| hidden.as_bytes() == name)
            || self.only_wrappable && !name.is_empty() && !is_wrappable(name)
    }

    /// Keeps the driver's spacing, so that a list with nothing to change comes back byte for byte.
    pub fn text(&self, list: &[u8]) -> Vec<u8> {
        let words = || list.split_inclusive(|byte| *byte == b' ');
        let mut edited: Vec<u8> =
            words().filter(|word| !self.hides(word.trim_ascii())).flatten().copied().collect();
        for added in self.added.iter().filter(|added| !words().any(|word| word.trim_ascii() == added.name()))
        {
            if edited.last().is_some_and(|last| *last != b' ') {
                edited.push(b' ');
            }
            edited.extend(added.name());
        }
        edited
    }

    pub fn list(&self, mut list: Vec<NamedVersion>) -> Vec<NamedVersion> {
        list.retain(|extension| !self.hides(extension.name()));
        for added in &self.added {
            match list.iter_mut().find(|extension| extension.name() == added.name()) {
                Some(listed) => *listed = *added,
                None => list.push(*added),
            }
        }
        list
    }
}
