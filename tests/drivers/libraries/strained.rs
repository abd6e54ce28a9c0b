//! The Adreno-like driver, with no room for a launch or for a buffer of over 4 MiB.

use test_drivers::adreno::Adreno;
use test_drivers::{Driver, Function, Word, export_adreno};

const CL_MEM_OBJECT_ALLOCATION_FAILURE: i32 = -4;
const CL_OUT_OF_RESOURCES: i32 = -5;
const CL_INVALID_WORK_ITEM_SIZE: i32 = -55;

struct Strained;

impl Driver for Strained {
    fn call(function: &'static Function, args: &mut [Word]) -> Word {
        match function.name {
            "clEnqueueNDRangeKernel" if u32::from(args[2]) == 3 => {
                function.fail(args, CL_INVALID_WORK_ITEM_SIZE)
            }
            "clEnqueueNDRangeKernel" => function.fail(args, CL_OUT_OF_RESOURCES),
            "clCreateBuffer" if args[2].size() > 4 << 20 => {
                function.fail(args, CL_MEM_OBJECT_ALLOCATION_FAILURE)
            }
            _ => <Adreno>::call(function, args),
        }
    }
}

export_adreno!(Strained: 1.0 1.1 1.2 2.0 2.1 2.2 3.0 deprecated);
