//! Where clshim goes among the libraries that the user has preloaded.
//!
//! It goes after the user's tools, so that a tracer still sees each call. It goes before a loader or a driver, which
//! people preload in their own attempts to reach the GPU, and which would take every call.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::{env, fs};

use clshim::driver::search::CANDIDATES;
use memchr::memmem;

/// The variable that tells Intel's intercept layer which library to forward to.
const INTERCEPT_TARGET: &str = "CLI_OpenCLFileName";

/// The variables that put `library`, whose folder is on the search path, in its place.
pub fn variables(library: &Path) -> Vec<(&'static str, OsString)> {
    let ours = library.as_os_str();
    let theirs = env::var_os("LD_PRELOAD").unwrap_or_default();
    let entries = theirs.as_bytes().split(|byte| b": ".contains(byte));
    let mut entries: Vec<_> = entries.filter(|entry| !entry.is_empty()).map(OsStr::from_bytes).collect();
    let takes_every_call = |entry: &&OsStr| has_opencls_name(entry) && !is_interceptor(entry);
    let place = entries.iter().position(takes_every_call).unwrap_or(entries.len());
    let has_interceptor = entries[..place].iter().any(|entry| is_interceptor(entry));
    // LD_PRELOAD is split at spaces, so such a folder is left to the search.
    entries.insert(place, library.file_name().filter(|_| ours.as_bytes().contains(&b' ')).unwrap_or(ours));

    let mut variables = vec![("LD_PRELOAD", entries.join(OsStr::new(":")))];
    // Also for a `cliloader` that the command starts, and that preloads the intercept layer only then.
    if env::var_os(INTERCEPT_TARGET).is_none() {
        variables.push((INTERCEPT_TARGET, ours.into()));
    }
    // One that opens the system's loader by its path still reaches us, as that loader's layer.
    if has_interceptor {
        let layers = env::var_os("OPENCL_LAYERS").filter(|layers| !layers.is_empty());
        let layers: Vec<_> = [ours.into()].into_iter().chain(layers).collect();
        variables.push(("OPENCL_LAYERS", layers.join(OsStr::new(":"))));
    }
    variables
}

fn has_opencls_name(entry: &OsStr) -> bool {
    let name = entry.as_bytes().rsplit(|&byte| byte == b'/').next().unwrap_or_default();
    CANDIDATES.iter().any(|candidate| name.starts_with(candidate.name.as_bytes()))
}

/// Whether a library has OpenCL's functions only to pass them on. Opening it would start it, so this goes by the words
/// in its file: a loader or an ICD names the ICD entry, and any driver names its profile.
fn is_interceptor(entry: &OsStr) -> bool {
    let Ok(contents) = fs::read(entry) else { return false };
    let has = |word: &str| memmem::find(&contents, word.as_bytes()).is_some();
    // Phone makers' stubs pass every call on too, and clshim must come before them.
    let is_stub = cfg!(target_os = "android");
    let serves_calls = ["clIcdGetPlatformIDsKHR", "FULL_PROFILE", "EMBEDDED_PROFILE"].into_iter().any(has);
    has("OpenCLFileName") || has("clGetPlatformIDs") && has("dlsym") && !serves_calls && !is_stub
}
