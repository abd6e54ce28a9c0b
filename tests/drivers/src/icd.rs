//! What cl_khr_icd asks of a driver.

use crate::{FUNCTIONS, Function};

pub const SLOTS: usize = 150;

/// Marks a table as that of a cl_khr_icd 2.0 driver.
pub const TAG: usize =
    if cfg!(target_pointer_width = "64") { 0x4F50454E434C3331_u64 } else { 0x434C3331 } as usize;
pub const TAGGED_SLOTS: [usize; 2] = [0, 31];

/// A dispatch table. Direct3D's slots are empty.
pub fn table(entry: impl Fn(&Function) -> usize) -> [usize; SLOTS] {
    let mut table = [0; SLOTS];
    for function in &FUNCTIONS {
        if let Some(slot) = function.slot {
            table[slot] = entry(function);
        }
    }
    table
}
