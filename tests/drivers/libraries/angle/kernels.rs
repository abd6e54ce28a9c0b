//! Kernels, and the arguments that they were given.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use test_drivers::adreno::Adreno;
use test_drivers::answer::{answer, answer_text};
use test_drivers::constants::*;
use test_drivers::{Function, Word};

use crate::launch::{Range, Value, launch};
use crate::reflection::{self, Module};
use crate::{beneath, programs};

const CL_KERNEL_FUNCTION_NAME: u32 = 0x1190;
const CL_KERNEL_ARG_TYPE_QUALIFIER: u32 = 0x1199;

#[derive(Clone)]
struct Kernel {
    module: Arc<Module>,
    index: usize,
    values: BTreeMap<u32, Value>,
}

impl Kernel {
    fn reflected(&self) -> &reflection::Kernel {
        &self.module.kernels[self.index]
    }
}

static KERNELS: Mutex<BTreeMap<u64, Kernel>> = Mutex::new(BTreeMap::new());

fn find(handle: Word) -> Option<Kernel> {
    beneath::list::<u32>("clGetKernelInfo", handle, CL_KERNEL_NUM_ARGS)?;
    KERNELS.lock().unwrap().get(&handle.0).cloned()
}

/// Serves a call about a kernel. The stand-in gets it first, so that the driver beneath checks the arguments.
pub fn call(function: &'static Function, args: &mut [Word]) -> Option<Word> {
    let pass_on = |args: &[Word]| <Adreno>::serve(function, &mut args.to_vec());
    let result = match function.name {
        "clCreateKernel" | "clCloneKernel" => {
            let handle = pass_on(args);
            if !handle.is_null() {
                let original = (function.name == "clCloneKernel").then(|| find(args[0]).unwrap());
                created(handle, original.map(|kernel| kernel.values).unwrap_or_default());
            }
            handle
        }
        "clCreateKernelsInProgram" => {
            let status = pass_on(args);
            if status.is_null() {
                let handles = args[2].items::<usize>(programs::module(args[0]).kernels.len());
                handles.into_iter().for_each(|handle| created(handle.into(), BTreeMap::new()));
            }
            status
        }
        "clSetKernelArg" => {
            let status = pass_on(args);
            if status.is_null() {
                let value = Value { size: args[2].size(), bytes: args[3].items(args[2].size()) };
                KERNELS.lock().unwrap().get_mut(&args[0].0).unwrap().values.insert(args[1].into(), value);
            }
            status
        }
        "clEnqueueNDRangeKernel" | "clEnqueueTask" => {
            let (kernel, is_task) = (find(args[1])?, function.name == "clEnqueueTask");
            // PoCL wants to be told the size that a kernel requires.
            let required = kernel.reflected().required_size.map(|sizes| sizes.map(|size| size as usize));
            if let Some(required) = required.as_ref().filter(|_| !is_task && args[5].is_null()) {
                args[5] = Word::pointing_to(required);
            }
            let status = pass_on(args);
            if status.is_null() {
                let range = if is_task { Range::SINGLE } else { Range::read(&args[2..6]) };
                launch(args[0], &kernel.module, kernel.reflected(), &kernel.values, range);
            }
            status
        }
        "clGetKernelInfo" if args[1] == CL_KERNEL_ATTRIBUTES.into() => {
            answer_text(args, &find(args[0])?.reflected().attributes)
        }
        "clGetKernelArgInfo" => argument_info(args, find(args[0])?.reflected()),
        _ => return None,
    };
    Some(result)
}

fn created(handle: Word, values: BTreeMap<u32, Value>) {
    let module =
        programs::module(beneath::value::<usize>("clGetKernelInfo", handle, CL_KERNEL_PROGRAM).into());
    let name = beneath::list::<u8>("clGetKernelInfo", handle, CL_KERNEL_FUNCTION_NAME).unwrap();
    let name = Word::pointing_to(name.as_ptr()).text();
    let index = module.kernels.iter().position(|kernel| kernel.name == name).unwrap();
    KERNELS.lock().unwrap().insert(handle.0, Kernel { module, index, values });
}

fn argument_info(args: &[Word], kernel: &reflection::Kernel) -> Word {
    let Some(argument) = kernel.arguments.get(u32::from(args[1]) as usize) else {
        return CL_INVALID_ARG_INDEX.into();
    };
    match args[2].into() {
        CL_KERNEL_ARG_NAME => answer_text(args, &argument.info.name),
        CL_KERNEL_ARG_TYPE_NAME => answer_text(args, &argument.info.type_name),
        CL_KERNEL_ARG_ADDRESS_QUALIFIER => answer(args, &[argument.info.address]),
        CL_KERNEL_ARG_ACCESS_QUALIFIER => answer(args, &[argument.info.access]),
        CL_KERNEL_ARG_TYPE_QUALIFIER => answer(args, &[u64::from(argument.info.qualifiers)]),
        _ => CL_INVALID_VALUE.into(),
    }
}
