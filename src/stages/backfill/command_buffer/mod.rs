//! `cl_khr_command_buffer` 0.9.8 for drivers without it: commands are checked and kept, and enqueued one by one.

mod advertise;
mod plan;
mod record;
mod replay;

use std::ffi::c_void;
use std::sync::OnceLock;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{AcqRel, Relaxed};

use parking_lot::Mutex;

use self::plan::{Draft, Plan};
use self::record::*;
use self::replay::clEnqueueCommandBufferKHR;
use super::checks::{Target, require};
use super::{Driver, mended, properties};
use crate::api::info::Reply;
use crate::api::object::{Object, Retained};
use crate::api::*;
use crate::dispatch::route::chain_of;
use crate::wrap::Wrapper;

const CL_INVALID_SYNC_POINT_WAIT_LIST_KHR: cl_int = -1139;
const CL_INCOMPATIBLE_COMMAND_QUEUE_KHR: cl_int = -1140;
const CL_COMMAND_BUFFER_FLAGS_KHR: u32 = 0x1293;
const CL_COMMAND_BUFFER_NUM_QUEUES_KHR: u32 = 0x1295;
const CL_COMMAND_BUFFER_REFERENCE_COUNT_KHR: u32 = 0x1296;
const CL_COMMAND_BUFFER_STATE_KHR: u32 = 0x1297;
const CL_COMMAND_BUFFER_PROPERTIES_ARRAY_KHR: u32 = 0x1298;
const CL_COMMAND_COMMAND_BUFFER_KHR: u32 = 0x12A8;
/// Part of this extension until 0.9.8, and still passed by applications. Replays here may always overlap.
const CL_COMMAND_BUFFER_SIMULTANEOUS_USE_KHR: u64 = 1 << 0;
const CL_COMMAND_BUFFER_STATE_RECORDING_KHR: u32 = 0;
const CL_COMMAND_BUFFER_STATE_EXECUTABLE_KHR: u32 = 1;

/// Says whether the extension is emulated.
pub(super) fn install(
    table: &mut Table,
    driver: &Driver,
    emulate: &[String],
    is_listed: impl Fn(&str) -> bool,
) -> bool {
    let asked_for = advertise::is_among(emulate);
    // A driver may have the functions and yet no device that supports them.
    if driver.has(Entry::clCreateCommandBufferKHR) && (!asked_for || is_listed(advertise::NAME)) {
        return false;
    }
    // The layered extensions cannot work on our objects.
    for entry in [Entry::clRemapCommandBufferKHR, Entry::clUpdateMutableCommandsKHR] {
        table.copy_slot(entry, &Table::missing());
    }
    // The extension requires OpenCL 1.2.
    if asked_for && driver.version >= Version::new(1, 2) {
        advertise::install(table);
    }
    *table = Table {
        clCreateCommandBufferKHR,
        clFinalizeCommandBufferKHR,
        clRetainCommandBufferKHR,
        clReleaseCommandBufferKHR,
        clGetCommandBufferInfoKHR,
        clEnqueueCommandBufferKHR,
        clCommandBarrierWithWaitListKHR,
        clCommandCopyBufferKHR,
        clCommandCopyBufferRectKHR,
        clCommandCopyBufferToImageKHR,
        clCommandCopyImageKHR,
        clCommandCopyImageToBufferKHR,
        clCommandFillBufferKHR,
        clCommandFillImageKHR,
        clCommandNDRangeKernelKHR,
        clCommandSVMMemcpyKHR,
        clCommandSVMMemFillKHR,
        ..*table
    };
    true
}

/// What stands behind the handle of an emulated command buffer.
struct State {
    /// The wrapper has one reference for all of these.
    references: AtomicU32,
    properties: Vec<u64>,
    target: Target,
    /// `None` once it has become the plan.
    draft: Mutex<Option<Draft>>,
    plan: OnceLock<Plan>,
    queue_properties: u64,
    queue: Retained<{ Queue::KIND }>,
}

impl State {
    /// # Safety
    /// The application does not release its last reference while the result is used.
    unsafe fn of<'a>(handle: CommandBuffer) -> Result<&'a Self, cl_int> {
        let wrapper = Wrapper::of(handle)?;
        // Another driver's own command buffers may have wrappers too.
        let emulated = mended(wrapper.chain())[Entry::clFinalizeCommandBufferKHR]
            == Function::of(clFinalizeCommandBufferKHR as *const ());
        require(emulated, CommandBuffer::KIND)?;
        // SAFETY: such a wrapper holds the address of its state.
        Ok(unsafe { &*(wrapper.raw_value() as *const Self) })
    }
}

unsafe extern "C" fn clCreateCommandBufferKHR(
    count: u32,
    queues: *const Queue,
    properties: *const u64,
    error: ErrorOut,
) -> CommandBuffer {
    // SAFETY: the arguments are the application's own.
    error.or_report(|| unsafe {
        require(count == 1 && !queues.is_null(), CL_INVALID_VALUE)?;
        let (chain, queue) = (chain_of(*queues)?, Object::of(*queues)?);
        let queue_properties = queue.value(CL_QUEUE_PROPERTIES)?;
        let properties = match properties::read(properties, [CL_COMMAND_BUFFER_FLAGS_KHR]) {
            Ok([None]) if properties.is_null() => Vec::new(),
            Ok([None]) => vec![0],
            Ok([Some(flags)]) if flags & !CL_COMMAND_BUFFER_SIMULTANEOUS_USE_KHR == 0 => {
                vec![CL_COMMAND_BUFFER_FLAGS_KHR.into(), flags, 0]
            }
            _ => return Err(CL_INVALID_VALUE),
        };
        let state = Box::new(State {
            references: AtomicU32::new(1),
            properties,
            target: Target::of(queue)?,
            draft: Mutex::new(Some(Draft::new(is_in_order(queue_properties)))),
            plan: OnceLock::new(),
            queue_properties,
            queue: queue.retain()?,
        });
        error.set(CL_SUCCESS);
        Ok(Wrapper::create(chain, CommandBuffer::KIND, Box::into_raw(state) as usize, None).handle())
    })
}

fn is_in_order(queue_properties: u64) -> bool {
    queue_properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE == 0
}

unsafe extern "C" fn clFinalizeCommandBufferKHR(commands: CommandBuffer) -> cl_int {
    status(|| {
        // SAFETY: the argument is the application's own.
        let state = unsafe { State::of(commands) }?;
        let mut draft = state.draft.lock();
        let plan = draft.take().ok_or(CL_INVALID_OPERATION)?.finish();
        state.plan.get_or_init(|| plan);
        Ok(CL_SUCCESS)
    })
}

unsafe extern "C" fn clRetainCommandBufferKHR(commands: CommandBuffer) -> cl_int {
    status(|| {
        // SAFETY: the argument is the application's own.
        unsafe { State::of(commands) }?.references.fetch_add(1, Relaxed);
        Ok(CL_SUCCESS)
    })
}

/// Replays that are still to run need nothing of the state: the driver keeps what its commands use.
unsafe extern "C" fn clReleaseCommandBufferKHR(commands: CommandBuffer) -> cl_int {
    // SAFETY: the argument is the application's own, and with the last reference the state is ours.
    status(|| unsafe {
        if State::of(commands)?.references.fetch_sub(1, AcqRel) == 1 {
            let wrapper = Wrapper::of(commands)?;
            let state = Box::from_raw(wrapper.raw_value() as *mut State);
            wrapper.release();
            drop(state);
        }
        Ok(CL_SUCCESS)
    })
}

unsafe extern "C" fn clGetCommandBufferInfoKHR(
    commands: CommandBuffer,
    name: u32,
    room: usize,
    value: *mut c_void,
    size: *mut usize,
) -> cl_int {
    status(|| {
        // SAFETY: the arguments are the application's own.
        let (state, reply) = unsafe { (State::of(commands)?, Reply::new(room, value, size)) };
        Ok(match name {
            CL_COMMAND_BUFFER_NUM_QUEUES_KHR => reply.value(1u32),
            CL_COMMAND_BUFFER_QUEUES_KHR => reply.value(state.queue.handle),
            CL_COMMAND_BUFFER_CONTEXT_KHR => reply.value(state.target.context),
            CL_COMMAND_BUFFER_REFERENCE_COUNT_KHR => reply.value(state.references.load(Relaxed)),
            CL_COMMAND_BUFFER_PROPERTIES_ARRAY_KHR => reply.list(&state.properties),
            CL_COMMAND_BUFFER_STATE_KHR => reply.value(match state.plan.get() {
                Some(_) => CL_COMMAND_BUFFER_STATE_EXECUTABLE_KHR,
                None => CL_COMMAND_BUFFER_STATE_RECORDING_KHR,
            }),
            _ => CL_INVALID_VALUE,
        })
    })
}
