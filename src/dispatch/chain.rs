//! The tables that a call passes through on its way to one platform.

use std::ptr;

use crate::api::*;
use crate::driver::{Description, DriverPlatform};
use crate::settings::DeviceSettings;

/// The stages above the driver and its wrappers, lowest first. Each is the table below it with a few slots replaced.
#[derive(Clone, Copy)]
pub enum Stage {
    Teardown,
    Backfill,
    Program,
    Overrides,
    Profiling,
    Trace,
}

pub const STAGES: [Stage; 6] =
    [Stage::Teardown, Stage::Backfill, Stage::Program, Stage::Overrides, Stage::Profiling, Stage::Trace];

/// A dispatch table has no length, so leave loaders yet to come some slots that fail cleanly.
const PADDED_SLOTS: usize = 256;

extern "C" fn from_the_future() -> cl_int {
    log::warn!("the loader called a function that is newer than OpenCL 3.1");
    CL_INVALID_OPERATION
}

/// One platform as one view shows it: wrapped, or passed through. A chain is never freed.
#[repr(C)]
pub struct Chain {
    /// First, so that a pointer to the chain is the dispatch table that ICD loaders look for in a handle. It is the
    /// top table, but for the hooks that are on standby.
    pub(super) dispatch: [AtomicFunction; PADDED_SLOTS],
    /// The driver's functions, kept here to spare wrapped calls a load.
    pub driver: Table,
    /// What each stage stands on, and last the table that applications call.
    tables: [Table; STAGES.len() + 1],
    pub platform: &'static DriverPlatform,
    pub wrapped: bool,
    /// What this chain's objects begin with, if they can be dispatched on.
    pub first_word: Option<usize>,
    handle: Platform,
    /// The chain that was made before this one.
    pub(super) older: Option<&'static Chain>,
}

impl Chain {
    /// Stacks the stages on `bottom`; `install` replaces the slots that a stage cares about. `wrapper` is the
    /// platform's handle if the chain wraps.
    pub fn new(
        platform: &'static DriverPlatform,
        wrapper: Option<Platform>,
        bottom: Table,
        install: impl Fn(Stage, &mut Table),
    ) -> &'static mut Self {
        let chain = Box::leak(Box::new(Self {
            dispatch: std::array::from_fn(|_| {
                AtomicFunction::new(Function::of(from_the_future as *const ()))
            }),
            driver: platform.table.clone(),
            tables: std::array::from_fn(|_| bottom.clone()),
            platform,
            wrapped: wrapper.is_some(),
            first_word: platform.dispatch_table,
            handle: wrapper.unwrap_or(platform.handle),
            older: None,
        }));
        for stage in STAGES {
            let mut table = chain.below(stage).clone();
            install(stage, &mut table);
            chain.tables[stage as usize + 1] = table;
        }
        for &entry in &Entry::ALL[..DISPATCH_SLOTS] {
            chain.dispatch[entry as usize].set(chain.top()[entry]);
        }
        if chain.wrapped {
            chain.first_word = Some(ptr::from_ref(chain) as usize);
        }
        chain
    }

    pub fn top(&self) -> &Table {
        &self.tables[STAGES.len()]
    }

    /// The first function that has something to do for a call on one of this chain's objects.
    #[inline(always)]
    pub fn shortest(&self, entry: Entry) -> Function {
        self.dispatch[..DISPATCH_SLOTS]
            .get(entry as usize)
            .map_or_else(|| self.top()[entry], AtomicFunction::get)
    }

    pub fn below(&self, stage: Stage) -> &Table {
        &self.tables[stage as usize]
    }

    /// The table that `stage` made, through which one of its functions may use another.
    pub fn above(&self, stage: Stage) -> &Table {
        &self.tables[stage as usize + 1]
    }

    /// The settings of work that concerns these devices, or if there are none the whole platform.
    ///
    /// # Safety
    /// They are the application's handles for this chain's devices.
    pub unsafe fn settings_for(&self, devices: &[Device]) -> &'static DeviceSettings {
        // SAFETY: the caller's promise.
        let describe = |&device| unsafe { Description::of(&self.tables[0], device) }.into();
        self.platform.settings.for_devices(|| devices.iter().map(describe).collect())
    }

    /// The platform's handle as applications see it.
    pub fn handle(&self) -> Platform {
        self.handle
    }
}
