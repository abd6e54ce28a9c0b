//! Answering info queries, and the places in queries and structures where the specification puts handles.

use crate::constants::*;
use crate::{Class, Function, Kind, Word};

/// Fills the last three arguments of a `clGet*Info` call.
pub fn answer<T: Copy>(args: &[Word], items: &[T]) -> Word {
    let [.., room, value, size_ret] = *args else { unreachable!() };
    if !value.is_null() && room.size() < size_of_val(items) {
        return CL_INVALID_VALUE.into();
    }
    items.iter().enumerate().for_each(|(index, item)| value.set(index, *item));
    size_ret.set(0, size_of_val(items));
    CL_SUCCESS.into()
}

pub fn answer_text(args: &[Word], text: &str) -> Word {
    answer(args, &[text.as_bytes(), &[0]].concat())
}

/// Fills the last three arguments of a call like `clGetDeviceIDs`.
pub fn answer_list(args: &[Word], handles: &[usize]) -> Word {
    let [.., room, list, count] = *args else { unreachable!() };
    if list.is_null() && count.is_null() || !list.is_null() && room.is_null() {
        return CL_INVALID_VALUE.into();
    }
    handles.iter().take(room.size()).enumerate().for_each(|(index, handle)| list.set(index, *handle));
    count.set(0, handles.len() as u32);
    CL_SUCCESS.into()
}

/// `cl_name_version`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct NameVersion {
    pub version: u32,
    name: [u8; 64],
}

impl NameVersion {
    pub fn new(name: &str, version: u32) -> NameVersion {
        NameVersion { version, name: std::array::from_fn(|at| *name.as_bytes().get(at).unwrap_or(&0)) }
    }

    pub fn name(&self) -> String {
        Word::pointing_to(&self.name).text()
    }
}

/// `cl_image_desc`.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct ImageDesc {
    pub image_type: u32,
    pub sizes: [usize; 6],
    pub levels_and_samples: [u32; 2],
    pub mem_object: usize,
}

/// `cl_mutable_dispatch_config_khr`.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct DispatchConfig {
    pub command: usize,
    pub num_args: u32,
    pub other_counts: [u32; 3],
    pub arg_list: usize,
    pub other_lists: [usize; 5],
}

/// A structure of early revisions, which began with its type and a link to the next.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Chained<T> {
    pub type_and_next: [usize; 2],
    pub body: T,
}

/// The body of `cl_mutable_base_config_khr`.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct ConfigList {
    pub count: u32,
    pub configs: usize,
}

/// The configurations in a call of `clUpdateMutableCommandsKHR`, of either signature.
pub fn configs_in(args: &[Word]) -> Vec<DispatchConfig> {
    if let [_, base] = args {
        let ConfigList { count, configs } = base.get::<Chained<_>>(0).body;
        return Word::from(configs)
            .items(count as usize)
            .into_iter()
            .map(|each: Chained<_>| each.body)
            .collect();
    }
    args[3].items::<usize>(args[1].size()).into_iter().map(|config| Word::from(config).get(0)).collect()
}

/// `cl_mutable_dispatch_arg_khr`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct DispatchArg {
    pub index: u32,
    pub size: usize,
    pub value: usize,
}

/// The class of the handles that make up the answer to `query`, if handles do.
pub fn class_of_answer(query: u32) -> Option<Class> {
    Some(match query {
        CL_DEVICE_PLATFORM => Class::Platform,
        CL_DEVICE_PARENT_DEVICE
        | CL_DEVICE_PARENT_DEVICE_EXT
        | CL_DEVICE_COMMAND_BUFFER_SYNC_DEVICES_KHR
        | CL_CONTEXT_DEVICES
        | CL_QUEUE_DEVICE
        | CL_PROGRAM_DEVICES
        | CL_SEMAPHORE_DEVICE_HANDLE_LIST_KHR
        | CL_CURRENT_DEVICE_FOR_GL_CONTEXT_KHR
        | CL_DEVICES_FOR_GL_CONTEXT_KHR
        | CL_MEM_ALLOC_DEVICE_INTEL => Class::Device,
        CL_QUEUE_CONTEXT
        | CL_MEM_CONTEXT
        | CL_SAMPLER_CONTEXT
        | CL_PROGRAM_CONTEXT
        | CL_KERNEL_CONTEXT
        | CL_EVENT_CONTEXT
        | CL_COMMAND_BUFFER_CONTEXT_KHR
        | CL_SEMAPHORE_CONTEXT_KHR => Class::Context,
        CL_QUEUE_DEVICE_DEFAULT
        | CL_EVENT_COMMAND_QUEUE
        | CL_COMMAND_BUFFER_QUEUES_KHR
        | CL_MUTABLE_COMMAND_COMMAND_QUEUE_KHR => Class::Queue,
        CL_MEM_ASSOCIATED_MEMOBJECT | CL_IMAGE_BUFFER => Class::Mem,
        CL_KERNEL_PROGRAM => Class::Program,
        CL_MUTABLE_DISPATCH_KERNEL_KHR => Class::Kernel,
        CL_MUTABLE_COMMAND_COMMAND_BUFFER_KHR => Class::CommandBuffer,
        _ => return None,
    })
}

/// A property list with its terminator, and the index and class of each handle in it.
/// `T` is `usize` for a context's list and `u64` for the others.
pub fn read_properties<T: Copy + Into<Word>>(list: Word) -> (Vec<T>, Vec<(usize, Class)>) {
    let item = |index| list.get::<T>(index).into();
    let (mut at, mut handles) = (0, Vec::new());
    while !list.is_null() && !item(at).is_null() {
        let key = item(at).into();
        at += 1;
        match key {
            CL_CONTEXT_PLATFORM => handles.push((at, Class::Platform)),
            CL_SVM_ALLOC_ASSOCIATED_DEVICE_HANDLE_KHR => handles.push((at, Class::Device)),
            CL_MEM_DEVICE_HANDLE_LIST_KHR
            | CL_SEMAPHORE_DEVICE_HANDLE_LIST_KHR
            | CL_SEMAPHORE_EXPORT_HANDLE_TYPES_KHR => {
                while !item(at).is_null() {
                    if key != CL_SEMAPHORE_EXPORT_HANDLE_TYPES_KHR {
                        handles.push((at, Class::Device));
                    }
                    at += 1;
                }
            }
            _ => {}
        }
        at += 1;
    }
    (list.items(at + 1), handles)
}

/// The handles, other than NULL, that argument `at` carries in. A kernel argument's are not among them, since
/// only the kernel knows whether it is one.
pub fn handles_in(function: &Function, args: &[Word], at: usize) -> Vec<(Class, usize)> {
    fn in_properties<T: Copy + Into<Word>>(list: Word) -> Vec<(Class, usize)> {
        let (items, places) = read_properties::<T>(list);
        places.into_iter().map(|(place, class)| (class, items[place].into().size())).collect()
    }
    let arg = args[at];
    let list = || arg.items::<usize>(function.count_before(at, args)).into_iter();
    let mut handles = match function.parameters[at] {
        _ if arg.is_null() => Vec::new(),
        Kind::Handle(class) => vec![(class, arg.size())],
        Kind::List(class) => list().map(|handle| (class, handle)).collect(),
        Kind::ContextProperties => in_properties::<usize>(arg),
        Kind::Properties => in_properties::<u64>(arg),
        Kind::ImageDesc => vec![(Class::Mem, arg.get::<ImageDesc>(0).mem_object)],
        Kind::Configs | Kind::ChainedConfigs => {
            configs_in(args).iter().map(|config| (Class::Command, config.command)).collect()
        }
        _ => Vec::new(),
    };
    handles.retain(|(_, handle)| *handle != 0);
    handles
}
