//! One run of Clspv. What it got and what it made stay in the folder `clspv/NUMBER`.

use std::fs;
use std::path::PathBuf;
use std::process::{self, Command};
use std::sync::atomic::{AtomicUsize, Ordering};

use test_drivers::switches::switch;

const CLSPV: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../scripts/clspv-check");

pub struct Compilation {
    folder: PathBuf,
    inputs: Vec<PathBuf>,
    options: String,
}

impl Compilation {
    /// The compilation of a source, with headers given by name and text.
    pub fn of_source(source: &[u8], options: &str, headers: &[(String, Vec<u8>)]) -> Compilation {
        static COUNT: AtomicUsize = AtomicUsize::new(0);
        let mut compilation = Compilation::new("clspv", &COUNT, options);
        compilation.options = format!("-I{} {options}", compilation.own("").display());
        compilation.inputs.push(compilation.write("source", source));
        for (name, text) in headers {
            compilation.write(name, text);
        }
        compilation
    }

    /// The linking of compiled objects. Its folder is `clspv-links/NUMBER`.
    pub fn of_objects(objects: &[Vec<u8>], options: &str) -> Compilation {
        static COUNT: AtomicUsize = AtomicUsize::new(0);
        let mut compilation = Compilation::new("clspv-links", &COUNT, options);
        compilation.options = format!("-x ir {}", options.replace("-create-library", ""));
        for (index, object) in objects.iter().enumerate() {
            compilation.inputs.push(compilation.write(&format!("{index}.bc"), object));
        }
        compilation
    }

    fn new(parent: &str, count: &AtomicUsize, options: &str) -> Compilation {
        let folder = format!("{parent}/{}", count.fetch_add(1, Ordering::Relaxed)).into();
        let compilation = Compilation { folder, inputs: Vec::new(), options: String::new() };
        compilation.write("options", options.as_bytes());
        compilation
    }

    /// Keeps a file for tests to read, and gives the path of this process's own copy, which is what Clspv reads:
    /// several processes may share the working folder.
    fn write(&self, name: &str, bytes: &[u8]) -> PathBuf {
        let own = self.own(name);
        for path in [&self.folder.join(name), &own] {
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, bytes).unwrap();
        }
        own
    }

    fn own(&self, name: &str) -> PathBuf {
        self.folder.join(process::id().to_string()).join(name)
    }

    /// Gives valid SPIR-V or else LLVM's bitcode, unless the input is rejected; and the log.
    pub fn run(self, to_spirv: bool) -> (Option<Vec<u8>>, String) {
        let output = self.own("output");
        let mut command = Command::new(CLSPV);
        command.arg(&self.inputs[0]).arg("-o").arg(&output);
        for input in &self.inputs[1..] {
            command.arg("--and").arg(input);
        }
        command.args(switch("ANGLE_UPSTREAM").map(|_| "--upstream"));
        // The space keeps the script from taking the application's options for its own.
        command.args([if to_spirv { "--val" } else { "--output-format=bc" }, &format!(" {}", self.options)]);
        let tools = switch("ANGLE_TOOLS").expect("ANGLE_TOOLS is not set");
        let outcome = command.env_remove("LD_PRELOAD").env("XDG_CACHE_HOME", tools).output().unwrap();
        let log = String::from_utf8_lossy(&outcome.stderr).into_owned();
        if log.contains("clspv-check: CRASH") || outcome.status.code() == Some(2) {
            eprint!("{log}");
            if log.contains("clspv-check: CRASH SIG") {
                process::abort();
            }
            process::exit(1);
        }
        (outcome.status.success().then(|| fs::read(output).unwrap()), log)
    }
}
