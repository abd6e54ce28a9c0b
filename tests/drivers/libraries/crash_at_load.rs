//! A driver whose constructor crashes, as one does that does not match the kernel.

#[used]
#[unsafe(link_section = ".init_array")]
static CONSTRUCTOR: extern "C" fn() = crash;

extern "C" fn crash() {
    // SAFETY: the only pointer is to a byte of our own. A Rust program's own handler would let a raised signal pass.
    unsafe {
        // A helper process, which keeps every file open until its input ends.
        if test_drivers::switches::switch("CRASH_AFTER_FORK").is_some() && libc::fork() == 0 {
            libc::read(0, [0_u8].as_mut_ptr().cast(), 1);
            libc::_exit(0);
        }
        libc::signal(libc::SIGSEGV, libc::SIG_DFL);
        libc::raise(libc::SIGSEGV);
    }
}
