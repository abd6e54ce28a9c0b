//! The object that stands for one driver handle, and how long it lives.
//!
//! A wrapper lives while the application holds a reference or anything holds a [`Link`] to it. Wrappers link to
//! those that they were made from, so whatever a query can return is still there to be found.

use std::ffi::c_void;
use std::ops::Deref;
use std::ptr;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicI32, AtomicPtr, AtomicU64, AtomicUsize};

use parking_lot::{Mutex, MutexGuard};

use super::arena;
use crate::api::*;
use crate::dispatch::Chain;

const FREE: Kind = 0;

/// The two halves of the count. They are kept apart so that a release too many cannot take a link's share.
const LINK: u64 = 1;
const REFERENCE: u64 = 1 << 32;

/// One cache line, so that threads working on neighbouring objects do not slow each other.
#[repr(C, align(64))]
pub struct Wrapper {
    /// First, where ICD loaders look for a dispatch table. It outlasts the wrapper, so a stale handle gets an error.
    chain: AtomicPtr<Chain>,
    raw: AtomicUsize,
    /// A link while the wrapper lives, and afterwards the next free wrapper.
    parent: AtomicPtr<Wrapper>,
    relatives: AtomicPtr<Mutex<Relatives>>,
    count: AtomicU64,
    /// For a kernel, a bit for each argument that is known to take a handle.
    pub(super) handle_arguments: AtomicU64,
    kind: AtomicI32,
}

const _: () = assert!(size_of::<Wrapper>() == 64);

/// What a few wrappers know of others, besides their parent.
#[derive(Default)]
pub(super) struct Relatives {
    pub linked: Vec<Link>,
    /// A context's on-device queues. These are not links, which would make a cycle, so they may have been freed.
    pub device_queues: Vec<&'static Wrapper>,
}

impl Wrapper {
    /// A new wrapper, with one reference for the application.
    #[inline(never)]
    pub fn create(
        chain: &'static Chain,
        kind: Kind,
        raw: usize,
        parent: Option<&'static Self>,
    ) -> &'static Self {
        let wrapper = arena::allocate();
        if let Some(parent) = parent.filter(|_| links_to_parent(kind)) {
            parent.count.fetch_add(LINK, Relaxed);
        }
        wrapper.chain.store(ptr::from_ref(chain).cast_mut(), Relaxed);
        wrapper.raw.store(raw, Relaxed);
        wrapper.set_next_free(parent);
        wrapper.handle_arguments.store(0, Relaxed);
        wrapper.count.store(REFERENCE, Relaxed);
        wrapper.kind.store(kind, Release);
        wrapper
    }

    /// A new wrapper for something that the driver made from this object.
    #[inline]
    pub(super) fn child<const KIND: Kind>(&'static self, raw: Handle<KIND>) -> &'static Self {
        Self::create(self.chain(), KIND, raw.0, Some(self))
    }

    /// The live wrapper that `value` is exactly the address of.
    #[inline(always)]
    pub fn at(value: usize) -> Option<&'static Self> {
        arena::at(value).filter(|wrapper| wrapper.kind() != FREE)
    }

    /// The live wrapper behind a handle, or the error for an invalid one of its type.
    #[inline(always)]
    pub fn of<const KIND: Kind>(handle: Handle<KIND>) -> Result<&'static Self, cl_int> {
        arena::at(handle.0).filter(|wrapper| wrapper.kind() == KIND).ok_or(KIND)
    }

    /// As [`Self::of`] with no call in it, at the price of missing a few: `None` means only "take the long way".
    #[inline(always)]
    pub(super) fn quickly<const KIND: Kind>(handle: Handle<KIND>) -> Option<&'static Self> {
        arena::in_first_block(handle.0).filter(|wrapper| wrapper.kind() == KIND)
    }

    /// The chain of a wrapper that is live or ever was.
    #[inline(always)]
    pub fn chain_at(value: usize) -> Option<&'static Chain> {
        // SAFETY: chains are never freed.
        unsafe { arena::at(value)?.chain.load(Relaxed).as_ref() }
    }

    #[inline(always)]
    pub fn chain(&self) -> &'static Chain {
        // SAFETY: every wrapper that is seen outside the arena has been given a chain, and chains are never freed.
        unsafe { &*self.chain.load(Relaxed) }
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
        self.raw.load(Relaxed)
    }

    /// Where the driver's handle is kept, for calls that take a handle by address.
    #[inline(always)]
    pub(super) fn raw_address(&self) -> *const c_void {
        self.raw.as_ptr().cast()
    }

    pub(super) fn set_raw(&self, raw: usize) {
        self.raw.store(raw, Relaxed);
    }

    pub(super) fn parent(&self) -> Option<&'static Self> {
        // SAFETY: the arena is never unmapped.
        unsafe { self.parent.load(Relaxed).as_ref() }
    }

    pub(super) fn next_free(&self) -> Option<&'static Self> {
        self.parent()
    }

    pub(super) fn set_next_free(&self, next: Option<&Self>) {
        self.parent.store(next.map_or(ptr::null_mut(), |next| ptr::from_ref(next).cast_mut()), Relaxed);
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
        arena::free(self);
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
