//! The words before a declarator, and telling a type from an expression.

use super::types::Qualified;
use super::{Binding, Kind, NONE, Parsed, Parser, Role, Slot, Space, Spelling, Token, Type, Value, Word};

#[derive(Clone, Copy)]
pub struct Specifiers {
    pub base: Qualified,
    pub is_typedef: bool,
    pub is_static: bool,
    pub is_extern: bool,
    pub is_kernel: bool,
    /// `__auto_type`.
    pub is_deduced: bool,
    /// They have a body in braces, so they cannot be repeated.
    pub has_body: bool,
    has_type: bool,
}

impl Parser<'_> {
    pub(super) fn specifiers(&mut self) -> Parsed<Specifiers> {
        self.enter()?;
        let mut found = Specifiers {
            base: Qualified::plain(Type::Unknown, self.at),
            is_typedef: false,
            is_static: false,
            is_extern: false,
            is_kernel: false,
            is_deduced: false,
            has_body: false,
            has_type: false,
        };
        while self.qualifier(&mut found.base)? || self.specifier(&mut found)? {}
        if !found.has_type && !found.base.is_opaque {
            return Err(self.not_understood());
        }
        self.leave(found)
    }

    /// Takes one word of those that may also follow a `*`.
    pub(super) fn qualifier(&mut self, qualified: &mut Qualified) -> Parsed<bool> {
        match self.peek().kind {
            Kind::Word(Word::Space(space)) => {
                let slot = self.add_slot(Slot::new(space, Role::Free, Spelling::Keyword(self.at)))?;
                self.qualify(qualified, slot);
            }
            Kind::Word(Word::Const) => qualified.is_const = true,
            Kind::Word(Word::Qualifier) => {}
            Kind::Word(Word::Attribute) => {
                self.attributes.address_space = false;
                self.skip_attributes()?;
                qualified.is_opaque |= self.attributes.address_space;
                return Ok(true);
            }
            _ => return Ok(false),
        }
        if qualified.is_const && qualified.space != NONE {
            let slot = self.slot_mut(qualified.space);
            slot.is_const |= slot.token() >= qualified.anchor;
        }
        self.at += 1;
        Ok(true)
    }

    fn qualify(&mut self, qualified: &mut Qualified, slot: u32) {
        let was_qualified = qualified.space != NONE;
        self.pin_place(*qualified);
        qualified.space = slot;
        if was_qualified {
            self.pin_place(*qualified);
        }
    }

    fn specifier(&mut self, found: &mut Specifiers) -> Parsed<bool> {
        let Kind::Word(word) = self.peek().kind else { return Ok(false) };
        match word {
            Word::Typedef => found.is_typedef = true,
            Word::Static => found.is_static = true,
            Word::Extern => found.is_extern = true,
            Word::Kernel => found.is_kernel = true,
            Word::Scalar => (found.base.ty, found.has_type) = (Type::Scalar, true),
            Word::AutoType => (found.is_deduced, found.has_type) = (true, true),
            Word::Name | Word::BuiltinType => return self.named_specifier(found),
            Word::Struct | Word::Union | Word::Enum => {
                (found.base.ty, found.has_type) = (self.tagged_type(word)?, true);
                found.has_body |= self.token(self.at - 1).is(b'}');
                return Ok(true);
            }
            Word::Typeof => return self.type_of(found).map(|()| true),
            _ => return Ok(false),
        }
        self.at += 1;
        Ok(true)
    }

    fn named_specifier(&mut self, found: &mut Specifiers) -> Parsed<bool> {
        let (name, next) = (self.peek(), self.token(self.at + 1));
        match self.binding(name.sym) {
            Binding::Alias(index) if !found.has_type => {
                let (alias, unit) =
                    (self.aliases[index as usize].qualified, self.aliases[index as usize].unit);
                let shift = self.use_type(unit, self.at)?;
                (found.base.ty, found.has_type) = (self.shifted(alias.ty, &shift)?, true);
                found.base.is_const |= alias.is_const;
                found.base.is_opaque |= alias.is_opaque;
                if alias.space != NONE {
                    self.qualify(&mut found.base, shift.slot(alias.space));
                }
            }
            Binding::None if !found.has_type && name.kind == Kind::Word(Word::BuiltinType) => {
                (found.base.ty, found.has_type) = (Type::Scalar, true);
            }
            // A type or a macro from a header that we cannot see.
            Binding::None if !found.has_type && !found.base.is_opaque || continues_type(next) => {
                found.base.is_opaque = true;
            }
            _ => return Ok(false),
        }
        self.at += 1;
        Ok(true)
    }

    fn type_of(&mut self, found: &mut Specifiers) -> Parsed<()> {
        self.at += 1;
        self.expect(b'(')?;
        let Value { ty, place } = if self.starts_type(self.at) {
            self.type_name().map(|named| Value { ty: named.ty, place: named.space })?
        } else {
            self.expression()?
        };
        (found.base.ty, found.has_type) = (if ty == Type::Null { Type::Scalar } else { ty }, true);
        found.base.is_opaque |= ty == Type::Unknown;
        if place != NONE && place != Space::Private as u32 {
            self.qualify(&mut found.base, place);
        }
        self.expect(b')')
    }

    pub(super) fn skip_attributes(&mut self) -> Parsed<()> {
        while self.peek().kind == Kind::Word(Word::Attribute) {
            let start = self.at as usize;
            self.skip_word_and_operands()?;
            for token in &self.tokens[start..self.at as usize] {
                let text = self.symbols.text(token.sym);
                let text = text.strip_suffix(b"__").unwrap_or(text);
                self.attributes.overloadable |= text.ends_with(b"overloadable");
                self.attributes.inlining |= text.ends_with(b"inline");
                self.attributes.address_space |=
                    text.ends_with(b"address_space") || text.starts_with(b"opencl_");
            }
        }
        Ok(())
    }

    /// Whether a declaration or a type name starts at a token.
    pub(super) fn starts_type(&self, index: u32) -> bool {
        let token = self.token(index);
        let Kind::Word(word) = token.kind else { return false };
        match (word, self.binding(token.sym)) {
            (Word::Name, Binding::None) => self.looks_like_type(index),
            (Word::BuiltinType, Binding::None) => true,
            (Word::Name | Word::BuiltinType, binding) => matches!(binding, Binding::Alias(_)),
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
        let [before, next, second, third] = [index.saturating_sub(1), index + 1, index + 2, index + 3];
        match (self.token(next).kind, self.token(second).kind) {
            (Kind::Word(_), _) | (Kind::Punct(b'*'), Kind::Punct(b')')) => true,
            (Kind::Punct(b'*'), Kind::Punct(b'*') | Kind::Word(_)) => {
                matches!(self.token(before).kind, Kind::Punct(b';' | b'{' | b'}'))
                    || self.token(third).is(b'=')
            }
            (Kind::Punct(b')'), Kind::Word(_) | Kind::Number | Kind::Punct(b'(' | b'{' | b'~' | b'!')) => {
                true
            }
            _ => false,
        }
    }
}

/// Whether the name before this token cannot be the one that is being declared.
pub fn continues_type(next: Token) -> bool {
    next.is(b'*') || next.is_word() && !matches!(next.kind, Kind::Word(Word::Attribute | Word::Pragma))
}
