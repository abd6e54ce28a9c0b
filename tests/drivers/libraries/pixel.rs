//! The Adreno-like driver behind the protocol of `libOpenCL-pixel.so`: it exports no OpenCL function.

use std::sync::atomic::{AtomicBool, Ordering};

use test_drivers::adreno::Adreno;
use test_drivers::{Driver, Function, Word, die};

static ENABLED: AtomicBool = AtomicBool::new(false);

#[unsafe(no_mangle)]
extern "C" fn enableOpenCL() {
    ENABLED.store(true, Ordering::Relaxed);
}

#[unsafe(no_mangle)]
extern "C" fn loadOpenCLPointer(name: usize) -> usize {
    if !ENABLED.load(Ordering::Relaxed) {
        die(format_args!("loadOpenCLPointer came before enableOpenCL"));
    }
    Function::named(&Word::from(name).text())
        .filter(|function| function.node.is_some())
        .map_or(0, <Adreno>::entry)
}
