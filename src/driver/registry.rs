//! The process's drivers. Each is started once, whichever view asks for it and under whatever name.

use std::fs;
use std::path::{Path, PathBuf};

use super::glance::Glance;
use super::search::{self, Finding, Location, Machine, Named, Source};
use super::{Description, Driver, DriverPlatform, Library, Rejection, android, vendors};
use crate::settings;
use crate::sync::LazyLock;

/// Who will show the drivers to the application.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum View {
    /// We are the loader.
    Loader,
    /// We are one vendor under another loader.
    Icd,
}

type Started = Result<&'static Driver, Rejection>;

/// Opens drivers in this process.
#[derive(Default)]
pub struct ThisProcess {
    started: Vec<(Library, Started)>,
    glance: Glance,
}

impl Machine for ThisProcess {
    type Driver = &'static Driver;

    fn has_root(&mut self, root: &'static str) -> bool {
        self.glance.has_root(root)
    }

    fn may_have(&mut self, location: &Location) -> bool {
        self.glance.may_have(location)
    }

    fn open(&mut self, location: &Location, source: Source) -> Started {
        // It would offer our vendors a second time, and may be the very loader that is waiting for our answer.
        let pass_over_loader = |file: &Path| match source {
            Source::Search if vendors::is_system_loader(file) => Err(Rejection::IsLoader),
            _ => Ok(()),
        };
        pass_over_loader(&location.file)?;
        // The loader above opens its own vendors whatever we do, and the search finds drivers that suit it.
        #[cfg(target_env = "gnu")]
        let _early = matches!(source, Source::Setting | Source::Registered)
            .then(|| super::early_binding::load(&location.file));
        let library = Library::open(location)?;
        if location.sphal {
            pass_over_loader(library.path())?;
        }
        if let Some((_, outcome)) = self.started.iter().find(|(known, _)| *known == library) {
            return outcome.clone();
        }
        let outcome = Driver::start(library.clone(), source).map(|driver| &*Box::leak(Box::new(driver)));
        self.started.push((library, outcome.clone()));
        outcome
    }

    fn devices(&self, driver: &&Driver) -> Vec<Description> {
        driver.devices()
    }

    fn subfolders(&self, folder: &Path) -> Vec<PathBuf> {
        // SELinux may forbid the listing and still allow the file, so the SoC's own folder is named outright.
        let mut folders = Vec::from_iter(android::board_platform().map(|soc| folder.join(soc)));
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) && !folders.contains(&entry.path()) {
                folders.push(entry.path());
            }
        }
        folders
    }
}

/// The libraries that the settings, `clshim register` and the vendors folder name.
pub fn named() -> Named {
    let from = |source| move |library| (library, source);
    let chosen = &settings::get().drivers;
    let libraries = if chosen.is_empty() {
        let registered = vendors::registered_driver().map(from(Source::Registered));
        registered.into_iter().chain(vendors::libraries().into_iter().map(from(Source::Vendor))).collect()
    } else {
        chosen.iter().cloned().map(from(Source::Setting)).collect()
    };
    Named { libraries, one_vendor: vendors::one_vendor().is_some() }
}

/// What became of each library that was tried. Only a view may be the first to ask, as drivers call back into us.
pub fn findings() -> &'static [Finding<&'static Driver>] {
    static FINDINGS: LazyLock<Vec<Finding<&Driver>>> = LazyLock::new(|| {
        let findings = search::survey(&named(), &mut ThisProcess::default());
        report(&findings);
        findings
    });
    &FINDINGS
}

/// The platforms for one view.
pub fn platforms(view: View) -> Vec<&'static DriverPlatform> {
    let found = || findings().iter().filter_map(|finding| Some((finding.source, finding.found.as_ref()?)));
    let is_shown_above = |platform: &DriverPlatform| {
        found().any(|(source, (location, driver))| {
            source == Source::Vendor && driver.platforms.contains(platform) && driver.suits_loaders(location)
        })
    };
    let mut platforms = Vec::new();
    for platform in found().flat_map(|(_, (_, driver))| &driver.platforms) {
        if !(platforms.contains(&platform) || view == View::Icd && is_shown_above(platform)) {
            platforms.push(platform);
        }
    }
    platforms
}

/// If there is no driver, one line of the log says why.
fn report(findings: &[Finding<&Driver>]) {
    for (location, rejection) in findings.iter().flat_map(|finding| &finding.rejections) {
        log::debug!("tried {location}: {rejection}");
    }
    if findings.iter().all(|finding| finding.found.is_none()) {
        let reasons = findings.iter().filter_map(Finding::trouble).map(|(at, why)| format!("{at}: {why}"));
        let reasons = reasons.reduce(|all, next| all + "; " + &next);
        let reasons = reasons.as_deref().unwrap_or("none is registered, and the search found none");
        log::error!("no OpenCL driver: {reasons}; `clshim doctor` says more");
        return;
    }
    for finding in findings {
        if let Some((location, driver)) = &finding.found {
            for path in driver.paths() {
                log::info!("found {path:?} as {location}");
            }
        } else if let Some((location, rejection)) = finding.trouble() {
            // A driver for hardware that is absent is an everyday sight, and so is a candidate that fails.
            let expected = *rejection == Rejection::NoPlatforms || finding.source == Source::Search;
            log::log!(
                if expected { log::Level::Info } else { log::Level::Warn },
                "skipping {location}: {rejection}"
            );
        }
    }
}
