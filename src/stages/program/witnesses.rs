//! The libraries and programs that may have had a part in a build.
//!
//! Drivers load and run their compilers when they first need them, so these are known only after a build. They cannot
//! be in the key. Instead the entry lists them, and is used only while they are unchanged.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::{env, fs, ptr};

use memchr::memmem;

use rustc_hash::{FxBuildHasher, FxHashSet};

use super::identity::{self, fingerprint, stamp};
use super::libraries::{self, Loaded, file_name};
use crate::cache::{self, Digest, Witness};
use crate::dispatch::HandleMap;
use crate::driver::DriverPlatform;
use crate::sync::{Mutex, OnceLock};

/// Parts of the names of libraries that are drivers, or compile for them.
const DRIVER_LIBRARIES: &str = "opencl ocl clvk clspv llvm clang spirv igc igdfcl nvidia comgr gallium pipe_ vulkan \
    mali adreno pvr vsc";

fn path(bytes: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(bytes))
}

fn looks_like_a_driver(library: &Loaded) -> bool {
    let name = library.name().to_ascii_lowercase();
    (name.starts_with(b"lib") || name.starts_with(b"pipe_"))
        && DRIVER_LIBRARIES
            .split_ascii_whitespace()
            .any(|part| memmem::find(&name, part.as_bytes()).is_some())
}

/// The stamp of the first file of this name in the folders that a variable lists.
fn first_in(variable: &str, name: &Path, stamp: fn(&Path) -> Vec<u8>) -> Vec<u8> {
    let folders = env::var_os(variable).unwrap_or_default();
    env::split_paths(&folders)
        .map(|folder| stamp(&folder.join(name)))
        .find(|stamp| !stamp.is_empty())
        .unwrap_or_default()
}

/// Of the library at `library`, and of any namesake that `LD_LIBRARY_PATH` would put in its place.
fn stamp_to_load(library: &Path) -> Vec<u8> {
    [stamp(library), first_in("LD_LIBRARY_PATH", path(file_name(library)), stamp)].concat()
}

/// Of the program that a shell would run.
fn stamp_to_run(command: &[u8]) -> Vec<u8> {
    if command.contains(&b'/') {
        cache::stamp(path(command))
    } else {
        first_in("PATH", path(command), cache::stamp)
    }
}

/// The programs that a driver may run. A variable or its configuration may name one, or else a path that was compiled
/// into its library.
fn tools(platform: &DriverPlatform) -> &'static BTreeSet<Vec<u8>> {
    static TOOLS: HandleMap<OnceLock<BTreeSet<Vec<u8>>>> = HandleMap::new();
    TOOLS.enter(ptr::from_ref(platform) as usize).get_or_init(|| {
        let mut commands = BTreeSet::new();
        for tool in platform.quirks.tools {
            let configured =
                identity::configuration(platform).flat_map(|text| text.split(|&byte| byte == b'\n'));
            let configured = configured.filter_map(|line| {
                let (name, value) = line.split_at(memchr::memchr(b'=', line)?);
                (name.trim_ascii() == tool.setting.as_bytes()).then(|| value[1..].trim_ascii().to_vec())
            });
            let chosen = configured.chain(env::var_os(tool.variable).map(|value| value.as_bytes().to_vec()));
            // The driver gives the text to a shell, so it may be a path with spaces, or a command with arguments.
            commands.extend(chosen.flat_map(|line| {
                line.split(|byte| b" \t\"'".contains(byte))
                    .map(Vec::from)
                    .chain([line.clone()])
                    .collect::<Vec<_>>()
            }));
            commands.extend(strings_ending_in(platform.library.path(), tool.name));
        }
        commands.retain(|command| !command.is_empty());
        commands
    })
}

/// The C strings in a library that are `name`, or a path to it.
fn strings_ending_in(library: &Path, name: &str) -> Vec<Vec<u8>> {
    // A larger one has the compiler inside it.
    const LARGEST: u64 = 64 << 20;
    let is_small = fs::metadata(library).is_ok_and(|file| file.len() <= LARGEST);
    let bytes = is_small.then(|| fs::read(library).ok()).flatten().unwrap_or_default();
    let ending = format!("{name}\0");
    let string = |place: usize| {
        let before =
            bytes[..place].iter().rev().take(4096).take_while(|byte| !byte.is_ascii_control()).count();
        &bytes[place - before..place + name.len()]
    };
    let found = memmem::find_iter(&bytes, &ending).map(string);
    found.filter(|command| file_name(path(command)) == name.as_bytes()).map(Vec::from).collect()
}

/// Any library that looks like a driver's may be one, and so may any that came after the driver. Loaders are left out,
/// so that every deployment shares the entry.
pub fn gather(platform: &DriverPlatform) -> Vec<Witness> {
    let loaded = libraries::loaded();
    let driver = loaded.iter().position(|library| library.path == platform.library.path()).unwrap_or(0);
    let may_compile = |(place, library): &(usize, &Loaded)| {
        (*place > driver && library.name().starts_with(b"lib") || looks_like_a_driver(library))
            && !(library.is_ours || library.is_named_as_a_loader())
    };
    let libraries = loaded.iter().enumerate().filter(may_compile).map(|(_, library)| Witness::Library {
        path: library.path.as_os_str().as_bytes().into(),
        fingerprint: fingerprint(library),
        stamp: stamp_to_load(&library.path),
    });
    let tool = |command: &Vec<u8>| Witness::Tool { command: command.clone(), stamp: stamp_to_run(command) };
    libraries.chain(tools(platform).iter().map(tool)).collect()
}

/// The error is the file that has changed.
pub fn check(witnesses: &[Witness]) -> Result<(), &Path> {
    // An application's entries mostly have the same list.
    static SOUND: Mutex<FxHashSet<Digest>> = Mutex::new(FxHashSet::with_hasher(FxBuildHasher));
    let digest = Digest::of(&witnesses);
    let loaded = if SOUND.lock().contains(&digest) { None } else { Some(libraries::loaded()) };
    for witness in witnesses {
        match (witness, &loaded) {
            (Witness::Tool { command, stamp }, _) if stamp_to_run(command) != *stamp => {
                return Err(path(command));
            }
            (Witness::Library { path: library, fingerprint, stamp }, Some(loaded))
                if !is_unchanged(path(library), fingerprint, stamp, loaded) =>
            {
                return Err(path(library));
            }
            _ => {}
        }
    }
    SOUND.lock().insert(digest);
    Ok(())
}

fn is_unchanged(library: &Path, fingerprint_then: &[u8], stamp_then: &[u8], loaded: &[Loaded]) -> bool {
    let name = file_name(library);
    let mut namesakes = loaded.iter().filter(|other| other.name() == name).peekable();
    if namesakes.peek().is_some() {
        return namesakes.any(|other| fingerprint(other) == fingerprint_then);
    }
    // A file that has gone was the application's: a driver would not work without its own.
    let now = stamp_to_load(library);
    now == stamp_then || now.is_empty()
}
