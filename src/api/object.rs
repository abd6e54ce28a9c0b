//! A handle together with its table, so that it can be asked questions and retained.

use std::ffi::c_void;
use std::ops::Deref;

use super::info::{Answer, Query};
use super::*;

/// The functions that every kind of object has.
pub struct Methods {
    query: Entry,
    retain: Entry,
    pub release: Entry,
}

pub const fn methods(kind: Kind) -> Methods {
    use Entry::*;
    let (query, retain, release) = match kind {
        Device::KIND => (clGetDeviceInfo, clRetainDevice, clReleaseDevice),
        Context::KIND => (clGetContextInfo, clRetainContext, clReleaseContext),
        Queue::KIND => (clGetCommandQueueInfo, clRetainCommandQueue, clReleaseCommandQueue),
        Mem::KIND => (clGetMemObjectInfo, clRetainMemObject, clReleaseMemObject),
        Sampler::KIND => (clGetSamplerInfo, clRetainSampler, clReleaseSampler),
        Program::KIND => (clGetProgramInfo, clRetainProgram, clReleaseProgram),
        Kernel::KIND => (clGetKernelInfo, clRetainKernel, clReleaseKernel),
        Event::KIND => (clGetEventInfo, clRetainEvent, clReleaseEvent),
        _ => panic!("not a counted object"),
    };
    Methods { query, retain, release }
}

pub type Counter<const KIND: Kind> = unsafe extern "C" fn(Handle<KIND>) -> cl_int;
type Asker<const KIND: Kind> =
    unsafe extern "C" fn(Handle<KIND>, u32, usize, *mut c_void, *mut usize) -> cl_int;

/// A handle that its table can be given. Safe code can read its [`Parts`], and can neither make nor change one:
///
/// ```compile_fail,E0594
/// fn forge(mut object: clshim::api::object::Object<{ clshim::api::Mem::KIND }>) {
///     object.handle = clshim::api::Handle(7);
/// }
/// ```
#[derive(Clone, Copy)]
pub struct Object<const KIND: Kind>(Parts<KIND>);

#[derive(Clone, Copy)]
pub struct Parts<const KIND: Kind> {
    pub table: &'static Table,
    pub handle: Handle<KIND>,
}

impl<const KIND: Kind> Deref for Object<KIND> {
    type Target = Parts<KIND>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl<const KIND: Kind> Object<KIND> {
    /// # Safety
    /// `table` accepts `handle` for as long as the result is used.
    pub unsafe fn new(table: &'static Table, handle: Handle<KIND>) -> Self {
        Self(Parts { table, handle })
    }

    /// Another object of the same driver.
    ///
    /// # Safety
    /// `handle` is null or valid, and stays so while the result is used.
    pub unsafe fn sibling<const OTHER: Kind>(&self, handle: Handle<OTHER>) -> Result<Object<OTHER>, cl_int> {
        // Drivers leave the test for NULL to the loader.
        if handle.is_null() { Err(OTHER) } else { Ok(Object(Parts { table: self.table, handle })) }
    }

    pub fn query(self, name: u32) -> impl Query {
        // SAFETY: the table accepts the handle, and every object's query has this signature.
        move |room, value, size| unsafe {
            self.table[const { methods(KIND).query }].typed::<Asker<KIND>>()(
                self.handle,
                name,
                room,
                value,
                size,
            )
        }
    }

    pub fn value<T: Answer>(self, name: u32) -> Result<T, cl_int> {
        info::value(self.query(name))
    }

    /// The object that a query names, such as this one's context.
    pub fn related<const OTHER: Kind>(self, name: u32) -> Result<Object<OTHER>, cl_int> {
        // SAFETY: the driver has just named it.
        unsafe { self.sibling(self.value(name)?) }
    }

    pub fn retain(self) -> Result<Retained<KIND>, cl_int> {
        // SAFETY: the table accepts the handle, and every retain has this signature.
        check(unsafe { self.table[const { methods(KIND).retain }].typed::<Counter<KIND>>()(self.handle) })?;
        Ok(Retained(self))
    }

    /// Owns what `create` makes.
    ///
    /// # Safety
    /// `create` returns a new reference to an object of the same driver, or reports an error.
    pub unsafe fn create<const OTHER: Kind>(
        &self,
        create: impl FnOnce(ErrorOut) -> Handle<OTHER>,
    ) -> Result<Retained<OTHER>, cl_int> {
        // SAFETY: the caller's promise.
        unsafe { self.sibling(created(create)?) }.map(Retained)
    }
}

impl Object<{ Queue::KIND }> {
    /// Owns the event of a command.
    ///
    /// # Safety
    /// `enqueue` puts a command on this queue, and its event where it is told to.
    pub unsafe fn event_of(
        &self,
        enqueue: impl FnOnce(*mut Event) -> cl_int,
    ) -> Result<Retained<{ Event::KIND }>, cl_int> {
        let mut event = Event::NULL;
        check(enqueue(&raw mut event))?;
        // SAFETY: the caller's promise.
        unsafe { self.sibling(event) }.map(Retained)
    }
}

/// One reference of ours, which is released when this is dropped.
pub struct Retained<const KIND: Kind>(Object<KIND>);

impl<const KIND: Kind> Retained<KIND> {
    /// Makes the reference the application's.
    pub fn give_away(self) -> Handle<KIND> {
        std::mem::ManuallyDrop::new(self).handle
    }
}

impl<const KIND: Kind> Deref for Retained<KIND> {
    type Target = Object<KIND>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl<const KIND: Kind> Drop for Retained<KIND> {
    fn drop(&mut self) {
        // SAFETY: the reference is ours to give up.
        unsafe { self.table[const { methods(KIND).release }].typed::<Counter<KIND>>()(self.handle) };
    }
}
