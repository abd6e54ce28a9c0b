//! Callbacks, which must be given the wrapper even after the application has released it.

use std::ffi::c_void;

use super::marshal::{Call, Translated, translate};
use super::{Link, Wrapper};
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
    ($($name:ident: $type:ty),*) => {$(
        pub(super) unsafe extern "C" fn $name(object: $type, notify: Option<Notify<$type>>, data: *mut c_void) -> cl_int {
            status(|| {
                let wrapper = Wrapper::of(object)?;
                Pending::lend(wrapper, (notify, data), on_object as _, |notify, data| {
                    // SAFETY: the driver gets its own handle, and a callback that suits the data.
                    Ok(unsafe { (wrapper.chain().driver.$name)(wrapper.raw(), notify.0, data) })
                })
            })
        }
    )*};
}

destructor_setters!(
    clSetMemObjectDestructorCallback: Mem,
    clSetProgramReleaseCallback: Program,
    clSetContextDestructorCallback: Context
);

pub(super) unsafe extern "C" fn clSetEventCallback(
    event: Event,
    state: cl_int,
    notify: Option<EventNotify>,
    data: *mut c_void,
) -> cl_int {
    unsafe extern "C" fn on_event(_: Event, state: cl_int, lent: *mut c_void) {
        // SAFETY: the driver hands back what it was lent, and the application's callback gets what it asked for.
        unsafe {
            Pending::<EventNotify>::fire(lent, |notify, event, data| notify(event.handle(), state, data))
        }
    }
    status(|| {
        let event = Wrapper::of(event)?;
        Pending::lend(event, (notify, data), on_event as _, |notify, data| {
            // SAFETY: the driver gets its own handle, and a callback that suits the data.
            Ok(unsafe { (event.chain().driver.clSetEventCallback)(event.raw(), state, notify.0, data) })
        })
    })
}

unsafe extern "C" fn on_svm_free(_: Queue, count: u32, pointers: *mut *mut c_void, lent: *mut c_void) {
    // SAFETY: the driver hands back what it was lent, and the application's callback gets what it asked for.
    unsafe { Pending::<SvmFree>::fire(lent, |free, queue, data| free(queue.handle(), count, pointers, data)) }
}

macro_rules! svm_freers {
    ($($name:ident),*) => {$(
        pub(super) unsafe extern "C" fn $name(
            queue: Queue,
            count: u32,
            pointers: *mut *mut c_void,
            free: Option<SvmFree>,
            data: *mut c_void,
            waits: u32,
            wait_list: *const Event,
            event: *mut Event,
        ) -> cl_int {
            status(|| {
                let mut call = Call::on(queue)?;
                // SAFETY: the arguments are the application's own, but for a callback that suits its data.
                Pending::lend(call.subject, (free, data), on_svm_free as _, |free, data| unsafe {
                    let function = call.chain.driver.$name;
                    Ok(translate!(call, function, queue, count, pointers, free, data, waits, wait_list, event))
                })
            })
        }
    )*};
}

svm_freers!(clEnqueueSVMFree, clEnqueueSVMFreeARM);
