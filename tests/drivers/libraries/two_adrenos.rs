//! One platform with an old Adreno and a new one, for `POCL_DEVICES="basic pthread"`.

use test_drivers::adreno::Adreno;
use test_drivers::answer::answer_text;
use test_drivers::constants::CL_DEVICE_NAME;
use test_drivers::{Driver, Function, Word, export_adreno};

struct TwoAdrenos;

impl Driver for TwoAdrenos {
    fn call(function: &'static Function, args: &mut [Word]) -> Word {
        if function.name != "clGetDeviceInfo" || args[1] != CL_DEVICE_NAME.into() {
            return <Adreno>::call(function, args);
        }
        let mut name = [0_u8; 256];
        let (room, place) = (name.len().into(), Word::pointing_to(name.as_mut_ptr()));
        <Adreno>::call(function, &mut [args[0], args[1], room, place, Word::NULL]);
        answer_text(args, if name.starts_with(b"basic") { "Adreno (TM) 610" } else { "Adreno (TM) 830" })
    }
}

export_adreno!(TwoAdrenos: 1.0 1.1 1.2 2.0 2.1 2.2 3.0 deprecated);
