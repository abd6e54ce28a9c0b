//! Sizes, alignments and offsets, as OpenCL C 3.0 gives them in sections 6.3.5 and 6.13.

use super::Tree;
use super::nodes::{Alignment, Attributes, Context, DeclaratorId, Layout};
use super::types::{RecordId, Type};

impl Tree<'_> {
    /// `None` where it depends on the device or the compiler, as that of a pointer does.
    pub fn layout(&self, mut ty: Type) -> Option<Layout> {
        let mut count = 1u32;
        while let Type::Array { of, length } = ty {
            (count, ty) = (count.checked_mul(length).filter(|&count| count > 0)?, self[of]);
        }
        let one = match ty {
            Type::Record(record) => self[record].layout?,
            _ => {
                let (element, width) = ty.as_number()?;
                let size = element.size()? * u32::from(width).next_power_of_two();
                Layout { size, alignment: size }
            }
        };
        Some(Layout { size: one.size.checked_mul(count)?, ..one })
    }

    /// Where a member lies in a record, also if it belongs to an anonymous member of it.
    pub fn offset(&self, record: RecordId, mut member: DeclaratorId) -> Option<u32> {
        self[record].layout?;
        let mut offset = 0;
        loop {
            offset += self.offsets.get(&member)?;
            let Context::Member(owner) = self[self[member].declaration].context else { return None };
            if owner == record {
                return Some(offset);
            }
            member = *self.anonymous.get(&owner)?;
        }
    }

    pub(super) fn lay_out(&mut self, record: RecordId, attributes: Attributes) -> Option<Layout> {
        let mut whole = Layout { size: 0, alignment: at_least(1, attributes.alignment)? };
        for position in 0..self[record].members.len() {
            let id = self[record].members[position];
            let (own, layout) = (self[id].attributes, self.layout(self[id].ty)?);
            let natural = if attributes.is_packed || own.is_packed { 1 } else { layout.alignment };
            let alignment = at_least(natural, own.alignment)?;
            let offset =
                if self[record].is_union { 0 } else { whole.size.checked_next_multiple_of(alignment)? };
            self.offsets.insert(id, offset);
            whole.size = whole.size.max(offset.checked_add(layout.size)?);
            whole.alignment = whole.alignment.max(alignment);
        }
        Some(Layout { size: whole.size.checked_next_multiple_of(whole.alignment)?, ..whole })
    }
}

fn at_least(natural: u32, asked: Alignment) -> Option<u32> {
    match asked {
        Alignment::Natural => Some(natural),
        Alignment::AtLeast(bytes) => Some(natural.max(bytes.into())),
        Alignment::Unknown => None,
    }
}
