//! How a device describes itself.

use serde::{Deserialize, Serialize};

use crate::api::*;
use crate::gpu::Gpu;
use crate::settings::DeviceStrings;

/// These strings are the same under every name of one driver. One that the driver will not give is empty.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Description {
    pub name: String,
    pub vendor: String,
    pub version: String,
    pub driver_version: String,
}

impl Description {
    /// # Safety
    /// `device` is a handle that `table` accepts.
    pub unsafe fn of(table: &Table, device: Device) -> Self {
        // SAFETY: the caller's promise.
        let text = |name| info::text(unsafe { table.device_info(device, name) }).unwrap_or_default();
        let [name, vendor, version, driver_version] =
            [CL_DEVICE_NAME, CL_DEVICE_VENDOR, CL_DEVICE_VERSION, CL_DRIVER_VERSION].map(text);
        Self { name, vendor, version, driver_version }
    }

    pub fn gpu(&self) -> Gpu {
        Gpu::parse(&[&self.name, &self.version, &self.vendor])
    }
}

impl From<Description> for DeviceStrings {
    fn from(Description { name, version, driver_version, .. }: Description) -> Self {
        Self { name, version, driver_version }
    }
}
