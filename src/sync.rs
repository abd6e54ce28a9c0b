//! Locks and cells that survive a fork. The library uses these in place of the standard ones.
//!
//! A child process has only the thread that forked, so a lock that another thread held would stay locked for ever.
//! Each lock here records its holder, and the child takes it over from one that is gone. The fork itself waits for
//! nothing, so a lock may be held across a call into a driver.

use std::cell::{Cell, UnsafeCell};
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::ptr;
use std::sync::atomic::Ordering::{Acquire, Relaxed, SeqCst};
use std::sync::atomic::{AtomicU32, AtomicU64};

use once_cell::race::OnceBox;

const NOBODY: u64 = 0;
/// How often a thread tries for a lock before it goes to sleep.
const SPINS: u32 = 100;

static NEXT_THREAD: AtomicU64 = AtomicU64::new(NOBODY + 1);
/// Threads numbered below this were the parent's, and only the one that forked is still here.
static FIRST_SINCE_FORK: AtomicU64 = AtomicU64::new(0);
static FORKING_THREAD: AtomicU64 = AtomicU64::new(NOBODY);

fn this_thread() -> u64 {
    thread_local!(static NUMBER: Cell<u64> = const { Cell::new(NOBODY) });
    NUMBER.with(|number| {
        if number.get() == NOBODY {
            number.set(NEXT_THREAD.fetch_add(1, Relaxed));
        }
        number.get()
    })
}

fn is_gone(thread: u64) -> bool {
    thread < FIRST_SINCE_FORK.load(Relaxed) && thread != FORKING_THREAD.load(Relaxed)
}

#[ctor::ctor(unsafe)]
fn watch_for_forks() {
    // A thread's first use of its own storage may allocate, which is safe only before the fork.
    extern "C" fn before() {
        this_thread();
    }
    extern "C" fn in_child() {
        FORKING_THREAD.store(this_thread(), Relaxed);
        FIRST_SINCE_FORK.store(NEXT_THREAD.load(Relaxed), Relaxed);
    }
    // SAFETY: the library is never unloaded, so the handlers stay.
    unsafe { libc::pthread_atfork(Some(before), None, Some(in_child)) };
}

#[derive(Default)]
struct RawLock {
    holder: AtomicU64,
    /// 1 if a thread may be asleep, waiting for the lock.
    wanted: AtomicU32,
}

impl RawLock {
    const fn new() -> Self {
        Self { holder: AtomicU64::new(NOBODY), wanted: AtomicU32::new(0) }
    }

    /// Says whether the lock was taken over from a thread that is gone.
    fn acquire(&self) -> bool {
        let me = this_thread();
        let take_from = |holder| self.holder.compare_exchange(holder, me, Acquire, Relaxed);
        let mut spins = 0..SPINS;
        while let Err(holder) = take_from(NOBODY) {
            if is_gone(holder) {
                if take_from(holder).is_ok() {
                    return true;
                }
            } else if spins.next().is_some() {
                std::hint::spin_loop();
            } else {
                self.wanted.store(1, SeqCst);
                if self.holder.load(SeqCst) != NOBODY {
                    self.futex(libc::FUTEX_WAIT, 1);
                }
            }
        }
        false
    }

    fn release(&self) {
        self.holder.store(NOBODY, SeqCst);
        if self.wanted.load(SeqCst) != 0 {
            self.wanted.store(0, SeqCst);
            self.futex(libc::FUTEX_WAKE, i32::MAX);
        }
    }

    #[cold]
    fn futex(&self, operation: i32, value: i32) {
        let (word, no_timeout) = (self.wanted.as_ptr(), ptr::null::<libc::timespec>());
        // SAFETY: the kernel only reads the word, which outlives the call.
        unsafe {
            libc::syscall(libc::SYS_futex, word, operation | libc::FUTEX_PRIVATE_FLAG, value, no_timeout)
        };
    }
}

/// Holds a lock until it is dropped, on the thread that took it.
pub struct Guard<'a>(&'a RawLock, PhantomData<*const ()>);

impl Drop for Guard<'_> {
    fn drop(&mut self) {
        self.0.release();
    }
}

/// A lock with no data, which its holder may take again.
#[derive(Default)]
pub struct ReentrantLock(RawLock);

impl ReentrantLock {
    pub const fn new() -> Self {
        Self(RawLock::new())
    }

    /// `None` to a thread that holds the lock already.
    #[must_use]
    pub fn lock(&self) -> Option<Guard<'_>> {
        (self.0.holder.load(Relaxed) != this_thread()).then(|| {
            self.0.acquire();
            Guard(&self.0, PhantomData)
        })
    }
}

/// A value behind a lock. If another thread held it at a fork, the child finds the default value.
#[derive(Default)]
pub struct Mutex<T> {
    lock: RawLock,
    value: UnsafeCell<T>,
}

// SAFETY: only the thread that holds the lock reaches the value.
unsafe impl<T: Send> Sync for Mutex<T> {}

impl<T: Default> Mutex<T> {
    pub const fn new(value: T) -> Self {
        Self { lock: RawLock::new(), value: UnsafeCell::new(value) }
    }

    pub fn lock(&self) -> MutexGuard<'_, T> {
        if self.lock.acquire() {
            // SAFETY: we hold the lock. The old value may be half changed, so it is neither read nor dropped.
            unsafe { self.value.get().write(T::default()) };
        }
        MutexGuard { value: &self.value, _guard: Guard(&self.lock, PhantomData) }
    }
}

pub struct MutexGuard<'a, T> {
    value: &'a UnsafeCell<T>,
    _guard: Guard<'a>,
}

impl<T> Deref for MutexGuard<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        // SAFETY: the lock is held for as long as the guard is borrowed.
        unsafe { &*self.value.get() }
    }
}

impl<T> DerefMut for MutexGuard<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        // SAFETY: as for `deref`, and this is the guard's only borrow.
        unsafe { &mut *self.value.get() }
    }
}

/// A value that is made once. If another thread was making it at a fork, the child makes it anew.
pub struct OnceLock<T> {
    value: OnceBox<T>,
    making: Mutex<()>,
}

impl<T> OnceLock<T> {
    pub const fn new() -> Self {
        Self { value: OnceBox::new(), making: Mutex::new(()) }
    }

    #[inline]
    pub fn get(&self) -> Option<&T> {
        self.value.get()
    }

    #[inline]
    pub fn get_or_init(&self, make: impl FnOnce() -> T) -> &T {
        self.get().unwrap_or_else(|| {
            let _making = self.making.lock();
            if self.get().is_none() {
                // Only the lock's holder sets it, so it is still empty.
                _ = self.value.set(Box::new(make()));
            }
            self.get().expect("it has just been set")
        })
    }
}

impl<T> Default for OnceLock<T> {
    fn default() -> Self {
        Self::new()
    }
}

/// A [`OnceLock`] that knows how to make its value.
pub struct LazyLock<T>(OnceLock<T>, fn() -> T);

impl<T> LazyLock<T> {
    pub const fn new(make: fn() -> T) -> Self {
        Self(OnceLock::new(), make)
    }
}

impl<T> Deref for LazyLock<T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.0.get_or_init(self.1)
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Barrier;
    use std::thread;

    use super::*;

    #[test]
    fn threads_take_turns() {
        let count = Mutex::new(0);
        let add_slowly = || {
            let mut count = count.lock();
            let seen = *count;
            if seen % 64 == 0 {
                thread::yield_now();
            }
            *count = seen + 1;
        };
        thread::scope(|scope| (0..8).for_each(|_| _ = scope.spawn(|| (0..2000).for_each(|_| add_slowly()))));
        assert_eq!(*count.lock(), 16000);
    }

    #[test]
    fn a_child_takes_over_only_what_lost_threads_held() {
        let (lost, kept, turn, cell) = (Mutex::new(1), Mutex::new(2), ReentrantLock::new(), OnceLock::new());
        let (own_turn, barrier) = (ReentrantLock::new(), Barrier::new(2));
        thread::scope(|scope| {
            scope.spawn(|| {
                let _held = (lost.lock(), turn.lock());
                cell.get_or_init(|| (barrier.wait(), barrier.wait(), "parent").2);
            });
            barrier.wait();
            let _own = own_turn.lock();
            let mut status = -1;
            // SAFETY: the child only allocates, which the C library allows, and leaves without unwinding.
            unsafe {
                let child = libc::fork();
                if child == 0 {
                    libc::alarm(60);
                    let found =
                        (*lost.lock(), *kept.lock(), turn.lock().is_some(), *cell.get_or_init(|| "child"));
                    let is_still_ours = own_turn.lock().is_none() && !is_gone(this_thread());
                    libc::_exit((found != (0, 2, true, "child") || !is_still_ours).into());
                }
                libc::waitpid(child, &mut status, 0);
            }
            barrier.wait();
            assert_eq!(status, 0);
        });
        assert_eq!((*lost.lock(), cell.get()), (1, Some(&"parent")));
    }
}
