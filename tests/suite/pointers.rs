//! Pointers that Clspv cannot compile as they are written, with the numbers that its SPIR-V gives.

use std::{env, fs};

use proptest::prelude::*;
use proptest::test_runner::{RngAlgorithm, TestRng};
use test_support::{Deployment, Sandbox};

use crate::builds::{cases, expected, on_clspv, on_pocl, run, with_clspv};

#[test]
fn every_case_gives_its_results() {
    for case in cases("pointers") {
        run(&on_clspv(), &case, "").prints(&expected(&case));
    }
}

#[test]
fn a_kernel_that_compares_its_buffers_is_told_which_are_the_same() {
    let sandbox = with_clspv(Sandbox::new(Deployment::Linked)).env("CLSHIM_LOG", "debug");
    let start = |case| sandbox.run("compared_buffers", &[case]).succeeds().stderr;
    assert!(start("unused").contains("clshim passes the address"));
    assert!(start("unused").contains("cache: deferred"));
    assert!(start("used").contains("cache: deferred"));
    let cached = start("used");
    assert!(cached.contains("cache: hit") && !cached.contains("repaired"), "{cached}");
    on_clspv().run("compared_buffers", &["binary"]).succeeds();
    on_pocl().run("compared_buffers", &["used"]).succeeds();
}

/// Elements of at most 16 bytes, and the numbers in each.
const TYPES: [(&str, &[&str]); 8] = [
    ("uint", &[""]),
    ("uchar", &[""]),
    ("ushort", &[""]),
    ("uint4", &[".x", ".w"]),
    ("ushort2", &[".y"]),
    ("struct { ushort d; uchar q[6]; }", &[".d", ".q[n]", ".q[0]"]),
    ("struct { uint a, b, c; }", &[".a", ".c"]),
    ("struct { uint2 v; ushort s[4]; }", &[".v.y", ".s[n]"]),
];

/// Two work items each own 128 bytes of both buffers. No pointer gets further than the eighth element of those.
struct Generator {
    random: TestRng,
    numbers: &'static [&'static str],
}

impl Generator {
    fn below(&mut self, bound: usize) -> usize {
        self.random.next_u32() as usize % bound
    }

    /// Each `$x` becomes a new random part.
    fn one_of(&mut self, templates: &[&str]) -> String {
        let mut parts = templates[self.below(templates.len())].split('$');
        let first = parts.next().unwrap().to_owned();
        parts.fold(first, |text, part| text + &self.part(&part[..1]) + &part[1..])
    }

    fn part(&mut self, kind: &str) -> String {
        match kind {
            "c" => format!("(seed >> {} & 1)", self.below(32)),
            "i" => self.one_of(&["0", "1", "(seed % 3)", "(sum & 1)"]),
            "m" => self.one_of(self.numbers),
            "b" => self.one_of(&["(in + 32 * item)", "(out + 32 * item)"]),
            "p" => self.one_of(&[
                "((global T *)$b + $i)",
                "(&((global T *)$b)[$i])",
                "((global T *)((global char *)$b + sizeof(T) * $i))",
            ]),
            "a" => self.one_of(&[
                "sum = sum * 31 + p[$i]$m;",
                "sum += (*p)$m; (*(p + $i))$m = sum;",
                "p[$i]$m += seed; sum ^= p[$i]$m++;",
                "sum += peek(p + $i, n);",
                "{ T whole = p[$i]; whole$m += seed; p[$i] = whole; }",
                "if ($c) sum += p[$i]$m; else sum += $p[$i]$m;",
                "sum += $c ? (p + 1)[$i]$m : (*($c ? p : $p))$m;",
                "sum += ((size_t)(p + $i) & 15) + (p == $p);",
            ]),
            _ => unreachable!(),
        }
    }

    fn block(&mut self) -> String {
        self.one_of(&[
            "global T *p = $c ? $p : $p; $a $a",
            "global T *p; if ($c) p = $p; else if ($c) p = $p; else p = $p; $a",
            "global T *p = $c ? $p : 0; for (uint k = 0; k < n; k++) if (p) { $a }",
            "global T *p = NULL; if ($c) p = $p; if (p != NULL) { $a } sum += !p;",
            "global T *p = $p; for (uint k = 0; k < n; k++) { $a p++; }",
            "for (global T *p = $p, *end = p + n; p < end; ++p) { $a sum += end - p; }",
            "global T *all[3] = { $p, $p }; all[2] = $p; for (uint k = 0; k < n; k++) { global T *p = all[(seed + k) % 3]; $a }",
            "global T *p = $p, *q = $p; for (uint k = 0; k < n; k++) { $a global T *kept = p; p = q; q = kept; }",
            "global T *p = pick($p, $p, seed >> 3); if (p) { $a }",
        ])
    }
}

fn random_kernel(seed: u16) -> String {
    let (element, numbers) = TYPES[usize::from(seed) % TYPES.len()];
    let random = TestRng::from_seed(RngAlgorithm::ChaCha, &seed.to_le_bytes().repeat(16));
    let mut generator = Generator { random, numbers };
    let blocks: String = (0..4).map(|_| format!("  {{ {} }}\n", generator.block())).collect();
    let number = generator.part("m");
    format!(
        "typedef {element} T;
uint peek(global const T *p, uint n) {{ return p[0]{number}; }}
global T *pick(global T *in, global T *out, uint n) {{
  switch (n % 5) {{ case 0: return 0; case 1: case 2: return in + 1; }}
  return out;
}}
kernel void run(global uint *in, global uint *out) {{
  uint item = get_global_id(0), seed = in[512 + item + {seed} % 256], n = seed % 3 + 1, sum = 0;
  if (item >= 2) return;
{blocks}  for (uint k = 0; k < 128; k++) sum = sum * 3 + ((global uchar *)in)[128 * item + k];
  ((global uchar *)out)[128 * item + 127] ^= sum ^ sum >> 8 ^ sum >> 16 ^ sum >> 24;
}}\n"
    )
}

/// `POINTER_SEEDS=100` runs more.
#[test]
fn random_kernels_give_the_numbers_of_the_original() {
    let seeds = env::var("POINTER_SEEDS").map_or(TYPES.len() as u16, |count| count.parse().unwrap());
    let (reference, subject) = (on_pocl().env("CLSHIM_REPAIR", "off"), on_clspv().env("CLSHIM_LOG", "info"));
    let path = reference.path("random.cl");
    let fails = |&seed: &u16| {
        fs::write(&path, random_kernel(seed)).unwrap();
        let (right, lowered) =
            (run(&reference, &path, "-cl-opt-disable").succeeds(), run(&subject, &path, ""));
        let is_right = right.stdout.split(' ').count() == 64 && lowered.stdout == right.stdout;
        let fails = !is_right || !lowered.stderr.contains("an offset and a tag");
        if fails {
            eprintln!("seed {seed}:\n{}{}{lowered}", random_kernel(seed), right.stdout);
        }
        fails
    };
    assert_eq!((0..seeds).filter(fails).collect::<Vec<_>>(), [0u16; 0]);
}
