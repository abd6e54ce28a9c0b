//! One thread's records.
//!
//! A stream begins with its state and two spare areas, and goes on in chunks. Once the journal has no room for another
//! chunk, the spare areas are written in turn, so that a trace always has the last calls before a crash.

use std::ops::{Deref, Range};
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU32, AtomicU64};

use super::file::{Journal, LARGEST_CHUNK, LIMIT, PAGE, RESERVE};
use super::record::{Encoder, MAX_RECORD, Tag};

const STATE: usize = 64;
const SPARE: usize = 12 << 10;
const FIRST_CHUNK: usize = STATE + 2 * SPARE;
const FIRST_ALLOCATION: usize = 2 * PAGE;

/// Places are offsets in the journal.
#[repr(C)]
pub struct State {
    time: AtomicU64,
    calls: AtomicU64,
    /// Where the next record goes. All before it is complete.
    end: AtomicU32,
    /// The last place at which a record may begin.
    limit: AtomicU32,
    /// Where the chunks end, once the spare areas are in use; and where the other spare area ends.
    end_of_chunks: AtomicU32,
    end_of_other: AtomicU32,
    chunk_size: AtomicU32,
    is_taken: AtomicU32,
    number: AtomicU32,
    older: AtomicU32,
}

#[derive(Clone, Copy)]
pub struct Stream<'a> {
    state: &'a State,
    pub place: usize,
}

impl Deref for Stream<'_> {
    type Target = State;

    fn deref(&self) -> &State {
        self.state
    }
}

impl<'a> Stream<'a> {
    /// `length` is the file's.
    fn at(journal: &'a Journal, place: usize, length: usize) -> Option<Self> {
        const { assert!(size_of::<State>() <= STATE) };
        let is_sound =
            place > 0 && place.is_multiple_of(PAGE) && length.saturating_sub(place) >= FIRST_ALLOCATION;
        let state = journal.mapping.part(place..place.saturating_add(STATE)).filter(|_| is_sound)?;
        // SAFETY: the file has these bytes, they are aligned, and a state is only atomics.
        Some(Self { state: unsafe { &*state.cast() }, place })
    }

    pub fn start(&self) -> usize {
        self.place + FIRST_CHUNK
    }

    pub fn end_of_chunks(&self) -> usize {
        let end = self.end.load(Acquire) as usize;
        if end >= self.start() { end } else { self.end_of_chunks.load(Relaxed) as usize }
    }

    /// The spare area that has this place in it, as far as that place.
    fn spare_until(&self, end: usize) -> Option<Range<usize>> {
        let starts = [self.place + STATE + SPARE, self.place + STATE];
        starts.into_iter().find(|&start| (start..start + SPARE).contains(&end)).map(|start| start..end)
    }

    /// What the spare areas have, oldest first.
    pub fn spares(&self) -> Vec<Range<usize>> {
        let ends = [&self.end_of_other, &self.end].map(|end| end.load(Acquire) as usize);
        let mut spares: Vec<_> = ends.into_iter().filter_map(|end| self.spare_until(end)).collect();
        spares.dedup();
        spares
    }
}

/// Every stream, newest first.
pub fn streams(journal: &Journal) -> impl Iterator<Item = Stream<'_>> {
    let newest = journal.header().newest_stream.load(Acquire);
    let length = journal.length();
    let at = move |place: u32| Stream::at(journal, place as usize, length);
    std::iter::successors(at(newest), move |stream| at(stream.older.load(Relaxed))).take(LIMIT / PAGE)
}

/// Whether some thread has begun to keep only its latest calls.
pub fn is_full(journal: &Journal) -> bool {
    streams(journal).any(|stream| !stream.spares().is_empty())
}

/// The right to write a stream. Another thread may take the stream once this is dropped.
pub struct Writer {
    journal: &'static Journal,
    stream: Stream<'static>,
    /// Of the process and the thread.
    pub ids: [u32; 2],
    names: [Vec<u8>; 2],
}

impl Writer {
    pub fn for_this_thread(journal: &'static Journal) -> Option<Self> {
        let is_free = |stream: &Stream| stream.is_taken.swap(1, Acquire) == 0;
        let stream = streams(journal).find(is_free).or_else(|| Self::new_stream(journal))?;
        let name = |path, end| {
            let text = std::fs::read(path).unwrap_or_default();
            text.into_iter().take_while(|&byte| byte != end).take(200).collect()
        };
        // SAFETY: the call takes no pointer.
        let thread = unsafe { libc::syscall(libc::SYS_gettid) } as u32;
        let names = [name("/proc/self/cmdline", 0), name("/proc/thread-self/comm", b'\n')];
        let writer = Self { journal, stream, ids: [std::process::id(), thread], names };
        writer.make_room();
        writer.introduce();
        Some(writer)
    }

    fn new_stream(journal: &'static Journal) -> Option<Stream<'static>> {
        let room = journal.allocate(FIRST_ALLOCATION, LIMIT)?;
        let (stream, header) = (Stream::at(journal, room.start, room.end)?, journal.header());
        stream.is_taken.store(1, Relaxed);
        stream.number.store(header.streams.fetch_add(1, Relaxed), Relaxed);
        stream.chunk_size.store(PAGE as u32, Relaxed);
        stream.end.store(stream.start() as u32, Relaxed);
        stream.limit.store(last_place(room.end), Relaxed);
        _ = header.newest_stream.fetch_update(AcqRel, Acquire, |older| {
            stream.older.store(older, Relaxed);
            Some(room.start as u32)
        });
        Some(stream)
    }

    /// Streams are numbered from zero.
    pub fn number(&self) -> usize {
        self.stream.number.load(Relaxed) as usize
    }

    #[inline(always)]
    pub fn now(&self) -> u64 {
        self.journal.now()
    }

    /// Adds the record that begins a call, whose time leaves out any wait for room.
    #[inline(always)]
    pub fn begin(&self, tag: Tag, fill: impl FnOnce(&mut Encoder)) {
        self.make_room();
        self.stream.calls.store(self.stream.calls.load(Relaxed) + 1, Relaxed);
        self.append(tag, self.advance_to(self.now()), fill);
    }

    /// Adds any other record. One with a time of zero has that of the record before it.
    #[inline(always)]
    pub fn write(&self, tag: Tag, time: u64, fill: impl FnOnce(&mut Encoder)) {
        self.make_room();
        self.append(tag, self.advance_to(time), fill);
    }

    /// Tells the reader not to trust kernels' names after a gap, if this record may be lost in one.
    pub fn names_a_kernel(&self) {
        if !self.stream.spares().is_empty() {
            self.journal.header().has_lost_names.store(1, Relaxed);
        }
    }

    #[inline(always)]
    fn advance_to(&self, time: u64) -> u64 {
        let last = self.stream.time.load(Relaxed);
        self.stream.time.store(last.max(time), Relaxed);
        time.saturating_sub(last)
    }

    #[inline(always)]
    fn append(&self, tag: Tag, time: u64, fill: impl FnOnce(&mut Encoder)) {
        let end = self.stream.end.load(Relaxed) as usize;
        if let Some(room) = self.journal.mapping.part(end..end + MAX_RECORD) {
            // SAFETY: the limit keeps this inside the stream's own room, which no one reads past `end`.
            let mut encoder = Encoder::new(unsafe { &mut *room.cast() }, time);
            fill(&mut encoder);
            self.stream.end.store((end + encoder.finish(tag)) as u32, Release);
        }
    }

    fn introduce(&self) {
        let time = self.now();
        self.stream.time.store(time, Relaxed);
        self.append(Tag::Thread, time, |fields| {
            fields.number(self.stream.calls.load(Relaxed));
            self.ids.iter().for_each(|&id| fields.number(id.into()));
            self.names.iter().for_each(|name| fields.text(name));
        });
    }

    #[inline(always)]
    fn make_room(&self) {
        if self.stream.end.load(Relaxed) > self.stream.limit.load(Relaxed) {
            self.move_on();
        }
    }

    #[cold]
    fn move_on(&self) {
        let stream = self.stream;
        let end = stream.end.load(Relaxed);
        let first_spare = stream.place + STATE;
        let spare = stream.spare_until(end as usize);
        if spare.is_none() {
            let size = stream.chunk_size.load(Relaxed) as usize;
            if let Some(chunk) = self.journal.allocate(size, LIMIT - RESERVE) {
                stream.chunk_size.store((2 * size).min(LARGEST_CHUNK) as u32, Relaxed);
                self.append(Tag::Jump, 0, |fields| fields.number(chunk.start as u64));
                stream.limit.store(last_place(chunk.end), Relaxed);
                return stream.end.store(chunk.start as u32, Release);
            }
        }
        if spare.is_some() { &stream.end_of_other } else { &stream.end_of_chunks }.store(end, Release);
        let next =
            first_spare + if spare.is_some_and(|spare| spare.start == first_spare) { SPARE } else { 0 };
        stream.limit.store(last_place(next + SPARE), Relaxed);
        stream.end.store(next as u32, Release);
        self.introduce();
    }
}

/// Leaves room for a record and then a jump.
fn last_place(end_of_room: usize) -> u32 {
    (end_of_room - MAX_RECORD - 32) as u32
}

impl Drop for Writer {
    fn drop(&mut self) {
        self.stream.is_taken.store(0, Release);
    }
}
