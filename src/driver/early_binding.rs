//! Binding a driver's own names before its constructors run, for when they would otherwise call another loader.
//!
//! glibc has no hook between relocating a library and starting it, but it starts an object marked `DF_1_INITFIRST`
//! before the libraries that the object needs. So the driver is loaded as the dependency of such an object: a header
//! and a few tables, with no code, whose constructor is a function of ours.

use std::fs::File;
use std::io::Write;
use std::mem::{self, offset_of};
use std::os::fd::{AsRawFd, FromRawFd};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::{process, slice};

#[cfg(target_pointer_width = "32")]
use libc::{Elf32_Ehdr as Header, Elf32_Phdr as Segment};
#[cfg(target_pointer_width = "64")]
use libc::{Elf64_Ehdr as Header, Elf64_Phdr as Segment};
use libc::{PF_R, PF_W, PT_DYNAMIC, PT_LOAD};
use libloading::os::unix::Library;
use object::elf;

use super::elf::Object;
use super::linker::{dlsym, is_ours};

#[repr(C)]
struct Stub {
    header: Header,
    segments: [Segment; 3],
    dynamic: [[usize; 2]; 7],
    constructor: usize,
    /// The symbol table, which holds only the null symbol. The driver's name follows, as the string table.
    symbols: [usize; 4],
}

/// Keeps the driver loaded until it has been opened in the usual way. The library must be closed before its file.
pub struct Loaded(#[expect(dead_code, reason = "held for its drop")] (Library, File));

/// `None` if there is no need, or no way; opening the driver then gives the reason.
pub fn load(driver: &Path) -> Option<Loaded> {
    // SAFETY: that handle is always valid.
    unsafe { dlsym(libc::RTLD_DEFAULT, c"clGetPlatformIDs") }.filter(|&global| !is_ours(global))?;
    let name = [driver.as_os_str().as_bytes(), b"\0"].concat();
    let stub = Stub::new(size_of::<Stub>() + name.len())?;
    // SAFETY: a new descriptor is ours alone, and a stub has no padding.
    let (mut file, bytes) = unsafe {
        let descriptor = libc::memfd_create(c"clshim".as_ptr(), libc::MFD_CLOEXEC);
        let file = (descriptor >= 0).then(|| File::from_raw_fd(descriptor))?;
        (file, slice::from_raw_parts((&raw const stub).cast::<u8>(), size_of::<Stub>()))
    };
    file.write_all(&[bytes, &name].concat()).ok()?;
    // Not /proc/self, which a debugger would take to mean itself.
    let path = format!("/proc/{}/fd/{}", process::id(), file.as_raw_fd());
    // SAFETY: running a driver's constructors is what a loader is for.
    unsafe { Library::new(path) }.ok().map(|library| Loaded((library, file)))
}

/// The linker's lock is held, so whatever came after the stub is the driver or something that it needs.
extern "C" fn bind_new_objects() {
    let is_stub = |object: &Object| {
        object.path.to_bytes().starts_with(format!("/proc/{}/fd/", process::id()).as_bytes())
    };
    Object::loaded_after(is_stub).iter().for_each(Object::bind_own_functions);
}

impl Stub {
    fn new(file_size: usize) -> Option<Self> {
        let constructor = bind_new_objects as *const () as usize;
        // SAFETY: our own image begins with its header, which says what machine this is. Zeros suit the rest.
        let (mut header, blank) =
            unsafe { (*(Object::containing(constructor)?.base as *const Header), mem::zeroed()) };
        (header.e_entry, header.e_shoff, header.e_shnum, header.e_shstrndx) = (0, 0, 0, 0);
        (header.e_phoff, header.e_phnum) = (offset_of!(Self, segments) as _, 3);
        let segment = |p_type, start: usize, size: usize| Segment {
            p_type,
            p_flags: PF_R | PF_W,
            p_offset: start as _,
            p_vaddr: start as _,
            p_filesz: size as _,
            p_memsz: size as _,
            p_align: if p_type == PT_LOAD { 0x10000 } else { 0 },
            ..blank
        };
        let dynamic = [
            (elf::DT_NEEDED, 0),
            (elf::DT_STRTAB, size_of::<Self>()),
            (elf::DT_SYMTAB, offset_of!(Self, symbols)),
            (elf::DT_INIT_ARRAY, offset_of!(Self, constructor)),
            (elf::DT_INIT_ARRAYSZ, size_of::<usize>()),
            (elf::DT_FLAGS_1, elf::DF_1_INITFIRST.0 as usize),
            (elf::DT_NULL, 0),
        ]
        .map(|(tag, value)| [tag.0 as usize, value]);
        let segments = [
            segment(PT_LOAD, 0, file_size),
            segment(PT_DYNAMIC, offset_of!(Self, dynamic), size_of_val(&dynamic)),
            // Without it, glibc would make every stack executable.
            segment(libc::PT_GNU_STACK, 0, 0),
        ];
        Some(Self { header, segments, dynamic, constructor, symbols: [0; 4] })
    }
}
