//! A driver's shared library, and the symbols that are really its own.

use std::cell::Cell;
use std::error::Error;
use std::ffi::{CStr, OsStr, c_char, c_int, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use libloading::os::unix::{self, RTLD_LAZY, RTLD_LOCAL};

use super::elf::Object;
use super::search::Location;
use super::{Rejection, android};
use crate::api::Function;

/// Every driver has one of these. An ICD may get the last from a loader that it links, so that comes last.
const ENTRY_POINTS: [&CStr; 3] =
    [c"clGetExtensionFunctionAddress", c"clIcdGetPlatformIDsKHR", c"clGetPlatformIDs"];

thread_local! {
    /// The library whose constructors this thread is running.
    static OPENING: Cell<Option<PathBuf>> = const { Cell::new(None) };
}

/// An open library, which is never closed: drivers leave threads and exit handlers behind.
#[derive(Clone, Copy)]
pub struct Library {
    handle: usize,
    /// Where the entry points are, which may be a dependency of the library that was opened.
    object: Object,
    /// On Pixel phones and cars, the only way to the driver's functions.
    load_pointer: Option<LoadPointer>,
}

type LoadPointer = unsafe extern "C" fn(*const c_char) -> *mut c_void;

impl Library {
    pub fn open(location: &Location) -> Result<Self, Rejection> {
        let file = &location.file;
        OPENING.set(Some(file.clone()));
        let handle = if location.sphal {
            android::open_in_sphal(file)
        } else {
            dlopen(file, 0).map_err(|message| Rejection::from_linker(file, message))
        };
        OPENING.set(None);
        let handle = handle?;
        // SAFETY: the handle is fresh from `dlopen`.
        let library =
            unsafe { Self::by_pixel_protocol(handle).or_else(|_| Self::from_handle(handle, None)) }?;
        library.object.bind_own_functions();
        Ok(library)
    }

    /// The library that this thread is in the middle of opening, whose own calls still come to us.
    pub fn being_opened() -> Option<Self> {
        let name = OPENING.take()?;
        let handle = dlopen(&name, libc::RTLD_NOLOAD);
        OPENING.set(Some(name));
        // SAFETY: the handle is fresh from `dlopen`.
        unsafe { Self::from_handle(handle.ok()?, None) }.ok()
    }

    /// # Safety
    /// `handle` came from `dlopen` and is never closed.
    unsafe fn by_pixel_protocol(handle: *mut c_void) -> Result<Self, Rejection> {
        // SAFETY: the caller's promise, and both functions have the signatures that LiteRT calls them by.
        unsafe {
            let load_pointer = dlsym(handle, c"loadOpenCLPointer").ok_or(Rejection::NotOpenCl)?;
            dlsym(handle, c"enableOpenCL").inspect(|enable| enable.typed::<unsafe extern "C" fn()>()());
            Self::from_handle(handle, Some(load_pointer.typed()))
        }
    }

    /// # Safety
    /// `handle` came from `dlopen` and is never closed.
    unsafe fn from_handle(handle: *mut c_void, load_pointer: Option<LoadPointer>) -> Result<Self, Rejection> {
        // SAFETY: the caller's promise.
        let entry_point = ENTRY_POINTS.iter().find_map(|name| unsafe { look_up(handle, load_pointer, name) });
        let object = entry_point.and_then(|entry| Object::containing(entry.address() as usize));
        let library =
            Self { handle: handle as usize, object: object.ok_or(Rejection::NotOpenCl)?, load_pointer };
        if library.symbol(c"clshim_version").is_some() {
            return Err(Rejection::IsClshim);
        }
        Ok(library)
    }

    /// A function that the driver itself exports. `dlsym` alone would also find those of a loader that it links.
    pub fn symbol(&self, name: &CStr) -> Option<Function> {
        // SAFETY: the handle stays open.
        unsafe { look_up(self.handle as *mut c_void, self.load_pointer, name) }
            .filter(|found| self.object.contains(found.address() as usize))
    }

    /// Asks the driver's `clGetExtensionFunctionAddress`.
    pub fn extension_function(&self, name: &CStr) -> Option<Function> {
        let lookup = self.symbol(c"clGetExtensionFunctionAddress")?;
        // SAFETY: that is its signature.
        Function::new(unsafe {
            lookup.typed::<unsafe extern "C" fn(*const c_char) -> *mut c_void>()(name.as_ptr())
        })
    }

    /// Finds a function of `cl_khr_icd` in both places where loaders look.
    pub fn icd_function(&self, name: &CStr) -> Option<Function> {
        self.extension_function(name).filter(|found| !is_ours(*found)).or_else(|| self.symbol(name))
    }

    pub fn speaks_pixel_protocol(&self) -> bool {
        self.load_pointer.is_some()
    }

    /// The file that holds the driver's code.
    pub fn path(&self) -> &'static Path {
        Path::new(OsStr::from_bytes(self.object.path.to_bytes()))
    }
}

/// # Safety
/// `handle` came from `dlopen` and is still open, and `load_pointer` is that library's.
unsafe fn look_up(handle: *mut c_void, load_pointer: Option<LoadPointer>, name: &CStr) -> Option<Function> {
    // SAFETY: the caller's promise.
    unsafe { load_pointer.map_or_else(|| dlsym(handle, name), |load| Function::new(load(name.as_ptr()))) }
}

/// Two names may lead to one driver.
impl PartialEq for Library {
    fn eq(&self, other: &Self) -> bool {
        self.object.base == other.object.base
    }
}

/// Whether a driver's pointer has been bound to one of our exports, so that calling it would loop for ever.
pub fn is_ours(function: Function) -> bool {
    static OURSELVES: std::sync::OnceLock<Option<Object>> = std::sync::OnceLock::new();
    let ourselves = OURSELVES.get_or_init(|| Object::containing(is_ours as *const () as usize));
    ourselves.is_some_and(|object| object.contains(function.address() as usize))
}

/// Opens a library for good, or gives the linker's message.
pub fn dlopen(name: &Path, flags: c_int) -> Result<*mut c_void, String> {
    // SAFETY: running the constructors of drivers and layers is what a loader is for.
    let library = unsafe { unix::Library::open(Some(name), RTLD_LAZY | RTLD_LOCAL | flags) };
    library.map(unix::Library::into_raw).map_err(|error| error.source().unwrap_or(&error).to_string())
}

/// # Safety
/// `handle` came from `dlopen` and is still open.
pub unsafe fn dlsym(handle: *mut c_void, name: &CStr) -> Option<Function> {
    // SAFETY: the caller's promise.
    let found = Function::new(unsafe { libc::dlsym(handle, name.as_ptr()) });
    if found.is_none() {
        // SAFETY: no preconditions. Clears the message, which the application would take for one of its own.
        unsafe { libc::dlerror() };
    }
    found
}
