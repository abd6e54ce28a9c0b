//! The exchange with a compiler: offer a repair, learn from the log why it failed, and offer a better one.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use super::analysis::Analysis;
use super::facts::Facts;
use super::files::Texts;
use super::guards::{Guarded, Purpose};
use super::outcome::{Declined, Edit};
use super::passes;
use super::request::Request;

/// One log refutes as many beliefs as it has room for, so a second build nearly always succeeds. The rest are for
/// compilers that stop at their first `#error`.
const MAX_BUILDS: usize = 12;

/// Text for the compiler.
pub struct Trial<'a> {
    pub source: &'a [u8],
    /// Empty if the text only asks a question, and is bound to fail.
    pub edits: &'a [Edit],
}

/// The attempts to get one source built, and what they have shown.
#[derive(Default)]
pub struct Trials {
    facts: Facts,
    /// A hash of each text that has failed.
    failed: Vec<u64>,
}

impl Trials {
    /// Offers repairs to `build`, which gives the log if one fails, until one builds or none is left.
    ///
    /// Until the compiler has `rejected` the source, only what is certainly invalid is repaired. Call it again,
    /// with the same source and request, once it has.
    pub fn run<Built>(
        &mut self,
        source: &[u8],
        request: &Request,
        rejected: bool,
        mut build: impl FnMut(Trial) -> Result<Built, Vec<u8>>,
    ) -> Result<Option<Built>, Declined> {
        let mut outcome = Ok(None);
        while self.failed.len() < MAX_BUILDS {
            let Offer { guarded, edits, has_generic } = self.offer(source, request, rejected)?;
            outcome = edits.as_ref().map(|_| None).map_err(Declined::clone);
            let hash = guarded.as_ref().map(|guarded| FxBuildHasher.hash_one(&guarded.text));
            if let Some((guarded, hash)) = guarded.zip(hash).filter(|(_, hash)| !self.failed.contains(hash)) {
                match build(Trial { source: &guarded.text, edits: edits.as_deref().unwrap_or_default() }) {
                    Ok(built) => return Ok(Some(built)),
                    Err(log) => {
                        self.failed.push(hash);
                        if guarded.learn(&log, &mut self.facts) {
                            continue;
                        }
                    }
                }
            }
            // Some compilers lack the generic space although their macros promise it.
            if !(rejected && has_generic) {
                break;
            }
            self.facts.lacks_generic_anyway = true;
        }
        outcome
    }

    /// Its memory is freed before the compiler needs any.
    fn offer(&self, source: &[u8], request: &Request, rejected: bool) -> Result<Offer, Declined> {
        let texts = Texts::new();
        let mut analysis = Analysis::new(&texts, source, request, &self.facts)?;
        let edits = match passes::run(&mut analysis, rejected) {
            Err(declined) if declined.is_final() => return Err(declined),
            outcome => outcome.map(|()| analysis.edits.clone()),
        };
        let guarded = match &edits {
            Ok(edits) if !edits.is_empty() => Some(analysis.guarded(Purpose::Build)?),
            // The fault may be in a branch that we skipped, or we may have read the source in the wrong language.
            _ if rejected && (analysis.stream.depends_on_driver || edits.is_err()) => {
                Some(analysis.guarded(Purpose::Probe)?)
            }
            _ => None,
        };
        Ok(Offer { guarded, edits, has_generic: analysis.dialect.has_generic })
    }
}

struct Offer {
    guarded: Option<Guarded>,
    edits: Result<Vec<Edit>, Declined>,
    has_generic: bool,
}
