//! The journal's file: its header, and the room that streams take from it.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicU64};

use super::clock::SharedClock;
use super::mapping::{Mapping, write_at};
use crate::stages::trace::signature;

/// The most that a journal takes, which is about two million calls.
pub const LIMIT: usize = 64 << 20;
/// Chunks begin on a page, of any size in use on phones.
pub(super) const PAGE: usize = 16 << 10;
pub(super) const LARGEST_CHUNK: usize = 256 << 10;
/// What only new threads may use.
pub(super) const RESERVE: usize = 4 << 20;

const MAGIC: [u8; 8] = *b"clshimJ1";

#[repr(C)]
pub struct Header {
    magic: AtomicU64,
    /// Records are read by the list of entry points, so the reader must have the same one.
    list_hash: AtomicU64,
    clock: SharedClock,
    /// Calls of threads for which there was no room at all.
    pub unrecorded: AtomicU64,
    /// Not zero if a kernel was made when its name could no longer be kept.
    pub has_lost_names: AtomicU32,
    size: AtomicU32,
    pub(super) streams: AtomicU32,
    pub(super) newest_stream: AtomicU32,
}

pub struct Journal {
    file: File,
    pub(super) mapping: Mapping,
}

fn list_hash() -> u64 {
    signature::LIST.bytes().fold(0, |hash: u64, byte| hash.wrapping_mul(31).wrapping_add(byte.into()))
}

impl Journal {
    /// Whether a file is a journal, of this version or another.
    pub fn is_one(file: &File) -> bool {
        let mut magic = [0; 7];
        file.read_exact_at(&mut magic, 0).is_ok() && MAGIC.starts_with(&magic)
    }

    /// Makes an empty journal of a file that no other process has mapped.
    pub fn create(file: File) -> io::Result<Self> {
        file.set_len(0)?;
        let mut page = vec![0; PAGE];
        page[..16].copy_from_slice(&[MAGIC, list_hash().to_le_bytes()].concat());
        write_at(&file, &page, 0)?;
        let journal = Self::open(file)?;
        journal.header().size.store(PAGE as u32, Relaxed);
        journal.header().clock.start();
        Ok(journal)
    }

    pub fn open(file: File) -> io::Result<Self> {
        if file.metadata()?.len() < PAGE as u64 || !Self::is_one(&file) {
            return Err(io::Error::other("it is not a trace's journal"));
        }
        let journal = Self { mapping: Mapping::new(&file, LIMIT)?, file };
        let Header { magic, list_hash: hash, .. } = journal.header();
        if magic.load(Relaxed).to_le_bytes() != MAGIC || hash.load(Relaxed) != list_hash() {
            return Err(io::Error::other("another version of clshim wrote it"));
        }
        Ok(journal)
    }

    #[inline(always)]
    pub fn header(&self) -> &Header {
        // SAFETY: the file has at least a page, and a header is only atomics.
        unsafe { &*self.mapping.part(0..PAGE).unwrap_unchecked().cast() }
    }

    #[inline(always)]
    pub fn now(&self) -> u64 {
        self.header().clock.now()
    }

    /// Adds room at the end, unless the journal would pass `limit` or the disk is full.
    pub(super) fn allocate(&self, bytes: usize, limit: usize) -> Option<Range<usize>> {
        let grown = |size: u32| (size as usize + bytes <= limit).then(|| size + bytes as u32);
        let start = self.header().size.fetch_update(Relaxed, Relaxed, grown).ok()? as usize;
        // A full disk is an error here, and would be a signal at the first store into a hole.
        write_at(&self.file, &vec![0; bytes], start as u64).ok()?;
        self.mapping.prepare(start..start + bytes);
        Some(start..start + bytes)
    }

    /// The file's length: a copy of a journal may have been cut short.
    pub(super) fn length(&self) -> usize {
        self.file.metadata().map_or(0, |file| file.len().min(LIMIT as u64) as usize)
    }
}
