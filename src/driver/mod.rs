//! Finding drivers, opening them, and reading their functions.

mod android;
mod binding;
mod dependencies;
mod description;
mod dispatch;
#[cfg(target_env = "gnu")]
mod early_binding;
pub(crate) mod elf;
mod file_scan;
mod glance;
mod library;
mod linker;
#[cfg(target_env = "gnu")]
mod linker_path;
mod makers_loader;
mod memory;
mod platform;
mod provider;
pub mod registry;
mod rejection;
mod relocations;
pub mod search;
pub mod vendors;

pub use description::Description;
pub use library::Library;
pub use linker::{dlopen, dlsym};
pub use platform::{DriverPlatform, Origin};
pub use provider::{Provider, bind_layer};
pub use rejection::Rejection;

use std::path::Path;

use crate::api::*;
pub use crate::settings::system_property;

/// An open driver, or a maker's loader, that has at least one platform.
pub struct Driver {
    pub library: Library,
    pub platforms: Vec<DriverPlatform>,
    pub origin: Origin,
}

impl Driver {
    pub fn start(library: Library, source: search::Source) -> Result<Self, Rejection> {
        let origins: &[Origin] = if library.is_loader() {
            library.hide_variables(source);
            &[Origin::Loader]
        } else {
            &[Origin::IcdEntry, Origin::PlainEntry]
        };
        let mut answers = origins.iter().map(|&origin| (origin, platforms_of(&library, origin)));
        let (origin, platforms) =
            answers.find(|(_, platforms)| !platforms.is_empty()).ok_or(Rejection::NoPlatforms)?;
        Ok(Self { library, platforms, origin })
    }

    pub fn devices(&self) -> Vec<Description> {
        self.platforms.iter().flat_map(DriverPlatform::descriptions).collect()
    }

    /// The files that hold the code of its platforms.
    pub fn paths(&self) -> Vec<&'static Path> {
        let mut paths = Vec::from_iter(self.platforms.iter().map(|platform| platform.library.path()));
        paths.dedup();
        paths
    }

    /// Whether an ICD loader can use it without help. None goes through sphal.
    pub fn suits_loaders(&self, location: &search::Location) -> bool {
        !location.sphal && self.origin == Origin::IcdEntry && self.declares_icd()
    }

    /// Whether its platforms meet what ICD loaders demand.
    pub fn declares_icd(&self) -> bool {
        self.platforms.iter().all(DriverPlatform::conforms)
    }
}

fn platforms_of(library: &Library, origin: Origin) -> Vec<DriverPlatform> {
    let function = match origin {
        Origin::IcdEntry => library.icd_function(c"clIcdGetPlatformIDsKHR"),
        Origin::PlainEntry | Origin::Loader => library.symbol(c"clGetPlatformIDs"),
    };
    let Some(function) = function else { return Vec::new() };
    // SAFETY: both ways to list platforms have this signature.
    let list = unsafe { function.typed::<unsafe extern "C" fn(u32, *mut Platform, *mut u32) -> cl_int>() };
    // SAFETY: `handles` passes buffers of the stated sizes.
    let handles = info::handles(|room, out, count| unsafe { list(room, out, count) }).unwrap_or_default();
    handles.into_iter().filter_map(|handle| DriverPlatform::read(library, handle, origin)).collect()
}
