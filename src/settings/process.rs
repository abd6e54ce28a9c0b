//! What this process is, and what the system tells it.

use std::ffi::{CStr, OsString};
use std::path::{Path, PathBuf};
use std::{env, fs, io};

/// An environment variable that is set and not empty. A setuid program sees none: its user is not to be trusted.
pub fn variable(name: &str) -> Option<OsString> {
    env::var_os(name).filter(|value| !value.is_empty() && !is_privileged())
}

pub fn is_privileged() -> bool {
    // SAFETY: these calls take no pointers and cannot fail.
    unsafe {
        if cfg!(target_os = "android") {
            // SELinux sets AT_SECURE on any change of domain, so there it does not mean setuid.
            libc::getuid() != libc::geteuid() || libc::getgid() != libc::getegid()
        } else {
            const AT_SECURE: std::ffi::c_ulong = 23;
            unsafe extern "C" {
                fn getauxval(key: std::ffi::c_ulong) -> std::ffi::c_ulong;
            }
            getauxval(AT_SECURE) != 0
        }
    }
}

#[cfg(target_os = "android")]
pub fn system_property(name: &CStr) -> Option<String> {
    let mut value = [0_u8; libc::PROP_VALUE_MAX as usize];
    // SAFETY: a property's value fits in `PROP_VALUE_MAX` bytes.
    let length = unsafe { libc::__system_property_get(name.as_ptr(), value.as_mut_ptr().cast()) };
    (length > 0).then(|| String::from_utf8_lossy(&value[..length as usize]).into_owned())
}

#[cfg(not(target_os = "android"))]
pub fn system_property(_: &CStr) -> Option<String> {
    None
}

/// The running program's file.
pub fn executable() -> io::Result<PathBuf> {
    let running = env::current_exe()?;
    // Where Android forbids running an app's files, Termux has the system's linker run them.
    let by_linker = running.file_name().is_some_and(|name| name == "linker" || name == "linker64");
    Ok(variable("TERMUX_EXEC__PROC_SELF_EXE").filter(|_| by_linker).map_or(running, PathBuf::from))
}

/// Whether this is an Android app, each of which is a fork of `app_process`.
pub(super) fn is_app() -> bool {
    let is_app_process = |program: PathBuf| {
        program.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"app_process"))
    };
    cfg!(target_os = "android") && env::current_exe().is_ok_and(is_app_process)
}

/// Whether this is a program of Android's shell or of a terminal app, and not one of the system's services.
pub(super) fn is_users_program() -> bool {
    const ROOT: u32 = 0;
    const SHELL: u32 = 2000;
    const FIRST_APP: u32 = 10_000;
    // SAFETY: these calls take nothing and cannot fail.
    let (user, parent) = unsafe { (libc::geteuid(), libc::getppid()) };
    !is_privileged() && (user == SHELL || user >= FIRST_APP || user == ROOT && parent != 1)
}

/// The first word of the command line.
fn started_as() -> Option<String> {
    let command_line = fs::read("/proc/self/cmdline").ok()?;
    Some(String::from_utf8_lossy(command_line.split(|&byte| byte == 0).next()?).into_owned())
}

/// An app's process is named after its package, as in `com.example.app:worker`.
fn package() -> Option<String> {
    let name = is_app().then(started_as)??;
    name.split(':').next().filter(|name| name.contains('.') && !name.contains('/')).map(Into::into)
}

/// What `Context.getDataDir()` gives, in an Android app.
pub fn app_folder() -> Option<PathBuf> {
    const UIDS_PER_USER: u32 = 100_000;
    let package = package()?;
    // SAFETY: it takes nothing and cannot fail.
    let user = unsafe { libc::geteuid() } / UIDS_PER_USER;
    Some(format!("/data/user/{user}/{package}").into())
}

/// Termux's stand-in for the root folder.
pub(super) fn termux_prefix() -> Option<PathBuf> {
    cfg!(target_os = "android").then(|| variable("PREFIX"))?.map(PathBuf::from)
}

/// The paths and names that this program goes by. Whoever starts a program chooses all but the first, so a
/// privileged one has no others.
pub(super) fn program_names() -> Vec<String> {
    let mut names = Vec::from_iter(executable().ok().as_deref().map(Path::to_string_lossy).map(String::from));
    if !is_privileged() {
        names.extend(started_as().into_iter().chain(package()));
    }
    names
}
