//! The Adreno-like driver, calling its own exported names through the dynamic linker: as it starts, during
//! a call, from a thread of its own, and with `ADRENO_CALL_AT_LOAD` from its constructor.

use test_drivers::adreno::{Adreno, PLATFORM};
use test_drivers::constants::*;
use test_drivers::switches::switch;
use test_drivers::{Driver, Function, Word, at_load, die, export_adreno};

/// Hidden from the optimiser, which would otherwise call the definitions in this file directly.
mod by_name {
    unsafe extern "C" {
        pub safe fn clGetDeviceIDs(
            platform: usize,
            kind: u64,
            room: u32,
            list: usize,
            count: &mut u32,
        ) -> i32;
        pub safe fn clFinish(queue: usize) -> i32;
    }
}

fn demand_success(status: i32) {
    if status != CL_SUCCESS {
        die(format_args!("a call to its own name gave error {status}"));
    }
}

fn count_devices() {
    let function = std::hint::black_box(
        by_name::clGetDeviceIDs as extern "C" fn(usize, u64, u32, usize, &mut u32) -> i32,
    );
    demand_success(function(PLATFORM, CL_DEVICE_TYPE_ALL, 0, 0, &mut 0));
}

fn finish(queue: Word) {
    demand_success(std::hint::black_box(by_name::clFinish as extern "C" fn(usize) -> i32)(queue.size()));
}

struct SelfCalling;

impl Driver for SelfCalling {
    fn call(function: &'static Function, args: &mut [Word]) -> Word {
        match function.name {
            "clGetPlatformIDs" => count_devices(),
            "clEnqueueNDRangeKernel" => finish(args[0]),
            "clEnqueueReadBuffer" => std::thread::scope(|scope| _ = scope.spawn(|| finish(args[0]))),
            _ => {}
        }
        <Adreno>::call(function, args)
    }
}

at_load!(switch("ADRENO_CALL_AT_LOAD").inspect(|_| count_devices()));
export_adreno!(SelfCalling: 1.0 1.1 1.2 2.0 2.1 2.2 3.0 3.1 deprecated);
