//! Says where a child was when a driver crashed it, and then lets the signal end it.

use std::ffi::{CStr, c_int, c_void};
use std::io::{Cursor, Write};
use std::{mem, ptr};

use serde::Serialize;

const MOST_FRAMES: usize = 48;
const FATAL: [c_int; 7] =
    [libc::SIGSEGV, libc::SIGBUS, libc::SIGILL, libc::SIGFPE, libc::SIGABRT, libc::SIGTRAP, libc::SIGSYS];

/// The parent's note of this name, in a form that needs no memory: the heap may be what is broken.
#[derive(Serialize)]
enum Note<'a> {
    Frame(&'a str, usize),
}

pub fn watch() {
    // The handler needs a stack of its own to outlive an overflow, and the unwinder a larger one than Rust's.
    let spare = vec![0_u8; 256 << 10].leak();
    let stack = libc::stack_t { ss_sp: spare.as_mut_ptr().cast(), ss_flags: 0, ss_size: spare.len() };
    // SAFETY: the stack is never freed.
    unsafe { libc::sigaltstack(&stack, ptr::null_mut()) };
    FATAL.into_iter().for_each(catch);
}

/// A driver's LLVM takes the signals for itself. It passes a fault on to us, but lets an abort end the process.
pub fn take_back_aborts() {
    catch(libc::SIGABRT);
}

fn catch(signal: c_int) {
    // SAFETY: zero is an empty action, and the handler suits its flags.
    unsafe {
        let mut action: libc::sigaction = mem::zeroed();
        action.sa_sigaction = on_signal as *const () as usize;
        action.sa_flags = (libc::SA_SIGINFO | libc::SA_ONSTACK) as _;
        libc::sigaction(signal, &action, ptr::null_mut());
    }
}

extern "C" fn on_signal(signal: c_int, _: *mut libc::siginfo_t, context: *mut c_void) {
    // SAFETY: the kernel passes the interrupted thread's context, and nothing else unwinds while the process dies.
    unsafe {
        // The place of the crash goes first, because an unwinder may not get past a signal's frame.
        let place = program_counter(&*context.cast());
        tell_frame(place);
        let (mut count, mut is_past_handler) = (0, false);
        backtrace::trace_unsynchronized(|frame| {
            if is_past_handler && !frame.ip().is_null() {
                tell_frame(frame.ip() as usize);
            }
            // Arm's unwinder leaves out the lowest bit, and LLVM's adds one after a signal.
            is_past_handler |= (frame.ip() as usize).abs_diff(place) <= 1;
            count += 1;
            count < MOST_FRAMES
        });
        libc::signal(signal, libc::SIG_DFL);
        libc::raise(signal);
    }
}

fn program_counter(context: &libc::ucontext_t) -> usize {
    let registers = &context.uc_mcontext;
    cfg_select! {
        target_arch = "aarch64" => registers.pc as usize,
        target_arch = "arm" => registers.arm_pc as usize,
        target_arch = "x86_64" => registers.gregs[libc::REG_RIP as usize] as usize,
        target_arch = "x86" => registers.gregs[libc::REG_EIP as usize] as usize,
        target_arch = "riscv64" => registers.__gregs[0] as usize,
        _ => 0,
    }
}

/// The socket to the parent stands in the place of stdin.
fn tell_frame(address: usize) {
    let mut line = Cursor::new([0_u8; 1024]);
    // SAFETY: zero is an empty answer, `dladdr` gives a C string or leaves it null, and the line is that long.
    unsafe {
        let mut found: libc::Dl_info = mem::zeroed();
        libc::dladdr(address as *const c_void, &raw mut found);
        let library =
            (!found.dli_fname.is_null()).then(|| CStr::from_ptr(found.dli_fname).to_str().ok()).flatten();
        let note = Note::Frame(library.unwrap_or("no library"), address - found.dli_fbase as usize);
        if serde_json::to_writer(&mut line, &note).is_ok() && line.write_all(b"\n").is_ok() {
            libc::write(libc::STDIN_FILENO, line.get_ref().as_ptr().cast(), line.position() as usize);
        }
    }
}
