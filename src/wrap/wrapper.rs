//! The object that stands for one driver handle, and how long it lives.
//!
//! A wrapper lives while the application holds a reference or anything holds a [`Link`] to it. Wrappers link to
//! those that they were made from, so whatever a query can return is still there to be found.

use std::ffi::c_void;
use std::ops::Deref;
use std::ptr;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicI32, AtomicPtr, AtomicU64};

use crate::api::*;
use crate::dispatch::Chain;
use crate::dispatch::arena::{self, SLOT_SIZE, Slot};
use crate::sync::{Mutex, MutexGuard};

const FREE: Kind = 0;

/// The two halves of the count. They are kept apart so that a release too many cannot take a link's share.
const LINK: u64 = 1;
const REFERENCE: u64 = 1 << 32;

/// All zeros is a free wrapper.
#[repr(C, align(64))]
pub struct Wrapper {
    /// Its value is the driver's handle, and its link the parent.
    slot: Slot,
    relatives: AtomicPtr<Mutex<Relatives>>,
    count: AtomicU64,
    /// For a kernel, a bit for each argument that is known to take a handle.
    pub(super) handle_arguments: AtomicU64,
    kind: AtomicI32,
}

const _: () = assert!(size_of::<Wrapper>() == SLOT_SIZE);

/// What a few wrappers know of others, besides their parent.
#[derive(Default)]
pub(super) struct Relatives {
    pub linked: Vec<Link>,
    /// A context's on-device queues. These are not links, which would make a cycle, so they may have been freed.
    pub device_queues: Vec<&'static Wrapper>,
}

/// Room for a wrapper. It is taken before the driver makes the object, so that a lack of memory leaves nothing to undo.
pub struct Reserved(&'static Wrapper);

impl Reserved {
    #[inline]
    pub fn new() -> Result<Self, cl_int> {
        arena::allocate().map(|slot| Self(Wrapper::in_slot(slot))).ok_or(CL_OUT_OF_HOST_MEMORY)
    }

    /// The handle that the wrapper will have.
    pub fn handle<const KIND: Kind>(&self) -> Handle<KIND> {
        self.0.handle()
    }

    /// Makes the wrapper, with one reference for the application.
    #[inline]
    pub fn fill(
        self,
        chain: &'static Chain,
        kind: Kind,
        raw: usize,
        parent: Option<&'static Wrapper>,
    ) -> &'static Wrapper {
        let wrapper = std::mem::ManuallyDrop::new(self).0;
        if let Some(parent) = parent.filter(|_| links_to_parent(kind)) {
            parent.count.fetch_add(LINK, Relaxed);
        }
        wrapper.slot.chain.store(ptr::from_ref(chain).cast_mut(), Relaxed);
        wrapper.slot.set_link(parent.map(|parent| &parent.slot));
        wrapper.set_raw(raw);
        wrapper.handle_arguments.store(0, Relaxed);
        wrapper.count.store(REFERENCE, Relaxed);
        wrapper.kind.store(kind, Release);
        wrapper
    }

    /// Makes the wrapper for something that the driver made from `parent`.
    #[inline]
    pub(super) fn child_of<const KIND: Kind>(
        self,
        parent: &'static Wrapper,
        raw: Handle<KIND>,
    ) -> &'static Wrapper {
        self.fill(parent.chain(), KIND, raw.0, Some(parent))
    }
}

impl Drop for Reserved {
    fn drop(&mut self) {
        arena::free(&self.0.slot);
    }
}

impl Wrapper {
    #[inline(always)]
    fn in_slot(slot: &'static Slot) -> &'static Self {
        // SAFETY: a wrapper fills a slot exactly, and nothing but wrappers is kept in slots.
        unsafe { &*ptr::with_exposed_provenance(ptr::from_ref(slot).addr()) }
    }

    /// The live wrapper that `value` is exactly the address of.
    #[inline(always)]
    pub fn at(value: usize) -> Option<&'static Self> {
        arena::at(value).map(Self::in_slot).filter(|wrapper| wrapper.kind() != FREE)
    }

    /// The live wrapper behind a handle, or the error for an invalid one of its type.
    #[inline]
    pub fn of<const KIND: Kind>(handle: Handle<KIND>) -> Result<&'static Self, cl_int> {
        arena::at(handle.0).map(Self::in_slot).filter(|wrapper| wrapper.kind() == KIND).ok_or(KIND)
    }

    /// As [`Self::of`] with no call in it, at the price of missing a few: `None` means only "take the long way".
    #[inline(always)]
    pub(super) fn quickly<const KIND: Kind>(handle: Handle<KIND>) -> Option<&'static Self> {
        arena::in_first_block(handle.0).map(Self::in_slot).filter(|wrapper| wrapper.kind() == KIND)
    }

    #[inline(always)]
    pub fn chain(&self) -> &'static Chain {
        // SAFETY: every wrapper that is seen outside this file has been filled.
        unsafe { self.slot.chain().unwrap_unchecked() }
    }

    #[inline(always)]
    pub fn kind(&self) -> Kind {
        self.kind.load(Acquire)
    }

    /// The handle that the application sees.
    pub fn handle<const KIND: Kind>(&self) -> Handle<KIND> {
        Handle(ptr::from_ref(self) as usize)
    }

    /// The driver's handle.
    #[inline(always)]
    pub fn raw<const KIND: Kind>(&self) -> Handle<KIND> {
        Handle(self.raw_value())
    }

    #[inline(always)]
    pub fn raw_value(&self) -> usize {
        self.slot.value.load(Relaxed)
    }

    /// Where the driver's handle is kept, for calls that take a handle by address.
    #[inline(always)]
    pub(super) fn raw_address(&self) -> *const c_void {
        self.slot.value.as_ptr().cast()
    }

    pub(super) fn set_raw(&self, raw: usize) {
        self.slot.value.store(raw, Relaxed);
    }

    pub(super) fn parent(&self) -> Option<&'static Self> {
        self.slot.link().map(Self::in_slot)
    }

    /// This wrapper, its parent, and so on up to the platform.
    pub(super) fn lineage(&'static self) -> impl Iterator<Item = &'static Self> {
        std::iter::successors(Some(self), |wrapper| wrapper.parent())
    }

    pub fn retain(&self) {
        self.count.fetch_add(REFERENCE, Relaxed);
    }

    #[inline]
    pub fn release(&'static self) {
        if self.count.try_update(AcqRel, Relaxed, |count| count.checked_sub(REFERENCE)) == Ok(REFERENCE) {
            self.destroy();
        }
    }

    pub fn link(&'static self) -> Link {
        self.count.fetch_add(LINK, Relaxed);
        Link(self)
    }

    /// Links to a wrapper that may have been freed, or even reused: the caller must check what it got.
    pub(super) fn try_link(&'static self) -> Option<Link> {
        self.count
            .try_update(Acquire, Relaxed, |count| (count != 0).then_some(count + LINK))
            .ok()
            .map(|_| Link(self))
    }

    /// Gives up the application's reference for a link, for an object that the application never has to release.
    pub(super) fn disown(&'static self) -> Link {
        let link = self.link();
        self.release();
        link
    }

    /// Wraps a mutable command, which lives exactly as long as this command buffer.
    pub(super) fn own_command(
        &'static self,
        room: Reserved,
        raw: MutableCommand,
        kernel: Option<&'static Self>,
    ) -> MutableCommand {
        let command = room.child_of(self, raw);
        command.relatives().linked.extend(kernel.map(Self::link));
        self.relatives().linked.push(command.disown());
        command.handle()
    }

    #[inline]
    fn unlink(&'static self) {
        if self.count.fetch_sub(LINK, AcqRel) == LINK {
            self.destroy();
        }
    }

    fn destroy(&'static self) {
        let parent = self.parent().filter(|_| links_to_parent(self.kind()));
        self.kind.store(FREE, Release);
        let relatives = self.relatives.load(Acquire);
        if !relatives.is_null() {
            self.relatives.store(ptr::null_mut(), Relaxed);
            // SAFETY: it came from `Box::into_raw`, and no one else can reach this wrapper any more.
            drop(unsafe { Box::from_raw(relatives) });
        }
        arena::free(&self.slot);
        if let Some(parent) = parent {
            parent.unlink();
        }
    }

    pub(super) fn relatives_if_any(&self) -> Option<MutexGuard<'_, Relatives>> {
        // SAFETY: the box lives as long as the wrapper does.
        unsafe { self.relatives.load(Acquire).as_ref() }.map(Mutex::lock)
    }

    pub(super) fn relatives(&self) -> MutexGuard<'_, Relatives> {
        loop {
            if let Some(relatives) = self.relatives_if_any() {
                return relatives;
            }
            let new = Box::into_raw(Box::default());
            if self.relatives.compare_exchange(ptr::null_mut(), new, Release, Relaxed).is_err() {
                // SAFETY: another thread was first, so no one has seen this box.
                drop(unsafe { Box::from_raw(new) });
            }
        }
    }
}

/// A mutable command belongs to its command buffer, so there the link runs the other way.
fn links_to_parent(kind: Kind) -> bool {
    kind != MutableCommand::KIND
}

/// Keeps a wrapper alive, though not the driver's object.
pub struct Link(&'static Wrapper);

impl Deref for Link {
    type Target = &'static Wrapper;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        self.0.unlink();
    }
}
