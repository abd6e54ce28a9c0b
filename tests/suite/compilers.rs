//! Source that one compiler accepts and another rejects.

use std::fs;
use std::os::unix::fs::symlink;

use test_support::{Deployment, POCL, Sandbox, driver, root};

use crate::builds::{case, each, expected, run, with_clspv};
use crate::conditionals::{results, uncached, write};

fn picky(sandbox: Sandbox) -> Sandbox {
    sandbox
        .driver(driver("picky"))
        .env("ADRENO_HIDE_EXTENSIONS", "cl_khr_3d_image_writes cl_khr_fp64")
        .env("ADRENO_ADD_EXTENSIONS", "cl_khr_subgroups")
}

fn sample(sandbox: &Sandbox, name: &str) -> String {
    let case = case(&format!("compilers/{name}"));
    let source = fs::read_to_string(&case).unwrap();
    let options = source.lines().next().unwrap().split_once("options: ").map_or("", |(_, options)| options);
    if !sandbox.path("inc").exists() {
        symlink(root().join("tests/kernels/compilers/inc"), sandbox.path("inc")).unwrap();
    }
    results(sandbox, &case, options)
}

/// Each fails without repair, and gives its numbers with it.
fn are_mended(sandbox: impl Fn() -> Sandbox, names: &[&str]) {
    for name in names {
        assert!(sample(&sandbox().env("CLSHIM_REPAIR", "off"), name).starts_with("error -"), "{name}");
        assert_eq!(sample(&sandbox(), name), expected(&case(&format!("compilers/{name}"))), "{name}");
    }
}

const ON_PICKY: &[&str] =
    &["plain_inline", "macro_breaks_header", "missing_macro", "needs_std", "unused_pragma"];

#[test]
fn what_clspv_rejects_is_mended() {
    are_mended(|| with_clspv(uncached()), &["fp16_pragma", "fp16_pragma_skipped", "arm_dot"]);
}

#[test]
fn what_pocl_rejects_is_mended() {
    are_mended(|| uncached().driver(POCL), &["quoted_include", "name_clash", "arm_dot"]);
}

#[test]
fn what_other_compilers_reject_is_mended() {
    are_mended(|| picky(uncached()), ON_PICKY);
    are_mended(|| picky(uncached()).env("CLSHIM_REPAIR", "all"), &["std20_refused"]);
}

#[test]
fn a_log_that_names_nothing_is_no_obstacle() {
    for name in ON_PICKY.iter().chain(&["quoted_include", "name_clash"]) {
        let numbers = sample(&picky(uncached()).env("PICKY_MUTE", "1"), name);
        assert_eq!(numbers, expected(&case(&format!("compilers/{name}"))), "{name}");
    }
}

fn giving(before: &str, value: &str) -> String {
    format!(
        "{before}\nkernel void run(global const uint *in, global uint *out) {{ out[get_global_id(0)] = {value}; }}\n"
    )
}

#[test]
fn all_the_faults_may_come_in_one_build() {
    let sandbox = picky(uncached());
    write(&sandbox, "my headers/ctz.h", "inline uint ctz(constant uint *p) { return p[0] * 0 + depth; }");
    let before = "#pragma OPENCL EXTENSION cl_khr_3d_image_writes : enable\n#include <ctz.h>\n\
        constant uint table[1] = {1};\ntypedef __UINT32_TYPE__ word;";
    let value = "(word)(M_PI_F * 100) + ctz(in) + ctz(table) + arm_dot((uchar4)(2), (uchar4)(3)) + __LINE__";
    let kernel = write(&sandbox, "k.cl", &giving(before, value));
    let options = "-cl-std=CL2.0 -D depth=500 -I \"my headers\"";
    assert_eq!(results(&sandbox, &kernel, options), each(314 + 1000 + 24 + 5));
}

#[test]
fn arms_dot_products_are_exact_at_the_ends_of_their_ranges() {
    let calls: [(&str, i64); 8] = [
        ("arm_dot((char4)(-128 + z), (char4)(-128, -128, 127, -1))", 2 * 16384 - 128 * 127 + 128),
        ("arm_dot((uchar4)(255 + z), (uchar4)(255))", 4 * 255 * 255),
        ("arm_dot_acc((uchar4)(255 + z), (uchar4)(1), UINT_MAX)", 1019),
        ("arm_dot_acc((short2)(-32768 + z), (short2)(-32768), -1)", i32::MAX.into()),
        ("arm_dot_acc((ushort2)(65535 + z), (ushort2)(65535), 0u)", 2 * 65535 * 65535),
        ("arm_dot_acc_sat((char4)(-128 + z), (char4)(127), INT_MIN + 5)", i32::MIN.into()),
        ("arm_dot_acc_sat((char4)(127 + z), (char4)(127), INT_MAX - 5)", i32::MAX.into()),
        ("arm_dot_acc_sat((uchar4)(255 + z), (uchar4)(2), UINT_MAX - 5)", u32::MAX.into()),
    ];
    let value: String = (0..)
        .zip(calls)
        .map(|(at, (call, _))| format!("get_global_id(0) % 8 == {at} ? (uint){call} : "))
        .collect();
    let before = "#pragma OPENCL EXTENSION cl_arm_integer_dot_product_int8 : enable\n#define z (int)out[get_global_id(0)]";
    let numbers: Vec<_> = (0..64).map(|at| (calls[at % 8].1 as u32).to_string()).collect();
    for sandbox in [with_clspv(uncached()), uncached().driver(POCL)] {
        let kernel = write(&sandbox, "k.cl", &giving(before, &(value.clone() + "0")));
        assert_eq!(results(&sandbox, &kernel, ""), numbers.join(" ") + "\n");
    }
}

#[test]
fn builds_that_are_meant_to_fail_or_would_mean_something_else_still_fail() {
    let pragma = |extension| format!("#pragma OPENCL EXTENSION {extension} : enable\n");
    for (source, options) in [
        (pragma("cl_khr_3d_image_writes") + "kernel void run(global int *p) {}", ""),
        ("kernel void run() { int i = 0; }".into(), "-cl-std=CL2.0"),
        (giving(&pragma("made_up_extension"), "1"), "-Werror"),
        (giving("", "1"), "-cl-std=x.1"),
        (giving(&pragma("cl_khr_fp64"), "in[0] * 0.1"), ""),
        (giving("", "*(const uint *)in"), "-cl-std=CL2.0"),
        (giving("uint popcount(uint x) { return 100; }", "popcount((uchar)in[0])"), ""),
    ] {
        let sandbox = picky(uncached());
        let bare = picky(Sandbox::new(Deployment::Bare));
        let [through, direct] =
            [sandbox, bare].map(|sandbox| results(&sandbox, &write(&sandbox, "k.cl", &source), options));
        assert!(direct.starts_with("error -"), "{source}");
        assert_eq!(through.lines().next(), direct.lines().next(), "{source}");
    }
}

#[test]
fn the_application_reads_back_its_own_options() {
    let sandbox = picky(uncached()).env("TEST_PRINT_OPTIONS", "1");
    let kernel = write(&sandbox, "k.cl", &giving("", "depth"));
    assert_eq!(run(&sandbox, &kernel, "-D depth=3").succeeds().stdout, each(3) + "-D depth=3\n");
}
