//! The functions of `include/clshim.h`, which documents them.

use std::ffi::{CString, OsStr, c_char, c_int};
use std::os::unix::ffi::OsStrExt;

use crate::api::*;
use crate::dispatch::Chain;
use crate::driver::search::{self, Finding};
use crate::driver::{Driver, registry};
use crate::gpu::{Backend, Gpu};
use crate::loader;
use crate::settings::{self, SetError};
use crate::sync::OnceLock;

/// `clshim_policy`
#[repr(C)]
pub(super) struct Policy {
    pub load_opencl: bool,
    pub unload_vulkan: bool,
}

impl Policy {
    fn for_gpus(gpus: impl Iterator<Item = Gpu>) -> Self {
        let backend = Backend::for_gpus(gpus);
        Self { load_opencl: backend.loads_opencl(), unload_vulkan: backend.unloads_vulkan() }
    }
}

/// Every copy of clshim exports this, which is also how one copy knows another.
#[unsafe(no_mangle)]
pub(super) extern "C" fn clshim_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}

#[unsafe(no_mangle)]
pub(super) unsafe extern "C" fn clshim_set_option(name: *const c_char, value: *const c_char) -> c_int {
    // SAFETY: the arguments are the application's own.
    let [name, value] = [name, value].map(|text| unsafe { c_string(text) }.unwrap_or_default());
    match settings::set(&name.to_string_lossy(), OsStr::from_bytes(value.to_bytes())) {
        Ok(()) => 0,
        Err(SetError::UnknownName) => -1,
        Err(SetError::BadValue) => -2,
        Err(SetError::AlreadyRead) => -3,
    }
}

#[unsafe(no_mangle)]
pub(super) extern "C" fn clshim_is_usable() -> bool {
    // SAFETY: each handle is its chain's.
    let has_device =
        |chain: &&Chain| !unsafe { chain.top().devices(chain.handle(), CL_DEVICE_TYPE_ALL) }.is_empty();
    loader::started_chains().unwrap_or_default().iter().any(has_device)
}

#[unsafe(no_mangle)]
pub(super) extern "C" fn clshim_diagnosis() -> *const c_char {
    static DIAGNOSIS: OnceLock<CString> = OnceLock::new();
    DIAGNOSIS.get_or_init(|| CString::new(diagnosis()).unwrap_or_default()).as_ptr()
}

#[unsafe(no_mangle)]
pub(super) unsafe extern "C" fn clshim_policy_for(
    descriptions: *const *const c_char,
    count: usize,
) -> Policy {
    let count = if descriptions.is_null() { 0 } else { count };
    // SAFETY: the application promises `count` strings, each of them null or a C string.
    let descriptions = (0..count).filter_map(|index| unsafe { c_string(descriptions.add(index).read()) });
    Policy::for_gpus(descriptions.map(|text| Gpu::parse(&[text.to_string_lossy()])))
}

#[unsafe(no_mangle)]
pub(super) extern "C" fn clshim_policy_for_devices() -> Policy {
    let devices = findings().iter().filter_map(Finding::driver).flat_map(|driver| driver.devices());
    Policy::for_gpus(devices.map(|device| device.gpu()))
}

fn findings() -> &'static [Finding<&'static Driver>] {
    loader::started_chains().map_or(&[], |_| registry::findings())
}

fn diagnosis() -> String {
    let mut text = String::new();
    let mut has_device = false;
    for finding in findings() {
        if let Some((location, driver)) = &finding.found {
            let devices: Vec<_> = driver.devices().into_iter().map(|device| device.name).collect();
            has_device |= !devices.is_empty();
            let state = if devices.is_empty() { "no devices" } else { "works: " };
            text += &format!("{location}: {state}{}\n", devices.join(", "));
        } else if let Some((location, rejection)) = finding.trouble() {
            text += &format!("{location}: {rejection}\n");
        }
    }
    match (clshim_is_usable(), has_device) {
        (true, _) => text + "OpenCL is usable.\n",
        (false, true) => format!("{text}OpenCL is not usable. {}\n", search::HIDDEN_BY_POLICY),
        (false, false) => format!("{text}OpenCL is not usable. {}\n", search::next_step(findings())),
    }
}
