//! The types of settings, and how each is read from text.

use std::env;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::process::{app_folder, is_privileged, variable};

/// The type of a setting. `Default` is what an unset, empty or bad one gives.
pub(super) trait Value: Default {
    /// What joins the items, if a profile may give the value as a list.
    const SEPARATOR: Option<&str> = None;

    /// The value, or the accepted ones.
    fn parse(text: &OsStr) -> Result<Self, &'static str>;

    /// The value as a file in `folder` means it.
    fn written_in(self, _folder: &Path) -> Self {
        self
    }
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
    Defer { Auto = "auto", Off = "off" }
    Compiler { Auto = "auto", Clspv = "clspv" }
    Switch { On = "on", Off = "off" }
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

impl Cache {
    /// `None` if the cache is off or has nowhere to be.
    pub fn location(&self) -> Option<PathBuf> {
        let absolute = |name| variable(name).map(PathBuf::from).filter(|path| path.is_absolute());
        match self {
            _ if is_privileged() => None,
            Self::Off => None,
            Self::Folder(folder) => std::path::absolute(folder).ok(),
            Self::DefaultFolder => absolute("XDG_CACHE_HOME")
                .or_else(|| Some(app_folder()?.join("cache")))
                .or_else(|| Some(absolute("HOME")?.join(".cache")))
                .map(|caches| caches.join("clshim")),
        }
    }
}

impl Value for Cache {
    fn parse(text: &OsStr) -> Result<Self, &'static str> {
        Ok(if text.eq_ignore_ascii_case("off") { Self::Off } else { Self::Folder(text.into()) })
    }

    fn written_in(self, folder: &Path) -> Self {
        match self {
            Self::Folder(path) => Self::Folder(resolve(&path, folder)),
            other => other,
        }
    }
}

/// Text that is used as it stands.
impl Value for Option<OsString> {
    fn parse(text: &OsStr) -> Result<Self, &'static str> {
        Ok(Some(text.into()))
    }
}

impl Value for Option<PathBuf> {
    fn parse(text: &OsStr) -> Result<Self, &'static str> {
        Ok(Some(text.into()))
    }

    fn written_in(self, folder: &Path) -> Self {
        self.map(|path| resolve(&path, folder))
    }
}

/// Libraries, with `:` between.
impl Value for Vec<PathBuf> {
    const SEPARATOR: Option<&str> = Some(":");

    fn parse(text: &OsStr) -> Result<Self, &'static str> {
        Ok(split_paths(text))
    }

    fn written_in(self, folder: &Path) -> Self {
        let is_bare_name = |library: &Path| !library.as_os_str().as_bytes().contains(&b'/');
        self.into_iter().map(|file| if is_bare_name(&file) { file } else { resolve(&file, folder) }).collect()
    }
}

/// Names, with white space, commas or colons between.
impl Value for Vec<String> {
    const SEPARATOR: Option<&str> = Some(" ");

    fn parse(text: &OsStr) -> Result<Self, &'static str> {
        let is_separator = |c: char| c.is_whitespace() || c == ',' || c == ':';
        Ok(text
            .to_string_lossy()
            .split(is_separator)
            .filter(|name| !name.is_empty())
            .map(Into::into)
            .collect())
    }
}

/// A profile serves programs that start anywhere, and no shell has expanded its `~`.
fn resolve(path: &Path, folder: &Path) -> PathBuf {
    match (path.strip_prefix("~"), variable("HOME")) {
        (Ok(rest), Some(home)) => Path::new(&home).join(rest),
        _ => folder.join(path),
    }
}

/// The entries of a `:` list, less any empty ones.
pub fn split_paths(list: &OsStr) -> Vec<PathBuf> {
    env::split_paths(list).filter(|path| !path.as_os_str().is_empty()).collect()
}

/// The known word that is most like a misspelt one.
pub(super) fn nearest<T: AsRef<str>>(misspelt: &str, known: impl Iterator<Item = T>) -> Option<T> {
    // Comparing takes the product of the lengths.
    const LONGEST: usize = 64;
    let misspelt: String = misspelt.chars().take(LONGEST).collect();
    let likeness = |word: &T| strsim::jaro_winkler(&misspelt.to_ascii_lowercase(), word.as_ref());
    known.max_by(|a, b| likeness(a).total_cmp(&likeness(b)))
}
