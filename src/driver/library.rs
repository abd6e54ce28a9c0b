//! A driver's shared library, and the symbols that are really its own.

use std::cell::Cell;
use std::ffi::{CStr, c_char, c_void};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::elf::Object;
use super::linker::{dlopen, dlsym, is_ours};
use super::search::Location;
use super::{Rejection, dependencies};
use crate::api::Function;

/// Every driver has one of these. An ICD may get the last from a loader that it links, so that comes last.
const ENTRY_POINTS: [&CStr; 3] =
    [c"clGetExtensionFunctionAddress", c"clIcdGetPlatformIDsKHR", c"clGetPlatformIDs"];

thread_local! {
    /// The library whose constructors this thread is running.
    static OPENING: Cell<Option<PathBuf>> = const { Cell::new(None) };
}

/// An open library, which is never closed: drivers leave threads and exit handlers behind.
#[derive(Clone)]
pub struct Library {
    /// Where the entry points are, which may be a dependency of the library that was opened.
    pub(super) object: Object,
    /// What the object exports. Asking `dlsym` for a name that is not there is slow, and may find a loader's.
    exports: Arc<FxHashMap<&'static CStr, usize>>,
    access: Access,
}

/// How a library's functions are had.
#[derive(Clone, Copy)]
enum Access {
    /// By `dlsym`, with this handle.
    Linker(usize),
    /// From its symbol table. Another library opened it, perhaps in a namespace that is closed to us.
    Symbols,
    /// From `loadOpenCLPointer`, as on Pixel phones and cars.
    Pixel(unsafe extern "C" fn(*const c_char) -> *mut c_void),
}

impl Library {
    pub fn open(location: &Location) -> Result<Self, Rejection> {
        OPENING.set(Some(location.file.clone()));
        let handle = dependencies::open(location);
        OPENING.set(None);
        let handle = handle?;
        // SAFETY: the handle is fresh from `dlopen`.
        let by_pixel_protocol = unsafe { pixel_access(handle) }.and_then(|access| Self::through(access).ok());
        let library = by_pixel_protocol.map_or_else(|| Self::through(Access::Linker(handle as usize)), Ok)?;
        library.object.bind_own_functions();
        Ok(library)
    }

    /// The library that this thread is in the middle of opening, whose own calls still come to us.
    pub fn being_opened() -> Option<Self> {
        let name = OPENING.take()?;
        let handle = dlopen(&name, libc::RTLD_NOLOAD);
        OPENING.set(Some(name));
        Self::through(Access::Linker(handle.ok()? as usize)).ok()
    }

    /// A driver that a loader has opened.
    pub(super) fn of(object: Object) -> Result<Self, Rejection> {
        Self::new(object, Access::Symbols).inspect(|_| object.bind_own_functions())
    }

    fn through(access: Access) -> Result<Self, Rejection> {
        let entry_point = ENTRY_POINTS.iter().find_map(|name| access.ask(name));
        let object = entry_point.and_then(|entry| Object::containing(entry.address() as usize));
        Self::new(object.ok_or(Rejection::NotOpenCl)?, access)
    }

    fn new(object: Object, access: Access) -> Result<Self, Rejection> {
        let library = Self { object, exports: Arc::new(object.cl_exports().collect()), access };
        if library.exports.contains_key(c"clshim_version") { Err(Rejection::IsClshim) } else { Ok(library) }
    }

    /// A `cl*` function that the driver itself exports.
    pub fn symbol(&self, name: &CStr) -> Option<Function> {
        let found = match self.access {
            Access::Linker(_) if !self.exports.contains_key(name) => None,
            Access::Symbols => Function::new(*self.exports.get(name)? as *mut c_void),
            _ => self.access.ask(name),
        };
        found.filter(|found| self.object.contains(found.address() as usize))
    }

    /// Asks the driver's `clGetExtensionFunctionAddress`.
    pub fn extension_function(&self, name: &CStr) -> Option<Function> {
        let lookup = self.symbol(c"clGetExtensionFunctionAddress")?;
        // SAFETY: that is its signature.
        let found =
            unsafe { lookup.typed::<unsafe extern "C" fn(*const c_char) -> *mut c_void>()(name.as_ptr()) };
        Function::new(found).filter(|found| !is_ours(*found))
    }

    /// Finds a function of `cl_khr_icd` in both places where loaders look.
    pub fn icd_function(&self, name: &CStr) -> Option<Function> {
        self.extension_function(name).or_else(|| self.symbol(name))
    }

    pub fn speaks_pixel_protocol(&self) -> bool {
        matches!(self.access, Access::Pixel(_))
    }

    /// The file that holds the driver's code.
    pub fn path(&self) -> &'static Path {
        self.object.file()
    }
}

impl Access {
    fn ask(self, name: &CStr) -> Option<Function> {
        // SAFETY: the library stays open.
        unsafe {
            match self {
                Self::Linker(handle) => dlsym(handle as *mut c_void, name),
                Self::Symbols => None,
                Self::Pixel(load_pointer) => Function::new(load_pointer(name.as_ptr())),
            }
        }
    }
}

/// # Safety
/// `handle` came from `dlopen` and is never closed.
unsafe fn pixel_access(handle: *mut c_void) -> Option<Access> {
    // SAFETY: the caller's promise, and both functions have the signatures that LiteRT calls them by.
    unsafe {
        let load_pointer = dlsym(handle, c"loadOpenCLPointer")?;
        dlsym(handle, c"enableOpenCL").inspect(|enable| enable.typed::<unsafe extern "C" fn()>()());
        Some(Access::Pixel(load_pointer.typed()))
    }
}

/// Two names may lead to one driver.
impl PartialEq for Library {
    fn eq(&self, other: &Self) -> bool {
        self.object.base == other.object.base
    }
}
