//! A driver built as ANGLE is: real Clspv compiles each source, and Vulkan (lavapipe) executes its SPIR-V.
//!
//! Clspv gets the application's options unfiltered, and this process exits where Clspv does. The Adreno-like driver
//! beneath keeps the objects and the memory. It never sees a source: its kernels are empty stand-ins with the same
//! arguments, so every number comes from the SPIR-V.

mod beneath;
mod clspv;
mod kernels;
mod launch;
mod memory;
mod programs;
mod reflection;
mod vulkan;

use test_drivers::adreno::Adreno;
use test_drivers::answer::{NameVersion, answer, answer_text};
use test_drivers::constants::*;
use test_drivers::switches::{switch, trace_or_fail};
use test_drivers::{Driver, Function, Word, export_adreno};

struct Angle;

impl Driver for Angle {
    fn call(function: &'static Function, args: &mut [Word]) -> Word {
        trace_or_fail(function, args)
            .or_else(|| describe(function, args))
            .or_else(|| programs::call(function, args))
            .or_else(|| memory::call(function, args))
            .or_else(|| kernels::call(function, args))
            .unwrap_or_else(|| <Adreno>::serve(function, args))
    }
}

/// The platform's name, and the extensions that follow from Clspv's options: halves, but no doubles.
fn describe(function: &Function, args: &[Word]) -> Option<Word> {
    let is_kept = |name: &str| !["cl_khr_fp16", "cl_khr_fp64"].contains(&name);
    Some(match (function.name, (*args.get(1)?).into()) {
        ("clGetPlatformInfo", CL_PLATFORM_NAME) => {
            answer_text(args, &switch("ADRENO_PLATFORM_NAME").unwrap_or("ANGLE Vulkan".into()))
        }
        ("clGetDeviceInfo", CL_DEVICE_EXTENSIONS) => {
            let text = beneath::list(function.name, args[0], CL_DEVICE_EXTENSIONS)?;
            let text = Word::pointing_to::<u8>(text.as_ptr()).text();
            let names = text.split_whitespace().filter(|name| is_kept(name)).chain(["cl_khr_fp16"]);
            answer_text(args, &names.collect::<Vec<_>>().join(" "))
        }
        ("clGetDeviceInfo", CL_DEVICE_EXTENSIONS_WITH_VERSION) => {
            let mut list: Vec<NameVersion> =
                beneath::list(function.name, args[0], CL_DEVICE_EXTENSIONS_WITH_VERSION)?;
            list.retain(|extension| is_kept(&extension.name()));
            list.push(NameVersion::new("cl_khr_fp16", packed_version(1, 0, 0)));
            answer(args, &list)
        }
        _ => return None,
    })
}

export_adreno!(Angle: 1.0 1.1 1.2 2.0 2.1 2.2 3.0 3.1 deprecated);
