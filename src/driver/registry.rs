//! The process's drivers. Each is started once, whichever view asks for it and under whatever name.

use std::path::{Path, PathBuf};

use parking_lot::Mutex;

use super::{Driver, Library, Rejection, vendors};
use crate::settings;

/// Who will show the drivers to the application.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum View {
    /// We are the loader.
    Loader,
    /// We are one vendor under another loader.
    Icd,
}

type Started = Result<&'static Driver, Rejection>;

static STARTED: Mutex<Vec<(Library, Started)>> = Mutex::new(Vec::new());

fn open(name: &Path) -> Started {
    let mut started = STARTED.lock();
    let library = Library::open(name)?;
    if let Some((_, outcome)) = started.iter().find(|(known, _)| *known == library) {
        return outcome.clone();
    }
    let outcome = Driver::start(library).map(|driver| &*Box::leak(Box::new(driver)));
    started.push((library, outcome.clone()));
    outcome
}

/// The drivers for one view. If there are none, one line of the log says why.
pub fn drivers(view: View) -> Vec<&'static Driver> {
    let chosen = &settings::get().drivers;
    let names = if chosen.is_empty() { vendors::libraries() } else { chosen.clone() };
    let mut drivers: Vec<&Driver> = Vec::new();
    let mut rejected: Vec<(PathBuf, Rejection)> = Vec::new();
    for name in names {
        match open(&name) {
            Ok(driver) if drivers.iter().any(|known| known.library == driver.library) => {}
            Ok(driver) => drivers.push(driver),
            Err(Rejection::IsClshim) if chosen.is_empty() => {}
            Err(rejection) => rejected.push((name, rejection)),
        }
    }
    report(&drivers, &rejected);
    if view == View::Icd && chosen.is_empty() {
        // The loader above us shows these by itself.
        drivers.retain(|driver| !driver.conforms());
    }
    drivers
}

fn report(drivers: &[&Driver], rejected: &[(PathBuf, Rejection)]) {
    let reasons = rejected.iter().map(|(name, rejection)| format!("{name:?}: {rejection}"));
    if drivers.is_empty() {
        let reasons =
            reasons.reduce(|all, next| all + "; " + &next).unwrap_or_else(|| "none is registered".into());
        log::error!("no OpenCL driver: {reasons}");
        return;
    }
    for (reason, (_, rejection)) in reasons.zip(rejected) {
        // A driver for hardware that is absent is an everyday sight.
        let level = if *rejection == Rejection::NoPlatforms { log::Level::Info } else { log::Level::Warn };
        log::log!(level, "skipping {reason}");
    }
    for driver in drivers {
        log::info!("found {:?}", driver.library.path());
    }
}
