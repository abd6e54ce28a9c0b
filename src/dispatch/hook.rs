//! Writing a stage's functions without writing their signatures.

/// Defines a stage's function for an entry point, with the signature that the list gives it.
///
/// ```ignore
/// hook!(clFlush, |chain, queue| Ok((chain.below(Stage::Program).clFlush)(queue)));
/// ```
///
/// The closure gets the call's chain and then the arguments, under the list's names. An `Err` reaches the application
/// as that function reports errors. The body is unsafe code, and may trust the arguments as far as the specification
/// lets a driver trust them.
macro_rules! hook {
    ($(#[$attribute:meta])* $name:ident, |$chain:tt $(, $argument:ident)*| $body:expr) => {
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
            let attempt = || -> Result<_, $crate::api::cl_int> { unsafe {
                let $chain = $crate::dispatch::route::chain_of_call!($name $(, $argument)*)?;
                $body
            } };
            attempt().unwrap_or_else(|code| $crate::api::fail!(code $(, $argument)*))
        }
    };
}

/// Puts each `module: hook, hook;` in its slot of `table`. A function that the driver lacks stays missing.
macro_rules! install {
    ($table:ident, $($module:ident: $($name:ident),+;)*) => {{$($(
        if $table.has($crate::api::Entry::$name) {
            $table.$name = $module::$name;
        }
    )+)*}};
}

pub(crate) use {hook, install};
