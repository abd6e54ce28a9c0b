//! Failures to build a program, and to make its kernels.

use super::failure::Failure;
use crate::api::object::Object;
use crate::api::*;
use crate::stages::trace::objects;

type HeldProgram = Object<{ Program::KIND }>;

/// A line of a log, or a list of kernels, is cut to this many characters.
const LONGEST: usize = 400;

pub fn cause(failure: &Failure) -> Option<String> {
    let Failure { call, code, result, table } = *failure;
    let is_linked = call.signature.entry == Entry::clLinkProgram && result != 0;
    let program = if is_linked {
        // SAFETY: the driver has just made it.
        unsafe { Object::new(table, Handle(result as usize)) }
    } else {
        failure.held("program")?
    };
    let cause = match code {
        CL_BUILD_PROGRAM_FAILURE | CL_COMPILE_PROGRAM_FAILURE | CL_LINK_PROGRAM_FAILURE => {
            Some(first_error(program).unwrap_or("the build log is empty".into()))
        }
        CL_INVALID_BUILD_OPTIONS | CL_INVALID_COMPILER_OPTIONS | CL_INVALID_LINKER_OPTIONS => {
            first_error(program).or_else(|| {
                Some(format!(
                    "the options are \"{}\"",
                    call.text_at(call.signature.place("options")?)?.to_string_lossy()
                ))
            })
        }
        CL_INVALID_KERNEL_NAME => {
            let wanted = call.text_at(call.signature.place("kernel_name")?)?.to_string_lossy();
            let names =
                info::text(program.query(CL_PROGRAM_KERNEL_NAMES)).ok().filter(|names| !names.is_empty());
            let present = names.map(|names| format!("; it has {}", names.replace(';', ", ")));
            Some(format!("the program has no kernel '{wanted}'{}", present.unwrap_or_default()))
        }
        CL_INVALID_PROGRAM_EXECUTABLE => states(program).into_iter().find_map(|state| match state {
            CL_BUILD_NONE => Some("the program has not been built".into()),
            CL_BUILD_IN_PROGRESS => Some("the program is still being built".into()),
            CL_BUILD_ERROR => Some(format!(
                "the program's build failed: {}",
                first_error(program).unwrap_or("its log is empty".into())
            )),
            _ => None,
        }),
        CL_INVALID_OPERATION if call.signature.builds() => {
            let states = states(program);
            if states.contains(&CL_BUILD_IN_PROGRESS) {
                Some("an earlier build of the program has not ended".into())
            } else {
                let kernels = objects::kernels_of(program.handle.0 as u64);
                (kernels > 0).then(|| {
                    format!("the program cannot be built again while it has kernels, and it has {kernels}")
                })
            }
        }
        _ => None,
    }?;
    Some(
        cause
            .char_indices()
            .nth(LONGEST)
            .map_or_else(|| cause.clone(), |(end, _)| format!("{}…", &cause[..end])),
    )
}

fn for_each_device(program: HeldProgram, name: u32) -> impl Iterator<Item = impl info::Query> {
    info::list::<Device>(program.query(CL_PROGRAM_DEVICES)).unwrap_or_default().into_iter().map(
        move |device| {
            // SAFETY: the table accepts the program, and has just named the device.
            move |room, value, size| unsafe {
                (program.table.clGetProgramBuildInfo)(program.handle, device, name, room, value, size)
            }
        },
    )
}

fn states(program: HeldProgram) -> Vec<cl_int> {
    for_each_device(program, CL_PROGRAM_BUILD_STATUS).filter_map(|query| info::value(query).ok()).collect()
}

/// Failing that, the log's first line.
fn first_error(program: HeldProgram) -> Option<String> {
    let logs: Vec<_> =
        for_each_device(program, CL_PROGRAM_BUILD_LOG).filter_map(|query| info::text(query).ok()).collect();
    let lines = || logs.iter().flat_map(|log| log.lines()).map(str::trim).filter(|line| !line.is_empty());
    let with = |word| lines().find(|line| line.to_ascii_lowercase().contains(word));
    with("error:").or_else(|| with("error")).or_else(|| lines().next()).map(Into::into)
}
