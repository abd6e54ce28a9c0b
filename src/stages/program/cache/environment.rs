//! The variables through which drivers' compilers are steered.

use std::collections::BTreeMap;
use std::env;
use std::os::unix::ffi::OsStringExt;

use memchr::memmem;
use parking_lot::Mutex;

use super::Named;

/// How their names begin.
const PREFIXES: &str = "POCL_ CL_ OCL OPENCL_ VOLCANO_ DISABLE_INFER_AS DPCPP_CPU_ SYCL_CPU_ IGC_ NEO AMD_ GPU_ HSA_ \
    ROC LLVM_ CLANG_ RUSTICL_ CLOVER_ CLC_ MESA_ GALLIUM_ GALLIVM_ LP_ NIR_ ACO_ IR3_ PAN_ INTEL_ CLVK_ CLSPV_ ANGLE_ \
    CUDA_ NV_ __NV MALI_ PVR VIV_ VC_ QCOM_";

/// Parts of the names of those that hold build options.
const WITH_OPTIONS: &str = "build_ compile_options clang_options clspv_options";

/// Parts of the names of those that make a compiler read or write files, or heed any other variable.
const BEYOND_US: &str = "dump replace shaderoverride _plugins neoreaddebugkeys";

const MAX_STATES: usize = 16;

/// Each state that the variables have been seen in. A driver may have read any of them, and kept it.
static SEEN: Mutex<Vec<Vec<Named>>> = Mutex::new(Vec::new());

fn has_any(name: &[u8], parts: &str) -> bool {
    let name = name.to_ascii_lowercase();
    parts.split_ascii_whitespace().any(|part| memmem::find(&name, part.as_bytes()).is_some())
}

/// Gives the variables as they are now, sorted.
pub fn note() -> Vec<Named> {
    let is_drivers = |name: &[u8]| {
        PREFIXES.split_ascii_whitespace().any(|start| name.starts_with(start.as_bytes()))
            && !name.starts_with(b"OCL_ICD_")
            || name.ends_with(b"BUILD_OPTIONS")
    };
    let all = env::vars_os().map(|(name, value)| (name.into_vec(), value.into_vec()));
    let mut sorted = BTreeMap::new();
    sorted.extend(all.filter(|(name, _)| is_drivers(name)));
    let now: Vec<_> = sorted.into_iter().collect();
    let mut seen = SEEN.lock();
    if seen.len() <= MAX_STATES && !seen.contains(&now) {
        seen.push(now.clone());
    }
    now
}

/// The states so far, and last the present one. The error says why builds cannot be cached under them.
pub fn so_far() -> Result<Vec<Vec<Named>>, &'static str> {
    let now = note();
    let mut states = SEEN.lock().clone();
    if states.len() > MAX_STATES {
        return Err("the driver's variables keep changing");
    }
    if states.iter().flatten().any(|(name, _)| has_any(name, BEYOND_US)) {
        return Err("one of the driver's variables is for debugging its compiler");
    }
    states.push(now);
    Ok(states)
}

/// The build options that they hold.
pub fn options(states: &[Vec<Named>]) -> Vec<&[u8]> {
    states
        .iter()
        .flatten()
        .filter(|(name, _)| has_any(name, WITH_OPTIONS))
        .map(|(_, value)| &value[..])
        .collect()
}
