//! Where makers put their drivers. A new name also goes into `packaging/android/AndroidManifest.xml`.

use std::path::{Path, PathBuf};

/// A file name that a driver may have.
pub struct Candidate {
    pub name: &'static str,
    /// `$LIB` is `lib` or `lib64`, by the width of the process, and `$ARCH` is Debian's name for its architecture.
    /// A final `*` stands for each folder inside.
    folders: &'static [&'static [&'static str]],
}

const fn candidate(name: &'static str, folders: &'static [&'static [&'static str]]) -> Candidate {
    Candidate { name, folders }
}

/// The folders that sphal searches, in its order. Its bare names are not enough: an app cannot use sphal, and under
/// `LD_PRELOAD` the name `libOpenCL.so` means clshim there too.
const SPHAL: &[&str] = &["/odm/$LIB", "/vendor/$LIB", "/vendor/$LIB/egl", "/vendor/$LIB/hw"];
const VENDOR: &[&[&str]] = &[SPHAL, &["/system/vendor/$LIB"]];
const ANYWHERE: &[&[&str]] = &[SPHAL, &["/system/vendor/$LIB", "/system/$LIB"]];
const MALI: &[&[&str]] = &[
    SPHAL,
    // MediaTek has a folder for each SoC.
    &["/vendor/$LIB/egl/*", "/system/vendor/$LIB/egl", "/system/$LIB/egl", "/vendor/$LIB/chipsetsdk"],
];
const MALI_BOARD: &[&[&str]] = &[&["/usr/lib/$ARCH/mali"]];

/// In the order of trial: what a maker offers to applications comes before the library behind it.
pub const CANDIDATES: &[Candidate] = &[
    // Any Android device
    candidate("libOpenCL.so", ANYWHERE),
    // Pixel phones and cars
    candidate("libOpenCL-pixel.so", ANYWHERE),
    candidate("libOpenCL-car.so", ANYWHERE),
    // Adreno
    candidate("libOpenCL_system.so", &[&["/system_ext/$LIB", "/system/$LIB"]]),
    candidate("libOpenCL_adreno.so", VENDOR),
    // Mali
    candidate("libGLES_mali.so", MALI),
    candidate("libMaliOpenCL.so.1", MALI_BOARD),
    candidate("libmali.so.1", MALI_BOARD),
    candidate("libmali.so", MALI),
    // PowerVR
    candidate("libPVROCL.so.1", &[]),
    candidate("libPVROCL.so", VENDOR),
    // Xclipse
    candidate("libSGPUOpenCL.so", VENDOR),
    // Maleoon, on OpenHarmony
    candidate("libhvgr_v200.so", &[&["/vendor/$LIB/chipsetsdk"]]),
    // Boards whose driver stands in the loader's place, as Vivante's does
    candidate("libOpenCL.so.1", &[&["/usr/lib/$ARCH", "/usr/$LIB", "/usr/lib"]]),
];

impl Candidate {
    /// `None` for the loader's own names, which would mean clshim or the loader that called it.
    pub fn bare_name(&self) -> Option<&'static str> {
        (!self.name.starts_with("libOpenCL.so")).then_some(self.name)
    }

    pub(super) fn folders(&self) -> impl Iterator<Item = &'static str> {
        self.folders.iter().copied().flatten().copied()
    }
}

pub fn sphal_folders() -> impl Iterator<Item = PathBuf> {
    SPHAL.iter().map(|folder| expand(folder).into())
}

/// Where a maker keeps the libraries that are for one SoC.
pub fn soc_folders(soc: &str) -> impl Iterator<Item = PathBuf> + use<> {
    let soc = soc.to_owned();
    sphal_folders().map(move |folder| folder.join(&soc))
}

/// Whether a file is in the part of Android that the phone's maker provides.
pub(super) fn is_vendors(file: &Path) -> bool {
    ["/vendor", "/odm", "/system/vendor"].iter().any(|root| file.starts_with(root))
}

/// Whether `library` is a candidate in some folder and version, so that the search would only find it again.
pub(super) fn has_name_of(library: &Path) -> bool {
    let name = library.file_name().unwrap_or_default().to_string_lossy();
    CANDIDATES.iter().any(|candidate| stem(candidate.name) == stem(&name))
}

fn stem(name: &str) -> &str {
    name.split_once(".so").map_or(name, |(stem, _)| stem)
}

pub(super) fn expand(pattern: &str) -> String {
    let arch = match std::env::consts::ARCH {
        "arm" => "arm-linux-gnueabihf".into(),
        "x86" => "i386-linux-gnu".into(),
        cpu => format!("{cpu}-linux-gnu"),
    };
    pattern
        .replace("$LIB", if cfg!(target_pointer_width = "64") { "lib64" } else { "lib" })
        .replace("$ARCH", &arch)
}
