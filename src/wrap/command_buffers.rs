//! A driver's own command buffers, whose signatures have changed from one revision to the next.

use std::ffi::c_void;
use std::ptr;

use super::generated::wrapping;
use super::kernels::unwrap_argument;
use super::marshal::{Call, Marshal, Returned, Translated, make, reserve_all, translate};
use super::objects::link_all;
use super::wrapper::Wrapper;
use crate::api::*;
use crate::driver::DriverPlatform;

/// Puts into `$table` wrappers for recording functions as they were before they took properties.
macro_rules! without_properties {
    ($table:ident: $($name:ident($($argument:ident: $type:ty),*);)*) => {$(
        $table.set(Entry::$name, {
            type Old = unsafe extern "C" fn(
                CommandBuffer, Queue, $($type,)* u32, *const u32, *mut u32, *mut MutableCommand
            ) -> cl_int;
            let function: Old = wrapping!(|driver| driver[Entry::$name].typed::<Old>(), $name(
                commands: CommandBuffer, queue: Queue, $($argument: $type,)*
                waits: u32, wait_list: *const u32, sync_point: *mut u32, mutable: *mut MutableCommand
            ) -> cl_int);
            Function::of(function as *const ())
        });
    )*};
}

type Sizes = *const usize;

/// Gives `table` the signatures of the driver's revision, which are the ones that the application will use.
pub(super) fn follow_revision(table: &mut Table, platform: &DriverPlatform) {
    let mut older = |prefix: &str, extension, patch| {
        let changed = |entry: &&Entry| entry.name().to_bytes().starts_with(prefix.as_bytes());
        if !Entry::ALL.iter().filter(changed).any(|&entry| platform.table.has(entry)) {
            return false;
        }
        let revision = platform.revision(extension).unwrap_or_else(|_| {
            // A wrong guess would leave handles untranslated, so do without these functions.
            Entry::ALL.iter().filter(changed).for_each(|&entry| table.copy_slot(entry, Table::MISSING));
            None
        });
        revision.is_some_and(|revision| revision < Version::new(0, 9).patch(patch))
    };
    let old_recording = older("clCommand", "cl_khr_command_buffer", 5);
    let old_update = older("clUpdateMutableCommandsKHR", "cl_khr_command_buffer_mutable_dispatch", 2);
    if old_recording {
        // SAFETY: nothing in clshim calls these slots; they are only jumped to, or handed to the application.
        unsafe {
            without_properties! { table:
                clCommandBarrierWithWaitListKHR();
                clCommandCopyBufferKHR(src: Mem, dst: Mem, src_offset: usize, dst_offset: usize, size: usize);
                clCommandCopyBufferRectKHR(src: Mem, dst: Mem, src_origin: Sizes, dst_origin: Sizes, region: Sizes,
                    src_row: usize, src_slice: usize, dst_row: usize, dst_slice: usize);
                clCommandCopyBufferToImageKHR(src: Mem, dst: Mem, offset: usize, origin: Sizes, region: Sizes);
                clCommandCopyImageKHR(src: Mem, dst: Mem, src_origin: Sizes, dst_origin: Sizes, region: Sizes);
                clCommandCopyImageToBufferKHR(src: Mem, dst: Mem, origin: Sizes, region: Sizes, offset: usize);
                clCommandFillBufferKHR(mem: Mem, pattern: *const c_void, length: usize, offset: usize, size: usize);
                clCommandFillImageKHR(image: Mem, color: *const c_void, origin: Sizes, region: Sizes);
                clCommandSVMMemcpyKHR(dst: *mut c_void, src: *const c_void, size: usize);
                clCommandSVMMemFillKHR(dst: *mut c_void, pattern: *const c_void, length: usize, size: usize);
            }
        }
    }
    if old_update {
        // SAFETY: as above.
        unsafe { table.set(Entry::clUpdateMutableCommandsKHR, Function::of(update_chained as *const ())) };
    }
}

entry_point!(clCreateCommandBufferKHR, |num_queues, queues, properties, error| {
    let mut call = Call::on_first(queues, num_queues)?;
    let made = make!(call, call.chain.driver.clCreateCommandBufferKHR, num_queues, queues, properties, error);
    Ok(link_all(made, &items(queues, num_queues)[1..]))
});

entry_point!(clEnqueueCommandBufferKHR, |num_queues, queues, commands, waits, wait_list, event| {
    let mut call = Call::on(commands)?;
    if let Some(&queue) = items(queues, num_queues).first() {
        call.parent = Wrapper::of(queue)?;
    }
    let function = call.chain.driver.clEnqueueCommandBufferKHR;
    Ok(translate!(call, function, num_queues, queues, commands, waits, wait_list, event))
});

entry_point! { clRemapCommandBufferKHR,
    |commands, automatic, num_queues, queues, num_handles, handles, handles_ret, error| {
        let mut call = Call::on(commands)?;
        call.parent = Call::on_first(queues, num_queues)?.subject;
        let old = if handles_ret.is_null() { &[] } else { items(handles, num_handles) };
        let rooms = reserve_all(old.len())?;
        let (function, out) = (call.chain.driver.clRemapCommandBufferKHR, Translated(handles_ret));
        let made = make!(call, function, commands, automatic, num_queues, queues, num_handles, handles, out, error);
        if let Ok(buffer) = Wrapper::of(made) {
            for (index, (&old, room)) in old.iter().zip(rooms).enumerate() {
                let new = handles_ret.add(index);
                *new = buffer.own_command(room, *new, Wrapper::of(old).ok().and_then(kernel_of));
            }
        }
        Ok(link_all(made, &items(queues, num_queues)[1..]))
    }
}

fn kernel_of(command: &Wrapper) -> Option<&'static Wrapper> {
    command.relatives().linked.iter().map(|link| **link).find(|linked| linked.kind() == Kernel::KIND)
}

/// `cl_mutable_dispatch_arg_khr`
#[repr(C)]
#[derive(Clone, Copy)]
struct Argument {
    index: u32,
    size: usize,
    value: *const c_void,
}

/// `cl_mutable_dispatch_config_khr`
#[repr(C)]
#[derive(Clone, Copy)]
struct Config {
    command: MutableCommand,
    argument_count: u32,
    other_counts: [u32; 3],
    arguments: *const Argument,
    other_lists: [*const c_void; 5],
}

impl Config {
    /// # Safety
    /// The configuration is valid. The result must be kept for as long as it is used.
    unsafe fn unwrap(&mut self, call: &mut Call) -> Result<Vec<Argument>, cl_int> {
        let kernel = kernel_of(Wrapper::of(self.command)?);
        self.command = call.unwrap(self.command)?;
        // SAFETY: the caller's promise.
        let mut list = unsafe { items(self.arguments, self.argument_count) }.to_vec();
        for argument in &mut list {
            let Argument { index, size, value } = *argument;
            // SAFETY: the caller's promise.
            argument.value = unsafe { unwrap_argument(call.chain, kernel, (index, size, value)) }?;
        }
        if !list.is_empty() {
            self.arguments = list.as_ptr();
        }
        Ok(list)
    }
}

entry_point!(clUpdateMutableCommandsKHR, |commands, num_configs, config_types, configs| {
    let mut call = Call::on(commands)?;
    let mut pointers = items(configs, num_configs.into()).to_vec();
    let mut copies = Vec::new();
    for (pointer, &config_type) in pointers.iter_mut().zip(items(config_types, num_configs.into())) {
        // Another type could hide handles that we know nothing of.
        let is_known = config_type == CL_STRUCTURE_TYPE_MUTABLE_DISPATCH_CONFIG_KHR;
        require(is_known && !pointer.is_null(), CL_INVALID_VALUE)?;
        let mut config = Box::new(*pointer.cast::<Config>());
        let arguments = config.unwrap(&mut call)?;
        *pointer = ptr::from_ref(&*config).cast();
        copies.push((config, arguments));
    }
    let configs = if pointers.is_empty() { configs } else { pointers.as_ptr() };
    Ok((call.chain.driver.clUpdateMutableCommandsKHR)(call.subject.raw(), num_configs, config_types, configs))
});

/// Before revision 0.9.2, each structure began with its type and a link to another.
#[repr(C)]
#[derive(Clone, Copy)]
struct Chained<T> {
    structure_type: u32,
    next: *const c_void,
    body: T,
}

/// The body of `cl_mutable_base_config_khr`
#[repr(C)]
#[derive(Clone, Copy)]
struct ConfigList {
    count: u32,
    configs: *const Chained<Config>,
}

type OldUpdate = unsafe extern "C" fn(CommandBuffer, *const Chained<ConfigList>) -> cl_int;

unsafe extern "C" fn update_chained(commands: CommandBuffer, base: *const Chained<ConfigList>) -> cl_int {
    // SAFETY: the driver's revision has this layout and signature, and the copies outlive the call.
    status(|| unsafe {
        let mut call = Call::on(commands)?;
        let mut base = *base.as_ref().filter(|base| base.next.is_null()).ok_or(CL_INVALID_VALUE)?;
        let mut configs = items(base.body.configs, base.body.count).to_vec();
        let _arguments: Vec<_> =
            configs.iter_mut().map(|c| c.body.unwrap(&mut call)).collect::<Result<_, _>>()?;
        if !configs.is_empty() {
            base.body.configs = configs.as_ptr();
        }
        Ok(call.chain.driver[Entry::clUpdateMutableCommandsKHR].typed::<OldUpdate>()(
            call.subject.raw(),
            &base,
        ))
    })
}
