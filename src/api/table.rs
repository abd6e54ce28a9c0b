//! The dispatch table and its entries.

use std::any::Any;
use std::ffi::{CStr, c_char, c_void};
use std::ops::Index;
use std::ptr::NonNull;
use std::sync::atomic::{AtomicPtr, Ordering};

use super::*;

/// How many of a table's slots make up the ICD dispatch table.
pub const DISPATCH_SLOTS: usize = Entry::clGetKernelSuggestedLocalWorkSize as usize + 1;

/// The address of a function whose signature is known only by the slot that it is meant for.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Function(NonNull<c_void>);

// SAFETY: code is immutable, and no library that we take it from is unloaded.
unsafe impl Send for Function {}
// SAFETY: as for `Send`.
unsafe impl Sync for Function {}

impl Function {
    pub fn new(address: *mut c_void) -> Option<Self> {
        NonNull::new(address).map(Self)
    }

    /// One of our own functions, cast to a pointer.
    pub fn of(function: *const ()) -> Self {
        Self(NonNull::new(function.cast_mut().cast()).unwrap_or(NonNull::dangling()))
    }

    pub fn address(self) -> *mut c_void {
        self.0.as_ptr()
    }

    /// # Safety
    /// `F` is a function pointer type with this function's signature.
    #[inline(always)]
    pub unsafe fn typed<F: Copy>(self) -> F {
        const { assert!(size_of::<F>() == size_of::<Self>()) };
        // SAFETY: the caller's promise.
        unsafe { std::mem::transmute_copy(&self) }
    }
}

/// A slot that may change while other threads call through it.
#[repr(transparent)]
pub struct AtomicFunction(AtomicPtr<c_void>);

impl AtomicFunction {
    pub fn new(function: Function) -> Self {
        Self(AtomicPtr::new(function.address()))
    }

    #[inline(always)]
    pub fn get(&self) -> Function {
        // SAFETY: only functions are stored, so it is not null.
        Function(unsafe { NonNull::new_unchecked(self.0.load(Ordering::Acquire)) })
    }

    pub fn set(&self, function: Function) {
        self.0.store(function.address(), Ordering::Release);
    }
}

/// Chooses, call by call, where a forwarding table sends its calls.
pub trait Router {
    /// The function for `entry`, given the call's first argument if that is a handle; or the call's error.
    fn resolve(entry: Entry, subject: Option<(Kind, usize)>) -> Result<Function, cl_int>;
}

/// The kind and value of the first of some arguments, if it is a handle.
macro_rules! subject {
    () => {
        None::<(Kind, usize)>
    };
    ($first:ident $(, $rest:ident)*) => {
        $crate::api::Subject::handle($first)
    };
}

macro_rules! subject_kind {
    () => {
        None
    };
    ($first:ty $(, $rest:ty)*) => {
        <$first as Subject>::KIND
    };
}

/// Ends a call with an error, through whichever channel its arguments and result provide.
macro_rules! fail {
    ($code:expr $(, $argument:ident)*) => {{
        let code = $code;
        $($crate::api::ErrorOut::set_if_one(&$argument, code);)*
        $crate::api::Outcome::failed(code)
    }};
}

pub(crate) use {fail, subject};

impl ErrorOut {
    #[inline(always)]
    pub(crate) fn set_if_one<T: Any>(argument: &T, code: cl_int) {
        if let Some(error) = (argument as &dyn Any).downcast_ref::<Self>() {
            error.set(code);
        }
    }
}

const fn c_name(terminated: &str) -> &CStr {
    let Ok(name) = CStr::from_bytes_with_nul(terminated.as_bytes()) else {
        panic!("a name has one terminator")
    };
    name
}

const fn is_named_as_extension(name: &[u8]) -> bool {
    match name {
        [b'G', b'L', ..] | b"KHR" | b"EXT" => true,
        [_, rest @ ..] => is_named_as_extension(rest),
        [] => false,
    }
}

macro_rules! define_table {
    ($($visibility:tt fn $name:ident($($argument:ident: $type:ty),*) -> $result:ty $(= $wrapping:ident)?;)*) => {
        /// One entry point, and its place in a [`Table`].
        #[repr(u16)]
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Entry { $($name),* }

        impl Entry {
            pub const ALL: &[Self] = &[$(Self::$name),*];
            const NAMES: &[&CStr] = &[$(c_name(concat!(stringify!($name), "\0"))),*];
            const NAMED_AS_EXTENSIONS: &[bool] = &[$(is_named_as_extension(stringify!($name).as_bytes())),*];
            const SUBJECTS: &[Option<Kind>] = &[$(subject_kind!($($type),*)),*];
        }

        /// A function for every entry point. It begins as `cl_icd_dispatch` does.
        #[repr(C)]
        #[derive(Clone)]
        pub struct Table { $(pub $name: unsafe extern "C" fn($($type),*) -> $result),* }

        impl Table {
            /// Functions that go wherever `R` says.
            pub const fn forwarding<R: Router>() -> Self {
                Self { $($name: {
                    unsafe extern "C" fn $name<R: Router>($($argument: $type),*) -> $result {
                        match R::resolve(Entry::$name, subject!($($argument),*)) {
                            // SAFETY: a router answers with the function for the entry that it was asked.
                            Ok(function) => unsafe {
                                function.typed::<unsafe extern "C" fn($($type),*) -> $result>()($($argument),*)
                            },
                            Err(code) => fail!(code $(, $argument)*),
                        }
                    }
                    $name::<R>
                }),* }
            }
        }
    };
}

for_each_entry_point!(define_table);

const ENTRIES: usize = Entry::ALL.len();

impl Entry {
    pub fn name(self) -> &'static CStr {
        Self::NAMES[self as usize]
    }

    pub fn named(name: &CStr) -> Option<Self> {
        let place = Self::NAMES.iter().position(|known| *known == name)?;
        Some(Self::ALL[place])
    }

    /// The kind of its first parameter, if that is a handle.
    pub const fn subject(self) -> Option<Kind> {
        Self::SUBJECTS[self as usize]
    }

    /// The first version of OpenCL whose dispatch table has a slot for it.
    pub fn slot_since(self) -> Option<Version> {
        const FIRST_SLOTS: [(Entry, Version); 8] = [
            (Entry::clGetKernelSuggestedLocalWorkSize, Version::new(3, 1)),
            (Entry::clCreateBufferWithProperties, Version::new(3, 0)),
            (Entry::clSetProgramReleaseCallback, Version::new(2, 2)),
            (Entry::clCloneKernel, Version::new(2, 1)),
            (Entry::clCreateCommandQueueWithProperties, Version::new(2, 0)),
            (Entry::clCreateSubDevices, Version::new(1, 2)),
            (Entry::clSetEventCallback, Version::new(1, 1)),
            (Entry::clGetPlatformIDs, Version::new(1, 0)),
        ];
        let slot = Some(self as usize).filter(|&slot| slot < DISPATCH_SLOTS)?;
        FIRST_SLOTS.iter().find(|(first, _)| slot >= *first as usize).map(|&(_, version)| version)
    }

    /// Whether it belongs to an extension, which applications reach by name lookup.
    pub const fn is_extension(self) -> bool {
        self as usize >= DISPATCH_SLOTS || Self::NAMED_AS_EXTENSIONS[self as usize]
    }
}

impl Table {
    /// # Safety
    /// `function` has the signature of `entry`.
    pub unsafe fn set(&mut self, entry: Entry, function: Function) {
        // SAFETY: a table is `ENTRIES` function pointers, in the order of `Entry`.
        unsafe { (*(&raw mut *self).cast::<[Function; ENTRIES]>())[entry as usize] = function };
    }

    /// The part that is a `cl_icd_dispatch`.
    pub const fn dispatch_slots(&self) -> [Option<Function>; DISPATCH_SLOTS] {
        // SAFETY: a table begins with that many function pointers.
        unsafe { std::mem::transmute_copy(self) }
    }

    pub fn copy_slot(&mut self, entry: Entry, from: &Self) {
        // SAFETY: the same slot has the same signature in every table.
        unsafe { self.set(entry, from[entry]) };
    }
}

impl Index<Entry> for Table {
    type Output = Function;

    fn index(&self, entry: Entry) -> &Function {
        // SAFETY: a table is `ENTRIES` function pointers, in the order of `Entry`.
        unsafe { &(*(&raw const *self).cast::<[Function; ENTRIES]>())[entry as usize] }
    }
}
