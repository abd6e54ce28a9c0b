//! Whether this process may have programs deferred. A stand-in kernel must never reach the driver, so nothing is
//! deferred where a handle could go around us.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};

use super::guard::guarded;
use super::{identity, libraries};
use crate::cache::Digest;
use crate::cache::variables::Variables;
use crate::dispatch::{Chain, route};
use crate::settings::{Defer, DeviceSettings};
use crate::sync::OnceLock;

static HAS_UNKNOWN_FUNCTION: AtomicBool = AtomicBool::new(false);
static STAND_INS: AtomicUsize = AtomicUsize::new(0);

fn mark() -> Digest {
    Digest::of(&("calls functions that we do not know", *identity::APPLICATION))
}

pub fn is_allowed(chain: &Chain, settings: &'static DeviceSettings) -> bool {
    static WAS_SEEN_BEFORE: OnceLock<bool> = OnceLock::new();
    let can_go_around = || {
        HAS_UNKNOWN_FUNCTION.load(SeqCst)
            || *WAS_SEEN_BEFORE.get_or_init(|| {
                identity::folder(settings).is_none_or(|folder| folder.has_mark(mark()))
                    || has_second_loader(chain)
            })
    };
    // The driver might build under other variables by the time that the program is needed.
    settings.defer == Defer::Auto && Variables::now().are_steady() && (chain.wrapped || !can_go_around())
}

/// Another loader would send a launch straight to the driver, by way of the queue. On Android, one of that name is the
/// maker's, and is behind us. The one whose layer we are sends us every call.
fn has_second_loader(chain: &Chain) -> bool {
    let is_second = |library: &&libraries::Loaded| {
        library.is_named_as_a_loader() && !library.is_ours && library.path != chain.platform.library.path()
    };
    !cfg!(target_os = "android")
        && libraries::loaded().iter().filter(is_second).count() > route::is_layer().into()
}

/// Is held for each stand-in.
pub struct Permit {
    /// While handles are wrapped, a function that we do not know is withheld anyway.
    is_counted: bool,
}

impl Permit {
    /// `None` once the application has a function that we do not know.
    pub fn take(chain: &Chain) -> Option<Self> {
        let permit = Self { is_counted: !chain.wrapped };
        STAND_INS.fetch_add(permit.is_counted.into(), SeqCst);
        (chain.wrapped || !HAS_UNKNOWN_FUNCTION.load(SeqCst)).then_some(permit)
    }
}

impl Drop for Permit {
    fn drop(&mut self) {
        STAND_INS.fetch_sub(self.is_counted.into(), SeqCst);
    }
}

/// Notes that the application wants a driver's function that we do not know, so that nothing more is deferred for it,
/// in this start or in later ones. Says whether it is safe to hand the function out.
pub fn admits_unknown_function(chain: &Chain) -> bool {
    HAS_UNKNOWN_FUNCTION.store(true, SeqCst);
    let is_safe = STAND_INS.load(SeqCst) == 0;
    if WITH_HISTORY.get().is_some() {
        leave_mark(chain);
    }
    is_safe
}

fn leave_mark(chain: &Chain) {
    if let Some(folder) = identity::folder(&chain.platform.settings) {
        _ = folder.mark(mark());
    }
}

/// A chain that passes handles through, once the cache has been told of a program that later starts might defer on it.
/// An application that finds its functions and loaders before it builds, as nearly all do, needs no mark.
static WITH_HISTORY: OnceLock<&Chain> = OnceLock::new();

pub fn note_history(chain: &'static Chain) {
    /// A plug-in may have opened a second loader since, and used kernels that looked unused to us.
    extern "C" fn look_for_a_loader() {
        if let Some(chain) = WITH_HISTORY.get() {
            guarded(|| has_second_loader(chain).then(|| leave_mark(chain)));
        }
    }
    if !chain.wrapped {
        WITH_HISTORY.get_or_init(|| {
            // SAFETY: this library is never unloaded.
            unsafe { libc::atexit(look_for_a_loader) };
            chain
        });
    }
}
