//! The emulated command buffer as an object: making, finalizing, counting and asking about it.

use std::sync::Arc;

use super::plan::{Draft, Plan};
use crate::api::info::Reply;
use crate::api::object::Retained;
use crate::api::*;
use crate::dispatch::{HandleMap, hook};
use crate::stages::backfill::checks::Target;
use crate::stages::backfill::gaps::backfilled;
use crate::stages::backfill::properties;
use crate::sync::{Mutex, OnceLock};
use crate::wrap::{Reserved, Wrapper};

const CL_COMMAND_BUFFER_FLAGS_KHR: u32 = 0x1293;
const CL_COMMAND_BUFFER_NUM_QUEUES_KHR: u32 = 0x1295;
const CL_COMMAND_BUFFER_REFERENCE_COUNT_KHR: u32 = 0x1296;
const CL_COMMAND_BUFFER_STATE_KHR: u32 = 0x1297;
const CL_COMMAND_BUFFER_PROPERTIES_ARRAY_KHR: u32 = 0x1298;
/// Part of this extension until 0.9.8, and still passed by applications. Replays here may always overlap.
const CL_COMMAND_BUFFER_SIMULTANEOUS_USE_KHR: u64 = 1 << 0;
const CL_COMMAND_BUFFER_STATE_RECORDING_KHR: u32 = 0;
const CL_COMMAND_BUFFER_STATE_EXECUTABLE_KHR: u32 = 1;

/// A command buffer is an emulated one exactly if it is here. Its handle is a wrapper around nothing.
static EMULATED: HandleMap<Mutex<Option<Arc<State>>>> = HandleMap::new();

pub struct State {
    properties: Vec<u64>,
    pub target: Target,
    /// `None` once it has become the plan.
    pub draft: Mutex<Option<Draft>>,
    pub plan: OnceLock<Plan>,
    pub queue_properties: u64,
    pub queue: Retained<{ Queue::KIND }>,
}

impl State {
    pub fn of(handle: CommandBuffer) -> Result<Arc<Self>, cl_int> {
        EMULATED.find(handle.0).and_then(|state| state.lock().clone()).ok_or(CommandBuffer::KIND)
    }
}

pub fn is_in_order(queue_properties: u64) -> bool {
    queue_properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE == 0
}

hook!(clCreateCommandBufferKHR, |chain, num_queues, queues, properties, error| {
    require(num_queues == 1, CL_INVALID_VALUE)?;
    let queue = backfilled(chain, *queues);
    let queue_properties = queue.value(CL_QUEUE_PROPERTIES)?;
    let properties = match properties::read(properties, [CL_COMMAND_BUFFER_FLAGS_KHR]) {
        Ok([None]) if properties.is_null() => Vec::new(),
        Ok([None]) => vec![0],
        Ok([Some(flags)]) if flags & !CL_COMMAND_BUFFER_SIMULTANEOUS_USE_KHR == 0 => {
            vec![CL_COMMAND_BUFFER_FLAGS_KHR.into(), flags, 0]
        }
        _ => return Err(CL_INVALID_VALUE),
    };
    let state = State {
        properties,
        target: Target::of(queue)?,
        draft: Mutex::new(Some(Draft::new(is_in_order(queue_properties)))),
        plan: OnceLock::new(),
        queue_properties,
        queue: queue.retain()?,
    };
    let commands: CommandBuffer = Reserved::new()?.fill(chain, CommandBuffer::KIND, 0, None).handle();
    *EMULATED.enter(commands.0).lock() = Some(Arc::new(state));
    error.set(CL_SUCCESS);
    Ok(commands)
});

entry_point!(clFinalizeCommandBufferKHR, |commands| {
    let state = State::of(commands)?;
    let mut draft = state.draft.lock();
    let plan = draft.take().ok_or(CL_INVALID_OPERATION)?.finish();
    state.plan.get_or_init(|| plan);
    Ok(CL_SUCCESS)
});

entry_point!(clRetainCommandBufferKHR, |commands| {
    State::of(commands)?;
    EMULATED.retain(commands.0);
    Ok(CL_SUCCESS)
});

// Replays that are still to run need nothing of the state: the driver keeps what its commands use.
entry_point!(clReleaseCommandBufferKHR, |commands| {
    let (_state, mut is_last) = (State::of(commands)?, false);
    EMULATED.release(commands.0, |state| is_last = state.lock().take().is_some());
    if is_last {
        Wrapper::of(commands)?.release();
    }
    Ok(CL_SUCCESS)
});

entry_point!(clGetCommandBufferInfoKHR, |commands, name, size, value, size_ret| {
    let (state, reply) = (State::of(commands)?, Reply::new(size, value, size_ret));
    Ok(match name {
        CL_COMMAND_BUFFER_NUM_QUEUES_KHR => reply.value(1u32),
        CL_COMMAND_BUFFER_QUEUES_KHR => reply.value(state.queue.handle),
        CL_COMMAND_BUFFER_CONTEXT_KHR => reply.value(state.target.context),
        CL_COMMAND_BUFFER_REFERENCE_COUNT_KHR => reply.value(EMULATED.references(commands.0) as u32),
        CL_COMMAND_BUFFER_PROPERTIES_ARRAY_KHR => reply.list(&state.properties),
        CL_COMMAND_BUFFER_STATE_KHR => reply.value(match state.plan.get() {
            Some(_) => CL_COMMAND_BUFFER_STATE_EXECUTABLE_KHR,
            None => CL_COMMAND_BUFFER_STATE_RECORDING_KHR,
        }),
        _ => CL_INVALID_VALUE,
    })
});
