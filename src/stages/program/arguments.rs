//! Setting a kernel's arguments, and with them those that a repair has added.

use super::registry;
use super::watch::{ADDRESSES, USES};
use crate::api::object::Object;
use crate::api::*;
use crate::dispatch::{Stage, hook};

pub fn install(table: &mut Table) {
    if table.has(Entry::clSetKernelArg) {
        table.clSetKernelArg = clSetKernelArg;
        [&USES, &ADDRESSES].iter().for_each(|standby| standby.cover(table, &[Entry::clSetKernelArg]));
    }
}

hook!(clSetKernelArg, |chain, kernel, index, size, value| {
    let below = chain.below(Stage::Program);
    let real = if USES.is_awake() { registry::use_kernel(kernel)? } else { kernel };
    let record = ADDRESSES.is_awake().then(|| registry::kernel_with_addresses(kernel)).flatten();
    let Some(addresses) = record.as_ref().and_then(|record| record.addresses.as_ref()) else {
        return Ok((below.clSetKernelArg)(real, index, size, value));
    };
    if index >= addresses.own_arguments {
        return Err(CL_INVALID_ARG_INDEX);
    }
    check((below.clSetKernelArg)(real, index, size, value))?;
    addresses.update(Object::new(below, real), index, value).map(|()| CL_SUCCESS)
});
