//! Every setting, and the places that settings come from. `table.rs` lists them, and docs/settings.md is their manual.
//!
//! [`get`] has those that hold for the whole process. The rest belong to a platform, as its [`PlatformSettings`].

mod apk;
mod logging;
mod overrides;
mod platform;
mod process;
mod profile;
mod profile_file;
mod sources;
mod table;
mod value;

use std::ffi::OsStr;

pub use self::overrides::{Answer, Overrides};
pub use self::platform::PlatformSettings;
pub use self::process::{app_folder, executable, is_privileged, system_property, variable};
use self::profile::Profile;
pub use self::profile::{Assignment, DeviceStrings, Origin};
pub use self::sources::Sources;
pub use self::table::{DeviceSettings, ROWS, Row, Scope, Settings};
pub use self::value::*;
use crate::sync::{LazyLock, Mutex};

/// What the application has set; `None` once the settings have been read.
static FROM_APPLICATION: Mutex<Option<Vec<Assignment>>> = Mutex::new(Some(Vec::new()));

/// The first use fixes the settings for the life of the process, and starts the log.
static READ: LazyLock<(Sources, Settings)> = LazyLock::new(|| {
    let sources = Sources::gather(FROM_APPLICATION.lock().take().unwrap_or_default(), process::program_names);
    let chosen = sources.choose(Profile::is_for_every_platform);
    let settings = Settings::read(|name| sources.text_of(name, &chosen));
    logging::start(settings.log);
    sources.complaints.iter().for_each(|complaint| log::warn!("{complaint}"));
    sources.files.iter().for_each(|file| log::debug!("profiles come from {file:?}"));
    (sources, settings)
});

/// The settings that hold for the whole process.
pub fn get() -> &'static Settings {
    &READ.1
}

/// The settings of the platform with this name and these devices.
pub fn for_platform(
    name: impl FnOnce() -> String,
    devices: impl FnOnce() -> Vec<DeviceStrings>,
) -> PlatformSettings {
    PlatformSettings::new(&READ.0, name, devices)
}

/// The settings where no profile names the platform or its devices.
pub fn for_any_platform() -> PlatformSettings {
    PlatformSettings::unnamed(&READ.0)
}

#[derive(Debug, PartialEq, Eq)]
pub enum SetError {
    UnknownName,
    /// It is kept, so that the log names the accepted values, and stands for the default.
    BadValue,
    AlreadyRead,
}

/// Gives a setting a value that wins over every other source's.
pub fn set(name: &str, value: &OsStr) -> Result<(), SetError> {
    let row = Row::named(name).ok_or(SetError::UnknownName)?;
    let assignment = Assignment { row, text: value.into(), origin: Origin::Application };
    FROM_APPLICATION.lock().as_mut().ok_or(SetError::AlreadyRead)?.push(assignment);
    row.accepted_instead_of(value).map_or(Ok(()), |_| Err(SetError::BadValue))
}
