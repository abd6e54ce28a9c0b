//! A driver whose constructor crashes, as one does that does not match the kernel.

#[used]
#[unsafe(link_section = ".init_array")]
static CONSTRUCTOR: extern "C" fn() = crash;

extern "C" fn crash() {
    // SAFETY: neither call takes a pointer. A Rust program's own handler would let a raised signal pass.
    unsafe {
        libc::signal(libc::SIGSEGV, libc::SIG_DFL);
        libc::raise(libc::SIGSEGV);
    }
}
