//! The second program in the driver, which holds the executable where the application's own cannot.

use std::sync::Arc;

use super::driver_program::DriverProgram;
use crate::api::*;

pub struct Twin {
    pub program: DriverProgram,
    pub origin: Origin,
}

#[derive(PartialEq, Eq)]
pub enum Origin {
    /// From source, with the lines to add to the build log.
    Edited(String),
    /// From the cache's binaries.
    Cached,
    /// From the application's own binaries, IL or objects, where its handle is only a placeholder.
    AsGiven,
}

impl Twin {
    pub fn new(program: DriverProgram, origin: Origin) -> Arc<Self> {
        Arc::new(Self { program, origin })
    }

    pub fn edited(program: DriverProgram, log_lines: String) -> Arc<Self> {
        Self::new(program, Origin::Edited(log_lines))
    }

    pub fn log_lines(&self) -> &str {
        if let Origin::Edited(lines) = &self.origin { lines } else { "" }
    }
}

/// How a build goes on. Each has the twin that is to serve from now on, if any.
pub enum Plan {
    /// The build is over, with this code.
    Done(cl_int, Option<Arc<Twin>>),
    /// The driver is yet to get the call, with the application's callback, and may take its time over it.
    Pass(Option<Arc<Twin>>),
}

impl Plan {
    pub fn twin(&mut self) -> &mut Option<Arc<Twin>> {
        let (Self::Done(_, twin) | Self::Pass(twin)) = self;
        twin
    }
}
