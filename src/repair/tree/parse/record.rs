//! Structs, unions and enums.

use super::{Parsed, Parser};
use crate::repair::token::Word;
use crate::repair::tree::{Attributes, Base, Context, DeclaratorId, Meaning, Record, RecordId, Type};

impl Parser<'_> {
    pub(super) fn tagged_type(&mut self, keyword: Word) -> Parsed<(Base, Type)> {
        self.at += 1;
        let mut attributes = Attributes::default();
        self.attributes(&mut attributes)?;
        let tag = if self.peek().is(b'{') { None } else { Some(self.expect_name()?) };
        let has_body = self.eat(b'{');
        if keyword == Word::Enum {
            if has_body {
                self.enumerators()?;
            }
            return Ok((Base::Enum { has_body }, Type::Enum));
        }
        let record = self.find_record(tag, has_body, keyword == Word::Union);
        if has_body {
            self.record_body(record, attributes)?;
        }
        Ok((Base::Record { record, tag, has_body }, Type::Record(record)))
    }

    fn find_record(&mut self, tag: Option<u32>, has_body: bool, is_union: bool) -> RecordId {
        match tag.and_then(|tag| self.tag(self.tree.token(tag).sym)) {
            Some(Meaning::Tag(id)) if !has_body || !self.is_started[id.index()] => id,
            _ => {
                let id = RecordId(self.is_started.len() as u32);
                self.tree.nodes.records.push(Record { is_union, tag, ..Record::default() });
                self.is_started.push(false);
                self.bind(tag, Meaning::Tag(id));
                id
            }
        }
    }

    fn record_body(&mut self, id: RecordId, mut attributes: Attributes) -> Parsed<()> {
        self.is_started[id.index()] = true;
        self.defined_records.push(id);
        while !self.eat(b'}') {
            if !self.eat(b';') {
                let declaration = self.declaration(Context::Member(id))?;
                self.tree.nodes.records[id.index()].declarations.push(declaration);
            }
        }
        self.attributes(&mut attributes)?;
        let layout = self.tree.lay_out(id, attributes).filter(|_| !self.may_pack);
        let record = &mut self.tree.nodes.records[id.index()];
        (record.layout, record.is_complete) = (layout, true);
        Ok(())
    }

    fn enumerators(&mut self) -> Parsed<()> {
        let mut next = Some(0);
        while !self.eat(b'}') {
            let name = self.expect_name()?;
            self.skip_attributes()?;
            if self.eat(b'=') {
                let value = self.assignment()?;
                next = self.tree.constant(value).and_then(|value| i32::try_from(value).ok());
            }
            self.bind(Some(name), Meaning::Enumerator(next));
            next = next.and_then(|value| value.checked_add(1));
            self.eat(b',');
        }
        Ok(())
    }

    pub(super) fn add_member(&mut self, record: RecordId, member: DeclaratorId) -> Parsed<()> {
        self.tree.nodes.records[record.index()].holds_pointers |=
            self.tree.holds_pointers(self.tree[member].ty);
        self.tree.nodes.records[record.index()].members.push(member);
        let mut reached = vec![member];
        while let Some(member) = reached.pop() {
            self.spend(1)?;
            match (self.tree[member].name, self.tree[member].ty) {
                (Some(name), _) => {
                    self.tree.members.insert((record, self.tree.token(name).sym), member);
                }
                (None, Type::Record(inner)) => {
                    self.tree.anonymous.insert(inner, member);
                    reached.extend(&self.tree[inner].members);
                }
                (None, _) => {}
            }
        }
        Ok(())
    }
}
