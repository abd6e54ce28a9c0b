//! The next step, in plain words, when no driver gives a device.

use super::table::is_vendors;
use super::{Finding, Source};
use crate::driver::Rejection::{self, *};
use crate::settings;

const ANDROID: bool = cfg!(target_os = "android");

pub const HIDDEN_BY_POLICY: &str =
    "CLSHIM_POLICY=adreno hides every device but an Adreno above 700. Remove that setting to use this one.";

pub fn next_step<D>(findings: &[Finding<D>]) -> String {
    next_step_in(findings, settings::app_folder().is_some())
}

/// Only an app has a manifest.
pub(super) fn next_step_in<D>(findings: &[Finding<D>], in_app: bool) -> String {
    // A library that cannot be loaded is often why a vendor's loader found nothing, so it is the one to mend.
    let urgency = |rejection: &Rejection| {
        (!matches!(rejection, NotOpenCl | NoPlatforms | NoDevices), rejection.progress())
    };
    let troubles = findings.iter().filter_map(|finding| Some((finding.source, finding.trouble()?)));
    let Some((source, (location, rejection))) =
        troubles.rev().max_by_key(|(_, (_, rejection))| urgency(rejection))
    else {
        return match findings.iter().find_map(|finding| finding.found.as_ref()) {
            Some((location, _)) => finds_no_gpu(&location.file.to_string_lossy()),
            None => nothing_installed().into(),
        };
    };
    let file = location.file.to_string_lossy();
    match rejection {
        Refused if in_app => format!(
            "Android keeps {file} from this app. Its manifest must declare the library with <uses-native-library>, \
             as clshim's AAR does. If /vendor/etc/public.libraries.txt lists no OpenCL library, the maker has kept \
             the driver private: use Vulkan or the CPU."
        ),
        Refused if is_vendors(&location.file) => format!(
            "Android keeps {file} from this process, and offers it no libvndksupport.so to load a maker's library \
             with. Use Vulkan or the CPU."
        ),
        Refused => format!(
            "Android does not let this process load a library from the folder of {file}. If the file is yours, move \
             it to your home folder."
        ),
        MissingDependency(name) if location.sphal || is_vendors(&location.file) => format!(
            "The phone's own {file} needs {name}, which is in none of the folders that it may use. Only the maker's \
             update can mend that; until then, use Vulkan or the CPU."
        ),
        CannotOpen(reason) if location.sphal => {
            format!("The phone's own {file} does not load: {reason}. Use Vulkan or the CPU.")
        }
        MissingDependency(name) if ANDROID => format!(
            "{file} needs {name}, which this process cannot reach. If it is a copy of the phone's driver, remove it, \
             so that clshim opens the original in place."
        ),
        MissingDependency(name) => format!("Install the package that has {name}, which {file} needs."),
        CannotOpen(_) => {
            format!("Check that you may read {file}, and that it is built for this system and processor.")
        }
        Crashed(_) | Hung => {
            format!(
                "{file} fails as it starts. Install the version of it that matches the kernel's GPU driver."
            )
        }
        NoPlatforms | NoDevices => finds_no_gpu(&file),
        _ => match source {
            Source::Setting => {
                format!("CLSHIM_DRIVER names {file}, which is no driver. Remove that setting, or correct it.")
            }
            Source::Registered => {
                format!("The registered {file} is no driver any more. Run: clshim unregister")
            }
            Source::Vendor => {
                format!("A .icd file names {file}, which is no driver. Install its package again.")
            }
            Source::Search => {
                format!("{file} was built without OpenCL. Ask the maker for a build that has it.")
            }
        },
    }
}

fn finds_no_gpu(file: &str) -> String {
    if ANDROID {
        format!(
            "{file} loads but finds no GPU: the maker ships no working driver behind it. Use Vulkan or the CPU."
        )
    } else if file.contains("Rusticl") {
        "Mesa's rusticl shows no device until RUSTICL_ENABLE names a driver, such as panfrost or llvmpipe."
            .into()
    } else {
        format!(
            "{file} loads but finds no GPU. Check that it is the driver for this GPU, and that you may open the \
             GPU's file in /dev (join the groups video and render)."
        )
    }
}

fn nothing_installed() -> &'static str {
    if ANDROID {
        "No OpenCL driver is in reach; some phones have none. If you know where this one's is, name it in \
         CLSHIM_DRIVER. Otherwise use Vulkan or the CPU."
    } else {
        "No OpenCL driver is installed. Install the one for your GPU, or pocl-opencl-icd to use the CPU. If you \
         have one already, run: clshim register --driver PATH"
    }
}
