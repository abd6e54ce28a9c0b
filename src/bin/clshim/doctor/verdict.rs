//! Whether OpenCL is usable, and the next step.

use std::fs;
use std::io::ErrorKind;

use clshim::driver::search::{self, Finding, Source};
use clshim::driver::{Description, Rejection, vendors};

use super::probe::{Probes, Started};
use super::report::{Candidate, Status};
use super::settings::Settings;
use crate::{installation, output};

/// The next step, as `Ok` if OpenCL is usable. `reached` are the findings that an application comes to.
pub fn of(
    candidates: &[Candidate],
    reached: &[Finding<Started>],
    settings: &Settings,
    probes: &Probes,
) -> Result<String, String> {
    let in_use = &candidates[..reached.len()];
    let working =
        candidates.iter().find(|candidate| candidate.runs_kernels()).map(Candidate::name_for_settings);
    if let Some(fatal) = in_use.iter().find(|candidate| candidate.is_fatal()) {
        let stops = format!("{} would stop any program", fatal.attempt.file);
        return Err(match working.map(output::quoted) {
            None => search::next_step(reached),
            Some(file) if matches!(fatal.source, Source::Search | Source::Registered) => {
                format!("{stops}. Go straight to the driver that works: clshim register --driver {file}")
            }
            Some(file) => format!("{stops}. Remove it, or set CLSHIM_DRIVER={file}"),
        });
    }
    if in_use.iter().all(|candidate| candidate.devices.is_empty()) {
        let spare = working.map(|file| format!("{file} works. ")).unwrap_or_default();
        let found_nothing =
            reached.iter().all(|finding| finding.found.is_none() && finding.trouble().is_none());
        let cause = found_nothing.then(unreadable_vendors).flatten();
        let is_stale =
            |finding: &Finding<_>| installation::is_ours(&finding.name) && finding.trouble().is_some();
        let cause = cause.or_else(|| reached.iter().any(is_stale).then(stale_registration)?);
        return Err(spare + &cause.unwrap_or_else(|| search::next_step(reached)));
    }
    if !in_use.iter().any(Candidate::runs_kernels) {
        return Err(no_kernel_runs(settings));
    }
    let devices = probes.devices_through_clshim().map_err(|failure| match failure {
        Rejection::Crashed(_) | Rejection::Hung => {
            format!(
                "The drivers work one by one, but not together: {failure}. Choose one with CLSHIM_DRIVER."
            )
        }
        _ => format!("clshim's own library is at fault; install it again. It {failure}"),
    })?;
    if devices.is_empty() {
        return Err(search::HIDDEN_BY_POLICY.into());
    }
    if let Some(mend) = stale_registration() {
        return Ok(mend);
    }
    let unaided = probes.devices_through_system_loader().unwrap_or_default();
    let advice = if devices.iter().all(|device| unaided.contains(device)) {
        through_system_loader(in_use, &probes.devices_that_bypass_clshim().unwrap_or(unaided))
    } else {
        "Start your program through clshim".into()
    };
    Ok(format!("{advice}: clshim run -- PROGRAM"))
}

fn no_kernel_runs(settings: &Settings) -> String {
    const CHANGE_BUILDS: [&str; 4] =
        ["CLSHIM_ADD_OPTIONS", "CLSHIM_COMPILER", "CLSHIM_OVERRIDE", "CLSHIM_REPLACE"];
    let mut given = settings.groups().into_iter().flat_map(|(_, given)| given);
    let cure = match given.find(|given| CHANGE_BUILDS.contains(&given.name) && !given.value.is_empty()) {
        Some(given) => &format!("Try without {}, from {}", given.name, given.origin),
        None if cfg!(target_os = "android") => {
            "Only the maker can update it, so please send a `clshim report`"
        }
        None => "Update it",
    };
    format!("The driver starts but cannot run a kernel. {cure}; `clshim doctor -v` shows what it prints.")
}

/// The advice where the system's loader finds every device, and goes straight to those that are `bypassing` clshim.
fn through_system_loader(in_use: &[Candidate], bypassing: &[Description]) -> String {
    let is_unserved = |candidate: &&Candidate| {
        candidate.devices.iter().any(|device| bypassing.contains(&device.description))
    };
    let unserved = Vec::from_iter(in_use.iter().filter(is_unserved).map(Candidate::file_name)).join(" or ");
    let is_layer = installation::library_of_ours(&vendors::layer_file()).is_some();
    let how = if is_layer { " as a layer" } else { "" };
    const ADD: &str = "To add clshim's repairs and cache";
    let is_vendor = in_use.iter().any(is_our_icd_file);
    if unserved.is_empty() && !is_layer && !is_vendor {
        "In this environment, programs that use the system's loader go through clshim. For any other".into()
    } else if unserved.is_empty() {
        format!(
            "clshim is registered{how}, and programs that use the system's loader find OpenCL. For any other"
        )
    } else if is_layer {
        format!(
            "clshim is registered as a layer, but does not serve {unserved}: this loader does not read .lay files, \
             as ocl-icd does from 2.3.2. {ADD}, export OPENCL_LAYERS as `clshim register --layer` says, or for one \
             program"
        )
    } else if is_vendor {
        format!(
            "clshim is registered, but does not serve {unserved}: the loader goes straight to a driver that has its \
             own .icd file. {ADD}, use `clshim register --layer`, or for one program"
        )
    } else {
        format!(
            "Programs find OpenCL by themselves, as the driver has its own .icd file. {ADD}, use \
             `clshim register --layer`, or for one program"
        )
    }
}

/// The cure for a file of ours whose library has been moved or deleted.
fn stale_registration() -> Option<String> {
    let files = [(vendors::folder().join(installation::ICD_FILE), ""), (vendors::layer_file(), " --layer")];
    files.into_iter().find_map(|(file, option)| {
        let gone = installation::library_of_ours(&file)
            .filter(|library| library.is_absolute() && !library.exists())?;
        Some(format!(
            "{} names {}, which is gone. Run: clshim register{option}",
            file.display(),
            gone.display()
        ))
    })
}

fn is_our_icd_file(candidate: &Candidate) -> bool {
    candidate.source == Source::Vendor && candidate.attempt.status == Status::Rejected(Rejection::IsClshim)
}

/// A driver may well be installed behind a vendors folder or a `.icd` file that cannot be read.
fn unreadable_vendors() -> Option<String> {
    let folder = vendors::folder();
    let files = match vendors::one_vendor() {
        Some(file) => Vec::from_iter(file.extension().is_some_and(|end| end == "icd").then_some(file)),
        None if fs::read_dir(&folder).is_err_and(|error| error.kind() == ErrorKind::PermissionDenied) => {
            return Some(format!("You may not read {}. Make it readable to all.", folder.display()));
        }
        None => vendors::files_in(&folder, "icd"),
    };
    // Each file's fault was logged when the search read it.
    log::set_max_level(log::LevelFilter::Off);
    let broken = files.into_iter().find(|file| vendors::library_in(file).is_none())?;
    Some(format!(
        "{} names no driver. It must be a readable UTF-8 file, with the driver's path on its first line.",
        broken.display()
    ))
}
