//! Passing a driver's build callback on to the application.

use std::ffi::c_void;
use std::sync::Arc;

use super::job::Job;
use super::record::Record;
use super::registry;
use super::twin::Twin;
use crate::api::*;
use crate::cache::Attempt;
use crate::sync::Mutex;

/// The application's callback gets its own handle, even when the driver has built the twin.
pub struct Relay {
    record: Arc<Record>,
    /// A rebuild may replace it in the record before the driver has finished with it.
    twin: Option<Arc<Twin>>,
    notify: Notify<Program>,
    data: usize,
    call: Mutex<Call>,
    /// The note that Clspv is at work, which stands until the application hears.
    attempt: Mutex<Option<Attempt>>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Call {
    RunsOn(libc::pthread_t),
    WasCalledBack,
    #[default]
    HasReturned,
}

fn this_thread() -> libc::pthread_t {
    // SAFETY: it takes nothing and cannot fail.
    unsafe { libc::pthread_self() }
}

impl Relay {
    /// Makes the build call. Most drivers call back before they return, on the same thread. Such a callback is held
    /// back and given to the caller, who can repair a failed build before it lets the application hear.
    ///
    /// # Safety
    /// `notify` suits `data`.
    pub unsafe fn run(
        record: &Arc<Record>,
        twin: Option<Arc<Twin>>,
        job: &Job,
        attempt: Option<Attempt>,
        (notify, data): (Notify<Program>, *mut c_void),
    ) -> (cl_int, Option<Arc<Self>>) {
        registry::pin(record);
        let (call, attempt) = (Mutex::new(Call::RunsOn(this_thread())), Mutex::new(attempt));
        let relay =
            Arc::new(Self { record: record.clone(), twin, notify, data: data as usize, call, attempt });
        let code = callback::lend(relay.clone(), |lent| {
            job.run(record.serving(&relay.twin), (Some(Self::hear), lent))
        });
        let is_held_back = std::mem::take(&mut *relay.call.lock()) == Call::WasCalledBack;
        (code, is_held_back.then_some(relay))
    }

    unsafe extern "C" fn hear(_built: Program, lent: *mut c_void) {
        // SAFETY: the driver hands back what it was lent, once.
        let relay: Arc<Self> = unsafe { callback::redeem(lent) };
        let mut call = relay.call.lock();
        if *call == Call::RunsOn(this_thread()) {
            *call = Call::WasCalledBack;
        } else {
            drop(call);
            relay.tell_application();
        }
    }

    pub fn tell_application(&self) {
        self.attempt.lock().take();
        // SAFETY: `run` was promised that they suit each other.
        unsafe { (self.notify)(self.record.original.handle, self.data as *mut c_void) };
    }
}

impl Drop for Relay {
    fn drop(&mut self) {
        registry::unpin(&self.record);
    }
}
