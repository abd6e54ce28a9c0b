//! The Adreno-like driver, with faults that have been reported of other compilers. PoCL's own come on top: it takes
//! the quotes around an `-I` folder as part of its name, and has later versions' built-ins in every version.
//!
//! - Its header has a member called `depth` and a `bit_reverse` that cannot be overloaded, and lacks some macros.
//! - It never inlines a function that is only `inline`, and so finds no body for it.
//! - It refuses `-cl-std=CL2.0`, and its default language is 1.2. Only 3.0 has sub-groups, each of one work-item.
//! - The pragma for an extension in `ADRENO_HIDE_EXTENSIONS` is an error.
//!
//! `PICKY_MUTE` makes its logs empty.

use std::collections::BTreeMap;
use std::ffi::CString;
use std::sync::Mutex;

use test_drivers::adreno::Adreno;
use test_drivers::answer::answer_text;
use test_drivers::switches::{switch, words};
use test_drivers::{Driver, Function, Word, export_adreno};

const CL_PROGRAM_BUILD_LOG: u32 = 0x1183;
const CL_INVALID_BUILD_OPTIONS: i32 = -43;

const HEADER: &str = "struct picky_image { int depth; };
ulong16 bit_reverse(ulong16);
#undef __INT8_TYPE__
#undef __UINT32_TYPE__
#undef M_PI_F
#undef inline
#define inline inline __attribute__((noinline))
#if __OPENCL_C_VERSION__ >= 300
#define sub_group_reduce_add(value) (value)
#define get_sub_group_size() 1u
#endif
#line 1
";

/// Whether each program's last build got as far as the compiler.
static REFUSED: Mutex<BTreeMap<u64, bool>> = Mutex::new(BTreeMap::new());

struct Picky;

impl Driver for Picky {
    fn call(function: &'static Function, args: &mut [Word]) -> Word {
        match function.name {
            "clCreateProgramWithSource" if args[1].size() == 1 => create(function, args),
            "clBuildProgram" => build(function, args),
            "clGetProgramBuildInfo" if args[2] == CL_PROGRAM_BUILD_LOG.into() => {
                let is_refused = REFUSED.lock().unwrap().get(&args[0].0) == Some(&true);
                match is_refused || switch("PICKY_MUTE").is_some() {
                    true => answer_text(args, ""),
                    false => <Adreno>::call(function, args),
                }
            }
            _ => <Adreno>::call(function, args),
        }
    }
}

fn create(function: &'static Function, args: &mut [Word]) -> Word {
    let start = Word::from(args[2].get::<usize>(0));
    let mut source = match if args[3].is_null() { 0 } else { args[3].get::<usize>(0) } {
        0 => start.text(),
        length => String::from_utf8((0..length).map(|at| start.get::<u8>(at)).collect()).unwrap(),
    };
    for absent in words("ADRENO_HIDE_EXTENSIONS") {
        source = source
            .replace(&format!("#pragma OPENCL EXTENSION {absent} "), &format!("#error unknown {absent} "));
    }
    let text = CString::new(format!("{HEADER}{source}")).unwrap();
    let strings = [text.as_ptr()];
    (args[2], args[3]) = (Word::pointing_to(strings.as_ptr()), Word::NULL);
    <Adreno>::call(function, args)
}

fn build(function: &'static Function, args: &mut [Word]) -> Word {
    let options = args[3].text();
    let is_refused = options.contains("-cl-std=CL2.0");
    REFUSED.lock().unwrap().insert(args[0].0, is_refused);
    if is_refused {
        return CL_INVALID_BUILD_OPTIONS.into();
    }
    let default = if options.contains("-cl-std=") { "" } else { "-cl-std=CL1.2" };
    let options = CString::new(format!("{default} {options}")).unwrap();
    args[3] = Word::pointing_to(options.as_ptr());
    <Adreno>::call(function, args)
}

export_adreno!(Picky: 1.0 1.1 1.2 2.0 2.1 2.2 3.0 3.1 deprecated);
