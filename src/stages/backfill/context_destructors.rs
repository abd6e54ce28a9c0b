//! `clSetContextDestructorCallback`, on drivers that count a context's objects among its references.
//!
//! We hold a reference of our own. Once it is the only one, giving it up destroys the context then and there, so
//! that its error callback can no longer run. That is looked for after every release, since any may be the last.

use std::ffi::c_void;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;
use std::{ptr, thread};

use super::gaps::{Driver, below};
use crate::api::object::{Counter, Object, Retained};
use crate::api::*;
use crate::dispatch::{Awake, Chain, HandleMap, Stage, Standby, hook};
use crate::sync::{Mutex, OnceLock};

type ContextObject = Object<{ Context::KIND }>;

/// How many milliseconds a driver's threads get to let go of commands that they have just finished.
const PATIENCE: u32 = 50;

/// Whichever thread drops it ends the context, and then runs the callbacks: fields are dropped in order.
struct Watch {
    context: Retained<{ Context::KIND }>,
    /// References that the application has taken since the watch began, and still has.
    retains: AtomicUsize,
    callbacks: Mutex<Callbacks>,
    _awake: Awake,
}

#[derive(Default)]
struct Callbacks(Context, Vec<(Notify<Context>, usize)>);

impl Drop for Callbacks {
    fn drop(&mut self) {
        for &(notify, user_data) in self.1.iter().rev() {
            // SAFETY: the application gave them for this.
            unsafe { notify(self.0, user_data as *mut c_void) };
        }
    }
}

/// The contexts to look at. The lock is never held across a call into the driver, whose own locks may be held by a
/// callback that is releasing something.
static WATCHES: Mutex<Vec<Arc<Watch>>> = Mutex::new(Vec::new());
/// Awake while there are any.
pub static WATCHING: Standby = Standby::new();

macro_rules! watch_releases {
    ($table:ident: $($name:ident($object:ident)),*) => {$(
        hook!($name, |chain, $object| Ok(release(below(chain).$name, $object)));
        $table.$name = $name;
        WATCHING.cover($table, &[Entry::$name]);
    )*};
}

pub fn install(table: &mut Table, driver: &Driver) {
    // The driver's own export wins even if it is too new, because this emulation may be refused or late.
    if driver.has(Entry::clSetContextDestructorCallback) || !driver.has(Entry::clCreateUserEvent) {
        return;
    }
    *table = Table { clSetContextDestructorCallback, clRetainContext, clReleaseContext, ..*table };
    watch_releases! { table:
        clReleaseCommandQueue(queue), clReleaseMemObject(mem), clReleaseSampler(sampler),
        clReleaseProgram(program), clReleaseKernel(kernel), clReleaseEvent(event)
    }
}

/// Releases any object, and ends the contexts that were waiting for that.
///
/// # Safety
/// `function` may be called with `handle`.
#[inline(always)]
pub unsafe fn release<const KIND: Kind>(function: Counter<KIND>, handle: Handle<KIND>) -> cl_int {
    // SAFETY: the caller's promise.
    let release = || unsafe { function(handle) };
    if !WATCHING.is_awake() {
        return release();
    }
    let code = release();
    destroy_unused();
    code
}

fn references(context: ContextObject) -> Result<u32, cl_int> {
    context.value(CL_CONTEXT_REFERENCE_COUNT)
}

#[cold]
fn destroy_unused() {
    let all = WATCHES.lock().clone();
    for unused in all.into_iter().filter(|watch| references(*watch.context) == Ok(1)) {
        WATCHES.lock().retain(|watch| !Arc::ptr_eq(watch, &unused));
    }
}

fn with_watch<R>(context: Context, act: impl FnOnce(&Watch) -> R) -> Option<R> {
    if !WATCHING.is_awake() {
        return None;
    }
    WATCHES.lock().iter().find(|watch| watch.context.handle == context).map(|watch| act(watch))
}

hook!(clRetainContext, |chain, context| {
    with_watch(context, |watch| watch.retains.fetch_add(1, Relaxed));
    Ok((below(chain).clRetainContext)(context))
});

hook!(clReleaseContext, |chain, context| {
    let retains =
        with_watch(context, |watch| watch.retains.update(Relaxed, Relaxed, |count| count.saturating_sub(1)));
    let code = release(below(chain).clReleaseContext, context);
    // This may be the application's last call of all, and so the last chance to look.
    if retains == Some(0) {
        for _ in (0..PATIENCE).take_while(|_| with_watch(context, |_| ()).is_some()) {
            thread::sleep(Duration::from_millis(1));
            destroy_unused();
        }
    }
    Ok(code)
});

/// Tries each kind of object on a context of our own, where no other thread can disturb the count.
fn counts_its_objects(chain: &Chain, context: ContextObject) -> Result<bool, cl_int> {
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
        let filled = chain.above(Stage::Backfill);
        let sampler = |error| (filled.clCreateSampler)(made_in, 0, CL_ADDRESS_NONE, CL_FILTER_NEAREST, error);
        Ok(counts(trial, |error| (filled.clCreateCommandQueue)(made_in, device.handle, 0, error))?
            && counts(trial, |error| (table.clCreateBuffer)(made_in, 0, 1, none, error))?
            && counts(trial, |error| {
                (table.clCreateProgramWithSource)(made_in, 1, &source, ptr::null(), error)
            })?
            && counts(trial, |error| (table.clCreateUserEvent)(made_in, error))?
            && (device.value::<u32>(CL_DEVICE_IMAGE_SUPPORT)? == 0 || counts(trial, sampler)?))
    }
}

/// Asks each platform once.
fn can_be_watched(chain: &Chain, context: ContextObject) -> Result<bool, cl_int> {
    static VERDICTS: HandleMap<OnceLock<bool>> = HandleMap::new();
    let platform = chain.handle().0;
    if let Some(&counts) = VERDICTS.find(platform).and_then(OnceLock::get) {
        return Ok(counts);
    }
    let counts = counts_its_objects(chain, context)?;
    if !counts {
        log::warn!("clSetContextDestructorCallback is not available with this driver");
    }
    Ok(*VERDICTS.enter(platform).get_or_init(|| counts))
}

hook!(clSetContextDestructorCallback, |chain, context, notify, user_data| {
    // Our reference goes straight to the driver, past the hooks above.
    let context = Object::new(below(chain), context);
    references(context)?;
    let callback = (notify.ok_or(CL_INVALID_VALUE)?, user_data as usize);
    require(can_be_watched(chain, context)?, CL_INVALID_OPERATION)?;
    // Made before the lock is taken, and dropped after it is released.
    let callbacks = Mutex::new(Callbacks(context.handle, Vec::new()));
    let new = Arc::new(Watch {
        context: context.retain()?,
        retains: AtomicUsize::new(0),
        callbacks,
        _awake: WATCHING.wake(),
    });
    let mut watches = WATCHES.lock();
    let known = watches.iter().find(|watch| watch.context.handle == context.handle);
    known.unwrap_or(&new).callbacks.lock().1.push(callback);
    if known.is_none() {
        watches.push(new.clone());
    }
    Ok(CL_SUCCESS)
});
