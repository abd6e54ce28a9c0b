//! A file in shared memory. What is stored there outlives the process, however it ends.

use std::fs::File;
use std::io::{self, ErrorKind};
use std::ops::Range;
use std::os::fd::AsRawFd;
use std::os::unix::fs::FileExt;
use std::ptr;

pub struct Mapping {
    start: *mut u8,
    length: usize,
}

// SAFETY: it is only an address, and its users say why each access is sound.
unsafe impl Send for Mapping {}
// SAFETY: as for `Send`.
unsafe impl Sync for Mapping {}

impl Mapping {
    /// `length` may reach past the file's end, but only what the file has may be touched.
    pub fn new(file: &File, length: usize) -> io::Result<Self> {
        let access = libc::PROT_READ | libc::PROT_WRITE;
        // SAFETY: the kernel chooses the address.
        let start =
            unsafe { libc::mmap(ptr::null_mut(), length, access, libc::MAP_SHARED, file.as_raw_fd(), 0) };
        if start == libc::MAP_FAILED {
            Err(io::Error::last_os_error())
        } else {
            Ok(Self { start: start.cast(), length })
        }
    }

    /// The address of a part, if the mapping has all of it.
    #[inline(always)]
    pub fn part(&self, range: Range<usize>) -> Option<*mut [u8]> {
        let is_inside = range.start <= range.end && range.end <= self.length;
        is_inside.then(|| ptr::slice_from_raw_parts_mut(self.start.wrapping_add(range.start), range.len()))
    }

    /// Takes a part's page faults all at once. Kernels before 5.14 refuse, and take them one by one.
    pub fn prepare(&self, range: Range<usize>) {
        const MADV_POPULATE_WRITE: i32 = 23;
        if let Some(part) = self.part(range) {
            // SAFETY: the advice changes no contents.
            unsafe { libc::madvise(part.cast(), part.len(), MADV_POPULATE_WRITE) };
        }
    }

    /// Puts private memory in the file's place, so that threads which still write here do no harm.
    pub fn detach(&self) {
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_FIXED;
        // SAFETY: the addresses are ours, and stay readable and writable.
        unsafe {
            libc::mmap(self.start.cast(), self.length, libc::PROT_READ | libc::PROT_WRITE, flags, -1, 0)
        };
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: the mapping is ours, and nothing borrows it.
        unsafe { libc::munmap(self.start.cast(), self.length) };
    }
}

/// Writes, or fails where passing `ulimit -f` would end the process with a signal.
pub fn write_at(file: &File, bytes: &[u8], offset: u64) -> io::Result<()> {
    let mut limit = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: libc::RLIM_INFINITY };
    // SAFETY: the structure is writable.
    unsafe { libc::getrlimit(libc::RLIMIT_FSIZE, &raw mut limit) };
    if (offset + bytes.len() as u64) as libc::rlim_t > limit.rlim_cur {
        return Err(ErrorKind::FileTooLarge.into());
    }
    file.write_all_at(bytes, offset)
}
