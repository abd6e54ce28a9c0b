//! Extension lists, edited so that they name only what works.

use crate::api::Version;
pub use crate::api::extensions::Edits;
use crate::api::info::NamedVersion;
use crate::dispatch::Chain;
use crate::settings;
use crate::wrap::UNTRANSLATED_EXTENSIONS;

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
}
