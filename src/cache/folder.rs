//! The cache's folder: whether it can be trusted, what is in it, and how large it may grow.

use std::cmp::Reverse;
use std::fs::{self, DirBuilder};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::SystemTime;

use super::deaths::Risk;
use super::files::{is_private, user};
use super::key::Digest;

pub const SIZE_LIMIT: u64 = 256 << 20;
pub(super) const ENTRY_LIMIT: u64 = SIZE_LIMIT / 4;
/// A small file counts as this much, which keeps the folder to 8192 files and so quick to list.
const LEAST_WEIGHT: u64 = 32 << 10;
/// The folder is listed at a process's first save, and again whenever the process has added this much.
const SHARE: u64 = SIZE_LIMIT / 16;

/// The endings of our files' names. The folder may hold other files, which we never touch.
pub(super) const ENTRY: &str = "clbin";
pub(super) const UNFINISHED: &str = "clpart";
const DEATHS: &str = "cltry";
const MARK: &str = "clmark";

/// How many hexadecimal digits name a file, now and in the first format, whose entries hold their keys as text.
const DIGITS: usize = 64;
const OLD_DIGITS: usize = 32;

pub struct Folder {
    path: PathBuf,
    added: AtomicU64,
}

/// One of our files.
pub struct Stored {
    pub path: PathBuf,
    pub last_used: SystemTime,
    /// On disk.
    pub size: u64,
}

impl Stored {
    pub fn is_entry(&self) -> bool {
        self.path.extension() == Some(ENTRY.as_ref())
    }
}

impl Folder {
    /// For looking into, whether or not it exists or can be trusted.
    pub fn at(path: PathBuf) -> Self {
        Self { path, added: AtomicU64::new(SHARE) }
    }

    /// The folder, made if need be; `None` if it cannot be made or trusted.
    pub fn prepare(path: PathBuf, is_users_choice: bool) -> Option<Self> {
        let nearest = path.ancestors().find_map(|ancestor| fs::metadata(ancestor).ok())?;
        // Root with another user's HOME would leave a folder there that its owner could not use.
        if user() == 0 && nearest.uid() != 0 && !is_users_choice {
            log::info!("cache: {path:?} is another user's, so it is not used");
            return None;
        }
        match DirBuilder::new().recursive(true).mode(0o700).create(&path).and_then(|()| fs::metadata(&path)) {
            Ok(metadata) if is_private(&metadata) => return Some(Self::at(path)),
            Ok(_) => log::warn!("cache: others can write to {path:?}, so it is not used"),
            Err(error) if is_users_choice => log::warn!("cache: {path:?} cannot be made: {error}"),
            Err(error) => log::info!("cache: {path:?}: {error}"),
        }
        None
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The count of deaths in the work that `name` stands for, which is given up after `limit` in a row.
    pub fn risk(&self, name: Digest, limit: u64) -> Risk {
        Risk { path: self.path.join(format!("{name}.{DEATHS}")), limit }
    }

    /// Leaves a mark for later starts.
    pub fn mark(&self, name: Digest) -> io::Result<()> {
        let path = self.path.join(format!("{name}.{MARK}"));
        super::files::open(&path, fs::File::options().write(true).create(true).truncate(true)).map(drop)
    }

    /// A mark that is found counts as used, so that it outlasts the entries that it is about.
    pub fn has_mark(&self, name: Digest) -> bool {
        let is_there = self.path.join(format!("{name}.{MARK}")).exists();
        if is_there {
            _ = self.mark(name);
        }
        is_there
    }

    /// Our files, the most recently used first. Any of the first format are removed on the way.
    pub fn list(&self) -> io::Result<Vec<Stored>> {
        let ours = |found: io::Result<fs::DirEntry>| {
            let found = found.ok()?;
            let name = found.file_name();
            let (hash, ending) = name.to_str()?.split_once('.')?;
            if !(hash.bytes().all(|byte| byte.is_ascii_hexdigit())
                && [ENTRY, UNFINISHED, DEATHS, MARK].contains(&ending))
            {
                return None;
            }
            if hash.len() == OLD_DIGITS {
                _ = fs::remove_file(found.path());
            }
            let metadata = (hash.len() == DIGITS).then(|| found.metadata().ok())??;
            let size = metadata.len().max(metadata.blocks() * 512);
            Some(Stored { path: found.path(), size, last_used: metadata.modified().ok()? })
        };
        let mut all: Vec<_> = fs::read_dir(&self.path)?.filter_map(ours).collect();
        tiny_sort::stable::sort_by_key(&mut all, |stored| Reverse(stored.last_used));
        Ok(all)
    }

    /// Keeps to the limit, after a file of this size has been written.
    pub(super) fn note_growth(&self, size: u64) {
        let weight = |size: u64| size.max(LEAST_WEIGHT);
        if self.added.fetch_add(weight(size), Ordering::Relaxed) + weight(size) < SHARE {
            return;
        }
        self.added.store(0, Ordering::Relaxed);
        let mut total = 0;
        for stored in self.list().unwrap_or_default() {
            total += weight(stored.size);
            if total > SIZE_LIMIT - SHARE {
                _ = fs::remove_file(stored.path);
            }
        }
    }
}
