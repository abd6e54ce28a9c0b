//! Finding drivers, opening them, and reading their functions.

mod android;
mod description;
mod dispatch;
#[cfg(target_env = "gnu")]
mod early_binding;
pub(crate) mod elf;
mod library;
mod memory;
mod platform;
pub mod registry;
mod rejection;
pub mod search;
pub mod vendors;

pub use description::Description;
pub use library::{Library, dlopen, dlsym};
pub use platform::DriverPlatform;
pub use rejection::Rejection;

use crate::api::*;
pub use crate::settings::system_property;

/// An open driver that has at least one platform.
pub struct Driver {
    pub library: Library,
    pub platforms: Vec<DriverPlatform>,
    /// Whether its `clIcdGetPlatformIDsKHR` gave the platforms.
    pub icd_entry_works: bool,
}

impl Driver {
    pub fn start(library: Library) -> Result<Self, Rejection> {
        let platforms_from = |function: Option<Function>, through_icd: bool| -> Vec<DriverPlatform> {
            let Some(function) = function else { return Vec::new() };
            // SAFETY: both ways to list platforms have this signature.
            let list =
                unsafe { function.typed::<unsafe extern "C" fn(u32, *mut Platform, *mut u32) -> cl_int>() };
            // SAFETY: `handles` passes buffers of the stated sizes.
            let handles =
                info::handles(|room, out, count| unsafe { list(room, out, count) }).unwrap_or_default();
            handles
                .into_iter()
                .filter_map(|handle| DriverPlatform::read(&library, handle, through_icd))
                .collect()
        };
        let mut platforms = platforms_from(library.icd_function(c"clIcdGetPlatformIDsKHR"), true);
        let icd_entry_works = !platforms.is_empty();
        if !icd_entry_works {
            platforms = platforms_from(library.symbol(c"clGetPlatformIDs"), false);
        }
        if platforms.is_empty() {
            return Err(Rejection::NoPlatforms);
        }
        Ok(Self { library, platforms, icd_entry_works })
    }

    pub fn devices(&self) -> Vec<Description> {
        self.platforms.iter().flat_map(DriverPlatform::descriptions).collect()
    }

    /// Whether an ICD loader can use it without help.
    pub fn conforms(&self) -> bool {
        self.icd_entry_works
            && self.library.symbol(c"clGetExtensionFunctionAddress").is_some()
            && self.platforms.iter().all(DriverPlatform::conforms)
    }
}
