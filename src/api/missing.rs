//! What answers for a function that a driver lacks.

use std::sync::atomic::{AtomicBool, Ordering};

use super::*;

#[cold]
#[inline(never)]
extern "C" fn refuse(entry: Entry, code: cl_int) -> cl_int {
    static REPORTED: [AtomicBool; Entry::ALL.len()] = [const { AtomicBool::new(false) }; Entry::ALL.len()];
    if !REPORTED[entry as usize].swap(true, Ordering::Relaxed) {
        log::warn!("{} is not available with this driver", entry.name().to_string_lossy());
    }
    // If its callers knew the result, each would keep a frame in order to return it.
    std::hint::black_box(code)
}

struct Refuse<const CODE: cl_int>;

impl<const CODE: cl_int> Router for Refuse<CODE> {
    #[inline(always)]
    fn resolve(entry: Entry, _: Option<(Kind, usize)>) -> Result<Function, cl_int> {
        Err(refuse(entry, CODE))
    }
}

static MISSING: Table = Table::forwarding::<Refuse<CL_INVALID_OPERATION>>();

macro_rules! unsupported {
    ($($name:ident: $code:ident,)*) => {
        /// For a driver that is too old to have a feature: the errors that the specification gives where a device
        /// does not support it.
        static UNSUPPORTED: Table = Table { $($name: Table::forwarding::<Refuse<$code>>().$name,)* ..MISSING };
    };
}

unsupported! {
    clCompileProgram: CL_COMPILER_NOT_AVAILABLE,
    clLinkProgram: CL_LINKER_NOT_AVAILABLE,
    clGetKernelArgInfo: CL_KERNEL_ARG_INFO_NOT_AVAILABLE,
    clCreateSubDevices: CL_INVALID_VALUE,
    clCreateProgramWithBuiltInKernels: CL_INVALID_VALUE,
    clGetPipeInfo: CL_INVALID_MEM_OBJECT,
}

impl Table {
    /// Functions that log once and fail with `CL_INVALID_OPERATION`.
    pub const MISSING: &Self = &MISSING;

    /// As [`Self::MISSING`], but a function that is newer than `version` fails as an unsupported feature does.
    pub fn missing_from(version: Version) -> Self {
        let mut table = MISSING.clone();
        let newer = Entry::ALL.iter().filter(|entry| entry.slot_since().is_some_and(|since| since > version));
        newer.for_each(|&entry| table.copy_slot(entry, &UNSUPPORTED));
        table
    }

    /// Whether the slot holds a real function.
    pub fn has(&self, entry: Entry) -> bool {
        self[entry] != MISSING[entry] && self[entry] != UNSUPPORTED[entry]
    }
}
