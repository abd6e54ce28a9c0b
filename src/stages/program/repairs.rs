//! Asking the repair engine about a program, and building what it offers.

use std::cell::Cell;
use std::sync::Arc;

use super::context_errors::muted;
use super::driver_program::DriverProgram;
use super::job::{Job, NO_CALLBACK, is_failure};
use super::twin::{Plan, Twin};
use super::{compiler, dump};
use crate::api::*;
use crate::repair::{self, Declined, Header, Repair, Request};
use crate::settings::Repair as Policy;

/// How many repairs are built after the driver has rejected a source.
const MAX_RETRIES: usize = 3;

/// Builds `source`, which is the text of `program`, and repairs it if need be. `program` is left unbuilt if a twin
/// goes first. With `calls_back`, the build is left to the caller where there is no repair to try.
pub fn build(program: &DriverProgram, source: &[u8], job: &Job, calls_back: bool) -> Plan {
    let repairer = Repairer { program, job, source, is_past_limit: false.into() };
    let foreseen = repairer.foreseen();
    if let Some(twin) = foreseen.as_ref().and_then(|repair| repairer.attempt(repair)) {
        return Plan::Done(CL_SUCCESS, Some(twin));
    }
    let mut repairs = repairer.candidates(foreseen).peekable();
    let unrepaired = match repairer.unrepaired() {
        Ok(twin) => twin,
        Err(code) => return Plan::Done(code, None),
    };
    // A repair must end inside the call. Where there is none to try, the build can stay asynchronous.
    if calls_back && repairs.peek().is_none() {
        return Plan::Pass(unrepaired);
    }
    let code = job.run(unrepaired.as_ref().map_or(program, |twin| &twin.program), NO_CALLBACK);
    if is_failure(code) {
        if let Some(twin) = repairs.find_map(|repair| repairer.attempt(&repair)) {
            return Plan::Done(CL_SUCCESS, Some(twin));
        }
        repairer.explain();
    }
    Plan::Done(code, unrepaired)
}

struct Repairer<'a> {
    program: &'a DriverProgram,
    job: &'a Job<'a>,
    source: &'a [u8],
    is_past_limit: Cell<bool>,
}

impl Repairer<'_> {
    fn is_allowed(&self) -> bool {
        self.job.options.settings.repair != Policy::Off && !self.is_past_limit.get()
    }

    fn with_request<R>(&self, ask: impl FnOnce(&Request) -> R) -> R {
        let (site, options) = (&self.program.site, self.job.options);
        let given = self.job.headers.unwrap_or_default();
        let names: Vec<_> = given.iter().map(|header| header.name.to_string_lossy()).collect();
        let headers: Vec<_> =
            names.iter().zip(given).map(|(name, header)| Header { name, text: header.text }).collect();
        ask(&Request {
            options: options.meant(),
            device_macros: &compiler::macros(
                site.table(),
                self.job.targets(&site.devices),
                options.for_clspv,
            ),
            headers: &headers,
            repair_unqualified: options.for_clspv || options.settings.repair == Policy::All,
            will_be_linked: self.job.headers.is_some(),
        })
    }

    /// The repair to build before the original, which spares Clspv a compilation that is sure to fail.
    fn foreseen(&self) -> Option<Repair> {
        if !(self.is_allowed() && self.job.options.for_clspv && repair::looks_suspect(self.source)) {
            return None;
        }
        self.with_request(|request| repair::repair(self.source, request)).unwrap_or_else(|declined| {
            if matches!(declined, Declined::PastLimit(_)) {
                self.report(&declined);
            }
            None
        })
    }

    /// The repairs to build if the driver rejects the original. Nothing is analysed until one is asked for.
    fn candidates(&self, tried: Option<Repair>) -> impl Iterator<Item = Repair> {
        let all = move |request: &Request| -> Vec<_> {
            let untried = |repair: &Repair| Some(repair) != tried.as_ref();
            repair::candidates(self.source, request).filter(untried).take(MAX_RETRIES).collect()
        };
        std::iter::once_with(move || self.is_allowed().then(|| self.with_request(all))).flatten().flatten()
    }

    /// Logs why a source that the driver has rejected stays as it is.
    fn explain(&self) {
        if self.is_allowed()
            && let Err(declined) = self.with_request(|request| repair::repair(self.source, request))
        {
            self.report(&declined);
        }
    }

    fn report(&self, declined: &Declined) {
        self.is_past_limit.set(matches!(declined, Declined::PastLimit(_)));
        let level = if self.is_past_limit.get() { log::Level::Warn } else { log::Level::Info };
        log::log!(level, "a program goes to the driver unrepaired: {declined}");
    }

    /// `None` if the application's own program will do, as it does unless options had to move into the text.
    fn unrepaired(&self) -> Result<Option<Arc<Twin>>, cl_int> {
        let Some(source) = self.job.options.prefaced(self.source) else { return Ok(None) };
        Ok(Some(Twin::edited(self.program.site.with_source(&source)?, String::new())))
    }

    /// The twin, if the driver builds it.
    fn attempt(&self, repair: &Repair) -> Option<Arc<Twin>> {
        let site = &self.program.site;
        let prefaced = self.job.options.prefaced(&repair.source);
        let source = prefaced.as_ref().unwrap_or(&repair.source);
        let program = site.with_source(source).ok()?;
        dump::repair(self.job.options.settings, self.source, source);

        let mut headers = self.job.headers.map(<[_]>::to_vec);
        let mut new_headers = Vec::new();
        for (index, text) in &repair.headers {
            let (header, repaired) = (&mut headers.as_mut()?[*index], site.with_source(text).ok()?);
            dump::repair(self.job.options.settings, header.text, text);
            header.program = repaired.handle;
            new_headers.push(repaired);
        }
        let headers = headers.as_deref();
        let code = muted(|| Job { headers, ..*self.job }.run(&program, NO_CALLBACK));
        if code != CL_SUCCESS {
            log::info!("the driver rejects a repaired program too (error {code})");
            return None;
        }
        repair.edits.iter().for_each(|edit| log::info!("repaired {edit}"));
        let lines = repair.edits.iter().map(|edit| format!("clshim: repaired {edit}\n")).collect();
        Some(Twin::edited(program, lines))
    }
}
