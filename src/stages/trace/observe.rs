//! What happens around every call. One function serves all the entry points, by their signatures.

use std::panic::{self, AssertUnwindSafe};

use super::call::Call;
use super::commands::{self, Command};
use super::journal::{Encoder, MAX_ITEMS, Tag};
use super::queries::image_info;
use super::recorder::{self, recorder};
use super::signature::{Form, Role, Signature};
use super::{explain, objects, profiling};
use crate::api::object::Object;
use crate::api::*;
use crate::dispatch::words::{Server, chain_of, fail, from_word, invoke, word};
use crate::dispatch::{Chain, Stage};
use crate::stages::program::outcome::{self, Outcome};

/// Where the call puts what the application has not asked for.
#[derive(Default)]
struct Spare {
    code: cl_int,
    count: u32,
    event: Event,
}

pub struct Observer;

impl Server for Observer {
    #[inline(always)]
    unsafe fn serve(entry: Entry, words: &mut [u64]) -> u64 {
        // SAFETY: the caller's promise.
        unsafe { observe(entry, words) }
    }
}

/// # Safety
/// `words` are the application's arguments for `entry`.
#[inline(always)]
unsafe fn observe(entry: Entry, words: &mut [u64]) -> u64 {
    let signature = Signature::of(entry);
    // SAFETY: the caller's promise.
    let call = unsafe { Call::new(signature, words) };
    // SAFETY: as above.
    let chain = unsafe { chain_of(entry, words) };
    let timed = timed_queue(call);
    match signature.role {
        Role::Retain(kind) => objects::retained(kind, words[0]),
        Role::Release(kind) => objects::released(kind, words[0]),
        // A deferred build, made in some other call, may have left its outcome.
        Role::Build | Role::Create(Program::KIND) => _ = outcome::take(),
        _ => {}
    }
    // SAFETY: as above.
    let outer = begin(entry, |fields| encode(unsafe { Call::new(signature, words) }, fields));

    let mut spare = Spare::default();
    let mut lend = |place: Option<usize>, spare: u64| {
        place.filter(|&at| words[at] == 0).map(|at| words[at] = spare).is_some()
    };
    lend(signature.error, &raw mut spare.code as u64);
    let is_our_event = lend(timed.and(signature.late), &raw mut spare.event as u64);
    if signature.role == Role::CreateKernels && words[2] != 0 && words[3] == 0 {
        words[3] = &raw mut spare.count as u64;
    }
    // SAFETY: the caller's promise, and what was lent outlives every use of the words.
    unsafe {
        let error = signature.error.map(|at| from_word::<*mut cl_int>(words[at]));
        let pass_on = |words: &[u64]| match chain {
            Ok(chain) => invoke(entry, chain.below(Stage::Trace)[entry], words),
            Err(code) => fail(entry, words, code),
        };
        let result = pass_on(words);
        let recorder = recorder();
        let time = recorder.map_or(0, |recorder| recorder.writer.now());
        let code = match (signature.result, error) {
            (None, _) => result as cl_int,
            // A link that fails may still give a program.
            (_, Some(error)) if result == 0 || entry == Entry::clLinkProgram => error.read(),
            _ => CL_SUCCESS,
        };
        let call = Call::new(signature, words);
        if code != CL_SUCCESS || signature.builds() {
            annotate(call, chain.ok(), code, result, &pass_on);
        }
        let late = if code == CL_SUCCESS { late_argument(call) } else { None };
        let event = timed.and(late).filter(|&event| event != 0);
        let number = if event.is_some() { commands::next_number() } else { 0 };
        if let Some(recorder) = recorder {
            let shown = late.filter(|_| !is_our_event);
            recorder.writer.write(Tag::End, time, |fields| {
                let result = if signature.result.is_some() { result } else { 0 };
                // Most calls have nothing more to say, and a field that is left out reads as zero.
                if code != CL_SUCCESS || result != 0 || late.is_some() {
                    fields.number(word(code));
                    fields.number(result);
                    fields.number(number);
                    shown.into_iter().for_each(|late| fields.number(late));
                }
            });
            recorder.marker.as_ref().map(|marker| marker.show(outer));
        }
        if let Ok(chain) = chain {
            if let (Some(queue), Some(event)) = (timed, event) {
                keep(chain, queue, number, from_word(event), is_our_event);
            }
            follow(call, chain, code, result);
        }
        result
    }
}

/// Records that a call begins. Returns the call that the thread was in already, if any.
#[inline(always)]
fn begin(entry: Entry, arguments: impl FnOnce(&mut Encoder)) -> Option<Entry> {
    let Some(recorder) = recorder() else {
        recorder::count_unrecorded();
        return None;
    };
    let outer = recorder.marker.as_ref().and_then(|marker| marker.show(Some(entry)));
    recorder.writer.begin(Tag::Begin(entry), arguments);
    outer
}

#[inline(always)]
fn encode(call: Call, fields: &mut Encoder) {
    for (at, form, word) in call.forms() {
        match form {
            Form::Scalar(_) => fields.number(word),
            Form::Error | Form::Late => {}
            _ if word == 0 => fields.number(0),
            Form::List(_) => fields.list(|fields| {
                let mut count = 0;
                call.visit_list(at, MAX_ITEMS, |item| (fields.number(item), count += 1).0);
                count
            }),
            Form::Text => {
                fields.number(1);
                fields.text(call.text_at(at).unwrap_or_default().to_bytes());
            }
        }
    }
}

/// The queue of a command that is to be timed. That of a command buffer is null until its event tells.
#[inline(always)]
fn timed_queue(call: Call) -> Option<Queue> {
    let (signature, queue) = (call.signature, Handle(*call.words.first()? as usize));
    match signature.entry {
        _ if signature.role == Role::SetArgument || signature.late.is_none() => None,
        // Without an event it must fail.
        Entry::clEnqueueMarker if call.words[1] == 0 => None,
        Entry::clEnqueueCommandBufferKHR => profiling::is_on().then_some(Queue::NULL),
        _ => profiling::is_timed(queue).then_some(queue),
    }
}

/// The event that a command was given, or the first bytes of a kernel's argument.
#[inline(always)]
fn late_argument(call: Call) -> Option<u64> {
    let address = Some(call.words[call.signature.late?] as usize).filter(|&address| address != 0)?;
    let size =
        if call.signature.role == Role::SetArgument { call.words[2] as usize } else { size_of::<Event>() };
    // SAFETY: the call has succeeded, so the driver has read or written that many bytes there.
    unsafe {
        match size {
            1 => Some((address as *const u8).read().into()),
            2 => Some((address as *const u16).read_unaligned().into()),
            4 => Some((address as *const u32).read_unaligned().into()),
            8 => Some((address as *const u64).read_unaligned()),
            _ => None,
        }
    }
}

/// Holds on to a command's event until its times can be had.
///
/// # Safety
/// The chain has just given out `event`, to us alone if it `is_ours`.
unsafe fn keep(chain: &'static Chain, queue: Queue, number: u64, event: Event, is_ours: bool) {
    // SAFETY: the caller's promise.
    let event = unsafe {
        let event = Object::new(chain.below(Stage::Profiling), event);
        if is_ours { event.create(|_| event.handle) } else { event.retain() }
    };
    let Ok(event) = event else { return };
    let queue = if queue.is_null() {
        event.value(CL_EVENT_COMMAND_QUEUE).ok().filter(|&queue| profiling::is_timed(queue))
    } else {
        Some(queue)
    };
    if let Some(queue) = queue {
        commands::add(queue, Command { number, event });
    }
}

fn note(key: &str, text: &str) {
    if let Some(recorder) = recorder() {
        recorder
            .writer
            .write(Tag::Note, 0, |fields| [key, text].iter().for_each(|text| fields.text(text.as_bytes())));
    }
}

/// Tells how a build went, and why a call failed.
#[cold]
fn annotate(
    call: Call,
    chain: Option<&'static Chain>,
    code: cl_int,
    result: u64,
    again: &dyn Fn(&[u64]) -> u64,
) {
    if call.signature.builds() {
        let Outcome { cache, edits } = outcome::take();
        if !cache.is_empty() {
            note("cache", cache);
        }
        if edits > 0 {
            note("repair", &format!("{edits} edit{} to the source", if edits == 1 { "" } else { "s" }));
        }
    }
    if code != CL_SUCCESS {
        let cause =
            panic::catch_unwind(AssertUnwindSafe(|| explain::cause(call, chain, code, result, again)))
                .unwrap_or_default();
        explain::report(call.signature, code, cause.as_deref());
        cause.inspect(|cause| note("cause", cause));
    }
}

/// Keeps count of what a call has made, set or waited for.
#[inline(always)]
fn follow(call: Call, chain: &'static Chain, code: cl_int, result: u64) {
    let Call { signature, words } = call;
    match signature.role {
        Role::SetArgument if code == CL_SUCCESS => objects::argument_set(words[0], words[1]),
        Role::Create(kind) if result != 0 => created(call, chain, kind, result),
        Role::CreateKernels if code == CL_SUCCESS && words[2] != 0 => {
            // SAFETY: the driver has just listed and counted them.
            let kernels = unsafe {
                items::<Kernel>(
                    from_word(words[2]),
                    from_word::<*const u32>(words[3]).read().min(words[1] as u32),
                )
            };
            kernels.iter().for_each(|&kernel| created(call, chain, Kernel::KIND, word(kernel)));
        }
        role if role == Role::Wait || signature.blocking.is_some_and(|at| words[at] != 0) => {
            commands::collect()
        }
        _ => {}
    }
}

#[inline(never)]
fn created(call: Call, chain: &'static Chain, kind: Kind, handle: u64) {
    let (table, entry) = (chain.below(Stage::Profiling), call.signature.entry);
    let is_image = kind == Mem::KIND && call.signature.place("format").is_some();
    let is_a_view =
        entry == Entry::clCreateSubBuffer || call.list("desc").last().is_some_and(|&buffer| buffer != 0);
    // SAFETY: the chain has just made the object, which the application does not have yet.
    unsafe {
        let bytes = match kind {
            Mem::KIND if is_a_view => 0,
            Mem::KIND if is_image => Object::<{ Mem::KIND }>::new(table, from_word(handle))
                .value::<usize>(CL_MEM_SIZE)
                .unwrap_or(0) as u64,
            Mem::KIND => call.get("size").unwrap_or(0),
            _ => 0,
        };
        objects::created(kind, handle, bytes);
        if kind == Kernel::KIND {
            objects::made_from(handle, call.words[0]);
        }
        if recorder().is_none() {
            return;
        }
        let pixel = image_info(Object::new(table, from_word(handle)), CL_IMAGE_ELEMENT_SIZE);
        let pixel_bytes = if is_image { info::value::<usize>(pixel).unwrap_or(0) } else { 0 };
        let name = match kind {
            Kernel::KIND if entry == Entry::clCreateKernel => {
                Ok(call.text_at(1).unwrap_or_default().to_bytes().into())
            }
            Kernel::KIND => info::bytes(
                Object::<{ Kernel::KIND }>::new(table, from_word(handle)).query(CL_KERNEL_FUNCTION_NAME),
            ),
            Queue::KIND => info::bytes(table.device_info(from_word(call.words[1]), CL_DEVICE_NAME)),
            Mem::KIND => Ok(Vec::new()),
            _ => return,
        };
        let Some(recorder) = recorder() else { return };
        recorder.writer.write(Tag::Object, 0, |fields| {
            [word(kind), handle, bytes, pixel_bytes as u64]
                .into_iter()
                .for_each(|field| fields.number(field));
            fields.text(&name.unwrap_or_default());
        });
        if kind == Kernel::KIND {
            recorder.writer.names_a_kernel();
        }
    }
}

/// Records a call that has been answered already, with no chain and in no time.
pub fn answered(call: Call, code: cl_int) {
    let outer = begin(call.signature.entry, |fields| encode(call, fields));
    if code != CL_SUCCESS {
        annotate(call, None, code, 0, &|_| word(code));
    }
    if let Some(recorder) = recorder() {
        recorder.writer.write(Tag::End, 0, |fields| fields.number(word(code)));
        recorder.marker.as_ref().map(|marker| marker.show(outer));
    }
}
