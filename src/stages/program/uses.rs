//! Every other call that takes a program or a kernel. They are made from the list by their types, so that a function
//! that is added later cannot give the driver a stand-in, or a program that has no executable.

use std::any::{Any, TypeId};
use std::ffi::{c_char, c_void};

use super::record::Need;
use super::registry;
use super::watch::{LAUNCHES, USES};
use crate::api::*;
use crate::dispatch::route::chain_of_call;
use crate::dispatch::{Stage, hook};

/// Puts the real kernel in place of a stand-in, and a twin in place of its program.
#[inline(always)]
fn for_driver<T: Any>(mut argument: T) -> Result<T, cl_int> {
    let any: &mut dyn Any = &mut argument;
    if let Some(kernel) = any.downcast_mut::<Kernel>().filter(|_| USES.is_awake()) {
        *kernel = registry::use_kernel(*kernel)?;
    } else if let Some(program) = any.downcast_mut::<Program>()
        && let Some(record) = registry::program(*program)
    {
        *program = record.serving(&record.executable(Need::Use)?).handle;
    }
    Ok(argument)
}

/// The compiler knows the answer, and so drops the functions that are never installed.
#[inline(always)]
fn is<T: Any, U: Any>() -> bool {
    TypeId::of::<T>() == TypeId::of::<U>()
}

macro_rules! define_install {
    ($($visibility:tt fn $name:ident($($argument:ident: $type:ty),*) -> $result:ty $(= $wrapping:ident)?;)*) => {
        /// Leaves alone the slots in which `table` already differs from `below`.
        #[allow(unused_unsafe, reason = "some take no argument")]
        fn install_generated(table: &mut Table, below: &Table) {$({
            let takes_kernel = false $(|| is::<$type, Kernel>())*;
            let takes_program = false $(|| is::<$type, Program>())*;
            if (takes_kernel || takes_program) && table.has(Entry::$name) && table[Entry::$name] == below[Entry::$name] {
                unsafe extern "C" fn $name($($argument: $type),*) -> $result {
                    // SAFETY: the arguments are the application's own, or what stands behind them.
                    let attempt = || unsafe {
                        let function = chain_of_call!($name $(, $argument)*)?.below(Stage::Program).$name;
                        Ok(function($(for_driver($argument)?),*))
                    };
                    attempt().unwrap_or_else(|code: cl_int| fail!(code $(, $argument)*))
                }
                table.$name = $name;
                if !takes_program {
                    USES.cover(table, &[Entry::$name]);
                }
            }
        })*}
    };
}

for_each_entry_point!(define_install);

/// Comes after the hooks that are written by hand.
pub fn install(table: &mut Table, below: &Table) {
    if table.has(Entry::clEnqueueNDRangeKernel) {
        table.clEnqueueNDRangeKernel = clEnqueueNDRangeKernel;
        [&USES, &LAUNCHES].iter().for_each(|standby| standby.cover(table, &[Entry::clEnqueueNDRangeKernel]));
    }
    install_generated(table, below);
    // It is about the application's own handle, which outlives the twin.
    table.copy_slot(Entry::clSetProgramReleaseCallback, below);
}

hook!(clEnqueueNDRangeKernel, |chain,
                               queue,
                               kernel,
                               dimensions,
                               offset,
                               global,
                               local,
                               waits,
                               wait_list,
                               event| {
    let (launch, real) = (chain.below(Stage::Program).clEnqueueNDRangeKernel, for_driver(kernel)?);
    if !LAUNCHES.is_awake() {
        return Ok(launch(queue, real, dimensions, offset, global, local, waits, wait_list, event));
    }
    check(launch(queue, real, dimensions, offset, global, local, waits, wait_list, event))?;
    // Some drivers accept a launch of nothing, and compile nothing for it.
    if !global.is_null()
        && !items(global, dimensions).contains(&0)
        && let Some(record) = registry::first_launch(kernel)
    {
        record.note_launch();
    }
    Ok(CL_SUCCESS)
});
