//! What we know about one of the application's programs.

use std::ffi::{CStr, CString};
use std::sync::Arc;

use parking_lot::{Mutex, ReentrantMutex};

use super::cache::Unsaved;
use super::driver_program::{DriverProgram, Site};
use super::twin::{Origin, Twin};
use crate::api::*;
use crate::dispatch::Chain;
use crate::settings::DeviceSettings;

pub struct Record {
    pub chain: &'static Chain,
    /// `None` for a program made from anything else.
    pub source: Option<Vec<u8>>,
    /// The context's.
    pub devices: Vec<Device>,
    /// Never held across a call into the driver, so nothing that it owns may be dropped under it.
    pub state: Mutex<State>,
    /// Keeps a rebuild from changing the binaries while they are fetched. No build callback runs under it.
    pub turn: ReentrantMutex<()>,
    /// The application's handle. Our reference keeps its value from being used again, and outlasts the twin.
    pub original: DriverProgram,
}

#[derive(Default)]
pub struct State {
    pub built: Built,
    pub unsaved: Option<Unsaved>,
    /// Once a build has been left to call back, there is no telling which one the binaries come from.
    pub may_be_building: bool,
    /// How many the application holds.
    pub kernels: usize,
}

/// What the builds so far have left.
#[derive(Clone, Default)]
pub struct Built {
    pub twin: Option<Arc<Twin>>,
    /// Each device that was built for, with the application's options if the driver got others.
    pub devices: Vec<(Device, Option<CString>)>,
}

impl Record {
    /// The settings of a build for these devices, or if there are none for all of the program's.
    pub fn settings(&self, devices: &[Device]) -> &'static DeviceSettings {
        // SAFETY: the devices are the context's, or ones that the application has named for this driver.
        unsafe { self.chain.settings_for(if devices.is_empty() { &self.devices } else { devices }) }
    }

    /// # Safety
    /// `program` is a live program of `context`, in `chain`.
    pub unsafe fn new(
        chain: &'static Chain,
        context: Context,
        program: Program,
        source: Option<Vec<u8>>,
    ) -> Result<Self, cl_int> {
        // SAFETY: the caller's promise.
        let original = unsafe { Site::new(chain, context)?.retain(program) }?;
        let devices = original.site.devices.clone();
        Ok(Self { chain, source, devices, state: Mutex::default(), turn: ReentrantMutex::new(()), original })
    }

    pub fn twin(&self) -> Option<Arc<Twin>> {
        self.state.lock().built.twin.clone()
    }

    /// The program that has the executable.
    pub fn serving<'a>(&'a self, twin: &'a Option<Arc<Twin>>) -> &'a DriverProgram {
        twin.as_ref().map_or(&self.original, |twin| &twin.program)
    }

    /// Among the context's devices.
    pub fn place_of(&self, device: Device) -> Option<u32> {
        self.devices.iter().position(|known| *known == device).map(|place| place as u32)
    }

    /// Our own answer, if the driver's would give the twin or the edited options away.
    pub fn own_build_info(&self, device: Device, name: u32) -> Result<Option<Vec<u8>>, cl_int> {
        let built = self.state.lock().built.clone();
        let Some((_, hidden_options)) = built.devices.iter().find(|(built_for, _)| *built_for == device)
        else {
            return Ok(None);
        };
        if let (CL_PROGRAM_BUILD_OPTIONS, Some(options)) = (name, hidden_options) {
            return Ok(Some(options.as_bytes_with_nul().into()));
        }
        let Some(twin) = &built.twin else { return Ok(None) };
        Ok(match &twin.origin {
            Origin::Cached(answers, _) => {
                self.place_of(device).and_then(|place| answers.about_build(place, name)).map(Into::into)
            }
            Origin::Edited(notes) if name == CL_PROGRAM_BUILD_LOG => {
                let mut log = info::bytes(twin.program.build_info(device, name))?;
                log.extend(log.last().is_some_and(|&last| last != b'\n').then_some(b'\n'));
                Some([&log, notes.as_bytes(), b"\0"].concat())
            }
            Origin::Edited(_) => None,
        })
    }

    /// HandleMap a build for `devices`, and gives back what it replaces.
    pub fn adopt(&self, twin: Option<Arc<Twin>>, devices: &[Device], hidden_options: Option<&CStr>) -> Built {
        let mut state = self.state.lock();
        let others = state.built.devices.iter().filter(|(device, _)| !devices.contains(device)).cloned();
        let devices =
            others.chain(devices.iter().map(|&device| (device, hidden_options.map(Into::into)))).collect();
        std::mem::replace(&mut state.built, Built { twin, devices })
    }

    pub fn restore(&self, earlier: Built) {
        let _refused = std::mem::replace(&mut self.state.lock().built, earlier);
    }
}
