//! Queries about a program, answered as if the application's own had been built as it asked.

use std::sync::Weak;

use super::driver_program::DriverProgram;
use super::guard::guarded;
use super::kernel_record::real_kernel;
use super::record::{Built, Need, Record};
use super::twin::Origin;
use super::{answers, registry};
use crate::api::info::Reply;
use crate::api::*;
use crate::cache::Fact;
use crate::dispatch::{Stage, hook};

hook!(clGetProgramInfo, |chain, program, name, size, value, size_ret| {
    let Some(record) = registry::program(program) else {
        return Ok((chain.below(Stage::Program).clGetProgramInfo)(program, name, size, value, size_ret));
    };
    let (reply, built) = (Reply::new(size, value, size_ret), record.built());
    // Binaries may list the kernels in another order.
    let names = || {
        built
            .history
            .as_ref()
            .filter(|_| built.is_from_cache())?
            .known(|entry| entry.build.kernel_names.clone())
    };
    Ok(match name {
        CL_PROGRAM_REFERENCE_COUNT => reply.value(references(&record)?),
        CL_PROGRAM_SOURCE | CL_PROGRAM_IL if !record.is_placeholder => {
            reply.pass(record.original.query(name))
        }
        CL_PROGRAM_CONTEXT | CL_PROGRAM_DEVICES | CL_PROGRAM_NUM_DEVICES if built.is_deferred => {
            reply.pass(record.original.query(name))
        }
        CL_PROGRAM_KERNEL_NAMES if let Some(names) = names() => reply.text(names),
        CL_PROGRAM_NUM_KERNELS if let Some(names) = names() => {
            reply.value(names.split(|&byte| byte == b';').filter(|name| !name.is_empty()).count())
        }
        _ => {
            check(reply.pass(record.serving(&record.executable(need(&built, name))?).query(name)))?;
            if let Some(history) = built.history.filter(|_| name == CL_PROGRAM_BINARIES && !value.is_null()) {
                guarded(|| history.learn(Fact::Fetched));
            }
            CL_SUCCESS
        }
    })
});

/// A question that a deferred program could not answer counts as a use, so that no later start has to build for it.
fn need(built: &Built, query: u32) -> Need {
    const ANSWERED: [u32; 9] = [
        CL_PROGRAM_CONTEXT,
        CL_PROGRAM_DEVICES,
        CL_PROGRAM_NUM_DEVICES,
        CL_PROGRAM_KERNEL_NAMES,
        CL_PROGRAM_NUM_KERNELS,
        CL_PROGRAM_BUILD_STATUS,
        CL_PROGRAM_BUILD_OPTIONS,
        CL_PROGRAM_BUILD_LOG,
        CL_PROGRAM_BINARY_TYPE,
    ];
    if ANSWERED.contains(&query) && !built.is_deferred { Need::Passing } else { Need::Use }
}

/// One reference to each of the two programs is ours. Some drivers count kernels, which the twin has.
fn references(record: &Record) -> Result<u32, cl_int> {
    let has_kernels = record.state.lock().kernels > 0;
    if has_kernels {
        record.executable(Need::Use)?;
    }
    let stand_ins = record.state.lock().stand_ins.clone();
    for stand_in in stand_ins.iter().filter_map(Weak::upgrade) {
        real_kernel(record, &stand_in)?;
    }
    let others = |program: &DriverProgram| {
        program.value::<u32>(CL_PROGRAM_REFERENCE_COUNT).map(|all| all.saturating_sub(1))
    };
    Ok(others(&record.original)? + record.built().twin.map_or(Ok(0), |twin| others(&twin.program))?)
}

hook!(clGetProgramBuildInfo, |chain, program, device, name, size, value, size_ret| {
    let Some(record) = registry::program(program) else {
        return Ok((chain.below(Stage::Program).clGetProgramBuildInfo)(
            program, device, name, size, value, size_ret,
        ));
    };
    let reply = Reply::new(size, value, size_ret);
    Ok(match own_answer(&record, &record.built(), device, name) {
        Some(answer) => reply.list(&answer?),
        None => reply
            .pass(record.serving(&record.executable(need(&record.built(), name))?).build_info(device, name)),
    })
});

/// `None` unless the driver's answer would give away the twin, the edited options or the deferral.
fn own_answer(record: &Record, built: &Built, device: Device, name: u32) -> Option<Result<Vec<u8>, cl_int>> {
    let (_, hidden_options) = built.devices.iter().find(|(built_for, _)| *built_for == device)?;
    let recorded = || {
        let place = record.site().place_of(device)? as usize;
        built.history.as_ref()?.known(|entry| entry.build.outcomes.get(place).cloned())
    };
    Some(Ok(match name {
        CL_PROGRAM_BUILD_OPTIONS => hidden_options.as_ref()?.as_bytes_with_nul().into(),
        CL_PROGRAM_BUILD_STATUS if built.is_deferred => CL_BUILD_SUCCESS.to_ne_bytes().into(),
        CL_PROGRAM_BINARY_TYPE if built.is_deferred => recorded()?.1?,
        CL_PROGRAM_BUILD_LOG if built.is_from_cache() => recorded()?.0,
        CL_PROGRAM_BUILD_LOG => {
            let twin = built.twin.as_ref().filter(|twin| matches!(twin.origin, Origin::Edited(_)))?;
            return Some(answers::build_log(&twin.program, device, twin.log_lines()));
        }
        _ => return None,
    }))
}
