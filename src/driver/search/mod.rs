//! Which libraries are tried as drivers, in what order and by what ways.
//!
//! This is the logic only. A [`Machine`] does the opening: this process, `clshim doctor`'s child processes, or a fake.

#![forbid(unsafe_code)]

mod advice;
mod table;
#[cfg(test)]
mod tests;

use std::fmt;
use std::path::{Path, PathBuf};

use serde::Serialize;

pub use self::advice::{HIDDEN_BY_POLICY, next_step};
pub use self::table::{CANDIDATES, Candidate};
pub(super) use self::table::{soc_folders, sphal_folders};
use super::{Description, Rejection};

/// One way to open a library.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Location {
    /// A bare name or a path.
    pub file: PathBuf,
    /// Through Android's namespace for vendor drivers, rather than by `dlopen`.
    pub sphal: bool,
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}{}", self.file, if self.sphal { " through sphal" } else { "" })
    }
}

/// Why a library is tried.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Source {
    /// `CLSHIM_DRIVER` names it.
    Setting,
    /// `clshim register --driver` named it.
    Registered,
    /// A `.icd` file or a loader's environment variable names it.
    Vendor,
    /// It is one of the [`CANDIDATES`].
    Search,
}

pub trait Machine {
    type Driver;

    /// Whether a top folder, such as `/vendor`, is there. One look spares a desktop all of Android's paths.
    fn has_root(&mut self, root: &'static str) -> bool;

    /// A quick look, which gives `false` only if opening is sure to find nothing.
    fn may_have(&mut self, location: &Location) -> bool;

    /// Starts a driver, which has at least one platform.
    fn open(&mut self, location: &Location, source: Source) -> Result<Self::Driver, Rejection>;

    fn devices(&self, driver: &Self::Driver) -> Vec<Description>;

    /// The folders inside `folder`.
    fn subfolders(&self, folder: &Path) -> Vec<PathBuf>;
}

/// The libraries that the user and the system name.
#[derive(Default)]
pub struct Named {
    pub libraries: Vec<(PathBuf, Source)>,
    /// Whether `OCL_ICD_VENDORS` picks one vendor, rather than a folder.
    pub one_vendor: bool,
}

/// What became of one name.
pub struct Finding<D> {
    pub name: PathBuf,
    pub source: Source,
    /// Each way that failed, in order.
    pub rejections: Vec<(Location, Rejection)>,
    pub found: Option<(Location, D)>,
}

/// Tries the named libraries and then, unless they settle it, the candidates up to the first that works. A phone or
/// board has one GPU, and a later name would only start its driver a second time.
pub fn survey<M: Machine>(named: &Named, machine: &mut M) -> Vec<Finding<M::Driver>> {
    let mut findings = Vec::new();
    for (name, source) in &named.libraries {
        let mut finding = Finding::new(name, *source);
        finding.try_files(vec![name.clone()], machine, |machine, location| machine.open(location, *source));
        findings.push(finding);
    }
    let settles = |finding: &Finding<M::Driver>| {
        let works = || finding.driver().is_some_and(|driver| !machine.devices(driver).is_empty());
        match finding.source {
            Source::Setting => true,
            Source::Vendor => (named.one_vendor || table::has_name_of(&finding.name)) && works(),
            Source::Registered | Source::Search => works(),
        }
    };
    if findings.iter().any(settles) {
        return findings;
    }
    for candidate in CANDIDATES {
        let finding = look_for(candidate, &findings, machine);
        let has_gpu =
            finding.found.is_some() || matches!(finding.rejection(), Some((_, Rejection::SameGpu(_))));
        findings.push(finding);
        if has_gpu {
            break;
        }
    }
    findings
}

/// Accepts a candidate only for a device that no earlier driver has.
pub fn look_for<M: Machine>(
    candidate: &Candidate,
    earlier: &[Finding<M::Driver>],
    machine: &mut M,
) -> Finding<M::Driver> {
    let mut finding = Finding::new(Path::new(candidate.name), Source::Search);
    finding.try_files(files_of(candidate, machine), machine, |machine, location| {
        let driver = machine.open(location, Source::Search)?;
        let devices = machine.devices(&driver);
        if devices.is_empty() {
            return Err(Rejection::NoDevices);
        }
        let has_them = |known: Vec<_>| devices.iter().all(|device| known.contains(device));
        match earlier
            .iter()
            .find(|other| other.driver().is_some_and(|other| has_them(machine.devices(other))))
        {
            Some(other) => Err(Rejection::SameGpu(other.name.display().to_string())),
            None => Ok(driver),
        }
    });
    finding
}

/// The name and the paths to try.
fn files_of(candidate: &Candidate, machine: &mut impl Machine) -> Vec<PathBuf> {
    let mut files = Vec::from_iter(candidate.bare_name().map(PathBuf::from));
    for pattern in candidate.folders() {
        if machine.has_root(&pattern[..=pattern[1..].find('/').unwrap_or(0)]) {
            let folder = table::expand(pattern);
            let folders = match folder.strip_suffix("/*") {
                Some(parent) => machine.subfolders(parent.as_ref()),
                None => vec![folder.into()],
            };
            files.extend(folders.iter().map(|folder| folder.join(candidate.name)));
        }
    }
    files
}

impl<D> Finding<D> {
    fn new(name: &Path, source: Source) -> Self {
        Self { name: name.into(), source, rejections: Vec::new(), found: None }
    }

    /// Tries the bare name and then the paths. A name can open where its path is refused, and the reverse.
    ///
    /// bionic prints a warning for each path that it refuses. So names come first, a vendor's path goes to sphal first,
    /// and a path takes the other way only if the first could not load it.
    fn try_files<M: Machine<Driver = D>>(
        &mut self,
        files: Vec<PathBuf>,
        machine: &mut M,
        mut open: impl FnMut(&mut M, &Location) -> Result<D, Rejection>,
    ) {
        let (names, paths): (Vec<_>, Vec<_>) = files.into_iter().partition(|file| is_bare(file));
        let in_sphal = is_bare(&self.name).then(|| self.name.clone());
        let mut attempt = |file: &Path, sphal| {
            let location = Location { file: file.into(), sphal };
            let ends = |(_, last): &(_, Rejection)| last.is_fatal() || matches!(last, Rejection::SameGpu(_));
            if self.found.is_some() || self.rejections.last().is_some_and(ends) {
                return None;
            }
            let rejection = match machine.may_have(&location).then(|| open(machine, &location)) {
                Some(Ok(driver)) => {
                    self.found = Some((location, driver));
                    return None;
                }
                Some(Err(rejection)) => rejection,
                None if sphal => return Some(Rejection::Absent),
                None => Rejection::Absent,
            };
            self.rejections.push((location, rejection.clone()));
            Some(rejection)
        };
        names.iter().for_each(|name| _ = attempt(name, false));
        in_sphal.inspect(|name| _ = attempt(name, true));
        for file in paths {
            let is_vendors = table::is_vendors(&file);
            match attempt(&file, is_vendors) {
                Some(Rejection::Refused) => _ = attempt(&file, !is_vendors),
                Some(rejection) if is_vendors && !rejection.was_loaded() => _ = attempt(&file, false),
                _ => {}
            }
        }
        if self.found.is_none() && self.rejections.is_empty() {
            self.rejections.push((Location { file: self.name.clone(), sphal: false }, Rejection::Absent));
        }
    }

    pub fn driver(&self) -> Option<&D> {
        self.found.as_ref().map(|(_, driver)| driver)
    }

    /// If no way worked, the first of those that got furthest.
    pub fn rejection(&self) -> Option<&(Location, Rejection)> {
        let furthest = self.rejections.iter().rev().max_by_key(|(_, rejection)| rejection.progress());
        furthest.filter(|_| self.found.is_none())
    }

    /// The rejection, unless it is what any healthy machine shows: a candidate that is not there, or a loader.
    pub fn trouble(&self) -> Option<&(Location, Rejection)> {
        self.rejection().filter(|(_, rejection)| match rejection {
            Rejection::Absent => self.source != Source::Search,
            Rejection::IsClshim => matches!(self.source, Source::Setting | Source::Registered),
            Rejection::IsLoader | Rejection::SameGpu(_) => false,
            _ => true,
        })
    }
}

fn is_bare(file: &Path) -> bool {
    file.parent() == Some(Path::new(""))
}
