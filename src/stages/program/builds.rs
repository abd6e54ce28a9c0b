//! `clBuildProgram` and `clCompileProgram`, and the application's callback.

use std::ffi::c_void;
use std::sync::Arc;

use super::guard::guarded;
use super::job::{Callback, Header, Job, is_well_formed, leaves_a_mark, well_formed};
use super::options::Options;
use super::recipe::Input;
use super::record::{Built, Record};
use super::twin::{Origin, Plan, Twin};
use super::{outcome, registry, strategy};
use crate::api::*;
use crate::dispatch::{Stage, hook};
use crate::quirks::flags::Step;

hook!(clBuildProgram, |chain, program, num_devices, devices, options, notify, user_data| {
    let (record, listed) = (registry::program(program), well_formed(devices, num_devices));
    let targets = listed.unwrap_or_default();
    let settings =
        record.as_ref().map_or_else(|| chain.settings_for(targets), |record| record.site().settings(targets));
    let options = &Options::new(chain, settings, c_string(options), Step::Compile);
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
    let targets = listed.unwrap_or_default();
    let settings =
        record.as_ref().map_or_else(|| chain.settings_for(targets), |record| record.site().settings(targets));
    let options = &Options::new(chain, settings, c_string(options), Step::Compile);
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

/// # Safety
/// The callback suits its data.
unsafe fn serve(record: &Arc<Record>, job: &Job, (notify, data): Callback) -> cl_int {
    let turn = record.turn.lock();
    let mut decision = strategy::decide(record, job, notify.is_some());
    let built = decision.built();
    outcome::note_edits(built.twin.as_ref().map_or("", |twin| twin.log_lines()));
    // A repair may have changed the twin's options.
    let is_twins =
        built.is_deferred || built.twin.as_ref().is_some_and(|twin| twin.origin != Origin::AsGiven);
    let hidden = if is_twins { Some(job.options.asked()) } else { job.options.hidden() };
    let built = built.for_devices(&record.built(), job.targets(&record.site().devices), hidden);
    match decision.plan {
        Plan::Done(code, _) => {
            let _replaced = leaves_a_mark(code).then(|| record.adopt(built.clone()));
            if code == CL_SUCCESS {
                settle(record, &built);
            }
            drop(turn);
            if let Some(notify) = notify.filter(|_| callback::is_due(code)) {
                // SAFETY: the application gave this data for this callback.
                unsafe { notify(record.original.handle, data) };
            }
            code
        }
        Plan::Pass(twin) => {
            // The callback may come at once and look at the program, so the record must be ready for it.
            let earlier = record.adopt(built.clone());
            let _turn = notify.is_none().then_some(turn);
            let code = match (twin, notify) {
                (Some(twin), Some(notify)) => Relay::run(record, &twin, job, notify, data),
                (twin, _) => job.run(record.serving(&twin), (notify, data)),
            };
            if !leaves_a_mark(code) {
                record.adopt(earlier);
            } else if code == CL_SUCCESS && notify.is_none() {
                settle(record, &built);
            }
            code
        }
    }
}

/// Tells the cache of a build that has ended. One that calls back is told of when its first kernel is made.
pub fn settle(record: &Record, built: &Built) {
    if let Some(history) = built.history.as_ref().filter(|_| !built.is_from_cache()) {
        let log_lines = built.twin.as_ref().map_or("", |twin| twin.log_lines());
        guarded(|| history.settle(record.serving(&built.twin), log_lines));
    }
}

/// Gives the application's callback its own handle when the driver has built the twin.
struct Relay {
    record: Arc<Record>,
    /// A rebuild may replace it in the record before the driver has finished with it.
    _twin: Arc<Twin>,
    notify: Notify<Program>,
    data: *mut c_void,
}

impl Relay {
    fn run(
        record: &Arc<Record>,
        twin: &Arc<Twin>,
        job: &Job,
        notify: Notify<Program>,
        data: *mut c_void,
    ) -> cl_int {
        registry::pin(record);
        let relay = Self { record: record.clone(), _twin: twin.clone(), notify, data };
        callback::lend(relay, |lent| job.run(&twin.program, (Some(Self::fire), lent)))
    }

    unsafe extern "C" fn fire(_twin: Program, lent: *mut c_void) {
        // SAFETY: the driver hands back what it was lent, once, and the application's callback gets its own data.
        unsafe {
            let relay: Self = callback::redeem(lent);
            (relay.notify)(relay.record.original.handle, relay.data);
        }
    }
}

impl Drop for Relay {
    fn drop(&mut self) {
        registry::unpin(&self.record);
    }
}
