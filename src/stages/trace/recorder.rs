//! This process's part in a trace: its session, a stream for each thread, and what happens at a fork and at exit.

use std::cell::Cell;
use std::path::PathBuf;
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::time::Duration;
use std::{mem, panic, ptr, thread};

use super::journal::Writer;
use super::session::Session;
use super::timeline::markers::Marker;
use crate::sync::{Mutex, OnceLock};

/// The longest that the timeline is behind, but for the time that it takes to write.
const INTERVAL: Duration = Duration::from_millis(250);

/// Where the trace goes; `None` if it could not be started.
static PATH: OnceLock<Option<PathBuf>> = OnceLock::new();
/// Null in the child of a fork, until its first call.
static SESSION: AtomicPtr<Session> = AtomicPtr::new(ptr::null_mut());

/// What a thread records with.
pub struct Recorder {
    pub writer: Writer,
    pub marker: Option<Marker>,
}

thread_local! {
    /// It has no destructor, so that calls from other destructors are recorded too.
    static RECORDER: Cell<*const Recorder> = const { Cell::new(ptr::null()) };
    static IS_REFUSED: Cell<bool> = const { Cell::new(false) };
    static RETURN_AT_EXIT: ReturnStream = const { ReturnStream };
}

struct ReturnStream;

impl Drop for ReturnStream {
    fn drop(&mut self) {
        let recorder = RECORDER.replace(ptr::null());
        // A thread that ends inside a call, as by `exit`, never comes back to use it.
        if !recorder.is_null() {
            // SAFETY: it came from a box, and this thread was its only user.
            drop(unsafe { Box::from_raw(recorder.cast_mut()) });
        }
    }
}

/// Starts the trace, the first time. Says whether there is one.
pub fn start(path: &std::path::Path) -> bool {
    let start = || {
        // The program may change its folder, and then fork.
        let path = std::path::absolute(path).ok().filter(|path| join(path).is_some())?;
        // SAFETY: the library is never unloaded, so the handler stays.
        unsafe { libc::pthread_atfork(None, None, Some(in_child)) };
        Some(path)
    };
    PATH.get_or_init(start).is_some()
}

fn session() -> Option<&'static Session> {
    // SAFETY: only leaked sessions are stored.
    unsafe { SESSION.load(Acquire).as_ref() }
}

fn join(path: &std::path::Path) -> Option<&'static Session> {
    static JOINING: Mutex<()> = Mutex::new(());
    let _joining = JOINING.lock();
    session().or_else(|| {
        let joined =
            Session::join(path).inspect_err(|error| log::error!("cannot trace to {path:?}: {error}"));
        let session = &*Box::leak(Box::new(joined.ok()?));
        SESSION.store(ptr::from_ref(session).cast_mut(), Release);
        keep_up_to_date(session);
        Some(session)
    })
}

/// An app is killed and never exits, so its timeline cannot wait for the end.
fn keep_up_to_date(session: &'static Session) {
    let work = move || {
        let mut pause = INTERVAL / 32;
        while session.catch_up() {
            thread::sleep(pause);
            pause = (2 * pause).min(INTERVAL);
        }
    };
    // SAFETY: the sets are writable, and zeros are a valid one. The thread must not be given the program's signals.
    unsafe {
        let [mut all, mut before] = mem::zeroed::<[libc::sigset_t; 2]>();
        libc::sigfillset(&raw mut all);
        libc::pthread_sigmask(libc::SIG_SETMASK, &raw const all, &raw mut before);
        _ = thread::Builder::new().name("clshim-trace".into()).spawn(work);
        libc::pthread_sigmask(libc::SIG_SETMASK, &raw const before, ptr::null_mut());
    }
}

/// The parent's streams and locks stay the parent's.
extern "C" fn in_child() {
    RECORDER.set(ptr::null());
    // SAFETY: the session was leaked, and the child can no longer reach it.
    unsafe { SESSION.swap(ptr::null_mut(), Relaxed).as_ref().map(|session| session.disown()) };
}

pub fn at_exit() {
    if let Some(summary) =
        session().and_then(|session| panic::catch_unwind(panic::AssertUnwindSafe(|| session.leave())).ok()?)
    {
        let lacks_events = summary.warnings.iter().filter(|warning| warning.contains("dropped"));
        lacks_events.for_each(|warning| log::warn!("{warning}"));
    }
}

/// This thread's recorder, if there is a trace. It must not be kept across a call, during which the thread may fork.
#[inline(always)]
pub fn recorder<'a>() -> Option<&'a Recorder> {
    // SAFETY: it lives until the thread ends.
    unsafe { RECORDER.get().as_ref() }.or_else(|| PATH.get()?.as_deref().and_then(new_recorder))
}

#[cold]
fn new_recorder<'a>(path: &std::path::Path) -> Option<&'a Recorder> {
    let attempt = || {
        let session = join(path)?;
        let writer = Writer::for_this_thread(&session.journal)?;
        let marker = session.markers.claim(writer.number(), writer.ids, writer.now());
        Some(&*Box::leak(Box::new(Recorder { writer, marker })))
    };
    let recorder = if IS_REFUSED.get() { None } else { attempt() };
    match recorder {
        Some(recorder) => {
            RECORDER.set(recorder);
            _ = RETURN_AT_EXIT.try_with(|_| ());
        }
        None => IS_REFUSED.set(true),
    }
    recorder
}

/// Counts a call for which this thread has no recorder.
#[cold]
pub fn count_unrecorded() {
    if let Some(session) = session() {
        session.journal.header().unrecorded.fetch_add(1, Relaxed);
    }
}
