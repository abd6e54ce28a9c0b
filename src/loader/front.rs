//! Routing, and the entry points whose first argument does not lead to a platform by itself.

use std::ffi::{c_char, c_void};

use super::{lookup, views};
use crate::api::*;
use crate::dispatch::Chain;
use crate::dispatch::route::{chain_of, chain_of_any, chain_of_first};
use crate::wrap::context_platform;

/// Every entry point, for any number of platforms.
pub(super) static ROUTED: Table = Table {
    clGetPlatformIDs,
    clGetPlatformInfo,
    clGetDeviceIDs,
    clCreateContext,
    clCreateContextFromType,
    clWaitForEvents,
    clUnloadCompiler,
    clUnloadPlatformCompiler,
    clGetGLContextInfoKHR,
    clGetExtensionFunctionAddress: lookup::for_any_platform,
    clGetExtensionFunctionAddressForPlatform,
    clCreateCommandBufferKHR,
    clEnqueueCommandBufferKHR,
    clCancelCommandsIMG,
    ..Table::forwarding::<ByHandle>()
};

struct ByHandle;

impl Router for ByHandle {
    #[inline(never)]
    #[allow(improper_ctypes_definitions, reason = "only Rust calls it")]
    extern "C" fn resolve(entry: Entry, subject: Option<(Kind, usize)>) -> Result<Function, cl_int> {
        let (kind, handle) = subject.ok_or(CL_INVALID_OPERATION)?;
        // SAFETY: the handle is the application's own.
        unsafe { chain_of_any(kind, handle) }.map(|chain| chain.top()[entry])
    }
}

/// The chain of a platform that may be left unsaid.
fn chain_or_default(platform: Option<Platform>) -> Result<&'static Chain, cl_int> {
    match platform {
        // SAFETY: a platform is looked up by its value, and not read.
        Some(platform) => unsafe { chain_of(platform) },
        None => views::loader_view().and_then(|view| view.default).ok_or(CL_INVALID_PLATFORM),
    }
}

macro_rules! on_platform_or_default {
    ($($name:ident => $target:ident($($argument:ident: $type:ty),*) -> $result:ty;)*) => {$(
        unsafe extern "C" fn $name(platform: Platform $(, $argument: $type)*) -> $result {
            match chain_or_default(Some(platform).filter(|platform| !platform.is_null())) {
                // SAFETY: the arguments are the application's own.
                Ok(chain) => unsafe { (chain.top().$target)(chain.handle() $(, $argument)*) },
                Err(code) => fail!(code),
            }
        }
    )*};
}

on_platform_or_default! {
    clGetPlatformInfo => clGetPlatformInfo(name: u32, room: usize, value: *mut c_void, size: *mut usize) -> cl_int;
    clGetDeviceIDs => clGetDeviceIDs(device_type: u64, room: u32, devices: *mut Device, count: *mut u32) -> cl_int;
    clUnloadPlatformCompiler => clUnloadPlatformCompiler() -> cl_int;
    platforms_function => clGetExtensionFunctionAddressForPlatform(name: *const c_char) -> *mut c_void;
}

unsafe extern "C" fn clGetExtensionFunctionAddressForPlatform(
    platform: Platform,
    name: *const c_char,
) -> *mut c_void {
    // SAFETY: the arguments are the application's own.
    unsafe {
        c_string(name)
            .and_then(lookup::loaders_own)
            .map_or_else(|| platforms_function(platform, name), Function::address)
    }
}

unsafe extern "C" fn clGetPlatformIDs(room: u32, platforms: *mut Platform, count: *mut u32) -> cl_int {
    // SAFETY: the arguments are the application's own.
    unsafe { views::list(views::loader_view().map_or(&[], |view| &view.chains), room, platforms, count) }
}

/// Only a hint, which loaders take without a word to any driver.
extern "C" fn clUnloadCompiler() -> cl_int {
    CL_SUCCESS
}

unsafe extern "C" fn clCreateContext(
    properties: *const ContextProperty,
    count: u32,
    devices: *const Device,
    notify: Option<ContextNotify>,
    user_data: *mut c_void,
    error: ErrorOut,
) -> Context {
    // SAFETY: the arguments are the application's own.
    error.or_report(|| unsafe {
        let chain =
            context_platform(properties).map_or_else(|| chain_of_first(devices, count), |p| chain_of(p))?;
        Ok((chain.top().clCreateContext)(properties, count, devices, notify, user_data, error))
    })
}

unsafe extern "C" fn clCreateContextFromType(
    properties: *const ContextProperty,
    device_type: u64,
    notify: Option<ContextNotify>,
    user_data: *mut c_void,
    error: ErrorOut,
) -> Context {
    // SAFETY: the arguments are the application's own.
    error.or_report(|| unsafe {
        let chain = chain_or_default(context_platform(properties))?;
        Ok(chain.imply(|table| {
            (table.clCreateContextFromType)(properties, device_type, notify, user_data, error)
        }))
    })
}

unsafe extern "C" fn clGetGLContextInfoKHR(
    properties: *const ContextProperty,
    name: u32,
    room: usize,
    value: *mut c_void,
    size: *mut usize,
) -> cl_int {
    if properties.is_null() {
        return CL_INVALID_PLATFORM;
    }
    // SAFETY: the arguments are the application's own.
    status(|| unsafe {
        let chain = chain_or_default(context_platform(properties))?;
        Ok(chain.imply(|table| (table.clGetGLContextInfoKHR)(properties, name, room, value, size)))
    })
}

unsafe extern "C" fn clWaitForEvents(count: u32, events: *const Event) -> cl_int {
    // SAFETY: the arguments are the application's own.
    status(|| unsafe { Ok((chain_of_first(events, count)?.top().clWaitForEvents)(count, events)) })
}

unsafe extern "C" fn clCancelCommandsIMG(events: *const Event, count: usize) -> cl_int {
    // SAFETY: the arguments are the application's own.
    status(|| unsafe {
        Ok((chain_of_first(events, count.min(1) as u32)?.top().clCancelCommandsIMG)(events, count))
    })
}

unsafe extern "C" fn clCreateCommandBufferKHR(
    count: u32,
    queues: *const Queue,
    properties: *const u64,
    error: ErrorOut,
) -> CommandBuffer {
    // SAFETY: the arguments are the application's own.
    error.or_report(|| unsafe {
        Ok((chain_of_first(queues, count)?.top().clCreateCommandBufferKHR)(count, queues, properties, error))
    })
}

unsafe extern "C" fn clEnqueueCommandBufferKHR(
    count: u32,
    queues: *const Queue,
    commands: CommandBuffer,
    waits: u32,
    wait_list: *const Event,
    event: *mut Event,
) -> cl_int {
    // SAFETY: the arguments are the application's own.
    status(|| unsafe {
        Ok((chain_of(commands)?.top().clEnqueueCommandBufferKHR)(
            count, queues, commands, waits, wait_list, event,
        ))
    })
}
