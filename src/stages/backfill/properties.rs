//! The functions that take a list of properties, made from those that came before them.
//!
//! A property is never dropped. If the older function cannot express it, the call goes to the driver's own export
//! where there is one, and otherwise fails.

use super::gaps::{Driver, below, supply};
use crate::api::*;
use crate::dispatch::{Chain, Stage, hook};

pub fn install(table: &mut Table, driver: &Driver) {
    supply! { table, driver:
        clCreateBufferWithProperties from clCreateBuffer;
        clCreateImageWithProperties from clCreateImage;
        clCreateSamplerWithProperties from clCreateSampler;
    };
    if !table.has(Entry::clCreateCommandQueueWithPropertiesKHR)
        && supply! { table, driver: clCreateCommandQueueWithProperties from clCreateCommandQueue; }
    {
        table.clCreateCommandQueueWithPropertiesKHR = clCreateCommandQueueWithProperties;
    }
}

pub enum BadList {
    Unknown,
    Repeated,
}

/// The value of each of `names` in a list. Reading stops at any other name, whose value may have any length.
///
/// # Safety
/// `list` is null or a list of properties.
pub unsafe fn read<const N: usize>(
    mut list: *const u64,
    names: [u32; N],
) -> Result<[Option<u64>; N], BadList> {
    let mut values = [None; N];
    // SAFETY: the caller's promise: each name but the last, 0, has a value after it.
    unsafe {
        while let Some(&name) = list.as_ref().filter(|name| **name != 0) {
            let place = names.iter().position(|known| u64::from(*known) == name).ok_or(BadList::Unknown)?;
            if values[place].replace(list.add(1).read()).is_some() {
                return Err(BadList::Repeated);
            }
            list = list.add(2);
        }
    }
    Ok(values)
}

/// The driver's table if it has `entry` after all, or else the error.
fn drivers_own(chain: &Chain, entry: Entry, refusal: cl_int) -> Result<&Table, cl_int> {
    Some(below(chain)).filter(|table| table.has(entry)).ok_or(refusal)
}

hook!(clCreateBufferWithProperties, |chain, context, properties, flags, size, host_ptr, error| {
    if read(properties.cast(), []).is_ok() {
        return Ok((below(chain).clCreateBuffer)(context, flags, size, host_ptr, error));
    }
    let driver = drivers_own(chain, Entry::clCreateBufferWithProperties, CL_INVALID_PROPERTY)?;
    Ok((driver.clCreateBufferWithProperties)(context, properties, flags, size, host_ptr, error))
});

hook!(clCreateImageWithProperties, |chain, context, properties, flags, format, desc, host_ptr, error| {
    if read(properties.cast(), []).is_ok() {
        return Ok((chain.above(Stage::Backfill).clCreateImage)(
            context, flags, format, desc, host_ptr, error,
        ));
    }
    let driver = drivers_own(chain, Entry::clCreateImageWithProperties, CL_INVALID_PROPERTY)?;
    Ok((driver.clCreateImageWithProperties)(context, properties, flags, format, desc, host_ptr, error))
});

hook!(clCreateCommandQueueWithProperties, |chain, context, device, properties, error| {
    let refusal = match read(properties, [CL_QUEUE_PROPERTIES, CL_QUEUE_SIZE]) {
        Ok([Some(flags), _]) if flags & CL_QUEUE_ON_DEVICE != 0 => CL_INVALID_QUEUE_PROPERTIES,
        Ok([flags, None]) if flags.unwrap_or(0) & CL_QUEUE_ON_DEVICE_DEFAULT == 0 => {
            return Ok((below(chain).clCreateCommandQueue)(context, device, flags.unwrap_or(0), error));
        }
        _ => CL_INVALID_VALUE,
    };
    let driver = drivers_own(chain, Entry::clCreateCommandQueueWithProperties, refusal)?;
    Ok((driver.clCreateCommandQueueWithProperties)(context, device, properties, error))
});

pub const SAMPLER_PROPERTIES: [u32; 3] =
    [CL_SAMPLER_NORMALIZED_COORDS, CL_SAMPLER_ADDRESSING_MODE, CL_SAMPLER_FILTER_MODE];

hook!(clCreateSamplerWithProperties, |chain, context, properties, error| {
    let Ok([normalized, addressing, filter]) = read(properties, SAMPLER_PROPERTIES) else {
        let driver = drivers_own(chain, Entry::clCreateSamplerWithProperties, CL_INVALID_VALUE)?;
        return Ok((driver.clCreateSamplerWithProperties)(context, properties, error));
    };
    let or =
        |value: Option<u64>, default| value.map_or(Ok(default), u32::try_from).map_err(|_| CL_INVALID_VALUE);
    let (addressing, filter) = (or(addressing, CL_ADDRESS_CLAMP)?, or(filter, CL_FILTER_NEAREST)?);
    Ok((below(chain).clCreateSampler)(context, or(normalized, CL_TRUE)?, addressing, filter, error))
});
