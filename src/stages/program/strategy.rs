//! Where a build goes: nowhere yet, to the cache's binaries, to the application's own program, or to a repaired one.

use std::sync::Arc;

use super::driver_program::Site;
use super::dump;
use super::guard::guarded;
use super::history::History;
use super::job::Job;
use super::outcome;
use super::recipe::{Input, Recipe, build_source};
use super::record::{Built, Record};
use super::several_devices;
use super::source::Source;
use super::twin::{Origin, Plan, Twin};
use crate::api::*;
use crate::settings::Cache;

pub struct Decision {
    pub plan: Plan,
    pub history: Option<Arc<History>>,
    /// The plan is then a success with no twin yet.
    pub is_deferred: bool,
    /// What the driver is to compile, if it may yet need repair.
    pub source: Option<Arc<Source>>,
}

impl From<Plan> for Decision {
    fn from(plan: Plan) -> Self {
        Self { plan, history: None, is_deferred: false, source: None }
    }
}

impl Decision {
    /// What the program will have, less its devices.
    pub fn built(&mut self) -> Built {
        let (twin, history) = (self.plan.twin().clone(), self.history.clone());
        Built { twin, history, is_deferred: self.is_deferred, devices: Vec::new() }
    }
}

pub fn decide(record: &Record, job: &Job, calls_back: bool) -> Decision {
    let (built, has_kernels, may_be_building, is_specialised) = {
        let state = record.state.lock();
        (state.built.clone(), state.kernels > 0, state.may_be_building, state.is_specialised)
    };
    let targets = job.targets(&record.site().devices);
    let is_building = |&device: &Device| {
        info::value(record.serving(&built.twin).build_info(device, CL_PROGRAM_BUILD_STATUS))
            == Ok(CL_BUILD_IN_PROGRESS)
    };
    if has_kernels || may_be_building && targets.iter().any(is_building) {
        // The driver knows of no stand-in and might find a twin free by now, and a twin that is built again ignores or
        // misreads new options.
        let is_hidden = built.twin.is_some() || built.is_deferred;
        return if is_hidden { Plan::Done(CL_INVALID_OPERATION, None) } else { Plan::Pass(None) }.into();
    }
    let on_what_there_is = || record.rebuildable().map_or_else(|code| Plan::Done(code, None), Plan::Pass);
    // The other devices keep their executables, so the program that has them must serve this build too.
    let is_beside_others = built.devices.iter().any(|(device, _)| !targets.contains(device));
    let is_first = built.devices.is_empty();
    let mut decision = match &record.input {
        Some(Input::Source(source)) if !is_beside_others => {
            of_source(record, source, job, calls_back, !may_be_building)
        }
        Some(Input::Source(source)) => match on_what_there_is() {
            Plan::Pass(Some(twin)) => guarded(|| several_devices::twin_for(record, twin, source, job))
                .flatten()
                .map_or(Plan::Done(CL_INVALID_OPERATION, None), |twin| Plan::Pass(Some(twin))),
            plan => plan,
        }
        .into(),
        Some(input @ Input::Compiled(..)) if is_first && !is_specialised && job.headers.is_none() => {
            match look_up(record.site(), input.clone(), job, calls_back) {
                Some(history) if built.is_deferred && history.can_wait() => defer(history),
                history => Decision { history, ..on_what_there_is().into() },
            }
        }
        _ => on_what_there_is().into(),
    };
    if calls_back && matches!(decision.plan, Plan::Pass(_)) {
        record.state.lock().may_be_building = true;
        // The driver may refuse a rebuild or be slow to start it, and meanwhile has the earlier binaries.
        if !is_first && !decision.built().is_from_cache() {
            decision.history = None;
        }
    }
    decision
}

/// `None` if the build is left out of the cache.
pub fn look_up(site: &Arc<Site>, input: Input, job: &Job, calls_back: bool) -> Option<Arc<History>> {
    if site.settings(&[]).cache == Cache::Off {
        return None;
    }
    let opened = guarded(|| History::open(Recipe::new(site, input, job)?, calls_back))?;
    outcome::note(if opened.is_ok() { "cache miss" } else { "not cached" });
    opened.inspect_err(|doubt| log::debug!("cache: a program is left out, because {doubt}")).ok()
}

fn defer(history: Arc<History>) -> Decision {
    log::debug!("cache: deferred {history}, which earlier starts did not use");
    outcome::note("deferred");
    Decision { history: Some(history), is_deferred: true, ..Plan::Done(CL_SUCCESS, None).into() }
}

/// A decision that spares the driver the compilation, if earlier starts allow one.
pub fn from_history(history: &Arc<History>, calls_back: bool) -> Option<Decision> {
    if history.can_wait() {
        return Some(defer(history.clone()));
    }
    let plan = guarded(|| history.load(calls_back))??;
    outcome::note("cache hit");
    Some(Decision { history: Some(history.clone()), ..plan.into() })
}

fn of_source(
    record: &Record,
    source: &Arc<Source>,
    job: &Job,
    calls_back: bool,
    may_cache: bool,
) -> Decision {
    guarded(|| dump::build(source, job));
    let replacement = guarded(|| dump::replacement(job.options.settings, source)).flatten();
    let (path, source) =
        replacement.map_or((None, source.clone()), |(path, text)| (Some(path), Arc::new(text)));
    path.as_ref().inspect(|path| log::info!("building {path:?} in place of the application's source"));

    let history =
        may_cache.then(|| look_up(record.site(), Input::Source(source.clone()), job, calls_back)).flatten();
    if let Some(decision) = history.as_ref().and_then(|history| from_history(history, calls_back)) {
        return decision;
    }
    let plan = match path {
        None => build_source(&record.original, &source, job, calls_back),
        Some(path) => match record.site().with_source(&source.text) {
            Ok(program) => {
                let mut plan = build_source(&program, &source, job, calls_back);
                let lines = format!("clshim: built {path:?} in place of the source\n");
                plan.twin().get_or_insert_with(|| Twin::new(program, Origin::Edited(lines)));
                plan
            }
            Err(code) => Plan::Done(code, None),
        },
    };
    Decision { history, source: Some(source), ..plan.into() }
}
