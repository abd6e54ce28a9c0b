//! Real Clspv in front of the Adreno-like driver, as ANGLE has it in front of Vulkan.
//!
//! Clspv gets each source with the application's options unfiltered, and this process exits where Clspv does. What
//! Clspv accepts, and `spirv-val` after it, is then built by the real driver so that it can run.

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::process::{self, Command, Stdio};
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use test_drivers::adreno::Adreno;
use test_drivers::answer::{answer, answer_text};
use test_drivers::constants::*;
use test_drivers::switches::switch;
use test_drivers::{Driver, Function, Word, export_adreno};

const CL_PROGRAM_SOURCE: u32 = 0x1164;
const CL_PROGRAM_BUILD_STATUS: u32 = 0x1181;
const CL_PROGRAM_BUILD_OPTIONS: u32 = 0x1182;
const CL_PROGRAM_BUILD_LOG: u32 = 0x1183;
const CL_BUILD_ERROR: i32 = -2;
const CL_BUILD_PROGRAM_FAILURE: i32 = -11;
const CL_COMPILE_PROGRAM_FAILURE: i32 = -15;

const CLSPV: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../scripts/clspv-check");

#[derive(Clone)]
struct Build {
    options: String,
    log: String,
    accepted: bool,
}

static BUILDS: Mutex<BTreeMap<u64, Build>> = Mutex::new(BTreeMap::new());

struct Angle;

impl Driver for Angle {
    fn call(function: &'static Function, args: &mut [Word]) -> Word {
        match function.name {
            "clGetPlatformInfo" if args[1] == CL_PLATFORM_NAME.into() => {
                answer_text(args, &switch("ADRENO_PLATFORM_NAME").unwrap_or("ANGLE Vulkan".into()))
            }
            // The real driver refuses a list of devices that disagrees with its count.
            "clBuildProgram" | "clCompileProgram" if args[1].is_null() == args[2].is_null() => {
                build(function, args)
            }
            "clGetProgramBuildInfo" => {
                let build = BUILDS.lock().unwrap().get(&args[0].0).cloned();
                match (build, args[2].into()) {
                    (Some(build), CL_PROGRAM_BUILD_OPTIONS) => answer_text(args, &build.options),
                    (Some(build), CL_PROGRAM_BUILD_LOG) => answer_text(args, &build.log),
                    (Some(Build { accepted: false, .. }), CL_PROGRAM_BUILD_STATUS) => {
                        answer(args, &[CL_BUILD_ERROR])
                    }
                    _ => <Adreno>::call(function, args),
                }
            }
            name if name == "clLinkProgram" || name.starts_with("clCreateProgram") => {
                if name == "clLinkProgram" {
                    clspv(b"kernel void k(void) {}\n", &args[3].text().replace("-create-library", ""), false);
                }
                let program = <Adreno>::call(function, args);
                BUILDS.lock().unwrap().remove(&program.0);
                program
            }
            _ => <Adreno>::call(function, args),
        }
    }
}

fn source(program: Word) -> Vec<u8> {
    let query = Function::named("clGetProgramInfo").unwrap();
    let mut size = 0usize;
    let mut args =
        [program, CL_PROGRAM_SOURCE.into(), Word::NULL, Word::NULL, Word::pointing_to(&raw mut size)];
    <Adreno>::call(query, &mut args);
    let mut text = vec![0; size];
    (args[2], args[3]) = (size.into(), Word::pointing_to(text.as_mut_ptr()));
    <Adreno>::call(query, &mut args);
    text.pop();
    text
}

fn build(function: &'static Function, args: &mut [Word]) -> Word {
    static COMPILATIONS: AtomicUsize = AtomicUsize::new(0);
    let (program, options, only_compile) = (args[0], args[3].text(), function.name == "clCompileProgram");
    let text = source(program);
    if !text.is_empty() {
        let folder = format!("clspv/{}", COMPILATIONS.fetch_add(1, Ordering::Relaxed));
        fs::create_dir_all(&folder).unwrap();
        fs::write(format!("{folder}/source"), &text).unwrap();
        fs::write(format!("{folder}/options"), &options).unwrap();
        for index in 0..if only_compile { args[4].size() } else { 0 } {
            let [header, name] = [args[5], args[6]].map(|list| Word::from(list.get::<usize>(index)));
            fs::write(format!("{folder}/{}", name.text()), source(header)).unwrap();
        }
        let (accepted, log) = clspv(&text, &format!("-I{folder} {options}"), only_compile);
        BUILDS.lock().unwrap().insert(program.0, Build { options: options.clone(), log, accepted });
        if !accepted {
            if let [.., notify, data] = *args
                && !notify.is_null()
            {
                notify.function::<extern "C" fn(usize, usize)>()(program.size(), data.size());
            }
            return if only_compile { CL_COMPILE_PROGRAM_FAILURE } else { CL_BUILD_PROGRAM_FAILURE }.into();
        }
    }
    let for_real_driver = format!("-w {}\0", options.replace("-inline-entry-points", "").replace("-O3", ""));
    args[3] = Word::pointing_to(for_real_driver.as_ptr());
    <Adreno>::call(function, args)
}

/// Whether the source is accepted, and the log.
fn clspv(source: &[u8], options: &str, only_compile: bool) -> (bool, String) {
    let mut command = Command::new(CLSPV);
    command.args(["-", if only_compile { "--output-format=bc" } else { "--val" }, &format!(" {options}")]);
    command
        .env_remove("LD_PRELOAD")
        .env("XDG_CACHE_HOME", switch("ANGLE_TOOLS").expect("ANGLE_TOOLS is not set"));
    let mut child = command.stdin(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(source).unwrap();
    let output = child.wait_with_output().unwrap();
    let log = String::from_utf8_lossy(&output.stderr).into_owned();
    if log.contains("clspv-check: CRASH") || output.status.code() == Some(2) {
        eprint!("{log}");
        process::exit(1);
    }
    (output.status.success(), log)
}

export_adreno!(Angle: 1.0 1.1 1.2 2.0 2.1 2.2 3.0 3.1 deprecated);
