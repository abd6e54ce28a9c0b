//! Where this command's library is: installed in `PREFIX/lib/clshim`, or beside it in a build folder.

use std::ffi::OsStr;
use std::fs;
use std::io::ErrorKind;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clshim::driver::vendors;

pub const LIBRARY: &str = "libclshim.so";

/// Our file in the system loader's vendors folder.
pub const ICD_FILE: &str = "clshim.icd";

/// The names by which programs link or open OpenCL.
const LOADER_NAMES: [&str; 2] = ["libOpenCL.so", "libOpenCL.so.1"];

pub fn is_ours(library: &Path) -> bool {
    library.file_name() == Some(OsStr::new(LIBRARY))
}

/// The copy of clshim that a `.icd` or `.lay` file names.
pub fn library_of_ours(file: &Path) -> Option<PathBuf> {
    file.exists().then(|| vendors::library_in(file))?.filter(|library| is_ours(library))
}

/// This command's own file.
pub fn command() -> Result<PathBuf> {
    clshim::settings::executable().context("cannot tell where this command is installed")
}

/// The absolute path of the library that belongs to this command.
pub fn library() -> Result<PathBuf> {
    let command = command()?;
    let beside = command.with_file_name(LIBRARY);
    let installed = command.with_file_name("../lib/clshim").join(LIBRARY);
    [&beside, &installed].into_iter().find_map(|path| fs::canonicalize(path).ok()).with_context(|| {
        let [beside, installed] = [beside.display(), installed.display()];
        format!("the library is neither at {beside} nor at {installed}; `make install` installs both files")
    })
}

/// A folder that has `library` under the loader's names, and no one else's library.
///
/// An installation's folder is one. In a build folder the links are made on first use, one level down: cargo puts
/// the build folder itself on the library path of every test.
pub fn loader_folder(library: &Path) -> Result<PathBuf> {
    let leads_to_it = |name| fs::canonicalize(library.with_file_name(name)).is_ok_and(|file| file == library);
    if LOADER_NAMES.into_iter().all(leads_to_it) {
        return Ok(library.parent().context("the library has no folder")?.to_owned());
    }
    let folder = library.with_file_name("as-libOpenCL");
    fs::create_dir_all(&folder).with_context(|| format!("cannot create {}", folder.display()))?;
    for link in LOADER_NAMES.map(|name| folder.join(name)) {
        match symlink(Path::new("..").join(LIBRARY), &link) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
            result => result.with_context(|| format!("cannot create {}", link.display()))?,
        }
    }
    Ok(folder)
}
