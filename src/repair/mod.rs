//! Mends OpenCL C that a compiler rejects: source in, source out.
//!
//! ```text
//! preprocess ─► rules ─► rewrite ─► guards
//!   tokens      changes  text       text that checks our beliefs
//! ```
//!
//! After each rule the text is preprocessed again, and is only kept if it expands to exactly the planned tokens.
//! Nothing here does I/O or knows of drivers. docs/repair.md gives the rules.

#![forbid(unsafe_code)]

mod amendment;
mod analysis;
mod change;
mod dialect;
mod facts;
mod files;
mod guards;
mod helpers;
mod lexer;
mod memory;
mod options;
mod outcome;
mod passes;
mod preprocess;
mod rejection;
mod request;
mod rewrite;
mod rules;
mod scan;
mod spell;
mod token;
mod tree;
mod trials;

pub use guards::without_opening_guards;
pub use helpers::may_pass_pointers_to_helpers;
pub use options::{BuildOption, joined_options, option_values, split_options};
pub use outcome::{Declined, Edit, Limit, Location, Repair};
pub use passes::needs_look_before_clspv;
pub use rejection::{Reach, Rejection};
pub use request::{FindFile, Header, Request};
pub use rules::ADDRESS_PARAMETER;
pub use scan::looks_suspect;
pub use trials::{Trial, Trials};

/// Changes whenever the same request could give another result. It belongs in cache keys.
pub const RULES_VERSION: u32 = 4;

/// The edits that `source` is certain to need if the compiler's macros are as the request says.
pub fn repair(source: &[u8], request: &Request) -> Result<Option<Repair>, Declined> {
    repair_rejected(source, request, &Rejection::default())
}

/// The edits for a source that a compiler has rejected, for a person to read.
///
/// A driver must not get this text, which has no guards. [`Trials`] makes the text that it gets.
pub fn repair_rejected(
    source: &[u8],
    request: &Request,
    rejection: &Rejection,
) -> Result<Option<Repair>, Declined> {
    let (texts, facts) = (files::Texts::new(), facts::Facts::default());
    let mut analysis = analysis::Analysis::new(&texts, source, request, &facts)?;
    if let Some(name) = analysis.stream.unseen_include.take() {
        return Err(Declined::UnseenInclude(name));
    }
    let unmended = passes::run(&mut analysis, Some(rejection))?;
    Ok(analysis.into_repair(unmended))
}
