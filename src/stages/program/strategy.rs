//! Which program a build goes to: one from the cache, the application's own, or a repaired one.

use std::sync::Arc;
use std::time::Instant;

use super::cache::{self, Lookup};
use super::job::Job;
use super::options::Options;
use super::record::Record;
use super::repairs;
use super::twin::{Origin, Plan, Twin};
use crate::api::*;
use crate::quirks::flags::Step;

pub fn plan(record: &Record, job: &Job, calls_back: bool) -> Plan {
    let (built, has_kernels, may_be_building) = {
        let state = record.state.lock();
        (state.built.clone(), state.kernels > 0, state.may_be_building)
    };
    let targets = job.targets(&record.devices);
    let is_building = |&device: &Device| {
        info::value(record.serving(&built.twin).build_info(device, CL_PROGRAM_BUILD_STATUS))
            == Ok(CL_BUILD_IN_PROGRESS)
    };
    let is_busy = has_kernels || may_be_building && targets.iter().any(is_building);
    // The driver might find a twin free by now, and a twin that is built again ignores or misreads new options.
    if is_busy && built.twin.is_some() {
        return Plan::Done(CL_INVALID_OPERATION, None);
    }
    record.state.lock().unsaved = None;
    let plan = if is_busy || record.source.is_none() {
        Plan::Pass(None)
    } else if built.devices.iter().any(|(device, _)| !targets.contains(device)) {
        beside_other_devices(record, built.twin)
    } else if may_be_building {
        from_source(record, job, calls_back)
    } else {
        through_cache(record, job, calls_back)
    };
    record.state.lock().may_be_building |= calls_back && matches!(plan, Plan::Pass(_));
    plan
}

/// The other devices keep their executables, so the program that has them must serve this build too.
fn beside_other_devices(record: &Record, twin: Option<Arc<Twin>>) -> Plan {
    let Some(Origin::Cached(_, options)) = twin.as_ref().map(|twin| &twin.origin) else {
        return Plan::Pass(twin);
    };
    // Binaries cannot take new options, so the build that the cache spared has to be made after all.
    let options = &Options::new(record.chain, record.settings(&[]), Some(options), Step::Compile);
    match from_source(record, &Job { devices: &[], options, headers: None }, false) {
        Plan::Done(CL_SUCCESS, twin) => {
            record.adopt(twin.clone(), &record.devices, options.hidden());
            Plan::Pass(twin)
        }
        _ => Plan::Done(CL_OUT_OF_HOST_MEMORY, None),
    }
}

fn through_cache(record: &Record, job: &Job, calls_back: bool) -> Plan {
    match cache::look_up(record, job, calls_back) {
        Lookup::Hit(plan) => plan,
        Lookup::Uncacheable => from_source(record, job, calls_back),
        Lookup::Miss(miss) => {
            let start = Instant::now();
            let plan = from_source(record, job, calls_back);
            let unsaved = match plan {
                Plan::Done(CL_SUCCESS, _) => miss.built(record, job, Some(start.elapsed())),
                // The driver may refuse a rebuild or be slow to start it, and meanwhile has the earlier binaries.
                Plan::Pass(_) if record.state.lock().built.devices.is_empty() => {
                    miss.built(record, job, None)
                }
                _ => None,
            };
            record.state.lock().unsaved = unsaved;
            plan
        }
    }
}

fn from_source(record: &Record, job: &Job, calls_back: bool) -> Plan {
    repairs::build(&record.original, record.source.as_deref().unwrap_or_default(), job, calls_back)
}
