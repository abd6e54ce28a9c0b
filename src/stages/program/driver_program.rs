//! Programs in the driver that we hold a reference to, and the making of more.

use std::ops::Deref;
use std::ptr;
use std::sync::Arc;

use crate::api::info::Query;
use crate::api::object::{Object, Retained};
use crate::api::*;
use crate::dispatch::{Chain, Stage};

/// The context that a program is in.
pub struct Site {
    pub chain: &'static Chain,
    pub context: Object<{ Context::KIND }>,
    pub devices: Vec<Device>,
}

impl Site {
    /// # Safety
    /// `context` is a context of `chain`, and outlives the result's use. A program keeps its context alive.
    pub unsafe fn new(chain: &'static Chain, context: Context) -> Result<Arc<Self>, cl_int> {
        // SAFETY: the chain's tables accept its contexts.
        let context = unsafe { Object::new(chain.below(Stage::Program), context) };
        Ok(Arc::new(Self { chain, context, devices: info::list(context.query(CL_CONTEXT_DEVICES))? }))
    }

    /// The table that this stage stands on.
    pub fn table(&self) -> &'static Table {
        self.context.table
    }

    /// # Safety
    /// `program` is a live program of this context.
    pub unsafe fn retain(self: &Arc<Self>, program: Program) -> Result<DriverProgram, cl_int> {
        // SAFETY: a context's table accepts its programs.
        let program = unsafe { self.context.sibling(program) }?.retain()?;
        Ok(DriverProgram { program, site: self.clone() })
    }

    fn create(self: &Arc<Self>, create: impl FnOnce(ErrorOut) -> Program) -> Result<DriverProgram, cl_int> {
        // SAFETY: each `create` below makes a program in this context.
        let program = unsafe { self.context.create(create) }?;
        Ok(DriverProgram { program, site: self.clone() })
    }

    pub fn with_source(self: &Arc<Self>, source: &[u8]) -> Result<DriverProgram, cl_int> {
        // A length of 0 means that the text has a terminator.
        let (text, length) =
            (if source.is_empty() { c"".as_ptr() } else { source.as_ptr().cast() }, source.len());
        let create = self.table().clCreateProgramWithSource;
        // SAFETY: the text has that length.
        self.create(|error| unsafe { create(self.context.handle, 1, &text, &length, error) })
    }

    /// Takes a binary for each of the context's devices.
    pub fn with_binaries(self: &Arc<Self>, binaries: &[Vec<u8>]) -> Result<DriverProgram, cl_int> {
        if self.devices.len() != binaries.len() {
            return Err(CL_INVALID_BINARY);
        }
        let (lengths, starts): (Vec<_>, Vec<_>) =
            binaries.iter().map(|binary| (binary.len(), binary.as_ptr())).unzip();
        let mut codes = vec![CL_SUCCESS; binaries.len()];
        let (context, count, devices) = (self.context.handle, binaries.len() as u32, self.devices.as_ptr());
        let create = self.table().clCreateProgramWithBinary;
        // SAFETY: each list has an item for every device.
        self.create(|error| unsafe {
            create(context, count, devices, lengths.as_ptr(), starts.as_ptr(), codes.as_mut_ptr(), error)
        })
    }
}

pub struct DriverProgram {
    program: Retained<{ Program::KIND }>,
    pub site: Arc<Site>,
}

impl Deref for DriverProgram {
    type Target = Object<{ Program::KIND }>;

    fn deref(&self) -> &Self::Target {
        &self.program
    }
}

impl DriverProgram {
    pub fn build_info(&self, device: Device, name: u32) -> impl Query {
        // SAFETY: the program is alive, and the driver checks the device against its own.
        move |room, value, size| unsafe {
            (self.table.clGetProgramBuildInfo)(self.handle, device, name, room, value, size)
        }
    }

    pub fn kernel_names(&self) -> Result<Vec<Vec<u8>>, cl_int> {
        let names = info::bytes(self.query(CL_PROGRAM_KERNEL_NAMES))?;
        Ok(names.split(|&byte| byte == b';').filter(|name| !name.is_empty()).map(Into::into).collect())
    }

    /// One for each of the program's devices.
    pub fn binaries(&self) -> Result<Vec<Vec<u8>>, cl_int> {
        let sizes = info::list::<usize>(self.query(CL_PROGRAM_BINARY_SIZES))?;
        if sizes.is_empty() || sizes.contains(&0) {
            return Err(CL_INVALID_PROGRAM_EXECUTABLE);
        }
        let mut binaries: Vec<Vec<u8>> = sizes.into_iter().map(|size| vec![0; size]).collect();
        let mut places: Vec<_> = binaries.iter_mut().map(Vec::as_mut_ptr).collect();
        check(self.query(CL_PROGRAM_BINARIES)(
            size_of_val(&*places),
            places.as_mut_ptr().cast(),
            ptr::null_mut(),
        ))?;
        Ok(binaries)
    }
}
