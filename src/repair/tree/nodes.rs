//! The nodes of the tree. A `u32` here is the index of a preprocessed token.

use std::ops::Range;

use super::arena::{Id, List};
use super::types::{Place, Qualifiers, RecordId, Type};

pub type ExprId = Id<Expr>;
pub type StmtId = Id<Stmt>;
pub type DeclarationId = Id<Declaration>;
pub type DeclaratorId = Id<Declarator>;
pub type FunctionId = Id<Function>;

/// The tokens from `start` up to, but not including, `end`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub fn of(token: u32) -> Self {
        Self { start: token, end: token + 1 }
    }

    pub fn tokens(self) -> Range<u32> {
        self.start..self.end
    }

    pub fn contains(self, inner: Self) -> bool {
        self.start <= inner.start && inner.end <= self.end
    }
}

pub struct Expr {
    pub kind: ExprKind,
    pub span: Span,
    /// An array is still an array here: see [`Tree::decayed`](super::Tree::decayed).
    pub ty: Type,
    /// Where it lies, if it is an lvalue.
    pub place: Option<Place>,
    pub parent: Parent,
    pub(super) constant: Option<Id<i128>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Parent {
    Expr(ExprId),
    Stmt(StmtId),
    /// It is the initialiser.
    Declarator(DeclaratorId),
    /// It is an array's length, a designator, a `case`, an enumerator's value or the operand of `__typeof__`.
    None,
}

#[derive(Clone, Copy)]
pub enum ExprKind {
    /// A number or a character.
    Literal,
    String,
    /// `NULL`.
    Null,
    /// A variable or a parameter.
    Variable(DeclaratorId),
    Enumerator,
    /// A name that the source does not declare, such as `FLT_MAX`.
    Undeclared,
    Parentheses(ExprId),
    Unary(Unary, ExprId),
    Binary(Binary, ExprId, ExprId),
    /// With an operator, it is `+=` or the like.
    Assign(Option<Binary>, ExprId, ExprId),
    /// GNU's `a ?: b` has no `then`.
    Conditional {
        condition: ExprId,
        then: Option<ExprId>,
        otherwise: ExprId,
    },
    /// As written, so `base` is the number in `1[p]`.
    Index {
        base: ExprId,
        index: ExprId,
    },
    /// `member` is `None` for the components of a vector, and where the base's type is unknown.
    Member {
        base: ExprId,
        member: Option<DeclaratorId>,
        is_arrow: bool,
    },
    /// The name is the first token. `function` is `None` unless the program declares it.
    Call {
        function: Option<FunctionId>,
        arguments: List<ExprId>,
    },
    Cast(DeclarationId, ExprId),
    /// `(float4)(a, b, c, d)`, and `(float4)(a)`.
    Vector(DeclarationId, List<ExprId>),
    /// `(type){...}`.
    Compound(DeclarationId, ExprId),
    /// An initialiser in braces. Its type is that of what it fills.
    Braces(List<Element>),
    /// `sizeof`, `vec_step` or `_Alignof`. The operand is not evaluated.
    Measure(ExprId),
    /// A type as the operand of `sizeof` or of one of Clang's built-ins.
    TypeName(DeclarationId),
    /// GNU's `({ ... })`.
    Block(StmtId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unary {
    Address,
    Dereference,
    Plus,
    Minus,
    Complement,
    Not,
    Step { is_increment: bool, is_postfix: bool },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binary {
    Multiply,
    Divide,
    Remainder,
    Add,
    Subtract,
    ShiftLeft,
    ShiftRight,
    Less,
    Greater,
    LessOrEqual,
    GreaterOrEqual,
    Equal,
    NotEqual,
    BitAnd,
    BitXor,
    BitOr,
    And,
    Or,
    Comma,
}

impl Binary {
    pub fn is_comparison(self) -> bool {
        use Binary::*;
        matches!(self, Less | Greater | LessOrEqual | GreaterOrEqual | Equal | NotEqual)
    }
}

/// One value in braces, with the part of the object that it fills.
#[derive(Clone, Copy)]
pub struct Element {
    pub value: ExprId,
    /// Unknown where we cannot tell which part it is.
    pub target: Type,
    /// The members that lead to that part, outermost first. Arrays on the way are left out.
    pub path: List<DeclaratorId>,
}

pub struct Stmt {
    pub kind: StmtKind,
    /// Without the labels, pragmas and attributes before it.
    pub span: Span,
    /// The first of those, or else the start of `span`.
    pub lead: u32,
    /// `goto` or `switch` may jump to it.
    pub has_label: bool,
    /// `None` for a function's body and for the block of `({ ... })`.
    pub parent: Option<StmtId>,
}

#[derive(Clone, Copy)]
pub enum StmtKind {
    Empty,
    Expression(ExprId),
    Declaration(DeclarationId),
    Block(List<StmtId>),
    If { condition: ExprId, then: StmtId, otherwise: Option<StmtId> },
    While { condition: ExprId, body: StmtId },
    Do { body: StmtId, condition: ExprId },
    For { first: StmtId, condition: Option<ExprId>, step: Option<ExprId>, body: StmtId },
    Switch { value: ExprId, body: StmtId },
    Return(Option<ExprId>),
    Break,
    Continue,
    Goto,
}

/// Specifiers and the declarators that share them. A parameter and a type name have exactly one.
pub struct Declaration {
    pub context: Context,
    /// With its `;`, or its body.
    pub span: Span,
    pub specifiers: Specifiers,
    pub declarators: List<DeclaratorId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Context {
    Program,
    Block,
    ForHead,
    Member(RecordId),
    Parameter,
    TypeName,
}

#[derive(Clone, Copy)]
pub struct Specifiers {
    pub span: Span,
    pub base: Base,
    pub words: QualifierWords,
    pub is_typedef: bool,
    pub is_static: bool,
    pub is_extern: bool,
    pub is_kernel: bool,
}

/// How the specifiers name their type.
#[derive(Clone, Copy)]
pub enum Base {
    Builtin,
    Typedef {
        token: u32,
        declarator: DeclaratorId,
    },
    Record {
        record: RecordId,
        tag: Option<u32>,
        has_body: bool,
    },
    Enum {
        has_body: bool,
    },
    TypeOf(ExprId),
    /// `__auto_type`.
    Deduced,
    /// A name from a header that we cannot see.
    Unknown,
}

impl Base {
    /// Whether it defines its type, in braces.
    pub fn has_body(self) -> bool {
        matches!(self, Self::Record { has_body: true, .. } | Self::Enum { has_body: true })
    }
}

/// The qualifiers among the specifiers, or after one `*`.
#[derive(Clone, Copy, Default)]
pub struct QualifierWords {
    /// The token that another would go before.
    pub start: u32,
    /// Address spaces, `const`, `volatile`, `restrict`, `inline` and access qualifiers.
    pub tokens: List<u32>,
    /// There is also a word that we do not know, which may hide one.
    pub is_opaque: bool,
}

/// One name that is declared, with its stars and brackets. Uses of the name refer to it.
pub struct Declarator {
    pub declaration: DeclarationId,
    /// Without the specifiers and the initialiser.
    pub span: Span,
    pub name: Option<u32>,
    /// The name had another meaning before.
    pub hides_another: bool,
    /// What is made of the specifiers' type, in the order in which it applies.
    pub steps: List<Step>,
    /// For a function, its result. A parameter that is written as an array is a pointer.
    pub ty: Type,
    pub qualifiers: Qualifiers,
    pub attributes: Attributes,
    pub initializer: Option<ExprId>,
    /// It declares this function.
    pub function: Option<FunctionId>,
    pub body: Option<StmtId>,
}

#[derive(Clone, Copy)]
pub enum Step {
    Pointer(QualifierWords),
    Array(Option<ExprId>),
    /// Always the last step.
    Function(List<DeclaratorId>),
}

/// What `__attribute__` has said.
#[derive(Clone, Copy, Default)]
pub struct Attributes {
    pub is_overloadable: bool,
    /// `always_inline` or `noinline`.
    pub settles_inlining: bool,
    pub is_packed: bool,
    pub alignment: Alignment,
    pub(super) hides_space: bool,
    pub(super) changes_type: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Alignment {
    #[default]
    Natural,
    AtLeast(u16),
    Unknown,
}

/// What all the declarations of one function share.
pub struct Function {
    /// The one with the body, or else the first.
    pub declarator: DeclaratorId,
    pub is_kernel: bool,
    pub is_static: bool,
    /// Its name alone does not say which function is called.
    pub is_overloaded: bool,
    /// All that is in its body.
    pub exprs: List<Expr>,
    pub stmts: List<Stmt>,
    pub declarators: List<Declarator>,
}

/// A struct or a union.
#[derive(Default)]
pub struct Record {
    pub is_union: bool,
    pub tag: Option<u32>,
    /// The first typedef that stands for just this type.
    pub alias: Option<u32>,
    pub is_complete: bool,
    pub holds_pointers: bool,
    pub declarations: Vec<DeclarationId>,
    /// An anonymous struct or union among them has a declarator with no name.
    pub members: Vec<DeclaratorId>,
    /// `None` where it depends on the device or the compiler.
    pub layout: Option<Layout>,
}

/// In bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layout {
    pub size: u32,
    pub alignment: u32,
}

/// What stands at program scope.
pub enum Item {
    Declaration(DeclarationId),
    /// It is not understood, and has no nodes. `mentions` has what its words would mean at program scope.
    Skipped {
        mentions: Vec<Meaning>,
    },
}

/// What a name stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Meaning {
    Variable(DeclaratorId),
    Typedef(DeclaratorId),
    Function(FunctionId),
    Enumerator(Option<i32>),
    Tag(RecordId),
}
