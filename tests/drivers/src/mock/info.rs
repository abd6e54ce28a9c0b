//! The mock's answers to queries.

use super::objects::Objects;
use super::platform::{COMMAND_BUFFER_REVISION, NAME, OTHER_EXTENSIONS, Style, VERSION, setting, style};
use crate::answer::{NameVersion, answer, answer_text, class_of_answer};
use crate::constants::*;
use crate::{Class, FUNCTIONS, Function, Kind, Word};

// Queries of the mock's own, which any object answers. tests/programs/mock.h has them too.
/// The driver's value for this handle, as a `size_t`.
pub const OWN_HANDLE: u32 = 0x7F00;
/// A `size_t` that no other object ever has.
const SERIAL: u32 = 0x7F01;
/// How many objects exist, as a `size_t`.
const LIVE_OBJECTS: u32 = 0x7F02;
/// The bytes last given to `clSetKernelArg`.
const LAST_ARGUMENT: u32 = 0x7F03;

pub fn query(objects: &mut Objects, function: &Function, args: &[Word], query: u32) -> Word {
    let handle =
        if let Kind::Handle(_) = function.parameters[0] { args[0].size() } else { objects.platforms[0] };
    if let Some(class) = class_of_answer(query) {
        return answer(args, &related(objects, handle, class, query));
    }
    let (major, minor) = *VERSION;
    let live = objects.live();
    let platform_number = objects.platforms.iter().position(|platform| *platform == handle);
    let object = objects.get(handle);
    let details = &object.details;
    match query {
        OWN_HANDLE => answer(args, &[handle]),
        SERIAL => answer(args, &[object.serial as usize]),
        LIVE_OBJECTS => answer(args, &[live]),
        LAST_ARGUMENT => answer(args, &details.last_argument),
        CL_PLATFORM_NAME if platform_number > Some(0) => {
            answer_text(args, &format!("{}+{}", *NAME, platform_number.unwrap()))
        }
        CL_PLATFORM_NAME | CL_PLATFORM_VENDOR | CL_DEVICE_NAME | CL_DEVICE_VENDOR => answer_text(args, &NAME),
        CL_PLATFORM_VERSION if let (Some(0), Some(version)) = (platform_number, setting("FIRST_VERSION")) => {
            answer_text(args, &format!("OpenCL {version} mock"))
        }
        CL_PLATFORM_VERSION | CL_DEVICE_VERSION => answer_text(args, &format!("OpenCL {major}.{minor} mock")),
        CL_PLATFORM_PROFILE | CL_DEVICE_PROFILE => answer_text(args, "FULL_PROFILE"),
        CL_DRIVER_VERSION => answer_text(args, "1.0"),
        CL_PLATFORM_ICD_SUFFIX_KHR if style() != Style::Bare => answer_text(args, "MOCK"),
        CL_PLATFORM_EXTENSIONS | CL_DEVICE_EXTENSIONS => {
            answer_text(args, &extensions(query).iter().map(NameVersion::name).collect::<Vec<_>>().join(" "))
        }
        CL_PLATFORM_EXTENSIONS_WITH_VERSION | CL_DEVICE_EXTENSIONS_WITH_VERSION if major >= 3 => {
            answer(args, &extensions(query))
        }
        CL_DEVICE_TYPE => answer(args, &[details.device_type]),
        CL_DEVICE_REFERENCE_COUNT
        | CL_CONTEXT_REFERENCE_COUNT
        | CL_QUEUE_REFERENCE_COUNT
        | CL_MEM_REFERENCE_COUNT
        | CL_SAMPLER_REFERENCE_COUNT
        | CL_PROGRAM_REFERENCE_COUNT
        | CL_KERNEL_REFERENCE_COUNT
        | CL_EVENT_REFERENCE_COUNT
        | CL_COMMAND_BUFFER_REFERENCE_COUNT_KHR
        | CL_SEMAPHORE_REFERENCE_COUNT_KHR => answer(args, &[object.references]),
        CL_CONTEXT_PROPERTIES
        | CL_QUEUE_PROPERTIES_ARRAY
        | CL_MEM_PROPERTIES
        | CL_SEMAPHORE_PROPERTIES_KHR => answer(args, &details.properties),
        CL_PROGRAM_SOURCE => answer_text(args, &details.source),
        CL_PROGRAM_BUILD_OPTIONS => answer_text(args, details.options.as_deref().unwrap_or("")),
        CL_PROGRAM_BUILD_LOG => answer_text(args, ""),
        CL_PROGRAM_BUILD_STATUS => {
            answer(args, &[if details.options.is_some() { CL_SUCCESS } else { CL_BUILD_NONE }])
        }
        CL_EVENT_COMMAND_EXECUTION_STATUS => answer(args, &[CL_COMPLETE]),
        CL_CONTEXT_NUM_DEVICES | CL_PROGRAM_NUM_DEVICES => {
            answer(args, &[objects.ancestors(handle, Class::Device).len() as u32])
        }
        CL_COMMAND_BUFFER_NUM_QUEUES_KHR => {
            answer(args, &[objects.parents(handle, Class::Queue).len() as u32])
        }
        CL_KERNEL_NUM_ARGS => answer(
            args,
            &[(0..).take_while(|index| declaration(objects, handle, *index).is_some()).count() as u32],
        ),
        CL_KERNEL_ARG_ADDRESS_QUALIFIER..=CL_KERNEL_ARG_NAME => describe_argument(objects, args, query),
        _ => CL_INVALID_VALUE.into(),
    }
}

fn related(objects: &mut Objects, handle: usize, class: Class, query: u32) -> Vec<usize> {
    match query {
        CL_DEVICE_PARENT_DEVICE
        | CL_DEVICE_PARENT_DEVICE_EXT
        | CL_MEM_ASSOCIATED_MEMOBJECT
        | CL_IMAGE_BUFFER
        | CL_EVENT_COMMAND_QUEUE => vec![objects.parents(handle, class).first().copied().unwrap_or(0)],
        CL_QUEUE_DEVICE_DEFAULT => {
            let device = objects.parents(handle, Class::Device)[0];
            vec![objects.get(device).details.default_queue]
        }
        CL_DEVICES_FOR_GL_CONTEXT_KHR | CL_DEVICE_COMMAND_BUFFER_SYNC_DEVICES_KHR => objects.devices.clone(),
        CL_CURRENT_DEVICE_FOR_GL_CONTEXT_KHR => objects.devices[..1].to_vec(),
        CL_MEM_ALLOC_DEVICE_INTEL | CL_MUTABLE_COMMAND_COMMAND_QUEUE_KHR => {
            objects.ancestors(handle, class)[..1].to_vec()
        }
        _ => objects.ancestors(handle, class),
    }
}

fn extensions(query: u32) -> Vec<NameVersion> {
    let mut names: Vec<_> =
        FUNCTIONS.iter().filter(|f| f.is_extension()).map(|function| function.group).collect();
    names.dedup();
    names.extend(OTHER_EXTENSIONS.map(|(name, _)| name));
    if query < CL_DEVICE_TYPE {
        names.extend(match style() {
            Style::Bare => &[][..],
            Style::Icd => &["cl_khr_icd"],
            Style::Icd2 => &["cl_khr_icd", "cl_khr_icd_unloadable"],
        });
    }
    let version = |name| match name {
        "cl_khr_command_buffer" => *COMMAND_BUFFER_REVISION,
        "cl_khr_command_buffer_mutable_dispatch" if *COMMAND_BUFFER_REVISION < packed_version(0, 9, 5) => {
            packed_version(0, 9, 0)
        }
        "cl_khr_icd" if style() == Style::Icd2 => packed_version(2, 0, 0),
        _ => packed_version(1, 0, 0),
    };
    names.into_iter().map(|name| NameVersion::new(name, version(name))).collect()
}

/// One parameter of a kernel, such as `global int *out`. Every kernel has the first list in its source.
pub fn declaration(objects: &mut Objects, kernel: usize, index: u32) -> Option<String> {
    let program = objects.get(kernel).parents[0];
    let list = objects.get(program).details.source.split(['(', ')']).nth(1)?;
    Some(list.split(',').nth(index as usize)?.trim().into())
}

pub fn class_of_argument(declaration: &str) -> Option<Class> {
    match declaration.split(' ').next()? {
        "global" | "constant" | "image2d_t" | "pipe" => Some(Class::Mem),
        "sampler_t" => Some(Class::Sampler),
        "queue_t" => Some(Class::Queue),
        _ => None,
    }
}

/// The specification promises these answers only after `-cl-kernel-arg-info`.
fn describe_argument(objects: &mut Objects, args: &[Word], query: u32) -> Word {
    let program = objects.get(args[0].size()).parents[0];
    if !objects.get(program).details.has_argument_info {
        return CL_KERNEL_ARG_INFO_NOT_AVAILABLE.into();
    }
    let Some(declaration) = declaration(objects, args[0].size(), args[1].into()) else {
        return CL_INVALID_ARG_INDEX.into();
    };
    let words: Vec<_> = declaration.split([' ', '*']).filter(|word| !word.is_empty()).collect();
    let [.., type_name, name] = words[..] else { return CL_INVALID_ARG_INDEX.into() };
    let space = match words[0] {
        "global" | "image2d_t" | "pipe" => CL_KERNEL_ARG_ADDRESS_GLOBAL,
        "constant" => CL_KERNEL_ARG_ADDRESS_CONSTANT,
        "local" => CL_KERNEL_ARG_ADDRESS_LOCAL,
        _ => CL_KERNEL_ARG_ADDRESS_PRIVATE,
    };
    let has_access = matches!(words[0], "image2d_t" | "pipe");
    match query {
        CL_KERNEL_ARG_ADDRESS_QUALIFIER => answer(args, &[space]),
        CL_KERNEL_ARG_ACCESS_QUALIFIER => answer(
            args,
            &[if has_access { CL_KERNEL_ARG_ACCESS_READ_ONLY } else { CL_KERNEL_ARG_ACCESS_NONE }],
        ),
        CL_KERNEL_ARG_TYPE_NAME => {
            answer_text(args, &[type_name, if declaration.contains('*') { "*" } else { "" }].concat())
        }
        CL_KERNEL_ARG_NAME => answer_text(args, name),
        _ => answer(args, &[0u64]),
    }
}
