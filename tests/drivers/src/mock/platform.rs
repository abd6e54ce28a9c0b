//! How the mock presents itself to a loader: its switches, its handle values, its table and its lookups.

use std::path::Path;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{LazyLock, OnceLock};

use super::{Mock, objects};
use crate::answer::answer_list;
use crate::constants::*;
use crate::switches::{parse_version, switch};
use crate::{Driver, FUNCTIONS, Function, Version, Word, die, icd, symbol};

#[derive(Clone, Copy, PartialEq)]
pub enum Style {
    /// Handles are small numbers, and there is no ICD entry.
    Bare,
    /// Handles point to a table.
    Icd,
    /// cl_khr_icd 2.0.
    Icd2,
}

static STYLE: OnceLock<Style> = OnceLock::new();

pub fn style() -> Style {
    *STYLE.get().unwrap()
}

/// The library's file name without `lib` and `.so`, so that copies are different drivers.
pub static NAME: LazyLock<String> = LazyLock::new(|| {
    // SAFETY: `Dl_info` is plain data, and `dladdr` only writes to it.
    let path = unsafe {
        let mut info: libc::Dl_info = std::mem::zeroed();
        libc::dladdr((&raw const STYLE).cast(), &mut info);
        Word::pointing_to(info.dli_fname).text()
    };
    let path = Path::new(&path).canonicalize().unwrap();
    path.file_stem().unwrap().to_string_lossy().trim_start_matches("lib").into()
});

/// `MOCK_SWITCH_copy`, or else `MOCK_SWITCH`.
pub fn setting(name: &str) -> Option<String> {
    switch(&format!("MOCK_{name}_{}", *NAME)).or_else(|| switch(&format!("MOCK_{name}")))
}

fn setting_has(name: &str, word: &str) -> bool {
    setting(name).is_some_and(|words| words.split(' ').any(|each| each == word))
}

pub static VERSION: LazyLock<Version> =
    LazyLock::new(|| setting("VERSION").map_or((3, 1), |v| parse_version(&v)));

pub static COMMAND_BUFFER_REVISION: LazyLock<u32> = LazyLock::new(|| {
    let text = setting("COMMAND_BUFFER").unwrap_or("1.0.0".into());
    let parts: Vec<u32> = text.split('.').map(|part| part.parse().unwrap()).collect();
    packed_version(parts[0], parts[1], parts[2])
});

const CAPACITY: usize = 1 << 16;
const FIRST_SMALL: usize = 0x101;

/// What an ICD's handles point to: the table, and cl_khr_icd 2.0's word for the loader.
static HEADERS: [[AtomicUsize; 2]; CAPACITY] =
    [const { [AtomicUsize::new(0), AtomicUsize::new(0)] }; CAPACITY];

/// The handle value for a place in the list of objects.
pub fn handle_at(index: usize) -> usize {
    assert!(index < CAPACITY, "too many live objects");
    if style() == Style::Bare {
        return FIRST_SMALL + 2 * index;
    }
    HEADERS[index][0].store(*TABLE, Relaxed);
    HEADERS[index][1].store(HEADERS[0][1].load(Relaxed), Relaxed);
    HEADERS[index].as_ptr() as usize
}

pub fn index_of(handle: usize) -> Option<usize> {
    let (first, step) = if style() == Style::Bare {
        (FIRST_SMALL, 2)
    } else {
        (HEADERS.as_ptr() as usize, size_of_val(&HEADERS[0]))
    };
    handle.checked_sub(first).filter(|offset| offset % step == 0).map(|offset| offset / step)
}

fn entry(function: &Function) -> usize {
    if setting_has("MISSING", function.name) { 0 } else { Mock::entry(function) }
}

extern "C" fn private_function() {
    die(format_args!("what follows its table was called"));
}

/// Only as long as its version needs. Next comes a page that cannot be read or, with `MOCK_AFTER_TABLE`, pointers to
/// a private function.
static TABLE: LazyLock<usize> = LazyLock::new(|| {
    let mut table = icd::table(|function| if setting_has("MISSING", "table") { 0 } else { entry(function) });
    if style() == Style::Icd2 {
        icd::TAGGED_SLOTS.into_iter().for_each(|slot| table[slot] = icd::TAG);
    }
    let newer = FUNCTIONS.iter().filter(|function| function.node > Some(*VERSION));
    let length = newer.filter_map(|function| function.slot).min().unwrap_or(icd::SLOTS);
    table[length..].fill(private_function as *const () as usize);
    let slots = if setting("AFTER_TABLE").is_some() { &table[..] } else { &table[..length] };
    const PAGE: usize = 1 << 16;
    // SAFETY: the mapping is new, and only its own first half is made writable.
    let end = unsafe {
        let pages =
            libc::mmap(std::ptr::null_mut(), 2 * PAGE, 0, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS, -1, 0);
        libc::mprotect(pages, PAGE, libc::PROT_READ | libc::PROT_WRITE);
        pages as usize + PAGE
    };
    let start = end - size_of_val(slots);
    slots.iter().enumerate().for_each(|(slot, address)| Word::from(start).set(slot, *address));
    start
});

pub static IS_TORN_DOWN: AtomicBool = AtomicBool::new(false);

pub fn at_load(style: Style) {
    STYLE.get_or_init(|| style);
    if setting("TEARS_DOWN").is_some() {
        extern "C" fn tear_down() {
            IS_TORN_DOWN.store(true, Relaxed);
        }
        // SAFETY: no loader unloads a driver.
        unsafe { libc::atexit(tear_down) };
    }
    call_the_loader("load");
}

/// Uses the process's libOpenCL at the moments that `MOCK_CALL_LOADER` names, as a driver does that is itself
/// built on OpenCL. Any answer will do.
pub fn call_the_loader(moment: &str) {
    static DEPTH: AtomicUsize = AtomicUsize::new(0);
    if setting_has("CALL_LOADER", moment) && DEPTH.fetch_add(1, Relaxed) == 0 {
        let list: extern "C" fn(u32, usize, &mut u32) -> i32 =
            symbol(&setting("LOADER").unwrap(), "clGetPlatformIDs").unwrap().function();
        list(0, 0, &mut 0);
        println!("called the loader");
    }
}

pub fn list() -> Vec<usize> {
    call_the_loader("list");
    objects::objects().platforms.clone()
}

extern "C" fn list_for_icd(room: u32, platforms: usize, count: usize) -> i32 {
    answer_list(&[room.into(), platforms.into(), count.into()], &list()).into()
}

extern "C" fn function_for_platform(_platform: usize, name: usize) -> usize {
    let function = Function::named(&Word::from(name).text());
    function.filter(|function| function.slot.is_some() && function.node <= Some(*VERSION)).map_or(0, entry)
}

extern "C" fn set_dispatch_data(_platform: usize, data: usize) -> i32 {
    HEADERS.iter().take(objects::objects().places()).for_each(|header| header[1].store(data, Relaxed));
    CL_SUCCESS
}

/// Extensions whose functions the mock only pretends to have, each with one of them. Two are in no registry.
pub const OTHER_EXTENSIONS: [(&str, &str); 6] = [
    ("cl_mock_secret", "clSecretMOCK"),
    ("cl_qcom_ml_ops", "clQueryMLInterfaceVersionsQCOM"),
    ("cl_img_generate_mipmap", "clEnqueueGenerateMipmapIMG"),
    ("cl_intel_accelerator", "clCreateAcceleratorINTEL"),
    ("cl_intel_va_api_media_sharing", "clCreateFromVA_APIMediaSurfaceINTEL"),
    ("cl_intel_program_scope_host_pipe", "clEnqueueReadHostPipeINTEL"),
];

pub fn extension_function(name: &str) -> usize {
    match (name, style()) {
        ("clIcdGetPlatformIDsKHR", style) if style != Style::Bare || setting("CLAIM_ICD").is_some() => {
            list_for_icd as *const () as usize
        }
        ("clIcdGetFunctionAddressForPlatformKHR", Style::Icd2) => function_for_platform as *const () as usize,
        ("clIcdSetPlatformDispatchDataKHR", Style::Icd2) => set_dispatch_data as *const () as usize,
        // Like clFlush, they take one of the mock's own queues.
        _ if OTHER_EXTENSIONS.iter().any(|(_, function)| *function == name) => {
            Mock::entry(Function::named("clFlush").unwrap())
        }
        _ => Function::for_revision(name, *COMMAND_BUFFER_REVISION)
            .filter(|function| function.is_extension() || name == "clGetPlatformInfo")
            .map_or(0, entry),
    }
}
