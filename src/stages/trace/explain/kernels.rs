//! Failures to set a kernel's arguments, and to launch it.

use super::failure::{Failure, number, sizes};
use crate::api::object::Object;
use crate::api::*;
use crate::stages::trace::objects;
use crate::stages::trace::queries::work_group_info;
use crate::stages::trace::signature::{Role, noun};
use crate::stages::trace::text::{Bytes, sides};

type HeldKernel = Object<{ Kernel::KIND }>;

pub fn cause(failure: &Failure) -> Option<String> {
    let kernel = failure.held("kernel")?;
    let cause = match failure.call.signature.role {
        Role::SetArgument => argument(failure, kernel),
        Role::Enqueue => launch(failure, kernel),
        _ => None,
    }?;
    Some(format!("kernel '{}': {cause}", info::text(kernel.query(CL_KERNEL_FUNCTION_NAME)).ok()?))
}

fn argument_info(kernel: HeldKernel, index: u32, name: u32) -> impl info::Query {
    let is_there = kernel.table.has(Entry::clGetKernelArgInfo);
    move |room, value, size| match is_there {
        // SAFETY: the table accepts the kernel.
        true => unsafe { (kernel.table.clGetKernelArgInfo)(kernel.handle, index, name, room, value, size) },
        false => CL_KERNEL_ARG_INFO_NOT_AVAILABLE,
    }
}

/// `argument 2`, with its type and name where the driver has kept them.
fn describe(kernel: HeldKernel, index: u32) -> String {
    match [CL_KERNEL_ARG_TYPE_NAME, CL_KERNEL_ARG_NAME]
        .map(|name| info::text(argument_info(kernel, index, name)))
    {
        [Ok(of_type), Ok(name)] if !name.is_empty() => format!("argument {index} ({of_type} {name})"),
        _ => format!("argument {index}"),
    }
}

/// The size of what `clSetKernelArg` takes for a type, if it is one of the language's own.
fn size_of_type(name: &str) -> Option<u64> {
    if name.ends_with('*') || name.starts_with("image") || name == "sampler_t" {
        return Some(size_of::<Mem>() as u64);
    }
    let scalar = name.trim_end_matches(|c: char| c.is_ascii_digit());
    let bytes = match scalar.strip_prefix('u').unwrap_or(scalar) {
        "char" => 1,
        "short" | "half" => 2,
        "int" | "float" => 4,
        "long" | "double" => 8,
        _ => return None,
    };
    Some(bytes * name[scalar.len()..].parse::<u8>().map_or(1, |lanes| u64::from(lanes).next_power_of_two()))
}

fn argument(failure: &Failure, kernel: HeldKernel) -> Option<String> {
    let (call, count) = (failure.call, kernel.value::<u32>(CL_KERNEL_NUM_ARGS).ok()?);
    let index = call.get("index")? as u32;
    if index >= count {
        return Some(format!("it has {count} arguments, so there is no argument {index}"));
    }
    let argument = describe(kernel, index);
    let (Some(size), Some(value)) = (call.get("size"), call.get("value")) else { return Some(argument) };
    let space = info::value(argument_info(kernel, index, CL_KERNEL_ARG_ADDRESS_QUALIFIER));
    let needed = info::text(argument_info(kernel, index, CL_KERNEL_ARG_TYPE_NAME))
        .ok()
        .and_then(|name| size_of_type(&name));
    let fault = match failure.code {
        _ if space == Ok(CL_KERNEL_ARG_ADDRESS_LOCAL) && value != 0 => {
            "is local memory, so its value must be NULL".into()
        }
        _ if space == Ok(CL_KERNEL_ARG_ADDRESS_LOCAL) => {
            format!("is local memory, and was given a size of {size}")
        }
        _ if let Some(needed) = needed.filter(|&needed| needed != size) => {
            format!("takes {needed} bytes, not {size}")
        }
        CL_INVALID_ARG_SIZE => format!("does not take {size} bytes"),
        _ if value == 0 => "was given no value".into(),
        kind @ (Mem::KIND | Sampler::KIND) if size == size_of::<Mem>() as u64 => {
            // SAFETY: the driver has read the handle, to find it invalid.
            let handle = unsafe { (value as usize as *const usize).read_unaligned() } as u64;
            match objects::kind_of(handle) {
                Some(actual) if actual != kind => {
                    format!("was given a {}, not a {}", noun(actual), noun(kind))
                }
                Some(_) => format!("cannot take this {}", noun(kind)),
                None => format!("was given {handle:#x}, which has been released or is no {}", noun(kind)),
            }
        }
        _ => format!("was refused these {size} bytes"),
    };
    Some(format!("{argument} {fault}"))
}

fn launch(failure: &Failure, kernel: HeldKernel) -> Option<String> {
    let device = *failure.devices().first()?;
    let of_kernel = |name| work_group_info(kernel, device, name);
    let (global, local) = (failure.call.list("global"), failure.call.list("local"));
    let items = local.iter().fold(1, |product, &side| side.saturating_mul(product));
    let group = format!("the local size {}", sides(&local));

    let too_many_items = || {
        let limits = [
            (
                number(device.query(CL_DEVICE_MAX_WORK_GROUP_SIZE)),
                "the device allows",
                "CL_DEVICE_MAX_WORK_GROUP_SIZE",
            ),
            (number(of_kernel(CL_KERNEL_WORK_GROUP_SIZE)), "this kernel allows", "CL_KERNEL_WORK_GROUP_SIZE"),
        ];
        let passed = limits
            .into_iter()
            .filter_map(|(limit, who, name)| Some((limit.filter(|&limit| items > limit)?, who, name)));
        let (limit, who, name) = passed.min_by_key(|(limit, ..)| *limit)?;
        Some(format!("{group} is {items} work-items, and {who} {limit} ({name})"))
    };
    let too_wide = || {
        let limits = sizes(device.query(CL_DEVICE_MAX_WORK_ITEM_SIZES));
        let (dimension, (_, limit)) =
            local.iter().zip(limits).enumerate().find(|(_, (side, limit))| *side > limit)?;
        Some(format!("{group} is more than {limit} in dimension {dimension} (CL_DEVICE_MAX_WORK_ITEM_SIZES)"))
    };
    let not_as_required = || {
        let required = sizes(of_kernel(CL_KERNEL_COMPILE_WORK_GROUP_SIZE));
        let given = if local.is_empty() {
            "no local size is given".into()
        } else {
            format!("the local size is {}", sides(&local))
        };
        let agrees =
            !local.is_empty() && required.iter().zip(local.iter().chain([&1, &1])).all(|(a, b)| a == b);
        (*required.first()? != 0 && !agrees)
            .then(|| format!("it has reqd_work_group_size {}, and {given}", sides(&required)))
    };
    let uneven = || {
        let is_uneven = global.iter().zip(&local).any(|(&all, &side)| side == 0 || all % side != 0);
        is_uneven.then(|| format!("the global size {} is not a multiple of {group}", sides(&global)))
    };
    let too_much_local_memory = || {
        let (needed, limit) =
            (number(of_kernel(CL_KERNEL_LOCAL_MEM_SIZE))?, number(device.query(CL_DEVICE_LOCAL_MEM_SIZE))?);
        (needed > limit).then(|| format!("it needs {needed} bytes of local memory, and the device has {limit} (CL_DEVICE_LOCAL_MEM_SIZE)"))
    };
    match failure.code {
        CL_INVALID_KERNEL_ARGS => {
            let is_unset = |&index: &u32| objects::is_unset(kernel.handle.0 as u64, index.into());
            let unset: Vec<_> = (0..kernel.value(CL_KERNEL_NUM_ARGS).ok()?).filter(is_unset).collect();
            let others = unset.get(1..)?.iter().map(|index| format!(", nor is argument {index}")).take(8);
            Some(format!("{} is not set{}", describe(kernel, unset[0]), others.collect::<String>()))
        }
        CL_INVALID_WORK_DIMENSION => {
            let (given, most) =
                (failure.call.get("dimensions")?, number(device.query(CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS))?);
            Some(format!("it is launched in {given} dimensions, and the device takes 1 to {most}"))
        }
        CL_INVALID_WORK_GROUP_SIZE => {
            not_as_required().or_else(too_many_items).or_else(too_wide).or_else(uneven)
        }
        CL_INVALID_WORK_ITEM_SIZE => too_wide().or_else(too_many_items),
        CL_INVALID_GLOBAL_WORK_SIZE if global.is_empty() => Some("no global size is given".into()),
        CL_INVALID_GLOBAL_WORK_SIZE => Some(format!("the global size is {}", sides(&global))),
        CL_OUT_OF_RESOURCES | CL_MEM_OBJECT_ALLOCATION_FAILURE => {
            too_much_local_memory().or_else(too_many_items).or_else(|| {
                let (held, memory) = (objects::allocated(), number(device.query(CL_DEVICE_GLOBAL_MEM_SIZE))?);
                Some(format!(
                    "its sizes are within the limits; buffers and images hold {} of the device's {}",
                    Bytes(held),
                    Bytes(memory)
                ))
            })
        }
        CL_INVALID_PROGRAM_EXECUTABLE => Some("its program is not built for the queue's device".into()),
        _ => None,
    }
}
