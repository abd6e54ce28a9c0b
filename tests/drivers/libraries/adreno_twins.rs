//! The Adreno-like driver with the functions that exist both in the core and in an extension, whatever is beneath.
//!
//! The extension's are handed out only if `TWINS_BY_EXTENSION` is set. Its intermediate language is OpenCL C.

use test_drivers::adreno::Adreno;
use test_drivers::answer::answer;
use test_drivers::constants::CL_SUCCESS;
use test_drivers::switches::{switch, trace_or_fail};
use test_drivers::{Driver, Function, Word, export_adreno};

const CORE: [&str; 4] = [
    "clCreateCommandQueueWithProperties",
    "clCreateProgramWithIL",
    "clGetKernelSubGroupInfo",
    "clGetKernelSuggestedLocalWorkSize",
];

struct Twins;

fn adreno(name: &str, args: &mut [Word]) -> Word {
    <Adreno>::call(Function::named(name).unwrap(), args)
}

impl Driver for Twins {
    fn call(function: &'static Function, args: &mut [Word]) -> Word {
        if function.name.starts_with("clGetExtensionFunctionAddress") {
            let name = args[args.len() - 1].text();
            if name.strip_suffix("KHR").is_some_and(|core| CORE.contains(&core)) {
                let twin = switch("TWINS_BY_EXTENSION").and(Function::named(&name));
                return twin.map_or(0, Twins::entry).into();
            }
        }
        let core = function.name.trim_end_matches("KHR");
        if !CORE.contains(&core) {
            return <Adreno>::call(function, args);
        }
        trace_or_fail(function, args).unwrap_or_else(|| match core {
            "clCreateProgramWithIL" => {
                let (text, length) = (args[1].size(), args[2].size());
                let (text, length) =
                    (Word::pointing_to(&raw const text), Word::pointing_to(&raw const length));
                adreno("clCreateProgramWithSource", &mut [args[0], Word(1), text, length, args[3]])
            }
            "clGetKernelSubGroupInfo" => answer(args, &[args[4].get::<usize>(0).div_ceil(16)]),
            "clGetKernelSuggestedLocalWorkSize" => {
                args[5].set(0, args[4].get::<usize>(0).min(8));
                CL_SUCCESS.into()
            }
            _ => {
                let flags = args[2].get::<u64>(1).into();
                adreno("clCreateCommandQueue", &mut [args[0], args[1], flags, args[3]])
            }
        })
    }
}

export_adreno!(Twins: 1.0 1.1 1.2 2.1 3.1 deprecated clCreateCommandQueueWithProperties);
