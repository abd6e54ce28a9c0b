//! Runs the rules, each on the text that the ones before it have left.

use std::borrow::Cow;

use super::amendment::Amendment;
use super::analysis::Analysis;
use super::change::Change;
use super::outcome::{Declined, Stop, Why};
use super::rejection::{Reach, Rejection};
use super::rules::{COMPILER_RULES, Case, CompilerRule, Edits, RULES, Rule, When};
use super::scan::looks_suspect;
use super::token::Symbols;
use super::tree::{self, Tree};

/// How often a rule may run on its own result, as one that works from the inside out has to.
const MAX_ROUNDS: usize = 16;

/// The quick test of whether a source is worth analysing before Clspv has seen it.
pub fn needs_look_before_clspv(source: &[u8]) -> bool {
    looks_suspect(source)
        || RULES.iter().any(|rule| matches!(rule.when, When::BeforeClspv { scan } if scan(source)))
}

/// Leaves the edits in `analysis`. A rule that declines is passed over. The first such reason is the error if there
/// are no edits, and is otherwise given beside them.
pub fn run(analysis: &mut Analysis, rejection: Option<&Rejection>) -> Result<Option<Declined>, Declined> {
    if let Some(name) = analysis.stream.unseen_include.clone().filter(|_| rejection.is_none()) {
        return Err(Declined::UnseenInclude(name));
    }
    let for_compilers =
        rejection.into_iter().flat_map(|it| COMPILER_RULES.iter().map(move |&rule| Step::Compiler(rule, it)));
    let steps: Vec<_> = for_compilers.chain(RULES.iter().map(Step::Typed)).collect();
    let mut progress =
        Progress { steps: &steps, is_rejected: rejection.is_some(), rounds: 0, declined: None };
    while let Some(plan) = progress.next_plan(analysis)? {
        let next = match plan {
            Plan::Tokens(changes, symbols) => {
                if progress.rounds > MAX_ROUNDS {
                    return Err(analysis.decline(Why::Uneditable.at(changes[0].token)));
                }
                if let Some(symbols) = symbols {
                    analysis.symbols = *symbols;
                }
                analysis.dialect.repair_unqualified |=
                    matches!(progress.steps[0], Step::Typed(Rule { when: When::RejectedAndMovesData, .. }));
                analysis.with_changes(&changes)
            }
            Plan::Text(amendment) => analysis.with_amendment(amendment),
        };
        match next {
            Ok(next) => *analysis = next,
            Err(declined) => progress.pass_over(declined)?,
        }
    }
    match progress.declined {
        Some(declined) if analysis.edits.is_empty() => Err(declined),
        declined => Ok(declined),
    }
}

#[derive(Clone, Copy)]
enum Step<'a> {
    Compiler(CompilerRule, &'a Rejection),
    Typed(&'a Rule),
}

enum Plan {
    /// With a new table, if the changes have new words.
    Tokens(Vec<Change>, Option<Box<Symbols>>),
    Text(Amendment),
}

struct Progress<'a> {
    /// Those that are left, with the current one.
    steps: &'a [Step<'a>],
    is_rejected: bool,
    /// How often the current one has had a plan.
    rounds: usize,
    declined: Option<Declined>,
}

impl Progress<'_> {
    /// One tree serves all the rules that change nothing.
    fn next_plan(&mut self, analysis: &Analysis) -> Result<Option<Plan>, Declined> {
        let Analysis { stream, symbols, dialect, .. } = analysis;
        let tree = tree::parse(&stream.tokens, symbols, *dialect, &stream.pragmas)
            .map_err(|stop| analysis.decline(stop))?;
        while let Some(&step) = self.steps.first() {
            match self.plan(step, analysis, &tree) {
                Ok(Some(plan)) => {
                    self.rounds += 1;
                    return Ok(Some(plan));
                }
                Ok(None) => self.advance(),
                Err(stop) => self.pass_over(analysis.decline(stop))?,
            }
        }
        self.declined = self.declined.take().or(tree.not_understood.map(|stop| analysis.decline(stop)));
        Ok(None)
    }

    fn plan(&self, step: Step, analysis: &Analysis, tree: &Tree) -> Result<Option<Plan>, Stop> {
        let (mut edits, mut amendment, request) =
            (Edits::new(tree.symbols), Amendment::default(), analysis.request());
        match step {
            Step::Typed(rule) => {
                let is_due = match rule.when {
                    When::Invalid => true,
                    When::Rejected | When::RejectedAndMovesData => self.is_rejected,
                    When::BeforeClspv { scan } => {
                        request.for_clspv
                            && analysis.stream.unseen_include.is_none()
                            && (request.after_crash || analysis.texts().any(scan))
                    }
                    When::AfterCrash => request.after_crash && analysis.stream.unseen_include.is_none(),
                };
                if is_due {
                    (rule.run)(tree, &mut edits)?;
                }
            }
            // The log goes on pointing to a fault that has been mended.
            Step::Compiler(..) if self.rounds > 0 => {}
            Step::Compiler(rule, rejection) => {
                let case =
                    &Case { tree, stream: &analysis.stream, request, rejection, facts: analysis.facts };
                match rule {
                    CompilerRule::Options(_) if rejection.reach < Reach::Options => {}
                    CompilerRule::Options(run) | CompilerRule::Directives(run) => run(case, &mut amendment),
                    CompilerRule::Tokens(run) => run(case, &mut edits)?,
                }
            }
        }
        Ok(match edits.finish() {
            (changes, _) if changes.is_empty() => (!amendment.is_empty()).then_some(Plan::Text(amendment)),
            (changes, Cow::Owned(symbols)) => Some(Plan::Tokens(changes, Some(Box::new(symbols)))),
            (changes, Cow::Borrowed(_)) => Some(Plan::Tokens(changes, None)),
        })
    }

    fn advance(&mut self) {
        (self.steps, self.rounds) = (&self.steps[1..], 0);
    }

    fn pass_over(&mut self, declined: Declined) -> Result<(), Declined> {
        if declined.is_final() {
            return Err(declined);
        }
        self.declined.get_or_insert(declined);
        self.advance();
        Ok(())
    }
}
