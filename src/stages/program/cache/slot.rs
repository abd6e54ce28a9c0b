//! An entry's file, which many processes share.
//!
//! The entry is written once, under another name, and renamed. Only the few bytes before it change in place: they
//! say how it has fared, and are written by whoever has the file's lock. A lock ends with its process, so a file
//! that says "in use" and is not locked was in use when a process died.

use std::fmt;
use std::fs::{self, File, OpenOptions};
use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::AsRawFd;
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::time::Duration;

use twox_hash::XxHash3_128;

use super::entry::Entry;
use super::{folder, identity};

/// The last byte is the version of the format.
const MAGIC: [u8; 8] = *b"clshim\0\x01";
const HEADER: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing {
    /// There is no entry yet, and this many processes have set out to fetch one.
    Fetching(u32),
    Untried,
    /// Its first load took this long, which is too near the time of the build.
    Slow(Duration),
    /// So did its second. The next start builds from source to compare, as the driver may have a cache too.
    Doubtful(Duration),
    Proven,
    Loading,
    Retired,
}

impl Standing {
    pub fn after_load(self, load_time: Duration, build_time: Duration) -> Self {
        match self {
            _ if load_time * 10 < build_time => Self::Proven,
            Self::Slow(first) | Self::Doubtful(first) => Self::Doubtful(first.min(load_time)),
            Self::Proven => self,
            _ => Self::Slow(load_time),
        }
    }

    fn header(self) -> Vec<u8> {
        let micros = |time: Duration| u32::try_from(time.as_micros()).unwrap_or(u32::MAX);
        let (tag, number) = match self {
            Self::Fetching(attempts) => (b"ftch", attempts),
            Self::Untried => (b"new ", 0),
            Self::Slow(time) => (b"slow", micros(time)),
            Self::Doubtful(time) => (b"dbtf", micros(time)),
            Self::Proven => (b"good", 0),
            Self::Loading => (b"load", 0),
            Self::Retired => (b"rtrd", 0),
        };
        [&MAGIC[..], tag, &number.to_le_bytes()].concat()
    }

    fn from_header(header: &[u8]) -> Option<Self> {
        let (tag, number) = header.strip_prefix(&MAGIC)?.split_first_chunk()?;
        let number = u32::from_le_bytes(*number.first_chunk()?);
        Some(match tag {
            b"ftch" => Self::Fetching(number),
            b"new " => Self::Untried,
            b"slow" => Self::Slow(Duration::from_micros(number.into())),
            b"dbtf" => Self::Doubtful(Duration::from_micros(number.into())),
            b"good" => Self::Proven,
            b"load" => Self::Loading,
            b"rtrd" => Self::Retired,
            _ => return None,
        })
    }
}

/// A whole file's standing, and its entry if that is sound.
pub fn parse(file: &[u8]) -> Option<(Standing, Option<Entry>)> {
    Some((Standing::from_header(file)?, file.get(HEADER..).and_then(Entry::decode)))
}

pub struct Slot {
    path: PathBuf,
    file: File,
    is_locked: bool,
}

fn private_file() -> OpenOptions {
    let mut options = File::options();
    options.read(true).write(true).mode(0o600).custom_flags(libc::O_NOFOLLOW);
    options
}

impl Slot {
    /// Takes the lock if it is free. Nobody ever waits for it.
    pub fn open(folder: &Path, key: &[u8], create: bool) -> io::Result<Self> {
        let path = folder.join(format!("{:032x}.{}", XxHash3_128::oneshot(key), folder::ENTRY));
        let file = private_file().create(create).open(&path)?;
        let metadata = file.metadata()?;
        if !(metadata.is_file() && folder::is_private(&metadata)) {
            return Err(io::Error::other("others can write to an entry"));
        }
        // SAFETY: the descriptor is open.
        let is_locked = unsafe { libc::flock(file.as_raw_fd(), libc::LOCK_EX | libc::LOCK_NB) } == 0;
        match io::Error::last_os_error() {
            error if !is_locked && error.kind() != ErrorKind::WouldBlock => Err(error),
            _ => Ok(Self { path, file, is_locked }),
        }
    }

    pub fn is_ours(&self) -> bool {
        self.is_locked
    }

    pub fn standing(&self) -> Standing {
        let mut header = [0; HEADER];
        let standing =
            self.file.read_exact_at(&mut header, 0).ok().and_then(|()| Standing::from_header(&header));
        standing.unwrap_or(Standing::Fetching(0))
    }

    /// Also marks the entry as just used. Without the lock it does nothing: the holder is doing the same.
    pub fn set(&self, standing: Standing) -> io::Result<()> {
        if self.is_locked {
            fits(HEADER).and_then(|()| self.file.write_all_at(&standing.header(), 0))
        } else {
            Ok(())
        }
    }

    /// The entry, if it is sound and nothing that it depends on has changed.
    pub fn read(&self, key: &[u8]) -> Option<Entry> {
        let mut bytes = Vec::new();
        (&self.file).take(folder::ENTRY_LIMIT).read_to_end(&mut bytes).ok()?;
        parse(&bytes)?.1.filter(|entry| entry.key == key && identity::still_hold(&entry.witnesses))
    }

    /// Gives the number of bytes written.
    pub fn replace(&self, entry: &Entry) -> io::Result<u64> {
        let bytes = [Standing::Untried.header(), entry.encode()?].concat();
        if bytes.len() as u64 > folder::ENTRY_LIMIT {
            return self.set(Standing::Retired).map(|()| 0);
        }
        fits(bytes.len())?;
        // There is no `fsync`: after a power cut the checksum turns the entry away.
        let unfinished = self.path.with_extension(folder::UNFINISHED);
        _ = fs::remove_file(&unfinished);
        let written =
            private_file().create_new(true).open(&unfinished).and_then(|mut file| file.write_all(&bytes));
        written
            .and_then(|()| fs::rename(&unfinished, &self.path))
            .inspect_err(|_| _ = fs::remove_file(&unfinished))?;
        Ok(bytes.len() as u64)
    }
}

/// Writing past `ulimit -f` would end the process with a signal.
fn fits(size: usize) -> io::Result<()> {
    let mut limit = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: libc::RLIM_INFINITY };
    // SAFETY: the structure is writable.
    unsafe { libc::getrlimit(libc::RLIMIT_FSIZE, &raw mut limit) };
    if size as libc::rlim_t > limit.rlim_cur { Err(ErrorKind::FileTooLarge.into()) } else { Ok(()) }
}

impl Drop for Slot {
    fn drop(&mut self) {
        // SAFETY: the descriptor is open. Closing it is not enough if a child has been forked meanwhile.
        unsafe { libc::flock(self.file.as_raw_fd(), libc::LOCK_UN) };
    }
}

impl fmt::Display for Slot {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.path.display().fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use super::Standing::*;
    use super::*;

    #[test]
    fn two_slow_loads_raise_a_doubt_and_a_quick_one_settles_it() {
        let ms = Duration::from_millis;
        assert_eq!(Untried.after_load(ms(3), ms(200)), Proven);
        assert_eq!(Untried.after_load(ms(90), ms(200)).after_load(ms(3), ms(200)), Proven);
        assert_eq!(Untried.after_load(ms(80), ms(200)).after_load(ms(90), ms(200)), Doubtful(ms(80)));
        assert_eq!(Proven.after_load(ms(900), ms(200)), Proven);
        for standing in [Fetching(2), Untried, Slow(ms(1)), Doubtful(ms(2)), Proven, Loading, Retired] {
            assert_eq!(Standing::from_header(&standing.header()), Some(standing));
        }
    }
}
