//! Arguments for any function, each different from the others, and a form in which to compare them.

use test_drivers::answer::*;
use test_drivers::constants::*;
use test_drivers::mock::OWN_HANDLE;
use test_drivers::{Class, Function, Kind, Word};

use crate::world::{SOURCE, World};

/// The length of every list.
const LENGTH: usize = 2;

pub struct Sample {
    pub args: Vec<Word>,
}

/// The process is short, and callbacks may outlive a call.
fn leak<T>(items: impl IntoIterator<Item = T>) -> Word {
    Word::pointing_to(Vec::from_iter(items).leak().as_mut_ptr())
}

extern "C" fn callback() {}

impl Sample {
    pub fn new(world: &World, function: &Function) -> Sample {
        let mut args = Vec::new();
        for (at, kind) in function.parameters.iter().enumerate() {
            let arg = argument(world, *kind, at, &args);
            args.push(arg);
        }
        // Where a size or a pointer tells a loader what it may read, it has to be true.
        let source = Word::pointing_to(SOURCE.as_ptr());
        let (sources, lengths) = (leak([source.size(); LENGTH]), leak([SOURCE.count_bytes(); LENGTH]));
        let pointer_size = size_of::<usize>().into();
        match function.name {
            "clGetDeviceIDs" | "clCreateContextFromType" => args[1] = CL_DEVICE_TYPE_ALL.into(),
            "clCreateProgramWithSource" => (args[2], args[3]) = (sources, lengths),
            "clCreateProgramWithBinary" => (args[3], args[4]) = (lengths, sources),
            "clCreateProgramWithIL" | "clCreateProgramWithILKHR" => args[2] = Word(64),
            "clCompileProgram" => args[6] = sources,
            "clSetKernelArg" => (args[1], args[2]) = (Word(0), pointer_size),
            "clSetEventCallback" => args[1] = CL_COMPLETE.into(),
            "clReleaseContext" => args[0] = world.new_context(),
            "clEnqueueNativeKernel" => {
                let block = leak([7, args[5].get(0), 9, args[5].get::<usize>(1)]);
                (args[2], args[3]) = (block, (4 * size_of::<usize>()).into());
                args[6] = leak([1, 3].map(|index| block.size() + index * size_of::<usize>()));
            }
            _ => {}
        }
        if let Some(at) = function.position(Kind::Answer) {
            args[at - 1] = Word(64);
        }
        Sample { args }
    }

    /// The handles that a successful call gave.
    pub fn handles_out(&self, function: &Function, result: Word) -> Vec<(Class, usize)> {
        let mut handles = Vec::new();
        for (kind, arg) in function.parameters.iter().zip(&self.args).chain([(&function.returns, &result)]) {
            match *kind {
                Kind::Handle(class) if std::ptr::eq(arg, &result) => handles.push((class, arg.size())),
                Kind::Out(class) => handles.push((class, arg.get(0))),
                Kind::OutList(class) => {
                    handles.extend(arg.items(LENGTH).into_iter().map(|each| (class, each)))
                }
                _ => {}
            }
        }
        handles
    }
}

fn argument(world: &World, kind: Kind, at: usize, earlier: &[Word]) -> Word {
    // Uses every byte, so that a parameter declared too narrow loses some.
    let pattern = 0x8172_6354_4536_2700 + at as u64;
    let devices = world.devices();
    match kind {
        Kind::U32 => (pattern as u32).into(),
        Kind::U64 => pattern.into(),
        Kind::Size => (pattern as usize).into(),
        Kind::Count => LENGTH.into(),
        Kind::Query => OWN_HANDLE.into(),
        Kind::Text => Word::pointing_to(c"k"),
        Kind::Errcode => leak([1i32]),
        Kind::Handle(class) => world.make(class),
        Kind::List(Class::Device) => leak(devices),
        Kind::List(Class::Command) => leak((0..LENGTH).map(|_| world.record(earlier[0]).size())),
        Kind::List(class) => leak((0..LENGTH).map(|_| world.make(class).size())),
        Kind::ContextProperties => {
            leak([0x7001, 5, CL_CONTEXT_PLATFORM as usize, world.make(Class::Platform).size(), 0])
        }
        Kind::Properties => leak([0x7002, pattern, 0x7003, 0, 0]),
        Kind::ImageDesc => {
            let mem_object = world.make(Class::Mem).size();
            leak([ImageDesc {
                image_type: 0x10F6,
                sizes: [1, 2, 3, 4, 5, 6],
                levels_and_samples: [7, 8],
                mem_object,
            }])
        }
        Kind::ArgValue => leak([world.make(Class::Mem).size()]),
        Kind::Configs => leak((0..LENGTH).map(|_| leak([config(world, earlier[0])]).size())),
        Kind::ChainedConfigs => {
            let configs =
                leak((0..LENGTH).map(|_| Chained { type_and_next: [1, 0], body: config(world, earlier[0]) }));
            leak([Chained {
                type_and_next: [0, 0],
                body: ConfigList { count: LENGTH as u32, configs: configs.size() },
            }])
        }
        Kind::Notify | Kind::EventNotify | Kind::FreeNotify | Kind::ContextNotify | Kind::NativeFunction => {
            Word::pointing_to(callback as *const ())
        }
        _ => leak([0u64; 32]),
    }
}

fn config(world: &World, command_buffer: Word) -> DispatchConfig {
    let value = leak([world.make(Class::Mem).size()]).size();
    DispatchConfig {
        command: world.record(command_buffer).size(),
        num_args: 1,
        other_counts: [0, 0, 3],
        arg_list: leak([DispatchArg { index: 0, size: size_of::<usize>(), value }]).size(),
        other_lists: [0, 0, 0x10, 0x20, 0x30],
    }
}

#[derive(Debug, PartialEq)]
pub enum Item {
    Value(u64),
    Text(String),
    Handle(Class, usize),
    /// Something that a loader may replace with its own, but not drop.
    Present(bool),
}

/// What each argument means, without the addresses of things that a loader may copy.
pub fn flatten(function: &Function, args: &[Word]) -> Vec<Vec<Item>> {
    (0..args.len()).map(|at| flatten_one(function, args, at)).collect()
}

fn flatten_one(function: &Function, args: &[Word], at: usize) -> Vec<Item> {
    fn properties<T: Copy + Into<Word>>(list: Word) -> Vec<u64> {
        let (items, places) = read_properties::<T>(list);
        let plain =
            items.into_iter().enumerate().filter(|(at, _)| places.iter().all(|(place, _)| place != at));
        plain.map(|(_, item)| item.into().0).collect()
    }
    let (arg, kinds) = (args[at], function.parameters);
    let mut handles = handles_in(function, args, at);
    let values = match (kinds[at], at.checked_sub(1).map(|before| kinds[before])) {
        (Kind::Pointer, Some(Kind::List(_))) if function.name == "clCompileProgram" => {
            return (0..LENGTH).map(|place| Item::Text(Word::from(arg.get::<usize>(place)).text())).collect();
        }
        // The mock itself checks the block and the places in it.
        (Kind::Pointer, _) if function.name == "clEnqueueNativeKernel" => {
            return vec![Item::Present(!arg.is_null())];
        }
        (
            Kind::Pointer,
            Some(Kind::Notify | Kind::EventNotify | Kind::FreeNotify | Kind::ContextNotify | Kind::Answer),
        )
        | (Kind::Errcode | Kind::CountOut | Kind::Answer | Kind::Out(_) | Kind::OutList(_), _)
        | (Kind::Notify | Kind::EventNotify | Kind::FreeNotify | Kind::ContextNotify, _) => {
            return vec![Item::Present(!arg.is_null())];
        }
        (Kind::Text, _) => {
            return vec![Item::Text(arg.text().replace("-cl-kernel-arg-info", "").trim().into())];
        }
        (Kind::Handle(_) | Kind::List(_), _) => Vec::new(),
        (Kind::ContextProperties, _) => properties::<usize>(arg),
        (Kind::Properties, _) => properties::<u64>(arg),
        (Kind::ImageDesc, _) => {
            let ImageDesc { image_type, sizes, levels_and_samples: [levels, samples], .. } = arg.get(0);
            sizes
                .map(|size| size as u64)
                .into_iter()
                .chain([image_type, levels, samples].map(u64::from))
                .collect()
        }
        (Kind::ArgValue, _) => {
            handles.push((Class::Mem, arg.get(0)));
            Vec::new()
        }
        (Kind::Configs | Kind::ChainedConfigs, _) => configs_in(args)
            .into_iter()
            .flat_map(|config| {
                let only: DispatchArg = Word::from(config.arg_list).get(0);
                handles.push((Class::Mem, Word::from(only.value).get(0)));
                let counts = config.other_counts.into_iter().chain([config.num_args, only.index]);
                counts.map(u64::from).chain(config.other_lists.map(|list| list as u64))
            })
            .collect(),
        _ => vec![arg.0],
    };
    handles
        .into_iter()
        .map(|(class, handle)| Item::Handle(class, handle))
        .chain(values.into_iter().map(Item::Value))
        .collect()
}
