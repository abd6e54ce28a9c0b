//! Saving a program once it has been used, on the application's own thread.
//!
//! Drivers go on compiling when a kernel is made or first launched, and their binaries then hold that work too. So
//! a program waits for the first quiet point after it has a kernel, or else for its release.

use std::ffi::{c_int, c_void};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Once, Weak};
use std::time::Duration;
use std::{io, mem, process, ptr};

use parking_lot::Mutex;

use super::drivers::{self, Use};
use super::entry::Entry;
use super::slot::{Slot, Standing};
use super::{Answers, folder, identity};
use crate::api::object::Object;
use crate::api::*;
use crate::stages::program::context_errors::muted;
use crate::stages::program::driver_program::DriverProgram;
use crate::stages::program::guarded;
use crate::stages::program::record::Record;

/// After this many processes have died while fetching a program's binaries, the fetch is taken for the cause.
const MAX_FETCHES: u32 = 2;

static WAITING: Mutex<Vec<Weak<Record>>> = Mutex::new(Vec::new());
static ANY_WAITING: AtomicBool = AtomicBool::new(false);
/// Set when the process exits or the disk fails.
static STOPPED: AtomicBool = AtomicBool::new(false);

pub struct Unsaved {
    key: Vec<u8>,
    build_time: Duration,
    process: u32,
    thread: usize,
    compiles_when: Option<Use>,
    /// The names of the kernels that the application has used that far.
    kernels: Vec<Vec<u8>>,
    is_waiting: bool,
}

fn this_thread() -> usize {
    // SAFETY: it takes nothing and cannot fail.
    unsafe { libc::pthread_self() as usize }
}

impl Unsaved {
    pub(super) fn new(record: &Record, key: Vec<u8>, build_time: Duration) -> Self {
        stop_at_exit();
        Self {
            key,
            build_time,
            process: process::id(),
            thread: this_thread(),
            compiles_when: drivers::compiles_when(record.chain.platform),
            kernels: Vec::new(),
            is_waiting: false,
        }
    }
}

/// Static destructors release programs, perhaps after those of the driver's compiler. This handler is younger than
/// the compiler's, so it runs before them.
fn stop_at_exit() {
    unsafe extern "C" {
        fn __cxa_atexit(
            handler: extern "C" fn(*mut c_void),
            data: *mut c_void,
            library: *mut c_void,
        ) -> c_int;
    }
    extern "C" fn stop(_: *mut c_void) {
        STOPPED.store(true, Ordering::Relaxed);
    }
    static REGISTER: Once = Once::new();
    // SAFETY: this library is never unloaded.
    REGISTER.call_once(|| _ = unsafe { __cxa_atexit(stop, ptr::null_mut(), ptr::null_mut()) });
}

/// # Safety
/// `kernel` is a live kernel of the record's program.
#[cold]
pub unsafe fn kernel_used(record: &Arc<Record>, kernel: Kernel, how: Use) {
    let counts = |unsaved: &Unsaved| unsaved.compiles_when.unwrap_or(Use::Made) == how;
    if !record.state.lock().unsaved.as_ref().is_some_and(counts) {
        return;
    }
    // SAFETY: the caller has just made or launched it.
    let kernel = unsafe { Object::new(record.original.table, kernel) };
    let name = info::bytes(kernel.query(CL_KERNEL_FUNCTION_NAME)).unwrap_or_default();
    let is_new = record.state.lock().unsaved.as_mut().is_some_and(|unsaved| {
        !unsaved.kernels.contains(&name) && {
            unsaved.kernels.push(name);
            !mem::replace(&mut unsaved.is_waiting, true)
        }
    });
    if is_new {
        let mut waiting = WAITING.lock();
        if waiting.len() == waiting.capacity() {
            waiting.retain(|record| record.strong_count() > 0);
        }
        waiting.push(Arc::downgrade(record));
        ANY_WAITING.store(true, Ordering::Relaxed);
    }
}

#[inline(always)]
pub(super) fn is_any_waiting() -> bool {
    ANY_WAITING.load(Ordering::Relaxed)
}

pub(super) fn save_waiting() {
    ANY_WAITING.store(false, Ordering::Relaxed);
    let waiting = mem::take(&mut *WAITING.lock());
    for record in waiting.iter().filter_map(Weak::upgrade) {
        guarded(|| muted(|| save(&record)));
    }
}

/// Any thread but the builder's may be the driver's own, in a callback.
pub fn save_at_release(record: &Record) {
    if record.state.lock().unsaved.as_ref().is_some_and(|unsaved| unsaved.thread == this_thread()) {
        muted(|| save(record));
    }
}

fn save(record: &Record) {
    let Some(_turn) = record.turn.try_lock() else { return };
    let Some(unsaved) = record.state.lock().unsaved.take() else { return };
    let twin = record.twin();
    let program = record.serving(&twin);
    if unsaved.process != process::id() || STOPPED.load(Ordering::Relaxed) || !is_built(record, program) {
        return;
    }
    let are_used = |names: Vec<Vec<u8>>| names.iter().all(|name| unsaved.kernels.contains(name));
    if unsaved.compiles_when.is_some() && !program.kernel_names().is_ok_and(are_used) {
        record.state.lock().unsaved = Some(Unsaved { is_waiting: false, ..unsaved });
        return log::debug!(
            "cache: a program is not saved yet, because an unused kernel may crash the driver"
        );
    }
    if let Err(error) = store(record, program, unsaved) {
        log::info!("cache: nothing more will be saved: {error}");
        STOPPED.store(true, Ordering::Relaxed);
    }
}

/// Whether there is an executable for each of the context's devices, in their order.
fn is_built(record: &Record, program: &DriverProgram) -> bool {
    let succeeded =
        |&device| info::value(program.build_info(device, CL_PROGRAM_BUILD_STATUS)) == Ok(CL_BUILD_SUCCESS);
    record.devices.iter().all(succeeded)
        && info::list(program.query(CL_PROGRAM_DEVICES))
            .is_ok_and(|devices: Vec<Device>| devices == record.devices)
}

fn store(record: &Record, program: &DriverProgram, unsaved: Unsaved) -> io::Result<()> {
    let Some(folder) = folder::usable() else { return Ok(()) };
    // The file comes first, so that no fetch is paid for that another process is making or the disk cannot take.
    let slot = Slot::open(folder, &unsaved.key, true)?;
    let attempts = match slot.standing() {
        _ if !slot.is_ours() => return Ok(()),
        Standing::Retired => return Ok(()),
        Standing::Fetching(MAX_FETCHES..) => return slot.set(Standing::Retired),
        Standing::Fetching(attempts) => attempts,
        _ if slot.read(&unsaved.key).is_some() => return Ok(()),
        _ => 0,
    };
    slot.set(Standing::Fetching(attempts + 1))?;
    let written = match fetch(record, program, unsaved) {
        Ok(entry) => slot.replace(&entry),
        Err(code) => {
            log::info!("cache: the driver does not give a program's binaries (error {code})");
            let may_pass = matches!(code, CL_OUT_OF_HOST_MEMORY | CL_OUT_OF_RESOURCES);
            return slot.set(if may_pass { Standing::Fetching(0) } else { Standing::Retired });
        }
    };
    folder::note_growth(folder, written.inspect_err(|_| _ = slot.set(Standing::Fetching(0)))?);
    log::debug!("cache: saved {slot}");
    Ok(())
}

fn fetch(
    record: &Record,
    program: &DriverProgram,
    Unsaved { key, build_time, .. }: Unsaved,
) -> Result<Entry, cl_int> {
    let first = *record.devices.first().ok_or(CL_INVALID_DEVICE)?;
    drivers::can_list_kernels(record, program)?;
    Ok(Entry {
        key,
        build_time,
        // SAFETY: the device is the context's.
        device: info::text(unsafe { program.table.device_info(first, CL_DEVICE_NAME) })?,
        // This makes every kernel, so it comes before the binaries.
        answers: Answers::gather(record, program)?,
        binaries: program.binaries()?,
        witnesses: identity::witnesses(record.chain),
    })
}
