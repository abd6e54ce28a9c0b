//! The Adreno-like driver with more habits of Qualcomm's `libOpenCL.so`. It exports vendor functions that its lookup
//! does not know, refuses a NULL platform, and has an ICD entry that succeeds without writing a count.

use test_drivers::adreno::Adreno;
use test_drivers::constants::*;
use test_drivers::{Driver, Function, Word, export};

struct Qualcomm;

impl Driver for Qualcomm {
    fn call(function: &'static Function, args: &mut [Word]) -> Word {
        match function.name {
            "clGetPlatformInfo" | "clGetDeviceIDs" if args[0].is_null() => CL_INVALID_PLATFORM.into(),
            "clGetExtensionFunctionAddress" if args[0].text() == "clIcdGetPlatformIDsKHR" => Word::NULL,
            _ => <Adreno>::call(function, args),
        }
    }
}

export!(Qualcomm: 1.0 1.1 1.2 2.0 2.1 2.2 3.0 deprecated);

#[unsafe(no_mangle)]
extern "C" fn clIcdGetPlatformIDsKHR() -> i32 {
    CL_SUCCESS
}

/// Stops the process unless the context is the driver's own.
#[unsafe(no_mangle)]
extern "C" fn clSetPerfHintQCOM(context: usize, hint: u32) -> i32 {
    println!("clSetPerfHintQCOM {hint}");
    let count = |name| <Adreno>::call(Function::named(name).unwrap(), &mut [context.into()]).into();
    i32::min(count("clRetainContext"), count("clReleaseContext"))
}

/// Takes more arguments of each sort than any processor has registers for.
#[rustfmt::skip]
#[unsafe(no_mangle)]
extern "C" fn clEnqueueXNDRangeKernelQCOM(
    a: u32, b: u64, c: usize, d: usize, e: usize, f: usize, g: usize, h: usize, i: u64, j: u32,
    k: f64, l: f64, m: f64, n: f64, o: f64, p: f64, q: f64, r: f64, s: f64,
) -> i32 {
    println!("{a} {b:#x} {:?} {i:#x} {j} {:?}", [c, d, e, f, g, h], [k, l, m, n, o, p, q, r, s]);
    7
}

macro_rules! printing {
    ($($name:ident($($argument:ident)*);)*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $name($($argument: usize),*) -> usize {
            println!("{} {:?}", stringify!($name), [$($argument),*].map(|argument| argument as u32));
            0
        }
    )*};
}

printing! {
    clGetMLInterfaceQCOM(major minor);
    clNewRecordingQCOM(queue error);
    clEndRecordingQCOM(recording);
    clRetainRecordingQCOM(recording);
    clReleaseRecordingQCOM(recording);
    clEnqueueRecordingQCOM(queue recording a b c d e f g h waits wait_list event);
    clEnqueueRecordingSVMQCOM(queue recording a b c d e f g h i j k l waits wait_list event);
}
