//! Callbacks, which must be given the wrapper even after the application has released it.

use std::ffi::c_void;

use super::marshal::{Call, Translated, translate};
use super::wrapper::{Link, Wrapper};
use crate::api::*;

/// An application's callback while the driver has it.
pub(super) struct Pending<F> {
    notify: F,
    user_data: *mut c_void,
    subject: Link,
}

impl<F: Copy> Pending<F> {
    /// Makes a call that gives the driver `trampoline` in place of the application's callback, if there is one.
    pub fn lend(
        subject: &'static Wrapper,
        (notify, user_data): (Option<F>, *mut c_void),
        trampoline: F,
        call: impl FnOnce(Translated<Option<F>>, *mut c_void) -> Result<cl_int, cl_int>,
    ) -> Result<cl_int, cl_int> {
        let Some(notify) = notify else { return call(Translated(None), user_data) };
        // A callback that comes at once may release the object while the call still uses its wrapper.
        let _subject = subject.link();
        let pending = Self { notify, user_data, subject: subject.link() };
        Ok(callback::lend(pending, |lent| status(|| call(Translated(Some(trampoline)), lent))))
    }

    /// Runs `call` with the application's callback, the wrapper and the application's data.
    ///
    /// # Safety
    /// `lent` came from `lend` with this `F`, and fires only once.
    pub unsafe fn fire(lent: *mut c_void, call: impl FnOnce(F, &'static Wrapper, *mut c_void)) {
        // SAFETY: the caller's promise.
        let pending: Self = unsafe { callback::redeem(lent) };
        call(pending.notify, *pending.subject, pending.user_data);
    }
}

pub(super) unsafe extern "C" fn on_object<const KIND: Kind>(_: Handle<KIND>, lent: *mut c_void) {
    // SAFETY: the driver hands back what it was lent, and the application's callback gets what it asked for.
    unsafe {
        Pending::<Notify<Handle<KIND>>>::fire(lent, |notify, object, data| notify(object.handle(), data))
    }
}

macro_rules! destructor_setters {
    ($($name:ident($object:ident)),*) => {$(
        entry_point!($name, |$object, notify, user_data| {
            let wrapper = Wrapper::of($object)?;
            Pending::lend(wrapper, (notify, user_data), on_object as _, |notify, data| {
                Ok((wrapper.chain().driver.$name)(wrapper.raw(), notify.0, data))
            })
        });
    )*};
}

destructor_setters!(
    clSetMemObjectDestructorCallback(mem),
    clSetProgramReleaseCallback(program),
    clSetContextDestructorCallback(context)
);

unsafe extern "C" fn on_event(_: Event, state: cl_int, lent: *mut c_void) {
    // SAFETY: the driver hands back what it was lent, and the application's callback gets what it asked for.
    unsafe { Pending::<EventNotify>::fire(lent, |notify, event, data| notify(event.handle(), state, data)) }
}

entry_point!(clSetEventCallback, |event, status, notify, user_data| {
    let event = Wrapper::of(event)?;
    Pending::lend(event, (notify, user_data), on_event as _, |notify, data| {
        Ok((event.chain().driver.clSetEventCallback)(event.raw(), status, notify.0, data))
    })
});

unsafe extern "C" fn on_svm_free(_: Queue, count: u32, pointers: *mut *mut c_void, lent: *mut c_void) {
    // SAFETY: the driver hands back what it was lent, and the application's callback gets what it asked for.
    unsafe { Pending::<SvmFree>::fire(lent, |free, queue, data| free(queue.handle(), count, pointers, data)) }
}

macro_rules! svm_freers {
    ($($name:ident),*) => {$(
        entry_point!($name, |queue, num_svm_pointers, svm_pointers, free, user_data, waits, wait_list, event| {
            let mut call = Call::on(queue)?;
            let (function, count) = (call.chain.driver.$name, num_svm_pointers);
            Pending::lend(call.subject, (free, user_data), on_svm_free as _, |free, data| {
                Ok(translate!(call, function, queue, count, svm_pointers, free, data, waits, wait_list, event))
            })
        });
    )*};
}

svm_freers!(clEnqueueSVMFree, clEnqueueSVMFreeARM);
