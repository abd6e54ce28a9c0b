//! What a function's pointers point into: its pointer parameters as they come in, its arrays, and its numbers.

use crate::repair::token::Space;
use crate::repair::tree::{Context, DeclaratorId, Tree, Type};

/// With the place of a buffer argument after it, this names a parameter in which the host gives that buffer's address.
pub const ADDRESS_PARAMETER: &str = "clshim_address_of_";

/// A root's number in its function.
pub type Tag = usize;
pub const NULL_TAG: Tag = 0;

/// A set of tags.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Targets(u128);

impl Targets {
    pub fn of(tag: Tag) -> Option<Self> {
        1u128.checked_shl(tag.try_into().ok()?).map(Self)
    }

    pub fn with(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn without_null(self) -> Self {
        Self(self.0 & !(1 << NULL_TAG))
    }

    pub fn has(self, tag: Tag) -> bool {
        self.0 >> tag & 1 == 1
    }

    pub fn count(self) -> usize {
        self.0.count_ones() as usize
    }

    /// Whether it is one root, and never null.
    pub fn is_certain(self) -> bool {
        self.count() == 1 && !self.has(NULL_TAG)
    }

    pub fn tags(self) -> impl Iterator<Item = Tag> {
        (0..(u128::BITS - self.0.leading_zeros()) as Tag).filter(move |&tag| self.has(tag))
    }
}

#[derive(Clone, Copy)]
pub struct Root {
    pub variable: DeclaratorId,
    pub space: Space,
    /// What its address is known to be a multiple of.
    pub alignment: u32,
    /// A helper's parameter, which may point to the middle of something.
    pub has_data_before: bool,
    /// A kernel's argument, which may be the same memory as another.
    pub is_buffer: bool,
}

impl Root {
    /// `None` for a struct in private or local memory or in a table, which Clspv cannot read as another type.
    pub fn new(tree: &Tree, variable: DeclaratorId, is_in_kernel: bool) -> Option<Self> {
        let is_parameter = tree[tree[variable].declaration].context == Context::Parameter;
        let (held, space) = match tree[variable].ty {
            Type::Pointer { to, place } if is_parameter => (tree[to], place.space),
            ty => (ty, tree.place(variable).space),
        };
        let is_given = is_parameter && tree[variable].ty.is_pointer();
        let is_in_buffer = is_given && matches!(space, Space::Global | Space::Constant);
        if !is_in_buffer && tree.without_arrays(held).as_number().is_none() {
            return None;
        }
        let has_data_before = is_given && !is_in_kernel;
        // Nothing in a whole object can be aligned better than its start.
        let alignment =
            if has_data_before { tree.layout(held).map_or(1, |it| it.alignment) } else { u32::MAX };
        Some(Self { variable, space, alignment, has_data_before, is_buffer: is_in_buffer && is_in_kernel })
    }

    /// An expression that points to its start.
    pub fn start(&self, tree: &Tree) -> String {
        let ampersand = if tree[self.variable].ty.as_number().is_some() { "&" } else { "" };
        format!("{ampersand}{}", tree.name(self.variable))
    }
}
