//! Counting the processes that have died, one after another, in the same piece of work.
//!
//! The count is the length of a file. It goes up before the work and is cleared after it, so a process that never
//! comes back leaves it raised. One death proves nothing, since it may be a Ctrl-C or a low-memory kill.

use std::fs::{self, Metadata};
use std::io;
use std::path::PathBuf;
use std::time::Duration;

use super::files::{self, Locked};

/// After this, work that was given up gets one more try.
const EXPIRY: Duration = Duration::from_hours(7 * 24);

/// Work that may end the process. [`Folder::risk`](super::Folder::risk) names it.
#[derive(Clone)]
pub struct Risk {
    pub(super) path: PathBuf,
    /// How many deaths in a row make us give it up.
    pub(super) limit: u64,
}

impl Risk {
    fn deaths(&self, file: &Metadata) -> u64 {
        // A time in the future is a clock's mistake, and must not make the verdict last.
        let is_fresh =
            |time: std::time::SystemTime| time.elapsed().unwrap_or_else(|ahead| ahead.duration()) < EXPIRY;
        if file.modified().is_ok_and(is_fresh) { file.len() } else { file.len().min(self.limit - 1) }
    }

    /// Whether a process has died in it, or is at it now.
    pub fn may_have_killed(&self) -> bool {
        fs::symlink_metadata(&self.path).is_ok_and(|file| self.deaths(&file) > 0)
    }

    pub fn is_given_up(&self) -> bool {
        fs::symlink_metadata(&self.path).is_ok_and(|file| self.deaths(&file) >= self.limit)
            && Locked::take(&self.path).is_ok_and(|(file, _)| file.is_some())
    }

    /// Notes that the work begins. `None` if it has been given up; an error if deaths cannot be counted.
    pub fn attempt(&self) -> io::Result<Option<Attempt>> {
        let (file, state) = Locked::take(&self.path)?;
        // Whoever holds the file has counted an attempt that is still alive.
        let deaths = self.deaths(&state).saturating_sub(file.is_none().into());
        if deaths >= self.limit {
            return Ok(None);
        }
        let attempt = Attempt { risk: self.clone(), file, deaths };
        attempt.count(deaths + 1).map(|()| Some(attempt))
    }
}

/// Dropping it shows that the process has survived, and clears the count.
pub struct Attempt {
    risk: Risk,
    /// `None` if another thread or process is at the same work, and keeps the count.
    file: Option<Locked>,
    /// How many processes have died in it just before.
    pub deaths: u64,
}

impl Attempt {
    fn count(&self, deaths: u64) -> io::Result<()> {
        let Some(file) = &self.file else { return Ok(()) };
        files::check_size(deaths)?;
        file.set_len(deaths)?;
        // The length may be what it was, after an expiry.
        if self.deaths > 0 { file.set_modified(std::time::SystemTime::now()) } else { Ok(()) }
    }

    /// Gives the work up at once, until the verdict expires.
    pub fn give_up(mut self) {
        if self.count(self.risk.limit).is_ok() {
            self.file = None;
        }
    }
}

impl Drop for Attempt {
    fn drop(&mut self) {
        if self.file.is_some() {
            _ = fs::remove_file(&self.risk.path);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::fs::File;
    use std::time::SystemTime;

    use super::*;

    fn die_in(risk: &Risk) {
        risk.attempt().unwrap().unwrap().file = None;
    }

    #[test]
    fn only_deaths_in_a_row_count_and_the_verdict_expires() {
        let folder = tempfile::tempdir().unwrap();
        let risk = Risk { path: folder.path().join("count"), limit: 2 };
        for _ in 0..3 {
            die_in(&risk);
            let survivor = risk.attempt().unwrap().unwrap();
            assert_eq!((survivor.deaths, risk.attempt().unwrap().unwrap().deaths), (1, 1));
            assert!(!risk.is_given_up());
        }
        (0..2).for_each(|_| die_in(&risk));
        for time in [SystemTime::now() - EXPIRY, SystemTime::now() + EXPIRY * 2] {
            assert!(risk.is_given_up() && risk.attempt().unwrap().is_none());
            File::open(&risk.path).unwrap().set_modified(time).unwrap();
            die_in(&risk);
        }
        assert!(risk.is_given_up());
    }
}
