//! A driver with Adreno's habits, in front of a real one: its handles are small numbers, its ICD entry
//! reports no platforms, and a handle that it never issued stops the process.

mod beneath;
mod callbacks;
mod forward;
mod handles;
mod identity;

use crate::answer::answer_list;
use crate::constants::*;
use crate::switches::trace_or_fail;
use crate::{Driver, Function, Kind, Word};
use beneath::BENEATH;
pub use handles::PLATFORM;

/// The driver, claiming at most OpenCL `MAJOR.MINOR`.
pub struct Adreno<const MAJOR: u32 = 3, const MINOR: u32 = 1>;

impl<const MAJOR: u32, const MINOR: u32> Driver for Adreno<MAJOR, MINOR> {
    fn call(function: &'static Function, args: &mut [Word]) -> Word {
        trace_or_fail(function, args).unwrap_or_else(|| Self::serve(function, args))
    }
}

impl<const MAJOR: u32, const MINOR: u32> Adreno<MAJOR, MINOR> {
    /// Serves a call that is neither traced nor made to fail: one that a driver in front of this one makes.
    pub fn serve(function: &'static Function, args: &mut [Word]) -> Word {
        match function.name {
            "clGetPlatformIDs" => answer_list(args, &[PLATFORM]),
            "clGetExtensionFunctionAddress" => extension_function::<Self>(&args[0].text()).into(),
            "clGetExtensionFunctionAddressForPlatform" => {
                handles::real(args[0].size(), function);
                extension_function::<Self>(&args[1].text()).into()
            }
            _ => identity::call(function, args, (MAJOR, MINOR)),
        }
    }
}

fn extension_function<D: Driver>(name: &str) -> usize {
    if name == "clIcdGetPlatformIDsKHR" {
        return no_icd_platforms as *const () as usize;
    }
    Function::for_revision(name, BENEATH.command_buffer_revision())
        .filter(|function| function.is_extension() && identity::shows(function.group))
        .filter(|function| function.position(Kind::ChainedConfigs).is_none())
        .filter(|function| BENEATH.extension_function(function.name) != 0)
        .map_or(0, D::entry)
}

/// Adreno's `clIcdGetPlatformIDsKHR`.
pub extern "C" fn no_icd_platforms(_room: u32, _platforms: usize, count: usize) -> i32 {
    Word::from(count).set(0, 0u32);
    CL_SUCCESS
}

/// Like [`export!`](crate::export), and exports the broken ICD entry too.
#[macro_export]
macro_rules! export_adreno {
    ($driver:ty: $($which:tt)*) => {
        $crate::export!($driver: $($which)*);

        #[unsafe(no_mangle)]
        extern "C" fn clIcdGetPlatformIDsKHR(room: u32, platforms: usize, count: usize) -> i32 {
            $crate::adreno::no_icd_platforms(room, platforms, count)
        }
    };
}
