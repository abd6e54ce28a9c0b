//! Each entry point's parameter types by name, for `hook!`.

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
