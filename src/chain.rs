//! The tables that a call passes through on its way to one platform.

use std::cell::Cell;
use std::ffi::c_void;
use std::ptr;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicPtr, AtomicUsize, Ordering};

use crate::api::*;
use crate::driver::DriverPlatform;

/// The stages above the driver and its wrappers, lowest first. Each is the table below it with a few slots replaced.
#[derive(Clone, Copy)]
pub enum Stage {
    Backfill,
    Program,
    Presentation,
}

pub const STAGES: [Stage; 3] = [Stage::Backfill, Stage::Program, Stage::Presentation];

/// A dispatch table has no length, so leave loaders yet to come some slots that fail cleanly.
const PADDED_SLOTS: usize = 256;

extern "C" fn from_the_future() -> cl_int {
    log::warn!("the loader called a function that is newer than OpenCL 3.1");
    CL_INVALID_OPERATION
}

/// One platform as one view shows it: wrapped, or passed through. A chain is never freed.
#[repr(C)]
pub struct Chain {
    /// First, so that a pointer to the chain is the dispatch table that ICD loaders look for in a handle.
    dispatch: [Function; PADDED_SLOTS],
    /// The driver's functions, kept here to spare wrapped calls a load.
    pub driver: Table,
    /// What each stage stands on, and last the table that applications call.
    tables: [Table; STAGES.len() + 1],
    pub platform: &'static DriverPlatform,
    pub wrapped: bool,
    /// The platform's wrapper, which cannot be made until the chain has an address.
    pub wrapper: OnceLock<Platform>,
}

static ONLY: AtomicPtr<Chain> = AtomicPtr::new(ptr::null_mut());

impl Chain {
    /// Stacks the stages on `bottom`; `install` replaces the slots that a stage cares about.
    pub fn new(
        platform: &'static DriverPlatform,
        wrapped: bool,
        bottom: Table,
        install: impl Fn(Stage, &mut Table),
    ) -> &'static Self {
        let chain = Box::leak(Box::new(Self {
            dispatch: [Function::of(from_the_future as *const ()); PADDED_SLOTS],
            driver: platform.table.clone(),
            tables: std::array::from_fn(|_| bottom.clone()),
            platform,
            wrapped,
            wrapper: OnceLock::new(),
        }));
        for stage in STAGES {
            let mut table = chain.below(stage).clone();
            install(stage, &mut table);
            chain.tables[stage as usize + 1] = table;
        }
        for &entry in &Entry::ALL[..DISPATCH_SLOTS] {
            chain.dispatch[entry as usize] = chain.top()[entry];
        }
        let number = CHAINS_MADE.fetch_add(1, Ordering::Relaxed);
        if let Some(&from_type) = CONTEXT_FROM_TYPE.get(number) {
            chain.dispatch[Entry::clCreateContextFromType as usize] = Function::of(from_type as *const ());
        }
        let chain: &'static Self = chain;
        NUMBERED.get(number).inspect(|place| _ = place.set(chain));
        ONLY.store(
            if number == 0 { ptr::from_ref(chain).cast_mut() } else { ptr::null_mut() },
            Ordering::Release,
        );
        chain
    }

    /// The process's chain, if it has just one. A hot path that finds it need not route.
    #[inline(always)]
    pub fn only() -> Option<&'static Self> {
        // SAFETY: chains are never freed.
        unsafe { ONLY.load(Ordering::Acquire).as_ref() }
    }

    pub fn top(&self) -> &Table {
        &self.tables[STAGES.len()]
    }

    pub fn below(&self, stage: Stage) -> &Table {
        &self.tables[stage as usize]
    }

    /// What this chain's objects begin with, if they can be dispatched on.
    pub fn first_word(&self) -> Option<usize> {
        if self.wrapped { Some(ptr::from_ref(self) as usize) } else { self.platform.dispatch_table }
    }

    /// The platform's handle as applications see it.
    pub fn handle(&self) -> Platform {
        self.wrapper.get().copied().unwrap_or(self.platform.handle)
    }
}

// A context may be made from a type with no platform named. Nothing in that call says whose table it came through,
// so the way in notes the chain for the stages below.

thread_local! {
    static IMPLIED: Cell<Option<&'static Chain>> = const { Cell::new(None) };
}

impl Chain {
    /// The chain that the current call is meant for, if it names no platform.
    pub fn implied() -> Option<&'static Self> {
        IMPLIED.get()
    }

    pub fn imply<R>(&'static self, call: impl FnOnce(&Table) -> R) -> R {
        let outer = IMPLIED.replace(Some(self));
        let result = call(self.top());
        IMPLIED.set(outer);
        result
    }
}

type ContextFromType = unsafe extern "C" fn(
    *const ContextProperty,
    u64,
    Option<ContextNotify>,
    *mut c_void,
    ErrorOut,
) -> Context;

static CHAINS_MADE: AtomicUsize = AtomicUsize::new(0);
static NUMBERED: [OnceLock<&Chain>; CONTEXT_FROM_TYPE.len()] =
    [const { OnceLock::new() }; CONTEXT_FROM_TYPE.len()];

/// A function for each of the first chains' dispatch tables. Under any later one, a context must name its platform.
const CONTEXT_FROM_TYPE: [ContextFromType; 8] = [
    from_type::<0>,
    from_type::<1>,
    from_type::<2>,
    from_type::<3>,
    from_type::<4>,
    from_type::<5>,
    from_type::<6>,
    from_type::<7>,
];

unsafe extern "C" fn from_type<const NUMBER: usize>(
    properties: *const ContextProperty,
    device_type: u64,
    notify: Option<ContextNotify>,
    user_data: *mut c_void,
    error: ErrorOut,
) -> Context {
    // SAFETY: the arguments are the application's own.
    NUMBERED[NUMBER].wait().imply(|table| unsafe {
        (table.clCreateContextFromType)(properties, device_type, notify, user_data, error)
    })
}
