//! The handle for a kernel of a deferred program, and the real kernel behind it once there is one.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use super::deferral::Permit;
use super::watch;
use crate::api::object::Retained;
use crate::api::*;
use crate::cache::Name;
use crate::dispatch::{Awake, Chain, HandleMap};
use crate::sync::Mutex;
use crate::wrap::StandIn;

/// From each real kernel to its stand-in.
static IN_FRONT: HandleMap<AtomicUsize> = HandleMap::new();

pub struct DeferredKernel {
    pub name: Name,
    real: Mutex<Option<Retained<{ Kernel::KIND }>>>,
    handle: StandIn,
    _permit: Permit,
    _watch: Awake,
}

impl DeferredKernel {
    pub fn new(chain: &'static Chain, name: Name) -> Option<Self> {
        let (_permit, handle) = (Permit::take(chain)?, StandIn::new(chain, 0).ok()?);
        Some(Self { name, real: Mutex::default(), handle, _permit, _watch: watch::USES.wake() })
    }

    pub fn handle(&self) -> Kernel {
        self.handle.handle()
    }

    /// The real kernel, which `make` makes if there is none yet.
    pub fn real(
        &self,
        make: impl FnOnce() -> Result<Retained<{ Kernel::KIND }>, cl_int>,
    ) -> Result<Kernel, cl_int> {
        let mut real = self.real.lock();
        if let Some(real) = &*real {
            return Ok(real.handle);
        }
        let made = real.insert(make()?).handle;
        IN_FRONT.enter(made.0).store(self.handle().0, Relaxed);
        Ok(made)
    }

    pub fn made(&self) -> Option<Kernel> {
        self.real.lock().as_ref().map(|real| real.handle)
    }
}

impl Drop for DeferredKernel {
    fn drop(&mut self) {
        if let Some(real) = self.made() {
            IN_FRONT.release(real.0, |_| {});
        }
    }
}

/// The handle by which the application knows a kernel that the driver has named.
pub fn for_application(kernel: Kernel) -> Kernel {
    IN_FRONT.find(kernel.0).map_or(kernel, |stand_in| Handle(stand_in.load(Relaxed)))
}
