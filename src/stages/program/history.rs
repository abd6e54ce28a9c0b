//! What earlier starts learnt of one build, and what this start adds to it.
//!
//! Nothing here is called except inside the application's own build, compile, link or create-kernel call, or when a
//! deferred program is needed. The exceptions only add a line to the entry's file.

use std::fmt;
use std::io::ErrorKind;
use std::sync::Arc;

use super::binaries::{self, Progress};
use super::context_errors::muted;
use super::driver_program::{DriverProgram, Site};
use super::guard::checkpoint;
use super::identity::{self, APPLICATION};
use super::recipe::{Input, Recipe};
use super::stack::with_room_to_compile;
use super::twin::{Origin, Plan, Twin};
use super::watch;
use super::{answers, deferral, witnesses};
use crate::api::object::Object;
use crate::api::*;
use crate::cache::variables::Variables;
use crate::cache::{self, Digest, Doubt, EntryFile, Fact, KernelAnswers, Key};
use crate::dispatch::Awake;
use crate::quirks::Binaries;
use crate::sync::{Mutex, OnceLock};

/// An application that writes its headers anew at each start is a new builder each time.
const MAX_BUILDERS: usize = 64;

pub struct History {
    pub recipe: Arc<Recipe>,
    file: EntryFile,
    options: Digest,
    /// This application with the state of the included files, if the build could be deferred for it.
    builder: Option<Digest>,
    state: Mutex<State>,
    /// A build from source, for a kernel that no earlier start has made.
    reference: OnceLock<Result<Arc<Twin>, cl_int>>,
}

#[derive(Default)]
struct State {
    entry: Option<cache::Entry>,
    /// Whether the entry has been told how this start's build ended.
    is_settled: bool,
    late_failures: usize,
    progress: Progress,
    /// Held from the first kernel until the program is known to be used.
    watch: Option<Awake>,
}

/// A program that is not made from source has a key without its options, so that it can be looked up as it is made.
fn entry_file(site: &Site, key: Key) -> Result<EntryFile, Doubt> {
    if let Binaries::Never(reason) = site.chain.platform.quirks.binaries {
        return Err(reason);
    }
    let folder = identity::folder(site.settings(&[])).ok_or("there is no folder")?;
    Ok(EntryFile::new(
        folder,
        Key { variables: Variables::now().digest?, driver: identity::of_driver(site)?, ..key },
    ))
}

fn builder(include_stamps: Digest) -> Digest {
    Digest::of(&(*APPLICATION, include_stamps))
}

fn is_unused(entry: &cache::Entry, builder: Digest) -> bool {
    entry.builders.contains(&builder) && !entry.users.contains(&*APPLICATION)
}

/// Whether this application has made a program from these binaries or this IL before, built it, and never used it.
pub fn predicts_no_use(site: &Site, input: Digest) -> bool {
    let entry = entry_file(site, Key { input, ..Key::default() }).ok().and_then(|file| file.read().ok());
    let builder = builder(Digest::of(&Vec::<Digest>::new()));
    entry.is_some_and(|entry| is_unused(&entry, builder) && witnesses::check(&entry.build.witnesses).is_ok())
}

impl History {
    /// A build that calls back is never deferred, so that the callback comes when and where the driver chooses.
    pub fn open(recipe: Recipe, calls_back: bool) -> Result<Arc<Self>, Doubt> {
        checkpoint("look up");
        let (site, options) = (&recipe.site, &recipe.options);
        let policy = (options.settings.repair as u8, options.for_clspv);
        let options = Digest::of(&(
            options.asked().to_bytes(),
            options.meant(),
            options.given(),
            policy,
            &recipe.headers,
        ));
        let mut key = Key { input: recipe.input.digest(), ..Key::default() };
        if !matches!(recipe.input, Input::Compiled(..)) {
            key = Key { options, included_files: recipe.includes.digest, ..key };
        }
        let may_defer = !calls_back && deferral::is_allowed(site.chain, recipe.options.settings);
        if may_defer {
            deferral::note_history(site.chain);
        }
        let history = Self {
            file: entry_file(site, key)?,
            options,
            builder: recipe.includes.stamps.filter(|_| may_defer).map(builder),
            state: Mutex::default(),
            reference: OnceLock::new(),
            recipe: recipe.into(),
        };
        history.state.lock().entry = history.read();
        Ok(history.into())
    }

    fn read(&self) -> Option<cache::Entry> {
        match self.file.read() {
            Ok(entry) if entry.build.options != self.options => {
                self.miss(&"it was built before with other options")
            }
            Ok(entry) => match witnesses::check(&entry.build.witnesses) {
                Ok(()) => return Some(entry),
                Err(file) => self.miss(&format_args!("{file:?} has changed")),
            },
            Err(error) if error.kind() == ErrorKind::NotFound => {
                self.miss(&fmt::from_fn(|f| f.write_str(&self.file.explain_absence())));
            }
            Err(error) => self.miss(&format_args!("its entry cannot be used: {error}")),
        }
        None
    }

    fn miss(&self, reason: &dyn fmt::Display) {
        log::debug!("cache: miss for {self}, because {reason}");
    }

    pub fn key(&self) -> &Key {
        &self.file.key
    }

    /// Looks into the entry, if there is one.
    pub fn known<R>(&self, look: impl FnOnce(&cache::Entry) -> Option<R>) -> Option<R> {
        self.state.lock().entry.as_ref().and_then(look)
    }

    /// Whether the build is known to succeed, from this start or an earlier one.
    pub fn has_succeeded(&self) -> bool {
        self.state.lock().entry.is_some()
    }

    /// Whether the build has succeeded before, and this application did not go on to use it.
    pub fn can_wait(&self) -> bool {
        self.known(|entry| Some(is_unused(entry, self.builder?))) == Some(true)
    }

    pub fn learn(&self, fact: Fact) {
        if let Some(entry) = &mut self.state.lock().entry {
            // A fact that cannot be written is learnt again by a later start.
            _ = self.file.learn(entry, fact);
        }
    }

    fn note_builder(&self) {
        if let Some(builder) =
            self.known(|entry| self.builder.filter(|_| entry.builders.len() < MAX_BUILDERS))
        {
            self.learn(Fact::BuiltBy(builder));
        }
    }

    /// Starts to watch for the program's use, if that is not known yet.
    pub fn watch_for_use(&self) {
        let mut state = self.state.lock();
        let is_unused =
            state.entry.as_ref().zip(self.builder).is_some_and(|(entry, builder)| is_unused(entry, builder));
        if is_unused {
            state.watch.get_or_insert_with(|| watch::USES.wake());
        }
    }

    pub fn note_use(&self) {
        if self.known(|entry| Some(!entry.users.contains(&*APPLICATION))) == Some(true) {
            self.learn(Fact::UsedBy(*APPLICATION));
        }
        self.state.lock().watch = None;
    }

    /// Whether the binaries cannot be fetched until this kernel has been launched.
    pub fn awaits_launch(&self, kernel: &[u8]) -> bool {
        binaries::when(&self.recipe) == Ok(Binaries::AfterAllWereLaunched)
            && self.known(|entry| Some(!entry.launched.contains(kernel))) == Some(true)
    }

    /// The build from the entry's binaries, if there are any and the driver takes them.
    pub fn load(&self, calls_back: bool) -> Option<Plan> {
        checkpoint("load");
        let mut entry = self.state.lock().entry.clone()?;
        let loaded = muted(|| binaries::load(&self.recipe, &self.file, &mut entry, calls_back));
        let mut state = self.state.lock();
        state.is_settled = loaded.is_ok();
        state.progress = Progress::after_loading(loaded.as_ref().ok().and(entry.binaries_cover.as_ref()));
        state.entry = Some(entry);
        drop(state);
        let plan = loaded.inspect_err(|reason| self.miss(reason)).ok()?;
        log::debug!("cache: hit for {self}");
        self.note_builder();
        Some(plan)
    }

    /// Makes a deferred build, which has turned out to be needed.
    pub fn make_late(&self) -> Result<Arc<Twin>, cl_int> {
        // A second try covers a passing lack of memory. More would cost a compilation in every call.
        const MAX_FAILURES: usize = 2;
        require(self.state.lock().late_failures < MAX_FAILURES, CL_BUILD_PROGRAM_FAILURE)?;
        log::debug!("cache: {self} is needed after all");
        let made = with_room_to_compile(|| match self.load(false) {
            Some(Plan::Done(_, Some(twin))) => Ok(twin),
            _ => self.recipe.make(),
        });
        // No fetch belongs here.
        self.state.lock().is_settled = true;
        made.inspect_err(|code| {
            log::error!("{self} has been built on this driver before, but fails now with error {code}");
            self.state.lock().late_failures += 1;
            self.file.remove();
        })
    }

    /// Records a build that the driver has made, once it has ended in success, and fetches its binaries if that is due.
    pub fn settle(&self, program: &DriverProgram, log_lines: &str) {
        if self.state.lock().is_settled || !muted(|| program.is_built()) {
            return;
        }
        let mut state = self.state.lock();
        if std::mem::replace(&mut state.is_settled, true) {
            return;
        }
        checkpoint("save");
        // A file that changed during the build may have gone into it either way.
        if self.recipe.includes.are_any && !self.recipe.still_holds() {
            state.entry = None;
            return;
        }
        let is_new = state.entry.is_none();
        if is_new {
            let build = muted(|| {
                answers::about_build(program, log_lines, self.options, self.recipe.headers.is_none())
            });
            state.entry = build.ok().map(cache::Entry::new);
        }
        let Some(entry) = &mut state.entry else { return };
        if is_new {
            entry.builders.extend(self.builder);
        }
        let is_due = entry.binaries_cover.is_none() && binaries::are_due(&self.recipe, entry);
        if is_due && binaries::save(&self.file, entry, program, Default::default()) {
            log::debug!("cache: saved {self}");
        } else if is_new && let Err(error) = self.file.write(entry, &[]) {
            log::debug!("cache: {self} cannot be recorded: {error}");
            state.entry = None;
        }
        drop(state);
        self.note_builder();
    }

    /// What the real build's kernel of this name says of itself, given the one that the application has just made.
    pub fn kernel_made(
        &self,
        program: &DriverProgram,
        origin: Option<&Origin>,
        kernel: Object<{ Kernel::KIND }>,
        name: &[u8],
    ) -> Option<Arc<KernelAnswers>> {
        checkpoint("describe");
        let site = &self.recipe.site;
        let known = self.known(|entry| Some(entry.kernels.get(name).cloned()))?;
        let described = known.or_else(|| {
            let described = if origin == Some(&Origin::Cached) {
                // The binaries may have lost some answers, and only a kernel from source can tell.
                log::debug!("cache: {self} is built again, for a kernel that no earlier start has made");
                with_room_to_compile(|| {
                    let reference = self.reference.get_or_init(|| self.recipe.make()).clone()?;
                    answers::about_kernel(site, *reference.program.kernel(name)?, name)
                })
            } else {
                muted(|| answers::about_kernel(site, kernel, name))
            };
            described.ok().map(Arc::new).inspect(|new| self.learn(Fact::Kernel(new.clone())))
        });
        if binaries::when(&self.recipe) == Ok(Binaries::AfterEachKernel)
            && let State { entry: Some(entry), progress, .. } = &mut *self.state.lock()
            && let Some(cover) = progress.after_kernel(entry, name)
            && binaries::save(&self.file, entry, program, cover)
        {
            log::debug!("cache: saved {self} again");
        }
        described
    }
}

impl fmt::Display for History {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "program {:.16}", self.file.key.input)?;
        match &self.recipe.input {
            Input::Source(source) => source.first_kernel().map_or(Ok(()), |kernel| write!(f, " ({kernel})")),
            Input::Compiled(..) => f.write_str(" (from binaries or IL)"),
            Input::Objects(..) => f.write_str(" (linked)"),
        }
    }
}
