//! Which platforms each view shows, and in what order.

use std::cell::Cell;
use std::cmp::Reverse;
use std::sync::{Once, OnceLock};

use super::{chain_for, entrance, layers};
use crate::api::*;
use crate::dispatch::Chain;
use crate::dispatch::route;
use crate::driver::registry::{self, View};
use crate::driver::{DriverPlatform, vendors};
use crate::settings::{self, Wrap};
use crate::stages::overrides;

pub(super) struct LoaderView {
    pub chains: Vec<&'static Chain>,
    /// What a null platform means.
    pub default: Option<&'static Chain>,
}

static LOADER: OnceLock<LoaderView> = OnceLock::new();
static ICD: OnceLock<Vec<&Chain>> = OnceLock::new();

thread_local! {
    static STARTING: Cell<bool> = const { Cell::new(false) };
}

/// Whether this call comes from a driver or layer that we are starting. It must not wait for the start to end.
pub(super) fn is_reentrant() -> bool {
    STARTING.get()
}

fn starting<R>(start: impl FnOnce() -> R) -> R {
    STARTING.set(true);
    let started = start();
    STARTING.set(false);
    started
}

pub(super) fn loader_view() -> Option<&'static LoaderView> {
    LOADER.get()
}

pub(super) fn icd_view() -> Option<&'static [&'static Chain]> {
    ICD.get().map(Vec::as_slice)
}

fn platforms(view: View) -> Vec<&'static DriverPlatform> {
    let all = registry::drivers(view).into_iter().flat_map(|driver| &driver.platforms);
    all.filter(|platform| overrides::shows(platform)).collect()
}

pub(super) fn start_loader_view() {
    static START: Once = Once::new();
    START.call_once(|| {
        starting(|| {
            LOADER.get_or_init(LoaderView::new);
            entrance::open(layers::stack());
        });
    });
}

/// The loader's view, started if need be; `None` to a driver that we are starting.
pub fn started_chains() -> Option<&'static [&'static Chain]> {
    if !is_reentrant() {
        start_loader_view();
    }
    loader_view().map(|view| &*view.chains)
}

impl LoaderView {
    fn new() -> Self {
        let mut platforms = platforms(View::Loader);
        let several = platforms.len() > 1;
        if several && !vendors::keep_order() {
            // As ocl-icd does: by GPUs, then CPUs, then all devices.
            let types = [CL_DEVICE_TYPE_GPU, CL_DEVICE_TYPE_CPU, CL_DEVICE_TYPE_ALL];
            platforms.sort_by_cached_key(|platform| Reverse(types.map(|kind| platform.devices(kind).len())));
        }
        let wraps = |platform: &DriverPlatform| {
            platform.settings.wrap == Wrap::Always || several && !can_be_routed(platform, &platforms)
        };
        let chains: Vec<_> = platforms.iter().map(|&platform| chain_for(platform, wraps(platform))).collect();
        route::pass_through(chains.iter().copied().filter(|chain| !chain.wrapped).collect());
        Self { default: default_among(&chains), chains }
    }
}

/// Whether its driver's own handles lead to the right functions. One driver's platforms may share a table, and then
/// their objects cannot be told apart, so only those that are just like the newest can do without wrappers.
fn can_be_routed(platform: &DriverPlatform, all: &[&DriverPlatform]) -> bool {
    let sharers = all.iter().filter(|other| other.dispatch_table == platform.dispatch_table);
    let is_alike = |newest: &&DriverPlatform| {
        newest.version == platform.version
            && Entry::ALL.iter().all(|&entry| newest.table[entry] == platform.table[entry])
    };
    platform.dispatch_table.is_some()
        && sharers.min_by_key(|other| Reverse(other.version)).is_some_and(is_alike)
}

fn default_among(chains: &[&'static Chain]) -> Option<&'static Chain> {
    let Some(number) = settings::variable("OCL_ICD_DEFAULT_PLATFORM") else { return chains.first().copied() };
    let chosen =
        number.to_string_lossy().trim().parse().ok().and_then(|index: usize| chains.get(index).copied());
    if chosen.is_none() && !chains.is_empty() {
        let last = chains.len() - 1;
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
    unsafe { info::reply_handles(&handles, CL_PLATFORM_NOT_FOUND_KHR, room, out, count) }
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
            || platforms(View::Icd).into_iter().map(|platform| chain_for(platform, true)).collect();
        let chains = ICD.get_or_init(|| starting(wrap_all));
        entrance::expect_wrappers();
        chains
    };
    // SAFETY: the caller's promise.
    unsafe { list(chains, room, out, count) }
}
