//! The way to attach state to an object: found by handle without a lock, and kept while the application holds the object.
//!
//! It is a hash trie. Nodes are never unlinked, only vacated and taken again, so a reader needs no protection.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};

use once_cell::race::OnceBox;

const ROOT_BITS: u32 = 10;
const BRANCH_BITS: u32 = 2;
const VACANT: usize = 0;

/// An empty one is all zeros, so the roots take no room in the file.
type Branch<T> = OnceBox<Node<T>>;

#[derive(Default)]
struct Node<T> {
    handle: AtomicUsize,
    references: AtomicUsize,
    children: [Branch<T>; 1 << BRANCH_BITS],
    state: T,
}

pub struct HandleMap<T> {
    roots: [Branch<T>; 1 << ROOT_BITS],
}

/// The choices that lead to a handle's places in the trie.
struct Path(u64);

impl Path {
    #[inline(always)]
    fn to(handle: usize) -> Self {
        Self((handle as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15))
    }

    #[inline(always)]
    fn step(&mut self, bits: u32) -> usize {
        self.0 = self.0.rotate_left(bits);
        self.0 as usize & ((1 << bits) - 1)
    }
}

impl<T: Default> HandleMap<T> {
    pub const fn new() -> Self {
        Self { roots: [const { OnceBox::new() }; 1 << ROOT_BITS] }
    }

    #[inline(always)]
    fn node(&self, handle: usize) -> Option<&Node<T>> {
        let mut path = Path::to(handle);
        let mut node = self.roots[path.step(ROOT_BITS)].get()?;
        while node.handle.load(Acquire) != handle {
            node = node.children[path.step(BRANCH_BITS)].get()?;
        }
        (handle != VACANT).then_some(node)
    }

    #[inline(always)]
    pub fn find(&self, handle: usize) -> Option<&T> {
        self.node(handle).map(|node| &node.state)
    }

    /// The state of an object that has just been made, and so has one reference.
    pub fn enter(&self, handle: usize) -> &T {
        let node = self.node(handle).unwrap_or_else(|| {
            let mut path = Path::to(handle);
            let mut node = self.roots[path.step(ROOT_BITS)].get_or_init(Box::default);
            while node.handle.compare_exchange(VACANT, handle, AcqRel, Relaxed).is_err() {
                node = node.children[path.step(BRANCH_BITS)].get_or_init(Box::default);
            }
            node
        });
        node.references.store(1, Relaxed);
        &node.state
    }

    pub fn references(&self, handle: usize) -> usize {
        self.node(handle).map_or(0, |node| node.references.load(Relaxed))
    }

    #[inline(always)]
    pub fn retain(&self, handle: usize) {
        if let Some(node) = self.node(handle) {
            node.references.fetch_add(1, Relaxed);
        }
    }

    /// With the last reference, has `clear` empty the state. This must come before the driver's release, after
    /// which the handle may be given to another thread's new object.
    #[inline(always)]
    pub fn release(&self, handle: usize, clear: impl FnOnce(&T)) {
        if let Some(node) = self.node(handle).filter(|node| node.references.fetch_sub(1, AcqRel) == 1) {
            clear(&node.state);
            node.handle.store(VACANT, Release);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn nodes(branches: &[Branch<AtomicUsize>]) -> usize {
        branches.iter().filter_map(OnceBox::get).map(|node| 1 + nodes(&node.children)).sum()
    }

    #[test]
    fn threads_find_their_own_state_until_the_last_release() {
        let map = &HandleMap::<AtomicUsize>::new();
        let state = |handle| map.find(handle).map(|state| state.load(Relaxed));
        std::thread::scope(|scope| {
            for thread in 1..=4 {
                scope.spawn(move || {
                    let handles = (0..5000).map(|n| n * 64 + thread);
                    for _ in 0..3 {
                        for handle in handles.clone() {
                            assert_eq!(map.enter(handle).swap(!handle, Relaxed), 0);
                            map.retain(handle);
                        }
                        for handle in handles.clone() {
                            map.release(handle, |_| panic!("a reference is left"));
                            assert_eq!(state(handle), Some(!handle));
                            map.release(handle, |state| state.store(0, Relaxed));
                            assert_eq!(state(handle), None);
                        }
                    }
                });
            }
        });
        assert_eq!(state(0), None);
    }

    #[test]
    fn memory_follows_the_live_objects_and_not_the_handles_ever_seen() {
        let map = HandleMap::<AtomicUsize>::new();
        for handle in 1..200_000 {
            map.enter(handle * 16);
            map.release(handle * 16, |_| {});
        }
        assert_eq!(nodes(&map.roots), 1 << ROOT_BITS);
    }
}
