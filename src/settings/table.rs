//! The table of settings. Each also has a row in `docs/settings.md`.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use super::overrides::Overrides;
use super::value::*;

/// How much of the process one value of a setting holds for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    Process,
    Device,
}

/// What is known of a setting, whatever its type.
pub struct Row {
    pub name: &'static str,
    /// What it is called in a profile and in a property.
    key: &'static str,
    pub scope: Scope,
    pub help: &'static str,
    pub(super) separator: Option<&'static str>,
    check: fn(&OsStr) -> Result<(), &'static str>,
}

impl Row {
    pub fn named(name: &str) -> Option<&'static Self> {
        ROWS.iter().find(|row| row.name == name)
    }

    /// The accepted values, if `text` is not one. Empty text always is: it means the default.
    pub fn accepted_instead_of(&self, text: &OsStr) -> Option<&'static str> {
        (self.check)(text).err().filter(|_| !text.is_empty())
    }

    /// Whether it is chosen once for a platform, so that its devices cannot differ in it.
    pub(super) fn is_for_whole_platform(&self) -> bool {
        matches!(self.name, "CLSHIM_WRAP" | "CLSHIM_COMPILER" | "CLSHIM_EMULATE")
    }

    /// The name in lower case, without `CLSHIM_`.
    pub fn key(&self) -> String {
        self.key.to_ascii_lowercase()
    }
}

/// A setting's text, and the folder of the file that it is written in.
pub(super) type Text<'a> = (&'a OsStr, Option<&'a Path>);

fn value<T: Value>(text: Option<Text>) -> T {
    let Some((text, folder)) = text.filter(|(text, _)| !text.is_empty()) else { return T::default() };
    let value = T::parse(text).unwrap_or_default();
    match folder {
        Some(folder) => value.written_in(folder),
        None => value,
    }
}

macro_rules! settings {
    ($(
        $(#[$doc:meta])*
        $struct:ident for $scope:ident { $($(#[doc = $help:literal])+ $name:literal $field:ident: $type:ty,)* }
    )*) => {
        $(
            $(#[$doc])*
            #[derive(Debug)]
            pub struct $struct { $($(#[doc = $help])+ pub $field: $type,)* }

            impl $struct {
                pub(super) fn read<'a>(text_of: impl Fn(&str) -> Option<Text<'a>>) -> Self {
                    Self { $($field: value(text_of($name)),)* }
                }
            }
        )*

        pub static ROWS: &[Row] = &[$($(Row {
            name: $name,
            key: $name.split_at("CLSHIM_".len()).1,
            scope: Scope::$scope,
            help: concat!($($help),+).trim_ascii(),
            separator: <$type>::SEPARATOR,
            check: |text| <$type>::parse(text).map(drop),
        },)*)*];
    };
}

// Each comment is also the setting's line in `clshim run --help`.
settings! {
    /// The settings that have one value in a process.
    Settings for Process {
        /// Use these drivers and no others: names or paths, with `:` between.
        "CLSHIM_DRIVER" drivers: Vec<PathBuf>,
        /// Read profiles from this file and no other.
        "CLSHIM_CONFIG" config: Option<PathBuf>,
        /// How much to say: off, error, warn (the default), info or debug.
        "CLSHIM_LOG" log: Verbosity,
        /// Write a timeline of every call to this file.
        "CLSHIM_TRACE" trace: Option<PathBuf>,
        /// `off` leaves the device's times out of a trace.
        "CLSHIM_DEVICE_TIMES" device_times: Switch,
    }

    /// The settings that a profile can give to some platforms or devices and not to others.
    DeviceSettings for Device {
        /// `always` wraps handles even where nothing needs it.
        "CLSHIM_WRAP" wrap: Wrap,
        /// Which kernels are repaired: auto (the default), all or off.
        "CLSHIM_REPAIR" repair: Repair,
        /// `clspv`, for a Clspv driver that is not recognised.
        "CLSHIM_COMPILER" compiler: Compiler,
        /// Build options to take out of every build.
        "CLSHIM_DROP_OPTIONS" drop_options: Option<OsString>,
        /// Build options to add to every build.
        "CLSHIM_ADD_OPTIONS" add_options: Option<OsString>,
        /// The folder of the program cache, or `off`.
        "CLSHIM_CACHE" cache: Cache,
        /// `off` builds every program at once, even one that earlier starts did not use.
        "CLSHIM_DEFER" defer: Defer,
        /// A folder that gets every source and its options, before they are built.
        "CLSHIM_DUMP" dump: Option<PathBuf>,
        /// A folder of files, named as in CLSHIM_DUMP, to build in place of those sources.
        "CLSHIM_REPLACE" replace: Option<PathBuf>,
        /// `adreno` shows only Adreno GPUs newer than 700.
        "CLSHIM_POLICY" policy: Policy,
        /// A name to report in place of the device's own.
        "CLSHIM_DEVICE_NAME" device_name: Option<OsString>,
        /// Answers to platform and device queries: QUERY=ANSWER, with `;` between.
        "CLSHIM_OVERRIDE" overrides: Overrides,
        /// Extensions to leave out of extension lists.
        "CLSHIM_HIDE_EXTENSIONS" hide_extensions: Vec<String>,
        /// Emulated extensions to advertise.
        "CLSHIM_EMULATE" emulate: Vec<String>,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_manual_lists_exactly_these_settings() {
        let rows = include_str!("../../docs/settings.md").lines().filter_map(|line| line.strip_prefix("| `"));
        let cells = rows.filter_map(|row| row.split_once("` |")).map(|(first, _)| first);
        let mut listed: Vec<_> = cells.filter(|name| name.starts_with("CLSHIM_")).collect();
        let mut names: Vec<_> = ROWS.iter().map(|row| row.name).collect();
        listed.sort_unstable();
        names.sort_unstable();
        assert_eq!(listed, names);
    }
}
