//! Where the exports lead: at first to the start of the loader's view, and then to its layers or platforms.

use super::routing::ROUTED;
use super::{layers, lookup, views};
use crate::api::*;
use crate::dispatch::shortcuts::JumpTable;
use crate::dispatch::words::{self, Server};
use crate::dispatch::{Chain, route};
use crate::driver::Library;
use crate::sync::OnceLock;

pub static EXPORTS: JumpTable =
    JumpTable::new(Table { clGetExtensionFunctionAddress, ..words::table::<FirstCall>() });

/// The whole API, as the loader serves it.
static LOADER: Table = Table {
    clGetPlatformIDs,
    clUnloadCompiler,
    clGetExtensionFunctionAddress: lookup::clGetExtensionFunctionAddress,
    clGetExtensionFunctionAddressForPlatform: lookup::clGetExtensionFunctionAddressForPlatform,
    ..ROUTED
};

entry_point!(clGetPlatformIDs, |room, platforms, num_platforms| {
    Ok(views::list(views::loader_view().unwrap_or_default(), room, platforms, num_platforms))
});

/// Only a hint, which loaders take without a word to any driver.
extern "C" fn clUnloadCompiler() -> cl_int {
    CL_SUCCESS
}

/// Where calls go until the loader's view has started.
struct FirstCall;

impl Server for FirstCall {
    unsafe fn serve(entry: Entry, words: &mut [u64]) -> u64 {
        let handle = entry.subject().map(|_| words[0] as usize);
        // SAFETY: the caller's promise, and the function is this entry's.
        unsafe { words::invoke(entry, function_at_first(entry, handle), words) }
    }
}

fn function_at_first(entry: Entry, handle: Option<usize>) -> Function {
    if views::is_reentrant() {
        // A driver's constructors run before we can bind its names to itself, so pass their calls back.
        let own = Library::being_opened().and_then(|library| library.symbol(entry.name()));
        return own.unwrap_or(LOADER[entry]);
    }
    // A wrapper from the ICD view is no reason to become a loader.
    if handle.is_some_and(route::is_our_handle) {
        return LOADER[entry];
    }
    start();
    EXPORTS.get(entry)
}

// Another loader calls this of its ICDs, which is no reason to become a loader either.
entry_point!(clGetExtensionFunctionAddress, |name| {
    let is_icd = views::icd_view().is_some() || c_string(name).is_none_or(lookup::is_asked_by_loaders);
    if is_icd && !views::is_reentrant() {
        return Ok(lookup::clGetExtensionFunctionAddress(name));
    }
    Ok((const { words::table::<FirstCall>().clGetExtensionFunctionAddress })(name))
});

fn start() {
    static STARTED: OnceLock<()> = OnceLock::new();
    STARTED.get_or_init(|| {
        views::starting(|| {
            views::start_loader_view();
            match layers::stack(&LOADER, &EXPORTS) {
                Some(outermost) => EXPORTS.lead_to(outermost),
                None => EXPORTS.take_shortcuts(&LOADER),
            }
        });
    });
}

/// The loader's view, started if need be; `None` to a driver that we are starting.
pub fn started_chains() -> Option<&'static [&'static Chain]> {
    if !views::is_reentrant() {
        start();
    }
    views::loader_view()
}
