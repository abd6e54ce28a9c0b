//! `clSetContextDestructorCallback`, on drivers that count a context's objects among its references.
//!
//! We hold a reference of our own. Once it is the only one, giving it up destroys the context then and there, so
//! that its error callback can no longer run. That is looked for after every release, since any may be the last.

use std::ffi::c_void;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;
use std::{ptr, thread};

use parking_lot::Mutex;

use super::{Driver, below};
use crate::api::object::{Counter, Object, Retained, methods};
use crate::api::*;

type ContextObject = Object<{ Context::KIND }>;

/// How many milliseconds a driver's threads get to let go of commands that they have just finished.
const PATIENCE: u32 = 50;

/// Whichever thread drops it ends the context, and then runs the callbacks: fields are dropped in order.
struct Watch {
    context: Retained<{ Context::KIND }>,
    /// References that the application has taken since the watch began, and still has.
    retains: Mutex<usize>,
    callbacks: Mutex<Callbacks>,
}

struct Callbacks(Context, Vec<(Notify<Context>, usize)>);

impl Drop for Callbacks {
    fn drop(&mut self) {
        for &(notify, user_data) in self.1.iter().rev() {
            // SAFETY: the application gave them for this.
            unsafe { notify(self.0, user_data as *mut c_void) };
        }
    }
}

/// Never held across a call into the driver, whose own locks may be held by a callback that is releasing something.
static WATCHES: Mutex<Vec<Arc<Watch>>> = Mutex::new(Vec::new());
static WATCHING: AtomicBool = AtomicBool::new(false);

pub fn install(table: &mut Table, driver: &Driver) {
    // The driver's own export wins even if it is too new, because this emulation may be refused or late.
    if driver.has(Entry::clSetContextDestructorCallback) || !driver.has(Entry::clCreateUserEvent) {
        return;
    }
    table.clSetContextDestructorCallback = clSetContextDestructorCallback;
    table.clRetainContext = clRetainContext;
    table.clReleaseContext = clReleaseContext;
    table.clReleaseCommandQueue = release;
    table.clReleaseMemObject = release;
    table.clReleaseSampler = release;
    table.clReleaseProgram = release;
    table.clReleaseKernel = release;
    table.clReleaseEvent = release;
}

#[inline(always)]
pub fn is_watching() -> bool {
    WATCHING.load(Relaxed)
}

/// Releases any object.
///
/// # Safety
/// `handle` is the application's own.
#[inline(always)]
pub unsafe extern "C" fn release<const KIND: Kind>(handle: Handle<KIND>) -> cl_int {
    // SAFETY: the caller's promise.
    status(|| unsafe {
        let release: Counter<KIND> = below(handle)?[const { methods(KIND).release }].typed();
        if !is_watching() {
            return Ok(release(handle));
        }
        let code = release(handle);
        destroy_unused();
        Ok(code)
    })
}

fn references(context: ContextObject) -> Result<u32, cl_int> {
    context.value(CL_CONTEXT_REFERENCE_COUNT)
}

#[cold]
fn destroy_unused() {
    let all = WATCHES.lock().clone();
    for unused in all.into_iter().filter(|watch| references(*watch.context) == Ok(1)) {
        let mut watches = WATCHES.lock();
        watches.retain(|watch| !Arc::ptr_eq(watch, &unused));
        WATCHING.store(!watches.is_empty(), Relaxed);
    }
}

fn with_watch<R>(context: Context, act: impl FnOnce(&Watch) -> R) -> Option<R> {
    if !is_watching() {
        return None;
    }
    WATCHES.lock().iter().find(|watch| watch.context.handle == context).map(|watch| act(watch))
}

unsafe extern "C" fn clRetainContext(context: Context) -> cl_int {
    with_watch(context, |watch| *watch.retains.lock() += 1);
    // SAFETY: the argument is the application's own.
    status(|| unsafe { Ok((below(context)?.clRetainContext)(context)) })
}

unsafe extern "C" fn clReleaseContext(context: Context) -> cl_int {
    let retains = with_watch(context, |watch| {
        let mut retains = watch.retains.lock();
        let before = *retains;
        *retains = before.saturating_sub(1);
        before
    });
    // SAFETY: the argument is the application's own.
    let code = unsafe { release(context) };
    // This may be the application's last call of all, and so the last chance to look.
    if retains == Some(0) {
        for _ in (0..PATIENCE).take_while(|_| with_watch(context, |_| ()).is_some()) {
            thread::sleep(Duration::from_millis(1));
            destroy_unused();
        }
    }
    code
}

/// Tries each kind of object on a context of our own, where no other thread can disturb the count.
fn counts_its_objects(context: ContextObject) -> Result<bool, cl_int> {
    fn counts<const KIND: Kind>(
        trial: ContextObject,
        create: impl FnOnce(ErrorOut) -> Handle<KIND>,
    ) -> Result<bool, cl_int> {
        let before = references(trial)?;
        // SAFETY: each `create` below makes an object in the trial context.
        let _object = unsafe { trial.create(create) }?;
        Ok(references(trial)? > before)
    }

    let devices: Vec<Device> = info::list(context.query(CL_CONTEXT_DEVICES))?;
    // SAFETY: the device is the driver's answer, and every call gets valid arguments.
    unsafe {
        let (device, table) = (context.sibling(devices.first().copied().unwrap_or_default())?, context.table);
        let platform: Platform = device.value(CL_DEVICE_PLATFORM)?;
        let properties = [CL_CONTEXT_PLATFORM as usize, platform.0, 0].map(ContextProperty);
        let none = ptr::null_mut();
        let trial = context.create(|error| {
            (table.clCreateContext)(properties.as_ptr(), 1, &device.handle, None, none, error)
        })?;
        let (trial, made_in, source) = (*trial, trial.handle, c"kernel void k() {}".as_ptr());
        let mended = Object::of(context.handle)?.table;
        let sampler = |error| (mended.clCreateSampler)(made_in, 0, CL_ADDRESS_NONE, CL_FILTER_NEAREST, error);
        Ok(counts(trial, |error| (mended.clCreateCommandQueue)(made_in, device.handle, 0, error))?
            && counts(trial, |error| (table.clCreateBuffer)(made_in, 0, 1, none, error))?
            && counts(trial, |error| {
                (table.clCreateProgramWithSource)(made_in, 1, &source, ptr::null(), error)
            })?
            && counts(trial, |error| (table.clCreateUserEvent)(made_in, error))?
            && (device.value::<u32>(CL_DEVICE_IMAGE_SUPPORT)? == 0 || counts(trial, sampler)?))
    }
}

/// Asks each driver once.
fn can_be_watched(context: ContextObject) -> Result<bool, cl_int> {
    static VERDICTS: Mutex<Vec<(&Table, bool)>> = Mutex::new(Vec::new());
    let known = VERDICTS.lock().iter().find(|(table, _)| ptr::eq(*table, context.table)).map(|known| known.1);
    let learn = |&counts: &bool| {
        if !counts {
            log::warn!("clSetContextDestructorCallback is not available with this driver");
        }
        VERDICTS.lock().push((context.table, counts));
    };
    known.map_or_else(|| counts_its_objects(context).inspect(learn), Ok)
}

unsafe extern "C" fn clSetContextDestructorCallback(
    context: Context,
    notify: Option<Notify<Context>>,
    user_data: *mut c_void,
) -> cl_int {
    status(|| {
        // Our reference goes straight to the driver, past the hooks above.
        // SAFETY: the context is the application's own.
        let context = unsafe { Object::new(below(context)?, context) };
        references(context)?;
        let callback = (notify.ok_or(CL_INVALID_VALUE)?, user_data as usize);
        if !can_be_watched(context)? {
            return Err(CL_INVALID_OPERATION);
        }
        // Made before the lock is taken, and dropped after it is released.
        let new = Arc::new(Watch {
            context: context.retain()?,
            retains: Mutex::new(0),
            callbacks: Mutex::new(Callbacks(context.handle, Vec::new())),
        });
        let mut watches = WATCHES.lock();
        let known = watches.iter().find(|watch| watch.context.handle == context.handle);
        known.unwrap_or(&new).callbacks.lock().1.push(callback);
        if known.is_none() {
            watches.push(new.clone());
        }
        WATCHING.store(true, Relaxed);
        Ok(CL_SUCCESS)
    })
}
