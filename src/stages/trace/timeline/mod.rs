//! Turning a journal's records into a timeline and a summary.

mod arguments;
mod file;
pub mod markers;
mod queue_tracks;
mod summary;

use std::fs::File;
use std::mem;
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

use rustc_hash::FxHashMap;

use self::arguments::{Arguments, Shown};
use self::file::{Quoted, Time, TraceFile, Track};
use self::queue_tracks::QueueTracks;
pub use self::summary::Summary;
use super::journal::{self, Fields, Journal, Reader, Record, Tag};
use super::signature::{Role, Scalar, Signature, noun};
use crate::api::*;

/// Queues are shown as threads, with ids above any that Linux gives.
const FIRST_QUEUE_TRACK: u64 = 5_000_000;

/// A trace whose end is not known is drawn longer by one part in this many.
const UNKNOWN_END: u64 = 20;

/// A call that has begun and not ended.
struct Open {
    /// `None` for clshim's own work.
    signature: Option<&'static Signature>,
    name: std::borrow::Cow<'static, str>,
    start: u64,
    arguments: Arguments,
    kernel_name: Option<String>,
    notes: Vec<String>,
}

#[derive(Default)]
struct Thread {
    track: Track,
    calls: u64,
    /// A callback's calls are inside the call that it came from.
    open: Vec<Open>,
}

#[derive(Default)]
struct Object {
    references: u64,
    name: String,
    bytes: u64,
    pixel_bytes: u64,
}

/// A command whose times are yet to come.
struct Awaited {
    function: &'static str,
    kernel_name: Option<String>,
    track: Track,
    call: Range<u64>,
    bytes: u64,
}

#[derive(Default)]
struct QueueRows {
    title: String,
    placing: QueueTracks,
    threads: Vec<u64>,
}

/// Objects, commands and queues are kept by process, and then by handle or number.
pub struct Timeline {
    reader: Reader,
    file: TraceFile,
    threads: Vec<Thread>,
    objects: FxHashMap<(u64, Kind, u64), Object>,
    awaited: FxHashMap<(u64, u64), Awaited>,
    queues: FxHashMap<(u64, u64), QueueRows>,
    queues_made: u64,
    next_id: u64,
    dropped: u64,
    latest: u64,
    summary: Summary,
}

impl Timeline {
    /// `file` has its head, and whatever follows that is written over.
    pub fn new(file: File) -> Self {
        Self {
            reader: Reader::default(),
            file: TraceFile::new(file),
            threads: Vec::new(),
            objects: FxHashMap::default(),
            awaited: FxHashMap::default(),
            queues: FxHashMap::default(),
            queues_made: 0,
            next_id: 0,
            dropped: 0,
            latest: 0,
            summary: Summary::default(),
        }
    }

    /// Brings the file up to `time`, while the trace goes on.
    pub fn catch_up(&mut self, journal: &Journal, time: u64) {
        let state = if journal::is_full(journal) {
            "The trace is full, and later calls are dropped"
        } else {
            "The last calls may be missing"
        };
        self.file.close_with(
            time + time / UNKNOWN_END,
            "unfinished",
            &format!("{state}. `clshim trace --finish` adds the last from this file's journal."),
        );
        self.read(journal, Some(time));
        self.file.flush();
    }

    /// `end` is not known of a trace that was left behind.
    pub fn finish(mut self, journal: &Journal, end: Option<u64>) -> Summary {
        self.read(journal, None);
        (0..self.threads.len()).for_each(|stream| self.leave_unfinished(stream));
        let dropped = self.dropped + journal.header().unrecorded.load(Relaxed);
        // Calls that were dropped may have released them.
        for (&(_, kind, _), object) in self.objects.iter().filter(|_| dropped == 0) {
            self.summary.never_released.add(noun(kind), 0, object.bytes);
        }
        self.file.flush();
        let warnings = &mut self.summary.warnings;
        if dropped > 0 {
            let limit = journal::LIMIT >> 20;
            warnings.push(format!(
                "{dropped} calls were dropped, as the journal's {limit} MiB or the disk was full. \
                 The trace has the first calls, and each thread's last."
            ));
        }
        if self.file.left_out > 0 {
            let why =
                self.file.error.take().map_or("it is limited to 1 GiB".into(), |error| error.to_string());
            warnings.push(format!("{} events were dropped from the timeline: {why}.", self.file.left_out));
        }
        for warning in warnings.iter() {
            self.file.event(
                'i',
                Track::default(),
                self.latest,
                warning,
                format_args!(r#","cat":"dropped","s":"g""#),
            );
        }
        if !self.awaited.is_empty() {
            let count = self.awaited.len();
            warnings.push(format!(
                "{count} commands have no device times: they were not waited for, or the driver gave none."
            ));
        }
        let end = end.unwrap_or(self.latest.saturating_add(self.latest / UNKNOWN_END));
        self.file.close_with(end, "summary", &self.summary.to_string());
        self.file.flush();
        self.summary
    }

    fn read(&mut self, journal: &Journal, until: Option<u64>) {
        let mut reader = mem::take(&mut self.reader);
        reader.read(journal, until, |record| self.take(journal, record));
        self.reader = reader;
    }

    fn take(&mut self, journal: &Journal, Record { stream, tag, time, mut fields }: Record) {
        if self.threads.len() <= stream {
            self.threads.resize_with(stream + 1, Thread::default);
        }
        self.latest = self.latest.max(time);
        let process = self.threads[stream].track.process;
        match tag {
            Tag::Begin(entry) => self.begin(stream, time, Signature::of(entry), fields),
            Tag::Work => {
                let (name, arguments) = (fields.text().into_owned().into(), Arguments::default());
                let work = Open {
                    signature: None,
                    name,
                    start: time,
                    arguments,
                    kernel_name: None,
                    notes: Vec::new(),
                };
                self.threads[stream].open.push(work);
                self.threads[stream].calls += 1;
            }
            Tag::End => self.end(stream, time, fields),
            Tag::Note => {
                if let Some(call) = self.threads[stream].open.last_mut() {
                    let (key, text) = (fields.text(), fields.text());
                    call.arguments.json += &format!("{}:{},", Quoted(&key), Quoted(&text));
                    call.notes.push(text.into());
                }
            }
            Tag::Object => self.describe(process, fields),
            Tag::Command => self.command(process, fields),
            Tag::Thread => self.change_thread(journal, stream, fields),
            Tag::Jump => {}
        }
    }

    fn change_thread(&mut self, journal: &Journal, stream: usize, mut fields: Fields) {
        let calls = fields.number();
        let track = Track { process: fields.number(), thread: fields.number() };
        let thread = &mut self.threads[stream];
        let gap = calls.saturating_sub(mem::replace(&mut thread.calls, calls));
        if gap > 0 {
            self.dropped += gap + mem::take(&mut thread.open).len() as u64;
            if journal.header().has_lost_names.load(Relaxed) != 0 {
                self.objects.clear();
            }
        }
        if thread.track != track {
            self.leave_unfinished(stream);
            self.threads[stream].track = track;
            self.file.name("process_name", track, &fields.text());
            self.file.name("thread_name", track, &fields.text());
        }
    }

    fn begin(&mut self, stream: usize, start: u64, signature: &'static Signature, fields: Fields) {
        let thread = &mut self.threads[stream];
        let mut arguments = Arguments::read(signature, fields);
        let process = thread.track.process;
        let kernel = arguments.kernel.and_then(|kernel| self.objects.get(&(process, Kernel::KIND, kernel)));
        let kernel_name = kernel.map(|kernel| kernel.name.clone()).filter(|name| !name.is_empty());
        if let Some(name) = &kernel_name {
            arguments.add("kernel_name", Quoted(name));
        }
        // A release counts at once, because another thread may be given the handle before this one returns.
        if let Role::Retain(kind) | Role::Release(kind) = signature.role
            && let key = (process, kind, arguments.subject)
            && let Some(object) = self.objects.get_mut(&key)
        {
            object.references = if signature.role == Role::Retain(kind) {
                object.references + 1
            } else {
                object.references - 1
            };
            if object.references == 0 {
                self.objects.remove(&key);
            }
        }
        thread.calls += 1;
        let name = signature.name.into();
        thread.open.push(Open {
            signature: Some(signature),
            name,
            start,
            arguments,
            kernel_name,
            notes: Vec::new(),
        });
    }

    fn end(&mut self, stream: usize, time: u64, mut fields: Fields) {
        let track = self.threads[stream].track;
        let Some(mut call) = self.threads[stream].open.pop() else { return };
        let duration = time.saturating_sub(call.start);
        let (code, result, command) = (fields.number() as cl_int, fields.number(), fields.number());
        let late = (!fields.is_empty()).then(|| fields.number());
        if let Some(signature) = call.signature {
            if let Some(scalar) = signature.result.filter(|_| result != 0) {
                call.arguments.add("returned", Shown(scalar, result));
            }
            if let Role::Create(kind) = signature.role {
                self.create(track.process, kind, result);
            }
            match late {
                Some(value) if signature.role == Role::SetArgument => {
                    call.arguments.add("value", format_args!("\"{value:#x}\""))
                }
                Some(event) => {
                    call.arguments.add("event", Shown(Scalar::Address, event));
                    self.create(track.process, Event::KIND, event);
                }
                None => {}
            }
            call.arguments.add("result", format_args!("\"{}\"", names::error(code)));
            self.count(signature, &call, code, duration);
            if signature.role == Role::Enqueue && code == CL_SUCCESS {
                self.enqueued(signature, &mut call, track, time, command);
            }
        }
        let category = if code == CL_SUCCESS { "call" } else { "call,error" };
        let (duration, members) = (Time(duration), call.arguments.members());
        self.file.event(
            'X',
            track,
            call.start,
            &call.name,
            format_args!(r#","cat":"{category}","dur":{duration},"args":{{{members}}}"#),
        );
    }

    fn count(&mut self, signature: &Signature, call: &Open, code: cl_int, duration: u64) {
        self.summary.calls.add(signature.name, duration, 0);
        if code != CL_SUCCESS {
            let cause = call.notes.last().map(|cause| format!(": {cause}")).unwrap_or_default();
            self.summary.errors.add(&format!("{}: {}{cause}", signature.name, names::error(code)), 0, 0);
        }
        if signature.builds() {
            let outcome = if code == CL_SUCCESS { call.notes.join(", ") } else { "failed".into() };
            self.summary.builds.add(if outcome.is_empty() { "built" } else { &outcome }, duration, 0);
        }
    }

    fn enqueued(&mut self, signature: &Signature, call: &mut Open, track: Track, time: u64, command: u64) {
        let (function, kernel_name) = (signature.name, call.kernel_name.take());
        let moves =
            ["Read", "Write", "Copy", "Fill", "Map", "Memcpy"].iter().any(|word| function.contains(word));
        let image =
            call.arguments.memory.and_then(|memory| self.objects.get(&(track.process, Mem::KIND, memory)));
        let unit = if function.contains("Image") { image.map_or(0, |image| image.pixel_bytes) } else { 1 };
        let bytes = call.arguments.amount.filter(|_| moves).map_or(0, |amount| amount.saturating_mul(unit));
        match &kernel_name {
            Some(name) => self.summary.kernels.add(name, 0, 0),
            None if moves => self.summary.transfers.add(function, 0, bytes),
            None => {}
        }
        if command != 0 {
            self.awaited.insert(
                (track.process, command),
                Awaited { function, kernel_name, track, call: call.start..time, bytes },
            );
        }
    }

    fn create(&mut self, process: u64, kind: Kind, handle: u64) {
        if handle != 0 {
            self.objects.insert((process, kind, handle), Object { references: 1, ..Object::default() });
        }
    }

    fn describe(&mut self, process: u64, mut fields: Fields) {
        let (kind, handle, bytes, pixel_bytes) =
            (fields.number() as Kind, fields.number(), fields.number(), fields.number());
        let name = fields.text().into_owned();
        if kind == Queue::KIND {
            self.queues_made += 1;
            let title = format!("queue {}: {name}", self.queues_made);
            self.queues.insert((process, handle), QueueRows { title, ..QueueRows::default() });
        }
        self.objects.insert((process, kind, handle), Object { references: 1, name, bytes, pixel_bytes });
    }

    fn command(&mut self, process: u64, mut fields: Fields) {
        let [number, queue, status, queued, start, end] = [(); 6].map(|()| fields.number());
        let Some(command) = self.awaited.remove(&(process, number)) else { return };
        let name = command.kernel_name.as_deref().unwrap_or(command.function);
        if (status as cl_int) < 0 {
            let failure = format!("{name} failed on the device: {}", names::error(status as cl_int));
            self.summary.errors.add(&failure, 0, 0);
            return self.file.event(
                'i',
                command.track,
                command.call.end,
                &failure,
                format_args!(r#","cat":"command,error""#),
            );
        }
        let rows = self
            .queues
            .entry((process, queue))
            .or_insert_with(|| QueueRows { title: "queue".into(), ..QueueRows::default() });
        let (row, time) = rows.placing.place(command.call.clone(), queued, start..end);
        self.next_id += 1;
        let id = self.next_id;
        if row == rows.threads.len() {
            rows.threads.push(FIRST_QUEUE_TRACK + id);
            self.file.name("thread_name", Track { process, thread: FIRST_QUEUE_TRACK + id }, &rows.title);
        }
        let (track, duration) = (Track { process, thread: rows.threads[row] }, end.saturating_sub(start));
        let section = if command.kernel_name.is_some() {
            &mut self.summary.kernels
        } else {
            &mut self.summary.transfers
        };
        section.add_time(name, duration);

        let bytes = if command.bytes > 0 { format!(r#","bytes":{}"#, command.bytes) } else { String::new() };
        // A device's times are too large for a JavaScript number.
        let times = format_args!(r#""queued_ns":"{queued}","start_ns":"{start}","end_ns":"{end}""#);
        let rest = format_args!(r#","cat":"command","dur":{},"args":{{{times}{bytes}}}"#, Time(duration));
        self.file.event('X', track, time, name, rest);
        self.file.event(
            's',
            command.track,
            command.call.start,
            "enqueue",
            format_args!(r#","cat":"flow","id":{id}"#),
        );
        self.file.event('f', track, time, "enqueue", format_args!(r#","cat":"flow","id":{id},"bp":"e""#));
    }

    /// Viewers show a beginning with no end as reaching to the end of the trace.
    fn leave_unfinished(&mut self, stream: usize) {
        let track = self.threads[stream].track;
        for call in mem::take(&mut self.threads[stream].open) {
            let members = call.arguments.members();
            self.file.event(
                'B',
                track,
                call.start,
                &call.name,
                format_args!(r#","cat":"unfinished","args":{{{members}}}"#),
            );
            let line =
                format!("{}({members}) on thread {} of process {}", call.name, track.thread, track.process);
            self.summary.unfinished.add(&line, 0, 0);
        }
    }
}
