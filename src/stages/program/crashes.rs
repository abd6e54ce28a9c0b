//! Keeping a crash in Clspv from repeating at every start.
//!
//! Clspv runs in the application's process, so a build is noted on disk before it begins. The start after a death
//! tries every safe rewrite. The one after that builds as usual again, because a death may have been a kill from
//! outside. After the third, the application gets a build error, and can fall back to the CPU.

use std::sync::Arc;

use super::context_errors::muted;
use super::driver_program::{DriverProgram, Site};
use super::identity;
use super::job::{Job, NO_CALLBACK};
use super::options::Options;
use crate::api::*;
use crate::cache::{Attempt, Digest, Folder};
use crate::settings::Cache;
use crate::sync::{Guard, ReentrantLock};

const MAX_DEATHS: u64 = 3;

/// A build or link that Clspv may die in.
pub struct Hazard {
    folder: Arc<Folder>,
    name: Digest,
}

/// Dropping it shows that the process has survived.
pub struct Underway {
    pub attempt: Option<Attempt>,
    /// Whether to apply the rewrites that are too broad for a first build.
    pub tries_everything: bool,
    /// After a death, the work must end inside the application's call.
    pub is_suspect: bool,
    _alone: Option<Guard<'static>>,
}

impl Hazard {
    /// `None` on other compilers, and if there is no folder to keep the count in. `input` hashes what is built.
    pub fn of(site: &Site, options: &Options, input: impl FnOnce() -> Digest) -> Option<Self> {
        let setting = match &options.settings.cache {
            _ if !options.for_clspv => return None,
            Cache::Off => &Cache::DefaultFolder,
            setting => setting,
        };
        let folder = identity::folder_for(setting)?;
        let driver = muted(|| identity::of_driver(site)).ok()?;
        Some(Self { folder, name: Digest::of(&("Clspv", driver, input(), options.meant(), options.given())) })
    }

    /// Notes that the work begins. `None` if it has been given up.
    pub fn begin(&self) -> Option<Underway> {
        // A crash takes the builds on other threads with it. So that they are not condemned along with it, builds that
        // have died before take turns.
        static SUSPECTS: ReentrantLock = ReentrantLock::new();
        let risk = self.folder.risk(self.name, MAX_DEATHS);
        let alone = risk.may_have_killed().then(|| SUSPECTS.lock()).flatten();
        let attempt = match risk.attempt() {
            Ok(attempt) => Some(attempt?),
            Err(error) => {
                log::info!("a crash in Clspv could not be noted: {error}");
                None
            }
        };
        let deaths = attempt.as_ref().map_or(0, |attempt| attempt.deaths);
        let tries_everything = self.folder.has_mark(self.name) != (deaths % 2 == 1);
        if deaths > 0 {
            log::warn!(
                "the process died while Clspv built this program before ({deaths} of {MAX_DEATHS} tries)"
            );
        }
        let is_suspect = deaths > 0 || tries_everything;
        Some(Underway { attempt, tries_everything, is_suspect, _alone: alone.filter(|_| deaths > 0) })
    }

    /// Lets later starts go straight to the rewrites that this one has survived.
    pub fn note_cure(&self) {
        if let Err(error) = self.folder.mark(self.name) {
            log::info!("the cure for a crash in Clspv could not be noted: {error}");
        }
    }

    /// A program whose build has failed, and whose log says why the application's was not tried.
    pub fn refusal(site: &Arc<Site>, job: &Job) -> Result<DriverProgram, cl_int> {
        let reason = format!(
            "this program is not built, because the process died while Clspv built it, {MAX_DEATHS} times in a row. \
            It is tried again in a week, or after `clshim cache --clear`. CLSHIM_REPAIR=off builds it as it was written"
        );
        log::warn!("{reason}");
        let program = site.with_source(format!("#error \"clshim: {reason}\"\n").as_bytes())?;
        // The options may be what Clspv died of.
        let options = &Options::unedited(job.options.settings);
        muted(|| Job { options, headers: None, ..*job }.run(&program, NO_CALLBACK));
        Ok(program)
    }
}
