//! Calls on kernels pass through this stage only while there is something to do for them.

use crate::dispatch::Standby;

/// For every call that takes a kernel: awake while there is a stand-in, or a program that may yet prove unused.
pub static USES: Standby = Standby::new();
/// For setting arguments alone: awake while there is a kernel that needs its buffers' addresses.
pub static ADDRESSES: Standby = Standby::new();
/// For launches alone: awake while there is a kernel whose first launch the cache is waiting for.
pub static LAUNCHES: Standby = Standby::new();
