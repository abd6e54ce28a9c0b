//! What particular drivers need of the cache, if it is to do no harm.

use std::collections::BinaryHeap;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::SystemTime;

use memchr::memmem;
use twox_hash::XxHash3_128;

use crate::api::*;
use crate::driver::DriverPlatform;
use crate::stages::program::driver_program::DriverProgram;
use crate::stages::program::record::Record;

/// What an application does with a kernel.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Use {
    Made,
    Launched,
}

/// When the driver compiles a kernel, if that is not in the build.
///
/// A save makes every kernel and asks for the binary. Such a driver would then compile kernels that the application
/// has no use for, and crash on some that it has accepted. So it is asked only once every kernel has had this use.
pub fn compiles_when(platform: &DriverPlatform) -> Option<Use> {
    match platform.quirks.name {
        "PoCL" => Some(Use::Launched),
        "rusticl" | "Mali" => Some(Use::Made),
        _ => None,
    }
}

/// NVIDIA's driver copies each kernel's name into 256 bytes whenever it lists or counts them. Its binary is PTX text,
/// which shows every name without that.
pub fn can_list_kernels(record: &Record, program: &DriverProgram) -> Result<(), cl_int> {
    const ROOM: usize = 256;
    let has_long_name = |binary: &Vec<u8>| {
        let is_in_name = |byte: &u8| byte.is_ascii_alphanumeric() || b"_$".contains(byte);
        binary.split(|byte| !is_in_name(byte)).any(|word| word.len() >= ROOM)
    };
    if !record.chain.platform.quirks.can_list_kernels && program.binaries()?.iter().any(has_long_name) {
        return Err(CL_INVALID_KERNEL_NAME);
    }
    Ok(())
}

/// Whether two lists of kernels are as alike as two builds would give. rusticl's order changes from run to run.
pub fn lists_agree(_: &DriverPlatform, one: &[u8], other: &[u8]) -> bool {
    fn names(list: &[u8]) -> Vec<&[u8]> {
        BinaryHeap::from_iter(list.split(|byte| b";\0".contains(byte))).into_sorted_vec()
    }
    one == other || names(one) == names(other)
}

/// The error says why this driver's binary for such a build is not to be kept.
pub fn admits(record: &Record, has_included_files: bool) -> Result<(), &'static str> {
    let platform = record.chain.platform;
    if record.devices.len() > 1 && compiles_when(platform) == Some(Use::Launched) {
        return Err("the driver would compile its kernels for devices that they are not launched on");
    }
    if platform.quirks.name == "Oclgrind" {
        return Err("Oclgrind's reports quote the source");
    }
    // We would file its stale binary under the new text, where clearing the driver's cache does not reach it.
    if has_included_files && platform.quirks.overlooks_includes {
        return Err("the driver's own cache may overlook a change to an included file");
    }
    Ok(())
}

/// With its own cache off, PoCL unpacks a binary into the scratch folder that its header names, and deletes that
/// folder with the program. Programs from source each have their own, so programs from one binary must too.
pub fn rename_pocl_folder(binary: &mut [u8]) {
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
