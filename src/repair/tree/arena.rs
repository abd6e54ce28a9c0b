//! Nodes live side by side in vectors and refer to each other by number, so no depth of tree costs stack.

use std::hash::{Hash, Hasher};
use std::marker::PhantomData;
use std::num::NonZeroU32;
use std::ops::{Index, IndexMut};

use crate::repair::outcome::{Limit, Stop, Why};

/// The number of one `T` in its arena.
pub struct Id<T>(NonZeroU32, PhantomData<fn() -> T>);

/// Neighbours in an arena.
pub struct List<T> {
    start: u32,
    end: u32,
    of: PhantomData<fn() -> T>,
}

pub struct Arena<T>(Vec<T>);

impl<T> Id<T> {
    fn new(index: u32) -> Self {
        Self(NonZeroU32::MIN.saturating_add(index), PhantomData)
    }

    /// Counted from 0, for a rule's own tables.
    pub fn index(self) -> usize {
        self.0.get() as usize - 1
    }
}

impl<T> List<T> {
    pub fn ids(self) -> impl DoubleEndedIterator<Item = Id<T>> + ExactSizeIterator {
        (self.start..self.end).map(Id::new)
    }

    pub fn len(self) -> usize {
        (self.end - self.start) as usize
    }

    pub fn is_empty(self) -> bool {
        self.start == self.end
    }
}

impl<T> Arena<T> {
    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (Id<T>, &T)> {
        self.since(0).ids().zip(&self.0)
    }

    pub fn at(&self, index: usize) -> Option<(Id<T>, &T)> {
        Some((Id::new(index as u32), self.0.get(index)?))
    }

    /// All that was added once there were `count`.
    pub(super) fn since(&self, count: usize) -> List<T> {
        List { start: count as u32, end: self.0.len() as u32, of: PhantomData }
    }

    /// The id that the next addition will have.
    pub(super) fn next_id(&self) -> Id<T> {
        Id::new(self.0.len() as u32)
    }

    #[inline]
    pub(super) fn add(&mut self, value: T) -> Result<Id<T>, Stop> {
        let id = self.next_id();
        self.0.try_reserve(1).map_err(|_| Why::Past(Limit::Size).at(0))?;
        self.0.push(value);
        Ok(id)
    }

    pub(super) fn add_all(&mut self, values: impl IntoIterator<Item = T>) -> Result<List<T>, Stop> {
        let count = self.len();
        values.into_iter().try_for_each(|value| self.add(value).map(drop))?;
        Ok(self.since(count))
    }

    pub(super) fn truncate(&mut self, count: usize) {
        self.0.truncate(count);
    }
}

/// A slice's own check would keep the file and line of each of the hundreds of places that read a node.
#[cold]
fn stray() -> ! {
    panic!("an id is not of this tree")
}

impl<T> Index<Id<T>> for Arena<T> {
    type Output = T;
    fn index(&self, id: Id<T>) -> &T {
        self.0.get(id.index()).unwrap_or_else(|| stray())
    }
}

impl<T> IndexMut<Id<T>> for Arena<T> {
    fn index_mut(&mut self, id: Id<T>) -> &mut T {
        self.0.get_mut(id.index()).unwrap_or_else(|| stray())
    }
}

impl<T> Index<List<T>> for Arena<T> {
    type Output = [T];
    fn index(&self, list: List<T>) -> &[T] {
        self.0.get(list.start as usize..list.end as usize).unwrap_or_else(|| stray())
    }
}

// Deriving these would ask the same of `T`.

impl<T> Default for Arena<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> Default for List<T> {
    fn default() -> Self {
        Self { start: 0, end: 0, of: PhantomData }
    }
}

impl<T> Copy for List<T> {}
impl<T> Clone for List<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Id<T> {}
impl<T> Clone for Id<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Eq for Id<T> {}
impl<T> PartialEq for Id<T> {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl<T> Hash for Id<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.hash(state);
    }
}

impl<T> std::fmt::Debug for Id<T> {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "#{}", self.index())
    }
}
