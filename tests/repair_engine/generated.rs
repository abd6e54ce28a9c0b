//! Seeded properties, on programs that are right but for their qualifiers and on kernels cut up at random.

use std::fs;
use std::process::Command;

use clshim::repair::repair;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed};
use test_support::Outcome;

use crate::{TABLE, clspv, kernel, line_count, on_clspv};

/// Memory of each space, long enough for any offset that is made here.
const MEMORY: [&str; 4] = ["in", "table", "tile", "mine"];

/// Ways to write a pointer's type, whatever it points to.
const TYPES: &[&str] = &[
    "__constant uint *",
    "constant uint *",
    "__global const uint *",
    "__local uint *",
    "const uint *",
    "uint __constant *",
    "SPACE WORD *",
    "POINTER(constant) ",
    "words ",
    "word *",
];

const PRELUDE: &str = "#define SPACE __constant\n#define WORD uint\n#define POINTER(space) __##space WORD *\n\
    #define AT(p, k) \\\n  (((SPACE WORD *)(p))[k])\n\
    typedef __constant uint *words;\ntypedef __global const uint word;\n";

/// `@` is a type, `$` a new name, and `?` an earlier pointer or memory of one space.
const STEPS: &[&str] = &[
    "@$ = ?;",
    "@$;\n  $ = &?[0];",
    "@$ = (@)? + 0;",
    "@$ = table; s += *$; $ = ?;",
    "@$ = s & 1u ? ? : ?;",
    "@$ = same(?);",
    "@$; set(&$, ?);",
    "@a$[2] = {?, ?}; @$ = a$[1];",
    "view v$ = {1u, ?}; s += peek(v$); @$ = v$.data;",
    "SPACE uint *t$ = table, *$ = ?; s += *t$;",
    "@$ = ?; s += AT($,\n 1) + sum(?, table) + __LINE__;",
    "@$ = ?; { @$ = in; s += sum($, $ + 2); }",
];

const HELPERS: &str = "typedef struct { uint at; @data; } view;\n\
    #define FIRST static uint first(@p)\nFIRST;\n\
    static @same(@p) { return p; }\n\
    static void set(@*to, @from) { *to = from; }\n\
    static uint peek(view v) { return first(v.data + v.at); }\n\
    static uint sum(@a, @b) {\n  // Both.\n  return first(a) * 3u + AT(b, 1);\n}\n\
    FIRST { @q = p; return *q; }";

fn program(steps: &[(&str, usize)], picks: &[Index]) -> String {
    let mut picks = picks.iter().cycle();
    let mut pointers = MEMORY.map(|memory| vec![memory.to_owned()]);
    let mut body = "uint s = 0, mine[4] = {5u, 6u, 7u, 8u};\n__local uint tile[4];\n\
        for (uint k = 0; k < 4u; k++) tile[k] = in[k + 9u];\n"
        .to_owned();
    for (number, &(step, space)) in steps.iter().enumerate() {
        let step = step.replace("1u ? ", "1u \0 ").replace('$', &format!("p{number}"));
        body += &fill(&step, '?', || picks.next().unwrap().get(&pointers[space]).clone()).replace('\0', "?");
        body += &format!(" s = s * 31u + p{number}[1];\n");
        pointers[space].push(format!("p{number}"));
    }
    let source = kernel(&format!("{PRELUDE}{HELPERS}"), &(body + "*out = s;"));
    fill(&source, '@', || picks.next().unwrap().get(TYPES).to_string())
}

fn fill(text: &str, hole: char, mut filling: impl FnMut() -> String) -> String {
    text.chars().map(|letter| if letter == hole { filling() } else { letter.into() }).collect()
}

fn programs() -> impl Strategy<Value = String> {
    let steps = vec((select(STEPS), 0..MEMORY.len()), 1..12);
    (steps, vec(any::<Index>(), 97)).prop_map(|(steps, picks)| program(&steps, &picks))
}

/// What the kernel computes as plain C, with address spaces erased.
fn result_as_c(source: &[u8]) -> String {
    let folder = tempfile::tempdir().unwrap();
    let main = b"int main(void) { uint in[16], out; for (uint k = 0; k < 16; k++) in[k] = k * 2654435761u;
        run(in, &out); __builtin_printf(\"%u\", out); }";
    fs::write(folder.path().join("kernel.c"), [source, main].concat()).unwrap();
    let erased = ["kernel", "const", "global", "constant", "local", "private"];
    let mut compiler = Command::new("cc");
    compiler.args(["-w", "-Duint=unsigned", "kernel.c"]).current_dir(&folder);
    compiler.args(erased.iter().flat_map(|word| [format!("-D{word}="), format!("-D__{word}=")]));
    Outcome::of(&mut compiler).succeeds();
    Outcome::of(&mut Command::new(folder.path().join("a.out"))).passes()
}

fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..Config::default() }
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn wrong_qualifiers_are_repaired_once_and_for_all(source in programs()) {
        let text = repair(source.as_bytes(), &on_clspv())?.map_or(source.clone().into(), |repair| repair.source);
        prop_assert_eq!(repair(&text, &on_clspv()), Ok(None));
        prop_assert_eq!(line_count(&text), line_count(source.as_bytes()));
        let text = String::from_utf8(text).unwrap();
        prop_assert!(text.starts_with(TABLE));
        prop_assert!(text.contains("\n__kernel void run(__global const uint *in, __global uint *out) "));
    }

    #[test]
    fn damaged_programs_keep_their_lines_and_are_repaired_at_most_once(
        source in programs(),
        moves in vec((any::<Index>(), any::<Index>(), 0..12usize), 1..4),
    ) {
        let mut source = source.into_bytes();
        for (from, to, length) in moves {
            let start = from.index(source.len() - length);
            let moved: Vec<u8> = source.drain(start..start + length).collect();
            let at = to.index(source.len());
            source.splice(at..at, moved);
        }
        if let Ok(Some(repaired)) = repair(&source, &on_clspv()) {
            prop_assert_eq!(line_count(&repaired.source), line_count(&source));
            prop_assert!(!matches!(repair(&repaired.source, &on_clspv()), Ok(Some(_))));
        }
    }
}

proptest! {
    #![proptest_config(Config { max_shrink_iters: 16, ..seeded(16) })]

    #[test]
    fn repairs_compile_and_compute_what_the_original_meant(source in programs()) {
        let text = repair(source.as_bytes(), &on_clspv())?.unwrap().source;
        prop_assert_eq!(result_as_c(&text), result_as_c(source.as_bytes()));
        // Clspv's back end fails on some valid choices between pointers, so only its front end judges.
        let outcome = clspv(&text);
        prop_assert!(outcome.status.code() != Some(2) && !outcome.stderr.contains("source:"), "{}", outcome);
    }
}
