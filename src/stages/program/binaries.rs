//! Fetching a program's binaries into its entry, and loading them from it.

use std::collections::BTreeSet;
use std::io::ErrorKind;

use super::context_errors::muted;
use super::driver_program::DriverProgram;
use super::job::{Job, NO_CALLBACK};
use super::options::Options;
use super::recipe::{Input, Recipe};
use super::stack::with_room_to_compile;
use super::twin::{Origin, Plan, Twin};
use crate::api::*;
use crate::cache::{Doubt, Entry, EntryFile, Name};
use crate::quirks::flags::Step;
use crate::quirks::{Binaries, pocl};

fn may_pass(code: cl_int) -> bool {
    matches!(code, CL_OUT_OF_HOST_MEMORY | CL_OUT_OF_RESOURCES)
}

/// When this build's binaries can be fetched, or why they are not kept.
pub fn when(recipe: &Recipe) -> Result<Binaries, Doubt> {
    let (site, quirks) = (&recipe.site, recipe.site.chain.platform.quirks);
    Err(match quirks.binaries {
        _ if matches!(recipe.input, Input::Compiled(..)) => "only the application keeps its binaries",
        _ if recipe.headers.is_some() => "binaries are kept only after linking",
        // We would file its stale binary under the new text, where clearing the driver's cache does not reach it.
        _ if recipe.includes.are_any && quirks.overlooks_includes => {
            "the driver's own cache may overlook a change to an included file"
        }
        _ if site.needs_argument_info() => {
            "32-bit wrappers need argument information, which a binary may lose"
        }
        Binaries::AfterAllWereLaunched if site.devices.len() > 1 => {
            "the driver might compile its kernels for devices that they are not launched on"
        }
        when => return Ok(when),
    })
}

/// Whether they are to be fetched now that the build has ended.
pub fn are_due(recipe: &Recipe, entry: &Entry) -> bool {
    when(recipe).is_ok_and(|when| {
        when != Binaries::AfterAllWereLaunched || entry.were_all_launched() || entry.was_fetched
    })
}

/// Writes the entry with the program's binaries, which hold the work done for the kernels in `cover`.
pub fn save(file: &EntryFile, entry: &mut Entry, program: &DriverProgram, cover: BTreeSet<Name>) -> bool {
    let risk = file.fetching();
    let Some(attempt) = (!file.loading().is_given_up()).then(|| risk.attempt().ok()?).flatten() else {
        return false;
    };
    let fetched = if program.site.chain.platform.quirks.binaries == Binaries::AfterAllWereLaunched {
        // The build itself may have come from the driver's own cache, and needed no stack to speak of.
        with_room_to_compile(|| program.binaries())
    } else {
        muted(|| program.binaries())
    };
    let mut with_binaries = Entry::clone(entry);
    with_binaries.binaries_cover = Some(cover);
    match fetched.map(|binaries| file.write(&mut with_binaries, &binaries)) {
        Ok(Ok(())) => {
            *entry = with_binaries;
            return true;
        }
        Ok(Err(error)) => {
            log::info!("cache: a program's binaries cannot be written: {error}");
            if error.kind() == ErrorKind::FileTooLarge {
                attempt.give_up();
            }
        }
        Err(code) => {
            log::info!("cache: the driver does not give a program's binaries (error {code})");
            if !may_pass(code) {
                attempt.give_up();
            }
        }
    }
    false
}

/// Builds the entry's binaries as a twin. The error says why not, and binaries that are no good leave the entry.
pub fn load(recipe: &Recipe, file: &EntryFile, entry: &mut Entry, calls_back: bool) -> Result<Plan, String> {
    const RETIRED: &str = "its binaries have failed or ended the process, and are retired for now";
    let risk = file.loading();
    if entry.binaries_cover.is_none() {
        return Err(match when(recipe)? {
            _ if !are_due(recipe, entry) => "its binaries wait until all of its kernels have been launched",
            _ if risk.is_given_up() || file.fetching().is_given_up() => RETIRED,
            _ => "its binaries have not been fetched yet",
        }
        .into());
    }
    let discard = |entry: &mut Entry, reason: String| {
        entry.binaries_cover = None;
        _ = file.write(entry, &[]);
        Err(reason)
    };
    let mut binaries = match file.binaries(entry) {
        Ok(binaries) => binaries,
        Err(error) if error.kind() == ErrorKind::InvalidData => {
            return discard(entry, "its binaries are damaged".into());
        }
        Err(error) => return Err(format!("its binaries cannot be read: {error}")),
    };
    let Some(attempt) = risk.attempt().map_err(|error| format!("a crash could not be noted: {error}"))?
    else {
        log::info!(
            "cache: processes have died in loading a program's binaries, so they are retired for a week"
        );
        return discard(entry, RETIRED.into());
    };
    let mut create = || {
        binaries.iter_mut().for_each(|binary| pocl::rename_scratch_folder(binary));
        recipe.site.with_binaries(&binaries)
    };
    let twin = |program| Some(Twin::new(program, Origin::Cached));
    match create().and_then(|program| build(recipe, entry, program)) {
        // A callback should come on the thread, and at the time, that the driver chooses. So now that the binaries
        // have proved good, the driver gets to build them again.
        Ok(_proof) if calls_back && let Ok(unbuilt) = create() => Ok(Plan::Pass(twin(unbuilt))),
        Ok(program) => Ok(Plan::Done(CL_SUCCESS, twin(program))),
        Err(code) if may_pass(code) => Err(format!("the driver cannot load it now (error {code})")),
        Err(code) => {
            log::info!(
                "cache: the driver refuses a program's binaries (error {code}), so they are retired for a week"
            );
            attempt.give_up();
            discard(entry, RETIRED.into())
        }
    }
}

fn build(recipe: &Recipe, entry: &Entry, program: DriverProgram) -> Result<DriverProgram, cl_int> {
    let options = match recipe.input {
        // A linker's options are not a build's.
        Input::Objects(..) => &Options::new(recipe.site.chain, recipe.options.settings, None, Step::Link),
        _ => &recipe.options,
    };
    check(Job { devices: &[], options, headers: None }.run(&program, NO_CALLBACK))?;
    // ANGLE and rusticl list kernels in another order each time.
    let sorted = |names: &Option<Vec<u8>>| {
        names.as_ref().map(|names| names.split(|&byte| byte == b';').map(Vec::from).collect::<BTreeSet<_>>())
    };
    if sorted(&program.kernel_names()?) == sorted(&entry.build.kernel_names) {
        Ok(program)
    } else {
        Err(CL_INVALID_BINARY)
    }
}

/// The kernels that the driver has compiled in this start's program, where it compiles them as they are made.
#[derive(Default)]
pub struct Progress {
    compiled: BTreeSet<Name>,
    /// How many of them are new in this start, and how many of those were new at the last save.
    new: usize,
    new_when_saved: usize,
}

impl Progress {
    pub fn after_loading(cover: Option<&BTreeSet<Name>>) -> Self {
        Self { compiled: cover.cloned().unwrap_or_default(), ..Self::default() }
    }

    /// What the binaries would cover, if they are to be saved again. Saves thin out as the kernels grow in number, to
    /// keep the bytes written in proportion. A later start catches up on the last few.
    pub fn after_kernel(&mut self, entry: &Entry, name: &[u8]) -> Option<BTreeSet<Name>> {
        if !self.compiled.insert(name.into()) {
            return None;
        }
        self.new += 1;
        let is_last = || entry.build.kernels().is_some_and(|all| all.count() == self.compiled.len());
        let is_due = self.new > self.new_when_saved + self.new_when_saved / 4 || is_last();
        is_due.then(|| {
            self.new_when_saved = self.new;
            self.compiled.clone()
        })
    }
}
