//! The text that reaches memory from a lowered pointer: one subscript on its root, for each root that it may have.

use super::roots::{NULL_TAG, Root, Tag, Targets};
use crate::repair::rules::Edits;
use crate::repair::rules::buffer_structs::parts;
use crate::repair::tree::{Place, Scalar, Tree, Type};

/// The words that all lowered text shares. Each temporary lives in a `({ ... })` of its own.
pub struct Names {
    /// The type of an offset.
    pub word: &'static str,
    pub signed_word: &'static str,
    /// The type of a lowered pointer: its offset is `.x`, and its tag is `.y`.
    pub pair: String,
    pub pointer: String,
    pub value: String,
    pub copy: String,
}

impl Names {
    pub fn new(tree: &Tree, edits: &mut Edits) -> Self {
        let (word, signed_word) = (tree.address_type().unsigned().name(), tree.address_type().name());
        let [pointer, value, copy] =
            ["lowered_pointer", "lowered_value", "lowered_copy"].map(|stem| edits.new_name(stem));
        Self { word, signed_word, pair: format!("{word}2"), pointer, value, copy }
    }
}

/// `pair.y == 1 ? first : pair.y == 2 ? second : third`.
pub fn by_tag(pair: &str, targets: Targets, mut arm: impl FnMut(Tag) -> String) -> String {
    let mut tags: Vec<_> = targets.tags().collect();
    let last = tags.pop().unwrap_or(NULL_TAG);
    let tests: String = tags.into_iter().map(|tag| format!("{pair}.y == {tag} ? {} : ", arm(tag))).collect();
    format!("({tests}{})", arm(last))
}

/// An object at an offset from a root.
pub struct Object<'a> {
    pub tree: &'a Tree<'a>,
    pub names: &'a Names,
    pub root: &'a Root,
    pub offset: &'a str,
    pub ty: Type,
    pub place: Place,
    /// What its address is a multiple of, if that is less than its type promises.
    pub alignment: u32,
}

impl Object<'_> {
    /// Whether it is a whole number of its own size away from the root, in any valid program.
    fn has_index(&self) -> bool {
        let size = self.tree.layout(self.ty).map_or(u32::MAX, |layout| layout.size);
        self.ty.as_number().is_some() && self.unit() == size
    }

    /// The most bytes that its offset is sure to be a multiple of.
    fn unit(&self) -> u32 {
        self.tree
            .layout(self.ty)
            .map_or(1, |layout| layout.alignment)
            .min(self.alignment)
            .min(self.root.alignment)
    }

    fn cast(&self, ty: Type) -> String {
        let qualifiers = [(self.place.is_const, "const "), (self.place.is_volatile, "volatile ")];
        let qualifiers: String =
            qualifiers.iter().filter(|(is_set, _)| *is_set).map(|(_, word)| *word).collect();
        let space = Some(self.root.space).filter(|&space| space != self.tree.default_space());
        let declarator = if matches!(ty, Type::Array { .. }) { "(*)" } else { "*" };
        let pointer = self.tree.spell(ty, declarator).unwrap_or_default();
        format!("({} {qualifiers}{pointer})", space.map_or("", |space| space.keyword()))
    }

    /// The root as a pointer to `ty`, and the offset in steps of `unit` bytes.
    fn steps(&self, ty: Type, unit: u32) -> (String, String) {
        let sign =
            if self.root.has_data_before { format!("({})", self.names.signed_word) } else { String::new() };
        let index = format!("{sign}{} >> {}", self.offset, unit.trailing_zeros());
        (format!("{}{}", self.cast(ty), self.root.start(self.tree)), index)
    }

    pub fn pointer(&self) -> String {
        let (ty, unit) = match self.unit() {
            unit if self.has_index() => (self.ty, unit),
            1 => (Type::Scalar(Scalar::UChar), 1),
            2 => (Type::Scalar(Scalar::UShort), 2),
            _ => (Type::Scalar(Scalar::UInt), 4),
        };
        let (start, index) = self.steps(ty, unit);
        format!("({}({start} + ({index})))", self.cast(self.ty))
    }

    fn is_aligned(&self) -> bool {
        self.tree.layout(self.ty).is_none_or(|layout| layout.alignment <= self.alignment)
    }

    /// Otherwise it is moved in pieces: a struct by its numbers, and a number that is not aligned by its bytes.
    pub fn is_lvalue(&self) -> bool {
        self.is_aligned() && self.ty.as_number().is_some()
    }

    fn spell(&self, name: &str) -> String {
        self.tree.spell(self.ty, name).unwrap_or_default()
    }

    pub fn read(&self) -> String {
        let copy = &self.names.copy;
        if let Some(reads) = self.each_part(|part, path| format!("{copy}{path} = {}; ", part.read())) {
            return format!("({{ {}; {reads}{copy}; }})", self.spell(copy));
        }
        if let Some((bytes, size)) = self.as_bytes() {
            return format!("as_{}(vload{size}(0, {bytes}))", self.spell(""));
        }
        if !self.has_index() {
            return format!("(*{})", self.pointer());
        }
        let (start, index) = self.steps(self.ty, self.unit());
        format!("({start})[{index}]")
    }

    /// `value` has its type, and may be evaluated many times.
    pub fn write(&self, value: &str) -> String {
        if let Some(writes) = self.each_part(|part, path| part.write(&format!("{value}{path}")) + "; ") {
            return format!("({{ {writes}{value}; }})");
        }
        match self.as_bytes() {
            Some((bytes, size)) => format!("(vstore{size}(as_uchar{size}({value}), 0, {bytes}), {value})"),
            None => format!("({} = {value})", self.read()),
        }
    }

    /// `None` unless it is a struct.
    fn each_part(&self, text: impl Fn(&Object, &str) -> String) -> Option<String> {
        let layout = self.tree.layout(self.ty).filter(|_| matches!(self.ty, Type::Record(_)))?;
        let all = parts(self.tree, self.ty)?.into_iter().map(|part| {
            let offset = &format!("({} + {})", self.offset, part.offset);
            let alignment = self.alignment.min(1 << (layout.alignment | part.offset).trailing_zeros());
            text(&Object { offset, ty: part.ty, alignment, ..*self }, &part.path)
        });
        Some(all.collect())
    }

    fn as_bytes(&self) -> Option<(String, u32)> {
        let size = self.tree.layout(self.ty).filter(|_| !self.is_aligned())?.size;
        let place = Place { is_volatile: false, ..self.place };
        Some((Self { ty: Type::Scalar(Scalar::UChar), place, ..*self }.pointer(), size))
    }
}
