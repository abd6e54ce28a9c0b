//! Extension lists, edited so that they name only what works.

use crate::api::Version;
use crate::api::info::NamedVersion;
use crate::chain::Chain;
use crate::handles::UNTRANSLATED_EXTENSIONS;
use crate::settings;

pub struct Edits {
    hidden: Vec<&'static str>,
    /// Each replaces any entry of the same name.
    added: Vec<NamedVersion>,
}

impl Edits {
    pub fn are_needed(wrapped: bool) -> bool {
        wrapped || !settings::get().hide_extensions.is_empty()
    }

    pub fn for_device(chain: &Chain) -> Self {
        let mut hidden: Vec<_> = settings::get().hide_extensions.iter().map(String::as_str).collect();
        if chain.wrapped {
            hidden.extend(UNTRANSLATED_EXTENSIONS);
            hidden.push("cl_khr_icd_unloadable");
        }
        Self { hidden, added: Vec::new() }
    }

    pub fn for_platform(chain: &Chain) -> Self {
        let mut edits = Self::for_device(chain);
        if chain.wrapped {
            // Our table is untagged, whichever revision the driver speaks.
            edits.hidden.retain(|name| *name != "cl_khr_icd");
            edits.added.push(NamedVersion::new("cl_khr_icd", Version::new(1, 0)));
        }
        edits
    }

    fn hides(&self, name: &[u8]) -> bool {
        self.hidden.iter().any(|hidden| hidden.as_bytes() == name)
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
