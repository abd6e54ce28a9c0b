//! The rules that read the typed tree: one file for each, and one row in [`RULES`].

mod access_qualifiers;
mod address_spaces;
mod ambiguous_calls;
mod branches;
mod buffer_structs;
mod compilers;
mod edits;
mod float_vectors;
mod half_vectors;
mod local_variables;
mod merged_loads;
mod pointers;
mod program_constants;
mod vector_math;

use super::outcome::Stop;
use super::tree::Tree;
pub use compilers::{COMPILER_RULES, Case, CompilerRule};
pub use edits::Edits;
pub use pointers::ADDRESS_PARAMETER;

pub struct Rule {
    pub when: When,
    /// Plans no edits where it has nothing to mend, or cannot tell what was meant.
    pub run: fn(&Tree, &mut Edits) -> Result<(), Stop>,
}

#[derive(Clone, Copy)]
pub enum When {
    /// Always, because it only edits what no compiler may accept.
    Invalid,
    /// Once any driver has rejected the source.
    Rejected,
    /// The same, for a rule that moves data to another space. If it does, pointers with no qualifier follow, on
    /// every driver.
    RejectedAndMovesData,
    /// On Clspv, for valid source. It is analysed before its first build only if the quick scan says so.
    BeforeClspv { scan: fn(&[u8]) -> bool },
    /// Once Clspv has died on the source: a rewrite that is safe, but too broad for a first build.
    AfterCrash,
}

/// In the order in which they run. Each reads the result of those before it, and runs again on its own
/// until it plans nothing.
pub const RULES: &[Rule] = &[
    Rule { when: When::Rejected, run: access_qualifiers::run },
    Rule { when: When::Rejected, run: local_variables::run },
    Rule { when: When::RejectedAndMovesData, run: program_constants::run },
    Rule { when: When::Rejected, run: ambiguous_calls::run },
    Rule { when: When::Rejected, run: float_vectors::run },
    Rule { when: When::Invalid, run: address_spaces::run },
    Rule { when: When::BeforeClspv { scan: vector_math::scan }, run: vector_math::run },
    Rule { when: When::BeforeClspv { scan: half_vectors::scan }, run: half_vectors::run },
    Rule { when: When::BeforeClspv { scan: pointers::scan }, run: pointers::run },
    Rule { when: When::AfterCrash, run: pointers::run_everywhere },
    Rule { when: When::BeforeClspv { scan: buffer_structs::scan }, run: buffer_structs::run },
    Rule { when: When::AfterCrash, run: buffer_structs::run_everywhere },
    Rule { when: When::BeforeClspv { scan: merged_loads::scan }, run: merged_loads::run },
    Rule { when: When::AfterCrash, run: merged_loads::run_everywhere },
];
