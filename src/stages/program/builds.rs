//! `clBuildProgram` and `clCompileProgram`, and the application's callback.

use std::ffi::CStr;
use std::sync::Arc;

use super::guard::guarded;
use super::job::{Callback, Header, Job, NO_CALLBACK, is_well_formed, leaves_a_mark, well_formed};
use super::options::Options;
use super::recipe::Input;
use super::record::{Built, Record};
use super::relay::Relay;
use super::source::Source;
use super::strategy::{self, Decision};
use super::twin::{Origin, Plan};
use super::{outcome, recipe, registry, repairs};
use crate::api::*;
use crate::dispatch::{Chain, Stage, hook};
use crate::quirks::flags::Step;

hook!(clBuildProgram, |chain, program, num_devices, devices, options, notify, user_data| {
    let (record, listed) = (registry::program(program), well_formed(devices, num_devices));
    let options = &options_for(chain, record.as_deref(), listed.unwrap_or_default(), c_string(options));
    if let (Some(record), Some(devices)) = (record, listed)
        && is_well_formed((notify, user_data))
    {
        return Ok(serve(&record, &Job { devices, options, headers: None }, (notify, user_data)));
    }
    let build = chain.below(Stage::Program).clBuildProgram;
    Ok(build(program, num_devices, devices, options.pointer(), notify, user_data))
});

hook!(clCompileProgram, |chain,
                         program,
                         num_devices,
                         devices,
                         options,
                         num_input_headers,
                         input_headers,
                         header_include_names,
                         notify,
                         user_data| {
    let (count, programs, names) = (num_input_headers, input_headers, header_include_names);
    let (record, listed) = (registry::program(program), well_formed(devices, num_devices));
    let options = &options_for(chain, record.as_deref(), listed.unwrap_or_default(), c_string(options));
    if let (Some(record), Some(devices)) = (record, listed)
        && let (Some(programs), Some(names)) = (well_formed(programs, count), well_formed(names, count))
        && !names.contains(&std::ptr::null())
        && is_well_formed((notify, user_data))
    {
        let inputs: Vec<_> =
            programs.iter().map(|&header| registry::program(header)?.input.clone()).collect();
        let headers: Vec<_> = (programs.iter().zip(names).zip(&inputs))
            .map(|((&program, &name), input)| Header {
                name: c_string(name).unwrap_or_default(),
                program,
                text: if let Some(Input::Source(source)) = input { &source.text } else { &[] },
            })
            .collect();
        return Ok(serve(&record, &Job { devices, options, headers: Some(&headers) }, (notify, user_data)));
    }
    let compile = chain.below(Stage::Program).clCompileProgram;
    Ok(compile(program, num_devices, devices, options.pointer(), count, programs, names, notify, user_data))
});

/// The application's options, as the settings for these devices have them.
///
/// # Safety
/// The devices are the application's, and belong to this chain.
unsafe fn options_for(
    chain: &'static Chain,
    record: Option<&Record>,
    devices: &[Device],
    asked: Option<&CStr>,
) -> Options {
    let settings = match record {
        Some(record) => record.site().settings(devices),
        // SAFETY: the caller's promise.
        None => unsafe { chain.settings_for(devices) },
    };
    Options::new(chain, settings, asked, Step::Compile)
}

/// # Safety
/// The callback suits its data.
unsafe fn serve(record: &Arc<Record>, job: &Job, (notify, data): Callback) -> cl_int {
    let turn = record.turn.lock();
    let mut decision = strategy::decide(record, job, notify.is_some());
    let earlier = record.built();
    let adopt = |decision: &mut Decision| {
        let built = decision.built();
        outcome::note_edits(built.twin.as_ref().map_or("", |twin| twin.log_lines()));
        // A repair may have changed the twin's options.
        let is_twins =
            built.is_deferred || built.twin.as_ref().is_some_and(|twin| twin.origin != Origin::AsGiven);
        let hidden = if is_twins { Some(job.options.asked()) } else { job.options.hidden() };
        record.adopt(built.for_devices(&earlier, job.targets(&record.site().devices), hidden));
    };
    let (code, twin) = match &decision.plan {
        Plan::Done(code, _) => (Some(*code), None),
        Plan::Pass(twin) => (None, twin.clone()),
    };
    // A driver's callback may come at once and look at the program, so the record must be ready for it.
    if code.is_none_or(leaves_a_mark) {
        adopt(&mut decision);
    }
    let conclude = |code| {
        if code == CL_SUCCESS {
            settle(record, &record.built());
        } else if !leaves_a_mark(code) {
            record.adopt(earlier.clone());
        }
        code
    };
    let (None, Some(notify)) = (code, notify) else {
        let code = conclude(code.unwrap_or_else(|| job.run(record.serving(&twin), NO_CALLBACK)));
        drop(turn);
        if let Some(notify) = notify.filter(|_| callback::is_due(code)) {
            // SAFETY: the application gave this data for this callback.
            unsafe { notify(record.original.handle, data) };
        }
        return code;
    };

    drop(turn);
    let hazard = decision.source.as_ref().and_then(|source| recipe::hazard(record.site(), source, job));
    let attempt = hazard.and_then(|hazard| hazard.begin()?.attempt);
    // SAFETY: the application gave this data for this callback.
    let (mut code, held_back) = unsafe { Relay::run(record, twin.clone(), job, attempt, (notify, data)) };
    let Some(relay) = held_back else { return if code == CL_SUCCESS { code } else { conclude(code) } };
    let turn = record.turn.lock();
    let repair = |source: Arc<Source>| {
        guarded(|| repairs::after_rejection(record.serving(&twin), &source.text, job, code))?
    };
    if let Some(repaired) = decision.source.take().and_then(repair) {
        (*decision.plan.twin(), code) = (Some(repaired), CL_SUCCESS);
        adopt(&mut decision);
    }
    conclude(code);
    drop(turn);
    relay.tell_application();
    code
}

/// Tells the cache of a build that has ended. One that calls back later is told of when its first kernel is made.
pub fn settle(record: &Record, built: &Built) {
    if let Some(history) = built.history.as_ref().filter(|_| !built.is_from_cache()) {
        let log_lines = built.twin.as_ref().map_or("", |twin| twin.log_lines());
        guarded(|| history.settle(record.serving(&built.twin), log_lines));
    }
}
