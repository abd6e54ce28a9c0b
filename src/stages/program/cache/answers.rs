//! What a program built from source says of itself, and one built from binaries need not.

use std::collections::BinaryHeap;

use super::drivers;
use crate::api::object::Object;
use crate::api::*;
use crate::stages::program::driver_program::DriverProgram;
use crate::stages::program::record::Record;

const ABOUT_BUILD: [u32; 2] = [CL_PROGRAM_BUILD_LOG, CL_PROGRAM_BUILD_OPTIONS];
const ABOUT_ARGUMENT: [u32; 5] = [
    CL_KERNEL_ARG_NAME,
    CL_KERNEL_ARG_TYPE_NAME,
    CL_KERNEL_ARG_ADDRESS_QUALIFIER,
    CL_KERNEL_ARG_ACCESS_QUALIFIER,
    CL_KERNEL_ARG_TYPE_QUALIFIER,
];
/// Those that are fixed by the build. From a binary, PoCL 7.1 gives a preferred multiple of 0.
pub const ABOUT_WORK_GROUP: [u32; 3] = [
    CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE,
    CL_KERNEL_COMPILE_WORK_GROUP_SIZE,
    CL_KERNEL_PRIVATE_MEM_SIZE,
];

/// A note among the answers, under a name that no query has.
const BAD_INDEX_IS_BAD_VALUE: u32 = 0;

/// A query's name, with the place of its device or argument and the name of its kernel where it has them.
type Question = (u32, u32, Vec<u8>);

/// Sorted by question. Each answer is as the driver wrote it.
#[derive(Default)]
pub struct Answers(pub(super) Vec<(Question, Vec<u8>)>);

impl Answers {
    /// Asks the program that serves `record`.
    pub(super) fn gather(record: &Record, program: &DriverProgram) -> Result<Self, cl_int> {
        let mut answers = Self::default();
        for (place, &device) in record.devices.iter().enumerate() {
            for name in ABOUT_BUILD {
                let own = record.own_build_info(device, name)?;
                let answer = own.map_or_else(|| info::list(program.build_info(device, name)), Ok)?;
                answers.0.push(((name, place as u32, Vec::new()), answer));
            }
        }
        // Before OpenCL 1.2 there is nothing to ask about kernels.
        if record.chain.platform.version >= Version::new(1, 2) {
            answers
                .add((CL_PROGRAM_KERNEL_NAMES, 0, &[]), info::list(program.query(CL_PROGRAM_KERNEL_NAMES)))?;
            answers.add_kernels(record, program)?;
        }
        Ok(answers.sorted())
    }

    /// A heap takes far less code than `sort`.
    fn sorted(self) -> Self {
        Self(BinaryHeap::from(self.0).into_sorted_vec())
    }

    /// Leaves out what the driver has no answer to.
    fn add(
        &mut self,
        (name, place, kernel): (u32, u32, &[u8]),
        answer: Result<Vec<u8>, cl_int>,
    ) -> Result<(), cl_int> {
        if !matches!(answer, Err(CL_INVALID_VALUE | CL_KERNEL_ARG_INFO_NOT_AVAILABLE)) {
            self.0.push(((name, place, kernel.into()), answer?));
        }
        Ok(())
    }

    /// Makes them one by one: after `clCreateKernelsInProgram`, rusticl 22 miscounts and refuses every rebuild.
    fn add_kernels(&mut self, record: &Record, program: &DriverProgram) -> Result<(), cl_int> {
        let table = program.table;
        let mut has_arguments = table.has(Entry::clGetKernelArgInfo);
        for function in &program.kernel_names()? {
            let terminated = [function, &b"\0"[..]].concat();
            // SAFETY: the program is alive, and the name has a terminator.
            let kernel = unsafe {
                program
                    .create(|error| (table.clCreateKernel)(program.handle, terminated.as_ptr().cast(), error))
            }?;
            self.add((CL_KERNEL_ATTRIBUTES, 0, function), info::list(kernel.query(CL_KERNEL_ATTRIBUTES)))?;
            for (place, &device) in (0..).zip(&record.devices) {
                for name in ABOUT_WORK_GROUP {
                    // SAFETY: the kernel is alive, and was built for this device.
                    let answer = info::list(|room, value, size| unsafe {
                        (table.clGetKernelWorkGroupInfo)(kernel.handle, device, name, room, value, size)
                    });
                    self.add((name, place, function), answer)?;
                }
            }
            // Drivers may log each call that fails, so one refusal stands for the whole program.
            has_arguments = has_arguments && self.add_arguments(record, *kernel, function)?;
        }
        Ok(())
    }

    /// `false` if the driver has no such information.
    fn add_arguments(
        &mut self,
        record: &Record,
        kernel: Object<{ Kernel::KIND }>,
        function: &[u8],
    ) -> Result<bool, cl_int> {
        let ask = |index, name| {
            // SAFETY: an object's table accepts its handle.
            info::list(|room, value, size| unsafe {
                (kernel.table.clGetKernelArgInfo)(kernel.handle, index, name, room, value, size)
            })
        };
        let count = kernel.value(CL_KERNEL_NUM_ARGS)?;
        for index in 0..count {
            for name in ABOUT_ARGUMENT {
                let answer = ask(index, name);
                if answer == Err(CL_KERNEL_ARG_INFO_NOT_AVAILABLE) && name == CL_KERNEL_ARG_NAME {
                    return Ok(false);
                }
                self.add((name, index, function), answer)?;
            }
        }
        // Intel's CPU runtime has another error than the specification's for an argument that is not there.
        if record.chain.platform.quirks.no_such_argument == CL_INVALID_VALUE
            && ask(count, CL_KERNEL_ARG_NAME) == Err(CL_INVALID_VALUE)
        {
            self.add((BAD_INDEX_IS_BAD_VALUE, 0, function), Ok(Vec::new()))?;
        }
        Ok(true)
    }

    /// Whether a program made from the binaries can stand in for the one that gave these answers.
    pub(super) fn check_against(&self, record: &Record, loaded: &DriverProgram) -> Result<(), cl_int> {
        if let Some(names) = self.get(CL_PROGRAM_KERNEL_NAMES, 0, &[])
            && let loaded_names = info::list(loaded.query(CL_PROGRAM_KERNEL_NAMES))?
            && !drivers::lists_agree(record.chain.platform, names, &loaded_names)
        {
            return Err(CL_INVALID_BINARY);
        }
        // There the wrappers beneath us ask the driver itself, to tell a scalar from a handle.
        if cfg!(target_pointer_width = "32") && record.chain.wrapped && self.describes_arguments() {
            let mut own = Self::default();
            own.add_kernels(record, loaded)?;
            let mut expected = self.0.iter().filter(|((name, ..), _)| ABOUT_ARGUMENT.contains(name));
            let own = own.sorted();
            if !expected.all(|((name, place, kernel), answer)| own.get(*name, *place, kernel) == Some(answer))
            {
                return Err(CL_KERNEL_ARG_INFO_NOT_AVAILABLE);
            }
        }
        Ok(())
    }

    fn get(&self, name: u32, place: u32, kernel: &[u8]) -> Option<&[u8]> {
        let found = self.0.binary_search_by_key(&(name, place, kernel), |((n, p, k), _)| (*n, *p, k));
        Some(&self.0[found.ok()?].1)
    }

    pub fn about_build(&self, device: u32, name: u32) -> Option<&[u8]> {
        self.get(name, device, &[]).filter(|_| ABOUT_BUILD.contains(&name))
    }

    pub fn attributes(&self, kernel: &[u8]) -> Option<&[u8]> {
        self.get(CL_KERNEL_ATTRIBUTES, 0, kernel)
    }

    pub fn about_work_group(&self, kernel: &[u8], device: u32, name: u32) -> Option<&[u8]> {
        self.get(name, device, kernel).filter(|_| ABOUT_WORK_GROUP.contains(&name))
    }

    pub fn about_argument(&self, kernel: &[u8], index: u32, name: u32) -> Option<&[u8]> {
        self.get(name, index, kernel).filter(|_| ABOUT_ARGUMENT.contains(&name))
    }

    /// What the real build gave for a question about an argument that it had no answer to.
    pub fn refusal(&self, kernel: &[u8], index: u32) -> cl_int {
        let exists = self.get(CL_KERNEL_ARG_NAME, index, kernel).is_some();
        if exists || self.get(BAD_INDEX_IS_BAD_VALUE, 0, kernel).is_some() {
            CL_INVALID_VALUE
        } else {
            CL_INVALID_ARG_INDEX
        }
    }

    pub fn describes_arguments(&self) -> bool {
        self.0.binary_search_by_key(&CL_KERNEL_ARG_NAME, |((name, ..), _)| *name).is_ok()
    }

    /// With `;` between; empty before OpenCL 1.2.
    pub(super) fn kernel_names(&self) -> String {
        let names = self.get(CL_PROGRAM_KERNEL_NAMES, 0, &[]).unwrap_or_default();
        String::from_utf8_lossy(names).trim_end_matches('\0').into()
    }
}
