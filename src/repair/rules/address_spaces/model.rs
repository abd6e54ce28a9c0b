//! What is collected about a program: where address spaces are written, and how they must agree.
//!
//! Each level of each pointer type has a *slot* for the space that it points to. Assignments and the like
//! are *flows* between slots. A helper, typedef or struct is a *unit*, and each *use* of it gets copies of the
//! slots in its interface, so that two uses may settle on different spaces and the unit be cloned.

use std::ops::Range;

use crate::repair::token::Space;

/// No token, or no slot.
pub const NONE: u32 = u32::MAX;

/// The unit of everything at program scope that is not a unit of its own.
pub const PROGRAM: u32 = 0;

#[derive(Default)]
pub struct Model {
    /// The first five are fixed to the five spaces, in the order of [`Space::ALL`].
    pub slots: Vec<Slot>,
    pub flows: Vec<Flow>,
    pub units: Vec<Unit>,
    /// Inner parts come before the parts around them; the whole program is last.
    pub parts: Vec<Part>,
    pub uses: Vec<Use>,
    pub lists: Vec<DeclaratorList>,
}

#[derive(Clone, Copy, Debug)]
pub struct Slot {
    pub declared: Space,
    pub role: Role,
    pub spelling: Spelling,
    /// The token that names the pointer.
    pub name: u32,
    /// For a slot written in specifiers that several declarators share: the comma before its declarator.
    pub comma: u32,
    pub is_const: bool,
    /// Something is stored through it.
    pub is_written: bool,
    /// It may not gain `const`, though nothing may be stored through it.
    pub stays_mutable: bool,
    /// It is the outermost level of a parameter.
    pub is_parameter: bool,
    /// It is cast from an integer, and its qualifier is too often wrong for others to follow it.
    pub is_doubtful: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Free,
    /// A cast or an argument that is a null pointer: free, and no evidence of anything.
    Null,
    /// It must stay as declared: the host sees it, or it is used in a way that flows do not describe.
    Fixed,
    /// It is neither changed nor compared with anything.
    Ignored,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Spelling {
    /// This token is its qualifier.
    Keyword(u32),
    /// It has no qualifier; one would go before this token.
    Absent(u32),
    /// It belongs to a use, and is written in the unit.
    Elsewhere,
}

impl Slot {
    pub fn new(declared: Space, role: Role, spelling: Spelling) -> Self {
        Self {
            declared,
            role,
            spelling,
            name: NONE,
            comma: NONE,
            is_const: false,
            is_written: false,
            stays_mutable: false,
            is_parameter: false,
            is_doubtful: false,
        }
    }

    pub fn token(&self) -> u32 {
        match self.spelling {
            Spelling::Keyword(token) | Spelling::Absent(token) => token,
            Spelling::Elsewhere => NONE,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Flow {
    pub from: u32,
    pub to: u32,
    pub kind: FlowKind,
    pub token: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FlowKind {
    /// Also initialisation, passing an argument and returning.
    Assign,
    Cast,
    /// The arms of `?:`.
    Choice,
    /// Comparison or subtraction.
    Compare,
    /// Inner levels of pointers, and members of structs: not even the generic space converts.
    Exact,
}

impl FlowKind {
    /// The conversions of OpenCL C 3.0, section 6.7.9.
    pub fn allows(self, from: Space, to: Space) -> bool {
        let widens = |from, to| to == Space::Generic && from != Space::Constant;
        from == to
            || match self {
                Self::Assign => widens(from, to),
                Self::Cast | Self::Choice | Self::Compare => widens(from, to) || widens(to, from),
                Self::Exact => false,
            }
    }
}

#[derive(Default)]
pub struct Unit {
    /// The slots of its first declaration.
    pub interface: Range<u32>,
    /// Other programs may call it by name.
    pub is_exported: bool,
}

/// A position in the tokens and in each list of the model.
#[derive(Clone, Copy, Default)]
pub struct Mark {
    pub token: u32,
    pub slots: u32,
    pub flows: u32,
    pub uses: u32,
    pub lists: u32,
}

/// One declaration of a unit. It owns what lies between its marks, less what inner parts own.
#[derive(Default)]
pub struct Part {
    pub unit: u32,
    pub start: Mark,
    pub end: Mark,
    /// The tokens that a clone renames.
    pub names: Vec<u32>,
    /// It defines a function, and says nothing yet about inlining.
    pub may_inline: bool,
    /// It has static variables that may change, which a clone would not share.
    pub has_state: bool,
}

pub struct Use {
    pub unit: u32,
    /// The name.
    pub token: u32,
    /// As for [`Slot::comma`].
    pub comma: u32,
    pub originals: Range<u32>,
    pub first_copy: u32,
}

impl Use {
    /// Each slot of the unit with its copy.
    pub fn pairs(&self) -> impl Iterator<Item = (u32, u32)> {
        self.originals.clone().zip(self.first_copy..)
    }
}

/// Declarators that share their specifiers, as in `__constant int *a, *b;`.
pub struct DeclaratorList {
    pub specifiers: Range<u32>,
    /// The token at which each but the first starts.
    pub commas: Vec<u32>,
    pub sharing: Sharing,
}

pub enum Sharing {
    Declarators,
    /// Declarators in the head of a `for`, which cannot be split.
    ForHead,
    /// The values that one variable has in turn: the "commas" are its name in each assignment.
    Variable {
        /// Each token that names it, with the number of the value that it has there.
        mentions: Vec<(u32, usize)>,
        /// Without it, its name would still mean something.
        shadows: bool,
    },
}

impl Model {
    pub fn slot(&self, slot: u32) -> &Slot {
        &self.slots[slot as usize]
    }

    /// Source for which this is false is never edited.
    pub fn has_mismatch(&self) -> bool {
        self.flows
            .iter()
            .any(|flow| !flow.kind.allows(self.slot(flow.from).declared, self.slot(flow.to).declared))
    }
}
