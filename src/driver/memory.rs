//! Reading through a pointer that may be no pointer at all.

use std::{io, ptr};

/// The `count` words at `address`, if they can be read. They must span less than a page, as any table does.
pub fn read_words(address: usize, count: usize) -> Option<Vec<usize>> {
    let last = address.checked_add(count.checked_sub(1)? * size_of::<usize>())?;
    let first = ptr::with_exposed_provenance::<usize>(address);
    // SAFETY: the words are aligned, and lie in the one or two pages that have just been read.
    let read = || (0..count).map(|index| unsafe { first.add(index).read_volatile() }).collect();
    (first.is_aligned() && is_readable(address) && is_readable(last)).then(read)
}

/// Has the kernel read the word, where a bad address is only an error. A wait on a futex does that with no file
/// descriptor, of which the process may have none to spare, and every sandbox and emulator allows it.
fn is_readable(address: usize) -> bool {
    const WAIT: i32 = libc::FUTEX_WAIT | libc::FUTEX_PRIVATE_FLAG;
    let no_time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the call checks the address and changes no memory. It ends at once, whatever the word holds.
    let woken = unsafe { libc::syscall(libc::SYS_futex, address, WAIT, u32::MAX, &raw const no_time) } == 0;
    woken
        || matches!(
            io::Error::last_os_error().raw_os_error(),
            Some(libc::EAGAIN | libc::ETIMEDOUT | libc::EINTR)
        )
}

#[cfg(test)]
mod tests {
    use super::read_words;

    #[test]
    fn reads_memory_and_refuses_numbers() {
        let words = [7usize, 8, usize::MAX];
        assert_eq!(read_words(words.as_ptr().expose_provenance(), 3), Some(words.to_vec()));
        for number in [0, 0x10, 0xde76_3ed3, usize::MAX - 7] {
            assert_eq!(read_words(number, 2), None);
        }
    }

    #[test]
    fn refuses_words_that_run_into_a_guard_page() {
        const PAGE: usize = 1 << 16;
        // SAFETY: the mapping is new, and only its own first half is made readable.
        let end = unsafe {
            let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;
            let pages = libc::mmap(std::ptr::null_mut(), 2 * PAGE, libc::PROT_NONE, flags, -1, 0);
            libc::mprotect(pages, PAGE, libc::PROT_READ);
            pages.expose_provenance() + PAGE
        };
        assert_eq!(read_words(end - size_of::<usize>(), 1), Some(vec![0]));
        assert_eq!(read_words(end - size_of::<usize>(), 2), None);
    }
}
