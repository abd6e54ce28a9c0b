//! Changing where a loaded object's references to functions lead.

use std::ffi::CStr;

use object::elf;

use super::elf::{Object, Symbol};
use super::relocations::{self, Relocation};
use crate::api::Function;

impl Object {
    /// Points the object's references to its own `cl*` functions at those functions, as `-Bsymbolic` would have.
    ///
    /// Otherwise they lead to the process's `libOpenCL`, which cannot make sense of the driver's private handles.
    /// `RTLD_DEEPBIND` is no cure: bionic lacks it, and it would also cut the driver off from the application's
    /// `malloc`.
    pub(super) fn bind_own_functions(&self) {
        self.rebind(b"cl", |symbol| {
            let is_opencl = symbol.name.to_bytes().get(2).is_some_and(u8::is_ascii_uppercase);
            symbol.address.filter(|_| is_opencl && symbol.is_function)
        });
    }

    /// Sends the object's calls of another library's function to `stand_in`.
    ///
    /// # Safety
    /// `stand_in` has the signature of the function called `name`.
    pub(super) unsafe fn divert(&self, name: &CStr, stand_in: Function) {
        self.rebind(name.to_bytes(), |symbol| (symbol.name == name).then_some(stand_in.address() as usize));
    }

    /// Offers `target` each symbol that the object refers to and whose name begins with `start`.
    fn rebind(&self, start: &[u8], target: impl Fn(&Symbol) -> Option<usize>) {
        let Some(symbols) = self.symbols() else { return };
        for Relocation { offset, symbol, is_call } in relocations::of(self) {
            // SAFETY: a relocation's symbol is in the symbol table.
            let Some(symbol) = (unsafe { symbols.starting_with(start, symbol) }) else { continue };
            let place = self.base.wrapping_add(offset);
            let is_word = place.is_multiple_of(align_of::<usize>())
                && self.loaded(elf::PF_W).any(|range| range.contains(&place));
            let Some(wanted) = target(&symbol).filter(|_| is_word) else { continue };
            // SAFETY: the place is an aligned word of the object's data, meant for this function's address.
            unsafe {
                let bound = *(place as *const usize);
                // Data that no longer holds what the linker put there is the driver's own business.
                if bound != wanted
                    && (is_call || bound == libc::dlsym(libc::RTLD_DEFAULT, symbol.name.as_ptr()) as usize)
                {
                    self.overwrite(place, wanted);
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
        let sealed = self
            .ranges(elf::PT_GNU_RELRO, elf::ProgramFlags(0))
            .any(|r| r.start < page + page_size && page + must_cover <= r.end);
        // SAFETY: the page gets back the protection that the linker gave it.
        let protect = |access| !sealed || unsafe { libc::mprotect(page as *mut _, page_size, access) } == 0;
        if protect(libc::PROT_READ | libc::PROT_WRITE) {
            // SAFETY: the caller's promise, and the page is writable now.
            unsafe { (place as *mut usize).write_volatile(value) };
            protect(libc::PROT_READ);
        }
    }
}
