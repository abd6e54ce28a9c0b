//! How each type of argument gets to the driver, and each result back.
//!
//! A type with no rule here does not compile in a regular entry, so a handle cannot slip through untranslated.

use std::ffi::c_void;
use std::ptr;

use smallvec::SmallVec;

use super::Wrapper;
use crate::api::*;
use crate::dispatch::Chain;

/// Lists up to this long are translated on the stack.
pub type ShortList<T> = SmallVec<[T; 32]>;

/// What one call has learnt from its arguments so far.
pub struct Call {
    pub chain: &'static Chain,
    /// The object that the call acts on.
    pub subject: &'static Wrapper,
    subject_kind: Kind,
    /// What a new object is made from.
    pub parent: &'static Wrapper,
    /// The latest handle, and the latest `u32`, which is the length of any list that follows.
    latest: &'static Wrapper,
    length: u32,
}

impl Call {
    #[inline(always)]
    pub fn on<const KIND: Kind>(handle: Handle<KIND>) -> Result<Self, cl_int> {
        let subject = Wrapper::of(handle)?;
        Ok(Self {
            chain: subject.chain(),
            subject,
            subject_kind: KIND,
            parent: subject,
            latest: subject,
            length: 0,
        })
    }

    /// Starts a call that acts on a list of objects.
    ///
    /// # Safety
    /// `list` is null or has `length` items.
    pub unsafe fn on_first<const KIND: Kind>(list: *const Handle<KIND>, length: u32) -> Result<Self, cl_int> {
        // SAFETY: the caller's promise.
        Self::on(*unsafe { items(list, length) }.first().ok_or(CL_INVALID_VALUE)?)
    }

    /// The driver's handle. Null stays null, for the driver to judge; another driver's object is invalid.
    #[inline(always)]
    pub fn unwrap<const KIND: Kind>(&mut self, handle: Handle<KIND>) -> Result<Handle<KIND>, cl_int> {
        // For the first argument the compiler can tell, and so checks it only once.
        if KIND == self.subject_kind && handle == self.subject.handle() {
            return Ok(self.subject.raw());
        }
        if handle.is_null() {
            return Ok(handle);
        }
        self.latest = Wrapper::of(handle)?;
        if ptr::eq(self.latest.chain(), self.chain) { Ok(self.latest.raw()) } else { Err(KIND) }
    }

    pub fn unwrap_all<const KIND: Kind>(
        &mut self,
        handles: &[Handle<KIND>],
        into: &mut ShortList<Handle<KIND>>,
    ) -> Result<*const Handle<KIND>, cl_int> {
        into.reserve(handles.len());
        for &handle in handles {
            into.push(self.unwrap(handle)?);
        }
        Ok(into.as_ptr())
    }
}

pub trait Marshal: Copy {
    /// Room for what the driver sees in place of the application's memory.
    type Scratch: Default;
    /// What the driver is given.
    type Raw;

    /// What the driver is given, if that takes no scratch and no work afterwards. When every argument says so,
    /// the call is a few tests and a jump.
    #[inline(always)]
    fn quickly(self, _: &Chain) -> Option<Self::Raw> {
        None
    }

    /// # Safety
    /// The value is valid as the specification demands of this argument.
    unsafe fn inbound(self, scratch: &mut Self::Scratch, call: &mut Call) -> Result<Self::Raw, cl_int>;

    /// # Safety
    /// As for `inbound`, which has succeeded.
    #[inline(always)]
    unsafe fn outbound(self, _: &Self::Scratch, _: &Call) {}
}

/// Calls `$function` with each argument translated, and returns early with the error for an invalid handle.
macro_rules! translate {
    ($call:ident, $function:expr $(, $argument:ident)*) => {{
        use $crate::wrap::marshal::Marshal as _;
        let function = $function;
        $(let mut $argument = ($argument, Default::default());)*
        let result = function($($argument.0.inbound(&mut $argument.1, &mut $call)?),*);
        $($argument.0.outbound(&$argument.1, &$call);)*
        result
    }};
}

pub(super) use translate;

/// Memory that holds no handle.
pub trait Plain {}
impl Plain for c_void {}
impl Plain for i8 {}
impl Plain for u8 {}
impl Plain for i32 {}
impl Plain for u32 {}
impl Plain for u64 {}
impl Plain for isize {}
impl Plain for usize {}
impl Plain for cl_image_format {}
impl<T: Plain> Plain for *const T {}
impl<T: Plain> Plain for *mut T {}

macro_rules! unchanged {
    ($([$($generics:tt)*] $type:ty),*) => {$(
        impl<$($generics)*> Marshal for $type {
            type Scratch = ();
            type Raw = Self;

            #[inline(always)]
            fn quickly(self, _: &Chain) -> Option<Self> {
                Some(self)
            }

            #[inline(always)]
            unsafe fn inbound(self, _: &mut (), _: &mut Call) -> Result<Self, cl_int> {
                Ok(self)
            }
        }
    )*};
}

unchanged!([] i32, [] u64, [] usize, [] WideCount, [] ErrorOut, [] Option<ContextNotify>, [T: Plain] *const T, [T: Plain] *mut T);

/// An argument that has been translated by hand.
#[derive(Clone, Copy)]
pub struct Translated<T>(pub T);

impl<T: Copy> Marshal for Translated<T> {
    type Scratch = ();
    type Raw = T;

    #[inline(always)]
    unsafe fn inbound(self, _: &mut (), _: &mut Call) -> Result<T, cl_int> {
        Ok(self.0)
    }
}

impl Marshal for u32 {
    type Scratch = ();
    type Raw = Self;

    #[inline(always)]
    fn quickly(self, _: &Chain) -> Option<Self> {
        Some(self)
    }

    #[inline(always)]
    unsafe fn inbound(self, _: &mut (), call: &mut Call) -> Result<Self, cl_int> {
        call.length = self;
        Ok(self)
    }
}

impl<const KIND: Kind> Marshal for Handle<KIND> {
    type Scratch = ();
    type Raw = Self;

    #[inline(always)]
    fn quickly(self, chain: &Chain) -> Option<Self> {
        Wrapper::quickly(self).filter(|wrapper| ptr::eq(wrapper.chain(), chain)).map(Wrapper::raw)
    }

    #[inline(always)]
    unsafe fn inbound(self, _: &mut (), call: &mut Call) -> Result<Self, cl_int> {
        call.unwrap(self)
    }
}

/// A list of handles.
impl<const KIND: Kind> Marshal for *const Handle<KIND> {
    type Scratch = ShortList<Handle<KIND>>;
    type Raw = Self;

    #[inline(always)]
    fn quickly(self, _: &Chain) -> Option<Self> {
        self.is_null().then_some(self)
    }

    #[inline(always)]
    unsafe fn inbound(self, scratch: &mut Self::Scratch, call: &mut Call) -> Result<Self, cl_int> {
        if self.is_null() {
            return Ok(self);
        }
        // A copy keeps the call itself in registers, and a list's items are no one's `latest`.
        // SAFETY: the list has as many items as the argument before it says.
        let unwrapped = Call { ..*call }.unwrap_all(unsafe { items(self, call.length) }, scratch);
        unwrapped.map_err(|kind| if kind == Event::KIND { CL_INVALID_EVENT_WAIT_LIST } else { kind })
    }
}

/// The event of a command, or the handle of a mutable one.
impl<const KIND: Kind> Marshal for *mut Handle<KIND>
where
    Handle<KIND>: SingleOutput,
{
    type Scratch = Handle<KIND>;
    type Raw = Self;

    #[inline(always)]
    fn quickly(self, _: &Chain) -> Option<Self> {
        self.is_null().then_some(self)
    }

    #[inline(always)]
    unsafe fn inbound(self, scratch: &mut Handle<KIND>, _: &mut Call) -> Result<Self, cl_int> {
        Ok(if self.is_null() { self } else { scratch })
    }

    #[inline(always)]
    unsafe fn outbound(self, raw: &Handle<KIND>, call: &Call) {
        // Not only on success: a blocking command that fails may still have an event.
        if !raw.is_null() {
            // SAFETY: the driver was given somewhere to write only if the application gave one.
            unsafe { self.write(raw.wrap(call)) };
        }
    }
}

pub trait SingleOutput {
    fn wrap(self, call: &Call) -> Self;
}

impl SingleOutput for Event {
    #[inline(always)]
    fn wrap(self, call: &Call) -> Self {
        call.parent.child(self).handle()
    }
}

impl SingleOutput for MutableCommand {
    fn wrap(self, call: &Call) -> Self {
        call.subject.own_command(self, Some(call.latest).filter(|latest| latest.kind() == Kernel::KIND))
    }
}

impl Marshal for *const ImageDesc {
    type Scratch = ImageDesc;
    type Raw = Self;

    unsafe fn inbound(self, scratch: &mut ImageDesc, call: &mut Call) -> Result<Self, cl_int> {
        // SAFETY: a descriptor is null or readable.
        let Some(desc) = (unsafe { self.as_ref() }).filter(|desc| !desc.mem.is_null()) else {
            return Ok(self);
        };
        let made_from_mem = matches!(desc.image_type, CL_MEM_OBJECT_IMAGE1D_BUFFER | CL_MEM_OBJECT_IMAGE2D);
        match call.unwrap(desc.mem) {
            Ok(mem) => {
                *scratch = ImageDesc { mem, ..*desc };
                call.parent = call.latest;
                Ok(scratch)
            }
            Err(_) if made_from_mem => Err(CL_INVALID_IMAGE_DESCRIPTOR),
            // Applications leave the field uninitialised for other types, and some drivers let them.
            Err(_) => Ok(self),
        }
    }
}

/// A function's result, on its way back to the application.
pub trait Returned: Sized {
    const UNCHANGED: bool = true;

    #[inline(always)]
    fn returned(self, _: &Call) -> Self {
        self
    }
}

impl Returned for () {}
impl Returned for cl_int {}
impl Returned for *mut c_void {}

impl<const KIND: Kind> Returned for Handle<KIND> {
    const UNCHANGED: bool = false;

    fn returned(self, call: &Call) -> Self {
        if self.is_null() { self } else { call.parent.child(self).handle() }
    }
}

/// Lets the driver fill a list of handles in the manner of `clGetDeviceIDs`, and wraps what it wrote.
///
/// # Safety
/// `out` is null or has `room` places; `count` is null or writable.
pub unsafe fn wrap_list<const KIND: Kind>(
    (room, out, count): (u32, *mut Handle<KIND>, *mut u32),
    wrap: impl Fn(Handle<KIND>) -> &'static Wrapper,
    fill: impl FnOnce(*mut u32) -> cl_int,
) -> Result<cl_int, cl_int> {
    // With nowhere to put handles there is nothing to wrap, and the driver must see the arguments as they are.
    if out.is_null() {
        return Ok(fill(count));
    }
    let mut own_count = 0;
    let count = if count.is_null() { &raw mut own_count } else { count };
    check(fill(count))?;
    // SAFETY: the driver has written the count, and that many handles if there was room.
    let written = unsafe { std::slice::from_raw_parts_mut(out, room.min(*count) as usize) };
    written.iter_mut().for_each(|handle| *handle = wrap(*handle).handle());
    Ok(CL_SUCCESS)
}
