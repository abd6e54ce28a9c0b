//! `clLinkProgram`.

use std::ffi::c_void;
use std::ptr;
use std::sync::Arc;

use super::context_errors::muted;
use super::crashes::Hazard;
use super::driver_program::Site;
use super::history::History;
use super::job::{Job, well_formed};
use super::options::Options;
use super::recipe::Input;
use super::record::{Built, Need, Record};
use super::twin::Twin;
use super::{builds, registry, strategy};
use crate::api::*;
use crate::cache::{Attempt, Digest};
use crate::dispatch::{Stage, hook};
use crate::quirks::flags::Step;
use crate::sync::Mutex;

hook!(clLinkProgram, |chain,
                      context,
                      num_devices,
                      devices,
                      options,
                      num_input_programs,
                      input_programs,
                      notify,
                      user_data,
                      error| {
    let given = items(input_programs, num_input_programs);
    let records: Vec<_> = given.iter().map(|&input| registry::program(input)).collect();
    // The driver is left to judge a context that none of our programs is in.
    let site =
        records.iter().flatten().map(|record| record.site()).find(|site| site.context.handle == context);
    let listed = well_formed(devices, num_devices);
    let targets = listed.unwrap_or_default();
    let settings = site.map_or_else(|| chain.settings_for(targets), |site| site.settings(targets));
    let options = Options::new(chain, settings, c_string(options), Step::Link);

    let is_plain = listed.is_some() && notify.is_none() && user_data.is_null();
    let job = Job { devices: targets, options: &options, headers: None };
    let history = site
        .filter(|_| is_plain)
        .and_then(|site| strategy::look_up(site, objects(site, &records)?, &job, false));
    if let Some(spared) = history.as_ref().and_then(without_linking) {
        error.set(CL_SUCCESS);
        return Ok(spared);
    }

    let twins = records
        .iter()
        .map(|record| record.as_ref().map_or(Ok(None), |record| record.executable(Need::Passing)));
    let twins = twins.collect::<Result<Vec<_>, _>>()?;
    let serving: Vec<_> = given
        .iter()
        .zip(&twins)
        .map(|(&input, twin)| twin.as_ref().map_or(input, |twin| twin.program.handle))
        .collect();
    let inputs = if serving.is_empty() { input_programs } else { serving.as_ptr() };
    let link = |notify, data, error| {
        let link = chain.below(Stage::Program).clLinkProgram;
        link(
            context,
            num_devices,
            devices,
            options.pointer(),
            num_input_programs,
            inputs,
            notify,
            data,
            error,
        )
    };
    let hazard = site.and_then(|site| Hazard::of(site, &options, || what_is_linked(&records, &twins)));
    let underway = hazard.as_ref().map(Hazard::begin);
    if let (Some(site), Some(None)) = (site, &underway) {
        let failed = Hazard::refusal(site, &job)?.retain()?.give_away();
        notify.inspect(|notify| notify(failed, user_data));
        error.set(CL_LINK_PROGRAM_FAILURE);
        return Ok(failed);
    }
    if history.is_none() && options.hidden().is_none() && hazard.is_none() {
        return Ok(link(notify, user_data, error));
    }

    let site = site.cloned().map_or_else(|| Site::new(chain, context), Ok).ok();
    let built = site.as_ref().map(|site| {
        let built = Built { history, ..Built::default() };
        (site.clone(), built.for_devices(&Built::default(), job.targets(&site.devices), options.hidden()))
    });
    let newcomer = Arc::new(Newcomer(Mutex::new(built)));
    let (mut program, mut code) = (Program::NULL, CL_SUCCESS);
    let own_error = ErrorOut::new(&raw mut code);
    let mut underway = underway.flatten();
    if let Some(notify) = notify {
        let attempt = underway.as_mut().and_then(|underway| underway.attempt.take());
        callback::lend((newcomer.clone(), attempt, notify, user_data), |lent| {
            program = link(Some(on_linked), lent, own_error);
            ptr::read(&raw const code)
        });
    } else {
        program = link(None, user_data, own_error);
    }
    drop(underway);
    if let Some(record) = newcomer.follow(program).filter(|_| code == CL_SUCCESS) {
        builds::settle(&record, &record.built());
    }
    error.set(code);
    Ok(program)
});

/// The input of a link, if every object is of this context and was compiled in a way that the cache knows.
fn objects(site: &Site, records: &[Option<Arc<Record>>]) -> Option<Input> {
    let compiled = |record: &Option<Arc<Record>>| {
        let history = record
            .as_ref()
            .filter(|record| record.site().context.handle == site.context.handle)?
            .built()
            .history;
        history.filter(|history| history.recipe.headers.is_some() && history.has_succeeded())
    };
    let histories = records.iter().map(compiled).collect::<Option<Vec<_>>>()?;
    let keys: Vec<_> = histories.iter().map(|history| history.key()).collect();
    Some(Input::Objects(Digest::of(&keys), histories.iter().map(|history| history.recipe.clone()).collect()))
}

/// Hashes each object's input and the options that it was compiled with.
fn what_is_linked(records: &[Option<Arc<Record>>], twins: &[Option<Arc<Twin>>]) -> Digest {
    let of_object = |(record, twin): (&Option<Arc<Record>>, _)| {
        let (record, device) = (record.as_ref()?, *record.as_ref()?.site().devices.first()?);
        let options =
            muted(|| info::bytes(record.serving(twin).build_info(device, CL_PROGRAM_BUILD_OPTIONS)));
        Some((record.input.as_ref().map(Input::digest), options.ok()))
    };
    Digest::of(&records.iter().zip(twins).map(of_object).collect::<Vec<_>>())
}

/// The application's handle for a link that the cache can spare.
fn without_linking(history: &Arc<History>) -> Option<Program> {
    let (site, recipe) = (&history.recipe.site, &history.recipe);
    let built = strategy::from_history(history, false)?.built();
    let (handle, original) = site.placeholder().ok()?;
    let record = Record::new(original, Some(recipe.input.clone()), true);
    record.adopt(built.for_devices(&Built::default(), &site.devices, Some(recipe.options.asked())));
    registry::add_program(record);
    Some(handle)
}

/// What is to be noted of the program that a link makes. Its callback may see it first, and may release it before the
/// call returns, so whichever of the two comes first starts the record.
struct Newcomer(Mutex<Option<(Arc<Site>, Built)>>);

impl Newcomer {
    /// # Safety
    /// If this is the first call, `program` is null or the link's live result.
    unsafe fn follow(&self, program: Program) -> Option<Arc<Record>> {
        let mut waiting = self.0.lock();
        let (site, built) = waiting.take()?;
        // SAFETY: the application has not seen it yet, since both ways to it wait for the lock.
        let record = Record::new(unsafe { site.retain(program) }.ok()?, None, false);
        record.adopt(built);
        registry::add_program(record.clone());
        Some(record)
    }
}

unsafe extern "C" fn on_linked(program: Program, lent: *mut c_void) {
    // SAFETY: the driver hands back what it was lent, once, and the application's callback gets its own data.
    unsafe {
        let (newcomer, attempt, notify, data): (Arc<Newcomer>, Option<Attempt>, Notify<Program>, _) =
            callback::redeem(lent);
        drop(attempt);
        newcomer.follow(program);
        notify(program, data);
    }
}
