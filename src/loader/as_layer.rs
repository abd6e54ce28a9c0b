//! The view in which clshim is a layer of another loader, and serves the drivers that have their own `.icd` files.
//!
//! Handles pass through. A call for a platform that has no chain here goes on to the loader untouched.

use std::ffi::{c_char, c_void};
use std::ptr;

use super::layers::{CL_LAYER_API_VERSION, CL_LAYER_API_VERSION_100};
use super::routing::HAS_QUICK_TABLE;
use super::views;
use crate::api::*;
use crate::dispatch::words::{self, Server};
use crate::dispatch::{Chain, route};
use crate::driver::{DriverPlatform, Provider};
use crate::stages::{overrides, program};
use crate::sync::OnceLock;

const CL_LAYER_NAME: u32 = 0x4241;

struct Below {
    /// The loader's table, or that of the layer under this one.
    table: Table,
    /// The slots that other layers have taken. All other calls can go straight to the driver.
    layered: Vec<Entry>,
}

static BELOW: OnceLock<Below> = OnceLock::new();
/// The platforms that the device policy hides. It is set once all the chains have been made.
static HIDDEN: OnceLock<Vec<Platform>> = OnceLock::new();

fn next() -> &'static Table {
    &BELOW.get().expect("the loader gets our table only after we have its own").table
}

/// `clGetLayerInfo`
pub fn layer_info(name: u32, reply: info::Reply) -> cl_int {
    match name {
        CL_LAYER_API_VERSION => reply.value(CL_LAYER_API_VERSION_100),
        CL_LAYER_NAME => reply.text("clshim"),
        _ => CL_INVALID_VALUE,
    }
}

/// Takes the loader's table and gives ours, or gives its own back if clshim is already at work.
pub fn start_layer(target: &'static [Option<Function>]) -> &'static [Option<Function>] {
    let slots: Vec<_> =
        Entry::ALL[..DISPATCH_SLOTS].iter().zip(target).filter_map(|(&e, &f)| Some((e, f?))).collect();
    let providers = Provider::of_each(slots.iter().map(|&(_, function)| function));
    let mut is_first = false;
    if !providers.contains(&Provider::Clshim) && views::claim_for_layer() {
        BELOW.get_or_init(|| {
            is_first = true;
            let mut table = Table::MISSING.clone();
            // SAFETY: a loader's table has the functions of these entries, in this order.
            slots.iter().for_each(|&(entry, function)| unsafe { table.set(entry, function) });
            let layered = slots.iter().zip(providers).filter(|(_, provider)| *provider == Provider::Layer);
            Below { table, layered: layered.map(|(slot, _)| slot.0).collect() }
        });
    }
    if !is_first {
        log::debug!("clshim is already at work in this process, so as a layer it does nothing");
        return target;
    }
    route::become_layer();
    &LAYER
}

/// Makes the chains at the first call, when the loader has finished its own start.
fn start() -> &'static [Platform] {
    if views::is_reentrant() {
        return &[];
    }
    HIDDEN.get_or_init(|| views::starting(make_chains))
}

fn make_chains() -> Vec<Platform> {
    // SAFETY: `handles` gives buffers of the stated sizes.
    let list = |room, out, count| unsafe { (next().clGetPlatformIDs)(room, out, count) };
    let handles = info::handles(list).unwrap_or_default();
    let read = |&handle| {
        let mut platform = DriverPlatform::behind_loader(handle)?;
        for &entry in BELOW.get()?.layered.iter() {
            // The lookup must stay the driver's, to tell its functions from those of a layer.
            if platform.table.has(entry) && entry != Entry::clGetExtensionFunctionAddressForPlatform {
                platform.table.copy_slot(entry, next());
            }
        }
        Some(&*Box::leak(Box::new(platform)))
    };
    let platforms: Vec<_> = handles.iter().filter_map(read).collect();
    for platform in platforms.iter().filter(|platform| views::can_be_routed(platform, &platforms)) {
        views::chain_for(platform, false);
    }

    let hidden: Vec<_> =
        platforms.iter().filter(|platform| !overrides::shows(platform)).map(|p| p.handle).collect();
    // The Khronos loader has no default platform, and ocl-icd chooses its own as we would.
    // SAFETY: loaders take a null platform.
    if info::bytes(unsafe { next().platform_info(Platform::NULL, CL_PLATFORM_NAME) }).is_ok() {
        let shown: Vec<_> = handles.iter().copied().filter(|handle| !hidden.contains(handle)).collect();
        let default = views::default_among(if shown.is_empty() { &handles } else { &shown });
        // SAFETY: a platform is not read.
        route::set_default(default.and_then(|handle| unsafe { route::chain_of(handle) }.ok()));
    }
    hidden
}

/// A wrapped chain belongs to the ICD view, and gets its calls from the loader below us.
fn served(chain: Option<&'static Chain>) -> Option<&'static Chain> {
    chain.filter(|chain| !chain.wrapped)
}

struct BySearch;

impl Server for BySearch {
    unsafe fn serve(entry: Entry, words: &mut [u64]) -> u64 {
        start();
        // SAFETY: the caller's promise.
        unsafe {
            let chain = served(words::chain_of(entry, words).ok());
            words::invoke(entry, chain.map_or_else(|| next()[entry], |chain| chain.shortest(entry)), words)
        }
    }
}

static BY_SEARCH: Table = words::table::<BySearch>();

struct Quickly;

impl Router for Quickly {
    #[inline(always)]
    fn resolve(entry: Entry, subject: Option<(Kind, usize)>) -> Result<Function, cl_int> {
        // SAFETY: the handle is the first argument of an entry point.
        let chain = served(subject.and_then(|(kind, handle)| unsafe { route::quickly(kind, handle) }));
        Ok(chain.map_or_else(|| BY_SEARCH[entry], |chain| chain.shortest(entry)))
    }
}

static LAYER: [Option<Function>; DISPATCH_SLOTS] = Table {
    clGetPlatformIDs,
    clGetPlatformInfo,
    clGetDeviceIDs,
    clGetExtensionFunctionAddress,
    clGetExtensionFunctionAddressForPlatform,
    ..if HAS_QUICK_TABLE { Table::forwarding::<Quickly>() } else { words::table::<BySearch>() }
}
.dispatch_slots();

entry_point!(clGetPlatformIDs, |room, platforms, num_platforms| {
    let (hidden, list) = (start(), |room, out, count| (next().clGetPlatformIDs)(room, out, count));
    if hidden.is_empty() {
        return Ok(list(room, platforms, num_platforms));
    }
    let mut shown = info::handles(list)?;
    shown.retain(|platform| !hidden.contains(platform));
    Ok(info::reply_handles(&shown, CL_PLATFORM_NOT_FOUND_KHR, room, platforms, num_platforms))
});

fn or_default(platform: Platform) -> Platform {
    start();
    served(route::default_chain().ok()).filter(|_| platform.is_null()).map_or(platform, Chain::handle)
}

entry_point!(clGetPlatformInfo, |platform, name, size, value, size_ret| {
    Ok((BY_SEARCH.clGetPlatformInfo)(or_default(platform), name, size, value, size_ret))
});

entry_point!(clGetDeviceIDs, |platform, device_type, room, devices, num_devices| {
    Ok((BY_SEARCH.clGetDeviceIDs)(or_default(platform), device_type, room, devices, num_devices))
});

/// What `chain` hands out in the place of `theirs`, the answer from below; `None` if that is not its driver's answer,
/// but a function of the loader's, another layer's or another driver's.
///
/// # Safety
/// `name` is null or a C string.
unsafe fn in_place_of(theirs: *mut c_void, chain: &Chain, name: *const c_char) -> Option<*mut c_void> {
    // SAFETY: the caller's promise, and the platform is the chain's.
    unsafe {
        let drivers = chain.platform.function(c_string(name)?).map_or(ptr::null_mut(), Function::address);
        (theirs.is_null() || theirs == drivers)
            .then(|| (chain.top().clGetExtensionFunctionAddressForPlatform)(chain.handle(), name))
    }
}

/// Hands out a function from below as it is. Unless it is the loader's, calls of it go round us, so it counts as a
/// function that we do not know.
///
/// # Safety
/// `name` is null or a C string.
unsafe fn passed_on(theirs: *mut c_void, name: *const c_char) -> *mut c_void {
    // SAFETY: the caller's promise.
    let name = unsafe { c_string(name) }.unwrap_or_default();
    let is_loaders =
        name == c"clGetICDLoaderInfoOCLICD" || Entry::named(name).and_then(Entry::slot_since).is_some();
    let is_admitted =
        || route::chains().find(|chain| !chain.wrapped).is_none_or(program::admits_unknown_function);
    if theirs.is_null() || is_loaders || is_admitted() { theirs } else { ptr::null_mut() }
}

entry_point!(clGetExtensionFunctionAddressForPlatform, |platform, name| {
    let theirs = (next().clGetExtensionFunctionAddressForPlatform)(platform, name);
    let chain = served(route::chain_of(or_default(platform)).ok());
    let Some(chain) = chain else { return Ok(theirs) };
    Ok(in_place_of(theirs, chain, name).unwrap_or_else(|| passed_on(theirs, name)))
});

entry_point!(clGetExtensionFunctionAddress, |name| {
    start();
    let theirs = (next().clGetExtensionFunctionAddress)(name);
    // With several platforms, an emulation could be given another's objects.
    let may_be_meant = |chain: &&Chain| !chain.wrapped && (!theirs.is_null() || route::chains().count() == 1);
    Ok(route::chains()
        .filter(may_be_meant)
        .find_map(|chain| in_place_of(theirs, chain, name))
        .unwrap_or_else(|| passed_on(theirs, name)))
});
