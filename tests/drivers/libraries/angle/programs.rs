//! Programs. Beneath each is a program of empty kernels with the names and arguments that Clspv reported.

use std::collections::BTreeMap;
use std::ffi::{CStr, CString};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::{Arc, Mutex};
use std::{fs, process, thread};

use test_drivers::adreno::Adreno;
use test_drivers::answer::{answer, answer_text};
use test_drivers::constants::*;
use test_drivers::{Function, Word};

use crate::beneath;
use crate::clspv::Compilation;
use crate::reflection::{Argument, Module, Place};

const CL_BUILD_SUCCESS: i32 = 0;
const CL_BUILD_ERROR: i32 = -2;
const CL_INVALID_BINARY: i32 = -42;
const CL_PROGRAM_BINARY_SIZES: u32 = 0x1165;
const CL_PROGRAM_BINARIES: u32 = 0x1166;

/// The values of `CL_PROGRAM_BINARY_TYPE`.
const OBJECT: u8 = 1;
const LIBRARY: u8 = 2;
const EXECUTABLE: u8 = 4;

/// A binary is this, its type, and Clspv's output.
const MAGIC: &[u8] = b"ANGLE";

#[derive(Clone, Default)]
struct Program {
    source: Option<Vec<u8>>,
    status: Option<i32>,
    options: String,
    log: String,
    binary: Option<(u8, Vec<u8>)>,
    module: Option<Arc<Module>>,
}

static PROGRAMS: Mutex<BTreeMap<u64, Program>> = Mutex::new(BTreeMap::new());

fn find(handle: Word) -> Option<Program> {
    beneath::list::<u32>("clGetProgramInfo", handle, CL_PROGRAM_NUM_DEVICES)?;
    PROGRAMS.lock().unwrap().get(&handle.0).cloned()
}

pub fn module(handle: Word) -> Arc<Module> {
    PROGRAMS.lock().unwrap()[&handle.0].module.clone().unwrap()
}

/// Serves a call about a program, or leaves it to the driver beneath, which also finds most faults in arguments.
pub fn call(function: &'static Function, args: &mut [Word]) -> Option<Word> {
    match function.name {
        "clCreateProgramWithSource" => from_source(args),
        "clCreateProgramWithBinary" => from_binary(function, args),
        "clBuildProgram" | "clCompileProgram" if args[1].is_null() == args[2].is_null() => {
            Some(build(function, args, find(args[0])?).into())
        }
        "clLinkProgram" => link(function, args),
        "clGetProgramInfo" => info(args, find(args[0])?),
        "clGetProgramBuildInfo" => build_info(function, args, find(args[0])?),
        _ => None,
    }
}

fn create(context: Word, status: Word, program: Program) -> Word {
    let source = c"#include \"stand_ins.h\"\n".as_ptr();
    let args = [context, Word(1), Word::pointing_to(&source), Word::NULL, status];
    let handle = beneath::call("clCreateProgramWithSource", &args);
    PROGRAMS.lock().unwrap().insert(handle.0, program);
    handle
}

fn from_source(args: &[Word]) -> Option<Word> {
    let &[context, count, strings, lengths, status] = args else { unreachable!() };
    let strings =
        Some(strings.items::<usize>(count.size())).filter(|all| !all.is_empty() && !all.contains(&0))?;
    let lengths = lengths.items::<usize>(count.size());
    let parts = strings.into_iter().enumerate().map(|(index, string)| match lengths.get(index) {
        // SAFETY: a string without a length ends in NUL.
        None | Some(0) => unsafe { CStr::from_ptr(string as *const _) }.to_bytes().to_vec(),
        Some(length) => Word::from(string).items(*length),
    });
    let source = parts.flatten().take_while(|byte| *byte != 0).collect();
    Some(create(context, status, Program { source: Some(source), ..Program::default() }))
}

fn from_binary(function: &Function, args: &[Word]) -> Option<Word> {
    let &[context, _, _, lengths, binaries, statuses, status] = args else { unreachable!() };
    let bytes = Word::from(*binaries.items::<usize>(1).first()?).items::<u8>(*lengths.items(1).first()?);
    let Some([kind, code @ ..]) = bytes.strip_prefix(MAGIC) else {
        statuses.set(0, CL_INVALID_BINARY);
        return Some(function.fail(args, CL_INVALID_BINARY));
    };
    statuses.set(0, CL_SUCCESS);
    Some(create(context, status, Program { binary: Some((*kind, code.to_vec())), ..Program::default() }))
}

fn build(function: &Function, args: &[Word], mut program: Program) -> i32 {
    let (handle, only_compile) = (args[0], function.name == "clCompileProgram");
    program.options = args[3].text();
    if let Some(source) = &program.source {
        let header = |index| {
            let [header, name] = [args[5], args[6]].map(|list| Word::from(list.get::<usize>(index)));
            (name.text(), find(header).and_then(|header| header.source).unwrap_or_default())
        };
        let headers: Vec<_> = (0..if only_compile { args[4].size() } else { 0 }).map(header).collect();
        let compilation = Compilation::of_source(source, &program.options, &headers);
        program.compile(compilation, if only_compile { OBJECT } else { EXECUTABLE });
    } else if only_compile {
        return CL_INVALID_OPERATION;
    } else if let Some((OBJECT | LIBRARY, object)) = program.binary.clone() {
        program.compile(Compilation::of_objects(&[object], &program.options), EXECUTABLE);
    }
    let failure = if only_compile { CL_COMPILE_PROGRAM_FAILURE } else { CL_BUILD_PROGRAM_FAILURE };
    finish(handle, program, args, failure)
}

fn link(function: &Function, args: &[Word]) -> Option<Word> {
    let &[context, _, _, options, count, inputs, _, _, status] = args else { unreachable!() };
    let inputs = inputs.items::<usize>(count.size()).into_iter().map(|input| find(input.into()));
    let inputs = inputs.collect::<Option<Vec<_>>>().filter(|inputs| !inputs.is_empty())?;
    let object = |input: Program| input.binary.filter(|(kind, _)| *kind != EXECUTABLE).map(|(_, code)| code);
    let Some(objects) = inputs.into_iter().map(object).collect::<Option<Vec<_>>>() else {
        return Some(function.fail(args, CL_INVALID_OPERATION));
    };
    let mut program = Program { options: options.text(), ..Program::default() };
    let kind = if program.options.contains("-create-library") { LIBRARY } else { EXECUTABLE };
    program.compile(Compilation::of_objects(&objects, &program.options), kind);
    let handle = create(context, status, Program::default());
    if !handle.is_null() {
        status.set(0, finish(handle, program, &args[..8], CL_LINK_PROGRAM_FAILURE));
    }
    Some(handle)
}

impl Program {
    fn compile(&mut self, compilation: Compilation, kind: u8) {
        let (code, log) = compilation.run(kind == EXECUTABLE);
        (self.binary, self.log) = (code.map(|code| (kind, code)), log);
    }
}

/// Builds the stand-ins, keeps the outcome, and fires the callback that ends `args`.
fn finish(handle: Word, mut program: Program, args: &[Word], failure: i32) -> i32 {
    let spirv = program.binary.as_ref().filter(|(kind, _)| *kind == EXECUTABLE);
    program.module = spirv.map(|(_, spirv)| Arc::new(Module::read(spirv)));
    let options = CString::new(format!("-w -I{}", write_stand_ins(program.module.as_deref()))).unwrap();
    let given = [handle, args[1], args[2], Word::pointing_to(options.as_ptr())];
    // Without a module the program beneath is only compiled, so that it gives no kernels.
    let step = if program.module.is_some() { "clBuildProgram" } else { "clCompileProgram" };
    let refusal = beneath::call(step, &given).into();
    if refusal != CL_SUCCESS {
        return refusal;
    }
    let succeeded = program.binary.is_some();
    program.status = Some(if succeeded { CL_BUILD_SUCCESS } else { CL_BUILD_ERROR });
    PROGRAMS.lock().unwrap().insert(handle.0, program);
    if let [.., notify, data] = *args
        && !notify.is_null()
    {
        notify.function::<extern "C" fn(usize, usize)>()(handle.size(), data.size());
    }
    if succeeded { CL_SUCCESS } else { failure }
}

/// Gives the folder of the header, which is named after its text so that the real driver's cache hits.
fn write_stand_ins(module: Option<&Module>) -> String {
    let mut text = String::new();
    for kernel in module.iter().flat_map(|module| &module.kernels) {
        if let Some([x, y, z]) = kernel.required_size {
            text += &format!("__attribute__((reqd_work_group_size({x}, {y}, {z}))) ");
        }
        let parameters: Vec<_> = kernel.arguments.iter().map(parameter).collect();
        // PoCL makes macros of the built-in functions' names.
        text += &format!("\n#undef {0}\nkernel void {0}({1}) {{}}\n", kernel.name, parameters.join(", "));
    }
    let folder = format!("clspv-stand-ins/{:x}", BuildHasherDefault::<DefaultHasher>::new().hash_one(&text));
    let draft = format!("{folder}/{}-{:?}", process::id(), thread::current().id());
    fs::create_dir_all(&folder).unwrap();
    fs::write(&draft, text).unwrap();
    fs::rename(draft, format!("{folder}/stand_ins.h")).unwrap();
    folder
}

fn parameter(argument: &Argument) -> String {
    let type_name = match argument.place {
        Place::Buffer { .. } => "global char *".into(),
        Place::Local { .. } => "local char *".into(),
        Place::Sampler(_) => "sampler_t".into(),
        Place::Image { written: true, .. } | Place::Texels { written: true, .. } => {
            format!("write_only {}", argument.info.type_name)
        }
        Place::Image { .. } | Place::Texels { .. } => argument.info.type_name.clone(),
        Place::PushedValue { size, .. } | Place::ValueInBuffer { size, .. } => {
            format!("struct {{ char bytes[{size}]; }}")
        }
    };
    format!("{type_name} argument_{}", argument.ordinal)
}

fn info(args: &[Word], program: Program) -> Option<Word> {
    let binary = program.binary.map(|(kind, code)| [MAGIC, &[kind], &code].concat()).unwrap_or_default();
    Some(match args[1].into() {
        CL_PROGRAM_SOURCE => answer(args, &[&program.source.unwrap_or_default()[..], &[0]].concat()),
        CL_PROGRAM_BINARY_SIZES => answer(args, &[binary.len()]),
        CL_PROGRAM_BINARIES => {
            let place = args[3].items::<usize>(1).first().copied().unwrap_or(0);
            binary.iter().enumerate().for_each(|(index, byte)| Word::from(place).set(index, *byte));
            answer(args, &[place])
        }
        _ => return None,
    })
}

fn build_info(function: &'static Function, args: &[Word], program: Program) -> Option<Word> {
    let mut check = [args[0], args[1], CL_PROGRAM_BUILD_STATUS.into(), Word::NULL, Word::NULL, Word::NULL];
    <Adreno>::serve(function, &mut check).is_null().then_some(())?;
    Some(match args[2].into() {
        CL_PROGRAM_BUILD_STATUS => answer(args, &[program.status.unwrap_or(CL_BUILD_NONE)]),
        CL_PROGRAM_BUILD_OPTIONS => answer_text(args, &program.options),
        CL_PROGRAM_BUILD_LOG => answer_text(args, &program.log),
        CL_PROGRAM_BINARY_TYPE => answer(args, &[program.binary.map_or(0, |(kind, _)| u32::from(kind))]),
        _ => return None,
    })
}
