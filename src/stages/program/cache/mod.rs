//! The program cache: binaries from earlier starts, under a key of everything that went into them.

mod answers;
mod drivers;
mod entry;
mod environment;
pub mod folder;
mod identity;
mod inputs;
pub(super) mod launches;
pub(super) mod quiet_points;
mod saving;
mod slot;

use std::time::{Duration, Instant};

pub(super) use answers::{ABOUT_WORK_GROUP, Answers};
pub(super) use drivers::{Use, compiles_when};
pub(super) use environment::note as note_environment;
pub use saving::Unsaved;
pub(super) use saving::{kernel_used, save_at_release};

use self::entry::Entry;
use self::slot::{Slot, Standing};
use super::context_errors::muted;
use super::driver_program::DriverProgram;
use super::job::{Job, NO_CALLBACK};
use super::record::Record;
use super::twin::{Origin, Plan, Twin};
use crate::api::*;
use crate::settings::{self, Cache};

/// A build that took less leaves nothing to gain.
const QUICK_BUILD: Duration = Duration::from_millis(2);

/// A file or a variable: its name, and what it holds.
type Named = (Vec<u8>, Vec<u8>);

pub(super) fn is_wanted() -> bool {
    settings::get().cache != Cache::Off && !settings::is_privileged()
}

pub(super) enum Lookup {
    Hit(Plan),
    Miss(Miss),
    Uncacheable,
}

/// A build that is to be made from source, and what we want to learn from it.
pub(super) struct Miss {
    key: Key,
    /// Set if there is an entry, and this build is to show whether it saves any time.
    trial: Option<(Slot, Duration)>,
}

#[derive(PartialEq, Eq)]
struct Key {
    bytes: Vec<u8>,
    has_included_files: bool,
}

impl Key {
    /// The error says why the build cannot be cached.
    fn of(record: &Record, job: &Job) -> Result<Self, &'static str> {
        let source = record.source.as_deref().ok_or("it has no source")?;
        if job.headers.is_some() {
            return Err("it is only compiled");
        }
        if job.targets(&record.devices) != record.devices {
            return Err("it is built for only some of its context's devices");
        }
        let environment = environment::so_far()?;
        let files = inputs::included_files(source, job.options.given(), &environment::options(&environment))?;
        drivers::admits(record, !files.is_empty())?;
        let driver = identity::of_driver(record)?;
        let policy = (job.options.settings.repair as u8, job.options.for_clspv, crate::repair::RULES_VERSION);
        let options = (job.options.asked().to_bytes(), job.options.meant(), job.options.given());
        let parts = (source, options, &files, environment, driver, policy);
        Ok(Self {
            bytes: borsh::to_vec(&parts).or(Err("it is too large"))?,
            has_included_files: !files.is_empty(),
        })
    }
}

pub(super) fn look_up(record: &Record, job: &Job, calls_back: bool) -> Lookup {
    let Some(folder) = folder::usable() else { return Lookup::Uncacheable };
    let key = match Key::of(record, job) {
        Ok(key) => key,
        Err(reason) => {
            log::debug!("cache: a program is left out, because {reason}");
            return Lookup::Uncacheable;
        }
    };
    let miss = |key, trial| {
        log::debug!("cache: miss");
        Lookup::Miss(Miss { key, trial })
    };
    let Ok(slot) = Slot::open(folder, &key.bytes, false) else { return miss(key, None) };
    let standing = slot.standing();
    match standing {
        Standing::Retired => {
            log::debug!("cache: {slot} is retired");
            return Lookup::Uncacheable;
        }
        Standing::Loading if slot.is_ours() => return retire(&slot, "a process died while loading it"),
        Standing::Doubtful(load_time) if slot.is_ours() && !calls_back => {
            return miss(key, Some((slot, load_time)));
        }
        _ => {}
    }
    let Some(mut entry) = slot.read(&key.bytes) else { return miss(key, None) };

    let start = Instant::now();
    if slot.set(Standing::Loading).is_err() {
        return Lookup::Uncacheable;
    }
    match muted(|| load(record, job, &mut entry)) {
        Ok(program) => {
            _ = slot.set(standing.after_load(start.elapsed(), entry.build_time));
            log::debug!("cache: hit on {slot}");
            Lookup::Hit(serve(record, job, program, entry, calls_back))
        }
        Err(CL_OUT_OF_HOST_MEMORY | CL_OUT_OF_RESOURCES) => {
            _ = slot.set(standing);
            Lookup::Uncacheable
        }
        Err(code) => retire(&slot, &format!("the driver refuses it (error {code})")),
    }
}

fn retire(slot: &Slot, reason: &str) -> Lookup {
    log::info!("cache: {slot} will not be used again, because {reason}");
    _ = slot.set(Standing::Retired);
    Lookup::Uncacheable
}

fn load(record: &Record, job: &Job, entry: &mut Entry) -> Result<DriverProgram, cl_int> {
    let program = record.original.site.with_binaries(entry.binaries_to_load())?;
    check(job.run(&program, NO_CALLBACK))?;
    entry.answers.check_against(record, &program).map(|()| program)
}

fn serve(record: &Record, job: &Job, loaded: DriverProgram, mut entry: Entry, calls_back: bool) -> Plan {
    // A callback should come on the thread, and at the time, that the driver chooses. So now that the binaries
    // have proved good, the driver gets to build them again.
    let again = calls_back.then(|| record.original.site.with_binaries(entry.binaries_to_load()).ok());
    let twin = |program| Some(Twin::new(program, Origin::Cached(entry.answers, job.options.asked().into())));
    match again.flatten() {
        Some(unbuilt) => Plan::Pass(twin(unbuilt)),
        None => Plan::Done(CL_SUCCESS, twin(loaded)),
    }
}

impl Miss {
    /// What to save once the program has been used. `time` is unknown for a build that calls back.
    pub fn built(self, record: &Record, job: &Job, time: Option<Duration>) -> Option<Unsaved> {
        if let Some((slot, load_time)) = self.trial {
            if time.is_some_and(|time| time <= load_time) {
                retire(&slot, "the driver builds the source just as fast");
            } else {
                _ = slot.set(Standing::Proven);
            }
            return None;
        }
        // A file that changed during the build may have gone into it either way.
        let is_certain = !self.key.has_included_files
            || time.is_some() && Key::of(record, job).is_ok_and(|key| key == self.key);
        let time = time.unwrap_or(Duration::MAX);
        (is_certain && time >= QUICK_BUILD).then(|| Unsaved::new(record, self.key.bytes, time))
    }
}
