//! What is wrong with a driver that works, and what clshim does about it.

use clshim::api::{Entry, Version};
use clshim::driver::{Driver, DriverPlatform, Origin};
use clshim::loader::chain_for;
use clshim::stages::program::is_clspv;
use serde::{Deserialize, Serialize};

/// The version that applications are commonly built for, whatever the driver's.
const EXPECTED_VERSION: Version = Version::new(3, 0);

#[derive(Clone, Serialize, Deserialize)]
pub struct Fault {
    pub fault: String,
    pub remedy: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub functions: Vec<String>,
}

impl Fault {
    pub fn new(fault: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self { fault: fault.into(), remedy: remedy.into(), functions: Vec::new() }
    }
}

pub fn of(driver: &'static Driver, through_sphal: bool) -> Vec<Fault> {
    let undispatchable = driver.platforms.iter().any(|platform| platform.dispatch_table.is_none());
    let is_plain = driver.origin == Origin::PlainEntry;
    let has_icd_entry = is_plain && driver.library.icd_function(c"clIcdGetPlatformIDsKHR").is_some();
    let by_plain_entry = "clshim asks clGetPlatformIDs instead.";
    let faults = [
        (through_sphal, "It is in the vendor's linker namespace.", "clshim loads it there, through sphal."),
        (
            driver.library.speaks_pixel_protocol(),
            "Its functions are behind the Pixel protocol.",
            "clshim fetches them with loadOpenCLPointer.",
        ),
        (is_plain && !has_icd_entry, "It has no ICD entry.", by_plain_entry),
        (has_icd_entry, "Its ICD entry reports no platforms.", by_plain_entry),
        (undispatchable, "ICD loaders cannot use its handles.", "clshim wraps them for the loader."),
        (
            !undispatchable && !driver.declares_icd(),
            "It does not declare cl_khr_icd as loaders demand.",
            "clshim declares it.",
        ),
        (
            driver.platforms.iter().any(is_clspv),
            "Its compiler is Clspv, which rejects kernels and options that others accept.",
            "clshim repairs them as they are built.",
        ),
    ];
    let found = faults
        .into_iter()
        .filter(|(applies, ..)| *applies)
        .map(|(_, fault, remedy)| Fault::new(fault, remedy));
    found.chain(driver.platforms.iter().flat_map(missing_functions)).collect()
}

fn missing_functions(platform: &'static DriverPlatform) -> impl Iterator<Item = Fault> {
    let is_core = |entry: &Entry| !entry.is_extension() && entry.slot_since() <= Some(EXPECTED_VERSION);
    // The first three are the loader's to answer, and OpenCL 1.1 dropped the last.
    let not_needed = [
        Entry::clGetPlatformIDs,
        Entry::clUnloadCompiler,
        Entry::clGetExtensionFunctionAddress,
        Entry::clSetCommandQueueProperty,
    ];
    let missing = Entry::ALL.iter().copied().filter(is_core).filter(|entry| !not_needed.contains(entry));
    let missing = missing.filter(|&entry| !platform.table.has(entry));
    let top = chain_for(platform, false).map_or(&platform.table, |chain| chain.top());
    let (supplied, failing): (Vec<_>, Vec<_>) = missing.partition(|&entry| top.has(entry));
    let remedies = [
        (supplied, "clshim supplies an emulation."),
        (failing, "Programs still start, and get an error from such a call."),
    ];
    remedies.into_iter().filter(|(entries, _)| !entries.is_empty()).map(|(entries, remedy)| {
        let functions: Vec<_> =
            entries.iter().map(|entry| entry.name().to_string_lossy().into_owned()).collect();
        let fault = match &functions[..] {
            [only] => format!("It lacks {only}."),
            all => format!("It lacks {} functions, such as {}.", all.len(), all[all.len() - 1]),
        };
        Fault { functions, ..Fault::new(fault, remedy) }
    })
}
