//! `cl_khr_command_buffer` 0.9.8 for drivers without it: commands are checked and kept, and enqueued one by one.

mod advertise;
mod lifetime;
mod plan;
mod record;
mod replay;

use self::lifetime::*;
use self::record::*;
use self::replay::clEnqueueCommandBufferKHR;
use super::gaps::Driver;
use crate::api::*;

/// Says whether the extension is emulated.
pub(super) fn install(
    table: &mut Table,
    driver: &Driver,
    emulate: &[String],
    is_listed: impl Fn(&str) -> bool,
) -> bool {
    let asked_for = advertise::is_among(emulate);
    // A driver may have the functions and yet no device that supports them.
    if driver.has(Entry::clCreateCommandBufferKHR) && (!asked_for || is_listed(advertise::NAME)) {
        return false;
    }
    // The layered extensions cannot work on our objects.
    for entry in [Entry::clRemapCommandBufferKHR, Entry::clUpdateMutableCommandsKHR] {
        table.copy_slot(entry, Table::MISSING);
    }
    // The extension requires OpenCL 1.2.
    if asked_for && driver.version >= Version::new(1, 2) {
        advertise::install(table);
    }
    *table = Table {
        clCreateCommandBufferKHR,
        clFinalizeCommandBufferKHR,
        clRetainCommandBufferKHR,
        clReleaseCommandBufferKHR,
        clGetCommandBufferInfoKHR,
        clEnqueueCommandBufferKHR,
        clCommandBarrierWithWaitListKHR,
        clCommandCopyBufferKHR,
        clCommandCopyBufferRectKHR,
        clCommandCopyBufferToImageKHR,
        clCommandCopyImageKHR,
        clCommandCopyImageToBufferKHR,
        clCommandFillBufferKHR,
        clCommandFillImageKHR,
        clCommandNDRangeKernelKHR,
        clCommandSVMMemcpyKHR,
        clCommandSVMMemFillKHR,
        ..*table
    };
    true
}
