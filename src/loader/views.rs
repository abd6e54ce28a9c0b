//! Which platforms each view shows, in what order, and through which chains.

use std::cell::Cell;
use std::cmp::Reverse;
use std::ffi::c_void;

use crate::api::*;
use crate::dispatch::{Chain, Stage, route, shortcuts};
use crate::driver::registry::{self, View};
use crate::driver::{DriverPlatform, vendors};
use crate::settings::{self, Wrap};
use crate::stages::{backfill, overrides, program, teardown, trace};
use crate::sync::{Mutex, OnceLock};
use crate::wrap::{self, Reserved};

static LOADER: OnceLock<Vec<&Chain>> = OnceLock::new();
static ICD: OnceLock<Vec<&Chain>> = OnceLock::new();

/// The drivers' own handles can lead to the chains of only one view: the first to ask.
static PASSES_THROUGH: OnceLock<Passer> = OnceLock::new();

#[derive(PartialEq)]
enum Passer {
    Loader,
    Layer,
}

/// Says whether the layer's view may start.
pub(super) fn claim_for_layer() -> bool {
    !is_reentrant() && *PASSES_THROUGH.get_or_init(|| Passer::Layer) == Passer::Layer
}

thread_local! {
    static STARTING: Cell<bool> = const { Cell::new(false) };
}

/// Whether this call comes from a driver or layer that we are starting. It must not wait for the start to end.
pub(super) fn is_reentrant() -> bool {
    STARTING.get()
}

pub(super) fn starting<R>(start: impl FnOnce() -> R) -> R {
    STARTING.set(true);
    let started = trace::span("loading drivers", start);
    STARTING.set(false);
    started
}

pub(super) fn loader_view() -> Option<&'static [&'static Chain]> {
    LOADER.get().map(Vec::as_slice)
}

pub(super) fn icd_view() -> Option<&'static [&'static Chain]> {
    ICD.get().map(Vec::as_slice)
}

fn platforms(view: View) -> Vec<&'static DriverPlatform> {
    registry::platforms(view).into_iter().filter(|platform| overrides::shows(platform)).collect()
}

/// The chain for a platform, unless there is no memory for its wrapper. Both views share it, so that a driver handle
/// never has two wrappers.
pub fn chain_for(platform: &'static DriverPlatform, wrapped: bool) -> Option<&'static Chain> {
    static ADDING: Mutex<()> = Mutex::new(());
    let _adding = ADDING.lock();
    let known =
        route::chains().find(|chain| std::ptr::eq(chain.platform, platform) && chain.wrapped == wrapped);
    if known.is_some() {
        return known;
    }
    let path = platform.library.path();
    let Ok(wrapper) = wrapped.then(Reserved::new).transpose() else {
        log::error!("skipping {path:?}: there is no memory to wrap its handles in");
        return None;
    };
    log::debug!("{path:?}: handles are {}", if wrapped { "wrapped" } else { "passed through" });
    let bottom = if wrapped { wrap::unwrapping_table(platform) } else { platform.table.clone() };
    let install = |stage, table: &mut Table| match stage {
        Stage::Teardown => teardown::install(table, platform),
        Stage::Backfill => backfill::install(table, platform),
        Stage::Program => program::install(table, platform),
        Stage::Overrides => {
            overrides::install(table, platform, wrapped);
            if wrapped {
                table.clGetExtensionFunctionAddressForPlatform = clGetExtensionFunctionAddressForPlatform;
            }
        }
        Stage::Profiling => trace::install_profiling(table),
        Stage::Trace => trace::install(table),
    };
    let chain = route::add(Chain::new(platform, wrapper.as_ref().map(Reserved::handle), bottom, install));
    wrapper.map(|wrapper| wrapper.fill(chain, Platform::KIND, platform.handle.0, None));
    shortcuts::refresh();
    Some(chain)
}

// A wrapped platform reports `cl_khr_icd`, and that extension's function is ours, not the driver's.
entry_point!(clGetExtensionFunctionAddressForPlatform, |platform, name| {
    Ok(if c_string(name) == Some(c"clIcdGetPlatformIDsKHR") {
        icd_platform_ids as *mut c_void
    } else {
        overrides::clGetExtensionFunctionAddressForPlatform(platform, name)
    })
});

pub(super) fn start_loader_view() {
    let is_beside_layer = *PASSES_THROUGH.get_or_init(|| Passer::Loader) == Passer::Layer;
    let mut platforms = platforms(View::Loader);
    let several = platforms.len() > 1;
    if several && !vendors::keep_order() {
        // As ocl-icd does: by GPUs, then CPUs, then all devices.
        let types = [CL_DEVICE_TYPE_GPU, CL_DEVICE_TYPE_CPU, CL_DEVICE_TYPE_ALL];
        platforms.sort_by_cached_key(|platform| Reverse(types.map(|kind| platform.devices(kind).len())));
    }
    let wraps = |platform: &DriverPlatform| {
        is_beside_layer
            || platform.settings.wrap == Wrap::Always
            || several && !can_be_routed(platform, &platforms)
    };
    let chains: Vec<_> =
        platforms.iter().filter_map(|&platform| chain_for(platform, wraps(platform))).collect();
    route::set_default(default_among(&chains));
    LOADER.get_or_init(|| chains);
}

/// Whether its driver's own handles lead to the right functions. One driver's platforms may share a table, and then
/// their objects cannot be told apart, so only those that are just like the newest can do without wrappers.
pub(super) fn can_be_routed(platform: &DriverPlatform, all: &[&DriverPlatform]) -> bool {
    let sharers = all.iter().filter(|other| other.dispatch_table == platform.dispatch_table);
    let is_alike = |newest: &&DriverPlatform| {
        newest.version == platform.version
            && Entry::ALL.iter().all(|&entry| newest.table[entry] == platform.table[entry])
    };
    platform.dispatch_table.is_some()
        && sharers.min_by_key(|other| Reverse(other.version)).is_some_and(is_alike)
}

pub(super) fn default_among<T: Copy>(platforms: &[T]) -> Option<T> {
    let Some(number) = settings::variable("OCL_ICD_DEFAULT_PLATFORM") else {
        return platforms.first().copied();
    };
    let chosen =
        number.to_string_lossy().trim().parse().ok().and_then(|index: usize| platforms.get(index).copied());
    if chosen.is_none() && !platforms.is_empty() {
        let last = platforms.len() - 1;
        log::warn!(
            "OCL_ICD_DEFAULT_PLATFORM={number:?} is not a number from 0 to {last}, so there is no default platform"
        );
    }
    chosen
}

/// Answers a request for the list of platforms.
///
/// # Safety
/// `out` is null or has `room` places; `count` is null or writable.
pub(super) unsafe fn list(chains: &[&Chain], room: u32, out: *mut Platform, count: *mut u32) -> cl_int {
    let handles: Vec<_> = chains.iter().map(|chain| chain.handle()).collect();
    // SAFETY: the caller's promise.
    let code = unsafe { info::reply_handles(&handles, CL_PLATFORM_NOT_FOUND_KHR, room, out, count) };
    trace::listed_platforms(room, out, count, code);
    code
}

/// `clIcdGetPlatformIDsKHR`
///
/// # Safety
/// `out` is null or has `room` places; `count` is null or writable.
pub unsafe extern "C" fn icd_platform_ids(room: u32, out: *mut Platform, count: *mut u32) -> cl_int {
    // A driver that is itself a loader, and has read our .icd file, must not be offered itself.
    let chains: &[&Chain] = if is_reentrant() {
        &[]
    } else {
        let wrap_all =
            || platforms(View::Icd).into_iter().filter_map(|platform| chain_for(platform, true)).collect();
        ICD.get_or_init(|| starting(wrap_all))
    };
    // SAFETY: the caller's promise.
    unsafe { list(chains, room, out, count) }
}
