//! The C types of the API. Each has C's layout, and is a type of its own where wrapping must treat it differently.

use std::ffi::{CStr, c_char, c_void};
use std::{ptr, slice};

use super::constants::*;

/// Names a type of object by the error that an invalid one earns.
pub type Kind = cl_int;

/// An object's handle. It is only a number: some drivers' handles point nowhere.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Handle<const KIND: Kind>(pub usize);

pub type Platform = Handle<CL_INVALID_PLATFORM>;
pub type Device = Handle<CL_INVALID_DEVICE>;
pub type Context = Handle<CL_INVALID_CONTEXT>;
pub type Queue = Handle<CL_INVALID_COMMAND_QUEUE>;
pub type Mem = Handle<CL_INVALID_MEM_OBJECT>;
pub type Sampler = Handle<CL_INVALID_SAMPLER>;
pub type Program = Handle<CL_INVALID_PROGRAM>;
pub type Kernel = Handle<CL_INVALID_KERNEL>;
pub type Event = Handle<CL_INVALID_EVENT>;
pub type CommandBuffer = Handle<CL_INVALID_COMMAND_BUFFER_KHR>;
pub type MutableCommand = Handle<CL_INVALID_MUTABLE_COMMAND_KHR>;
pub type Semaphore = Handle<CL_INVALID_SEMAPHORE_KHR>;
pub type Accelerator = Handle<CL_INVALID_ACCELERATOR_INTEL>;
/// Qualcomm publishes no error code for an invalid recording.
pub type Recording = Handle<CL_INVALID_VALUE>;

impl<const KIND: Kind> Handle<KIND> {
    pub const KIND: Kind = KIND;
    pub const NULL: Self = Self(0);

    pub fn is_null(self) -> bool {
        self == Self::NULL
    }
}

/// A function's `errcode_ret`: null, or writable until the call returns.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct ErrorOut(*mut cl_int);

impl ErrorOut {
    /// # Safety
    /// `code` stays writable for as long as the result is used.
    pub unsafe fn new(code: *mut cl_int) -> Self {
        Self(code)
    }

    pub fn set(self, code: cl_int) {
        // SAFETY: whoever made this promised that it is null or writable.
        if let Some(slot) = unsafe { self.0.as_mut() } {
            *slot = code;
        }
    }

    /// Runs `attempt` and reports its error in C's way. Success is left for the function below to report.
    #[inline(always)]
    pub fn or_report<R: Outcome>(self, attempt: impl FnOnce() -> Result<R, cl_int>) -> R {
        attempt().unwrap_or_else(|code| {
            self.set(code);
            R::failed(code)
        })
    }
}

/// Turns a call that reports through `errcode_ret` into a `Result`.
pub fn created<R>(create: impl FnOnce(ErrorOut) -> R) -> Result<R, cl_int> {
    let mut code = CL_SUCCESS;
    let object = create(ErrorOut(&raw mut code));
    check(code).map(|()| object)
}

/// Turns a returned code into a `Result`.
pub fn check(code: cl_int) -> Result<(), cl_int> {
    if code == CL_SUCCESS { Ok(()) } else { Err(code) }
}

pub fn require(condition: bool, error: cl_int) -> Result<(), cl_int> {
    if condition { Ok(()) } else { Err(error) }
}

/// Runs `attempt` for a function that returns its code.
#[inline(always)]
pub fn status(attempt: impl FnOnce() -> Result<cl_int, cl_int>) -> cl_int {
    attempt().unwrap_or_else(|code| code)
}

/// A C list as a slice. A null list is empty, whatever its count.
///
/// # Safety
/// A list that is not null has `count` items, which outlive `'a`.
pub unsafe fn items<'a, T>(list: *const T, count: u32) -> &'a [T] {
    // SAFETY: the caller's promise.
    if list.is_null() { &[] } else { unsafe { slice::from_raw_parts(list, count as usize) } }
}

/// # Safety
/// `text` is null or a C string that outlives `'a`.
pub unsafe fn c_string<'a>(text: *const c_char) -> Option<&'a CStr> {
    // SAFETY: the caller's promise.
    (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) })
}

/// What an entry point returns.
pub trait Outcome {
    fn failed(code: cl_int) -> Self;
}

impl Outcome for cl_int {
    fn failed(code: cl_int) -> Self {
        code
    }
}

impl<const KIND: Kind> Outcome for Handle<KIND> {
    fn failed(_: cl_int) -> Self {
        Self::NULL
    }
}

impl Outcome for *mut c_void {
    fn failed(_: cl_int) -> Self {
        ptr::null_mut()
    }
}

impl Outcome for () {
    fn failed(_: cl_int) {}
}

/// An entry point's first parameter, which is usually the object that it acts on.
pub trait Subject: Copy {
    /// `None` if the parameter is not a handle.
    const KIND: Option<Kind> = None;

    fn handle(self) -> Option<(Kind, usize)> {
        None
    }
}

impl<const K: Kind> Subject for Handle<K> {
    const KIND: Option<Kind> = Some(K);

    fn handle(self) -> Option<(Kind, usize)> {
        Some((K, self.0))
    }
}

impl Subject for u32 {}
impl<T> Subject for *const T {}

/// One word of a `cl_context_properties` list.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ContextProperty(pub usize);

/// One word of a `cl_properties` list that may name devices.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Property(pub u64);

/// A `cl_uint` that is carried as a whole word. An older revision of its function has a pointer in its place, and
/// the one export must pass on the arguments of both.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct WideCount(usize);

impl From<WideCount> for u32 {
    fn from(count: WideCount) -> Self {
        count.0 as u32
    }
}

/// `cl_image_desc`
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct ImageDesc {
    pub image_type: u32,
    pub width: usize,
    pub height: usize,
    pub depth: usize,
    pub array_size: usize,
    pub row_pitch: usize,
    pub slice_pitch: usize,
    pub mip_levels: u32,
    pub samples: u32,
    pub mem: Mem,
}

pub type Notify<H> = unsafe extern "C" fn(H, *mut c_void);
pub type EventNotify = unsafe extern "C" fn(Event, cl_int, *mut c_void);
pub type ContextNotify = unsafe extern "C" fn(*const c_char, *const c_void, usize, *mut c_void);
pub type NativeKernel = unsafe extern "C" fn(*mut c_void);
pub type SvmFree = unsafe extern "C" fn(Queue, u32, *mut *mut c_void, *mut c_void);
