//! The Adreno-like driver, with the ways of real ones around builds and binaries.
//!
//! It builds on a thread of its own when there is a callback, and forgets the arguments and the preferred
//! work-group multiple of kernels from binaries.
//! It tells the newest context's callback when it cannot describe an argument.
//! `FICKLE` adds a fault: `refuse` or `crash` when it is given a binary; `crash-fetching` or `hoard` when it is asked
//! for one; `lag` says that a binary is still being built when it is done; `crash-listing` when it is asked for a
//! program's kernel names; `shuffle` gives a binary's kernels in another order; `fail-building` rejects every source;
//! `cling` holds a launched kernel until that has shown in its count, as PoCL may when its worker is kept from running.
//! With `strict`, it dies if it has to compile, fetch or make a kernel where the application has not asked for it.
//! It opens the library `FICKLE_COMPILER` when it first builds source.

use std::cell::Cell;
use std::collections::BTreeSet;
use std::ffi::{CString, c_char};
use std::sync::Mutex;
use std::thread;

use test_drivers::adreno::Adreno;
use test_drivers::answer::answer;
use test_drivers::constants::*;
use test_drivers::switches::switch;
use test_drivers::{Driver, Function, Word, die, export_adreno};

const CL_BUILD_PROGRAM_FAILURE: i32 = -11;
const CL_PROGRAM_BINARY_SIZES: u32 = 0x1165;
const CL_PROGRAM_BINARIES: u32 = 0x1166;
const PREFERRED_MULTIPLE: u32 = 0x11B3;
const CL_BUILD_IN_PROGRESS: i32 = -3;
const CL_KERNEL_ARG_INFO_NOT_AVAILABLE: i32 = -19;
const CL_INVALID_BINARY: i32 = -42;

static FROM_BINARIES: Mutex<BTreeSet<u64>> = Mutex::new(BTreeSet::new());
static CLUNG_TO: Mutex<BTreeSet<u64>> = Mutex::new(BTreeSet::new());
static CONTEXT_CALLBACK: Mutex<[Word; 2]> = Mutex::new([Word::NULL; 2]);

/// A query by which a test program says that this thread is in a build, or is making the kernel that it names.
const ANNOUNCE: u32 = 0xF1C0;

thread_local!(static ASKED_FOR: Cell<Option<&str>> = const { Cell::new(None) });

fn was_asked_for(function: &str, args: &[Word]) -> bool {
    let asked = ASKED_FOR.get();
    match function {
        "clBuildProgram" | "clCompileProgram" | "clLinkProgram" | "clCreateProgramWithBinary" => {
            asked.is_some()
        }
        "clGetProgramInfo" if [CL_PROGRAM_BINARY_SIZES, CL_PROGRAM_BINARIES].contains(&args[1].into()) => {
            asked.is_some()
        }
        "clCreateKernel" => asked == Some(&args[1].text()),
        "clCreateKernelsInProgram" => false,
        _ => true,
    }
}

struct Fickle;

fn call(name: &str, args: &mut [Word]) -> Word {
    <Adreno>::call(Function::named(name).unwrap(), args)
}

impl Driver for Fickle {
    fn call(function: &'static Function, args: &mut [Word]) -> Word {
        let is_fetch = function.name == "clGetProgramInfo" && args[1] == CL_PROGRAM_BINARIES.into();
        if function.name == "clBuildProgram"
            && !FROM_BINARIES.lock().unwrap().contains(&args[0].0)
            && let Some(compiler) = switch("FICKLE_COMPILER")
        {
            // SAFETY: the name ends in NUL, and is that of a library that the test made.
            let library = unsafe { libc::dlopen(CString::new(compiler).unwrap().as_ptr(), libc::RTLD_LAZY) };
            assert!(!library.is_null());
        }
        match (function.name, switch("FICKLE").as_deref()) {
            ("clCreateProgramWithBinary", Some("refuse")) => return function.fail(args, CL_INVALID_BINARY),
            ("clCreateProgramWithBinary", Some("crash")) => die(format_args!("crashed on a binary")),
            ("clGetPlatformInfo", _) if args[1] == ANNOUNCE.into() => {
                ASKED_FOR.set((!args[3].is_null()).then(|| &*args[3].text().leak()));
                return CL_SUCCESS.into();
            }
            (_, Some("strict")) if !was_asked_for(function.name, args) => die(format_args!(
                "{} was called outside the application's build or create-kernel call",
                function.name
            )),
            ("clGetExtensionFunctionAddressForPlatform", _) if args[1].text() == "clUnheardOfFICKLE" => {
                return Word::pointing_to(report_error as *const u8);
            }
            ("clBuildProgram", Some("fail-building")) => return CL_BUILD_PROGRAM_FAILURE.into(),
            (_, Some("crash-fetching")) if is_fetch => die(format_args!("crashed in a fetch")),
            ("clGetProgramInfo", Some("crash-listing")) if args[1] == CL_PROGRAM_KERNEL_NAMES.into() => {
                die(format_args!("crashed while listing kernels"))
            }
            (_, Some("hoard")) if is_fetch => return CL_INVALID_VALUE.into(),
            ("clGetProgramBuildInfo", Some("lag"))
                if args[2] == CL_PROGRAM_BUILD_STATUS.into()
                    && FROM_BINARIES.lock().unwrap().contains(&args[0].0) =>
            {
                return answer(args, &[CL_BUILD_IN_PROGRESS]);
            }
            ("clCreateContext", _) => *CONTEXT_CALLBACK.lock().unwrap() = [args[3], args[4]],
            ("clCreateContextFromType", _) => *CONTEXT_CALLBACK.lock().unwrap() = [args[2], args[3]],
            ("clBuildProgram", _) if !args[4].is_null() => return build_later(args),
            ("clGetKernelArgInfo", _) if is_from_binary(args[0]) => {
                return CL_KERNEL_ARG_INFO_NOT_AVAILABLE.into();
            }
            ("clGetKernelWorkGroupInfo", _)
                if args[2] == PREFERRED_MULTIPLE.into() && is_from_binary(args[0]) =>
            {
                return answer(args, &[0_usize]);
            }
            _ => {}
        }
        let result = <Adreno>::call(function, args);
        match function.name {
            "clGetKernelArgInfo" if result.0 as i32 != CL_SUCCESS => report_error(),
            "clCreateKernelsInProgram"
                if switch("FICKLE").as_deref() == Some("shuffle")
                    && !args[2].is_null()
                    && FROM_BINARIES.lock().unwrap().contains(&args[0].0) =>
            {
                // SAFETY: the test program has room for exactly its kernels.
                unsafe { std::slice::from_raw_parts_mut(args[2].size() as *mut usize, args[1].size()) }
                    .reverse();
            }
            "clEnqueueNDRangeKernel"
                if switch("FICKLE").as_deref() == Some("cling")
                    && CLUNG_TO.lock().unwrap().insert(args[1].0) =>
            {
                call("clRetainKernel", &mut [args[1]]);
            }
            "clGetKernelInfo"
                if args[1] == CL_KERNEL_REFERENCE_COUNT.into()
                    && CLUNG_TO.lock().unwrap().remove(&args[0].0) =>
            {
                call("clReleaseKernel", &mut [args[0]]);
            }
            "clCreateProgramWithBinary" => _ = FROM_BINARIES.lock().unwrap().insert(result.0),
            "clCreateProgramWithSource" | "clLinkProgram" => {
                _ = FROM_BINARIES.lock().unwrap().remove(&result.0)
            }
            _ => {}
        }
        result
    }
}

fn report_error() {
    let [notify, data] = *CONTEXT_CALLBACK.lock().unwrap();
    if !notify.is_null() {
        let notify: extern "C" fn(*const c_char, usize, usize, usize) = notify.function();
        notify(c"no such argument".as_ptr(), 0, 0, data.size());
    }
}

fn is_from_binary(kernel: Word) -> bool {
    let mut program = 0usize;
    let place = Word::pointing_to(&raw mut program);
    call(
        "clGetKernelInfo",
        &mut [kernel, CL_KERNEL_PROGRAM.into(), size_of::<usize>().into(), place, Word::NULL],
    );
    FROM_BINARIES.lock().unwrap().contains(&(program as u64))
}

fn build_later(args: &[Word]) -> Word {
    let [program, count, devices, options, notify, data] = *args else { unreachable!() };
    let (devices, options) = (devices.items::<usize>(count.size()), CString::new(options.text()).unwrap());
    call("clRetainProgram", &mut [program]);
    thread::spawn(move || {
        let list = if devices.is_empty() { Word::NULL } else { Word::pointing_to(devices.as_ptr()) };
        let options = Word::pointing_to(options.as_ptr());
        call("clBuildProgram", &mut [program, count, list, options, Word::NULL, Word::NULL]);
        notify.function::<extern "C" fn(usize, usize)>()(program.size(), data.size());
        call("clReleaseProgram", &mut [program]);
    });
    CL_SUCCESS.into()
}

export_adreno!(Fickle: 1.0 1.1 1.2 2.0 2.1 2.2 3.0 3.1 deprecated);
