//! The words before a declarator, and telling a type from an expression.

use smallvec::SmallVec;

use super::{Parsed, Parser};
use crate::repair::token::{Kind, Space, Token, Word};
use crate::repair::tree::{
    Alignment, Attributes, Base, Meaning, QualifierWords, Qualifiers, Scalar, Specifiers, Type,
};

/// A type as it is being declared.
#[derive(Clone, Copy)]
pub struct Qualified {
    pub ty: Type,
    pub qualifiers: Qualifiers,
    pub attributes: Attributes,
    /// It has a word that we do not know, which may hide a qualifier.
    pub is_opaque: bool,
}

impl Qualified {
    pub fn plain(ty: Type) -> Self {
        Self { ty, qualifiers: Qualifiers::default(), attributes: Attributes::default(), is_opaque: false }
    }
}

pub type Words = SmallVec<[u32; 4]>;

/// Specifiers that are being read.
struct Found {
    written: Specifiers,
    qualified: Qualified,
    words: Words,
    has_type: bool,
    /// `long long`, which only some compilers have.
    is_reserved: bool,
    is_unsigned: bool,
}

impl Parser<'_> {
    pub(super) fn specifiers(&mut self) -> Parsed<(Specifiers, Qualified)> {
        self.enter()?;
        let mut found = Found::at(self.at);
        while self.qualifier(&mut found.qualified, &mut found.words)? || self.specifier(&mut found)? {}
        let specifiers = self.finish_specifiers(&mut found)?;
        self.leave(specifiers)
    }

    fn finish_specifiers(&mut self, found: &mut Found) -> Parsed<(Specifiers, Qualified)> {
        let Found { written, qualified, .. } = found;
        if !found.has_type && !qualified.is_opaque {
            return Err(self.not_understood());
        }
        qualified.ty = match qualified.ty {
            _ if found.is_reserved || qualified.is_opaque => Type::Unknown,
            Type::Scalar(scalar) if found.is_unsigned => Type::Scalar(scalar.unsigned()),
            ty => ty,
        };
        written.span.end = self.at;
        written.words = self.qualifier_words(written.span.start, &found.words, qualified)?;
        Ok((*written, *qualified))
    }

    pub(super) fn qualifier_words(
        &mut self,
        start: u32,
        words: &[u32],
        of: &Qualified,
    ) -> Parsed<QualifierWords> {
        let tokens = self.tree.nodes.token_lists.add_all(words.iter().copied())?;
        Ok(QualifierWords { start, tokens, is_opaque: of.is_opaque })
    }

    /// Takes one word of those that may also follow a `*`.
    pub(super) fn qualifier(&mut self, qualified: &mut Qualified, words: &mut Words) -> Parsed<bool> {
        let qualifiers = &mut qualified.qualifiers;
        match self.peek().kind {
            Kind::Word(Word::Space(space)) => qualifiers.space = Some(space),
            Kind::Word(Word::Const) => qualifiers.is_const = true,
            Kind::Word(Word::Qualifier) => {
                qualifiers.is_volatile |= self.tree.text(self.at).trim_matches('_') == "volatile";
            }
            Kind::Word(Word::Attribute) => {
                self.attributes(&mut qualified.attributes)?;
                qualified.is_opaque |= std::mem::take(&mut qualified.attributes.hides_space);
                return Ok(true);
            }
            _ => return Ok(false),
        }
        words.push(self.at);
        self.at += 1;
        Ok(true)
    }

    fn specifier(&mut self, found: &mut Found) -> Parsed<bool> {
        let Kind::Word(word) = self.peek().kind else { return Ok(false) };
        match word {
            Word::Typedef => found.written.is_typedef = true,
            Word::Static => found.written.is_static = true,
            Word::Extern => found.written.is_extern = true,
            Word::Kernel => found.written.is_kernel = true,
            Word::Scalar => found.add_keyword(self.tree.symbols.text(self.peek().sym)),
            Word::AutoType => found.set(Base::Deduced, Type::Unknown),
            Word::Name | Word::BuiltinType => return Ok(self.named_specifier(found)),
            Word::Struct | Word::Union | Word::Enum => {
                let (base, ty) = self.tagged_type(word)?;
                found.set(base, ty);
                return Ok(true);
            }
            Word::Typeof => return self.type_of(found).map(|()| true),
            _ => return Ok(false),
        }
        self.at += 1;
        Ok(true)
    }

    fn named_specifier(&mut self, found: &mut Found) -> bool {
        let name = self.peek();
        match self.meaning(name.sym) {
            Some(Meaning::Typedef(declarator)) if !found.has_type => {
                let alias = &self.tree[declarator];
                found.set(Base::Typedef { token: self.at, declarator }, alias.ty);
                found.qualified.qualifiers = found.qualified.qualifiers.with(alias.qualifiers);
                // A typedef's alignment may be less than its type's, and applies to elements of arrays too.
                if alias.attributes.alignment != Alignment::Natural {
                    found.qualified.attributes.alignment = Alignment::Unknown;
                }
            }
            None if !found.has_type && name.kind == Kind::Word(Word::BuiltinType) => {
                let read = || Type::from_name(self.tree.text(self.at)).unwrap_or(Type::Opaque(name.sym));
                found.set(Base::Builtin, *self.builtin_types.entry(name.sym).or_insert_with(read));
            }
            // A type or a macro from a header that we cannot see.
            None if !found.has_type && !found.qualified.is_opaque || continues_type(self.ahead(1)) => {
                found.qualified.is_opaque = true;
            }
            _ => return false,
        }
        self.at += 1;
        true
    }

    fn type_of(&mut self, found: &mut Found) -> Parsed<()> {
        self.at += 1;
        self.expect(b'(')?;
        let operand = if self.starts_type(self.at) { self.type_operand()? } else { self.expression()? };
        found.set(Base::TypeOf(operand), self.tree[operand].ty);
        if let Some(place) = self.tree[operand].place {
            let space = (place.space != Space::Private).then_some(place.space);
            let own = Qualifiers { space, is_const: place.is_const, is_volatile: place.is_volatile };
            found.qualified.qualifiers = found.qualified.qualifiers.with(own);
        }
        found.qualified.attributes.alignment = Alignment::Unknown;
        self.expect(b')')
    }

    /// Whether a declaration or a type name starts at a token.
    pub(super) fn starts_type(&self, index: u32) -> bool {
        let token = self.tree.token(index);
        let Kind::Word(word) = token.kind else { return false };
        match (word, self.meaning(token.sym)) {
            (Word::Name, None) => self.looks_like_type(index),
            (Word::BuiltinType, None) => true,
            (Word::Name | Word::BuiltinType, meaning) => matches!(meaning, Some(Meaning::Typedef(_))),
            (Word::Space(_) | Word::Const | Word::Qualifier | Word::Attribute, _) => true,
            (Word::Typedef | Word::Static | Word::Extern | Word::Kernel, _) => true,
            (Word::Scalar | Word::Struct | Word::Union | Word::Enum | Word::Typeof | Word::AutoType, _) => {
                true
            }
            _ => false,
        }
    }

    /// For a name that was never declared: `T x`, `T *)`, `T **`, `T *x =` or `(T)x`.
    fn looks_like_type(&self, index: u32) -> bool {
        let kind = |index| self.tree.token(index).kind;
        match (kind(index + 1), kind(index + 2)) {
            (Kind::Word(_), _) | (Kind::Punct(b'*'), Kind::Punct(b')')) => true,
            (Kind::Punct(b'*'), Kind::Punct(b'*') | Kind::Word(_)) => {
                matches!(kind(index.saturating_sub(1)), Kind::Punct(b';' | b'{' | b'}'))
                    || kind(index + 3) == Kind::Punct(b'=')
            }
            (Kind::Punct(b')'), Kind::Word(_) | Kind::Number | Kind::Punct(b'(' | b'{' | b'~' | b'!')) => {
                true
            }
            _ => false,
        }
    }
}

impl Found {
    fn at(start: u32) -> Self {
        let written = Specifiers {
            span: crate::repair::tree::Span::of(start),
            base: Base::Unknown,
            words: QualifierWords::default(),
            is_typedef: false,
            is_static: false,
            is_extern: false,
            is_kernel: false,
        };
        let qualified = Qualified::plain(Type::Unknown);
        Self {
            written,
            qualified,
            words: Words::new(),
            has_type: false,
            is_reserved: false,
            is_unsigned: false,
        }
    }

    fn set(&mut self, base: Base, ty: Type) {
        (self.written.base, self.qualified.ty, self.has_type) = (base, ty, true);
    }

    /// One of the words that make up a type such as `unsigned short int`.
    fn add_keyword(&mut self, word: &[u8]) {
        let before = self.qualified.ty;
        self.is_unsigned |= word == b"unsigned";
        self.is_reserved |= matches!(
            (before, word),
            (Type::Scalar(Scalar::Long), b"long" | b"double") | (Type::Scalar(Scalar::Double), b"long")
        );
        let ty = match word {
            b"void" => Type::Void,
            b"bool" | b"_Bool" => Type::Scalar(Scalar::Bool),
            b"char" => Type::Scalar(Scalar::Char),
            b"short" => Type::Scalar(Scalar::Short),
            b"long" => Type::Scalar(Scalar::Long),
            b"half" => Type::Scalar(Scalar::Half),
            b"float" => Type::Scalar(Scalar::Float),
            b"double" => Type::Scalar(Scalar::Double),
            _ if self.has_type => before,
            _ => Type::INT,
        };
        self.set(Base::Builtin, ty);
    }
}

/// Whether the name before this token cannot be the one that is being declared.
pub fn continues_type(next: Token) -> bool {
    next.is(b'*') || next.is_word() && !matches!(next.kind, Kind::Word(Word::Attribute | Word::Pragma))
}
