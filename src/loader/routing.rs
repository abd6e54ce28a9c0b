//! The table that sends each call to the top of its platform's chain.

use crate::api::*;
use crate::dispatch::route;
use crate::dispatch::words::{self, Server};

struct BySearch;

impl Server for BySearch {
    unsafe fn serve(entry: Entry, words: &mut [u64]) -> u64 {
        // SAFETY: the caller's promise.
        unsafe {
            match words::chain_of(entry, words) {
                Ok(chain) => words::invoke(entry, chain.shortest(entry), words),
                Err(code) => words::fail(entry, words, code),
            }
        }
    }
}

static BY_SEARCH: Table = words::table::<BySearch>();

/// Makes no call of its own, and so needs no stack frame.
struct Quickly;

impl Router for Quickly {
    #[inline(always)]
    fn resolve(entry: Entry, subject: Option<(Kind, usize)>) -> Result<Function, cl_int> {
        // SAFETY: the handle is the first argument of an entry point.
        let chain = subject.and_then(|(kind, handle)| unsafe { route::quickly(kind, handle) });
        Ok(chain.map_or_else(|| BY_SEARCH[entry], |chain| chain.shortest(entry)))
    }
}

/// Whether a table of such functions stands in front of the one that searches. Android's library is optimised for size,
/// which gives them a frame all the same.
pub(super) const HAS_QUICK_TABLE: bool = !cfg!(target_os = "android");

/// Every entry point that leads to a platform, for any number of platforms.
pub(super) static ROUTED: Table = Table {
    clGetPlatformInfo,
    clGetDeviceIDs,
    clUnloadPlatformCompiler,
    clGetExtensionFunctionAddressForPlatform,
    ..if HAS_QUICK_TABLE { Table::forwarding::<Quickly>() } else { words::table::<BySearch>() }
};

/// Defines functions to which a null platform means the default one.
macro_rules! on_platform_or_default {
    ($($name:ident($platform:ident $(, $argument:ident)*);)*) => {$(
        entry_point!($name, |$platform $(, $argument)*| {
            let chain = if $platform.is_null() { route::default_chain() } else { route::chain_of($platform) }?;
            Ok((chain.top().$name)(chain.handle() $(, $argument)*))
        });
    )*};
}

on_platform_or_default! {
    clGetPlatformInfo(platform, name, size, value, size_ret);
    clGetDeviceIDs(platform, device_type, room, devices, num_devices);
    clUnloadPlatformCompiler(platform);
    clGetExtensionFunctionAddressForPlatform(platform, name);
}
