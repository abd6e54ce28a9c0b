//! The drivers that `.icd` files and the system loaders' environment variables name.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, Read};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::file_scan::holds_any;
use super::makers_loader::LARGEST_LOADER;
use crate::settings::{split_paths, variable};

/// A file that holds one path has no need to be longer.
const LONGEST_FILE: u64 = 64 * 1024;

/// The file beside `clshim.icd` in which `clshim register` remembers a driver. Loaders read only `.icd` files.
pub const REGISTERED_DRIVER: &str = "clshim.driver";

/// Where the system's loader looks. Termux has its `etc` under `$PREFIX`; the rest of Android has no such loader.
fn system_folder(name: &str) -> Option<PathBuf> {
    let in_termux = cfg!(target_os = "android") || variable("TERMUX_VERSION").is_some();
    let root = if in_termux { variable("PREFIX")? } else { "/".into() };
    Some(Path::new(&root).join("etc/OpenCL").join(name))
}

/// The folder of `.lay` files.
pub fn layers_folder() -> PathBuf {
    let named = variable("OPENCL_LAYER_PATH").map(PathBuf::from);
    named.or_else(|| system_folder("layers")).unwrap_or_else(|| "/etc/OpenCL/layers".into())
}

/// The file that `clshim register --layer` writes.
pub fn layer_file() -> PathBuf {
    layers_folder().join("clshim.lay")
}

fn installed_folder() -> PathBuf {
    variable("OPENCL_VENDOR_PATH")
        .map(PathBuf::from)
        .or_else(|| system_folder("vendors"))
        .unwrap_or_else(|| "/etc/OpenCL/vendors".into())
}

/// The folder of `.icd` files.
pub fn folder() -> PathBuf {
    variable("OCL_ICD_VENDORS")
        .map(PathBuf::from)
        .filter(|named| named.is_dir())
        .unwrap_or_else(installed_folder)
}

/// The `.icd` file or library that `OCL_ICD_VENDORS` names in place of a folder.
pub fn one_vendor() -> Option<PathBuf> {
    let named = variable("OCL_ICD_VENDORS").map(PathBuf::from).filter(|named| !named.is_dir())?;
    // A bare name is looked for in the vendors folder first.
    let installed = installed_folder().join(&named);
    Some(if is_icd_file(&named) && named.components().count() == 1 && installed.exists() {
        installed
    } else {
        named
    })
}

fn is_icd_file(file: &Path) -> bool {
    file.extension().is_some_and(|extension| extension == "icd")
}

/// The driver that `clshim register` was given.
pub fn registered_driver() -> Option<PathBuf> {
    let file =
        one_vendor().map_or_else(|| folder().join(REGISTERED_DRIVER), |icd| icd.with_extension("driver"));
    file.exists().then(|| library_in(&file))?
}

/// Whether `library` is an ICD loader for the system's vendors folder. Asking it would make it start its drivers, so
/// this goes by whether it holds the folder's name.
pub fn is_system_loader(library: &Path) -> bool {
    let Some(folder) = system_folder("vendors") else { return false };
    let is_small =
        || fs::metadata(library).is_ok_and(|file| file.is_file() && file.len() <= LARGEST_LOADER as u64);
    library.is_absolute()
        && is_small()
        && holds_any(library, &[folder.as_os_str().as_bytes()]).unwrap_or(false)
}

/// Whether the user wants platforms left in the order in which they are named.
pub fn keep_order() -> bool {
    variable("OCL_ICD_PLATFORM_SORT").is_some_and(|sort| sort == "none")
}

/// The libraries that a system loader would open, in its order.
pub fn libraries() -> Vec<PathBuf> {
    let mut libraries = variable("OCL_ICD_FILENAMES").map(|list| split_paths(&list)).unwrap_or_default();
    match one_vendor() {
        None => libraries.extend(in_vendors_folder(&folder())),
        Some(file) if is_icd_file(&file) => libraries.extend(library_in(&file)),
        Some(library) => libraries.push(library),
    }
    libraries
}

fn in_vendors_folder(folder: &Path) -> Vec<PathBuf> {
    // Applications choose platforms by number, so ties keep the folder's own order, as under ocl-icd.
    // Unsorted, the order is that of the Khronos loader.
    let mut files = files_in(folder, "icd");
    if keep_order() {
        tiny_sort::stable::sort(&mut files);
    }
    files.iter().filter_map(|file| library_in(file)).collect()
}

pub fn files_in(folder: &Path, extension: &str) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries
        .map(|entry| entry.path())
        .filter(|file| file.extension().is_some_and(|e| e == extension))
        .collect()
}

/// The library that a vendor's or layer's file names. A broken file is skipped with a message.
pub fn library_in(file: &Path) -> Option<PathBuf> {
    let read = || {
        if !fs::metadata(file)?.is_file() {
            return Err(io::Error::other("it is not a plain file"));
        }
        let mut contents = Vec::new();
        File::open(file)?.take(LONGEST_FILE).read_to_end(&mut contents)?;
        parse(&contents).map_err(io::Error::other)
    };
    read().inspect_err(|error| log::warn!("skipping {file:?}: {error}")).ok()
}

fn parse(contents: &[u8]) -> Result<PathBuf, &'static str> {
    let contents = contents.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(contents);
    let mut lines = contents.split(|byte| matches!(byte, b'\n' | b'\r')).map(<[u8]>::trim_ascii);
    let line = lines.find(|line| !line.is_empty()).ok_or("it names no library")?;
    // The system loaders read a C string, so a terminator that was saved with it does no harm.
    let line = line.strip_suffix(b"\0").unwrap_or(line);
    if line.contains(&0) {
        return Err("it is not UTF-8 text");
    }
    if line.len() >= libc::PATH_MAX as usize {
        return Err("its first line is too long to be a path");
    }
    Ok(OsStr::from_bytes(line).into())
}

#[cfg(test)]
mod tests {
    use super::parse;

    #[test]
    fn a_file_reads_alike_however_it_was_saved() {
        for saved in [
            "lib a.so",
            "lib a.so\n",
            "lib a.so\r\n",
            "\u{FEFF}lib a.so",
            "\r\n\n \tlib a.so  \n\n",
            "lib a.so\0",
        ] {
            assert_eq!(parse(saved.as_bytes()), Ok("lib a.so".into()), "{saved:?}");
        }
    }

    #[test]
    fn a_broken_file_gives_its_cause() {
        assert_eq!(parse(b" \r\n"), Err("it names no library"));
        assert_eq!(parse(b"\xFF\xFEl\0i\0b\0"), Err("it is not UTF-8 text"));
    }
}
