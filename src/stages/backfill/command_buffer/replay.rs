//! Enqueuing what was recorded.

use std::ptr;

use smallvec::SmallVec;

use super::lifetime::{State, is_in_order};
use super::plan::{Command, Plan};
use crate::api::object::Object;
use crate::api::*;
use crate::stages::backfill::events::{RetainedEvent, checked_waits, hand_over, raw_list};
use crate::sync::ReentrantLock;

const CL_INCOMPATIBLE_COMMAND_QUEUE_KHR: cl_int = -1140;
const CL_COMMAND_COMMAND_BUFFER_KHR: u32 = 0x12A8;

/// Keep two threads' replays on one in-order queue from mingling. A callback may replay from within a replay.
static TURNS: [ReentrantLock; 61] = [const { ReentrantLock::new() }; 61];

struct Replay<'a> {
    queue: Object<{ Queue::KIND }>,
    after: &'a [Event],
    wants_event: bool,
    /// Whether the event will be asked for its times.
    timed: bool,
}

/// The event that ends a replay, and those of the steps that its times must span.
type Events = (RetainedEvent, Vec<RetainedEvent>);

impl Replay<'_> {
    #[inline(always)]
    fn enqueue(&self, command: Option<&Command>, after: &[Event], event: *mut Event) -> cl_int {
        let (table, queue, (waits, wait_list)) = (self.queue.table, self.queue.handle, raw_list(after));
        match command {
            Some(command) => command(table, queue, after, event),
            // A real barrier would hold up commands that are no part of the command buffer.
            // SAFETY: the events are the application's or held by the replay.
            None => unsafe { (table.clEnqueueMarkerWithWaitList)(queue, waits, wait_list, event) },
        }
    }

    fn enqueue_for_event(&self, command: Option<&Command>, after: &[Event]) -> Result<RetainedEvent, cl_int> {
        // SAFETY: that is what `enqueue` does.
        unsafe { self.queue.event_of(|event| self.enqueue(command, after, event)) }
    }

    /// The queue's order satisfies every sync point and barrier, so only the two ends can need events.
    fn in_order(&self, plan: &Plan) -> Result<Option<Events>, cl_int> {
        let _turn = TURNS[self.queue.handle.0 % TURNS.len()].lock();
        let mut commands = plan.0.iter().filter_map(|step| step.command.as_ref());
        let last = commands.next_back();
        let (mut after, mut first) = (self.after, Vec::new());
        for command in commands {
            if self.timed && first.is_empty() {
                first.push(self.enqueue_for_event(Some(command), after)?);
            } else {
                check(self.enqueue(Some(command), after, ptr::null_mut()))?;
            }
            after = &[];
        }
        if self.wants_event {
            // With the whole wait list, so that the event fails if one of those does.
            return Ok(Some((self.enqueue_for_event(last, self.after)?, first)));
        }
        check(self.enqueue(last, after, ptr::null_mut())).map(|()| None)
    }

    fn out_of_order(&self, plan: &Plan) -> Result<Option<Events>, cl_int> {
        let mut events: Vec<Option<RetainedEvent>> = Vec::with_capacity(plan.0.len());
        for step in &plan.0 {
            let earlier: SmallVec<[Event; 8]> =
                step.after.iter().filter_map(|&place| Some(events[place].as_ref()?.handle)).collect();
            events.push(match (&step.command, &*earlier) {
                // Nothing comes before this barrier, and a marker with no list would wait for the whole queue.
                (None, []) => None,
                (command, []) => Some(self.enqueue_for_event(command.as_ref(), self.after)?),
                (command, earlier) => Some(self.enqueue_for_event(command.as_ref(), earlier)?),
            });
        }
        let last = events.pop().flatten().map_or_else(|| self.enqueue_for_event(None, self.after), Ok)?;
        let commands =
            events.into_iter().zip(&plan.0).filter(|(_, step)| self.timed && step.command.is_some());
        Ok(Some((last, commands.filter_map(|(event, _)| event).collect())))
    }
}

entry_point!(clEnqueueCommandBufferKHR, |num_queues, queues, commands, waits, wait_list, event| {
    let state = State::of(commands)?;
    let plan = state.plan.get().ok_or(CL_INVALID_OPERATION)?;
    require(num_queues == u32::from(!queues.is_null()), CL_INVALID_VALUE)?;
    let (queue, properties) = match queues.as_ref().filter(|other| **other != state.queue.handle) {
        None => (*state.queue, state.queue_properties),
        Some(&other) => {
            let other = state.target.member(other, CL_QUEUE_CONTEXT)?;
            require(
                other.value::<Device>(CL_QUEUE_DEVICE)? == state.target.device.handle,
                CL_INVALID_DEVICE,
            )?;
            (other, other.value(CL_QUEUE_PROPERTIES)?)
        }
    };
    require(properties & CL_QUEUE_ON_DEVICE == 0, CL_INCOMPATIBLE_COMMAND_QUEUE_KHR)?;
    let wants_event = !event.is_null();
    let timed = wants_event && properties & CL_QUEUE_PROFILING_ENABLE != 0;
    let replay = Replay { queue, after: checked_waits(waits, wait_list)?, wants_event, timed };
    let events = if is_in_order(properties) { replay.in_order(plan) } else { replay.out_of_order(plan) }?;
    Ok(events
        .map_or(CL_SUCCESS, |(last, steps)| hand_over(last, CL_COMMAND_COMMAND_BUFFER_KHR, steps, event)))
});
