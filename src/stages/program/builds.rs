//! Building, compiling and linking: the entry points, and the application's callback.

use std::ffi::{c_char, c_void};
use std::sync::Arc;

use super::job::{Callback, Header, Job, leaves_a_mark};
use super::options::Options;
use super::record::Record;
use super::strategy;
use super::twin::{Plan, Twin};
use super::{guarded, lifetime, registry};
use crate::api::*;
use crate::dispatch::route::chain_of;
use crate::dispatch::{Chain, Stage};
use crate::quirks::flags::Step;
use crate::settings::DeviceSettings;

/// A list that agrees with its count. The driver is left to refuse any other.
///
/// # Safety
/// As for [`items`].
unsafe fn well_formed<'a, T>(list: *const T, count: u32) -> Option<&'a [T]> {
    // SAFETY: the caller's promise.
    (list.is_null() == (count == 0)).then(|| unsafe { items(list, count) })
}

/// The settings of a build for the listed devices, or else for those of its programs.
///
/// # Safety
/// As for [`items`].
unsafe fn settings(
    chain: &Chain,
    programs: &[Program],
    list: *const Device,
    count: u32,
) -> &'static DeviceSettings {
    // SAFETY: the caller's promise, and the devices are the application's own.
    unsafe {
        let devices = well_formed(list, count).unwrap_or_default();
        let record = programs.iter().find_map(|&program| registry::find(program));
        record.map_or_else(|| chain.settings_for(devices), |record| record.settings(devices))
    }
}

fn is_well_formed((notify, data): Callback) -> bool {
    notify.is_some() || data.is_null()
}

pub(super) unsafe extern "C" fn clBuildProgram(
    program: Program,
    count: u32,
    list: *const Device,
    options: *const c_char,
    notify: Option<Notify<Program>>,
    data: *mut c_void,
) -> cl_int {
    // SAFETY: the arguments are the application's own, but for options that we have edited.
    status(|| unsafe {
        let chain = chain_of(program)?;
        let options =
            &Options::new(chain, settings(chain, &[program], list, count), c_string(options), Step::Compile);
        Ok(match (registry::find(program), well_formed(list, count)) {
            (Some(record), Some(devices)) if is_well_formed((notify, data)) => {
                serve(&record, &Job { devices, options, headers: None }, (notify, data))
            }
            _ => (chain.below(Stage::Program).clBuildProgram)(
                program,
                count,
                list,
                options.pointer(),
                notify,
                data,
            ),
        })
    })
}

pub(super) unsafe extern "C" fn clCompileProgram(
    program: Program,
    count: u32,
    list: *const Device,
    options: *const c_char,
    header_count: u32,
    headers: *const Program,
    header_names: *const *const c_char,
    notify: Option<Notify<Program>>,
    data: *mut c_void,
) -> cl_int {
    // SAFETY: the arguments are the application's own, but for options that we have edited.
    status(|| unsafe {
        let chain = chain_of(program)?;
        let options =
            &Options::new(chain, settings(chain, &[program], list, count), c_string(options), Step::Compile);
        if let Some(record) = registry::find(program)
            && let Some(devices) = well_formed(list, count)
            && let Some(programs) = well_formed(headers, header_count)
            && let Some(names) = well_formed(header_names, header_count)
            && is_well_formed((notify, data))
        {
            let records: Vec<_> = programs.iter().map(|&header| registry::find(header)).collect();
            let headers: Vec<_> = (programs.iter().zip(names).zip(&records))
                .map(|((&program, &name), record)| Header {
                    name: c_string(name).unwrap_or_default(),
                    program,
                    text: record.as_ref().and_then(|record| record.source.as_deref()).unwrap_or_default(),
                })
                .collect();
            let job = Job { devices, options, headers: Some(&headers) };
            return Ok(serve(&record, &job, (notify, data)));
        }
        let compile = chain.below(Stage::Program).clCompileProgram;
        Ok(compile(
            program,
            count,
            list,
            options.pointer(),
            header_count,
            headers,
            header_names,
            notify,
            data,
        ))
    })
}

pub(super) unsafe extern "C" fn clLinkProgram(
    context: Context,
    count: u32,
    list: *const Device,
    options: *const c_char,
    input_count: u32,
    inputs: *const Program,
    notify: Option<Notify<Program>>,
    data: *mut c_void,
    error: ErrorOut,
) -> Program {
    // SAFETY: the arguments are the application's own, but for edited options and twins in their programs' places.
    error.or_report(|| unsafe {
        let chain = chain_of(context)?;
        let given = items(inputs, input_count);
        let options = Options::new(chain, settings(chain, given, list, count), c_string(options), Step::Link);
        let twins: Vec<_> = given.iter().map(|&input| registry::find(input)?.twin()).collect();
        let serving =
            |(&input, twin): (_, &Option<Arc<Twin>>)| twin.as_ref().map_or(input, |t| t.program.handle);
        let serving: Vec<_> = given.iter().zip(&twins).map(serving).collect();
        let inputs = if serving.is_empty() { inputs } else { serving.as_ptr() };

        let link = chain.below(Stage::Program).clLinkProgram;
        let program = link(context, count, list, options.pointer(), input_count, inputs, notify, data, error);
        if options.hidden().is_some()
            && let Some(record) = lifetime::track(chain, context, program, || None)
        {
            record.adopt(
                None,
                well_formed(list, count).filter(|_| count > 0).unwrap_or(&record.devices),
                options.hidden(),
            );
        }
        Ok(program)
    })
}

/// # Safety
/// The callback suits its data.
unsafe fn serve(record: &Arc<Record>, job: &Job, (notify, data): Callback) -> cl_int {
    let turn = record.turn.lock();
    let plan = guarded(|| strategy::plan(record, job, notify.is_some())).unwrap_or(Plan::Pass(None));
    let adopt = |twin: Option<_>| {
        // A repair may have changed the twin's options.
        let hidden = twin.is_some().then(|| job.options.asked()).or(job.options.hidden());
        record.adopt(twin, job.targets(&record.devices), hidden)
    };
    match plan {
        Plan::Done(code, twin) => {
            let replaced = leaves_a_mark(code).then(|| adopt(twin));
            drop((turn, replaced));
            if let Some(notify) = notify.filter(|_| callback::is_due(code)) {
                // SAFETY: the caller's promise.
                unsafe { notify(record.original.handle, data) };
            }
            code
        }
        Plan::Pass(twin) => {
            // The callback may come at once and look at the program, so the record must be ready for it.
            let earlier = adopt(twin.clone());
            let _turn = notify.is_none().then_some(turn);
            let code = match (twin, notify) {
                (Some(twin), Some(notify)) => Relay::run(record, &twin, job, notify, data),
                (twin, _) => job.run(record.serving(&twin), (notify, data)),
            };
            if !leaves_a_mark(code) {
                record.restore(earlier);
            }
            code
        }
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
