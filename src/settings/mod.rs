//! Every setting, and the environment that settings come from.

mod logging;

use std::env;
use std::ffi::{OsStr, OsString};
use std::path::PathBuf;
use std::sync::OnceLock;

use log::LevelFilter;
use parking_lot::Mutex;

/// The type of a setting. `Default` is what an unset, empty or bad one gives.
trait Value: Default {
    /// The value, or the accepted ones.
    fn parse(text: &OsStr) -> Result<Self, &'static str>;
}

macro_rules! choices {
    ($($type:ident { $default:ident = $first:literal $(, $choice:ident = $word:literal)* })*) => {$(
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
        pub enum $type { #[default] $default $(, $choice)* }

        impl Value for $type {
            fn parse(text: &OsStr) -> Result<Self, &'static str> {
                match text.to_string_lossy().trim().to_ascii_lowercase().as_str() {
                    $first => Ok(Self::$default),
                    $($word => Ok(Self::$choice),)*
                    _ => Err(concat!($first, " (the default)" $(, ", ", $word)*)),
                }
            }
        }
    )*};
}

choices! {
    Wrap { Auto = "auto", Always = "always" }
    Repair { Auto = "auto", All = "all", Off = "off" }
    Compiler { Auto = "auto", Clspv = "clspv" }
    Policy { All = "all", Adreno = "adreno" }
    Verbosity { Warn = "warn", Off = "off", Error = "error", Info = "info", Debug = "debug" }
}

#[derive(Debug, Default, PartialEq, Eq)]
pub enum Cache {
    #[default]
    DefaultFolder,
    Folder(PathBuf),
    Off,
}

impl Value for Cache {
    fn parse(text: &OsStr) -> Result<Self, &'static str> {
        Ok(if text.eq_ignore_ascii_case("off") { Self::Off } else { Self::Folder(text.into()) })
    }
}

/// Text that is used as it stands.
impl<T: From<OsString>> Value for Option<T> {
    fn parse(text: &OsStr) -> Result<Self, &'static str> {
        Ok(Some(text.to_owned().into()))
    }
}

/// Libraries, with `:` between.
impl Value for Vec<PathBuf> {
    fn parse(text: &OsStr) -> Result<Self, &'static str> {
        Ok(split_paths(text))
    }
}

/// Names, with spaces, commas or colons between.
impl Value for Vec<String> {
    fn parse(text: &OsStr) -> Result<Self, &'static str> {
        Ok(text
            .to_string_lossy()
            .split([' ', ',', ':'])
            .filter(|name| !name.is_empty())
            .map(Into::into)
            .collect())
    }
}

macro_rules! settings {
    ($($(#[$doc:meta])* $name:literal $field:ident: $type:ty,)*) => {
        #[derive(Debug)]
        pub struct Settings { $($(#[$doc])* pub $field: $type,)* }

        pub const NAMES: &[&str] = &[$($name),*];

        fn accepts(name: &str, text: &OsStr) -> bool {
            match name {
                $($name => <$type>::parse(text).is_ok(),)*
                _ => false,
            }
        }

        fn read(source: &mut Source<'_>) -> Settings {
            Settings { $($field: source.value($name),)* }
        }
    };
}

settings! {
    /// Use these drivers and no others.
    "CLSHIM_DRIVER" drivers: Vec<PathBuf>,
    /// Whether to wrap handles where nothing needs it.
    "CLSHIM_WRAP" wrap: Wrap,
    "CLSHIM_REPAIR" repair: Repair,
    /// For a Clspv driver that is not recognised.
    "CLSHIM_COMPILER" compiler: Compiler,
    /// Build options to take out of every build.
    "CLSHIM_DROP_OPTIONS" drop_options: Option<OsString>,
    /// Build options to add to every build.
    "CLSHIM_ADD_OPTIONS" add_options: Option<OsString>,
    "CLSHIM_CACHE" cache: Cache,
    /// Which devices applications see.
    "CLSHIM_POLICY" policy: Policy,
    /// For applications that check names.
    "CLSHIM_DEVICE_NAME" device_name: Option<OsString>,
    "CLSHIM_HIDE_EXTENSIONS" hide_extensions: Vec<String>,
    /// Emulated extensions to advertise.
    "CLSHIM_EMULATE" emulate: Vec<String>,
    "CLSHIM_LOG" log: Verbosity,
    /// A folder for each repaired source, before and after.
    "CLSHIM_DUMP" dump: Option<PathBuf>,
}

struct Source<'a> {
    overrides: &'a [(&'static str, OsString)],
    /// Kept until the log level is known.
    complaints: Vec<String>,
}

impl Source<'_> {
    fn value<T: Value>(&mut self, name: &str) -> T {
        let chosen = self.overrides.iter().rfind(|(set, _)| *set == name).map(|(_, text)| text.clone());
        let Some(text) = chosen.or_else(|| variable(name)).filter(|text| !text.is_empty()) else {
            return T::default();
        };
        T::parse(&text).unwrap_or_else(|accepted| {
            self.complaints.push(format!("{name}={text:?} is ignored; the accepted values are {accepted}"));
            T::default()
        })
    }
}

/// What the application has set; `None` once the settings have been read.
static OVERRIDES: Mutex<Option<Vec<(&str, OsString)>>> = Mutex::new(Some(Vec::new()));

/// The settings, which the first call fixes for the life of the process. It also starts the log.
pub fn get() -> &'static Settings {
    static SETTINGS: OnceLock<Settings> = OnceLock::new();
    SETTINGS.get_or_init(|| {
        let overrides = OVERRIDES.lock().take().unwrap_or_default();
        let mut source = Source { overrides: &overrides, complaints: Vec::new() };
        let settings = read(&mut source);
        logging::start(match settings.log {
            Verbosity::Off => LevelFilter::Off,
            Verbosity::Error => LevelFilter::Error,
            Verbosity::Warn => LevelFilter::Warn,
            Verbosity::Info => LevelFilter::Info,
            Verbosity::Debug => LevelFilter::Debug,
        });
        source.complaints.iter().for_each(|complaint| log::warn!("{complaint}"));
        settings
    })
}

#[derive(Debug, PartialEq, Eq)]
pub enum SetError {
    UnknownName,
    /// It is kept, so that the log names the accepted values, and stands for the default.
    BadValue,
    AlreadyRead,
}

/// Gives a setting a value that wins over the environment's.
pub fn set(name: &str, value: &OsStr) -> Result<(), SetError> {
    let name = NAMES.iter().find(|known| **known == name).ok_or(SetError::UnknownName)?;
    OVERRIDES.lock().as_mut().ok_or(SetError::AlreadyRead)?.push((name, value.to_owned()));
    if value.is_empty() || accepts(name, value) { Ok(()) } else { Err(SetError::BadValue) }
}

/// An environment variable that is set and not empty. A setuid program sees none: its user is not to be trusted.
pub fn variable(name: &str) -> Option<OsString> {
    env::var_os(name).filter(|value| !value.is_empty() && !is_privileged())
}

pub fn is_privileged() -> bool {
    // SAFETY: these calls take no pointers and cannot fail.
    unsafe {
        if cfg!(target_os = "android") {
            // SELinux sets AT_SECURE on any change of domain, so there it does not mean setuid.
            libc::getuid() != libc::geteuid() || libc::getgid() != libc::getegid()
        } else {
            const AT_SECURE: std::ffi::c_ulong = 23;
            unsafe extern "C" {
                fn getauxval(key: std::ffi::c_ulong) -> std::ffi::c_ulong;
            }
            getauxval(AT_SECURE) != 0
        }
    }
}

/// The entries of a `:` list, less any empty ones.
pub fn split_paths(list: &OsStr) -> Vec<PathBuf> {
    env::split_paths(list).filter(|path| !path.as_os_str().is_empty()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_manual_lists_exactly_these_settings() {
        let rows = include_str!("../../docs/settings.md").lines().filter_map(|line| line.split('`').nth(1));
        let mut listed: Vec<_> = rows.filter(|name| name.starts_with("CLSHIM_")).collect();
        let mut names = NAMES.to_vec();
        listed.sort_unstable();
        names.sort_unstable();
        assert_eq!(listed, names);
    }

    #[test]
    fn a_bad_value_gives_the_default_and_names_the_accepted_ones() {
        let overrides = [("CLSHIM_WRAP", "yes".into()), ("CLSHIM_REPAIR", " All ".into())];
        let mut source = Source { overrides: &overrides, complaints: Vec::new() };
        assert_eq!(source.value::<Wrap>("CLSHIM_WRAP"), Wrap::Auto);
        assert_eq!(source.value::<Repair>("CLSHIM_REPAIR"), Repair::All);
        let expected = r#"CLSHIM_WRAP="yes" is ignored; the accepted values are auto (the default), always"#;
        assert_eq!(source.complaints, [expected]);
    }
}
