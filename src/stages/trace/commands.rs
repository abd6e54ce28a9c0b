//! The events of commands that have not been seen to end, and the collecting of their times.
//!
//! Times are collected on the application's threads, when it has just waited. An event callback would cost more, and
//! at exit the driver may be gone.

use std::collections::VecDeque;
use std::mem;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use super::journal::Tag;
use super::queries::profiling_info;
use super::recorder::recorder;
use crate::api::object::Retained;
use crate::api::*;
use crate::stages::teardown;
use crate::sync::Mutex;

/// For a program that seldom waits, times are also collected whenever a queue has a multiple of this many events.
/// On NVIDIA's driver that costs more than collecting after a wait, so it is rare.
const BATCH: usize = 4096;
/// Commands that are enqueued behind this many get no times.
const MOST_HELD: usize = 64 * 1024;

pub struct Command {
    pub number: u64,
    pub event: Retained<{ Event::KIND }>,
}

/// Each queue's commands, oldest first. No call is made to the driver under this lock.
static PENDING: Mutex<Vec<(Queue, VecDeque<Command>)>> = Mutex::new(Vec::new());

pub fn next_number() -> u64 {
    static LAST: AtomicU64 = AtomicU64::new(0);
    LAST.fetch_add(1, Relaxed) + 1
}

fn with_commands<R>(queue: Queue, work: impl FnOnce(&mut VecDeque<Command>) -> R) -> R {
    let mut all = PENDING.lock();
    let place = all.iter().position(|(known, _)| *known == queue).unwrap_or_else(|| {
        all.push((queue, VecDeque::new()));
        all.len() - 1
    });
    work(&mut all[place].1)
}

pub fn add(queue: Queue, command: Command) {
    let (held, refused) = with_commands(queue, |commands| {
        commands.push_back(command);
        (commands.len(), (commands.len() > MOST_HELD).then(|| commands.pop_back()))
    });
    if held.is_multiple_of(BATCH) || refused.is_some() {
        collect_from(queue);
    }
}

pub fn holds(event: Event) -> bool {
    PENDING
        .lock()
        .iter()
        .any(|(_, commands)| commands.iter().rev().any(|command| command.event.handle == event))
}

/// Records every queue's commands as far as the first that has not ended.
pub fn collect() {
    let has_commands = |(queue, commands): &(Queue, VecDeque<_>)| (!commands.is_empty()).then_some(*queue);
    let queues: smallvec::SmallVec<[_; 8]> = PENDING.lock().iter().filter_map(has_commands).collect();
    queues.into_iter().for_each(collect_from);
}

fn collect_from(queue: Queue) {
    while let Some(command) = with_commands(queue, VecDeque::pop_front) {
        if !record(queue, &command) {
            return with_commands(queue, |commands| commands.push_front(command));
        }
    }
}

/// Records the queue's commands that have ended, and forgets the others.
pub fn give_up(queue: Queue) {
    let commands = with_commands(queue, mem::take);
    PENDING.lock().retain(|(_, commands)| !commands.is_empty());
    commands.iter().for_each(|command| _ = record(queue, command));
}

/// In the child of a fork the events are the parent's, and the driver must not hear of them.
pub extern "C" fn disown() {
    mem::forget(mem::take(&mut *PENDING.lock()));
}

/// Says whether the command has ended.
fn record(queue: Queue, Command { number, event }: &Command) -> bool {
    if teardown::has_begun() {
        return true;
    }
    let status = match event.value::<cl_int>(CL_EVENT_COMMAND_EXECUTION_STATUS) {
        Ok(1..) => return false,
        Ok(status) => status,
        Err(_) => return true,
    };
    let time = |name| info::value::<u64>(profiling_info(**event, name));
    let names = [CL_PROFILING_COMMAND_QUEUED, CL_PROFILING_COMMAND_START, CL_PROFILING_COMMAND_END];
    let times = names.map(|name| if status == CL_COMPLETE as cl_int { time(name).unwrap_or(0) } else { 0 });
    if let Some(recorder) = recorder().filter(|_| status < 0 || times[1] != 0 && times[2] != 0) {
        recorder.writer.write(Tag::Command, recorder.writer.now(), |fields| {
            [*number, queue.0 as u64, status as u32 as u64]
                .into_iter()
                .chain(times)
                .for_each(|field| fields.number(field));
        });
    }
    true
}
