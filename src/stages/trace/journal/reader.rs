//! Reading all of a journal's streams in the order of time, while they may still be growing.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use super::file::Journal;
use super::record::{Fields, Tag};
use super::stream::streams;

pub struct Record<'a> {
    /// Streams are numbered as the reader meets them.
    pub stream: usize,
    pub tag: Tag,
    pub time: u64,
    pub fields: Fields<'a>,
}

struct Cursor {
    stream_place: usize,
    unread: Range<usize>,
    /// What to read after that, last first.
    later: Vec<Range<usize>>,
    time: u64,
}

#[derive(Default)]
pub struct Reader {
    cursors: Vec<Cursor>,
}

impl Reader {
    /// Reads on as far as `until`. With none it reads all, even the spare areas, and the reader is spent.
    ///
    /// A record from before `until` may be completed too late for this turn, but then none that depends on it is early.
    pub fn read<'a>(&mut self, journal: &'a Journal, until: Option<u64>, mut visit: impl FnMut(Record<'a>)) {
        for stream in streams(journal) {
            let known = self.cursors.iter().position(|cursor| cursor.stream_place == stream.place);
            let index = known.unwrap_or_else(|| {
                self.cursors.push(Cursor {
                    stream_place: stream.place,
                    unread: stream.start()..0,
                    later: vec![],
                    time: 0,
                });
                self.cursors.len() - 1
            });
            self.cursors[index].unread.end = stream.end_of_chunks();
            if until.is_none() {
                self.cursors[index].later = stream.spares().into_iter().rev().collect();
            }
        }
        let length = journal.length();
        // Each stream is there under the time of its next record, or an earlier one.
        let mut streams: BinaryHeap<_> = (0..self.cursors.len()).map(|index| Reverse((0, index))).collect();
        while let Some(Reverse((_, stream))) = streams.pop() {
            let others = streams.peek().map_or(u64::MAX, |Reverse((time, _))| *time);
            let cursor = &mut self.cursors[stream];
            while let Some((tag, mut fields, size)) = cursor.peek(journal, length) {
                let time = fields.number().saturating_add(if tag == Tag::Thread { 0 } else { cursor.time });
                if until.is_some_and(|until| time > until) {
                    break;
                }
                if time > others {
                    streams.push(Reverse((time, stream)));
                    break;
                }
                cursor.time = time;
                cursor.unread.start += size;
                match tag {
                    // Only forwards, so that a damaged journal has no circle.
                    Tag::Jump => cursor.unread.start = cursor.unread.start.max(fields.number() as usize),
                    _ => visit(Record { stream, tag, time, fields }),
                }
            }
        }
    }
}

impl Cursor {
    fn peek<'a>(&mut self, journal: &'a Journal, length: usize) -> Option<(Tag, Fields<'a>, usize)> {
        loop {
            let unread = journal.mapping.part(self.unread.start..self.unread.end.min(length));
            // SAFETY: the file has these bytes. Only a spare area is ever written again, and any bytes can be read.
            if let Some(record) = unread.and_then(|bytes| Fields::of_first(unsafe { &*bytes })) {
                return Some(record);
            }
            self.unread = self.later.pop()?;
        }
    }
}
