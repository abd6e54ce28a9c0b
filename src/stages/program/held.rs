//! A reference of our own to a program in the driver.

use std::ops::Deref;
use std::ptr;

use crate::api::info::Query;
use crate::api::object::{self, Object};
use crate::api::*;

pub struct Held {
    program: object::Retained<{ Program::KIND }>,
    context: Object<{ Context::KIND }>,
}

impl Deref for Held {
    type Target = Object<{ Program::KIND }>;

    fn deref(&self) -> &Self::Target {
        &self.program
    }
}

impl Held {
    /// # Safety
    /// `handle` is a live program of `context`, and `table` accepts both.
    pub unsafe fn retain(table: &'static Table, context: Context, handle: Program) -> Result<Self, cl_int> {
        // SAFETY: the caller's promise.
        unsafe {
            Ok(Self { program: Object::new(table, handle).retain()?, context: Object::new(table, context) })
        }
    }

    fn another(&self, create: impl FnOnce(ErrorOut) -> Program) -> Result<Self, cl_int> {
        // SAFETY: each `create` below makes a program in this context.
        unsafe { self.create(create) }.map(|program| Self { program, context: self.context })
    }

    /// Another program in the same context.
    pub fn with_source(&self, source: &[u8]) -> Result<Self, cl_int> {
        // A length of 0 means that the text has a terminator.
        let (text, length) =
            (if source.is_empty() { c"".as_ptr() } else { source.as_ptr().cast() }, source.len());
        // SAFETY: our program keeps the context alive, and the text has that length.
        self.another(|error| unsafe {
            (self.table.clCreateProgramWithSource)(self.context.handle, 1, &text, &length, error)
        })
    }

    /// Another program in the same context.
    pub fn with_binaries(&self, devices: &[Device], binaries: &[Vec<u8>]) -> Result<Self, cl_int> {
        if devices.len() != binaries.len() {
            return Err(CL_INVALID_BINARY);
        }
        let lengths: Vec<_> = binaries.iter().map(Vec::len).collect();
        let starts: Vec<_> = binaries.iter().map(Vec::as_ptr).collect();
        let mut codes = vec![CL_SUCCESS; devices.len()];
        // SAFETY: our program keeps the context alive, and each list has an item for every device.
        self.another(|error| unsafe {
            let (count, devices) = (devices.len() as u32, devices.as_ptr());
            let create = self.table.clCreateProgramWithBinary;
            create(
                self.context.handle,
                count,
                devices,
                lengths.as_ptr(),
                starts.as_ptr(),
                codes.as_mut_ptr(),
                error,
            )
        })
    }

    pub fn build_info(&self, device: Device, name: u32) -> impl Query {
        // SAFETY: the program is alive, and the driver checks the device against its own.
        move |room, value, size| unsafe {
            (self.table.clGetProgramBuildInfo)(self.handle, device, name, room, value, size)
        }
    }

    pub fn context_devices(&self) -> Result<Vec<Device>, cl_int> {
        info::list(self.context.query(CL_CONTEXT_DEVICES))
    }

    pub fn context_properties(&self) -> Result<Vec<usize>, cl_int> {
        info::list(self.context.query(CL_CONTEXT_PROPERTIES))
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
