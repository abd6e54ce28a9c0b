//! What the mock does with a call, mostly decided by the kinds of its parameters.

use std::sync::LazyLock;

use super::info;
use super::objects::{Job, Objects, with_objects};
use super::platform::{extension_function, setting};
use crate::answer::{DispatchArg, answer_list, configs_in, handles_in, read_properties};
use crate::constants::*;
use crate::{Class, Function, Kind, Word, die};

/// Callbacks wait for the next `clFinish`, and commands hold their objects until then.
static LATE: LazyLock<bool> = LazyLock::new(|| setting("CALLBACKS").as_deref() == Some("late"));

pub fn call(function: &Function, args: &mut [Word]) -> Word {
    with_objects(|objects| {
        if let Some(Kind::Handle(class)) = function.parameters.first().filter(|_| args[0].is_null()) {
            match class {
                Class::Platform => args[0] = objects.platforms[0].into(),
                _ => return function.fail(args, class.invalid()),
            }
        }
        let given: Vec<_> = (0..args.len()).flat_map(|at| handles_in(function, args, at)).collect();
        given.iter().for_each(|(class, handle)| demand(objects, function, *class, *handle));
        match function.position(Kind::Query) {
            Some(at) => info::query(objects, function, args, args[at].into()),
            None => act(objects, function, args, &given),
        }
    })
}

fn demand(objects: &mut Objects, function: &Function, class: Class, handle: usize) {
    if objects.find(handle).is_none_or(|object| object.class != class) {
        die(format_args!("{} got {handle:#x}, which is not a live {class:?} of this driver", function.name));
    }
}

fn act(objects: &mut Objects, function: &Function, args: &[Word], given: &[(Class, usize)]) -> Word {
    let first = given.first().map_or(0, |(_, handle)| *handle);
    if let Some(queue) = same_default_queue(objects, function, args) {
        return function.finish(args, CL_SUCCESS, queue.into());
    }
    let mut made = match function.returns {
        Kind::Handle(class) => create(objects, function, args, class, given),
        Kind::Pointer => 0x5000,
        _ => 0,
    };
    match function.name {
        "clGetExtensionFunctionAddressForPlatform" => made = extension_function(&args[1].text()),
        "clGetDeviceIDs" => {
            let devices = devices_of_type(objects, first, args[1].0);
            return if devices.is_empty() { CL_DEVICE_NOT_FOUND.into() } else { answer_list(args, &devices) };
        }
        "clCreateSubDevices" | "clCreateSubDevicesEXT" | "clCreateKernelsInProgram" => {
            let [.., room, list, count] = *args else { unreachable!() };
            let class = if given[0].0 == Class::Device { Class::Device } else { Class::Kernel };
            if !list.is_null() && room.size() < 2 {
                return CL_INVALID_VALUE.into();
            }
            (0..if list.is_null() { 0 } else { 2 })
                .for_each(|at| list.set(at, objects.create(class, vec![first])));
            count.set(0, 2u32);
        }
        "clCreateProgramWithSource" => objects.get(made).details.source = source_text(args),
        "clBuildProgram" | "clCompileProgram" => {
            let details = &mut objects.get(first).details;
            details.has_argument_info = args[3].text().contains("-cl-kernel-arg-info");
            details.options = Some(args[3].text());
        }
        "clLinkProgram" => {
            let input = &objects.get(args[5].get(0)).details;
            let inherited = (input.source.clone(), input.has_argument_info);
            let details = &mut objects.get(made).details;
            (details.source, details.has_argument_info) = inherited;
            details.options = Some(args[3].text());
        }
        _ if asks_for_default_queue(function, args) => {
            objects.get(args[1].size()).details.default_queue = made
        }
        "clSetKernelArg" => set_argument(objects, function, first, args[1].into(), args[2].size(), args[3]),
        "clSetDefaultDeviceCommandQueue" => {
            objects.get(args[1].size()).details.default_queue = args[2].size()
        }
        "clEnqueueNativeKernel" => run_native(objects, args),
        "clUpdateMutableCommandsKHR" => update_commands(objects, function, args),
        "clRemapCommandBufferKHR" => {
            for (at, command) in args[5].items::<usize>(args[4].size()).into_iter().enumerate() {
                let kernel = objects.parents(command, Class::Kernel);
                args[6].set(at, record(objects, made, kernel));
            }
        }
        "clFinish" => objects.due = std::mem::take(&mut objects.late),
        name if name.starts_with("clRetain") => objects.retain(first),
        name if name.starts_with("clRelease") => objects.release(first),
        name if name.starts_with("clEnqueue") && *LATE => {
            given.iter().for_each(|(_, handle)| schedule(objects, *handle, Box::new(|| ())))
        }
        _ => {}
    }
    for (at, kind) in function.parameters.iter().enumerate().filter(|(at, _)| !args[*at].is_null()) {
        match kind {
            Kind::Out(Class::Event) => {
                let queue =
                    if given[0].0 == Class::Queue { first } else { objects.parents(first, Class::Queue)[0] };
                args[at].set(0, objects.create(Class::Event, vec![queue]));
            }
            Kind::Out(_) => {
                let kernel =
                    given.iter().filter(|(class, _)| *class == Class::Kernel).map(|(_, kernel)| *kernel);
                args[at].set(0, record(objects, first, kernel.collect()));
            }
            _ => take_callback(objects, function, args, at, if made == 0 { first } else { made }),
        }
    }
    function.finish(args, build_status(function, args), made.into())
}

/// With the option `-fail` a build fails; but it still calls back, and a link still gives a program.
fn build_status(function: &Function, args: &[Word]) -> i32 {
    let failure = match function.name {
        "clBuildProgram" => CL_BUILD_PROGRAM_FAILURE,
        "clCompileProgram" => CL_COMPILE_PROGRAM_FAILURE,
        "clLinkProgram" => CL_LINK_PROGRAM_FAILURE,
        _ => return CL_SUCCESS,
    };
    if args[3].text().contains("-fail") { failure } else { CL_SUCCESS }
}

fn asks_for_default_queue(function: &Function, args: &[Word]) -> bool {
    function.name == "clCreateCommandQueueWithProperties"
        && matches!(read_properties::<u64>(args[2]).0[..], [key, flags, ..]
            if key == CL_QUEUE_PROPERTIES.into() && flags as u32 & CL_QUEUE_ON_DEVICE_DEFAULT != 0)
}

/// Asking again for a device's default queue retains the one that exists.
fn same_default_queue(objects: &mut Objects, function: &Function, args: &[Word]) -> Option<usize> {
    let queue =
        asks_for_default_queue(function, args).then(|| objects.get(args[1].size()).details.default_queue)?;
    objects.find(queue)?.references += 1;
    Some(queue)
}

fn create(
    objects: &mut Objects,
    function: &Function,
    args: &[Word],
    class: Class,
    given: &[(Class, usize)],
) -> usize {
    let holds = |parent: Class| match class {
        Class::Context => parent == Class::Device,
        Class::Program => parent != Class::Program,
        Class::CommandBuffer => parent == Class::Queue,
        _ => true,
    };
    let mut parents: Vec<_> =
        given.iter().filter(|(parent, _)| holds(*parent)).map(|(_, handle)| *handle).collect();
    if function.name == "clCreateContextFromType" {
        let platform = given.first().map_or(objects.platforms[0], |(_, platform)| *platform);
        parents = devices_of_type(objects, platform, args[1].0);
    } else if function.name == "clCloneKernel" {
        parents = objects.parents(parents[0], Class::Program);
    }
    let made = objects.create(class, parents);
    let properties = &mut objects.get(made).details.properties;
    if let Some(at) = function.position(Kind::ContextProperties) {
        *properties = args[at].items(size_of_val(&read_properties::<usize>(args[at]).0[..]));
    } else if let Some(at) = function.position(Kind::Properties) {
        *properties = args[at].items(size_of_val(&read_properties::<u64>(args[at]).0[..]));
    }
    made
}

/// A command belongs to its command buffer, and so holds nothing itself.
fn record(objects: &mut Objects, command_buffer: usize, kernel: Vec<usize>) -> usize {
    let command = objects.create(Class::Command, Vec::new());
    kernel.iter().for_each(|kernel| objects.hold(*kernel));
    objects.get(command).parents = [&[command_buffer], &kernel[..]].concat();
    let command_buffer = objects.get(command_buffer);
    command_buffer.details.commands.push(command);
    command_buffer.parents.extend(kernel);
    command
}

fn devices_of_type(objects: &mut Objects, platform: usize, wanted: u64) -> Vec<usize> {
    let mut devices = objects.devices.clone();
    devices.retain(|device| objects.get(*device).parents == [platform]);
    if wanted == CL_DEVICE_TYPE_DEFAULT {
        devices.truncate(1);
    } else {
        devices.retain(|device| objects.get(*device).details.device_type & wanted != 0);
    }
    devices
}

fn source_text(args: &[Word]) -> String {
    let lengths = args[3].items::<usize>(args[1].size());
    let strings = args[2].items::<usize>(args[1].size()).into_iter().map(Word::from).enumerate();
    strings
        .map(|(at, string)| match lengths.get(at) {
            None | Some(0) => string.text(),
            Some(length) => String::from_utf8_lossy(&string.items(*length)).into_owned(),
        })
        .collect()
}

fn set_argument(
    objects: &mut Objects,
    function: &Function,
    kernel: usize,
    index: u32,
    size: usize,
    value: Word,
) {
    let class = info::declaration(objects, kernel, index)
        .and_then(|declaration| info::class_of_argument(&declaration));
    if let Some(class) = class.filter(|_| !value.is_null() && value.get::<usize>(0) != 0) {
        demand(objects, function, class, value.get(0));
    }
    objects.get(kernel).details.last_argument = value.items(size);
}

fn update_commands(objects: &mut Objects, function: &Function, args: &[Word]) {
    for config in configs_in(args) {
        let kernel = objects.parents(config.command, Class::Kernel)[0];
        for arg in Word::from(config.arg_list).items::<DispatchArg>(config.num_args as usize) {
            set_argument(objects, function, kernel, arg.index, arg.size, arg.value.into());
        }
    }
}

/// The function gets a copy of the block, with each buffer's serial number in place of its handle.
fn run_native(objects: &mut Objects, args: &[Word]) {
    let mut block = args[2].items::<u8>(args[3].size());
    let buffers = args[5].items::<usize>(args[4].size());
    for (buffer, place) in buffers.into_iter().zip(args[6].items::<usize>(args[4].size())) {
        let offset = place.wrapping_sub(args[2].size());
        if offset >= block.len() || Word::from(place).get::<usize>(0) != buffer {
            die(format_args!("a native kernel's block does not hold {buffer:#x} where it should"));
        }
        Word::pointing_to(&raw mut block[offset]).set(0, objects.get(buffer).serial as usize);
    }
    let function: extern "C" fn(*mut u8) = args[1].function();
    schedule(objects, args[0].size(), Box::new(move || function(block.as_mut_ptr())));
}

fn take_callback(objects: &mut Objects, function: &Function, args: &[Word], at: usize, handle: usize) {
    let (callback, user_data) = (args[at], args.get(at + 1).map_or(0, |arg| arg.size()));
    let job: Job = match function.parameters[at] {
        Kind::Notify if function.name.starts_with("clSet") => {
            return objects.get(handle).details.destructors.push((callback, user_data.into()));
        }
        Kind::Notify => {
            Box::new(move || callback.function::<extern "C" fn(usize, usize)>()(handle, user_data))
        }
        Kind::EventNotify => {
            let status = args[1].into();
            Box::new(move || {
                callback.function::<extern "C" fn(usize, i32, usize)>()(handle, status, user_data)
            })
        }
        Kind::FreeNotify => {
            let pointers = args[2].items::<usize>(args[1].size());
            let callback: extern "C" fn(usize, u32, *const usize, usize) = callback.function();
            Box::new(move || callback(handle, pointers.len() as u32, pointers.as_ptr(), user_data))
        }
        Kind::ContextNotify => {
            let callback: extern "C" fn(*const libc::c_char, *const u8, usize, usize) = callback.function();
            Box::new(move || callback(c"hello".as_ptr(), b"private".as_ptr(), 7, user_data))
        }
        _ => return,
    };
    schedule(objects, handle, job);
}

/// Keeps an object alive until a job has run.
fn schedule(objects: &mut Objects, handle: usize, job: Job) {
    objects.hold(handle);
    let list = if *LATE { &mut objects.late } else { &mut objects.due };
    list.push(Box::new(move || {
        job();
        with_objects(|objects| objects.let_go(handle));
    }));
}
