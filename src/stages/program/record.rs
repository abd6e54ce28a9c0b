//! What we know about one of the application's programs.

use std::ffi::{CStr, CString};
use std::sync::{Arc, Weak};

use super::deferred_kernel::DeferredKernel;
use super::driver_program::{DriverProgram, Site};
use super::history::History;
use super::recipe::Input;
use super::stack::with_room_to_compile;
use super::twin::{Origin, Twin};
use crate::api::*;
use crate::sync::{Mutex, ReentrantLock};

pub struct Record {
    /// `None` if we do not have it, and so can neither repair nor cache the program.
    pub input: Option<Input>,
    /// Whether the application's handle was made from a line of our own, to spare the driver the real input.
    pub is_placeholder: bool,
    /// Never held across a call into the driver, so nothing that it owns may be dropped under it.
    pub state: Mutex<State>,
    /// Held through a build, the application's or a late one of ours. No build callback runs under it.
    pub turn: ReentrantLock,
    /// The application's handle. Our reference keeps its value from being used again, and outlasts the twin.
    pub original: DriverProgram,
}

#[derive(Default)]
pub struct State {
    pub built: Built,
    /// Once a build has been left to call back, there is no telling which one the binaries come from.
    pub may_be_building: bool,
    /// Specialisation constants are in no key.
    pub is_specialised: bool,
    /// How many the application holds, stand-ins among them.
    pub kernels: usize,
    pub stand_ins: Vec<Weak<DeferredKernel>>,
}

/// What the builds so far have left.
#[derive(Clone, Default)]
pub struct Built {
    pub twin: Option<Arc<Twin>>,
    /// Whether the twin is yet to be made.
    pub is_deferred: bool,
    pub history: Option<Arc<History>>,
    /// Each device that was built for, with the application's options if the driver would report others.
    pub devices: Vec<(Device, Option<CString>)>,
}

impl Built {
    /// Whether the application's build was spared, so that its outcome is known only from the cache.
    pub fn is_from_cache(&self) -> bool {
        self.is_deferred || self.twin.as_ref().is_some_and(|twin| twin.origin == Origin::Cached)
    }

    /// Notes a build for `targets`, beside what earlier builds have left for other devices.
    pub fn for_devices(mut self, earlier: &Self, targets: &[Device], hidden_options: Option<&CStr>) -> Self {
        let others = earlier.devices.iter().filter(|(device, _)| !targets.contains(device)).cloned();
        self.devices =
            others.chain(targets.iter().map(|&device| (device, hidden_options.map(Into::into)))).collect();
        self
    }
}

/// Why a program's executable is wanted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Need {
    /// Later starts are not to defer the program.
    Use,
    /// For something that the cache knows or is about to learn, so that later starts may be spared it.
    Passing,
}

impl Record {
    pub fn new(original: DriverProgram, input: Option<Input>, is_placeholder: bool) -> Arc<Self> {
        let state =
            State { built: Built { is_deferred: is_placeholder, ..Built::default() }, ..State::default() };
        Arc::new(Self {
            input,
            is_placeholder,
            state: Mutex::new(state),
            turn: ReentrantLock::new(),
            original,
        })
    }

    pub fn site(&self) -> &Arc<Site> {
        &self.original.site
    }

    pub fn built(&self) -> Built {
        self.state.lock().built.clone()
    }

    /// Gives back what it replaces, to be dropped outside the lock.
    pub fn adopt(&self, built: Built) -> Built {
        std::mem::replace(&mut self.state.lock().built, built)
    }

    /// The program that has the executable.
    pub fn serving<'a>(&'a self, twin: &'a Option<Arc<Twin>>) -> &'a DriverProgram {
        twin.as_ref().map_or(&self.original, |twin| &twin.program)
    }

    /// The twin, if there is to be one. A deferred program is given to the driver now, once, however many threads ask.
    pub fn executable(&self, need: Need) -> Result<Option<Arc<Twin>>, cl_int> {
        let built = self.built();
        // First, so that the next start builds it in the application's own call if this one dies here.
        if let Some(history) = built.history.as_ref().filter(|_| need == Need::Use) {
            history.note_use();
        }
        if !built.is_deferred {
            return Ok(built.twin);
        }
        let _turn = self.turn.lock();
        let built = self.built();
        if !built.is_deferred {
            return Ok(built.twin);
        }
        let twin = match (&built.history, &self.input) {
            (Some(history), _) => history.make_late(),
            (None, Some(input)) => with_room_to_compile(|| input.create(self.site()))
                .map(|program| Twin::new(program, Origin::AsGiven)),
            (None, None) => Err(CL_INVALID_PROGRAM),
        };
        // The application has been told that the build succeeded, and every call may fail with this.
        let twin = Some(twin.or(Err(CL_OUT_OF_RESOURCES))?);
        self.adopt(Built { twin: twin.clone(), is_deferred: false, ..built });
        Ok(twin)
    }

    /// Like [`Self::executable`], but never from the cache's binaries, which cannot be built with other options.
    pub fn rebuildable(&self) -> Result<Option<Arc<Twin>>, cl_int> {
        let built = self.built();
        let Some(history) = built.history.as_ref().filter(|_| built.is_from_cache()) else {
            return self.executable(Need::Passing);
        };
        let twin = Some(history.recipe.make().or(Err(CL_OUT_OF_HOST_MEMORY))?);
        self.adopt(Built { twin: twin.clone(), is_deferred: false, ..built });
        Ok(twin)
    }
}
