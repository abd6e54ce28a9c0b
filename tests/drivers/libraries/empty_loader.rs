//! A vendor's `libOpenCL.so` that is a loader with no driver behind it: every function, and no platform.

use test_drivers::{Driver, Function, Word, export};

const CL_PLATFORM_NOT_FOUND_KHR: i32 = -1001;

struct EmptyLoader;

impl Driver for EmptyLoader {
    fn call(function: &'static Function, args: &mut [Word]) -> Word {
        function.fail(args, CL_PLATFORM_NOT_FOUND_KHR)
    }
}

export!(EmptyLoader: 1.0 1.1 1.2 2.0 2.1 2.2 3.0 deprecated);
