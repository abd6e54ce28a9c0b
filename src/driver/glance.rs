//! Telling cheaply that a place has no driver, as on most machines nearly every place of the search has none.

use std::fs::File;
use std::io::ErrorKind;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use rustc_hash::FxHashMap;

use super::android::{self, SUPPORT_LIBRARY};
#[cfg(target_env = "gnu")]
use super::linker_path::may_have_any;
use super::search::{CANDIDATES, Candidate, Location};

#[derive(Default)]
pub(super) struct Glance {
    roots: FxHashMap<&'static str, bool>,
    /// Whether the linker may know any of the search's bare names.
    has_names: Option<bool>,
}

impl Glance {
    /// `false` only if opening is sure to find nothing.
    pub fn may_have(&mut self, location: &Location) -> bool {
        let has_route =
            !location.sphal || self.may_have_name(SUPPORT_LIBRARY.as_bytes()) && android::has_sphal();
        has_route
            && match location.file.as_os_str().as_bytes() {
                // The linker expands `$ORIGIN`, and bionic follows `!` into an APK.
                file if file.iter().any(|byte| matches!(byte, b'$' | b'!')) => true,
                [b'/', ..] => may_have_path(&location.file),
                name => location.sphal || self.may_have_name(name),
            }
    }

    pub fn has_root(&mut self, root: &'static str) -> bool {
        *self.roots.entry(root).or_insert_with(|| may_have_path(root.as_ref()))
    }

    fn may_have_name(&mut self, name: &[u8]) -> bool {
        let searched = || CANDIDATES.iter().filter_map(Candidate::bare_name).chain([SUPPORT_LIBRARY]);
        !searched().any(|searched| searched.as_bytes() == name)
            || *self.has_names.get_or_insert_with(|| may_have_any(&Vec::from_iter(searched())))
    }
}

/// The linker's first step is to open the file. Where that fails for any other reason, it has the last word.
fn may_have_path(path: &Path) -> bool {
    !File::open(path).is_err_and(|error| error.kind() == ErrorKind::NotFound)
}

/// Android is where the search is meant to find something, and its first names are the likely ones.
#[cfg(not(target_env = "gnu"))]
fn may_have_any(_: &[&str]) -> bool {
    true
}
