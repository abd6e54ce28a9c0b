//! The second program in the driver, which holds the executable where the application's own cannot.

use std::ffi::CString;
use std::sync::Arc;

use super::cache::Answers;
use super::driver_program::DriverProgram;
use crate::api::*;

pub struct Twin {
    pub program: DriverProgram,
    pub origin: Origin,
}

pub enum Origin {
    /// With the lines to add to the build log.
    Edited(String),
    /// With what the real build said of itself, and the application's options for it.
    Cached(Answers, CString),
}

impl Twin {
    pub fn new(program: DriverProgram, origin: Origin) -> Arc<Self> {
        Arc::new(Self { program, origin })
    }

    pub fn edited(program: DriverProgram, log_lines: String) -> Arc<Self> {
        Self::new(program, Origin::Edited(log_lines))
    }

    pub fn answers(&self) -> Option<&Answers> {
        match &self.origin {
            Origin::Cached(answers, _) => Some(answers),
            Origin::Edited(_) => None,
        }
    }
}

/// Each has the twin that is to serve from now on, if any.
pub enum Plan {
    /// The build is over, with this code.
    Done(cl_int, Option<Arc<Twin>>),
    /// The driver is yet to get the call, with the application's callback, and may take its time over it.
    Pass(Option<Arc<Twin>>),
}
