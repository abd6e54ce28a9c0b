//! Queries whose answers hold handles.

use std::ffi::c_void;

use super::marshal::{Call, translate};
use super::wrapper::Wrapper;
use crate::api::properties::{Word, classify};
use crate::api::*;
use crate::dispatch::hook;

enum Content {
    Handles(Kind),
    ContextProperties,
    Properties,
}

/// No two queries share a name, so one table serves them all.
fn content(name: u32) -> Option<Content> {
    Some(Content::Handles(match name {
        CL_DEVICE_PLATFORM => Platform::KIND,
        CL_DEVICE_PARENT_DEVICE
        | CL_DEVICE_PARENT_DEVICE_EXT
        | CL_DEVICE_COMMAND_BUFFER_SYNC_DEVICES_KHR
        | CL_CONTEXT_DEVICES
        | CL_QUEUE_DEVICE
        | CL_PROGRAM_DEVICES
        | CL_CURRENT_DEVICE_FOR_GL_CONTEXT_KHR
        | CL_DEVICES_FOR_GL_CONTEXT_KHR
        | CL_MEM_DEVICE_HANDLE_LIST_KHR
        | CL_SEMAPHORE_DEVICE_HANDLE_LIST_KHR
        | CL_MEM_ALLOC_DEVICE_INTEL => Device::KIND,
        CL_QUEUE_CONTEXT
        | CL_MEM_CONTEXT
        | CL_SAMPLER_CONTEXT
        | CL_PROGRAM_CONTEXT
        | CL_KERNEL_CONTEXT
        | CL_EVENT_CONTEXT
        | CL_COMMAND_BUFFER_CONTEXT_KHR
        | CL_SEMAPHORE_CONTEXT_KHR
        | CL_ACCELERATOR_CONTEXT_INTEL => Context::KIND,
        CL_QUEUE_DEVICE_DEFAULT
        | CL_EVENT_COMMAND_QUEUE
        | CL_COMMAND_BUFFER_QUEUES_KHR
        | CL_MUTABLE_COMMAND_COMMAND_QUEUE_KHR => Queue::KIND,
        CL_MEM_ASSOCIATED_MEMOBJECT | CL_IMAGE_BUFFER => Mem::KIND,
        CL_KERNEL_PROGRAM => Program::KIND,
        CL_MUTABLE_DISPATCH_KERNEL_KHR => Kernel::KIND,
        CL_MUTABLE_COMMAND_COMMAND_BUFFER_KHR => CommandBuffer::KIND,
        CL_CONTEXT_PROPERTIES => return Some(Content::ContextProperties),
        CL_MEM_PROPERTIES | CL_SEMAPHORE_PROPERTIES_KHR | CL_SVM_INFO_PROPERTIES_KHR => {
            return Some(Content::Properties);
        }
        _ => return None,
    }))
}

/// Lets the driver answer a query about `subject`, and puts wrappers in place of any handles in the answer.
///
/// # Safety
/// `ask` writes its answer to `value` unless that is null, and the answer's size to the pointer that it is given.
#[inline]
pub(super) unsafe fn answer(
    subject: &'static Wrapper,
    name: u32,
    (room, value, size): (usize, *mut c_void, *mut usize),
    ask: impl FnOnce(*mut usize) -> Result<cl_int, cl_int>,
) -> Result<cl_int, cl_int> {
    let Some(content) = content(name).filter(|_| !value.is_null()) else { return ask(size) };
    let mut own_size = 0;
    let size = if size.is_null() { &raw mut own_size } else { size };
    check(ask(size)?)?;
    // SAFETY: the driver has just written the size, and that much of the value.
    unsafe { rewrap(subject, content, value, room.min(*size)) }
}

/// # Safety
/// `value` is `size` bytes of this content. Applications do not always align it.
unsafe fn rewrap(
    subject: &'static Wrapper,
    content: Content,
    value: *mut c_void,
    size: usize,
) -> Result<cl_int, cl_int> {
    unsafe fn words<W: Word>(value: *mut c_void, size: usize) -> impl Iterator<Item = W> {
        // SAFETY: the index stays within the answer.
        (0..size / size_of::<W>()).map(move |index| unsafe { value.cast::<W>().add(index).read_unaligned() })
    }
    unsafe fn replace<W: Word>(
        subject: &'static Wrapper,
        value: *mut c_void,
        words: impl Iterator<Item = (W, Option<Kind>)>,
    ) -> Result<cl_int, cl_int> {
        for (index, (word, kind)) in words.enumerate() {
            if let Some(kind) = kind.filter(|_| word.get() != 0) {
                let wrapper = std::ptr::from_ref(subject.relative(kind, word.get() as usize)?);
                // SAFETY: the word was just read from there.
                unsafe { value.cast::<W>().add(index).write_unaligned(W::from_handle(wrapper as usize)) };
            }
        }
        Ok(CL_SUCCESS)
    }
    // SAFETY: the caller's promise. A context property is as wide as a handle.
    unsafe {
        match content {
            Content::Handles(kind) => {
                replace(subject, value, words::<ContextProperty>(value, size).map(|word| (word, Some(kind))))
            }
            Content::ContextProperties => {
                replace(subject, value, classify(words::<ContextProperty>(value, size)))
            }
            Content::Properties => replace(subject, value, classify(words::<Property>(value, size))),
        }
    }
}

hook!(clGetGLContextInfoKHR, |chain, properties, name, size, value, size_ret| {
    let mut call = Call::on(chain.handle())?;
    answer(call.subject, name, (size, value, size_ret), |size_ret| {
        Ok(translate!(call, chain.driver.clGetGLContextInfoKHR, properties, name, size, value, size_ret))
    })
});

entry_point!(clGetSVMPointerInfoKHR, |context, device, ptr, name, size, value, size_ret| {
    let mut call = Call::on(context)?;
    let function = call.chain.driver.clGetSVMPointerInfoKHR;
    answer(call.subject, name, (size, value, size_ret), |size_ret| {
        Ok(translate!(call, function, context, device, ptr, name, size, value, size_ret))
    })
});

entry_point!(clGetMemAllocInfoINTEL, |context, ptr, name, size, value, size_ret| {
    let context = Wrapper::of(context)?;
    let function = context.chain().driver.clGetMemAllocInfoINTEL;
    let ask = |size_ret| Ok(function(context.raw(), ptr, name, size, value, size_ret));
    answer(context, name, (size, value, size_ret), ask)
});
