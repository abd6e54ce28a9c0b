//! Asking the repair engine about a program, and building what it offers.

use std::cell::Cell;
use std::fs;
use std::sync::Arc;

use twox_hash::XxHash3_128;

use super::held::Held;
use super::job::{Headers, Job, NO_CALLBACK};
use super::notices::muted;
use super::record::{Origin, Record, Twin};
use super::{compiler, registry};
use crate::api::*;
use crate::repair::{self, Declined, Header, Repair, Request};
use crate::settings::{self, Repair as Policy};

/// How many repairs are built after the driver has rejected a source.
const MAX_RETRIES: usize = 3;

/// On Clspv, analyses a new program that looks suspect and makes its twin.
pub fn prepare(record: &Record) {
    let Some(source) = &record.source else { return };
    if settings::get().repair == Policy::Off
        || !repair::looks_suspect(source)
        || !compiler::is_clspv(record.chain)
    {
        return;
    }
    let device_macros = &compiler::macros(record.original.table, &record.devices, true);
    let request = Request { device_macros, repair_unqualified: true, ..Request::default() };
    if let Ok(Some(repair)) = repair::repair(source, &request)
        && let Ok(program) = record.original.with_source(&repair.source)
    {
        record.state.lock().prepared = Some((repair.source, program));
    }
}

pub struct Mender<'a> {
    record: &'a Record,
    job: &'a Job<'a>,
    source: &'a [u8],
    prepared: Cell<Option<(Vec<u8>, Held)>>,
    is_past_limit: Cell<bool>,
}

impl<'a> Mender<'a> {
    pub fn new(record: &'a Record, job: &'a Job<'a>) -> Self {
        let source = record.source.as_deref().unwrap_or_default();
        let prepared = record.state.lock().prepared.take().into();
        Self { record, job, source, prepared, is_past_limit: false.into() }
    }

    fn is_allowed(&self) -> bool {
        settings::get().repair != Policy::Off && !self.is_past_limit.get()
    }

    fn with_request<R>(&self, ask: impl FnOnce(&Request) -> R) -> R {
        let (record, options) = (self.record, self.job.options);
        let read = |(&program, &name)| {
            // SAFETY: the names are the application's own.
            let name = unsafe { c_string(name) }.unwrap_or_default().to_string_lossy();
            (name, registry::find(program))
        };
        let given: Vec<_> =
            self.job.headers.iter().flat_map(|h| h.programs.iter().zip(h.names)).map(read).collect();
        let headers: Vec<_> = (given.iter())
            .map(|(name, header)| Header {
                name,
                text: header.as_ref().and_then(|header| header.source.as_deref()).unwrap_or_default(),
            })
            .collect();
        ask(&Request {
            options: options.meant(),
            device_macros: &compiler::macros(
                record.original.table,
                self.job.targets(&record.devices),
                options.for_clspv,
            ),
            headers: &headers,
            repair_unqualified: options.for_clspv || settings::get().repair == Policy::All,
            will_be_linked: self.job.headers.is_some(),
        })
    }

    /// The repair to build before the original, which spares Clspv a compilation that is sure to fail.
    pub fn foreseen(&self) -> Option<Repair> {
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
    pub fn candidates(&self, tried: Option<Repair>) -> impl Iterator<Item = Repair> {
        let all = move |request: &Request| -> Vec<_> {
            let untried = |repair: &Repair| Some(repair) != tried.as_ref();
            repair::candidates(self.source, request).filter(untried).take(MAX_RETRIES).collect()
        };
        std::iter::once_with(move || self.is_allowed().then(|| self.with_request(all))).flatten().flatten()
    }

    /// Logs why a source that the driver has rejected stays as it is.
    pub fn explain(&self) {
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
    pub fn unrepaired(&self) -> Result<Option<Arc<Twin>>, cl_int> {
        let Some(source) = self.job.options.prefaced(self.source) else { return Ok(None) };
        Ok(Some(Twin::new(self.record.original.with_source(&source)?, Origin::Edited(String::new()))))
    }

    /// The twin, if the driver builds it.
    pub fn attempt(&self, repair: &Repair) -> Option<Arc<Twin>> {
        let original = &self.record.original;
        let prefaced = self.job.options.prefaced(&repair.source);
        let source = prefaced.as_ref().unwrap_or(&repair.source);
        let program = match self.prepared.take().filter(|(prepared, _)| prepared == source) {
            Some((_, program)) => program,
            None => original.with_source(source).ok()?,
        };
        dump(self.source, source);

        let mut programs = self.job.headers.map_or_else(Vec::new, |headers| headers.programs.to_vec());
        let mut new_headers = Vec::new();
        for (index, text) in &repair.headers {
            let before = registry::find(programs[*index])?;
            dump(before.source.as_deref()?, text);
            let header = original.with_source(text).ok()?;
            programs[*index] = header.handle;
            new_headers.push(header);
        }
        let headers = self.job.headers.map(|headers| Headers { programs: &programs, ..headers });
        let code = muted(|| Job { headers, ..*self.job }.run(&program, NO_CALLBACK));
        if code != CL_SUCCESS {
            log::info!("the driver rejects a repaired program too (error {code})");
            return None;
        }
        repair.edits.iter().for_each(|edit| log::info!("repaired {edit}"));
        let notes = repair.edits.iter().map(|edit| format!("clshim: repaired {edit}\n")).collect();
        Some(Twin::new(program, Origin::Edited(notes)))
    }
}

fn dump(before: &[u8], after: &[u8]) {
    let Some(folder) = &settings::get().dump else { return };
    let name = XxHash3_128::oneshot(&[before, after].concat()) as u64;
    let write = |stage, text| fs::write(folder.join(format!("{name:016x}.{stage}.cl")), text);
    let written = fs::create_dir_all(folder)
        .and_then(|()| write("before", before))
        .and_then(|()| write("after", after));
    if let Err(error) = written {
        log::warn!("cannot write to CLSHIM_DUMP={folder:?}: {error}");
    }
}
