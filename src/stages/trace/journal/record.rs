//! The journal's records. Each is its length and its tag, two bytes each, then its time and its fields.
//!
//! A number is a byte that gives its length, and then that many bytes. A time is the number of nanoseconds since the
//! stream's last record. A text is its length and its bytes.

use crate::api::Entry;

/// No record is longer.
pub const MAX_RECORD: usize = 4096;
/// What a text leaves of its record for the fields after it.
const AFTER_TEXT: usize = 512;
/// Only so many items of a list are kept.
pub const MAX_ITEMS: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tag {
    /// A call begins: its arguments, but for the late ones.
    Begin(Entry),
    /// The thread's latest call returns: its code, its result, its late argument and the number of its command.
    End,
    /// Something about the call in progress: a key and a text.
    Note,
    /// More about a new object: its kind, handle, bytes, bytes in a pixel, and name.
    Object,
    /// A command has ended: its number, queue and status, and when it was queued, started and ended.
    Command,
    /// What follows is this thread's: the stream's calls so far, the two ids, and the two names. Its time is absolute.
    Thread,
    /// The stream goes on at this place in the journal.
    Jump,
    /// clshim begins some work outside any call: its name. It has an `End`.
    Work,
}

const NOT_CALLS: [Tag; 7] =
    [Tag::End, Tag::Note, Tag::Object, Tag::Command, Tag::Thread, Tag::Jump, Tag::Work];

impl Tag {
    #[inline(always)]
    fn number(self) -> u16 {
        (match self {
            Self::Begin(entry) => NOT_CALLS.len() + entry as usize,
            other => NOT_CALLS.iter().position(|&tag| tag == other).unwrap_or_default(),
        }) as u16
    }

    fn numbered(number: usize) -> Option<Self> {
        NOT_CALLS
            .get(number)
            .copied()
            .or_else(|| Entry::ALL.get(number - NOT_CALLS.len()).copied().map(Self::Begin))
    }
}

/// Writes one record. Fields that do not fit are left out.
pub struct Encoder<'a> {
    room: &'a mut [u8; MAX_RECORD],
    length: usize,
}

impl<'a> Encoder<'a> {
    #[inline(always)]
    pub fn new(room: &'a mut [u8; MAX_RECORD], time: u64) -> Self {
        let mut encoder = Self { room, length: 4 };
        encoder.number(time);
        encoder
    }

    #[inline(always)]
    pub fn number(&mut self, number: u64) {
        if self.length <= MAX_RECORD - 9 {
            let bytes = (71 - number.leading_zeros() as usize) / 8;
            self.room[self.length] = bytes as u8;
            self.room[self.length + 1..][..8].copy_from_slice(&number.to_le_bytes());
            self.length += 1 + bytes;
        }
    }

    /// A text that is too long ends in an ellipsis.
    pub fn text(&mut self, text: &[u8]) {
        let kept = &text[..text.len().min((MAX_RECORD - AFTER_TEXT).saturating_sub(self.length))];
        let ending = if kept.len() < text.len() { "…" } else { "" }.as_bytes();
        self.number((kept.len() + ending.len()) as u64);
        for part in [kept, ending] {
            if let Some(place) = self.room.get_mut(self.length..self.length + part.len()) {
                place.copy_from_slice(part);
                self.length += part.len();
            }
        }
    }

    /// Writes a count, which is zero for NULL and otherwise one more than the numbers that `fill` writes.
    #[inline(always)]
    pub fn list(&mut self, fill: impl FnOnce(&mut Self) -> u8) {
        self.number(1);
        let count = self.length - 1;
        self.room[count] = 1 + fill(self);
    }

    /// Returns the record's length.
    #[inline(always)]
    pub fn finish(self, tag: Tag) -> usize {
        self.room[..4].copy_from_slice(&(self.length as u32 | u32::from(tag.number()) << 16).to_le_bytes());
        self.length
    }
}

/// The fields of a record that are still to be read. Any bytes are safe to read.
#[derive(Clone, Copy)]
pub struct Fields<'a>(&'a [u8]);

impl<'a> Fields<'a> {
    /// The first record of some bytes, and its length.
    pub fn of_first(bytes: &'a [u8]) -> Option<(Tag, Self, usize)> {
        let &[a, b, c, d] = bytes.first_chunk()?;
        let length = u16::from_le_bytes([a, b]).into();
        Some((Tag::numbered(u16::from_le_bytes([c, d]).into())?, Self(bytes.get(4..length)?), length))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    fn take(&mut self, count: usize) -> &'a [u8] {
        let (taken, rest) = self.0.split_at(count.min(self.0.len()));
        self.0 = rest;
        taken
    }

    /// Zero after the last field.
    pub fn number(&mut self) -> u64 {
        let length = self.take(1).first().map_or(0, |&length| length.into());
        self.take(length).iter().rev().fold(0, |number, &byte| number << 8 | u64::from(byte))
    }

    pub fn text(&mut self) -> std::borrow::Cow<'a, str> {
        let length = self.number() as usize;
        String::from_utf8_lossy(self.take(length))
    }

    /// `None` for NULL.
    pub fn list(&mut self) -> Option<Vec<u64>> {
        let count = self.number().checked_sub(1)?.min(MAX_ITEMS as u64);
        Some((0..count).map(|_| self.number()).collect())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn fields_come_back(shifted in prop::collection::vec((any::<u64>(), 0..64), 0..16), length in 0..6000usize) {
            let numbers: Vec<_> = shifted.iter().map(|(number, shift)| number >> shift).collect();
            let mut room = [0xAA; MAX_RECORD];
            let mut encoder = Encoder::new(&mut room, 5);
            encoder.text("x".repeat(length).as_bytes());
            encoder.list(|encoder| numbers.iter().map(|&number| encoder.number(number)).count() as u8);
            let written = encoder.finish(Tag::Begin(Entry::clFlush));

            let (tag, mut fields, read) = Fields::of_first(&room).unwrap();
            assert_eq!((tag, read, fields.number()), (Tag::Begin(Entry::clFlush), written, 5));
            let text = fields.text();
            assert!(text == "x".repeat(length) || length > 3500 && text.ends_with("x…"));
            assert_eq!(fields.list(), Some(numbers));
            assert!(fields.is_empty());
        }
    }
}
