//! The two files of a trace, and who looks after them when several processes share it.
//!
//! Every member holds a shared lock on the journal. The first to come starts both files afresh, and the last to go
//! finishes the timeline and removes the journal. Meanwhile the member that has locked the timeline keeps it up to date.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::os::fd::AsRawFd;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{self, Path, PathBuf};

use super::journal::{Journal, write_at};
use super::timeline::markers::{self, Markers};
use super::timeline::{Summary, Timeline};
use crate::sync::Mutex;

/// A lock lasts as long as any descriptor or mapping of an open file, so each has a file that is opened for it alone.
struct Lock(File);

impl Lock {
    fn set(&self, operation: i32) -> io::Result<()> {
        // SAFETY: the descriptor is open.
        while unsafe { libc::flock(self.0.as_raw_fd(), operation) } != 0 {
            let error = io::Error::last_os_error();
            if error.kind() != ErrorKind::Interrupted {
                return Err(error);
            }
        }
        Ok(())
    }

    /// Whether it is now ours alone. A shared lock is given up in either case.
    fn take_alone(&self) -> io::Result<bool> {
        match self.set(libc::LOCK_EX | libc::LOCK_NB) {
            Err(error) if error.kind() == ErrorKind::WouldBlock => Ok(false),
            taken => taken.map(|()| true),
        }
    }

    fn is_removed(&self) -> bool {
        self.0.metadata().is_ok_and(|file| file.nlink() == 0)
    }
}

#[derive(Default)]
enum Duty {
    #[default]
    None,
    Writing(Box<Timeline>),
    Left,
}

pub struct Session {
    path: PathBuf,
    pub(super) journal: Journal,
    pub(super) markers: Markers,
    membership: Lock,
    timeline: Lock,
    duty: Mutex<Duty>,
}

fn journal_of(path: &Path) -> PathBuf {
    path.with_added_extension("journal")
}

fn open(path: &Path) -> io::Result<File> {
    let file = File::options()
        .read(true)
        .write(true)
        .create(true)
        .truncate(false)
        .custom_flags(libc::O_NOCTTY)
        .open(path)?;
    if file.metadata()?.is_file() { Ok(file) } else { Err(io::Error::other("it is not a regular file")) }
}

/// Makes a file a timeline with no events.
fn start_timeline(file: &File) -> io::Result<()> {
    let empty = [&markers::blank_head(), &b"]}\n"[..]].concat();
    write_at(file, &empty, 0)?;
    file.set_len(empty.len() as u64)
}

fn write_whole(journal: &Journal, path: &Path) -> io::Result<Summary> {
    let file = open(path)?;
    start_timeline(&file)?;
    Ok(Timeline::new(file).finish(journal, None))
}

impl Session {
    /// Joins the trace that is being written to `path`, or starts one.
    pub fn join(path: &Path) -> io::Result<Self> {
        let path = path::absolute(path)?;
        let (timeline, journal_path) = (open(&path)?, journal_of(&path));
        let (membership, journal) = loop {
            let membership = Lock(open(&journal_path)?);
            let is_first = membership.take_alone()?;
            if !is_first {
                membership.set(libc::LOCK_SH)?;
            }
            // The last member of an earlier trace has just left.
            if membership.is_removed() {
                continue;
            }
            let journal =
                if is_first { Self::start(&path, &timeline) } else { Journal::open(open(&journal_path)?) }?;
            membership.set(libc::LOCK_SH)?;
            break (membership, journal);
        };
        if timeline.metadata()?.len() < markers::HEAD as u64 {
            start_timeline(&timeline)?;
        }
        let markers = Markers::new(&timeline)?;
        Ok(Self { timeline: Lock(open(&path)?), path, journal, markers, membership, duty: Mutex::default() })
    }

    fn start(path: &Path, timeline: &File) -> io::Result<Journal> {
        let journal_path = journal_of(path);
        let file = open(&journal_path)?;
        if file.metadata()?.len() > 0 && !Journal::is_one(&file) {
            return Err(io::Error::other(format!("{journal_path:?} is in the way")));
        }
        // An app that crashes is soon started again, which must not cost the trace of the crash.
        if let Ok(left_behind) = Journal::open(file.try_clone()?) {
            write_whole(&left_behind, &path.with_extension("previous.json"))?;
        }
        start_timeline(timeline)
            .and_then(|()| Journal::create(file))
            .inspect_err(|_| _ = fs::remove_file(journal_path))
    }

    /// Finishes a trace whose processes have all been killed or have crashed.
    pub fn finish_left_behind(path: &Path) -> io::Result<Summary> {
        let journal_path = journal_of(path);
        let named =
            |error: io::Error| io::Error::new(error.kind(), format!("{}: {error}", journal_path.display()));
        let membership = Lock(File::open(&journal_path).map_err(named)?);
        if !membership.take_alone()? {
            return Err(io::Error::other("a traced program is still running"));
        }
        let summary = write_whole(&open(&journal_path).and_then(Journal::open).map_err(named)?, path)?;
        fs::remove_file(journal_path)?;
        Ok(summary)
    }

    /// Keeps other members from writing the timeline, and so from taking time from the program while it runs.
    pub fn put_off_writing(&self) {
        _ = self.timeline.take_alone();
    }

    fn take_up_writing(&self) -> Option<Box<Timeline>> {
        self.timeline
            .take_alone()
            .ok()?
            .then(|| open(&self.path).ok().map(|file| Box::new(Timeline::new(file))))?
    }

    /// Brings the timeline up to date, unless another member does. Says whether to go on doing so.
    pub(super) fn catch_up(&self) -> bool {
        let mut duty = self.duty.lock();
        if matches!(*duty, Duty::None)
            && let Some(timeline) = self.take_up_writing()
        {
            *duty = Duty::Writing(timeline);
        }
        if let Duty::Writing(timeline) = &mut *duty {
            let now = self.journal.now();
            self.markers.stamp(now);
            timeline.catch_up(&self.journal, now);
        }
        !matches!(*duty, Duty::Left)
    }

    /// Leaves the trace, and finishes the timeline if no other member is there to do so.
    pub fn leave(&self) -> Option<Summary> {
        let mut duty = self.duty.lock();
        let is_last = self.membership.take_alone().unwrap_or(true) && !self.membership.is_removed();
        if is_last {
            // Another member may be leaving too, and not have let go yet.
            _ = self.timeline.set(libc::LOCK_EX);
            self.markers.detach();
            _ = write_at(&self.timeline.0, &markers::blank_head(), 0);
        }
        let timeline = match std::mem::replace(&mut *duty, Duty::Left) {
            Duty::Writing(timeline) => Some(timeline),
            Duty::None => self.take_up_writing(),
            Duty::Left => None,
        };
        let summary = timeline.map(|timeline| timeline.finish(&self.journal, Some(self.journal.now())));
        if is_last {
            _ = fs::remove_file(journal_of(&self.path));
        }
        for lock in [&self.timeline, &self.membership] {
            _ = lock.set(libc::LOCK_UN);
        }
        summary
    }

    /// In the child of a fork, lets go of the parent's locks.
    ///
    /// # Safety
    /// The session is neither used nor dropped afterwards.
    pub(super) unsafe fn disown(&self) {
        for lock in [&self.membership, &self.timeline] {
            // SAFETY: the caller's promise.
            unsafe { libc::close(lock.0.as_raw_fd()) };
        }
    }
}
