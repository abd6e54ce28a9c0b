//! An Adreno-like OpenCL 2.0 driver whose contexts do not count their objects among their references.

use test_drivers::adreno::Adreno;
use test_drivers::answer::answer;
use test_drivers::{Driver, Function, Word, export_adreno};

const CL_CONTEXT_REFERENCE_COUNT: u32 = 0x1080;

struct Uncounted;

impl Driver for Uncounted {
    fn call(function: &'static Function, args: &mut [Word]) -> Word {
        match function.name {
            "clGetContextInfo" if u32::from(args[1]) == CL_CONTEXT_REFERENCE_COUNT => answer(args, &[1u32]),
            _ => Adreno::<2, 0>::call(function, args),
        }
    }
}

export_adreno!(Uncounted: 1.0 1.1 1.2 2.0 deprecated);
