//! Wrapping: handles of our own that an ICD loader can dispatch on, and their translation to the driver's.
//!
//! Every function in this module is called with the application's arguments and trusts them as far as the
//! specification lets a driver trust them. A handle, though, is checked before it is used.

#![allow(non_snake_case, reason = "names follow the C API")]

mod arena;
mod builds;
mod callbacks;
mod command_buffers;
mod events;
mod kernels;
mod marshal;
mod objects;
mod properties;
mod queries;
mod wrapper;

use std::ffi::{c_char, c_void};

pub use properties::{context_platform, platform_for_context};
pub use wrapper::{Link, Wrapper};

use self::marshal::{Call, Marshal, Returned, translate};
use crate::api::*;
use crate::dispatch::Chain;
use crate::driver::DriverPlatform;

mod by_hand {
    pub(super) use super::{
        builds::*, callbacks::*, command_buffers::*, events::*, kernels::*, objects::*, queries::*,
    };
}

/// The function that wraps one entry of the list.
macro_rules! wrapping {
    ($name:ident $parameters:tt -> $result:ty = never) => { Table::missing().$name };
    ($name:ident $parameters:tt -> $result:ty = by_hand) => { by_hand::$name };
    ($name:ident($object:ident: $type:ty) -> $result:ty = $count:ident) => {{
        unsafe extern "C" fn $name($object: $type) -> cl_int {
            status(|| {
                let wrapper = Wrapper::of($object)?;
                // SAFETY: the driver gets its own handle.
                check(unsafe { (wrapper.chain().driver.$name)(wrapper.raw()) })?;
                wrapper.$count();
                Ok(CL_SUCCESS)
            })
        }
        $name
    }};
    ($name:ident($object:ident: $type:ty, $($rest:tt)*) -> $result:ty = query) => {{
        unsafe extern "C" fn $name($object: $type, name: u32, room: usize, value: *mut c_void, size: *mut usize) -> cl_int {
            status(|| {
                let wrapper = Wrapper::of($object)?;
                let function = wrapper.chain().driver.$name;
                // SAFETY: the driver gets its own handle, and the application's buffers.
                unsafe {
                    let ask = |size| Ok(function(wrapper.raw(), name, room, value, size));
                    queries::answer(wrapper, name, (room, value, size), ask)
                }
            })
        }
        $name
    }};
    ($name:ident $parameters:tt -> $result:ty) => {
        wrapping!(|driver| driver.$name, $name $parameters -> $result)
    };
    (|$driver:ident| $function:expr, $name:ident($first:ident: $first_type:ty $(, $argument:ident: $type:ty)*) -> $result:ty) => {{
        unsafe extern "C" fn $name($first: $first_type $(, $argument: $type)*) -> $result {
            if <$result>::UNCHANGED
                && let Some(subject) = Wrapper::quickly($first)
                && let chain = subject.chain()
                $(&& let Some($argument) = $argument.quickly(chain))*
            {
                let $driver = &chain.driver;
                // SAFETY: the arguments are the application's own, but for the driver's handles in place of ours.
                return unsafe { ($function)(subject.raw() $(, $argument)*) };
            }
            // SAFETY: the arguments are the application's own.
            unsafe { in_full($first $(, $argument)*) }
        }

        #[inline(never)]
        unsafe extern "C" fn in_full($first: $first_type $(, $argument: $type)*) -> $result {
            let attempt = || {
                let mut call = Call::on($first)?;
                let $driver = &call.chain.driver;
                // SAFETY: the arguments are the application's own.
                Ok(unsafe { translate!(call, $function, $first $(, $argument)*) }.returned(&call))
            };
            attempt().unwrap_or_else(|code: cl_int| fail!(code $(, $argument)*))
        }
        $name
    }};
}

use wrapping;

macro_rules! wrap_all {
    ($($visibility:tt fn $name:ident $parameters:tt -> $result:ty $(= $wrapping:ident)?;)*) => {
        Table { $($name: wrapping!($name $parameters -> $result $(= $wrapping)?)),* }
    };
}

/// The table that takes wrappers and calls `platform`. It lacks whatever the driver lacks.
pub fn unwrapping_table(platform: &DriverPlatform) -> Table {
    let mut complete = for_each_entry_point!(wrap_all);
    command_buffers::follow_revision(&mut complete, platform);
    let mut table = Table::missing_from(platform.version);
    for &entry in Entry::ALL.iter().filter(|&&entry| platform.table.has(entry)) {
        table.copy_slot(entry, &complete);
    }
    table
}

/// Makes the wrapper that all of a chain's others descend from.
pub fn wrap_platform(chain: &'static Chain) {
    let platform = Wrapper::create(chain, Platform::KIND, chain.platform.handle.0, None);
    chain.wrapper.get_or_init(|| platform.handle());
}

/// Extensions with functions that are not translated, and so not handed out.
pub const UNTRANSLATED_EXTENSIONS: &[&str] = &[
    "cl_amd_bus_addressable_memory",
    "cl_amd_copy_buffer_p2p",
    "cl_APPLE_ContextLoggingFunctions",
    "cl_APPLE_SetMemObjectDestructor",
    "cl_qcom_ml_ops",
    "cl_qcom_recordable_queues",
];
