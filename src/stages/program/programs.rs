//! Creating, retaining and releasing programs.

use std::ffi::{c_char, c_void};
use std::slice;

use super::driver_program::{CreateWithIl, Site};
use super::guard::{copy_of, guarded};
use super::recipe::{Compiled, Input};
use super::record::{Need, Record};
use super::source::Source;
use super::{deferral, history, registry};
use crate::api::*;
use crate::cache::Digest;
use crate::dispatch::{Chain, Stage, hook};
use crate::settings::Cache;

/// Starts a record for a new program. A program that cannot have one gets plain calls.
///
/// # Safety
/// `program` is null or a live program of `context`, in `chain`.
unsafe fn follow(
    chain: &'static Chain,
    context: Context,
    program: Program,
    input: impl FnOnce() -> Option<Input>,
) -> Program {
    guarded(|| {
        // SAFETY: the driver has just made the program in this context.
        let original =
            (!program.is_null()).then(|| unsafe { Site::new(chain, context)?.retain(program) })?.ok()?;
        registry::add_program(Record::new(original, input(), false));
        Some(())
    });
    program
}

/// # Safety
/// The arguments are valid for `clCreateProgramWithSource`.
unsafe fn joined(count: u32, strings: *const *const c_char, lengths: *const usize) -> Option<Source> {
    // SAFETY: each string has its length, or a terminator if that is 0 or not given.
    let part = |(index, &string): (usize, &*const c_char)| unsafe {
        match items(lengths, count).get(index) {
            Some(&length) if length > 0 && !string.is_null() => {
                Some(slice::from_raw_parts(string.cast(), length))
            }
            _ => Some(c_string(string)?.to_bytes()),
        }
    };
    // SAFETY: there are `count` strings.
    Source::new(copy_of(
        &unsafe { items(strings, count) }.iter().enumerate().map(part).collect::<Option<Vec<_>>>()?,
    )?)
}

hook!(clCreateProgramWithSource, |chain, context, count, strings, lengths, error| {
    let program =
        (chain.below(Stage::Program).clCreateProgramWithSource)(context, count, strings, lengths, error);
    // The strings are read only once the driver has accepted them.
    Ok(follow(chain, context, program, || Some(Input::Source(joined(count, strings, lengths)?.into()))))
});

/// What earlier starts say of binaries or IL that the application has brought.
enum Forecast {
    /// The driver has taken them before, and the application never used the program. This is its placeholder.
    Unused(Program),
    /// The driver is to have them now. The cache follows the program if it has their hash.
    Needed(Option<Input>),
}

/// # Safety
/// `context` is the application's own.
unsafe fn forecast(
    chain: &'static Chain,
    context: Context,
    devices: Option<&[Device]>,
    parts: &[&[u8]],
    keep: impl FnOnce(Vec<Vec<u8>>) -> Compiled,
) -> Forecast {
    let foresee = || {
        let is_wanted = chain.platform.settings.may_want(|settings| settings.cache != Cache::Off);
        // SAFETY: the driver checks the context as it lists its devices.
        let site = is_wanted.then(|| unsafe { Site::new(chain, context) })?.ok()?;
        if devices.is_some_and(|devices| devices != site.devices)
            || !deferral::is_allowed(chain, site.settings(&[]))
        {
            return None;
        }
        let digest = Digest::of(&(devices.is_some(), parts));
        let placeholder = history::predicts_no_use(&site, digest).then(|| {
            let copies = parts.iter().map(|&part| copy_of(&[part])).collect::<Option<_>>()?;
            let (handle, original) = site.placeholder().ok()?;
            registry::add_program(Record::new(
                original,
                Some(Input::Compiled(digest, Some(keep(copies).into()))),
                true,
            ));
            Some(handle)
        });
        Some(
            placeholder
                .flatten()
                .map_or(Forecast::Needed(Some(Input::Compiled(digest, None))), Forecast::Unused),
        )
    };
    guarded(foresee).flatten().unwrap_or(Forecast::Needed(None))
}

/// # Safety
/// `start` is null or has `length` bytes.
unsafe fn bytes<'a>(start: *const c_void, length: usize) -> Option<&'a [u8]> {
    // SAFETY: it is not null.
    (!start.is_null() && (1..1 << 30).contains(&length))
        .then(|| unsafe { slice::from_raw_parts(start.cast(), length) })
}

hook!(clCreateProgramWithBinary, |chain,
                                  context,
                                  num_devices,
                                  devices,
                                  lengths,
                                  binaries,
                                  binary_status,
                                  error| {
    let given = items(binaries, num_devices).iter().zip(items(lengths, num_devices));
    let parts: Option<Vec<_>> = given.map(|(&start, &length)| bytes(start.cast(), length)).collect();
    let input = match parts.filter(|parts| !parts.is_empty()) {
        Some(parts) => {
            forecast(chain, context, Some(items(devices, num_devices)), &parts, Compiled::Binaries)
        }
        None => Forecast::Needed(None),
    };
    Ok(match input {
        Forecast::Unused(placeholder) => {
            if !binary_status.is_null() {
                slice::from_raw_parts_mut(binary_status, num_devices as usize).fill(CL_SUCCESS);
            }
            error.set(CL_SUCCESS);
            placeholder
        }
        Forecast::Needed(input) => {
            let create = chain.below(Stage::Program).clCreateProgramWithBinary;
            let program = create(context, num_devices, devices, lengths, binaries, binary_status, error);
            follow(chain, context, program, || input)
        }
    })
});

/// # Safety
/// The arguments are the application's own, for `create`.
unsafe fn with_il(
    chain: &'static Chain,
    create: CreateWithIl,
    (context, il, length, error): (Context, *const c_void, usize, ErrorOut),
) -> Program {
    let keep = |mut parts: Vec<Vec<u8>>| Compiled::Il(parts.swap_remove(0), create);
    // SAFETY: the IL has that length, and the context is the application's.
    unsafe {
        match bytes(il, length)
            .map_or(Forecast::Needed(None), |il| forecast(chain, context, None, &[il], keep))
        {
            Forecast::Unused(placeholder) => {
                error.set(CL_SUCCESS);
                placeholder
            }
            Forecast::Needed(input) => follow(chain, context, create(context, il, length, error), || input),
        }
    }
}

hook!(clCreateProgramWithIL, |chain, context, il, length, error| {
    Ok(with_il(chain, chain.below(Stage::Program).clCreateProgramWithIL, (context, il, length, error)))
});

hook!(clCreateProgramWithILKHR, |chain, context, il, length, error| {
    Ok(with_il(chain, chain.below(Stage::Program).clCreateProgramWithILKHR, (context, il, length, error)))
});

hook!(clSetProgramSpecializationConstant, |chain, program, spec_id, spec_size, spec_value| {
    let record =
        registry::program(program).filter(|record| matches!(record.input, Some(Input::Compiled(..))));
    record.as_ref().inspect(|record| record.state.lock().is_specialised = true);
    let twin = record.as_ref().map_or(Ok(None), |record| record.executable(Need::Use))?;
    let program = twin.as_ref().map_or(program, |twin| twin.program.handle);
    Ok((chain.below(Stage::Program).clSetProgramSpecializationConstant)(
        program, spec_id, spec_size, spec_value,
    ))
});

hook!(clRetainProgram, |chain, program| {
    check((chain.below(Stage::Program).clRetainProgram)(program))?;
    registry::program_retained(program);
    Ok(CL_SUCCESS)
});

hook!(clReleaseProgram, |chain, program| {
    Ok(registry::release_program(program, || (chain.below(Stage::Program).clReleaseProgram)(program)))
});
