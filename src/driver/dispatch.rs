//! An ICD's own way to a platform's functions: its dispatch table, or the lookup of cl_khr_icd 2.0.

use std::ffi::{c_char, c_void};

use super::elf::Object;
use super::library::Library;
use super::linker::is_ours;
use super::memory::read_words;
use crate::api::*;
use crate::quirks::Quirks;

/// What a cl_khr_icd 2.0 driver keeps in its table's first slot, in place of functions.
const ICD2_TAG: usize =
    if cfg!(target_pointer_width = "64") { 0x4F50_454E_434C_3331_u64 as usize } else { 0x434C_3331 };

/// The versions that added enough slots to tell them from whatever else may follow a table.
const RECOGNISABLE: [Version; 3] = [Version::new(1, 2), Version::new(2, 0), Version::new(2, 1)];

type Lookup = unsafe extern "C" fn(Platform, *const c_char) -> *mut c_void;

pub(super) enum Dispatch {
    Table {
        address: usize,
        slots: Vec<usize>,
    },
    /// The second word of such a driver's objects is left alone: another loader may own it.
    Lookup(Lookup, Platform),
}

impl Dispatch {
    /// The driver whose table is at `address`, for a platform that came from a loader.
    pub fn owner(address: usize) -> Option<Library> {
        // A cl_khr_icd 2.0 driver need not fill any slot, but then its table is a constant of its own.
        let platform_info = read_words(address, 2)?[Entry::clGetPlatformInfo as usize];
        Library::of(Object::containing(platform_info).or_else(|| Object::containing(address))?).ok()
    }

    /// Reads the slots that every version has. `None` if `address`, the platform's first word, leads to no table.
    pub fn start(library: &Library, platform: Platform, address: usize) -> Option<Self> {
        let dispatch = if read_words(address, 1)? == [ICD2_TAG] {
            // SAFETY: that is its signature.
            Self::Lookup(
                unsafe { library.icd_function(c"clIcdGetFunctionAddressForPlatformKHR")?.typed() },
                platform,
            )
        } else {
            Self::Table { address, slots: read_words(address, length_in(Version::OLDEST))? }
        };
        dispatch.code().map(|_| dispatch)
    }

    /// A table has no length. It has the slots of the version that its platform reports, and what follows them may be
    /// any other pointers of the driver's, unless its row says that it goes on.
    pub fn read_rest(&mut self, version: Version, quirks: &Quirks) {
        let (Some(code), Self::Table { address, slots }) = (self.code(), self) else { return };
        let Some(promised) = read_words(*address, length_in(version)) else { return };
        *slots = promised;
        for later in RECOGNISABLE.into_iter().filter(|&later| quirks.table_outruns_version && later > version)
        {
            match read_words(*address, length_in(later)) {
                Some(longer) if are_slots(&longer[slots.len()..], &code) => *slots = longer,
                _ => break,
            }
        }
    }

    pub fn function(&self, entry: Entry) -> Option<Function> {
        let address = match self {
            Self::Table { slots, .. } => *slots.get(entry as usize)? as *mut c_void,
            Self::Lookup(..) if entry.slot_since().is_none() => return None,
            // SAFETY: the platform is this driver's.
            Self::Lookup(lookup, platform) => unsafe { lookup(*platform, entry.name().as_ptr()) },
        };
        Function::new(address).filter(|function| !is_ours(*function))
    }

    /// The library that the functions are in.
    fn code(&self) -> Option<Object> {
        Object::containing(self.function(Entry::clGetPlatformInfo)?.address() as usize)
    }
}

fn length_in(version: Version) -> usize {
    Entry::ALL.iter().take_while(|entry| entry.slot_since().is_some_and(|since| since <= version)).count()
}

/// Whether the words are the driver's functions, with gaps. Padding and C++ vtables begin with a zero.
fn are_slots(words: &[usize], code: &Object) -> bool {
    words.first().is_some_and(|&first| first != 0)
        && words.iter().all(|&word| word == 0 || code.has_code_at(word))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// How many slots are read from a table that outruns its version, 1.2, when `after` follows it in memory.
    fn length_read(after: impl Fn(usize) -> usize) -> usize {
        let table = (0..length_in(Version::new(1, 2))).map(|_| libc::getpid as *const () as usize);
        let memory: Vec<_> = table.chain((0..DISPATCH_SLOTS).map(after)).collect();
        let mut dispatch = Dispatch::Table { address: memory.as_ptr() as usize, slots: memory[..2].to_vec() };
        dispatch.read_rest(Version::new(1, 2), Quirks::of("Clover", ""));
        Entry::ALL.iter().rposition(|&entry| dispatch.function(entry).is_some()).unwrap() + 1
    }

    #[test]
    fn only_the_drivers_own_code_is_taken_for_later_slots() {
        let [in_1_2, in_2_0, in_2_1] = RECOGNISABLE.map(length_in);
        let (own, foreign) = (libc::getuid as *const () as usize, length_in as *const () as usize);
        assert_eq!(length_read(|_| own), in_2_1);
        assert_eq!(length_read(|slot| if slot == 3 { 0 } else { own }), in_2_1);
        assert_eq!(length_read(|slot| if slot < in_2_0 - in_1_2 { own } else { 7 }), in_2_0);
        assert_eq!(length_read(|slot| if slot < 2 { 0 } else { own }), in_1_2, "a vtable");
        assert_eq!(length_read(|slot| if slot == 3 { foreign } else { own }), in_1_2, "a table of imports");
        assert_eq!(length_read(|slot| slot + 1), in_1_2, "numbers");
    }
}
