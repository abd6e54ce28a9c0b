//! Everything about the driver, the process and the system that can change a binary, and is known before a build.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{env, fs, ptr};

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::driver_program::Site;
use super::libraries::{self, Loaded};
use crate::api::*;
use crate::cache::variables::Variables;
use crate::cache::{self, Digest, Doubt, Folder};
use crate::dispatch::HandleMap;
use crate::driver::DriverPlatform;
use crate::settings::{self, Cache, DeviceSettings, system_property};
use crate::sync::{LazyLock, Mutex, OnceLock};

const ABOUT_DEVICE: [u32; 9] = [
    CL_DEVICE_NAME,
    CL_DEVICE_VENDOR,
    CL_DEVICE_VENDOR_ID,
    CL_DEVICE_VERSION,
    CL_DRIVER_VERSION,
    CL_DEVICE_EXTENSIONS,
    CL_DEVICE_ADDRESS_BITS,
    CL_DEVICE_MAX_COMPUTE_UNITS,
    CL_DEVICE_MAX_WORK_GROUP_SIZE,
];

/// Tells one application's use of a program from another's.
pub static APPLICATION: LazyLock<Digest> = LazyLock::new(|| {
    Digest::of_bytes(settings::executable().unwrap_or_default().as_os_str().as_encoded_bytes())
});

#[derive(Default)]
struct Driver {
    /// The text of each file that the driver's row names, as it was when the driver started.
    configuration: OnceLock<Vec<Option<Vec<u8>>>>,
    digest: OnceLock<Digest>,
}

static DRIVERS: HandleMap<Driver> = HandleMap::new();

/// Reads what the driver has just read, before the application can change it or move to another folder.
pub fn note_start(platform: &DriverPlatform) {
    Variables::now();
    let read = |name: &&str| {
        let path = match (name.strip_prefix('$'), name.strip_prefix("@/")) {
            (Some(variable), _) => env::var_os(variable)?.into(),
            (_, Some(beside)) => platform.library.path().with_file_name(beside),
            _ => PathBuf::from(name),
        };
        path.is_file().then(|| fs::read(path).ok())?
    };
    let driver = DRIVERS.enter(ptr::from_ref(platform) as usize);
    driver.configuration.get_or_init(|| platform.quirks.configuration.iter().map(read).collect());
}

/// The files that the driver's row names, as they were when it started.
pub fn configuration(platform: &DriverPlatform) -> impl Iterator<Item = &'static [u8]> {
    let driver = DRIVERS.find(ptr::from_ref(platform) as usize);
    driver.and_then(|driver| driver.configuration.get()).into_iter().flatten().flatten().map(Vec::as_slice)
}

/// The driver's own library and configuration, clshim, and the system. It is the same in every deployment.
fn of_platform(platform: &DriverPlatform) -> Option<Digest> {
    let driver = DRIVERS.find(ptr::from_ref(platform) as usize)?;
    Some(*driver.digest.get_or_init(|| {
        let (loaded, path) = (libraries::loaded(), platform.library.path());
        let library =
            loaded.iter().find(|library| library.path == path).map_or_else(|| stamp(path), fingerprint);
        let ours = loaded.iter().find(|library| library.is_ours).map(fingerprint);
        let clshim =
            (env!("CARGO_PKG_VERSION"), crate::repair::RULES_VERSION, ours, size_of::<usize>() as u8);
        let system = [c"ro.build.fingerprint", c"ro.vendor.build.fingerprint"].map(system_property);
        let strings =
            [CL_PLATFORM_NAME, CL_PLATFORM_VENDOR, CL_PLATFORM_VERSION].map(|name| platform.text(name));
        Digest::of(&(library, driver.configuration.get(), clshim, system, strings))
    }))
}

pub fn of_driver(site: &Site) -> Result<Digest, Doubt> {
    const NO_ANSWER: Doubt = "the driver does not say what it is";
    // Some, such as cl_khr_initialize_memory's, steer the compiler. Larger values are addresses.
    let properties = info::list::<usize>(site.context.query(CL_CONTEXT_PROPERTIES)).or(Err(NO_ANSWER))?;
    let is_setting = |&&[name, value]: &&[usize; 2]| name != CL_CONTEXT_PLATFORM as usize && value < 1 << 16;
    let properties: Vec<_> = properties.as_chunks().0.iter().filter(is_setting).collect();
    let ask = |&device| {
        // SAFETY: the devices are the context's.
        ABOUT_DEVICE.map(|name| info::list::<u8>(unsafe { site.table().device_info(device, name) }))
    };
    let devices = site.devices.iter().flat_map(ask).collect::<Result<Vec<_>, _>>().or(Err(NO_ANSWER))?;
    let platform = of_platform(site.chain.platform).ok_or(NO_ANSWER)?;
    Ok(Digest::of(&(platform, properties, devices, site.needs_argument_info())))
}

/// A build id tells what is in memory, and stays the same when a file is copied. Few other things do.
pub fn fingerprint(library: &Loaded) -> Vec<u8> {
    if library.build_id.is_empty() { stamp(&library.path) } else { library.build_id.clone() }
}

/// A library's stamp is read once, because a file that is replaced later is not the one that this process has loaded.
pub fn stamp(path: &Path) -> Vec<u8> {
    static STAMPS: Mutex<FxHashMap<PathBuf, Vec<u8>>> = Mutex::new(FxHashMap::with_hasher(FxBuildHasher));
    STAMPS.lock().entry(path.into()).or_insert_with(|| cache::stamp(path)).clone()
}

/// The cache's folder under these settings, if there is one that can be trusted.
pub fn folder(settings: &'static DeviceSettings) -> Option<Arc<Folder>> {
    folder_for(&settings.cache)
}

pub fn folder_for(setting: &'static Cache) -> Option<Arc<Folder>> {
    type Prepared = (&'static Cache, Option<Arc<Folder>>);
    static FOLDERS: Mutex<Vec<Prepared>> = Mutex::new(Vec::new());
    let mut folders = FOLDERS.lock();
    if let Some((_, known)) = folders.iter().find(|(known, _)| *known == setting) {
        return known.clone();
    }
    let folder = setting.location().and_then(|path| Folder::prepare(path, *setting != Cache::DefaultFolder));
    folders.push_mut((setting, folder.map(Arc::new))).1.clone()
}
