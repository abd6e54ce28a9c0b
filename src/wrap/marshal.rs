//! How each type of argument gets to the driver, and each result back.
//!
//! A type with no rule here does not compile in a regular entry, so a handle cannot slip through untranslated.

use std::ffi::c_void;
use std::ptr;

use smallvec::SmallVec;

use super::wrapper::{Reserved, Wrapper};
use crate::api::properties::{Word, classify_c};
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
    /// The kernel among the arguments, which a mutable command must remember.
    kernel: Option<&'static Wrapper>,
}

impl Call {
    #[inline]
    pub fn on<const KIND: Kind>(handle: Handle<KIND>) -> Result<Self, cl_int> {
        let subject = Wrapper::of(handle)?;
        Ok(Self { chain: subject.chain(), subject, subject_kind: KIND, parent: subject, kernel: None })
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
    #[inline]
    pub fn unwrap<const KIND: Kind>(&mut self, handle: Handle<KIND>) -> Result<Handle<KIND>, cl_int> {
        // For the first argument the compiler can tell, and so checks it only once.
        if KIND == self.subject_kind && handle == self.subject.handle() {
            return Ok(self.subject.raw());
        }
        if handle.is_null() {
            return Ok(handle);
        }
        let wrapper = Wrapper::of(handle)?;
        if KIND == Kernel::KIND {
            self.kernel = Some(wrapper);
        }
        if ptr::eq(wrapper.chain(), self.chain) { Ok(wrapper.raw()) } else { Err(KIND) }
    }

    pub fn unwrap_all<const KIND: Kind>(
        &mut self,
        handles: &[Handle<KIND>],
        into: &mut ShortList<Handle<KIND>>,
    ) -> Result<*const Handle<KIND>, cl_int> {
        into.try_reserve(handles.len()).map_err(|_| CL_OUT_OF_HOST_MEMORY)?;
        for &handle in handles {
            into.push(self.unwrap(handle)?);
        }
        Ok(into.as_ptr())
    }
}

/// The rule for a type of argument that follows one of type `Before`. A list has a rule only where it follows its
/// length, so no other number can be taken for that.
pub trait Marshal<Before>: Copy {
    /// Room for what the driver sees in place of the application's memory.
    type Scratch: Default;
    /// What the driver is given.
    type Raw;

    /// What the driver is given, if that takes no scratch and no work afterwards. When every argument says so,
    /// the call is a few tests and a jump.
    #[inline(always)]
    fn quickly(self, _: Before, _: &Chain) -> Option<Self::Raw> {
        None
    }

    /// # Safety
    /// The value is valid as the specification demands of this argument.
    unsafe fn inbound(
        self,
        _: Before,
        scratch: &mut Self::Scratch,
        call: &mut Call,
    ) -> Result<Self::Raw, cl_int>;

    /// # Safety
    /// As for `inbound`, which has succeeded.
    #[inline(always)]
    unsafe fn outbound(self, _: Before, _: Self::Scratch, _: &Call) {}
}

/// Calls `$function` with each argument translated, and returns early with the error for an invalid handle.
macro_rules! translate {
    ($call:ident, $function:expr $(, $argument:ident)*) => {{
        use $crate::wrap::marshal::Marshal as _;
        let function = $function;
        let before = ();
        $(
            let mut $argument = ($argument, before, Default::default());
            #[allow(unused_variables, reason = "nothing follows the last argument")]
            let before = $argument.0;
        )*
        let result = function($($argument.0.inbound($argument.1, &mut $argument.2, &mut $call)?),*);
        $($argument.0.outbound($argument.1, $argument.2, &$call);)*
        result
    }};
}

/// As `translate!`, and wraps the object that the function returns, if it returns one.
macro_rules! make {
    ($call:ident, $($function_and_arguments:tt)*) => {{
        use $crate::wrap::marshal::{Returned, translate};
        Returned::made(&mut $call, |mut $call| Ok(translate!($call, $($function_and_arguments)*)))?
    }};
}

pub(super) use {make, translate};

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
        impl<Before, $($generics)*> Marshal<Before> for $type {
            type Scratch = ();
            type Raw = Self;

            #[inline(always)]
            fn quickly(self, _: Before, _: &Chain) -> Option<Self> {
                Some(self)
            }

            #[inline(always)]
            unsafe fn inbound(self, _: Before, _: &mut (), _: &mut Call) -> Result<Self, cl_int> {
                Ok(self)
            }
        }
    )*};
}

unchanged!([] i32, [] u32, [] u64, [] usize, [] WideCount, [] ErrorOut, [] Option<ContextNotify>, [T: Plain] *const T, [T: Plain] *mut T);

/// An argument that has been translated by hand.
#[derive(Clone, Copy)]
pub struct Translated<T>(pub T);

impl<Before, T: Copy> Marshal<Before> for Translated<T> {
    type Scratch = ();
    type Raw = T;

    #[inline(always)]
    unsafe fn inbound(self, _: Before, _: &mut (), _: &mut Call) -> Result<T, cl_int> {
        Ok(self.0)
    }
}

impl<Before, const KIND: Kind> Marshal<Before> for Handle<KIND> {
    type Scratch = ();
    type Raw = Self;

    #[inline(always)]
    fn quickly(self, _: Before, chain: &Chain) -> Option<Self> {
        Wrapper::quickly(self).filter(|wrapper| ptr::eq(wrapper.chain(), chain)).map(Wrapper::raw)
    }

    #[inline(always)]
    unsafe fn inbound(self, _: Before, _: &mut (), call: &mut Call) -> Result<Self, cl_int> {
        call.unwrap(self)
    }
}

/// A list of handles.
impl<const KIND: Kind> Marshal<u32> for *const Handle<KIND> {
    type Scratch = ShortList<Handle<KIND>>;
    type Raw = Self;

    #[inline(always)]
    fn quickly(self, _: u32, _: &Chain) -> Option<Self> {
        self.is_null().then_some(self)
    }

    #[inline]
    unsafe fn inbound(
        self,
        length: u32,
        scratch: &mut Self::Scratch,
        call: &mut Call,
    ) -> Result<Self, cl_int> {
        if self.is_null() {
            return Ok(self);
        }
        // A copy keeps the call itself in registers.
        // SAFETY: the list has as many items as the argument before it says.
        let unwrapped = Call { ..*call }.unwrap_all(unsafe { items(self, length) }, scratch);
        unwrapped.map_err(|code| if code == Event::KIND { CL_INVALID_EVENT_WAIT_LIST } else { code })
    }
}

/// The event of a command, or the handle of a mutable one.
impl<Before, const KIND: Kind> Marshal<Before> for *mut Handle<KIND>
where
    Handle<KIND>: SingleOutput,
{
    type Scratch = (Handle<KIND>, Option<Reserved>);
    type Raw = Self;

    #[inline(always)]
    fn quickly(self, _: Before, _: &Chain) -> Option<Self> {
        self.is_null().then_some(self)
    }

    #[inline]
    unsafe fn inbound(
        self,
        _: Before,
        (raw, room): &mut Self::Scratch,
        _: &mut Call,
    ) -> Result<Self, cl_int> {
        if self.is_null() {
            return Ok(self);
        }
        *room = Some(Reserved::new()?);
        Ok(raw)
    }

    #[inline]
    unsafe fn outbound(self, _: Before, (raw, room): Self::Scratch, call: &Call) {
        // Not only on success: a blocking command that fails may still have an event.
        if let Some(room) = room.filter(|_| !raw.is_null()) {
            // SAFETY: room was reserved only if the application gave somewhere to write.
            unsafe { self.write(raw.wrap(room, call)) };
        }
    }
}

pub trait SingleOutput {
    fn wrap(self, room: Reserved, call: &Call) -> Self;
}

impl SingleOutput for Event {
    #[inline]
    fn wrap(self, room: Reserved, call: &Call) -> Self {
        room.child_of(call.parent, self).handle()
    }
}

impl SingleOutput for MutableCommand {
    fn wrap(self, room: Reserved, call: &Call) -> Self {
        call.subject.own_command(room, self, call.kernel)
    }
}

impl<Before> Marshal<Before> for *const ImageDesc {
    type Scratch = ImageDesc;
    type Raw = Self;

    unsafe fn inbound(self, _: Before, scratch: &mut ImageDesc, call: &mut Call) -> Result<Self, cl_int> {
        // SAFETY: a descriptor is null or readable.
        let Some(desc) = (unsafe { self.as_ref() }).filter(|desc| !desc.mem.is_null()) else {
            return Ok(self);
        };
        let made_from_mem = matches!(desc.image_type, CL_MEM_OBJECT_IMAGE1D_BUFFER | CL_MEM_OBJECT_IMAGE2D);
        match call.unwrap(desc.mem) {
            Ok(mem) => {
                *scratch = ImageDesc { mem, ..*desc };
                call.parent = Wrapper::of(desc.mem)?;
                Ok(scratch)
            }
            Err(_) if made_from_mem => Err(CL_INVALID_IMAGE_DESCRIPTOR),
            // Applications leave the field uninitialised for other types, and some drivers let them.
            Err(_) => Ok(self),
        }
    }
}

macro_rules! property_lists {
    ($($word:ty),*) => {$(
        impl<Before> Marshal<Before> for *const $word {
            type Scratch = ShortList<$word>;
            type Raw = Self;

            unsafe fn inbound(self, _: Before, scratch: &mut Self::Scratch, call: &mut Call) -> Result<Self, cl_int> {
                // SAFETY: the specification demands a terminated list.
                for (word, kind) in unsafe { classify_c(self) } {
                    let handle = word.get() as usize;
                    scratch.push(match kind {
                        None => word,
                        Some(Platform::KIND) => Word::from_handle(call.unwrap::<{ Platform::KIND }>(Handle(handle))?.0),
                        Some(_) => Word::from_handle(call.unwrap::<{ Device::KIND }>(Handle(handle))?.0),
                    });
                }
                Ok(if self.is_null() { self } else { scratch.as_ptr() })
            }
        }
    )*};
}

property_lists!(ContextProperty, Property);

/// A function's result, on its way back to the application.
pub trait Returned: Sized {
    const UNCHANGED: bool = true;

    #[inline(always)]
    fn made(call: &mut Call, make: impl FnOnce(&mut Call) -> Result<Self, cl_int>) -> Result<Self, cl_int> {
        make(call)
    }
}

impl Returned for () {}
impl Returned for cl_int {}
impl Returned for *mut c_void {}

impl<const KIND: Kind> Returned for Handle<KIND> {
    const UNCHANGED: bool = false;

    fn made(call: &mut Call, make: impl FnOnce(&mut Call) -> Result<Self, cl_int>) -> Result<Self, cl_int> {
        let room = Reserved::new()?;
        let raw = make(call)?;
        Ok(if raw.is_null() { raw } else { room.child_of(call.parent, raw).handle() })
    }
}

/// Room for each of `count` wrappers.
pub fn reserve_all(count: usize) -> Result<Vec<Reserved>, cl_int> {
    let mut rooms = Vec::new();
    rooms.try_reserve(count).map_err(|_| CL_OUT_OF_HOST_MEMORY)?;
    (0..count).try_for_each(|_| Reserved::new().map(|room| rooms.push(room))).map(|()| rooms)
}

/// Wraps objects that the driver has just made from `parent`. Only it knew how many there would be, so if memory has
/// run out they are given to `release`.
pub fn wrap_children<const KIND: Kind>(
    parent: &'static Wrapper,
    made: &mut [Handle<KIND>],
    release: impl Fn(Handle<KIND>) -> cl_int,
) -> Result<cl_int, cl_int> {
    let rooms = reserve_all(made.len())
        .inspect_err(|_| made.iter_mut().for_each(|raw| _ = release(std::mem::take(raw))))?;
    made.iter_mut().zip(rooms).for_each(|(handle, room)| *handle = room.child_of(parent, *handle).handle());
    Ok(CL_SUCCESS)
}

#[cfg(test)]
mod tests {
    use crate::api::for_each_entry_point;

    macro_rules! parameters {
        ($($visibility:tt fn $name:ident($($argument:ident: $type:ty),*) -> $result:ty $(= $wrapping:ident)?;)*) => {
            [$((stringify!($name), &[$((stringify!($argument), stringify!($type))),*] as &[(&str, &str)])),*]
        };
    }

    /// The compiler sees that a `u32` comes before each list, and this that it is a length.
    #[test]
    fn each_list_of_handles_follows_its_length() {
        let lists = ["Device", "Queue", "Mem", "Program", "Event", "Semaphore", "MutableCommand"];
        let mut seen = 0;
        for (name, parameters) in for_each_entry_point!(parameters) {
            for &[(before, _), (list, list_type)] in parameters.array_windows() {
                if list_type.replace(' ', "").strip_prefix("*const").is_some_and(|item| lists.contains(&item))
                {
                    assert!(
                        matches!(before, "waits" | "count") || before.starts_with("num_"),
                        "{name}: {list}"
                    );
                    seen += 1;
                }
            }
        }
        assert!(seen > 50);
    }
}
