//! What a platform's compiler is, and which macros it defines.

use super::libraries;
use crate::api::info::NamedVersion;
use crate::api::*;
use crate::driver::{DriverPlatform, system_property};
use crate::quirks::Compiler;
use crate::settings;

const CL_DEVICE_OPENCL_C_ALL_VERSIONS: u32 = 0x1066;
const CL_DEVICE_OPENCL_C_FEATURES: u32 = 0x106F;

/// Where the driver's row does not say, it is asked afresh each time, because a driver may load its compiler late.
pub fn is_clspv(platform: &DriverPlatform) -> bool {
    match platform.quirks.compiler {
        _ if platform.settings.compiler == settings::Compiler::Clspv => true,
        Compiler::Clspv => true,
        Compiler::Own => false,
        Compiler::Unknown => {
            system_property(c"vendor.angle-cl.max_command_count").is_some()
                || libraries::loaded().iter().any(|library| library.name().starts_with(b"libclspv"))
        }
    }
}

/// The macros that the compilers of all these devices define, as far as the devices will say.
pub fn macros(table: &Table, devices: &[Device]) -> Vec<String> {
    let of_device = |&device: &Device| {
        // SAFETY: the device is the context's, or one that the application has named for this driver.
        let ask = |name| unsafe { table.device_info(device, name) };
        let extensions = info::text(ask(CL_DEVICE_EXTENSIONS)).unwrap_or_default();
        let mut macros: Vec<_> = extensions.split_whitespace().map(String::from).collect();
        if info::value::<u32>(ask(CL_DEVICE_IMAGE_SUPPORT)).is_ok_and(|supported| supported != 0) {
            macros.push("__IMAGE_SUPPORT__".into());
        }
        if let Ok(bits) = info::value::<u32>(ask(CL_DEVICE_ADDRESS_BITS)) {
            macros.push(format!("__SIZEOF_POINTER__={}", bits / 8));
        }
        let Some(version) = info::text(ask(CL_DEVICE_VERSION)).ok().and_then(|text| Version::parse(&text))
        else {
            return macros;
        };
        macros.push(format!("__OPENCL_VERSION__={}", as_macro(version)));
        if version >= Version::new(3, 0) {
            let features = info::list::<NamedVersion>(ask(CL_DEVICE_OPENCL_C_FEATURES)).unwrap_or_default();
            macros
                .extend(features.iter().map(|feature| String::from_utf8_lossy(feature.name()).into_owned()));
        }
        macros
    };
    common(devices.iter().map(of_device))
}

/// The versions of OpenCL C that all these devices list, as `__OPENCL_C_VERSION__` has them.
pub fn language_versions(table: &Table, devices: &[Device]) -> Vec<u32> {
    let of_device = |&device: &Device| {
        // SAFETY: the device is the context's, or one that the application has named for this driver.
        let ask = |name| unsafe { table.device_info(device, name) };
        let version =
            |name| info::text(ask(name)).ok().and_then(|text| Version::parse(&text.replace(" C ", " ")));
        if version(CL_DEVICE_VERSION) >= Some(Version::new(3, 0))
            && let Ok(listed) = info::list::<NamedVersion>(ask(CL_DEVICE_OPENCL_C_ALL_VERSIONS))
        {
            return listed.iter().map(|language| as_macro(language.version)).collect();
        }
        let newest = version(CL_DEVICE_OPENCL_C_VERSION).map_or(0, as_macro);
        [110, 120, 200].into_iter().filter(|&version| version <= newest).collect()
    };
    common(devices.iter().map(of_device))
}

fn as_macro(version: Version) -> u32 {
    version.major() * 100 + version.minor() * 10
}

fn common<T: PartialEq>(lists: impl Iterator<Item = Vec<T>>) -> Vec<T> {
    let keep_shared = |mut shared: Vec<T>, other: Vec<T>| {
        shared.retain(|item| other.contains(item));
        shared
    };
    lists.reduce(keep_shared).unwrap_or_default()
}
