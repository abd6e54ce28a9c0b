//! A shared object as the dynamic linker has laid it out in memory.

use std::ffi::{CStr, OsStr, c_char, c_int, c_void};
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::slice;

use object::NativeEndian as NATIVE;
use object::elf::{self, DynamicTag, ProgramFlags, ProgramType};
use object::read::elf::{Dyn, FileHeader, GnuHashTable, HashTable, ProgramHeader, Sym};

use crate::api::{c_string, items};

#[cfg(target_pointer_width = "32")]
pub(super) type Header = elf::FileHeader32<NATIVE>;
#[cfg(target_pointer_width = "64")]
pub(super) type Header = elf::FileHeader64<NATIVE>;
type Segment = <Header as FileHeader>::ProgramHeader;

/// An entry of the dynamic symbol table.
pub(super) struct Symbol {
    pub name: &'static CStr,
    /// `None` if the object only refers to it.
    pub address: Option<usize>,
    pub is_function: bool,
}

pub(super) struct Symbols {
    base: usize,
    entries: *const <Header as FileHeader>::Sym,
    names: *const c_char,
}

/// A loaded object that is never unloaded.
#[derive(Clone, Copy)]
pub struct Object {
    pub base: usize,
    pub path: &'static CStr,
    segments: &'static [Segment],
}

impl Object {
    /// Shows `visit` the loaded objects in the order of loading, until it returns `true`. The linker is locked meanwhile.
    pub fn each(mut visit: &mut dyn FnMut(Self) -> bool) {
        unsafe extern "C" fn step(info: *mut libc::dl_phdr_info, _: usize, visit: *mut c_void) -> c_int {
            // SAFETY: the linker describes a loaded object, and `visit` is what we passed below.
            unsafe {
                let info = &*info;
                (*visit.cast::<&mut dyn FnMut(Object) -> bool>())(Object {
                    base: info.dlpi_addr as usize,
                    path: c_string(info.dlpi_name).unwrap_or_default(),
                    segments: items(info.dlpi_phdr.cast(), info.dlpi_phnum.into()),
                })
                .into()
            }
        }
        // SAFETY: `step` expects this type of data.
        unsafe { libc::dl_iterate_phdr(Some(step), (&raw mut visit).cast()) };
    }

    pub fn containing(address: usize) -> Option<Self> {
        let mut found = None;
        Self::each(&mut |object| {
            found = object.contains(address).then_some(object);
            found.is_some()
        });
        found
    }

    /// The objects that were loaded after the one that `is_marker` picks.
    #[cfg(target_env = "gnu")]
    pub fn loaded_after(is_marker: impl Fn(&Self) -> bool) -> Vec<Self> {
        let mut later = None::<Vec<Self>>;
        Self::each(&mut |object| {
            match &mut later {
                Some(later) => later.push(object),
                None => later = is_marker(&object).then(Vec::new),
            }
            false
        });
        later.unwrap_or_default()
    }

    pub fn file(&self) -> &'static Path {
        Path::new(OsStr::from_bytes(self.path.to_bytes()))
    }

    #[cfg(target_env = "gnu")]
    pub(super) fn soname(&self) -> Option<&CStr> {
        CStr::from_bytes_until_nul(self.table(elf::DT_STRTAB)?.get(self.dynamic(elf::DT_SONAME)?..)?).ok()
    }

    pub fn contains(&self, address: usize) -> bool {
        self.loaded(elf::ProgramFlags(0)).any(|range| range.contains(&address))
    }

    pub fn has_code_at(&self, address: usize) -> bool {
        self.loaded(elf::PF_X).any(|range| range.contains(&address))
    }

    /// Where the segments with that access are.
    pub(super) fn loaded(&self, access: ProgramFlags) -> impl Iterator<Item = Range<usize>> {
        self.ranges(elf::PT_LOAD, access)
    }

    pub(super) fn ranges(
        &self,
        kind: ProgramType,
        access: ProgramFlags,
    ) -> impl Iterator<Item = Range<usize>> {
        let fits = move |s: &&Segment| s.p_type(NATIVE) == kind && s.p_flags(NATIVE).contains(access);
        self.segments.iter().filter(fits).map(|segment| {
            let start = self.base.wrapping_add(segment.p_vaddr(NATIVE) as usize);
            start..start + segment.p_memsz(NATIVE) as usize
        })
    }

    /// The bytes from `address` to the end of its segment.
    fn bytes_from(&self, address: usize) -> Option<&'static [u8]> {
        let segment = self.loaded(elf::PF_R).find(|range| range.contains(&address))?;
        // SAFETY: the segment is loaded, and may be read.
        Some(unsafe { slice::from_raw_parts(address as *const u8, segment.end - address) })
    }

    /// The bytes of each note segment.
    pub fn notes(&self) -> impl Iterator<Item = &[u8]> {
        self.ranges(elf::PT_NOTE, elf::PF_R)
            .filter_map(|notes| self.bytes_from(notes.start)?.get(..notes.len()))
    }

    /// The bytes of each segment that cannot be written, among which are the object's strings.
    pub(super) fn constants(&self) -> impl Iterator<Item = &[u8]> {
        let is_constant = |range: &Range<usize>| self.loaded(elf::PF_W).all(|writable| writable != *range);
        self.loaded(elf::PF_R).filter(is_constant).filter_map(|range| self.bytes_from(range.start))
    }

    pub(super) fn dynamic(&self, tag: DynamicTag) -> Option<usize> {
        type Entry = <Header as FileHeader>::Dyn;
        let range = self.ranges(elf::PT_DYNAMIC, ProgramFlags(0)).next()?;
        // SAFETY: the segment is mapped, and is an array of tags and values.
        let entries =
            unsafe { slice::from_raw_parts(range.start as *const Entry, range.len() / size_of::<Entry>()) };
        let mut entries = entries.iter().take_while(|entry| entry.tag(NATIVE) != elf::DT_NULL);
        entries.find(|entry| entry.tag(NATIVE) == tag).map(|entry| entry.val(NATIVE) as usize)
    }

    /// The bytes from the start of one of the linker's tables. glibc adds the base to some of the addresses in the
    /// dynamic segment; bionic does not.
    pub(super) fn table(&self, tag: DynamicTag) -> Option<&'static [u8]> {
        let value = self.dynamic(tag)?;
        self.bytes_from(if self.contains(value) { value } else { self.base.wrapping_add(value) })
    }

    pub(super) fn symbols(&self) -> Option<Symbols> {
        let (entries, names) = (self.table(elf::DT_SYMTAB)?, self.table(elf::DT_STRTAB)?);
        Some(Symbols { base: self.base, entries: entries.as_ptr().cast(), names: names.as_ptr().cast() })
    }

    /// The names that begin with `cl` among those that the object defines, with their addresses.
    pub(super) fn cl_exports(&self) -> impl Iterator<Item = (&'static CStr, usize)> {
        // Only the hash tables know how long the symbol table is.
        let gnu = || GnuHashTable::<Header>::parse(NATIVE, self.table(elf::DT_GNU_HASH)?).ok();
        let classic = || HashTable::<Header>::parse(NATIVE, self.table(elf::DT_HASH)?).ok();
        let indices = gnu()
            .and_then(|hashes| Some(hashes.symbol_base()..hashes.symbol_table_length(NATIVE)?))
            .or_else(|| Some(0..classic()?.symbol_table_length()));
        self.symbols().zip(indices).into_iter().flat_map(|(symbols, indices)| {
            // SAFETY: the hash table has counted the symbols.
            let symbols =
                indices.filter_map(move |index| unsafe { symbols.starting_with(b"cl", index as usize) });
            symbols.filter_map(|symbol| Some((symbol.name, symbol.address?)))
        })
    }
}

impl Symbols {
    /// The symbol at `index`, if its name begins with `start`. A driver may have many thousands, and long ones.
    ///
    /// # Safety
    /// The table has that index.
    pub unsafe fn starting_with(&self, start: &[u8], index: usize) -> Option<Symbol> {
        // SAFETY: the caller's promise, and a symbol's name is a C string in the string table.
        unsafe {
            let entry = &*self.entries.add(index);
            let name = self.names.add(entry.st_name(NATIVE) as usize);
            start.iter().enumerate().all(|(at, byte)| name.add(at).cast::<u8>().read() == *byte).then(|| {
                Symbol {
                    name: CStr::from_ptr(name),
                    address: (!entry.is_undefined(NATIVE))
                        .then(|| self.base.wrapping_add(entry.st_value(NATIVE) as usize)),
                    is_function: entry.st_type() == elf::STT_FUNC,
                }
            })
        }
    }
}
