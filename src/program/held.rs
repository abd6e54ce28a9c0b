//! A reference of our own to a program in the driver.

use std::ptr;

use crate::api::info::Query;
use crate::api::*;

pub struct Held {
    pub table: &'static Table,
    pub context: Context,
    pub handle: Program,
}

impl Held {
    /// # Safety
    /// `handle` is a live program of `context`, and `table` accepts both.
    pub unsafe fn retain(table: &'static Table, context: Context, handle: Program) -> Result<Self, cl_int> {
        // SAFETY: the caller's promise.
        check(unsafe { (table.clRetainProgram)(handle) }).map(|()| Self { table, context, handle })
    }

    fn sibling(&self, create: impl FnOnce(ErrorOut) -> Program) -> Result<Self, cl_int> {
        created(create).map(|handle| Self { handle, ..*self })
    }

    /// Another program in the same context.
    pub fn with_source(&self, source: &[u8]) -> Result<Self, cl_int> {
        // A length of 0 means that the text has a terminator.
        let (text, length) =
            (if source.is_empty() { c"".as_ptr() } else { source.as_ptr().cast() }, source.len());
        // SAFETY: our program keeps the context alive, and the text has that length.
        self.sibling(|error| unsafe {
            (self.table.clCreateProgramWithSource)(self.context, 1, &text, &length, error)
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
        self.sibling(|error| unsafe {
            let (count, devices) = (devices.len() as u32, devices.as_ptr());
            let create = self.table.clCreateProgramWithBinary;
            create(self.context, count, devices, lengths.as_ptr(), starts.as_ptr(), codes.as_mut_ptr(), error)
        })
    }

    pub fn info(&self, name: u32) -> impl Query {
        // SAFETY: the program is alive.
        move |room, value, size| unsafe {
            (self.table.clGetProgramInfo)(self.handle, name, room, value, size)
        }
    }

    pub fn build_info(&self, device: Device, name: u32) -> impl Query {
        // SAFETY: the program is alive, and the driver checks the device against its own.
        move |room, value, size| unsafe {
            (self.table.clGetProgramBuildInfo)(self.handle, device, name, room, value, size)
        }
    }

    pub fn context_devices(&self) -> Result<Vec<Device>, cl_int> {
        // SAFETY: our program keeps the context alive.
        info::list(|room, value, size| unsafe {
            (self.table.clGetContextInfo)(self.context, CL_CONTEXT_DEVICES, room, value, size)
        })
    }

    /// One for each of the program's devices.
    pub fn binaries(&self) -> Result<Vec<Vec<u8>>, cl_int> {
        let sizes = info::list::<usize>(self.info(CL_PROGRAM_BINARY_SIZES))?;
        if sizes.is_empty() || sizes.contains(&0) {
            return Err(CL_INVALID_PROGRAM_EXECUTABLE);
        }
        let mut binaries: Vec<Vec<u8>> = sizes.into_iter().map(|size| vec![0; size]).collect();
        let mut places: Vec<_> = binaries.iter_mut().map(Vec::as_mut_ptr).collect();
        check(self.info(CL_PROGRAM_BINARIES)(
            size_of_val(&*places),
            places.as_mut_ptr().cast(),
            ptr::null_mut(),
        ))?;
        Ok(binaries)
    }
}

impl Drop for Held {
    fn drop(&mut self) {
        // SAFETY: the reference is ours.
        unsafe { (self.table.clReleaseProgram)(self.handle) };
    }
}
