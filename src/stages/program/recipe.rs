//! All that is needed to make a build again, later and on fresh programs.

use std::ffi::{CString, OsStr};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::Arc;

use super::crashes::Hazard;
use super::driver_program::{CreateWithIl, DriverProgram, Site};
use super::guard::{checkpoint, copy_of, guarded};
use super::job::{Header, Job, NO_CALLBACK};
use super::options::Options;
use super::repairs;
use super::source::Source;
use super::twin::{Origin, Plan, Twin};
use crate::api::*;
use crate::cache::includes::included_files;
use crate::cache::variables::Variables;
use crate::cache::{Digest, Doubt, Named, is_settled, stamp};

/// What a program is made from.
#[derive(Clone)]
pub enum Input {
    Source(Arc<Source>),
    /// Binaries or IL, by their hash. We have a copy only if the driver has not been given them.
    Compiled(Digest, Option<Arc<Compiled>>),
    /// What `clLinkProgram` was given, by the hash of their keys.
    Objects(Digest, Vec<Arc<Recipe>>),
}

pub enum Compiled {
    Binaries(Vec<Vec<u8>>),
    Il(Vec<u8>, CreateWithIl),
}

impl Input {
    pub fn digest(&self) -> Digest {
        match self {
            Self::Source(source) => source.digest(),
            Self::Compiled(digest, _) | Self::Objects(digest, _) => *digest,
        }
    }

    /// A program that is yet to be built.
    pub fn create(&self, site: &Arc<Site>) -> Result<DriverProgram, cl_int> {
        match self {
            Self::Source(source) => site.with_source(&source.text),
            Self::Compiled(_, Some(compiled)) => match &**compiled {
                Compiled::Binaries(binaries) => site.with_binaries(binaries),
                Compiled::Il(il, through) => site.with_il(il, *through),
            },
            _ => Err(CL_INVALID_PROGRAM),
        }
    }
}

/// What a build reads besides its source and options.
#[derive(Default)]
pub struct Includes {
    pub digest: Digest,
    /// The same without the paths, by which one file can be found twice.
    texts: Digest,
    pub are_any: bool,
    /// Of the files' sizes and times. `None` if they may not be there for a late build: a change of working folder
    /// could lose them, or they are new enough to be temporary.
    pub stamps: Option<Digest>,
}

/// A build, compilation or link for all of a context's devices.
pub struct Recipe {
    pub site: Arc<Site>,
    pub input: Input,
    pub options: Options,
    /// `None` unless it is a compilation.
    pub headers: Option<Vec<Named>>,
    pub includes: Includes,
}

impl Recipe {
    pub fn new(site: &Arc<Site>, input: Input, job: &Job) -> Result<Self, Doubt> {
        if job.targets(&site.devices) != site.devices {
            return Err("it is built for only some of its context's devices");
        }
        let copy = |header: &Header| -> Result<Named, Doubt> {
            let text = copy_of(&[header.text]).filter(|text| !text.is_empty());
            Ok((header.name.to_bytes().into(), text.ok_or("we do not have the text of one of its headers")?))
        };
        let headers = job.headers.map(|headers| headers.iter().map(copy).collect()).transpose()?;
        let (site, options) = (site.clone(), job.options.clone());
        let recipe = Self { site, input, options, headers, includes: Includes::default() };
        Ok(Self { includes: recipe.read_includes()?, ..recipe })
    }

    fn read_includes(&self) -> Result<Includes, Doubt> {
        let from_variables = &Variables::now().options;
        let files = match &self.input {
            Input::Source(source) => {
                let headers = self.headers.as_deref().unwrap_or_default();
                included_files(&source.text, headers, self.options.given(), from_variables)?
            }
            Input::Compiled(..) => Vec::new(),
            Input::Objects(_, objects) => {
                // This turns away options that name files.
                included_files(&[], &[], self.options.given(), from_variables)?;
                let stamps: Option<Vec<_>> = objects.iter().map(|object| object.includes.stamps).collect();
                let are_any = objects.iter().any(|object| object.includes.are_any);
                return Ok(Includes {
                    are_any,
                    stamps: stamps.map(|all| Digest::of(&all)),
                    ..Includes::default()
                });
            }
        };
        let paths = files.iter().map(|(path, _)| Path::new(OsStr::from_bytes(path)));
        let stamps: Option<Vec<_>> =
            paths.map(|path| (path.is_absolute() && is_settled(path)).then(|| stamp(path))).collect();
        let mut texts: Vec<_> = files.iter().map(|(_, text)| text).collect();
        tiny_sort::stable::sort(&mut texts);
        texts.dedup();
        Ok(Includes {
            digest: Digest::of(&(&files, from_variables)),
            texts: Digest::of(&(texts, from_variables)),
            are_any: !files.is_empty(),
            stamps: stamps.map(|all| Digest::of(&all)),
        })
    }

    /// Whether the included files, and the options in the environment, are still those of the application's call.
    pub fn still_holds(&self) -> bool {
        self.read_includes().is_ok_and(|now| now.texts == self.includes.texts)
    }

    /// Builds it in the driver, with any repair, and without the cache.
    pub fn make(&self) -> Result<Arc<Twin>, cl_int> {
        if !self.still_holds() {
            log::error!(
                "a program cannot be built now, because a file that it includes or a variable has changed"
            );
            return Err(CL_BUILD_PROGRAM_FAILURE);
        }
        let job = Job { devices: &[], options: &self.options, headers: None };
        let program = match &self.input {
            Input::Source(source) => return self.make_from(source, job),
            Input::Compiled(..) => {
                let program = self.input.create(&self.site)?;
                check(job.run(&program, NO_CALLBACK)).map(|()| program)
            }
            Input::Objects(_, objects) => {
                let objects = objects.iter().map(|object| object.make()).collect::<Result<Vec<_>, _>>()?;
                self.site.linked(&objects.iter().map(|twin| &twin.program).collect::<Vec<_>>(), &self.options)
            }
        };
        Ok(Twin::new(program?, Origin::AsGiven))
    }

    fn make_from(&self, source: &Arc<Source>, job: Job) -> Result<Arc<Twin>, cl_int> {
        let given = self.headers.as_deref().unwrap_or_default();
        let create = |(name, text): &Named| {
            Ok((CString::new(&**name).unwrap_or_default(), self.site.with_source(text)?))
        };
        let programs = given.iter().map(create).collect::<Result<Vec<_>, cl_int>>()?;
        let headers: Vec<_> = (programs.iter().zip(given))
            .map(|((name, program), (_, text))| Header { name, program: program.handle, text })
            .collect();
        let job = Job { headers: self.headers.is_some().then_some(&headers), ..job };
        let fresh = self.site.with_source(&source.text)?;
        let (code, twin) = match build_source(&fresh, source, &job, false) {
            Plan::Done(code, twin) => (code, twin),
            Plan::Pass(twin) => {
                (job.run(twin.as_ref().map_or(&fresh, |twin| &twin.program), NO_CALLBACK), twin)
            }
        };
        check(code).map(|()| twin.unwrap_or_else(|| Twin::edited(fresh, String::new())))
    }
}

/// What a crash in this build is counted against. `None` unless the compiler is Clspv.
pub fn hazard(site: &Arc<Site>, source: &Arc<Source>, job: &Job) -> Option<Hazard> {
    let input = || {
        let recipe = Recipe::new(site, Input::Source(source.clone()), job).ok();
        Digest::of(&(source.digest(), recipe.map(|recipe| (recipe.headers, recipe.includes.digest))))
    };
    guarded(|| Hazard::of(site, job.options, input))?
}

/// The repair loop, or if that panics the plain call. A build that has crashed Clspv too often fails instead.
pub fn build_source(program: &DriverProgram, source: &Arc<Source>, job: &Job, calls_back: bool) -> Plan {
    let repair = |calls_back, after_crash| {
        let attempt = || {
            checkpoint("repair");
            repairs::build(program, &source.text, job, calls_back, after_crash)
        };
        guarded(attempt).unwrap_or(Plan::Pass(None))
    };
    let Some(hazard) = hazard(&program.site, source, job) else { return repair(calls_back, false) };
    let Some(underway) = hazard.begin() else {
        let code = if job.headers.is_some() { CL_COMPILE_PROGRAM_FAILURE } else { CL_BUILD_PROGRAM_FAILURE };
        let failed = Hazard::refusal(&program.site, job);
        return Plan::Done(code, failed.ok().map(|failed| Twin::edited(failed, String::new())));
    };
    let plan = repair(calls_back && !underway.is_suspect, underway.tries_everything);
    if underway.tries_everything {
        hazard.note_cure();
    }
    plan
}
