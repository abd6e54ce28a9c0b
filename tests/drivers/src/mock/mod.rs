//! A strict driver that lives in memory. It has every function and keeps objects, references and callbacks
//! as the specification says, but runs no kernel. Any handle that is not live and of the right class stops it.

mod calls;
mod info;
mod objects;
mod platform;

use std::sync::OnceLock;
use std::sync::atomic::Ordering;

use crate::answer::answer_list;
use crate::constants::CL_SUCCESS;
use crate::switches::trace_or_fail;
use crate::{Driver, Function, Word};
pub use info::OWN_HANDLE;
pub use platform::{OTHER_EXTENSIONS, Style, at_load};

pub struct Mock;

impl Driver for Mock {
    fn call(function: &'static Function, args: &mut [Word]) -> Word {
        if platform::IS_TORN_DOWN.load(Ordering::Relaxed) {
            crate::die(format_args!("{} came after its teardown", function.name));
        }
        if let Some(failure) = trace_or_fail(function, args) {
            return failure;
        }
        let status = OBSERVER.get().map_or(CL_SUCCESS, |observer| observer(function.index, args.as_ptr()));
        match function.name {
            _ if status != CL_SUCCESS => function.fail(args, status),
            "clGetPlatformIDs" => answer_list(args, &platform::list()),
            "clGetExtensionFunctionAddress" => platform::extension_function(&args[0].text()).into(),
            _ => calls::call(function, args),
        }
    }
}

/// Sees each call first, as an index into `FUNCTIONS` and its arguments, and may fail it with an error.
pub type Observer = extern "C" fn(usize, *const Word) -> i32;

#[doc(hidden)]
pub static OBSERVER: OnceLock<Observer> = OnceLock::new();

/// Like [`export!`](crate::export), for a [`Mock`] of some [`Style`].
#[macro_export]
macro_rules! export_mock {
    ($style:ident: $($which:tt)*) => {
        $crate::export!($crate::mock::Mock: $($which)*);
        $crate::at_load!($crate::mock::at_load($crate::mock::Style::$style));

        #[unsafe(no_mangle)]
        extern "C" fn mock_observe(observer: $crate::mock::Observer) {
            $crate::mock::OBSERVER.set(observer).unwrap();
        }
    };
}
