//! The Adreno-like driver, except that the function `FAILING_CALL` does what `FAILING` says: `fault`, `abort`, `hang`,
//! or `nothing` but return success.

use test_drivers::adreno::Adreno;
use test_drivers::switches::switch;
use test_drivers::{Driver, Function, Word, die, export_adreno};

struct Failing;

impl Driver for Failing {
    fn call(function: &'static Function, args: &mut [Word]) -> Word {
        if switch("FAILING_CALL").as_deref() != Some(function.name) {
            return <Adreno>::call(function, args);
        }
        match switch("FAILING").as_deref() {
            // SAFETY: not safe at all. The crash is the point.
            Some("fault") => unsafe { std::ptr::dangling_mut::<u32>().write_volatile(1) },
            Some("abort") => die(format_args!("out of luck")),
            Some("hang") => std::thread::sleep(std::time::Duration::MAX),
            _ => {}
        }
        Word::NULL
    }
}

export_adreno!(Failing: 1.0 1.1 1.2 2.0 2.1 2.2 3.0 deprecated);
