//! The settings of one platform, which may differ between its devices.

use std::ops::Deref;

use super::profile::{DeviceStrings, Profile};
use super::sources::Sources;
use super::table::DeviceSettings;
use crate::sync::Mutex;

/// Dereferences to what holds for all of the platform's devices, which is what a choice for the platform goes by.
pub struct PlatformSettings {
    sources: &'static Sources,
    name: String,
    common: &'static DeviceSettings,
    devices_differ: bool,
}

impl PlatformSettings {
    /// Asks the driver for its strings only if a profile depends on them.
    pub(super) fn new(
        sources: &'static Sources,
        name: impl FnOnce() -> String,
        devices: impl FnOnce() -> Vec<DeviceStrings>,
    ) -> Self {
        let name = if sources.profiles.iter().any(|profile| profile.platform.is_given()) {
            name()
        } else {
            String::new()
        };
        let mut by_device =
            sources.profiles.iter().filter(|p| p.is_for_platform(&name) && p.names_devices()).peekable();
        let devices = if by_device.peek().is_some() { devices() } else { Vec::new() };
        let mut devices_differ = false;
        for profile in by_device.filter(|profile| !profile.is_for_devices(&devices)) {
            if devices.chunks(1).any(|one| profile.is_for_devices(one)) {
                devices_differ = true;
                for given in profile.assignments.iter().filter(|given| given.row.is_for_whole_platform()) {
                    let (place, key) = (&given.origin, given.row.key());
                    log::warn!(
                        "{place}: {key} is ignored, as it holds for a whole platform and only some devices match"
                    );
                }
            }
        }
        Self { sources, common: settings_for(sources, &name, &devices), name, devices_differ }
    }

    pub(super) fn unnamed(sources: &'static Sources) -> Self {
        let common = made_from(sources, sources.choose(Profile::is_for_every_platform));
        Self { sources, name: String::new(), common, devices_differ: false }
    }

    /// The settings of work that concerns these devices. They are described only if that makes a difference.
    pub fn for_devices(&self, describe: impl FnOnce() -> Vec<DeviceStrings>) -> &'static DeviceSettings {
        match self.devices_differ.then(describe) {
            Some(devices) if !devices.is_empty() => settings_for(self.sources, &self.name, &devices),
            _ => self.common,
        }
    }

    /// Whether a stage has to be installed: `wants` holds, or might for some device.
    pub fn may_want(&self, wants: impl FnOnce(&DeviceSettings) -> bool) -> bool {
        self.devices_differ || wants(self.common)
    }
}

impl Deref for PlatformSettings {
    type Target = DeviceSettings;

    fn deref(&self) -> &DeviceSettings {
        self.common
    }
}

fn settings_for(sources: &Sources, platform: &str, devices: &[DeviceStrings]) -> &'static DeviceSettings {
    made_from(sources, sources.choose(|profile| profile.is_for(platform, devices)))
}

/// They are made once for each choice of the process's profiles.
fn made_from(sources: &Sources, chosen: Vec<usize>) -> &'static DeviceSettings {
    static MADE: Mutex<Vec<(Vec<usize>, &DeviceSettings)>> = Mutex::new(Vec::new());
    let mut made = MADE.lock();
    if let Some((_, settings)) = made.iter().find(|(known, _)| *known == chosen) {
        return settings;
    }
    let settings = Box::leak(Box::new(DeviceSettings::read(|name| sources.text_of(name, &chosen))));
    made.push((chosen, settings));
    settings
}
