//! Building a source, and the repairs that the engine offers for it.

use std::sync::Arc;

use super::context_errors::muted;
use super::driver_program::DriverProgram;
use super::job::{Job, NO_CALLBACK, is_failure};
use super::options::Options;
use super::twin::{Plan, Twin};
use super::{compiler, dump};
use crate::api::*;
use crate::includes::Folders;
use crate::repair::{self, Declined, Header, Request, Trial, Trials};
use crate::settings::Repair as Policy;

/// Builds `source`, which is the text of `program`, and repairs it if need be. `program` is left unbuilt if a twin
/// goes first. With `calls_back`, the build is left to the caller where no repair is foreseen. `after_crash`
/// asks for every rewrite that is safe.
pub fn build(program: &DriverProgram, source: &[u8], job: &Job, calls_back: bool, after_crash: bool) -> Plan {
    let inlining = Repairer { after_crash, ..Repairer::new(program, source, job) }.inlining();
    let careful = Job { options: inlining.as_ref().unwrap_or(job.options), ..*job };
    let mut repairer = Repairer { after_crash, ..Repairer::new(program, source, &careful) };
    // This spares Clspv a compilation that is sure to go wrong.
    if job.options.for_clspv
        && (after_crash || repair::needs_look_before_clspv(source))
        && let Some(twin) = repairer.run()
    {
        return Plan::Done(CL_SUCCESS, Some(twin));
    }
    if inlining.is_some()
        && let Ok(twin) = repairer.attempt(Trial { source, options: None, edits: &[] })
    {
        return Plan::Done(CL_SUCCESS, Some(twin));
    }
    let unrepaired =
        match job.options.prefaced(source).map(|text| program.site.with_source(&text)).transpose() {
            Ok(twin) => twin.map(|twin| Twin::edited(twin, String::new())),
            Err(code) => return Plan::Done(code, None),
        };
    // A repair must end inside the call. Where none is in sight, the build can stay asynchronous.
    if calls_back && !repairer.expects_rejection() {
        return Plan::Pass(unrepaired);
    }
    let serving = unrepaired.as_ref().map_or(program, |twin| &twin.program);
    let code = job.run(serving, NO_CALLBACK);
    match repairer.after(serving, code) {
        Some(twin) => Plan::Done(CL_SUCCESS, Some(twin)),
        None => Plan::Done(code, unrepaired),
    }
}

/// A repaired twin for a build that was passed on, if `failed` ended it with a `code` that a repair may cure.
pub fn after_rejection(failed: &DriverProgram, source: &[u8], job: &Job, code: cl_int) -> Option<Arc<Twin>> {
    let inlining = Repairer::new(failed, source, job).inlining();
    let careful = Job { options: inlining.as_ref().unwrap_or(job.options), ..*job };
    Repairer::new(failed, source, &careful).after(failed, code)
}

struct Repairer<'a> {
    program: &'a DriverProgram,
    job: &'a Job<'a>,
    source: &'a [u8],
    after_crash: bool,
    /// `None` if repair is off, or the source is too much for it.
    trials: Option<Trials>,
}

impl<'a> Repairer<'a> {
    fn new(program: &'a DriverProgram, source: &'a [u8], job: &'a Job<'a>) -> Self {
        let is_allowed = job.options.settings.repair != Policy::Off;
        Self { program, job, source, after_crash: false, trials: is_allowed.then(Trials::default) }
    }

    /// The options for a program that Clspv gets wrong unless it inlines first.
    fn inlining(&self) -> Option<Options> {
        let options = self.job.options;
        let is_needed = |request: &Request| repair::may_pass_pointers_to_helpers(self.source, request);
        // A compiled object is inlined when it is linked.
        let inlining = (options.for_clspv && self.job.headers.is_none()).then(|| options.inlining())??;
        (self.after_crash || self.with_request(is_needed)).then(|| {
            log::info!("Clspv is told to inline, because it misplaces what helpers reach through pointers");
            inlining
        })
    }

    fn after(&mut self, failed: &DriverProgram, code: cl_int) -> Option<Arc<Twin>> {
        let refuses_options = matches!(code, CL_INVALID_BUILD_OPTIONS | CL_INVALID_COMPILER_OPTIONS);
        let mut trials = self.trials.take().filter(|_| refuses_options || is_failure(code))?;
        trials.note_rejection(&self.log_of(failed), refuses_options);
        self.trials = Some(trials);
        self.run()
    }

    fn expects_rejection(&mut self) -> bool {
        // Analysis takes a small part of a compiler's time, and of its memory up to this size.
        const ALWAYS_ANALYSED: usize = 1 << 20;
        if self.trials.is_none() || self.source.len() > ALWAYS_ANALYSED && !repair::looks_suspect(self.source)
        {
            return false;
        }
        match self.with_request(|request| repair::repair(self.source, request)) {
            Ok(repair) => repair.is_some(),
            Err(declined) => {
                self.report(&declined);
                matches!(declined, Declined::UnseenInclude(_))
            }
        }
    }

    /// The twin, if the driver builds a repair.
    fn run(&mut self) -> Option<Arc<Twin>> {
        let mut trials = self.trials.take()?;
        let outcome =
            self.with_request(|request| trials.run(self.source, request, |trial| self.attempt(trial)));
        self.trials = Some(trials);
        outcome.unwrap_or_else(|declined| {
            self.report(&declined);
            None
        })
    }

    fn report(&mut self, declined: &Declined) {
        self.trials.take_if(|_| declined.is_final());
        let level = if declined.is_final() { log::Level::Warn } else { log::Level::Info };
        log::log!(level, "a program goes to the driver unrepaired: {declined}");
    }

    fn with_request<R>(&self, ask: impl FnOnce(&Request) -> R) -> R {
        let (site, options) = (&self.program.site, self.job.options);
        let given = self.job.headers.unwrap_or_default();
        // A header whose text we lack is left to the driver, and no file may stand in for it.
        let known: Vec<_> = given.iter().filter(|header| !header.text.is_empty()).collect();
        let names: Vec<_> = known.iter().map(|header| header.name.to_string_lossy()).collect();
        let headers: Vec<_> =
            names.iter().zip(&known).map(|(name, header)| Header { name, text: header.text }).collect();
        let folders = Folders::in_options(options.meant());
        let find_file = |name: &str, includer: Option<&str>| {
            folders.find(name, includer).filter(|_| known.len() == given.len())
        };
        ask(&Request {
            options: options.meant(),
            device_macros: &compiler::macros(site.table(), self.job.targets(&site.devices)),
            language_versions: &compiler::language_versions(site.table(), self.job.targets(&site.devices)),
            for_clspv: options.for_clspv,
            after_crash: self.after_crash,
            headers: &headers,
            find_file: Some(&find_file),
            repair_unqualified: options.for_clspv || options.settings.repair == Policy::All,
            will_be_linked: self.job.headers.is_some(),
            host_gives_addresses: self.job.headers.is_none(),
        })
    }

    /// The twin if the driver builds it, and otherwise the log.
    fn attempt(&self, Trial { source, options, edits }: Trial) -> Result<Arc<Twin>, Vec<u8>> {
        let options = options.map(|options| self.job.options.repaired(options));
        let job = Job { options: options.as_ref().unwrap_or(self.job.options), ..*self.job };
        let prefaced = self.job.options.prefaced(source);
        let source = prefaced.as_deref().unwrap_or(source);
        if !edits.is_empty() {
            dump::repair(self.job.options.settings, self.source, source);
        }
        let program = muted(|| self.program.site.with_source(source)).or(Err(Vec::new()))?;
        let code = muted(|| job.run(&program, NO_CALLBACK));
        if code != CL_SUCCESS {
            if !edits.is_empty() {
                log::info!("the driver rejects a repaired program too (error {code})");
            }
            return Err(self.log_of(&program));
        }
        edits.iter().for_each(|edit| log::info!("repaired {edit}"));
        Ok(Twin::edited(program, edits.iter().map(|edit| format!("clshim: repaired {edit}\n")).collect()))
    }

    /// For all the devices of the build.
    fn log_of(&self, program: &DriverProgram) -> Vec<u8> {
        let of_device = |&device: &Device| info::bytes(program.build_info(device, CL_PROGRAM_BUILD_LOG)).ok();
        muted(|| self.job.targets(&program.site.devices).iter().filter_map(of_device).flatten().collect())
    }
}
