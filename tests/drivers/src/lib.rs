//! Parts for OpenCL test drivers. The drivers themselves are in `libraries/`.
//!
//! A driver is one function, [`Driver::call`], that receives every OpenCL call as a [`Function`] and an array
//! of [`Word`]s. Nothing here comes from clshim's code, so that the two cannot share a mistake.

pub mod adreno;
pub mod answer;
pub mod constants;
mod function;
pub mod icd;
pub mod mock;
pub mod switches;
mod word;

pub use function::{Class, Function, Kind, Version};
pub use generated::FUNCTIONS;
pub use word::{Word, symbol};

pub trait Driver: Sized {
    /// Serves one call. To change a few calls of another driver, match on `function.name` and pass on the rest.
    fn call(function: &'static Function, args: &mut [Word]) -> Word;

    /// The address of this driver's C entry point for `function`. It is never an exported symbol.
    fn entry(function: &Function) -> usize {
        generated::entry::<Self>(function.index)
    }
}

#[doc(hidden)]
#[allow(unused_variables, clippy::all, clippy::undocumented_unsafe_blocks)]
pub mod generated {
    use crate::{Class::*, Driver, Function, Kind::*};
    include!(concat!(env!("OUT_DIR"), "/functions.rs"));
}

/// Stops the process, as a real driver would crash, but says why.
pub fn die(reason: std::fmt::Arguments) -> ! {
    eprintln!("test driver: {reason}");
    std::process::abort()
}

/// Evaluates an expression inside `dlopen`, as a C constructor would.
#[macro_export]
macro_rules! at_load {
    ($work:expr) => {
        #[used]
        #[unsafe(link_section = ".init_array")]
        static AT_LOAD: extern "C" fn() = {
            extern "C" fn run() {
                $work;
            }
            run
        };
    };
}
