//! What it takes to fetch and load PoCL's binaries safely.

use std::env;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::SystemTime;

use memchr::memmem;
use twox_hash::XxHash3_128;

use crate::api::*;
use crate::driver::DriverPlatform;
use crate::program::record::Record;

/// PoCL 3.1 writes a file named after each kernel when it is asked for binaries, and aborts if the name does not fit.
const MAX_KERNEL_NAME: usize = 240;

/// 3.1 crashes on some kernels that it has accepted, such as recursive ones; 7.1 does not.
const FIRST_STURDY_VERSION: u32 = 7;

/// PoCL compiles every kernel of a program before it gives a binary, even one that the application has no use for.
/// An old one gets only kernels that it has launched, unless it has no cache of its own to fall back on.
pub fn is_fragile(platform: &DriverPlatform) -> bool {
    major_version(&platform.text(CL_PLATFORM_VERSION)).is_some_and(|major| major < FIRST_STURDY_VERSION)
        && env::var_os("POCL_KERNEL_CACHE").is_none_or(|value| value != "0")
}

/// `used` names the kernels that the application has used.
pub fn may_fetch(record: &Record, used: &[Vec<u8>]) -> bool {
    let twin = record.twin();
    let names = info::bytes(record.serving(&twin).query(CL_PROGRAM_KERNEL_NAMES)).unwrap_or_default();
    let is_fragile = is_fragile(record.chain.platform);
    let is_safe =
        |name: &[u8]| name.len() <= MAX_KERNEL_NAME && (!is_fragile || used.iter().any(|used| used == name));
    names.split(|&byte| byte == b';').filter(|name| !name.is_empty()).all(is_safe)
}

/// From a platform's version, such as `OpenCL 3.0 PoCL 3.1+debian`.
fn major_version(platform: &str) -> Option<u32> {
    platform.to_ascii_lowercase().split_once(" pocl ")?.1.split('.').next()?.parse().ok()
}

/// With its own cache off, PoCL unpacks a binary into the scratch folder that its header names, and deletes that
/// folder with the program. Programs from source each have their own, so programs from one binary must too.
pub fn rename_folder(binary: &mut [u8]) {
    const PREFIX: &[u8] = b"_UNCACHED_";
    const LETTERS: &[u8; 32] = b"abcdefghijklmnopqrstuvwxyz012345";
    static LOADS: AtomicU32 = AtomicU32::new(0);

    let Some(header) = binary.get_mut(..80).filter(|header| header.starts_with(b"poclbin")) else { return };
    let Some(start) = memmem::find(header, PREFIX) else { return };
    let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().subsec_nanos();
    let seed = [std::process::id(), LOADS.fetch_add(1, Ordering::Relaxed), now].map(u32::to_ne_bytes);
    let noise = XxHash3_128::oneshot(seed.as_flattened()).to_ne_bytes();
    let name = header[start + PREFIX.len()..].iter_mut().take_while(|byte| **byte != 0);
    name.zip(noise).for_each(|(byte, noise)| *byte = LETTERS[usize::from(noise) % LETTERS.len()]);
}
