//! What has been set on one kernel, which no query can tell.

use std::collections::BTreeMap;
use std::ffi::c_void;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicU64};
use std::{ptr, slice};

use crate::api::*;
use crate::sync::Mutex;

/// The functions that set something on a kernel. A setter is known by its place here.
pub const SETTERS: [Entry; 7] = [
    Entry::clSetKernelArg,
    Entry::clSetKernelArgSVMPointer,
    Entry::clSetKernelArgSVMPointerARM,
    Entry::clSetKernelArgMemPointerINTEL,
    Entry::clSetKernelArgDevicePointerEXT,
    Entry::clSetKernelExecInfo,
    Entry::clSetKernelExecInfoARM,
];

/// Arguments up to this index and size are recorded with plain stores. Others take the kernel's lock.
const SLOTS: usize = 64;
const SLOT_BYTES: usize = 16;

/// What a setting replaces.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Place {
    Argument(u32),
    ExecInfo(u32),
}

impl Place {
    #[inline(always)]
    fn of(setter: usize, index: u32) -> Self {
        match SETTERS[setter] {
            Entry::clSetKernelExecInfo | Entry::clSetKernelExecInfoARM => Self::ExecInfo(index),
            _ => Self::Argument(index),
        }
    }
}

/// One call of a setter.
#[derive(Clone)]
pub struct Setting {
    setter: usize,
    index: u32,
    size: usize,
    /// `None` for local memory or a null buffer.
    bytes: Option<Vec<u8>>,
}

impl Setting {
    fn value(&self) -> *const c_void {
        self.bytes.as_ref().map_or(ptr::null(), |bytes| bytes.as_ptr().cast())
    }

    pub fn could_name_an_object(&self) -> bool {
        self.bytes.is_some()
    }

    /// Makes the call again.
    ///
    /// # Safety
    /// `table` accepts `kernel`, and whatever the value names is still alive.
    pub unsafe fn apply(&self, table: &Table, kernel: Kernel) -> cl_int {
        type WithSize = unsafe extern "C" fn(Kernel, u32, usize, *const c_void) -> cl_int;
        type Direct<T> = unsafe extern "C" fn(Kernel, u32, T) -> cl_int;
        let (entry, index, value) = (SETTERS[self.setter], self.index, self.value());
        // SAFETY: the caller's promise. Each setter gets its own signature, and the value that it was given.
        unsafe {
            match entry {
                Entry::clSetKernelArg | Entry::clSetKernelExecInfo | Entry::clSetKernelExecInfoARM => {
                    table[entry].typed::<WithSize>()(kernel, index, self.size, value)
                }
                Entry::clSetKernelArgDevicePointerEXT => {
                    table[entry].typed::<Direct<u64>>()(kernel, index, value.cast::<u64>().read_unaligned())
                }
                _ => table[entry].typed::<Direct<usize>>()(
                    kernel,
                    index,
                    value.cast::<usize>().read_unaligned(),
                ),
            }
        }
    }
}

/// Atomic, so that an application whose threads share a kernel is no worse off than it is with the driver alone.
#[derive(Default)]
struct Slot {
    /// 0 if empty; otherwise the bytes `[1, setter, whether there is a value, its size]`.
    header: AtomicU32,
    /// The value or, if there is none, the size.
    words: [AtomicU64; 2],
}

impl Slot {
    fn setting(&self, index: u32) -> Option<Setting> {
        let [1, setter, has_value, size] = self.header.load(Relaxed).to_le_bytes().map(usize::from) else {
            return None;
        };
        let words = self.words.each_ref().map(|word| word.load(Relaxed));
        let bytes = (has_value != 0).then(|| words.map(u64::to_ne_bytes).as_flattened()[..size].to_vec());
        Some(Setting { setter, index, size: bytes.as_ref().map_or(words[0] as usize, Vec::len), bytes })
    }
}

pub struct Arguments {
    slots: [Slot; SLOTS],
    /// Whatever does not fit a slot. A slot that is in use overrides it.
    others: Mutex<BTreeMap<Place, Setting>>,
}

impl Default for Arguments {
    fn default() -> Self {
        Self { slots: std::array::from_fn(|_| Slot::default()), others: Mutex::default() }
    }
}

impl Arguments {
    /// # Safety
    /// `value` is null or has `size` bytes.
    #[inline(always)]
    pub unsafe fn record(&self, setter: usize, index: u32, size: usize, value: *const c_void) {
        let slot =
            self.slots.get(index as usize).filter(|_| Place::of(setter, index) == Place::Argument(index));
        let Some(slot) = slot.filter(|_| size <= SLOT_BYTES || value.is_null()) else {
            // SAFETY: the caller's promise.
            return unsafe { self.record_elsewhere(slot, setter, index, size, value) };
        };
        let mut words = [0u64; 2];
        let (from, to) = (value.cast::<u8>(), words.as_mut_ptr().cast::<u8>());
        // SAFETY: the caller's promise, and the size has been checked.
        unsafe {
            // The usual sizes are spelled out, to make each a load and not a call.
            match size {
                _ if value.is_null() => words[0] = size as u64,
                4 => to.copy_from_nonoverlapping(from, 4),
                8 => to.copy_from_nonoverlapping(from, 8),
                16 => to.copy_from_nonoverlapping(from, 16),
                _ => words = read_odd_size(from, size),
            }
        }
        slot.words.iter().zip(words).for_each(|(word, value)| word.store(value, Relaxed));
        slot.header
            .store(u32::from_le_bytes([1, setter as u8, (!value.is_null()).into(), size as u8]), Relaxed);
    }

    #[cold]
    unsafe fn record_elsewhere(
        &self,
        slot: Option<&Slot>,
        setter: usize,
        index: u32,
        size: usize,
        value: *const c_void,
    ) {
        // SAFETY: as for `record`.
        let bytes = (!value.is_null()).then(|| unsafe { slice::from_raw_parts(value.cast(), size) }.to_vec());
        self.others.lock().insert(Place::of(setter, index), Setting { setter, index, size, bytes });
        if let Some(slot) = slot {
            slot.header.store(0, Relaxed);
        }
    }

    pub fn restore(&self, setting: &Setting) {
        // SAFETY: a setting's value has its size.
        unsafe { self.record(setting.setter, setting.index, setting.size, setting.value()) }
    }

    /// The latest setting of each place.
    pub fn settings(&self) -> BTreeMap<Place, Setting> {
        let in_slot = |(index, slot): (u32, &Slot)| Some((Place::Argument(index), slot.setting(index)?));
        let mut settings = self.others.lock().clone();
        settings.extend((0..).zip(&self.slots).filter_map(in_slot));
        settings
    }

    pub fn clear(&self) {
        self.slots.iter().for_each(|slot| slot.header.store(0, Relaxed));
        self.others.lock().clear();
    }
}

/// # Safety
/// `value` has `size` bytes, which fit the result.
#[inline(never)]
unsafe fn read_odd_size(value: *const u8, size: usize) -> [u64; 2] {
    let mut words = [0u64; 2];
    // SAFETY: the caller's promise.
    unsafe { words.as_mut_ptr().cast::<u8>().copy_from_nonoverlapping(value, size) };
    words
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::option;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn each_place_gives_back_its_last_setting(
            calls in vec((0..SETTERS.len(), 60..68u32, vec(any::<u8>(), 0..24), option::of(0..1usize << 20)), 0..40)
        ) {
            let (arguments, mut expected) = (Arguments::default(), BTreeMap::new());
            for (setter, index, bytes, local) in calls {
                let (size, bytes) = local.map_or((bytes.len(), Some(bytes)), |size| (size, None));
                arguments.restore(&Setting { setter, index, size, bytes: bytes.clone() });
                expected.insert(Place::of(setter, index), (setter, index, size, bytes));
            }
            let recorded = arguments.settings().into_values().map(|s| (s.setter, s.index, s.size, s.bytes));
            prop_assert_eq!(Vec::from_iter(recorded), Vec::from_iter(expected.into_values()));
        }
    }
}
