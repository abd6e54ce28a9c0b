//! `cl_loader_layers`: libraries that see every call before it is routed.

use std::ffi::{CStr, c_void};
use std::path::PathBuf;
use std::ptr;

use crate::api::*;
use crate::dispatch::shortcuts::JumpTable;
use crate::driver::{Provider, bind_layer, dlopen, dlsym, vendors};
use crate::settings::{split_paths, variable};
use crate::sync::Mutex;

pub(super) const CL_LAYER_API_VERSION: u32 = 0x4240;
pub(super) const CL_LAYER_API_VERSION_100: u32 = 100;

type LayerInfo = unsafe extern "C" fn(u32, usize, *mut c_void, *mut usize) -> cl_int;
type Slots = *const Option<Function>;
type Init = unsafe extern "C" fn(u32, *const Table, *mut u32, *mut Slots) -> cl_int;
type InitWithProperties = unsafe extern "C" fn(u32, *const Table, *mut u32, *mut Slots, *const u64) -> cl_int;

/// Starts the layers on `bottom` and returns the outermost one's table. The last to be named sees a call first.
/// As each ends at exit, `exports` is led past it.
pub(super) fn stack(bottom: &'static Table, exports: &'static JumpTable) -> Option<&'static Table> {
    let mut top = None;
    let mut opened = Vec::new();
    for name in names() {
        let started = dlopen(&name, 0).and_then(|library| {
            // clshim's work is done below the layers, so as one of them it would have none.
            // SAFETY: the library has just been opened.
            if !opened.contains(&library) && !unsafe { is_clshim(library) } {
                opened.push(library);
                // SAFETY: the library has just been opened.
                top = Some(unsafe { start(library, top.unwrap_or(bottom), exports) }?);
            }
            Ok(())
        });
        if let Err(reason) = started {
            log::warn!("skipping the layer {name:?}: {reason}");
        }
    }
    top
}

fn names() -> Vec<PathBuf> {
    let mut files = vendors::files_in(&vendors::layers_folder(), "lay");
    tiny_sort::stable::sort(&mut files);
    let installed = files.iter().filter_map(|file| vendors::library_in(file));
    installed.chain(split_paths(&variable("OPENCL_LAYERS").unwrap_or_default())).collect()
}

/// # Safety
/// `library` came from `dlopen` and is never closed.
unsafe fn is_clshim(library: *mut c_void) -> bool {
    // SAFETY: the caller's promise.
    unsafe {
        dlsym(library, c"clshim_version").is_some() && own_function(library, c"clGetLayerInfo").is_none()
    }
}

/// A layer may link to `libOpenCL`, which is clshim, and `dlsym` would then find what the layer lacks in there.
///
/// # Safety
/// `library` came from `dlopen` and is never closed.
unsafe fn own_function(library: *mut c_void, name: &CStr) -> Option<Function> {
    // SAFETY: the caller's promise.
    unsafe { dlsym(library, name) }
        .filter(|&found| Provider::of_each([found].into_iter()) != [Provider::Clshim])
}

/// # Safety
/// `library` came from `dlopen` and is never closed.
unsafe fn start(
    library: *mut c_void,
    target: &'static Table,
    exports: &'static JumpTable,
) -> Result<&'static Table, &'static str> {
    // SAFETY: the caller's promise, and each function is called as `cl_layer.h` declares it.
    unsafe {
        let layer_info = own_function(library, c"clGetLayerInfo").ok_or("it has no clGetLayerInfo")?;
        bind_layer(layer_info);
        let layer_info = layer_info.typed::<LayerInfo>();
        if info::value(|room, value, size| layer_info(CL_LAYER_API_VERSION, room, value, size))
            != Ok(CL_LAYER_API_VERSION_100)
        {
            return Err("it is for another version of the layer API");
        }
        let (mut count, mut slots) = (0, ptr::null());
        // A layer started by `clInitLayer` sees to its own end.
        let (code, deinit) = if let Some(init) = own_function(library, c"clInitLayer") {
            (init.typed::<Init>()(DISPATCH_SLOTS as u32, target, &mut count, &mut slots), None)
        } else {
            let init: InitWithProperties =
                own_function(library, c"clInitLayerWithProperties").ok_or("it has no clInitLayer")?.typed();
            (
                init(DISPATCH_SLOTS as u32, target, &mut count, &mut slots, ptr::null()),
                dlsym(library, c"clDeinitLayer"),
            )
        };
        if code != CL_SUCCESS || slots.is_null() {
            return Err("it failed to start");
        }
        let table = Box::leak(Box::new(target.clone()));
        for (&entry, slot) in Entry::ALL.iter().zip(items(slots, count.min(DISPATCH_SLOTS as u32))) {
            slot.inspect(|&function| table.set(entry, function));
        }
        if let Some(deinit) = deinit {
            TO_END.lock().push((deinit, target, exports));
            libc::atexit(end_outermost);
        }
        Ok(table)
    }
}

/// Each `clDeinitLayer` still to call, with the table below its layer.
static TO_END: Mutex<Vec<(Function, &Table, &JumpTable)>> = Mutex::new(Vec::new());

extern "C" fn end_outermost() {
    let Some((deinit, below, exports)) = TO_END.lock().pop() else { return };
    // Later exit handlers may still call OpenCL.
    exports.lead_to(below);
    // SAFETY: `cl_layer.h` declares `clDeinitLayer` so.
    unsafe { deinit.typed::<unsafe extern "C" fn() -> cl_int>()() };
}
