//! Everything about the driver and its libraries that can change a binary.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::{env, fs};

use memchr::memmem;
use parking_lot::Mutex;

use crate::api::*;
use crate::dispatch::Chain;
use crate::driver::system_property;
use crate::stages::program::libraries::{self, Loaded, file_name};
use crate::stages::program::record::Record;

/// Parts of the names of libraries that are drivers, or compile for them.
const DRIVER_LIBRARIES: &str = "opencl ocl clshim clvk clspv llvm clang spirv igc igdfcl nvidia comgr gallium pipe_ \
    vulkan mali adreno pvr vsc";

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

pub fn of_driver(record: &Record) -> Result<Vec<Vec<u8>>, &'static str> {
    const NO_ANSWER: &str = "the driver does not say what it is";
    let (chain, table) = (record.original.site.chain, record.original.table);
    let mut parts = vec![of_process().clone(), stamps_of_driver(chain)];
    // On 32-bit targets the wrappers add an option.
    parts.push(vec![size_of::<usize>() as u8, u8::from(cfg!(target_pointer_width = "32") && chain.wrapped)]);
    for name in [CL_PLATFORM_NAME, CL_PLATFORM_VENDOR, CL_PLATFORM_VERSION] {
        // SAFETY: the platform is this chain's.
        parts.push(info::list(unsafe { table.platform_info(chain.handle(), name) }).or(Err(NO_ANSWER))?);
    }
    // Some, such as cl_khr_initialize_memory's, steer the compiler. Larger values are addresses.
    let properties =
        info::list::<usize>(record.original.site.context.query(CL_CONTEXT_PROPERTIES)).or(Err(NO_ANSWER))?;
    let settings = properties
        .as_chunks()
        .0
        .iter()
        .filter(|&&[name, value]| name != CL_CONTEXT_PLATFORM as usize && value < 1 << 16);
    parts.push(settings.flatten().flat_map(|word| word.to_le_bytes()).collect());
    for &device in &record.devices {
        for name in ABOUT_DEVICE {
            // SAFETY: the device is the context's.
            parts.push(info::list(unsafe { table.device_info(device, name) }).or(Err(NO_ANSWER))?);
        }
    }
    Ok(parts)
}

/// The driver's own file, and the settings that Intel's keeps beside it.
fn stamps_of_driver(chain: &Chain) -> Vec<u8> {
    let path = chain.platform.library.path();
    let library = libraries::loaded().into_iter().find(|library| library.path == path);
    [
        library.map_or_else(|| stamp(path), |library| fingerprint(&library)),
        stamp(&path.with_file_name("cl.cfg")),
    ]
    .concat()
}

/// The system, clshim, and the drivers and compilers that were loaded before the first build. One of those may
/// be the real driver behind the one that we call.
fn of_process() -> &'static Vec<u8> {
    static IDENTITY: OnceLock<Vec<u8>> = OnceLock::new();
    IDENTITY.get_or_init(|| {
        let mut identity = env!("CARGO_PKG_VERSION").as_bytes().to_vec();
        for name in [c"ro.build.fingerprint", c"ro.vendor.build.fingerprint"] {
            identity.extend(system_property(name).unwrap_or_default().bytes());
        }
        identity.extend(
            libraries::loaded().iter().filter(|library| looks_like_a_driver(library)).flat_map(fingerprint),
        );
        identity
    })
}

fn looks_like_a_driver(library: &Loaded) -> bool {
    let name = library.name().to_ascii_lowercase();
    (name.starts_with(b"lib") || name.starts_with(b"pipe_"))
        && DRIVER_LIBRARIES
            .split_ascii_whitespace()
            .any(|part| memmem::find(&name, part.as_bytes()).is_some())
}

/// A build id tells what is in memory, and stays the same when a file is copied. Few other things do.
fn fingerprint(library: &Loaded) -> Vec<u8> {
    if library.build_id.is_empty() { stamp(&library.path) } else { library.build_id.clone() }
}

/// Changes whenever the file does, even if its time is fixed; empty if there is no file. It is read once, because a
/// file that is replaced later is not the one that this process has loaded.
fn stamp(path: &Path) -> Vec<u8> {
    static STAMPS: Mutex<BTreeMap<Vec<u8>, Vec<u8>>> = Mutex::new(BTreeMap::new());
    let read = || {
        let Ok(file) = fs::metadata(path) else { return Vec::new() };
        let times = [file.mtime(), file.mtime_nsec(), file.ctime(), file.ctime_nsec()].map(i64::to_le_bytes);
        [&file.len().to_le_bytes(), times.as_flattened()].concat()
    };
    STAMPS.lock().entry(path.as_os_str().as_bytes().into()).or_insert_with(read).clone()
}

/// Of the file at `path`, and of any namesake that `LD_LIBRARY_PATH` would put in its place.
fn stamp_to_load(path: &Path) -> Vec<u8> {
    let folders = env::var_os("LD_LIBRARY_PATH").unwrap_or_default();
    let stamp_in = |folder: PathBuf| stamp(&folder.join(path.file_name().unwrap_or_default()));
    let first = env::split_paths(&folders).map(stamp_in).find(|stamp| !stamp.is_empty());
    [stamp(path), first.unwrap_or_default()].concat()
}

/// A library that may have had a part in a build: its path, fingerprint and stamp.
pub type Witness = (Vec<u8>, Vec<u8>, Vec<u8>);

/// Drivers load their compilers when they first need them, so these are known only after a build. Any library that
/// came after the driver may be one.
pub fn witnesses(chain: &Chain) -> Vec<Witness> {
    let loaded = libraries::loaded();
    let driver = loaded.iter().position(|library| library.path == chain.platform.library.path()).unwrap_or(0);
    let may_compile = |library: &&Loaded| library.name().starts_with(b"lib") || looks_like_a_driver(library);
    let witness = |library: &Loaded| {
        (library.path.as_os_str().as_bytes().into(), fingerprint(library), stamp_to_load(&library.path))
    };
    loaded[driver..].iter().filter(may_compile).map(witness).collect()
}

pub fn still_hold(witnesses: &[Witness]) -> bool {
    let loaded = libraries::loaded();
    witnesses.iter().all(|(path, then, stamp_then)| {
        let path = Path::new(OsStr::from_bytes(path));
        let name = file_name(path);
        let mut namesakes = loaded.iter().filter(|library| library.name() == name).peekable();
        if namesakes.peek().is_some() {
            return namesakes.any(|library| fingerprint(library) == *then);
        }
        // A file that has gone was the application's: a driver would not work without its own.
        let now = stamp_to_load(path);
        now == *stamp_then || now.is_empty()
    })
}
