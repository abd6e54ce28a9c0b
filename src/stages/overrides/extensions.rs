//! Extension lists, edited so that they name only what works.

use crate::api::Version;
pub use crate::api::extensions::Edits;
use crate::api::info::NamedVersion;
use crate::dispatch::Chain;
use crate::driver::DriverPlatform;
use crate::settings::DeviceSettings;
use crate::wrap::UNTRANSLATED_EXTENSIONS;

impl Edits {
    pub fn are_needed(platform: &DriverPlatform, wrapped: bool) -> bool {
        wrapped || platform.settings.may_want(|settings| !settings.hide_extensions.is_empty())
    }

    pub fn for_devices(chain: &Chain, settings: &'static DeviceSettings) -> Self {
        let mut hidden: Vec<_> = settings.hide_extensions.iter().map(String::as_str).collect();
        if chain.wrapped {
            hidden.extend(UNTRANSLATED_EXTENSIONS);
            hidden.push("cl_khr_icd_unloadable");
        }
        Self { hidden, added: Vec::new() }
    }

    pub fn for_platform(chain: &Chain) -> Self {
        let mut edits = Self::for_devices(chain, &chain.platform.settings);
        if chain.wrapped {
            // Our table is untagged, whichever revision the driver speaks.
            edits.hidden.retain(|name| *name != "cl_khr_icd");
            edits.added.push(NamedVersion::new("cl_khr_icd", Version::new(1, 0)));
        }
        edits
    }
}
