//! A quick look at all the places where glibc would look for a library's bare name.
//!
//! Nearly every desktop has none of the drivers that the search knows, and a `dlopen` that finds nothing is slow: for a
//! dozen names it would take longer than all the rest of our start.

use std::ffi::{CStr, CString, OsStr, c_char, c_uint};
use std::fs::File;
use std::io::ErrorKind;
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::slice;

use super::elf::Object;
use super::file_scan::holds_any;
use super::linker::dlopen;

/// `false` only if the linker would find none of the names.
pub(super) fn may_have_any(names: &[&str]) -> bool {
    // Without that cache, as on NixOS, the linker has ways of its own.
    holds_any("/etc/ld.so.cache".as_ref(), names).unwrap_or(true)
        || is_any_loaded(names)
        || is_any_in_folders(names).unwrap_or(true)
}

fn is_any_loaded(names: &[&str]) -> bool {
    let mut found = false;
    Object::each(&mut |object| {
        let own_names = [object.soname().map(CStr::to_bytes), object.file().file_name().map(OsStr::as_bytes)];
        found = names.iter().any(|name| own_names.contains(&Some(name.as_bytes())));
        found
    });
    found
}

fn is_any_in_folders(names: &[&str]) -> Option<bool> {
    // The linker also looks in the folders inside the last of these.
    let names = names.iter().chain(&["glibc-hwcaps"]).map(|name| CString::new(*name).ok());
    let names: Vec<_> = names.collect::<Option<_>>()?;
    let mut seen = Vec::new();
    for folder in search_path()? {
        let folder = match File::open(OsStr::from_bytes(folder.to_bytes())) {
            Err(error) if error.kind() == ErrorKind::NotFound => continue,
            opened => opened.ok()?,
        };
        // `/lib` is often another name for `/usr/lib`.
        let identity = folder.metadata().map(|about| (about.dev(), about.ino())).ok()?;
        // SAFETY: the folder is open, and the name is a C string.
        let is_there = |name: &CString| unsafe { libc::faccessat(folder.as_raw_fd(), name.as_ptr(), libc::F_OK, 0) } == 0;
        if !seen.contains(&identity) && names.iter().any(is_there) {
            return Some(true);
        }
        seen.push(identity);
    }
    Some(false)
}

/// The folders of `LD_LIBRARY_PATH`, of the run paths that apply to our own calls, and of the system.
fn search_path() -> Option<Vec<CString>> {
    /// `Dl_serinfo`, which the folders follow.
    #[repr(C)]
    #[derive(Clone, Copy, Default)]
    struct Header {
        size: usize,
        count: c_uint,
    }
    /// `Dl_serpath`
    #[repr(C)]
    struct Folder {
        name: *const c_char,
        flags: c_uint,
    }
    let ourselves = Object::containing(search_path as *const () as usize)?;
    let ourselves = dlopen(ourselves.file(), libc::RTLD_NOLOAD).ok()?;
    // SAFETY: the linker says how much room it needs, and writes the header, the folders and their names into that.
    unsafe {
        let ask = |request, answer: *mut Header| {
            (libc::dlinfo(ourselves, request, answer.cast()) == 0).then_some(())
        };
        let mut header = Header::default();
        ask(libc::RTLD_DI_SERINFOSIZE, &raw mut header)?;
        let mut room = vec![header; header.size.div_ceil(size_of::<Header>())];
        ask(libc::RTLD_DI_SERINFO, room.as_mut_ptr())?;
        let folders = slice::from_raw_parts(room.as_ptr().add(1).cast::<Folder>(), header.count as usize);
        Some(folders.iter().map(|folder| CStr::from_ptr(folder.name).into()).collect())
    }
}
