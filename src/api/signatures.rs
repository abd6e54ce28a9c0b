//! Writing an entry point's function without writing its signature.

#![allow(dead_code, reason = "only some entry points are hooked")]

use std::ffi::{c_char, c_void};

use super::*;

macro_rules! define_signatures {
    ($($visibility:tt fn $name:ident($($argument:ident: $type:ty),*) -> $result:ty $(= $wrapping:ident)?;)*) => {$(
        pub mod $name {
            #[allow(unused_imports, reason = "some take only numbers")]
            use super::*;

            pub const NAMES: &str = stringify!($($argument)*);
            $(pub type $argument = $type;)*
            pub type Output = $result;
        }
    )*};
}

for_each_entry_point!(define_signatures);

/// Defines a function for an entry point, with the signature that the list gives it.
///
/// The closure gets the arguments, under the list's names. An `Err` reaches the application as that function reports
/// errors. The body is unsafe code, and may trust the arguments as far as the specification lets a driver trust them.
macro_rules! entry_point {
    ($(#[$attribute:meta])* $name:ident, |$($argument:ident),*| $body:expr) => {
        $(#[$attribute])*
        #[allow(non_snake_case, unused_unsafe, reason = "names follow the C API, and some bodies are safe")]
        pub(crate) unsafe extern "C" fn $name(
            $($argument: $crate::api::signatures::$name::$argument),*
        ) -> $crate::api::signatures::$name::Output {
            const _: () = assert!(
                $crate::api::signatures::agree($crate::api::signatures::$name::NAMES, stringify!($($argument)*)),
                "the arguments are not in the list's order"
            );
            // SAFETY: an entry point's caller keeps the specification's rules for it.
            let attempt = || -> Result<_, $crate::api::cl_int> { unsafe { $body } };
            attempt().unwrap_or_else(|code| $crate::api::fail!(code $(, $argument)*))
        }
    };
}

pub(crate) use entry_point;

/// Whether two lists of names are the same, wherever their lines break.
pub const fn agree(one: &str, other: &str) -> bool {
    let (mut one, mut other) = (one.as_bytes(), other.as_bytes());
    loop {
        match (one.trim_ascii_start(), other.trim_ascii_start()) {
            ([a, rest @ ..], [b, others @ ..]) if *a == *b => (one, other) = (rest, others),
            (left, right) => return left.is_empty() && right.is_empty(),
        }
    }
}
