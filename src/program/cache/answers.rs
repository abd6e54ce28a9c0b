//! What a program built from source says of itself, and one built from binaries need not.

use crate::api::*;
use crate::program::held::Held;
use crate::program::queries::{kernel_info, own_build_info};
use crate::program::record::Record;

const ABOUT_BUILD: [u32; 2] = [CL_PROGRAM_BUILD_LOG, CL_PROGRAM_BUILD_OPTIONS];
const ABOUT_ARGUMENT: [u32; 5] = [
    CL_KERNEL_ARG_NAME,
    CL_KERNEL_ARG_TYPE_NAME,
    CL_KERNEL_ARG_ADDRESS_QUALIFIER,
    CL_KERNEL_ARG_ACCESS_QUALIFIER,
    CL_KERNEL_ARG_TYPE_QUALIFIER,
];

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
                .add((CL_PROGRAM_KERNEL_NAMES, 0, &[]), info::list(program.info(CL_PROGRAM_KERNEL_NAMES)))?;
            answers.add_kernels(program)?;
        }
        Ok(answers.sorted())
    }

    fn sorted(mut self) -> Self {
        self.0.sort_unstable();
        self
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

    fn add_kernels(&mut self, program: &Held) -> Result<(), cl_int> {
        let table = program.table;
        // SAFETY: the program is alive, and each kernel until we release it.
        unsafe {
            let kernels = info::handles(|room, out, count| {
                (table.clCreateKernelsInProgram)(program.handle, room, out, count)
            })?;
            let added = kernels.iter().try_for_each(|&kernel| self.add_kernel(table, kernel));
            kernels.iter().for_each(|&kernel| _ = (table.clReleaseKernel)(kernel));
            added
        }
    }

    /// # Safety
    /// `kernel` is alive, and `table` accepts it.
    unsafe fn add_kernel(&mut self, table: &Table, kernel: Kernel) -> Result<(), cl_int> {
        // SAFETY: the caller's promise.
        let ask = |name| unsafe { kernel_info(table, kernel, name) };
        let function = &*info::bytes(ask(CL_KERNEL_FUNCTION_NAME))?;
        self.add((CL_KERNEL_ATTRIBUTES, 0, function), info::list(ask(CL_KERNEL_ATTRIBUTES)))?;
        if !table.has(Entry::clGetKernelArgInfo) {
            return Ok(());
        }
        for index in 0..info::value(ask(CL_KERNEL_NUM_ARGS))? {
            for name in ABOUT_ARGUMENT {
                // SAFETY: the caller's promise.
                let answer = info::list(|room, value, size| unsafe {
                    (table.clGetKernelArgInfo)(kernel, index, name, room, value, size)
                });
                if answer == Err(CL_KERNEL_ARG_INFO_NOT_AVAILABLE) && name == CL_KERNEL_ARG_NAME {
                    return Ok(());
                }
                self.add((name, index, function), answer)?;
            }
        }
        Ok(())
    }

    /// Whether a program made from the binaries can stand in for the one that gave these answers.
    pub(super) fn check_against(&self, record: &Record, loaded: &Held) -> Result<(), cl_int> {
        if let Some(names) = self.get(CL_PROGRAM_KERNEL_NAMES, 0, &[])
            && info::list::<u8>(loaded.info(CL_PROGRAM_KERNEL_NAMES))? != names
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

    pub fn describes_arguments(&self) -> bool {
        self.0.binary_search_by_key(&CL_KERNEL_ARG_NAME, |((name, ..), _)| *name).is_ok()
    }

    /// With `;` between; empty before OpenCL 1.2.
    pub(super) fn kernel_names(&self) -> String {
        let names = self.get(CL_PROGRAM_KERNEL_NAMES, 0, &[]).unwrap_or_default();
        String::from_utf8_lossy(names).trim_end_matches('\0').into()
    }
}
