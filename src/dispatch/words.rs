//! Calls with each argument as a word, so that one function can serve every entry point.
//!
//! This costs a few nanoseconds more than a function for each entry, and takes far less room. Throughout, `words` must be
//! the arguments of a call of `entry` that has not returned.

use std::ffi::{c_char, c_void};

use super::Chain;
use super::route::{chain_of_call, chain_of_subject};
use crate::api::*;

/// A value of the C API as a word. Every such value is a number or an address, of 4 or 8 bytes.
#[inline(always)]
pub fn word<T: Copy>(value: T) -> u64 {
    const { assert!(matches!(size_of::<T>(), 0 | 4 | 8) && cfg!(target_endian = "little")) };
    let mut word = 0u64;
    // SAFETY: the value fits, and has no padding.
    unsafe { (&raw mut word).cast::<T>().write(value) };
    word
}

/// # Safety
/// `word` was made from a `T`, or is zero and so is some `T`.
#[inline(always)]
pub unsafe fn from_word<T: Copy>(word: u64) -> T {
    // SAFETY: the caller's promise.
    unsafe { std::mem::transmute_copy(&word) }
}

/// What stands behind each function of a [`table`].
pub trait Server {
    /// Gives the call's result as a word.
    ///
    /// # Safety
    /// The arguments are as valid as the specification demands.
    unsafe fn serve(entry: Entry, words: &mut [u64]) -> u64;
}

#[inline(never)]
#[allow(improper_ctypes_definitions, reason = "it cannot unwind, so its many callers need no code for that")]
unsafe extern "C" fn enter<S: Server>(entry: Entry, words: &mut [u64]) -> u64 {
    // SAFETY: the caller's promise.
    unsafe { S::serve(entry, words) }
}

/// Gives each argument its name and type again.
macro_rules! name_words {
    ($words:ident $(, $argument:ident: $type:ty)*) => {
        let &[$($argument),*] = $words else { std::hint::unreachable_unchecked() };
        $(#[allow(unused_variables, reason = "few are needed")] let $argument: $type = from_word($argument);)*
    };
}

macro_rules! define_calls {
    ($($visibility:tt fn $name:ident($($argument:ident: $type:ty),*) -> $result:ty $(= $wrapping:ident)?;)*) => {
        /// Functions that hand their calls to `S`.
        pub const fn table<S: Server>() -> Table {
            Table { $($name: {
                #[allow(non_snake_case, reason = "names follow the C API")]
                unsafe extern "C" fn $name<S: Server>($($argument: $type),*) -> $result {
                    // SAFETY: the arguments are the application's own, and the result is this entry's.
                    unsafe { from_word(enter::<S>(Entry::$name, &mut [$(word($argument)),*])) }
                }
                $name::<S>
            }),* }
        }

        static CALLERS: [unsafe extern "C" fn(Function, *const u64) -> u64; Entry::ALL.len()] = [$({
            unsafe extern "C" fn call(function: Function, first: *const u64) -> u64 {
                // SAFETY: `invoke` gives this entry's function and words.
                unsafe {
                    let words = std::slice::from_raw_parts(first, <[&str]>::len(&[$(stringify!($argument)),*]));
                    name_words!(words $(, $argument: $type)*);
                    word(function.typed::<unsafe extern "C" fn($($type),*) -> $result>()($($argument),*))
                }
            }
            call
        }),*];

        /// # Safety
        /// As for [`chain_of`].
        unsafe fn chain_without_subject(entry: Entry, words: &[u64]) -> Result<&'static Chain, cl_int> {
            match entry {
                // SAFETY: the caller's promise.
                $(Entry::$name if const { Entry::$name.subject().is_none() } => unsafe {
                    name_words!(words $(, $argument: $type)*);
                    chain_of_call!($name $(, $argument)*)
                },)*
                _ => Err(CL_INVALID_OPERATION),
            }
        }

        /// Ends a call with an error, as its function reports errors.
        ///
        /// # Safety
        /// The arguments are as valid as the specification demands.
        #[cold]
        pub unsafe fn fail(entry: Entry, words: &[u64], code: cl_int) -> u64 {
            match entry {
                // SAFETY: the caller's promise.
                $(Entry::$name => unsafe {
                    name_words!(words $(, $argument: $type)*);
                    word::<$result>(fail!(code $(, $argument)*))
                }),*
            }
        }
    };
}

for_each_entry_point!(define_calls);

/// The chain that a call is for, or the error for one that names none.
///
/// # Safety
/// The arguments are as valid as the specification demands.
#[inline(always)]
pub unsafe fn chain_of(entry: Entry, words: &[u64]) -> Result<&'static Chain, cl_int> {
    // SAFETY: the caller's promise.
    unsafe {
        match entry.subject() {
            Some(kind) => chain_of_subject(Some((kind, words[0] as usize))),
            None => chain_without_subject(entry, words),
        }
    }
}

/// # Safety
/// `function` has the signature of `entry`, and the arguments are as valid as it demands.
#[inline(always)]
pub unsafe fn invoke(entry: Entry, function: Function, words: &[u64]) -> u64 {
    // SAFETY: the caller's promise.
    unsafe { CALLERS[entry as usize](function, words.as_ptr()) }
}
