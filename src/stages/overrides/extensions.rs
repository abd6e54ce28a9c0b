//! Extension lists, edited so that they name only what works.

pub use crate::api::extensions::Edits;
use crate::api::info::NamedVersion;
use crate::api::*;
use crate::dispatch::Chain;
use crate::driver::DriverPlatform;
use crate::settings::DeviceSettings;

impl Edits {
    pub fn are_needed(platform: &DriverPlatform, wrapped: bool) -> bool {
        wrapped || platform.settings.may_want(|settings| !settings.hide_extensions.is_empty())
    }

    pub fn for_devices(chain: &Chain, settings: &'static DeviceSettings) -> Self {
        let hidden = settings.hide_extensions.iter().map(String::as_str).collect();
        Self { hidden, only_wrappable: chain.wrapped, added: Vec::new() }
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

/// Tells the log which of a platform's extensions are lost by wrapping its handles.
pub fn report_unwrappable(platform: &DriverPlatform) {
    if !log::log_enabled!(log::Level::Info) {
        return;
    }
    for device in platform.devices(CL_DEVICE_TYPE_ALL) {
        // SAFETY: the device is this driver's.
        let listed = info::text(unsafe { platform.table.device_info(device, CL_DEVICE_EXTENSIONS) });
        for name in
            listed.unwrap_or_default().split_whitespace().filter(|name| !is_wrappable(name.as_bytes()))
        {
            log::info!("{name:?} is hidden: it is not known to work while handles are wrapped");
        }
    }
}
