//! The exchange with a compiler: offer a repair, learn from the log why it failed, and offer a better one.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use super::analysis::Analysis;
use super::facts::Facts;
use super::files::Texts;
use super::guards::{Guarded, Purpose};
use super::outcome::{Declined, Edit};
use super::passes;
use super::rejection::{Reach, Rejection};
use super::request::Request;

/// One log refutes as many beliefs as it has room for, so a second build nearly always succeeds. The rest are for
/// compilers that stop at their first error.
const MAX_BUILDS: usize = 16;

/// Text for the compiler.
pub struct Trial<'a> {
    pub source: &'a [u8],
    /// If they are not the request's.
    pub options: Option<&'a [u8]>,
    /// Empty if the text only asks a question, and is bound to fail.
    pub edits: &'a [Edit],
}

/// The attempts to get one source built, and what they have shown.
#[derive(Default)]
pub struct Trials {
    facts: Facts,
    rejection: Option<Rejection>,
    /// A hash of each trial that has failed.
    failed: Vec<u64>,
}

struct Offer {
    guarded: Option<Guarded>,
    options: Option<Vec<u8>>,
    edits: Result<Vec<Edit>, Declined>,
    has_generic: bool,
}

impl Trials {
    /// Notes that the compiler has failed on the application's own source, or has refused its options.
    pub fn note_rejection(&mut self, log: &[u8], refuses_options: bool) {
        let rejection = self.rejection.get_or_insert_default();
        rejection.read_log(log);
        if refuses_options {
            (rejection.refuses_options, rejection.reach) = (true, Reach::Options);
        }
    }

    /// Offers repairs to `build`, which gives the log if one fails, until one builds or none is left.
    ///
    /// Before a rejection, only what is sure to go wrong is repaired. Call it again after one, with the same source
    /// and request.
    pub fn run<Built>(
        &mut self,
        source: &[u8],
        request: &Request,
        mut build: impl FnMut(Trial) -> Result<Built, Vec<u8>>,
    ) -> Result<Option<Built>, Declined> {
        let mut first_decline = None;
        while self.failed.len() < MAX_BUILDS {
            let Offer { guarded, options, edits, has_generic } = self.offer(source, request)?;
            let edits = edits.unwrap_or_else(|declined| {
                first_decline.get_or_insert(declined);
                Vec::new()
            });
            let refuses_options = self.rejection.as_ref().is_some_and(|rejection| rejection.refuses_options);
            if refuses_options && options.is_none() {
                break;
            }
            let hash = FxBuildHasher.hash_one((guarded.as_ref().map(|guarded| &guarded.text), &options));
            let Some(guarded) = guarded.filter(|_| !self.failed.contains(&hash)) else {
                if self.go_further(has_generic) {
                    continue;
                }
                break;
            };
            let log = match build(Trial { source: &guarded.text, options: options.as_deref(), edits: &edits })
            {
                Ok(built) => return Ok(Some(built)),
                Err(log) => log,
            };
            self.failed.push(hash);
            match (guarded.learn(&log, &mut self.facts), &mut self.rejection) {
                (true, _) => first_decline = None,
                // One fault may have hidden the next.
                (false, Some(rejection)) => rejection.read_log(&log),
                (false, None) => break,
            }
        }
        first_decline.map_or(Ok(None), Err)
    }

    /// `false` if there is nothing more to try.
    fn go_further(&mut self, has_generic: bool) -> bool {
        let Some(Rejection { reach, .. }) = &mut self.rejection else { return false };
        match reach {
            Reach::Source => *reach = Reach::Options,
            // Some compilers lack the generic space although their macros promise it.
            Reach::Options if has_generic => self.facts.lacks_generic_anyway = true,
            Reach::Options => (*reach, self.facts.lacks_generic_anyway) = (Reach::Anything, false),
            Reach::Anything => return false,
        }
        true
    }

    /// Its memory is freed before the compiler needs any.
    fn offer(&self, source: &[u8], request: &Request) -> Result<Offer, Declined> {
        let texts = Texts::new();
        let mut analysis = Analysis::new(&texts, source, request, &self.facts)?;
        let edits = match passes::run(&mut analysis, self.rejection.as_ref()) {
            Err(declined) if declined.is_final() => return Err(declined),
            outcome => outcome.map(|_| analysis.edits.clone()),
        };
        // The fault may be in a branch that we skipped, or we may have read the source in the wrong language.
        let is_worth_asking =
            self.rejection.as_ref().is_some_and(|rejection| rejection.reach == Reach::Source)
                && (analysis.stream.depends_on_driver || edits.is_err());
        let guarded = match &edits {
            Ok(edits) if !edits.is_empty() => Some(analysis.guarded(Purpose::Build)?),
            _ => is_worth_asking.then(|| analysis.guarded(Purpose::Probe)).transpose()?,
        };
        Ok(Offer { guarded, options: analysis.new_options, edits, has_generic: analysis.dialect.has_generic })
    }
}
