//! A shared object as the dynamic linker has laid it out in memory.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::ops::Range;
use std::slice;

#[cfg(target_pointer_width = "32")]
use libc::Elf32_Phdr as Segment;
#[cfg(target_pointer_width = "64")]
use libc::Elf64_Phdr as Segment;

use crate::api::{c_string, items};

pub const PT_LOAD: u32 = 1;
pub const PT_DYNAMIC: u32 = 2;
const PT_NOTE: u32 = 4;
const PT_GNU_RELRO: u32 = 0x6474_E552;
const PF_X: u32 = 1;
pub const PF_W: u32 = 2;
const STT_FUNC: u8 = 2;

const DT_PLTRELSZ: usize = 2;
pub const DT_STRTAB: usize = 5;
pub const DT_SYMTAB: usize = 6;
const DT_JMPREL: usize = 23;

/// The 64-bit targets use relocations with an addend (`DT_RELA`), and the 32-bit ones without (`DT_REL`).
const WIDE: bool = cfg!(target_pointer_width = "64");
const DT_DATA_RELOCATIONS: usize = if WIDE { 7 } else { 17 };
const DT_DATA_RELOCATIONS_SIZE: usize = if WIDE { 8 } else { 18 };
const DT_RELATIVE_COUNT: usize = if WIDE { 0x6FFF_FFF9 } else { 0x6FFF_FFFA };

#[repr(C)]
struct Relocation {
    offset: usize,
    info: usize,
    #[cfg(target_pointer_width = "64")]
    addend: isize,
}

#[repr(C)]
struct Symbol {
    name: u32,
    #[cfg(target_pointer_width = "32")]
    value_and_size: [usize; 2],
    info: u8,
    other: u8,
    section: u16,
    #[cfg(target_pointer_width = "64")]
    value_and_size: [usize; 2],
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
                    segments: items(info.dlpi_phdr, info.dlpi_phnum.into()),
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

    pub fn contains(&self, address: usize) -> bool {
        self.ranges(PT_LOAD, 0).any(|range| range.contains(&address))
    }

    pub fn has_code_at(&self, address: usize) -> bool {
        self.ranges(PT_LOAD, PF_X).any(|range| range.contains(&address))
    }

    fn ranges(&self, kind: u32, flags: u32) -> impl Iterator<Item = Range<usize>> {
        self.segments.iter().filter(move |s| s.p_type == kind && s.p_flags & flags == flags).map(|segment| {
            let start = self.base.wrapping_add(segment.p_vaddr as usize);
            start..start + segment.p_memsz as usize
        })
    }

    /// The bytes of each note segment.
    pub fn notes(&self) -> impl Iterator<Item = &[u8]> {
        let mapped = self.ranges(PT_NOTE, 0).filter(|range| self.contains(range.start));
        // SAFETY: the segment lies in one that is loaded.
        mapped.map(|range| unsafe { slice::from_raw_parts(range.start as *const u8, range.len()) })
    }

    fn dynamic(&self, tag: usize) -> Option<usize> {
        let range = self.ranges(PT_DYNAMIC, 0).next()?;
        // SAFETY: the segment is mapped, and is an array of tags and values.
        let entries: &[[usize; 2]] =
            unsafe { slice::from_raw_parts(range.start as *const _, range.len() / size_of::<[usize; 2]>()) };
        entries.iter().take_while(|entry| entry[0] != 0).find(|entry| entry[0] == tag).map(|entry| entry[1])
    }

    /// glibc adds the base to the addresses in the dynamic segment; bionic does not.
    fn dynamic_address(&self, tag: usize) -> Option<usize> {
        self.dynamic(tag)
            .map(|value| if self.contains(value) { value } else { self.base.wrapping_add(value) })
    }

    fn relocations(&self, address_tag: usize, size_tag: usize) -> &[Relocation] {
        let (Some(address), Some(size)) = (self.dynamic_address(address_tag), self.dynamic(size_tag)) else {
            return &[];
        };
        // SAFETY: the linker has just read this same array.
        unsafe { slice::from_raw_parts(address as *const _, size / size_of::<Relocation>()) }
    }

    /// Points the object's references to its own `cl*` functions at those functions, as `-Bsymbolic` would have.
    ///
    /// Otherwise they lead to the process's `libOpenCL`, which cannot make sense of the driver's private handles.
    /// `RTLD_DEEPBIND` is no cure: bionic lacks it, and it would also cut the driver off from the application's
    /// `malloc`.
    pub fn bind_own_functions(&self) {
        let (Some(symbols), Some(names)) = (self.dynamic_address(DT_SYMTAB), self.dynamic_address(DT_STRTAB))
        else {
            return;
        };
        let calls = self.relocations(DT_JMPREL, DT_PLTRELSZ);
        let data = self.relocations(DT_DATA_RELOCATIONS, DT_DATA_RELOCATIONS_SIZE);
        let data = data.get(self.dynamic(DT_RELATIVE_COUNT).unwrap_or(0)..).unwrap_or_default();
        for (relocation, is_call) in calls.iter().map(|r| (r, true)).chain(data.iter().map(|r| (r, false))) {
            // SAFETY: a relocation's symbol is in the symbol table.
            let symbol =
                unsafe { &*(symbols as *const Symbol).add(relocation.info >> if WIDE { 32 } else { 8 }) };
            if symbol.section == 0 || symbol.info & 0xF != STT_FUNC {
                continue;
            }
            // SAFETY: a symbol's name is in the string table.
            let name = unsafe { CStr::from_ptr((names + symbol.name as usize) as *const c_char) };
            let place = self.base.wrapping_add(relocation.offset);
            if !matches!(name.to_bytes(), [b'c', b'l', b'A'..=b'Z', ..])
                || !place.is_multiple_of(align_of::<usize>())
                || !self.ranges(PT_LOAD, PF_W).any(|range| range.contains(&place))
            {
                continue;
            }
            let own = self.base.wrapping_add(symbol.value_and_size[0]);
            // SAFETY: the place is an aligned word of the object's data, meant for this function's address.
            unsafe {
                let bound = *(place as *const usize);
                // Data that no longer holds what the linker put there is the driver's own business.
                if bound != own
                    && (is_call || bound == libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr()) as usize)
                {
                    self.overwrite(place, own);
                }
            }
        }
    }

    /// # Safety
    /// `place` is an aligned word of a writable segment, and `value` suits it.
    unsafe fn overwrite(&self, place: usize, value: usize) {
        // SAFETY: `sysconf` has no preconditions.
        let page_size = unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as usize;
        let page = place - place % page_size;
        // bionic seals every page that the range touches; glibc leaves a last, partial page writable.
        let must_cover = if cfg!(target_os = "android") { 1 } else { page_size };
        let sealed =
            self.ranges(PT_GNU_RELRO, 0).any(|r| r.start < page + page_size && page + must_cover <= r.end);
        // SAFETY: the page gets back the protection that the linker gave it.
        let protect = |access| !sealed || unsafe { libc::mprotect(page as *mut _, page_size, access) } == 0;
        if protect(libc::PROT_READ | libc::PROT_WRITE) {
            // SAFETY: the caller's promise, and the page is writable now.
            unsafe { (place as *mut usize).write_volatile(value) };
            protect(libc::PROT_READ);
        }
    }
}
