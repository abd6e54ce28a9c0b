//! What a program built from source says of itself, and one built from binaries need not.

use std::collections::BinaryHeap;

use crate::api::object::Object;
use crate::api::*;
use crate::program::held::Held;
use crate::program::queries::own_build_info;
use crate::program::record::Record;

const ABOUT_BUILD: [u32; 2] = [CL_PROGRAM_BUILD_LOG, CL_PROGRAM_BUILD_OPTIONS];
const ABOUT_ARGUMENT: [u32; 5] = [
    CL_KERNEL_ARG_NAME,
    CL_KERNEL_ARG_TYPE_NAME,
    CL_KERNEL_ARG_ADDRESS_QUALIFIER,
    CL_KERNEL_ARG_ACCESS_QUALIFIER,
    CL_KERNEL_ARG_TYPE_QUALIFIER,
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
    pub(super) fn gather(record: &Record, program: &Held) -> Result<Self, cl_int> {
        let mut answers = Self::default();
        for (place, &device) in record.devices.iter().enumerate() {
            for name in ABOUT_BUILD {
                let own = own_build_info(record, device, name)?;
                let answer = own.map_or_else(|| info::list(program.build_info(device, name)), Ok)?;
                answers.0.push(((name, place as u32, Vec::new()), answer));
            }
        }
        // Before OpenCL 1.2 there is nothing to ask about kernels.
        if record.chain.platform.version >= Version::new(1, 2) {
            answers
                .add((CL_PROGRAM_KERNEL_NAMES, 0, &[]), info::list(program.query(CL_PROGRAM_KERNEL_NAMES)))?;
            answers.add_kernels(program)?;
        }
        Ok(answers.sorted())
    }

    /// A heap takes far less code than `sort`.
    fn sorted(self) -> Self {
        Self(BinaryHeap::from(self.0).into_sorted_vec())
    }

    /// `false` if the driver has no such information.
    fn add(
        &mut self,
        (name, place, kernel): (u32, u32, &[u8]),
        answer: Result<Vec<u8>, cl_int>,
    ) -> Result<bool, cl_int> {
        if matches!(answer, Err(CL_INVALID_VALUE | CL_KERNEL_ARG_INFO_NOT_AVAILABLE)) {
            return Ok(false);
        }
        self.0.push(((name, place, kernel.into()), answer?));
        Ok(true)
    }

    /// Makes them one by one: after `clCreateKernelsInProgram`, rusticl 22 miscounts and refuses every rebuild.
    fn add_kernels(&mut self, program: &Held) -> Result<(), cl_int> {
        let table = program.table;
        let names = info::bytes(program.query(CL_PROGRAM_KERNEL_NAMES))?;
        for name in names.split(|&byte| byte == b';').filter(|name| !name.is_empty()) {
            let terminated = [name, b"\0"].concat();
            // SAFETY: the program is alive, and the name has a terminator.
            let kernel = unsafe {
                program
                    .create(|error| (table.clCreateKernel)(program.handle, terminated.as_ptr().cast(), error))
            }?;
            self.add_kernel(*kernel, name)?;
        }
        Ok(())
    }

    fn add_kernel(&mut self, kernel: Object<{ Kernel::KIND }>, function: &[u8]) -> Result<(), cl_int> {
        let (table, ask) = (kernel.table, |name| kernel.query(name));
        let ask_argument = |index, name| {
            // SAFETY: an object's table accepts its handle.
            info::list(|room, value, size| unsafe {
                (table.clGetKernelArgInfo)(kernel.handle, index, name, room, value, size)
            })
        };
        self.add((CL_KERNEL_ATTRIBUTES, 0, function), info::list(ask(CL_KERNEL_ATTRIBUTES)))?;
        if !table.has(Entry::clGetKernelArgInfo) {
            return Ok(());
        }
        let count = info::value(ask(CL_KERNEL_NUM_ARGS))?;
        for index in 0..count {
            for name in ABOUT_ARGUMENT {
                let answer = ask_argument(index, name);
                if answer == Err(CL_KERNEL_ARG_INFO_NOT_AVAILABLE) && name == CL_KERNEL_ARG_NAME {
                    return Ok(());
                }
                self.add((name, index, function), answer)?;
            }
        }
        // Intel's runtime has another error than the specification's for an argument that is not there.
        if ask_argument(count, CL_KERNEL_ARG_NAME) == Err(CL_INVALID_VALUE) {
            self.add((BAD_INDEX_IS_BAD_VALUE, 0, function), Ok(Vec::new()))?;
        }
        Ok(())
    }

    /// Whether a program made from the binaries can stand in for the one that gave these answers.
    pub(super) fn check_against(&self, record: &Record, loaded: &Held) -> Result<(), cl_int> {
        if let Some(names) = self.get(CL_PROGRAM_KERNEL_NAMES, 0, &[])
            && info::list::<u8>(loaded.query(CL_PROGRAM_KERNEL_NAMES))? != names
        {
            return Err(CL_INVALID_BINARY);
        }
        // There the wrappers beneath us ask the driver itself, to tell a scalar from a handle.
        if cfg!(target_pointer_width = "32") && record.chain.wrapped && self.describes_arguments() {
            let mut own = Self::default();
            own.add_kernels(loaded)?;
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

    pub fn about_build(&self, device: usize, name: u32) -> Option<&[u8]> {
        self.get(name, device as u32, &[]).filter(|_| ABOUT_BUILD.contains(&name))
    }

    pub fn attributes(&self, kernel: &[u8]) -> Option<&[u8]> {
        self.get(CL_KERNEL_ATTRIBUTES, 0, kernel)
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
