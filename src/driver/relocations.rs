//! The places where the linker has put symbols' addresses, from ELF's tables and from Android's packed one.

use object::elf::{self, DynamicTag};

use super::elf::Object;

/// The 64-bit targets use relocations with an addend, and the 32-bit ones without.
const WIDE: bool = cfg!(target_pointer_width = "64");
const WORD: usize = size_of::<usize>();
const ENTRY: usize = if WIDE { 3 * WORD } else { 2 * WORD };

/// The tags of a table's address and of its size.
type Tags = [DynamicTag; 2];
const CALLS: Tags = [elf::DT_JMPREL, elf::DT_PLTRELSZ];
const DATA: Tags = if WIDE { [elf::DT_RELA, elf::DT_RELASZ] } else { [elf::DT_REL, elf::DT_RELSZ] };
const PACKED_DATA: Tags = if WIDE {
    [elf::DT_ANDROID_RELA, elf::DT_ANDROID_RELASZ]
} else {
    [elf::DT_ANDROID_REL, elf::DT_ANDROID_RELSZ]
};
/// How many of the first in `DATA` name no symbol.
const RELATIVE_COUNT: DynamicTag = if WIDE { elf::DT_RELACOUNT } else { elf::DT_RELCOUNT };

#[derive(Debug, PartialEq, Eq)]
pub(super) struct Relocation {
    /// From the object's base.
    pub offset: usize,
    pub symbol: usize,
    /// Whether only calls use it, so that the linker may not have filled it yet.
    pub is_call: bool,
}

impl Relocation {
    fn new(offset: usize, info: usize, is_call: bool) -> Option<Self> {
        let symbol = info >> if WIDE { 32 } else { 8 };
        (symbol != 0).then_some(Self { offset, symbol, is_call })
    }
}

pub(super) fn of(object: &Object) -> impl Iterator<Item = Relocation> {
    let table = |[address, size]: Tags| object.table(address)?.get(..object.dynamic(size)?);
    let plain = |tags, skipped, is_call| {
        table(tags).unwrap_or_default().chunks_exact(ENTRY).skip(skipped).filter_map(move |entry| {
            let word = |index: usize| usize::from_ne_bytes(entry.as_chunks().0[index]);
            Relocation::new(word(0), word(1), is_call)
        })
    };
    plain(CALLS, 0, true)
        .chain(plain(DATA, object.dynamic(RELATIVE_COUNT).unwrap_or(0), false))
        .chain(table(PACKED_DATA).and_then(unpack).unwrap_or_default())
}

/// The format is a list of signed LEB128 numbers: a count, a first offset, and groups of relocations. A group's flags
/// say which fields its members share, and those come first.
fn unpack(packed: &[u8]) -> Option<Vec<Relocation>> {
    let mut numbers = packed.strip_prefix(b"APS2")?;
    let mut next = || leb128::read::signed(&mut numbers).ok().map(|number| number as usize);
    let (mut left, mut offset) = (next()?, next()?);
    let mut relocations = Vec::new();
    while left > 0 {
        let (members, flags) = (next()?, next()?);
        let [same_info, same_step, same_addend, has_addend] = [1, 2, 4, 8].map(|flag| flags & flag != 0);
        let step = same_step.then(&mut next).flatten();
        let info = same_info.then(&mut next).flatten();
        if has_addend && same_addend {
            next()?;
        }
        left = left.checked_sub(members)?;
        for _ in 0..members {
            offset = offset.wrapping_add(step.or_else(&mut next)?);
            relocations.extend(Relocation::new(offset, info.or_else(&mut next)?, false));
            if has_addend && !same_addend {
                next()?;
            }
        }
    }
    Some(relocations)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kind_of_group_is_unpacked() {
        let info = |symbol: i64| symbol << if WIDE { 32 } else { 8 } | 1;
        let groups: [&[i64]; 5] = [
            &[7, 0x1000],
            // Two that name no symbol, evenly spaced, each with an addend.
            &[2, 1 | 2 | 8, 8, info(0), 500, -20],
            // Two of one symbol, with one addend.
            &[2, 1 | 4 | 8, info(3), 4, 0x100, 8],
            // Evenly spaced, with no addend.
            &[2, 2, 16, info(4), info(5)],
            // Nothing in common, and a step backwards.
            &[1, 8, -0x800, info(6), 0],
        ];
        let mut packed = b"APS2".to_vec();
        groups.concat().into_iter().for_each(|number| _ = leb128::write::signed(&mut packed, number));
        let found = unpack(&packed).unwrap().into_iter().map(|each| (each.offset, each.symbol));
        assert_eq!(Vec::from_iter(found), [(0x1110, 3), (0x1118, 3), (0x1128, 4), (0x1138, 5), (0x938, 6)]);
        assert_eq!(unpack(&packed[..packed.len() - 1]), None);
    }
}
