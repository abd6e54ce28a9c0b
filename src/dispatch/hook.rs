//! Writing a stage's functions without writing their signatures.

/// Defines a stage's function for an entry point, with the signature that the list gives it.
///
/// ```ignore
/// hook!(clFlush, |chain, queue| Ok((chain.below(Stage::Program).clFlush)(queue)));
/// ```
///
/// The closure gets the call's chain and then the arguments, under the list's names. The rest is as for `entry_point!`:
/// an `Err` reaches the application as that function reports errors, and the body is unsafe code.
macro_rules! hook {
    ($(#[$attribute:meta])* $name:ident, |$chain:tt $(, $argument:ident)*| $body:expr) => {
        $crate::api::entry_point!($(#[$attribute])* $name, |$($argument),*| {
            let $chain = $crate::dispatch::route::chain_of_call!($name $(, $argument)*)?;
            $body
        });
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
