//! A repair never changes a result, whatever the driver's preprocessor makes of the source.

use std::path::Path;
use std::{env, fs};

use proptest::prelude::*;
use proptest::test_runner::{RngAlgorithm, TestRng};
use test_support::{Deployment, POCL, RUSTICL, Sandbox, driver, root};

use crate::builds::{case, each, run, with_clspv};

pub fn uncached() -> Sandbox {
    Sandbox::new(Deployment::Linked).env("CLSHIM_CACHE", "off")
}

fn drivers() -> [Sandbox; 4] {
    let upstream = with_clspv(uncached()).env("ANGLE_UPSTREAM", "1");
    [uncached().driver(POCL), uncached().driver(RUSTICL), with_clspv(uncached()), upstream]
}

pub fn results(sandbox: &Sandbox, case: &Path, options: &str) -> String {
    run(sandbox, case, options).succeeds().stdout
}

#[test]
fn each_conditional_case_gives_what_its_valid_version_gives() {
    let options = format!("-I {}", root().join("tests/kernels/conditional/inc").display());
    for sandbox in drivers() {
        for name in ["header_default", "include_in_body", "language_version", "split_variable"] {
            let broken = case(&format!("conditional/{name}"));
            let expected = results(&sandbox, &broken.with_extension("fixed.cl"), &options);
            assert!(!expected.starts_with("error"), "{name}: {expected}");
            assert_eq!(results(&sandbox, &broken, &options), expected, "{name}");
        }
    }
}

pub fn write(sandbox: &Sandbox, name: &str, text: &str) -> std::path::PathBuf {
    let path = sandbox.path(name);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(&path, text).unwrap();
    path
}

/// A kernel that needs a copy of a helper, and gives twice what that returns.
fn with_helper(before: &str, body: &str) -> String {
    format!(
        "{before}\nconstant uint table[1] = {{0}};\nuint get(constant uint *p) {{\n{body}\n}}\n\
        kernel void run(global const uint *in, global uint *out) {{ out[get_global_id(0)] = get(table) + get(in); }}\n"
    )
}

#[test]
fn a_file_that_compilers_would_find_in_different_places_is_left_to_the_driver() {
    for sandbox in [uncached().driver(POCL), uncached().driver(RUSTICL)] {
        write(&sandbox, "value.h", "#define VALUE 1");
        write(&sandbox, "inc/value.h", "#define VALUE 2");
        let broken =
            with_helper("#include \"value.h\"", "#if VALUE == 1\nreturn 10;\n#else\nreturn 20;\n#endif");
        let valid = write(&sandbox, "valid.cl", &broken.replace("get(in)", "get(table)"));
        let expected = results(&sandbox, &valid, "-I inc");
        assert!([each(20), each(40)].contains(&expected), "{expected}");
        assert_eq!(results(&sandbox, &write(&sandbox, "broken.cl", &broken), "-I inc"), expected);
    }
}

#[test]
fn macros_that_the_driver_is_given_behind_our_back_count_too() {
    let sandbox = uncached().driver(POCL).env("POCL_EXTRA_BUILD_FLAGS", "-DSCALE(x)=x*3 -Dget_global=get");
    let body = "#if SCALE(2) == 6\nreturn 7;\n#else\nreturn 8;\n#endif";
    assert_eq!(results(&sandbox, &write(&sandbox, "k.cl", &with_helper("", body)), ""), each(14));
}

#[test]
fn no_guard_shows_in_a_log() {
    let sandbox = uncached().driver(POCL).env("CLSHIM_LOG", "info");
    let body = "#ifdef min\n#error This kernel needs another compiler\n#endif\nreturn 1;";
    let outcome = run(&sandbox, &write(&sandbox, "k.cl", &with_helper("", body)), "").succeeds();
    assert!(outcome.stdout.contains(":5:2: This kernel needs another compiler"), "{outcome}");
    assert!(!outcome.stdout.contains("clshim") && !outcome.stderr.contains("clshim_"), "{outcome}");
}

#[test]
fn a_large_valid_source_is_not_analysed_and_a_suspect_one_is_declined_without_the_memory() {
    let sandbox = uncached().driver(driver("mock")).under(&["prlimit", "--as=256000000"]);
    sandbox.run("large_source", &["global"]).passes();
    for compiler in ["auto", "clspv"] {
        let sandbox = uncached().driver(driver("mock")).env("CLSHIM_COMPILER", compiler);
        let outcome = sandbox.under(&["prlimit", "--as=256000000"]).run("large_source", &["constant"]);
        outcome.logs_once("not enough memory");
    }
}

/// Compilers disagree on most of these, and no query of the device tells which way.
const CONDITIONS: &[&str] = &[
    "__OPENCL_C_VERSION__ >= 200",
    "__OPENCL_C_VERSION__ == CL_VERSION_1_2",
    "__OPENCL_VERSION__ > 120",
    "defined cl_khr_int64",
    "defined(cl_khr_fp64)",
    "defined cl_khr_fp16",
    "defined min",
    "defined(as_uint)",
    "defined VULKAN",
    "defined(__SPIR__)",
    "defined __x86_64__",
    "defined __IMAGE_SUPPORT__",
    "defined M_PI",
    "__clang_major__ > 15",
    "__has_builtin(__builtin_expect)",
    "CHAR_BIT == 8",
    "INT_MAX > 40000",
    "TWICE(FLT_DIG) == 12",
    "OPTION > 2",
    "A > B",
    "B % 2",
    "defined FLAG",
];

/// Writes a program with `@` for each pointer's qualifier and `$` for a table in `__constant` memory.
struct Generator {
    random: TestRng,
    headers: Vec<String>,
}

impl Generator {
    fn below(&mut self, bound: usize) -> usize {
        self.random.next_u32() as usize % bound
    }

    fn pick<'a>(&mut self, choices: &[&'a str]) -> &'a str {
        choices[self.below(choices.len())]
    }

    fn condition(&mut self) -> String {
        let [a, b] = [(); 2].map(|()| self.pick(CONDITIONS));
        self.pick(&["@", "@", "!(@)", "@ && $", "@ || !($)"]).replace('@', a).replace('$', b)
    }

    /// A few lines from `line`, some of them under conditions or in headers.
    fn lines(&mut self, depth: usize, line: fn(&mut Self) -> String) -> String {
        let one = |this: &mut Self| match this.below(if depth == 0 { 1 } else { 6 }) {
            0..=2 => line(this) + "\n",
            3 => {
                let text = this.lines(depth - 1, line);
                this.headers.push(text);
                format!("#include \"{}.h\"\n", this.headers.len() - 1)
            }
            _ => {
                let mut group = format!("#if {}\n{}", this.condition(), this.lines(depth - 1, line));
                for _ in 0..this.below(3) / 2 {
                    group += &format!("#elif {}\n{}", this.condition(), this.lines(depth - 1, line));
                }
                for _ in 0..this.below(2) {
                    group += &format!("#else\n{}", this.lines(depth - 1, line));
                }
                group + "#endif\n"
            }
        };
        (0..1 + self.below(3)).map(|_| one(self)).collect()
    }

    fn definition(&mut self) -> String {
        let text = self.pick(&[
            "#undef A\n#define A ?",
            "#undef B\n#define B (A + ?)",
            "#undef FLAG\n#define FLAG",
            "#undef FLAG",
            "#undef MIX\n#define MIX(s, p) ((s) * ?u + \\\n  ((@ uint *)(p))[1])",
            "#ifndef max\n#define max(a, b) ((a) + ?u)\n#endif",
        ]);
        text.replace('?', &(2 + self.below(7)).to_string())
    }

    fn statement(&mut self) -> String {
        let text = match self.below(12) {
            0 => return self.definition(),
            _ => self.pick(&[
                "s = s * 31u + p[?];",
                "s = s * 5u + A + B * p[?];",
                "s = MIX(s, p) + ?;",
                "s = s * 3u + __LINE__;",
                "s = s * 7u + __COUNTER__;",
                "s += __OPENCL_C_VERSION__ + max(p[?], 5u);",
                "{ @ uint *q = p + 1; s ^= q[?]; }",
                "#pragma unroll\nfor (int k = 0; k < 2; k++) s = s * 3u + p[k]; // Both.",
            ]),
        };
        text.replace('?', &self.below(4).to_string())
    }

    fn program(&mut self) -> String {
        let mut text =
            "#define A 1\n#define B 2\n#define TWICE(x) (2 * (x))\n#define MIX(s, p) ((s) + *(p))\n"
                .to_owned();
        text += &self.lines(2, Self::definition);
        for name in ["first", "second"] {
            let body = self.lines(2, Self::statement);
            let helper = format!("uint {name}(@ uint *p) {{\nuint s = 1;\n{body}return s;\n}}\n");
            if self.below(3) == 0 {
                let guard = self.pick(&["#pragma once\n?", "#ifndef GUARD_&\n#define GUARD_&\n?#endif"]);
                self.headers.push(guard.replace('&', name).replace('?', &helper));
                text += &format!("#include <{}.h>\n", self.headers.len() - 1).repeat(2);
            } else {
                text += &helper;
            }
        }
        let [before, after] = [(); 2].map(|()| self.lines(2, Self::statement));
        text + &format!(
            "kernel void run(global const uint *in, global uint *out) {{\nuint i = get_global_id(0), s = i;\n\
            @ uint *p = $;\n{before}p = in + i;\n{after}s += first($) * 3u + first(in + i);\n\
            #if {}\ns += second(in + i);\n#endif\nout[i] = s + second($);\n}}\n",
            self.condition()
        )
    }
}

/// Runs the program as a generator would write it, and as valid source that has no `__constant` memory at all.
fn broken_and_valid(sandbox: &Sandbox, seed: u8) -> [String; 2] {
    let random = TestRng::from_seed(RngAlgorithm::ChaCha, &[seed; 32]);
    let mut generator = Generator { random, headers: Vec::new() };
    let program = generator.program();
    let options = generator.pick(&["", "-DOPTION=3", "-cl-std=CL1.2", "-cl-std=CL3.0 -D FLAG"]);
    let input = |index: u32| (index + 1).wrapping_mul(2654435761);
    let table: Vec<_> = (900..908).map(input).map(|x| format!("{}u", x ^ (x >> 15))).collect();
    [("broken", "__constant", "table"), ("valid", "__global const", "(in + 900)")].map(
        |(name, space, memory)| {
            let fill = |text: &str| text.replace('@', space).replace('$', memory);
            for (number, header) in generator.headers.iter().enumerate() {
                write(sandbox, &format!("{name}{seed}/{number}.h"), &fill(header));
            }
            let source = format!("__constant uint table[8] = {{{}}};\n{}", table.join(", "), fill(&program));
            let path = write(sandbox, &format!("{name}{seed}/main.cl"), &source);
            results(sandbox, &path, &format!("-I {} {options}", path.parent().unwrap().display()))
        },
    )
}

/// `TEST_PROGRAMS` asks for more than the usual number, up to 255.
fn random_programs_are_right_or_not_built(sandbox: Sandbox) {
    let count: u8 = env::var("TEST_PROGRAMS").map_or(10, |count| count.parse().unwrap());
    let mut unbuilt = Vec::new();
    for seed in 0..count {
        let [broken, valid] = broken_and_valid(&sandbox, seed);
        assert!(!valid.starts_with("error"), "seed {seed}: {valid}");
        if broken.starts_with("error -11\n") {
            unbuilt.push(seed);
        } else {
            assert_eq!(broken, valid, "seed {seed}");
        }
    }
    println!("of {count} seeds, these were not built: {unbuilt:?}");
    assert!(unbuilt.len() * 10 <= count.into());
}

#[test]
fn random_programs_on_pocl() {
    random_programs_are_right_or_not_built(uncached().driver(POCL));
}

#[test]
fn random_programs_on_rusticl() {
    random_programs_are_right_or_not_built(uncached().driver(RUSTICL));
}

#[test]
fn random_programs_on_clspv() {
    random_programs_are_right_or_not_built(with_clspv(uncached()));
}
