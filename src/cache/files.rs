//! Files that only their owner may write, and that many of the owner's processes share.

use std::fs::{self, File, Metadata, OpenOptions};
use std::io::{self, ErrorKind};
use std::ops::Deref;
use std::os::fd::AsRawFd;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::Path;
use std::time::{Duration, SystemTime};

pub(super) fn user() -> u32 {
    // SAFETY: it takes nothing and cannot fail.
    unsafe { libc::geteuid() }
}

/// Whether nobody else can write to it. On Android a file's group is the app's own.
pub fn is_private(metadata: &Metadata) -> bool {
    let others = if cfg!(target_os = "android") { 0o002 } else { 0o022 };
    metadata.uid() == user() && metadata.mode() & others == 0
}

/// Opens a plain file of our own, and never through a link. A pipe in its place does not make us wait.
pub(super) fn open(path: &Path, options: &mut OpenOptions) -> io::Result<(File, Metadata)> {
    let file = options.mode(0o600).custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK).open(path)?;
    let metadata = file.metadata()?;
    if metadata.is_file() && is_private(&metadata) {
        Ok((file, metadata))
    } else {
        Err(io::Error::new(ErrorKind::PermissionDenied, "others can write to it"))
    }
}

/// Writing past `ulimit -f` would end the process with a signal.
pub(super) fn check_size(size: u64) -> io::Result<()> {
    let mut limit = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: libc::RLIM_INFINITY };
    // SAFETY: the structure is writable.
    unsafe { libc::getrlimit(libc::RLIMIT_FSIZE, &raw mut limit) };
    if size as libc::rlim_t > limit.rlim_cur { Err(ErrorKind::FileTooLarge.into()) } else { Ok(()) }
}

/// Changes whenever the file does, even if its time is fixed. It is empty if there is no file.
pub fn stamp(path: &Path) -> Vec<u8> {
    let Ok(file) = fs::metadata(path) else { return Vec::new() };
    let times = [file.mtime(), file.mtime_nsec(), file.ctime(), file.ctime_nsec()].map(i64::to_le_bytes);
    [&file.len().to_le_bytes(), times.as_flattened()].concat()
}

/// Whether a file looks installed, and not made for one run: nothing has written or moved it in the last hour.
pub fn is_settled(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|file| is_an_hour_after(file.ctime(), SystemTime::now()))
}

fn is_an_hour_after(changed: i64, now: SystemTime) -> bool {
    SystemTime::UNIX_EPOCH + Duration::from_secs(changed.unsigned_abs()) + Duration::from_hours(1) < now
}

/// A file that nobody else is working on. The lock ends with its process, and nobody ever waits for it.
pub(super) struct Locked(File);

impl Locked {
    /// Makes the file if need be. Gives it if it was free, and in any case its state.
    pub fn take(path: &Path) -> io::Result<(Option<Self>, Metadata)> {
        let (file, opened) = open(path, File::options().write(true).create(true))?;
        // SAFETY: the descriptor is open.
        if unsafe { libc::flock(file.as_raw_fd(), libc::LOCK_EX | libc::LOCK_NB) } != 0 {
            let error = io::Error::last_os_error();
            return if error.kind() == ErrorKind::WouldBlock { Ok((None, opened)) } else { Err(error) };
        }
        let locked = Self(file);
        // The last holder may have renamed or removed it since we opened it.
        Ok(match fs::symlink_metadata(path) {
            Ok(now) if now.ino() == opened.ino() => (Some(locked), now),
            _ => (None, opened),
        })
    }
}

impl Deref for Locked {
    type Target = File;

    fn deref(&self) -> &File {
        &self.0
    }
}

impl Drop for Locked {
    fn drop(&mut self) {
        // SAFETY: the descriptor is open. Closing it is not enough if a child has been forked meanwhile.
        unsafe { libc::flock(self.0.as_raw_fd(), libc::LOCK_UN) };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_settles_an_hour_after_its_last_change_whatever_its_time_says() {
        let file = tempfile::NamedTempFile::new().unwrap();
        file.as_file().set_modified(SystemTime::UNIX_EPOCH).unwrap();
        assert!(!is_settled(file.path()));
        let changed = file.as_file().metadata().unwrap().ctime();
        assert!(is_an_hour_after(changed, SystemTime::now() + Duration::from_mins(61)));
    }
}
