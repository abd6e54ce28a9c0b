//! Building a repaired program for some of its devices, with other options than the rest were built with.

use std::sync::Arc;

use super::context_errors::muted;
use super::job::{Job, NO_CALLBACK};
use super::options::Options;
use super::recipe::build_source;
use super::record::Record;
use super::source::Source;
use super::twin::Twin;
use crate::api::*;
use crate::quirks::flags::Step;
use crate::repair::without_opening_guards;

/// A twin that has the other devices' executables, and whose text is right for this build too.
///
/// One program has one text, and a repair may have written out a macro or a header that the new options change. So
/// the repair is made afresh, and `None` means that it came out differently.
pub fn twin_for(record: &Record, twin: Arc<Twin>, source: &Arc<Source>, job: &Job) -> Option<Arc<Twin>> {
    let (site, built) = (record.site(), record.built());
    let has_same_options =
        built.devices.iter().all(|(_, options)| options.as_deref() == Some(job.options.asked()));
    if has_same_options || !twin.log_lines().contains("repaired") {
        return Some(twin);
    }
    let afresh =
        muted(|| build_source(&site.with_source(&source.text).ok()?, source, job, false).twin().take())?;
    let [old, new] = [&twin, &afresh].map(|twin| info::bytes(twin.program.query(CL_PROGRAM_SOURCE)).ok());
    let (old, new) = (old?, new?);
    // The guards name the options' values. The driver has passed each set of them, so they have done their work.
    let text = Some(without_opening_guards(&old)).filter(|text| *text == without_opening_guards(&new))?;
    let program = site.with_source(text).ok()?;
    for (device, asked) in built.devices.iter().filter(|(device, _)| !job.devices.contains(device)) {
        let devices = &[*device];
        let options = &Options::new(site.chain, site.settings(devices), asked.as_deref(), Step::Compile);
        check(muted(|| Job { devices, options, ..*job }.run(&program, NO_CALLBACK))).ok()?;
    }
    Some(Twin::edited(program, twin.log_lines().into()))
}
