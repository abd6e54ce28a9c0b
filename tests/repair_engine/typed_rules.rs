//! The rules that need the types of expressions: what each changes, and what it leaves alone.

use clshim::repair::{Request, needs_look_before_clspv, repair};

use crate::{kernel, on_clspv, repaired, with_options};

const NUMBERS: &str = "void f(char c, uchar uc, short s, int i, uint u, long n, size_t z, half h, float x, double d, \
    half4 hv, float4 v, float2 pair, int4 iv, global half *p, write_only image2d_t image)";

/// Blanks do not count.
#[track_caller]
fn becomes(request: &Request, old: &str, new: &str) {
    let found = repaired(old, request).unwrap().unwrap_or(old.into());
    assert!(found.replace(' ', "") == new.replace(' ', ""), "{old}\nbecame\n{found}\nnot\n{new}");
}

#[track_caller]
fn is_left_alone(request: &Request, source: &str) {
    assert_eq!(repaired(source, request), Ok(None), "{source}");
}

fn with_numbers(statement: &str) -> String {
    format!("{NUMBERS} {{ {statement}; }}")
}

/// Each case has `[...]` around what is to be added.
#[track_caller]
fn each_gains(request: &Request, cases: &[&str]) {
    for case in cases {
        let old: String = case.split(['[', ']']).step_by(2).collect();
        becomes(request, &with_numbers(&old), &with_numbers(&case.replace(['[', ']'], "")));
    }
}

#[test]
fn an_ambiguous_call_gets_the_type_that_keeps_every_value() {
    each_gains(
        &Request::default(),
        &[
            "max(i, [(int)]c)",
            "min(u, [(uint)]1000)",
            "max(i, [(int)]0u)",
            "max([(int)]c, [(int)]uc)",
            "max([(long)]u, n)",
            "min(u, [(uint)(]i & 255[)])",
            "const int limit = 9; min(u, [(uint)]limit)",
            "min(z, [(size_t)]100)",
            "min(max(c + c, [(int)]s) + 1, [(int)]c)",
            "max(x, [(float)]0)",
            "max(h, [(half)]0.5f)",
            "max([(float)]h, 0.1f)",
            "pow([(float)]h, 2.0f)",
            "sqrt([(float)]uc)",
            "pown([(float)]2, i)",
            "nan([(uint)]0)",
            "rotate(u, [(uint)]i)",
            "mul_hi(u, [(uint)]5)",
            "add_sat(i, [(int)]c)",
            "select(h, h, [(short)(]h > h[)])",
            "select(h, h, [(short)((]i[) != 0)])",
            "select(hv, hv, [convert_short4(]v > v[)])",
            "select(hv, hv, [convert_short4((]iv[) < (int)0)])",
        ],
    );
}

#[test]
fn an_ambiguous_call_with_no_evident_meaning_is_left_alone() {
    for call in [
        "max(i, u)",
        "max(u, c)",
        "min(u, -1)",
        "min(z, i)",
        "min(u, uc - 1)",
        "mad24(u, i, i)",
        "max(x, i)",
        "max(x, 16777217)",
        "sqrt(i)",
        "abs(x)",
        "add_sat(uc, 10)",
        "bitselect(x, x, 1u)",
        "select(h, h, x)",
        "select(hv, hv, i)",
        "max(i, UNSEEN)",
    ] {
        is_left_alone(&on_clspv(), &with_numbers(call));
    }
    is_left_alone(&on_clspv(), "int max(int a, int b); void f(int i, char c) { max(i, c); }");
}

#[test]
fn the_device_decides_what_is_ambiguous() {
    let macros = ["cl_khr_fp64".into(), "__SIZEOF_POINTER__=8".into()];
    let desktop = Request { device_macros: &macros, ..Request::default() };
    let cases = ["max(x, [(float)]0.0)", "max([(double)]x, 0.1)", "sqrt([(double)]i)", "min(z, [(size_t)]u)"];
    each_gains(&desktop, &cases);
    for call in ["max(x, 0.0)", "max(x, 0.1)", "min(z, u)"] {
        is_left_alone(&on_clspv(), &with_numbers(call));
    }
    is_left_alone(
        &Request { options: b"-cl-single-precision-constant", ..desktop },
        &with_numbers("max(x, 0.1)"),
    );
}

#[test]
fn a_floating_vector_is_converted_to_the_precision_that_it_is_given_to() {
    each_gains(
        &Request::default(),
        &[
            "hv = [convert_half4(]v * 2[)]",
            "v = [convert_float4(]hv[)]",
            "v = [convert_float4(]hv = [convert_half4(]v[))]",
            "hv.lo *= [convert_half2(]pair[)]",
            "hv = i ? hv : [convert_half4(]v[)]",
            "hv = (half4)([convert_half2(]pair[)], h, x)",
            "struct { int a; half2 b; } r = {1, [convert_half2(]pair[)]}",
            "write_imageh(image, (int2)0, [convert_half4(]v[)])",
            "vstore4([convert_half4(]v[)], 0, p)",
        ],
    );
    for statement in
        ["hv = pair", "iv = v", "hv = iv", "hv = x", "v * hv", "hv = (half4)pair", "vstore_half4(v, 0, p)"]
    {
        is_left_alone(&on_clspv(), &with_numbers(statement));
    }
}

#[test]
fn a_local_variable_leaves_its_block() {
    for (old, new) in [
        ("int a; if (a) { local int t[4]; t[0] = 1; }", "int a; local int t[4]; if (a) { t[0] = 1; }"),
        ("int t; { local int t; t = 1; } t = 2;", "int t; local int t_local; { t_local = 1; } t = 2;"),
        ("; { local int a[1], *p, b[2]; }", "; local int a[1]; local int b[2]; { local int *p; }"),
        (
            "; { typedef half T; enum { N = 2 }; local T t[N * 2]; }",
            "; local half t[4]; { typedef half T; enum { N = 2 }; }",
        ),
        (";\n#pragma unroll\nfor (;;) { local int t; }", "; local int t;\n#pragma unroll\nfor (;;) { }"),
    ] {
        becomes(&Request::default(), &kernel("", old), &kernel("", new));
    }
    for body in [
        "local int t[4]; { local int *p = t; }",
        "{ local int t = 1; }",
        "{ struct s { int a; }; local struct s t; }",
        "{ local int t[*in]; }",
    ] {
        is_left_alone(&on_clspv(), &kernel("", body));
    }
}

#[test]
fn a_helpers_local_variable_is_passed_down_from_each_kernel() {
    let old = "void f(void); void f(void) { local int t[4], n; t[n] = 1; } void g(int a) { f(); }
        kernel void one() { g(1); f(); } kernel void two() { f(); } kernel void three() {}";
    let new =
        "void f(local int t[4], local int (*n)); void f(local int t[4], local int (*n)) { t[(*n)] = 1; } \
        void g(int a, local int f_t[4], local int (*f_n)) { f(f_t, f_n); }
        kernel void one() { local int f_t[4]; local int f_n; g(1, f_t, &f_n); f(f_t, &f_n); } \
        kernel void two() { local int f_t[4]; local int f_n; f(f_t, &f_n); } kernel void three() {}";
    becomes(&Request::default(), old, new);
    // Another program may call it.
    is_left_alone(&Request { will_be_linked: true, ..on_clspv() }, old);
    is_left_alone(&on_clspv(), "KERNEL void k() { local int t[4]; }");
}

#[test]
fn program_scope_const_becomes_constant_and_its_pointers_follow_on_every_driver() {
    becomes(
        &Request::default(),
        "static const int t[2] = {1, 2}; int f(const int *p) { return *p; } kernel void k() { f(t); }",
        "static __constant const int t[2] = {1, 2}; int f(__constant const int *p) { return *p; } kernel void k() { f(t); }",
    );
    becomes(
        &Request::default(),
        "global const int a = 1, b[1] = {2};",
        "__constant const int a = 1, b[1] = {2};",
    );
    is_left_alone(
        &on_clspv(),
        "const sampler_t s = 0; int changes; constant int c = 1; const int f(); typedef const int t;",
    );
    is_left_alone(&on_clspv(), "const char *const names[] = {0}; const struct { int *p; } s = {0};");
    is_left_alone(&with_options("-cl-std=CL2.0"), "const int a = 1;");
}

#[test]
fn only_images_and_pipes_keep_an_access_qualifier() {
    let rest = "read_only image2d_t c, read_only pipe int d, read_only UNSEEN e) {}";
    becomes(
        &Request::default(),
        &format!("kernel void k(global read_only int *a, global int *__write_only b, {rest}"),
        &format!("kernel void k(global int *a, global int *b, {rest}"),
    );
}

#[test]
fn vector_functions_that_crash_clspv_are_replaced_for_clspv_alone() {
    let request = Request { for_clspv: true, ..on_clspv() };
    let source = with_numbers("fdim(pair, fdim(pair, 1)); fdim(x, x)");
    let helper = "static __attribute__((always_inline)) float2 fdim_float2(float2 x_, float2 y_) \
        { return (float2)(fdim(x_.s0, y_.s0), fdim(x_.s1, y_.s1)); }";
    becomes(&request, &source, &(helper.to_owned() + &source.replace("fdim(pair", "fdim_float2(pair")));
    assert!(needs_look_before_clspv(source.as_bytes()) && !needs_look_before_clspv(b"float fraction;"));
    is_left_alone(&on_clspv(), &source);
}

#[test]
fn each_edit_has_its_reason() {
    let source = "const int one = 1;\nkernel void k(global write_only half2 *out, char c) {\n{ local int t; }\n\
        *out = (float2)max(one, c);\n}";
    let edits = repair(source.as_bytes(), &on_clspv()).unwrap().unwrap().edits;
    assert_eq!(
        edits.iter().map(ToString::to_string).collect::<Vec<_>>(),
        [
            "line 1: `one` lasts as long as the program, so it must lie in __constant memory",
            "line 2: `write_only` is only for images and pipes",
            "line 2: `t` is __local in an inner block, so it moves to the kernel's outermost one",
            "line 3: `t` is __local in an inner block, so it moves to the kernel's outermost one",
            "line 4: `max(int, char)` is ambiguous, so it is called for int",
            "line 4: a float2 is given to a half2, so it is converted",
        ]
    );
}
