//! Structs, unions and enums.

use std::ops::Range;

use super::types::Shift;
use super::{Binding, Context, NONE, Parsed, Parser, Sym, Type, Value, Word};

#[derive(Default)]
pub struct Record {
    pub tag: u32,
    pub members: Vec<Type>,
    pub is_union: bool,
    /// `None` if all uses share its slots.
    pub unit: Option<u32>,
    /// Every name that it gives access to, those in anonymous members too.
    names: Vec<Sym>,
    slots: Range<u32>,
    is_started: bool,
    is_complete: bool,
    /// It was named before its definition ended, when there were no slots to copy.
    is_used_early: bool,
    holds_pointers: bool,
    is_pinned: bool,
}

impl Record {
    pub fn can_be_cloned(&self, declaration_slots: &Range<u32>) -> bool {
        !self.is_used_early && self.slots == *declaration_slots
    }
}

impl Parser<'_> {
    pub(super) fn tagged_type(&mut self, keyword: Word) -> Parsed<Type> {
        self.at += 1;
        self.skip_attributes()?;
        let tag = if self.peek().is(b'{') { NONE } else { self.expect_name()? };
        let has_body = self.eat(b'{');
        self.definitions += u32::from(has_body && (tag != NONE || keyword == Word::Enum));
        if keyword == Word::Enum {
            return if has_body { self.enumerators() } else { Ok(Type::Scalar) };
        }
        let id = self.find_record(tag, has_body);
        let record = &mut self.records[id as usize];
        if has_body {
            (record.tag, record.is_union, record.is_started) = (tag, keyword == Word::Union, true);
            return self.record_body(id);
        }
        if !record.is_complete {
            record.is_used_early = true;
            return Ok(Type::Record { id, first: NONE });
        }
        let (unit, first) = (record.unit, record.slots.start);
        Ok(Type::Record { id, first: self.use_type(unit, tag)?.slot(first) })
    }

    fn find_record(&mut self, tag: u32, has_body: bool) -> u32 {
        match self.tag(self.token(tag).sym) {
            Binding::Tag(id) if !has_body || !self.records[id as usize].is_started => id,
            _ => {
                let id = self.records.len() as u32;
                self.records.push(Record::default());
                self.bind(tag, Binding::Tag(id));
                id
            }
        }
    }

    fn record_body(&mut self, id: u32) -> Parsed<Type> {
        let first = self.mark().slots;
        while !self.eat(b'}') {
            if !self.eat(b';') {
                self.declaration(Context::Member(id))?;
            }
        }
        let end = self.mark().slots;
        let record = &mut self.records[id as usize];
        (record.slots, record.is_complete) = (first..end, true);
        let ty = Type::Record { id, first };
        // The members of a union can be read as each other with no complaint from the compiler.
        if std::mem::take(&mut record.is_pinned) || record.is_union {
            self.pin(ty)?;
        }
        Ok(ty)
    }

    fn enumerators(&mut self) -> Parsed<Type> {
        while !self.eat(b'}') {
            let name = self.expect_name()?;
            self.skip_attributes()?;
            if self.eat(b'=') {
                self.assignment()?;
            }
            self.bind(name, Binding::Value(Value::SCALAR));
            self.eat(b',');
        }
        Ok(Type::Scalar)
    }

    pub(super) fn add_member(&mut self, id: u32, name: u32, ty: Type) -> Parsed<()> {
        let holds_pointers = self.holds_pointers(ty);
        let record = &mut self.records[id as usize];
        let position = record.members.len() as u32;
        record.members.push(ty);
        record.holds_pointers |= holds_pointers;
        if name != NONE {
            self.name_member(id, self.token(name).sym, position, ty);
        } else if let Type::Record { id: inner, .. } = ty {
            let names = self.records[inner as usize].names.clone();
            self.spend(names.len())?;
            for name in names {
                self.name_member(id, name, NONE, self.members[&(inner, name)].1);
            }
        }
        Ok(())
    }

    fn name_member(&mut self, id: u32, name: Sym, position: u32, ty: Type) {
        self.records[id as usize].names.push(name);
        self.members.insert((id, name), (position, ty));
    }

    pub(super) fn holds_pointers(&self, ty: Type) -> bool {
        match self.types.without_arrays(ty) {
            Type::Record { id, .. } => self.records[id as usize].holds_pointers,
            other => matches!(other, Type::Pointer { .. }),
        }
    }

    /// A member's position, which is `NONE` inside an anonymous member, and its type.
    pub(super) fn member(&mut self, of: Type, name: Sym) -> Parsed<(u32, Type)> {
        match of {
            Type::Record { id, first } if let Some(&(position, ty)) = self.members.get(&(id, name)) => {
                Ok((position, self.member_type(id, first, ty)?))
            }
            Type::Scalar => Ok((NONE, Type::Scalar)),
            _ => Ok((NONE, Type::Unknown)),
        }
    }

    pub(super) fn member_type(&mut self, id: u32, first: u32, declared: Type) -> Parsed<Type> {
        let (originals, first_copy) =
            (self.records[id as usize].slots.clone(), self.record_slots(id, first).start);
        if originals.start == first_copy {
            Ok(declared)
        } else {
            self.shifted(declared, &Shift { originals, first_copy })
        }
    }

    pub(super) fn record_slots(&self, id: u32, first: u32) -> Range<u32> {
        let slots = self.records[id as usize].slots.clone();
        if first == NONE { slots } else { first..first + slots.len() as u32 }
    }

    pub(super) fn members_to_pin(&mut self, id: u32, first: u32, waiting: &mut Vec<Type>) -> Parsed<()> {
        let slots = self.record_slots(id, first);
        let record = &mut self.records[id as usize];
        let is_original = slots.is_empty() || slots == record.slots;
        if is_original && std::mem::replace(&mut record.is_pinned, true) || !record.holds_pointers {
            return Ok(());
        }
        for member in record.members.clone() {
            self.spend(1)?;
            waiting.push(self.member_type(id, first, member)?);
        }
        Ok(())
    }
}
