//! The table that sends each call to the top of its platform's chain.

use crate::api::*;
use crate::dispatch::{hook, route};

macro_rules! route_all {
    ($($visibility:tt fn $name:ident($($argument:ident: $type:ty),*) -> $result:ty $(= $wrapping:ident)?;)*) => {
        Table { $($name: {
            hook!($name, |chain $(, $argument)*| Ok((chain.top().$name)($($argument),*)));
            $name
        }),* }
    };
}

static BY_SEARCH: Table = for_each_entry_point!(route_all);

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

/// Every entry point that leads to a platform, for any number of platforms.
pub(super) static ROUTED: Table = Table {
    clGetPlatformInfo,
    clGetDeviceIDs,
    clUnloadPlatformCompiler,
    clGetExtensionFunctionAddressForPlatform,
    ..Table::forwarding::<Quickly>()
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
