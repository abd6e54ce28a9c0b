//! The exchange with a preprocessor whose macros the engine is not told. The system's C compiler stands in.

use std::process::Command;

use clshim::repair::{Declined, Header, Request};
use test_support::Outcome;

use crate::{FAULT, after_rejection, kernel, offers, on_clspv, repaired, with_options};

const CALLS: &str = "*out = f(in) + f(table);";

struct Exchange {
    /// Of the text that passed the preprocessor, with no white space.
    tokens: Option<String>,
    builds: usize,
}

fn exchange_under(request: &Request, source: &str, compiler_options: &str) -> Exchange {
    let (file, mut builds) = (tempfile::NamedTempFile::new().unwrap(), 0);
    let outcome = after_rejection().run(source.as_bytes(), request, |trial| {
        builds += 1;
        std::fs::write(&file, trial.source).unwrap();
        let mut command = Command::new("cc");
        command.args(["-E", "-P", "-xc", "-undef"]).args(compiler_options.split_whitespace());
        let outcome = Outcome::of(command.arg(file.path()));
        if outcome.status.success() { Ok(outcome.stdout) } else { Err(outcome.stderr.into_bytes()) }
    });
    Exchange { tokens: outcome.ok().flatten().map(|text| text.split_whitespace().collect()), builds }
}

fn exchange(source: &str, compiler_options: &str) -> Exchange {
    exchange_under(&on_clspv(), source, compiler_options)
}

impl Exchange {
    #[track_caller]
    fn has(&self, text: &str, times: usize) -> &Self {
        let tokens = self.tokens.as_ref().expect("nothing was built");
        assert_eq!(tokens.matches(&text.replace(' ', "")).count(), times, "{text} in {tokens}");
        self
    }
}

fn by_vendor(theirs: &str, others: &str) -> String {
    format!("\n#ifdef VENDOR\n{theirs}\n#else\n{others}\n#endif\n")
}

#[test]
fn a_copy_is_the_text_as_it_is_written_under_its_own_line_numbers() {
    let helper = |name: &str, space: &str| {
        format!("uint {name}({space} uint *p) {{ // One.{}}}", by_vendor("return p[1];", "return __LINE__;"))
    };
    let (old, copy) = (helper("f", "constant"), helper("f_global", "global const"));
    let new = kernel(&format!("{old}\n#line 2\n{copy}\n#line 8\n"), "*out = f_global(in) + f(table);");
    assert_eq!(repaired(&kernel(&old, CALLS), &on_clspv()), Ok(Some(new)));
    exchange(&kernel(&old, &format!("{CALLS} *out = __LINE__;")), "")
        .has("return 6;", 2)
        .has("*out = 10;", 1);
    let renumbered = format!("#line 100\n{old}");
    exchange(&kernel(&renumbered, &format!("{CALLS} *out = __LINE__;")), "")
        .has("return 104;", 2)
        .has("= 108;", 1);
}

#[test]
fn the_drivers_branch_is_the_one_that_is_repaired_however_it_reaches_the_text() {
    let heads = by_vendor("uint f(constant uint *p) { uint k = 1;", "uint f(constant uint *p) { uint k = 2;");
    let signs = by_vendor("#define SIGN -", "#define SIGN +") + "#define f(p) (SIGN *(constant uint *)p)";
    let prefix = by_vendor("unsigned", "signed") + "char f(constant uint *p) { return *p; }";
    let types = by_vendor("long", "short");
    let pair = format!("constant {types} *a = (constant void *)in, *b = (constant void *)table;");
    let redefines = "#define K 1\nuint f(constant uint *p) {".to_owned()
        + &by_vendor("*p + K;", "*p - K;")
        + "#undef K\n#define K 2\n}";
    for (before, body, theirs, others) in [
        (heads + "return p[k]; }", CALLS, "k = 1", "k = 2"),
        (signs, CALLS, "(-*(", "(+*("),
        (prefix, CALLS, "unsigned char", "signed char"),
        (String::new(), &pair, "long *", "short *"),
        (redefines, CALLS, "*p + 1", "*p - 1"),
    ] {
        let source = kernel(&before, body);
        assert_eq!(exchange(&source, "").has(others, 2).has(theirs, 0).builds, 1);
        assert_eq!(exchange(&source, "-DVENDOR").has(theirs, 2).builds, 2);
    }
}

#[test]
fn a_fault_in_a_branch_that_we_skipped_is_found_by_asking() {
    let source = kernel("", &format!("#if WIDTH(2) == 8\n#if DEPTH > 3\n{FAULT}\n#endif\n#endif"));
    assert_eq!(repaired(&source, &on_clspv()), Ok(None));
    assert_eq!(exchange(&source, "-DWIDTH(x)=4*x -DDEPTH=4").has("__global const uint *p = in", 1).builds, 2);
    let elsewhere = exchange(&source, "-DWIDTH(x)=x");
    assert_eq!((elsewhere.tokens, elsewhere.builds), (None, 1));
    assert_eq!(exchange(&kernel("#if 1\n#endif", "undeclared;"), "").builds, 0);
}

#[test]
fn many_wrong_beliefs_cost_one_build() {
    let tests = |count: usize| -> String {
        let test = |n| {
            format!(
                "#if M{n} == 1\n*out += 1;\n#elif N == {n} || N > 9\n#ifdef P{n}\n{{{FAULT}}}\n#endif\n#endif\n"
            )
        };
        (0..count).map(test).collect()
    };
    let macros: String = (0..40).map(|n| format!(" -DP{n}")).collect();
    let source = kernel("", &format!("{FAULT}\n{}", tests(40)));
    assert_eq!(exchange(&source, &format!("-DN=10 {macros}")).has("__global const uint *p", 41).builds, 2);

    let source = kernel("", &format!("{FAULT}\n{}", tests(3)));
    exchange(&source, &format!("-DN=10 {macros} -Wfatal-errors")).has("__global const uint *p", 4);
}

#[test]
fn one_condition_may_hold_in_one_place_and_not_in_another() {
    let test = |value| format!("#undef V\n#define V {value}\n#if V > 1\n{{{FAULT} {value};}}\n#endif\n");
    let source = kernel("", &format!("{}{}{}{}", test("HIGH"), test("LOW"), test("2"), test("0")));
    exchange(&source, "-DHIGH=7 -DLOW=1")
        .has("const uint *p = in; 7;", 1)
        .has("const uint *p", 2)
        .has("__constant uint *p", 0);
}

#[test]
fn the_language_is_the_compilers_to_say() {
    let source = kernel("", &format!("{FAULT} uint *o = out;"));
    exchange(&source, "-D__OPENCL_C_VERSION__=120").has("__global uint *o =", 1);
    exchange(&source, "-D__OPENCL_C_VERSION__=200")
        .has("__global uint *o =", 0)
        .has("__global const uint *p", 1);
}

#[test]
fn the_value_of_a_drivers_macro_is_never_written_out() {
    let before = "#define TEXT(x) #x\n#define OF(x) TEXT(x)\n#define f(p) ((constant uint *)p)[INDEX]\n";
    let with_index = |index| kernel(&before.replace("INDEX", index), CALLS);
    exchange(&with_index("__OPENCL_VERSION__"), "-D__OPENCL_VERSION__=7").has("[7]", 2);
    exchange(&with_index("sizeof OF(NAME)"), "").has("\"NAME\"", 2);
    assert_eq!(exchange(&with_index("sizeof OF(NAME)"), "-DNAME=longer").tokens, None);
}

#[test]
fn a_macro_that_the_driver_may_have_defined_anew_is_never_written_out() {
    let before =
        "#define JOIN(a, b) a##b\n#define TENS(n) JOIN(n, 0)\n#define f(p) ((constant uint *)p)[TENS(N)]";
    let (source, request) = (kernel(before, CALLS), with_options("-DN=4"));
    exchange_under(&request, &source, "-DN=4").has("[40]", 2);
    assert_eq!(exchange_under(&request, &source, "-DN=8").tokens, None);
    let by_name = kernel(&before.replace("TENS(N)", "N"), CALLS);
    exchange_under(&request, &by_name, "-DN=8").has(")[8]", 2);

    let after_unseen = kernel(&format!("{before}\n#include <unseen.h>"), CALLS);
    let is_written_out =
        |source: &str| offers(source.as_bytes(), &request).iter().any(|text| text.contains("[40]"));
    assert!(is_written_out(&source) && !is_written_out(&after_unseen));
}

#[test]
fn a_copy_does_not_advance_the_counter() {
    let source =
        kernel("uint f(constant uint *p) {\nreturn __COUNTER__;\n}", &format!("{CALLS} *out = __COUNTER__;"));
    exchange(&source, "").has("return 0;", 2).has("*out = 1;", 1);
    let earlier = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&earlier, "int used = __COUNTER__;\n").unwrap();
    assert_eq!(exchange(&source, &format!("-include {}", earlier.path().display())).tokens, None);
}

#[test]
fn a_new_name_avoids_the_drivers_macros() {
    let source = kernel("uint f(constant uint *p) { return *p; }", CALLS);
    exchange(&source, "-Df_global=f").has("f_global2(", 2);
}

#[test]
fn text_that_we_cannot_see_never_reads_the_old_value_of_a_split_variable() {
    let body = "constant uint *p = table; *out = *p; p = in; *out += LOAD;";
    exchange(&kernel("", body), "-DLOAD=p[1]").has("*p_1 = table", 1).has("*p =", 0);
    exchange(&kernel("constant uint p[2] = {0};", body), "-DLOAD=p[1]").has("typedef void p; constant", 1);
}

#[test]
fn the_applications_own_error_is_not_taken_for_a_guard() {
    let source = kernel("#if 0\n#endif\n#error clshim_00000000_0_", FAULT);
    let refused = exchange(&source, "");
    assert_eq!((refused.tokens, refused.builds), (None, 1));
}

#[test]
fn the_conditions_in_headers_are_guarded_too() {
    let text = format!(
        "\u{FEFF}#pragma once{}uint f(constant uint *p) {{ return K + __LINE__; }} // \\",
        by_vendor("#define K 1", "#define K 2")
    );
    let request = Request { headers: &[Header { name: "h", text: text.as_bytes() }], ..on_clspv() };
    let source = kernel("#include \"h\"\n#include <h>", &format!("{CALLS} *out = __LINE__;"));
    exchange_under(&request, &source, "-DVENDOR").has("return 1 + 7;", 2).has("*out = 5;", 1);

    for text in [&b"/* open"[..], b"int level = __INCLUDE_LEVEL__;"] {
        let request = Request { headers: &[Header { name: "h", text }], ..on_clspv() };
        let source = kernel("#include \"h\"\nint hidden; /* */", FAULT);
        assert_eq!(exchange_under(&request, &source, "").builds, 0);
    }
}

#[test]
fn directives_that_cannot_be_guarded_are_declined() {
    for before in ["#if A\n#elif __LINE__ == 3\n#endif", "%:define A", "// ??/", "#include_next <a.h>"] {
        let outcome = repaired(&kernel(before, FAULT), &on_clspv());
        assert!(matches!(outcome, Err(Declined::NotUnderstood(_) | Declined::Uneditable(_))), "{before}");
    }
}
