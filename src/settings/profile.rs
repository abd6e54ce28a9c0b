//! A profile: settings, and the programs and devices that they are for.

use std::ffi::OsString;
use std::fmt;
use std::path::Path;
use std::sync::Arc;

use wildmatch::WildMatchPattern;

use super::table::Row;

/// Where a setting's value comes from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Origin {
    /// `clshim_set_option`
    Application,
    Environment,
    /// An Android property, by its name.
    Property(String),
    /// A file and a line.
    Profile(Arc<Path>, usize),
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Application => f.write_str("clshim_set_option"),
            Self::Environment => f.write_str("the environment"),
            Self::Property(name) => write!(f, "the property {name}"),
            Self::Profile(file, line) => write!(f, "{}:{line}", file.display()),
        }
    }
}

/// A value that one source gives to one setting.
pub struct Assignment {
    pub row: &'static Row,
    pub text: OsString,
    pub origin: Origin,
}

/// The strings by which profiles know a device.
#[derive(Clone, Debug)]
pub struct DeviceStrings {
    pub name: String,
    /// Older Adrenos give their model only here.
    pub version: String,
    pub driver_version: String,
}

/// Patterns of which one must match. No condition at all is met by everything.
#[derive(Default)]
pub(super) struct Condition(Option<Vec<String>>);

impl Condition {
    pub fn any_of(patterns: Vec<String>) -> Self {
        Self(Some(patterns))
    }

    pub fn is_given(&self) -> bool {
        self.0.is_some()
    }

    fn is_met(&self, test: impl FnMut(&String) -> bool) -> bool {
        self.0.as_ref().is_none_or(|patterns| patterns.iter().any(test))
    }

    fn is_met_by(&self, texts: &[&str]) -> bool {
        self.is_met(|pattern| texts.iter().any(|text| matches(pattern, text)))
    }
}

/// Drivers pad their strings with spaces, and change their letter case between releases.
fn matches(pattern: &str, text: &str) -> bool {
    let [pattern, text] = [pattern, text].map(|text| text.trim().to_ascii_lowercase());
    WildMatchPattern::<'*', '\0'>::new(&pattern).matches(&text)
}

#[derive(Default)]
pub(super) struct Profile {
    pub program: Condition,
    pub platform: Condition,
    pub device: Condition,
    pub driver: Condition,
    pub assignments: Vec<Assignment>,
}

impl Profile {
    /// A pattern with a slash is for a whole path, and any other for its last part.
    pub fn is_for_program(&self, paths: &[String]) -> bool {
        self.program.is_met(|pattern| {
            paths.iter().any(|path| match path.rsplit_once('/') {
                Some((_, name)) if !pattern.contains('/') => matches(pattern, name),
                _ => matches(pattern, path),
            })
        })
    }

    pub fn names_devices(&self) -> bool {
        self.device.is_given() || self.driver.is_given()
    }

    pub fn is_for_every_platform(&self) -> bool {
        !self.platform.is_given() && !self.names_devices()
    }

    pub fn is_for_platform(&self, name: &str) -> bool {
        self.platform.is_met_by(&[name])
    }

    pub fn is_for(&self, platform: &str, devices: &[DeviceStrings]) -> bool {
        self.is_for_platform(platform) && self.is_for_devices(devices)
    }

    /// Work that concerns several devices at once gets only what is meant for all of them.
    pub fn is_for_devices(&self, devices: &[DeviceStrings]) -> bool {
        let is_for = |device: &DeviceStrings| {
            self.device.is_met_by(&[&device.name, &device.version])
                && self.driver.is_met_by(&[&device.driver_version])
        };
        !self.names_devices() || !devices.is_empty() && devices.iter().all(is_for)
    }
}
