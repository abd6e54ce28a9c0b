//! Tells a repaired kernel which of its buffer arguments are the same memory, which Clspv cannot find out.
//!
//! The repair adds a parameter for each such buffer, after the application's own. They are found by their names, so a
//! kernel from the cache, or from a binary that the application has kept, needs nothing else.

use std::ffi::c_void;

use super::compiler::is_clspv;
use super::context_errors::muted;
use super::driver_program::Site;
use super::watch::ADDRESSES;
use crate::api::object::Object;
use crate::api::*;
use crate::cache::KernelAnswers;
use crate::dispatch::Awake;
use crate::repair::ADDRESS_PARAMETER;
use crate::sync::Mutex;

/// Between two buffers' addresses. It keeps them apart in a `size_t` of 32 bits too, as far as that has room.
const SPACING: u64 = 1 << 40 | 1 << 27;

/// Where an argument lies.
#[derive(Clone, Copy)]
struct Location {
    /// The buffer, or a sub-buffer's parent. It is only ever compared.
    memory: usize,
    offset: usize,
}

pub struct BufferAddresses {
    /// How many parameters the application knows.
    pub own_arguments: u32,
    /// For each added parameter, the argument that it is about, and where that lies unless it is null.
    buffers: Mutex<Vec<(u32, Option<Location>)>>,
    _watch: Awake,
}

impl BufferAddresses {
    pub fn of_kernel(site: &Site, kernel: Object<{ Kernel::KIND }>) -> Option<Self> {
        (kernel.table.has(Entry::clGetKernelArgInfo) && is_clspv(site.chain.platform)).then_some(())?;
        let name = |index| {
            // SAFETY: the kernel is alive.
            info::bytes(|room, value, size| unsafe {
                (kernel.table.clGetKernelArgInfo)(kernel.handle, index, CL_KERNEL_ARG_NAME, room, value, size)
            })
        };
        muted(|| Self::find(kernel.value(CL_KERNEL_NUM_ARGS).ok()?, |index| name(index).ok()))
    }

    pub fn of_answers(answers: &KernelAnswers) -> Option<Self> {
        let count = u32::from_ne_bytes(answers.get(CL_KERNEL_NUM_ARGS, 0)?.try_into().ok()?);
        Self::find(count, |index| answers.get(CL_KERNEL_ARG_NAME, index).map(Vec::from))
    }

    fn find(count: u32, name: impl Fn(u32) -> Option<Vec<u8>>) -> Option<Self> {
        let subject = |index| {
            let name = String::from_utf8(name(index)?).ok()?;
            Some((name.trim_end_matches('\0').strip_prefix(ADDRESS_PARAMETER)?.parse().ok()?, None))
        };
        let mut buffers: Vec<_> = (0..count).rev().map_while(subject).collect();
        buffers.reverse();
        (!buffers.is_empty()).then(|| Self::new(count - buffers.len() as u32, buffers))
    }

    fn new(own_arguments: u32, buffers: Vec<(u32, Option<Location>)>) -> Self {
        Self { own_arguments, buffers: Mutex::new(buffers), _watch: ADDRESSES.wake() }
    }

    /// Sets the added parameters, if the argument is one of those that they are about.
    ///
    /// # Safety
    /// The driver has just accepted `value` for this argument of `kernel`.
    pub unsafe fn update(
        &self,
        kernel: Object<{ Kernel::KIND }>,
        index: u32,
        value: *const c_void,
    ) -> Result<(), cl_int> {
        let Some(place) = self.buffers.lock().iter().position(|(known, _)| *known == index) else {
            return Ok(());
        };
        // SAFETY: the argument is a buffer, so a value is null or points to a handle, which is null or valid.
        let buffer =
            (!value.is_null()).then(|| unsafe { kernel.sibling(value.cast::<Mem>().read_unaligned()).ok() });
        let location = buffer.flatten().map(locate).transpose()?;
        let locations: Vec<_> = {
            let mut buffers = self.buffers.lock();
            buffers[place].1 = location;
            buffers.iter().map(|&(_, location)| location).collect()
        };
        let address = |Location { memory, offset }| {
            let others =
                locations.iter().take_while(|other| other.is_none_or(|other| other.memory != memory));
            (others.count() as u64 + 1) * SPACING + offset as u64
        };
        (self.own_arguments..).zip(&locations).try_for_each(|(index, location)| {
            let address = location.map_or(0, address);
            // SAFETY: the kernel is alive, and the parameter is a `ulong`.
            check(unsafe {
                (kernel.table.clSetKernelArg)(
                    kernel.handle,
                    index,
                    size_of::<u64>(),
                    (&raw const address).cast(),
                )
            })
        })
    }
}

impl Clone for BufferAddresses {
    fn clone(&self) -> Self {
        Self::new(self.own_arguments, self.buffers.lock().clone())
    }
}

fn locate(buffer: Object<{ Mem::KIND }>) -> Result<Location, cl_int> {
    let parent: Mem = buffer.value(CL_MEM_ASSOCIATED_MEMOBJECT)?;
    let memory = if parent.is_null() { buffer.handle } else { parent };
    Ok(Location { memory: memory.0, offset: buffer.value(CL_MEM_OFFSET)? })
}
