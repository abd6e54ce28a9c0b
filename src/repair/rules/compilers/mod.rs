//! Rules for source that one compiler accepts and another rejects, where the fault may be the compiler's. They
//! cannot tell from the source alone that an edit is needed, so they are steered by the log, and every edit keeps
//! the meaning whether it is needed or not.

mod arm_dot_products;
mod case;
mod clashing_defines;
mod clashing_names;
mod language_version;
mod missing_macros;
mod missing_pragmas;
mod plain_inline;
mod quoted_folders;
mod unused_pragmas;

use super::edits::Edits;
use crate::repair::amendment::Amendment;
use crate::repair::outcome::Stop;
pub use case::Case;

#[derive(Clone, Copy)]
pub enum CompilerRule {
    /// It runs from [`Reach::Options`](crate::repair::Reach) on.
    Options(fn(&Case, &mut Amendment)),
    Directives(fn(&Case, &mut Amendment)),
    Tokens(fn(&Case, &mut Edits) -> Result<(), Stop>),
}

/// In the order in which they run, which is before all other rules. Each reads the result of those before it.
pub const COMPILER_RULES: &[CompilerRule] = &[
    CompilerRule::Options(language_version::run),
    CompilerRule::Options(quoted_folders::run),
    CompilerRule::Options(clashing_defines::run),
    CompilerRule::Directives(missing_macros::run),
    CompilerRule::Directives(missing_pragmas::run),
    CompilerRule::Tokens(arm_dot_products::run),
    CompilerRule::Directives(unused_pragmas::run),
    CompilerRule::Tokens(clashing_names::run),
    CompilerRule::Tokens(plain_inline::run),
];
