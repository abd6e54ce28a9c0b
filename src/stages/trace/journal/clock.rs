//! Nanoseconds since a trace began, the same in all its processes.
//!
//! Two readings of the system's clock would cost more than the rest of a record, so the processor's counter is read
//! where it can be trusted.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

/// The journal's copy of a clock.
#[repr(C)]
pub struct SharedClock {
    system_origin: AtomicU64,
    counter_origin: AtomicU64,
    /// Nanoseconds in 2³² ticks; zero if the counter is not used.
    scale: AtomicU64,
}

impl SharedClock {
    pub fn start(&self) {
        let (system, ticks) = both();
        self.system_origin.store(system, Relaxed);
        self.counter_origin.store(ticks, Relaxed);
        if counter::is_steady() {
            std::thread::sleep(Duration::from_millis(2));
            let (later_system, later_ticks) = both();
            let scale =
                (u128::from(later_system - system) << 32).checked_div(later_ticks.wrapping_sub(ticks).into());
            self.scale.store(scale.unwrap_or(0) as u64, Relaxed);
        }
    }

    #[inline(always)]
    pub fn now(&self) -> u64 {
        match self.scale.load(Relaxed) {
            scale @ 1.. if counter::EXISTS => {
                let ticks = counter::read().saturating_sub(self.counter_origin.load(Relaxed));
                ((u128::from(ticks) * u128::from(scale)) >> 32) as u64
            }
            _ => system().saturating_sub(self.system_origin.load(Relaxed)),
        }
    }
}

/// Both clocks at one moment: of several tries, the one that was least interrupted.
fn both() -> (u64, u64) {
    let tries = [(); 5].map(|()| (system(), counter::read(), system()));
    let (before, ticks, after) =
        tries.into_iter().min_by_key(|(before, _, after)| after - before).unwrap_or_default();
    (before.midpoint(after), ticks)
}

/// `Instant` cannot be shared between processes.
fn system() -> u64 {
    // SAFETY: zeros are a valid time, and the structure is writable.
    let time = unsafe {
        let mut time = std::mem::zeroed::<libc::timespec>();
        libc::clock_gettime(libc::CLOCK_MONOTONIC, &raw mut time);
        time
    };
    time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
}

#[cfg(target_arch = "x86_64")]
mod counter {
    pub const EXISTS: bool = true;

    /// The kernel gives up the counter if it stops, or differs between cores.
    pub fn is_steady() -> bool {
        std::fs::read("/sys/devices/system/clocksource/clocksource0/current_clocksource")
            .is_ok_and(|source| source == b"tsc\n")
    }

    #[inline(always)]
    pub fn read() -> u64 {
        // SAFETY: every x86-64 processor has the instruction.
        unsafe { std::arch::x86_64::_rdtsc() }
    }
}

#[cfg(target_arch = "aarch64")]
mod counter {
    pub const EXISTS: bool = true;

    /// The architecture demands one steady counter for all cores.
    pub fn is_steady() -> bool {
        true
    }

    #[inline(always)]
    pub fn read() -> u64 {
        let ticks;
        // SAFETY: Linux lets programs read the register, or reads it for them.
        unsafe { std::arch::asm!("mrs {}, cntvct_el0", out(reg) ticks, options(nomem, nostack)) };
        ticks
    }
}

#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
mod counter {
    pub const EXISTS: bool = false;

    pub fn is_steady() -> bool {
        false
    }

    pub fn read() -> u64 {
        0
    }
}
