//! Room for a compiler, in a call where the application did not expect one.

use std::mem::MaybeUninit;
use std::ops::Range;
use std::ptr;

use corosensei::stack::DefaultStack;

use super::context_errors::muted;
use super::guard::guarded;
use crate::api::*;

/// Half of what a main thread has on Linux and Android.
const ENOUGH: usize = 4 << 20;
const OUR_OWN: usize = 16 << 20;

fn this_threads_stack() -> Option<Range<usize>> {
    let (mut attributes, mut start, mut size) = (MaybeUninit::uninit(), ptr::null_mut(), 0);
    // SAFETY: the attributes are read and destroyed only once they have been filled in.
    unsafe {
        (libc::pthread_getattr_np(libc::pthread_self(), attributes.as_mut_ptr()) == 0).then_some(())?;
        libc::pthread_attr_getstack(attributes.as_ptr(), &raw mut start, &raw mut size);
        libc::pthread_attr_destroy(attributes.as_mut_ptr());
    }
    Some(start as usize..start as usize + size)
}

/// Runs work of our own, on a stack of our own if this thread's is small. Another thread would not do: the caller may
/// be a library's constructor, and hold the linker's lock.
pub fn with_room_to_compile<R>(work: impl FnOnce() -> Result<R, cl_int>) -> Result<R, cl_int> {
    // On the main thread, asking means reading the process's whole memory map.
    thread_local!(static STACK: [usize; 2] = this_threads_stack().map_or([0; 2], |stack| [stack.start, stack.end]));
    let work = || guarded(|| muted(work));
    let here = &raw const work as usize;
    // A coroutine runs outside its thread's stack, in a room of unknown size.
    let result = if STACK.with(|&[start, end]| (start + ENOUGH..end).contains(&here)) {
        work()
    } else {
        DefaultStack::new(OUR_OWN).ok().and_then(|stack| corosensei::on_stack(stack, work))
    };
    result.unwrap_or(Err(CL_OUT_OF_HOST_MEMORY))
}
