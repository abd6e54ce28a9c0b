//! Queries about a kernel. One from the cache's binaries, or a stand-in, answers as the real build's did.

use std::sync::Arc;

use super::kernel_record::KernelRecord;
use super::{answers, deferred_kernel, registry};
use crate::api::info::Reply;
use crate::api::*;
use crate::cache::KernelAnswers;
use crate::dispatch::{Stage, hook};

/// The recorded answers, if the driver has no kernel to ask or may have lost some.
fn recorded(record: &Option<Arc<KernelRecord>>) -> Option<&KernelAnswers> {
    let record = record.as_ref()?;
    record
        .answers
        .as_deref()
        .filter(|_| record.is_deferred() || record.program.state.lock().built.is_from_cache())
}

/// The handle for the driver. A question counts as a use unless a stand-in could have answered it.
fn to_ask(
    record: &Option<Arc<KernelRecord>>,
    kernel: Kernel,
    query: u32,
    place: u32,
) -> Result<Kernel, cl_int> {
    let is_answered = |record: &Arc<KernelRecord>| {
        matches!(query, CL_KERNEL_FUNCTION_NAME | CL_KERNEL_CONTEXT | CL_KERNEL_REFERENCE_COUNT)
            || record.answers.as_ref().is_some_and(|answers| answers.get(query, place).is_some())
    };
    match record {
        Some(record) if record.stand_in.is_some() || !is_answered(record) => registry::use_kernel(kernel),
        _ => Ok(kernel),
    }
}

hook!(clGetKernelInfo, |chain, kernel, name, size, value, size_ret| {
    let (record, reply) = (registry::kernel(kernel), Reply::new(size, value, size_ret));
    let ask = chain.below(Stage::Program).clGetKernelInfo;
    let stand_in = record.as_ref().and_then(|record| record.stand_in.as_ref());
    Ok(match (name, &record, stand_in) {
        (CL_KERNEL_PROGRAM, Some(record), _) => reply.value(record.program.original.handle),
        (CL_KERNEL_NUM_ARGS, Some(record), _) if let Some(addresses) = &record.addresses => {
            reply.value(addresses.own_arguments)
        }
        (CL_KERNEL_CONTEXT, Some(record), Some(_)) => reply.value(record.program.site().context.handle),
        (CL_KERNEL_FUNCTION_NAME, _, Some(stand_in)) => reply.text(&stand_in.name),
        (CL_KERNEL_REFERENCE_COUNT, _, Some(stand_in)) => {
            // The driver counts one for the stand-in, and may count commands that hold the kernel.
            let drivers = |real| info::value::<u32>(|room, value, size| ask(real, name, room, value, size));
            let commands = stand_in.made().map_or(Ok(1), drivers)?.saturating_sub(1);
            reply.value(registry::kernel_references(kernel) as u32 + commands)
        }
        _ if answers::is_about_kernel(name)
            && let Some(answer) = recorded(&record).and_then(|answers| answers.get(name, 0)) =>
        {
            reply.list(answer)
        }
        _ => ask(to_ask(&record, kernel, name, 0)?, name, size, value, size_ret),
    })
});

hook!(clGetKernelArgInfo, |chain, kernel, index, name, size, value, size_ret| {
    let record = registry::kernel(kernel);
    if record
        .as_ref()
        .and_then(|record| record.addresses.as_ref())
        .is_some_and(|it| index >= it.own_arguments)
    {
        return Err(CL_INVALID_ARG_INDEX);
    }
    let described = recorded(&record).filter(|answers| answers.get(CL_KERNEL_ARG_NAME, 0).is_some());
    if let Some(answer) =
        described.filter(|_| answers::is_about_argument(name)).and_then(|all| all.get(name, index))
    {
        return Ok(Reply::new(size, value, size_ret).list(answer));
    }
    let ask = chain.below(Stage::Program).clGetKernelArgInfo;
    // What the real build gave for a question that it had no answer to.
    Ok(match (ask(to_ask(&record, kernel, name, index)?, index, name, size, value, size_ret), described) {
        (CL_KERNEL_ARG_INFO_NOT_AVAILABLE, Some(all)) if all.get(CL_KERNEL_ARG_NAME, index).is_some() => {
            CL_INVALID_VALUE
        }
        (CL_KERNEL_ARG_INFO_NOT_AVAILABLE, Some(_)) => chain.platform.quirks.no_such_argument,
        (code, _) => code,
    })
});

hook!(clGetKernelWorkGroupInfo, |chain, kernel, device, name, size, value, size_ret| {
    let (record, reply) = (registry::kernel(kernel), Reply::new(size, value, size_ret));
    let ask = chain.below(Stage::Program).clGetKernelWorkGroupInfo;
    let Some((known, answers)) = record.as_ref().zip(recorded(&record)) else {
        return Ok(ask(to_ask(&record, kernel, name, 0)?, device, name, size, value, size_ret));
    };
    let site = known.program.site();
    let only = (site.devices.len() == 1).then_some(0);
    if known.is_deferred()
        && answers::is_about_work_group(name)
        && let Some(place) = site.place_of(device).or(only.filter(|_| device.is_null()))
        && let Some(answer) =
            answers.get(name, place).filter(|answer| value.is_null() || answer.len() <= size)
    {
        return Ok(reply.list(answer));
    }
    check(ask(to_ask(&record, kernel, name, 0)?, device, name, size, value, size_ret))?;
    // The driver has taken the device, which may be null or a part of the context's only one.
    let place = site.place_of(device).or(only).filter(|_| answers::LOST_ABOUT_WORK_GROUP.contains(&name));
    Ok(place.and_then(|place| answers.get(name, place)).map_or(CL_SUCCESS, |answer| reply.list(answer)))
});

hook!(clGetMutableCommandInfoKHR, |chain, command, name, size, value, size_ret| {
    check((chain.below(Stage::Program).clGetMutableCommandInfoKHR)(command, name, size, value, size_ret))?;
    if name == CL_MUTABLE_DISPATCH_KERNEL_KHR && !value.is_null() && size >= size_of::<Kernel>() {
        let kernel = value.cast::<Kernel>();
        kernel.write_unaligned(deferred_kernel::for_application(kernel.read_unaligned()));
    }
    Ok(CL_SUCCESS)
});
