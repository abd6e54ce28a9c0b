//! What is changed and what is left alone, rule by rule.

use clshim::repair::{Declined, Header, Location, Request, repair, split_options};

use crate::{FAULT, kernel, offers, on_clspv, repaired, with_options};

#[track_caller]
fn becomes(request: &Request, [before, body]: [&str; 2], [new_before, new_body]: [&str; 2]) {
    assert_eq!(repaired(&kernel(before, body), request), Ok(Some(kernel(new_before, new_body))));
}

#[track_caller]
fn is_left_alone(request: &Request, before: &str, body: &str) {
    assert_eq!(repaired(&kernel(before, body), request), Ok(None), "{before} {body}");
}

#[track_caller]
fn declined(request: &Request, before: &str, body: &str) -> Declined {
    repaired(&kernel(before, body), request).expect_err(body)
}

#[test]
fn each_edit_has_its_line_and_reason() {
    let source = kernel("#define S __constant", "S uint *p = in;\nuint *o = (uint *)out; *o = *p;");
    let edits = repair(source.as_bytes(), &on_clspv()).unwrap().unwrap().edits;
    assert_eq!(
        edits.iter().map(ToString::to_string).collect::<Vec<_>>(),
        [
            "line 2: `p` points to __global memory, not __constant",
            "line 5: `o` points to __global memory, but has no qualifier",
            "line 5: a cast points to __global memory, but has no qualifier",
        ]
    );
}

#[test]
fn what_the_host_sees_never_changes() {
    for source in [
        "kernel void k(constant int *c, global int *g) { c = g; }",
        "kernel void a(constant int *c) {} kernel void b(global int *g) { a(g); }",
        "constant int t[1] = {1}; constant int *constant first = t; void f(global int *g) { g = first; first = g; }
         kernel void k(global int *g) { f(g); }",
        "struct s { constant int *p; }; kernel void k(struct s v, global int *g) { v.p = g; }",
        "struct s; typedef struct s t; struct s { constant int *p; };
         kernel void k(global t *v, global int *g) { t w; w.p = g; }",
        "KERNEL void a(constant int *c) {} kernel void b(global int *g) { a(g); }",
    ] {
        assert!(matches!(repaired(source, &on_clspv()), Err(Declined::MixedSpaces(_))), "{source}");
    }
    for shared in ["#define P constant int *\n", "typedef constant int *P;"] {
        let source = format!("{shared}\nkernel void k(P c, global int *g) {{ P p = g; }}");
        assert!(
            repaired(&source, &on_clspv()).unwrap().unwrap().contains("\nkernel void k(P c, global int *g)")
        );
        assert!(repaired(&source, &on_clspv()).unwrap().unwrap().starts_with(shared));
    }
}

#[test]
fn a_change_that_the_compiler_could_not_check_is_not_made() {
    for (before, rest) in [
        ("", "out[0] = *(__constant uint *)((size_t)p + 4);"),
        ("", "size_t address = (size_t)p; out[0] = *(__constant uint *)address;"),
        ("", "size_t address = p; __constant uint *q = address; out[0] = *q;"),
        ("", "out[0] = *(__constant uint *)as_ulong(p);"),
        ("", "out[0] = *__builtin_astype(p, __constant uint *);"),
        ("", "void *erased = &p; out[0] = **(__constant uint **)erased;"),
        ("union u { __constant uint *a; __constant float *b; };", "union u v; v.a = p; out[0] = *v.b;"),
    ] {
        let body = format!("{FAULT} {rest}");
        assert!(matches!(declined(&on_clspv(), before, &body), Declined::MixedSpaces(_)), "{rest}");
    }
}

#[test]
fn an_integer_is_believed_to_be_a_global_or_local_address_only() {
    for body in [
        "global uint *p = (uint *)((size_t)in + 4);",
        "global uint *p = (constant uint *)((size_t)in + get_global_id(0));",
        "uint *p = (uint *)(size_t)in, *q = p; f(q);",
        // These two are valid.
        "global uint *p = (void *)(1 - 1);",
        "enum { ZERO }; global uint *p = (void *)ZERO;",
    ] {
        let helper = "void f(global uint *g) {}";
        assert!(matches!(declined(&on_clspv(), helper, body), Declined::MixedSpaces(_)), "{body}");
    }
    let [old, new] = ["constant", "global const"].map(|space| {
        format!("{space} uint *p = (global uint *)((size_t)in + 4); uint x, *q = (uint *)(size_t)&x;")
    });
    becomes(&on_clspv(), ["", &old], ["", &new]);
}

#[test]
fn a_variable_is_split_only_where_its_old_value_is_certainly_gone() {
    let declaration = "__constant uint *p = table;";
    becomes(
        &on_clspv(),
        ["", &format!("{declaration} p = in + *p; p = p + 1; {{ *out = *p; }} p = table; *out += *p;")],
        [
            "",
            "__constant uint *p_1 = table; __global const uint *p_2 = in + *p_1; p_2 = p_2 + 1; { *out = *p_2; } \
            __constant uint *p_4 = table; *out += *p_4;",
        ],
    );
    for body in [
        "@ if (*in) p = in; *out = *p;",
        "@ while (*p) { p = in; }",
        "@ __constant uint **q = &(p); p = in; *out = **q;",
        "@ if (*in) goto end; p = in; end: *out = *p;",
        "switch (*in) { case 0:; @ p = in; case 1: *out = *p; }",
    ] {
        let body = body.replace('@', declaration);
        assert!(matches!(declined(&on_clspv(), "", &body), Declined::MixedSpaces(_)), "{body}");
    }
}

#[test]
fn the_address_of_an_element_does_not_keep_a_variable_whole() {
    let start = "constant uint *p = table; *out = vload2(0, &p[1]).x & p[0];";
    becomes(
        &on_clspv(),
        ["", &format!("{start} p = in;")],
        [
            "",
            "constant uint *p_1 = table; *out = vload2(0, &p_1[1]).x & p_1[0]; global const uint *p_2 = in;",
        ],
    );
}

#[test]
fn a_new_name_is_not_sought_among_all_that_were_taken_before() {
    let reuse = |name| format!("{{ constant uint *{name} = table; {name} = in; }}");
    let source = kernel("", &["p", "p", "q", "q"].map(reuse).concat());
    let text = repaired(&source, &on_clspv()).unwrap().unwrap();
    assert!(["*p_2 ", "*p_23 ", "*q_2 ", "*q_25 "].iter().all(|name| text.contains(name)), "{text}");
}

#[test]
fn members_that_share_their_specifiers_are_split() {
    for declaration in ["typedef struct { @ } pair;", "typedef struct { @ } pair, other;"] {
        let [old, new] = ["constant uint *a, *b;", "constant uint *a; global const uint *b;"]
            .map(|members| declaration.replace('@', members));
        becomes(&on_clspv(), [&old, "pair v = {table, in};"], [&new, "pair v = {table, in};"]);
    }
}

#[test]
fn a_helper_is_cloned_unless_it_has_static_data_that_may_change() {
    let lookup = "uint f(constant uint *p) { static constant uint t[2] = {1, 2}; return t[*p]; }";
    let both = format!("{lookup} {}", lookup.replace("f(constant", "f_global(global const"));
    becomes(&on_clspv(), [lookup, "f(in); f(table);"], [&both, "f_global(in); f(table);"]);

    let helper = "uint f(__constant uint *p) { static __global uint calls; return *p + calls++; }";
    let request = with_options("-cl-std=CL2.0");
    assert!(matches!(declined(&request, helper, "f(in); f(table);"), Declined::Uneditable(_)));
}

#[test]
fn a_write_to_constant_memory_is_declined() {
    let line = Location { header: None, line: 4 };
    for write in ["*p = 1;", "p[1]++;", "vstore2((uint2)(1, 2), 0, p);"] {
        let body = format!("__global uint *p = table; {write}");
        assert_eq!(declined(&on_clspv(), "", &body), Declined::WritesConstant(line.clone()));
    }
}

#[test]
fn const_is_not_added_where_a_built_in_writes() {
    let [old, new] = ["__constant", "__global"].map(|space| format!("{space} uint *p = out; atomic_inc(p);"));
    becomes(&on_clspv(), ["", &old], ["", &new]);
}

#[test]
fn a_null_argument_needs_no_copy_of_its_own() {
    let helpers = "void put(@ uint *p) { if (p) *p = 1; } void relay(@ uint *p) { put(p); }";
    let body = "relay(0); put(0); relay(out);";
    becomes(&on_clspv(), [&helpers.replace('@', "constant"), body], [&helpers.replace('@', "global"), body]);
}

#[test]
fn only_a_void_null_pointer_fits_every_space() {
    becomes(
        &on_clspv(),
        ["", "uint *p = (uint *)0, *q = (void *)0; q = p = out;"],
        ["", "__global uint *p = (__global uint *)0, *q = (void *)0; q = p = out;"],
    );
}

#[test]
fn unqualified_pointers_are_repaired_only_on_request() {
    let request = Request::default();
    is_left_alone(
        &request,
        "void f(uint *p) {}",
        "uint *p = out; f(out); __global uint *q = (__global uint *)p;",
    );
    becomes(
        &request,
        ["", "uint *o = out; constant uint *p = in;"],
        ["", "uint *o = out; global const uint *p = in;"],
    );
}

#[test]
fn unqualified_pointers_are_generic_where_the_language_says_so() {
    let body = "uint x; const uint *p = in; if (*in) p = &x; __global uint *q = (__global uint *)p; out[0] = p == in;";
    let feature = ["__opencl_c_generic_address_space".into()];
    is_left_alone(&with_options("-cl-std=CL2.0"), "", body);
    is_left_alone(&Request { device_macros: &feature, ..with_options("-cl-std=CL3.0") }, "", body);
    for request in [with_options("-cl-std=CL3.0"), Request { device_macros: &feature, ..on_clspv() }] {
        assert!(matches!(declined(&request, "", body), Declined::MixedSpaces(_)));
    }
}

#[test]
fn generic_pointers_change_only_for_constant_memory() {
    let request = with_options("-cl-std=CL2.0");
    becomes(
        &request,
        ["", "constant uint *c = in; const uint *p = c;"],
        ["", "global const uint *c = in; const uint *p = c;"],
    );
    becomes(
        &request,
        ["", "uint *p = out; global uint *g = p;"],
        ["", "uint *p = out; generic uint *g = p;"],
    );
    is_left_alone(
        &request,
        "void f(uint a[]) { private uint *p = a; }",
        "constant uint *c = (generic void *)0;",
    );
    becomes(&request, ["void f(uint a[2]) {}", "f(out);"], ["void f(__global uint a[2]) {}", "f(out);"]);
    let helper = "uint f(uint *p) { uint *q = p; return *q; }";
    let both =
        format!("{helper} uint f_constant(__constant uint *p) {{ __constant uint *q = p; return *q; }}");
    becomes(&request, [helper, "f(out); f(table);"], [&both, "f(out); f_constant(table);"]);
}

#[test]
fn a_compiler_without_the_generic_space_that_its_device_claims_gets_an_offer() {
    let source = kernel("", "uint *o = out;");
    let request = with_options("-cl-std=CL2.0");
    let [offer] = &offers(source.as_bytes(), &request)[..] else { panic!() };
    assert!(offer.contains(&kernel("", "__global uint *o = out;")), "{offer}");
}

#[test]
fn an_uncalled_helper_follows_its_parameters() {
    let [old, new] = ["constant", "global const"]
        .map(|space| format!("void f(global uint *g) {{ {space} uint *p = g; }}"));
    becomes(&on_clspv(), [&old, ""], [&new, ""]);
}

#[test]
fn functions_that_other_programs_may_call_keep_their_types() {
    let request = Request { will_be_linked: true, ..on_clspv() };
    let helper = "uint f(constant uint *p) { return *p; }";
    let both = format!("{helper} uint f_global(global const uint *p) {{ return *p; }}");
    becomes(&request, [helper, "f(in);"], [&both, "f_global(in);"]);
    becomes(
        &request,
        [&format!("static {helper}"), "f(in);"],
        ["static uint f(global const uint *p) { return *p; }", "f(in);"],
    );
    assert!(matches!(declined(&request, "uint f(constant uint *p);", "f(in);"), Declined::MixedSpaces(_)));

    let invalid = kernel("constant uint *f(global uint *p) { return p; }", "f(out);");
    assert!(!repaired(&invalid, &request).unwrap().unwrap().contains("f("));
}

#[test]
fn overloads_are_not_taken_for_declarations_that_disagree() {
    let body = "local uint tile[1]; *out = f(in) + f(tile);";
    let marked = "__attribute__((overloadable)) uint f(local uint *p) { return 1; } uint f(global uint *p);";
    is_left_alone(&on_clspv(), marked, body);
    let by_pragma = "#pragma clang attribute push (__attribute__((overloadable)), apply_to = function)
        uint f(global uint *p); uint f(local uint *p) { return 1; }
        #pragma clang attribute pop";
    assert!(matches!(declined(&on_clspv(), by_pragma, body), Declined::NotUnderstood(_)));
}

#[test]
fn headers_are_read_and_repaired() {
    let headers = [
        Header { name: "lib/all.h", text: b"#pragma once\n#include \"../lib/head.h\"\n#include \"all.h\"" },
        Header { name: "lib/head.h", text: b"\nuint head(constant uint *p) { return *p; }" },
    ];
    let source = kernel("#define ALL <lib/all.h>\n#include ALL", "head(in);");
    let repair = repair(source.as_bytes(), &Request { headers: &headers, ..on_clspv() }).unwrap().unwrap();
    assert_eq!(repair.source, source.as_bytes());
    assert_eq!(
        repair.headers,
        [("lib/head.h".into(), b"\nuint head(global const uint *p) { return *p; }".to_vec())]
    );
    assert_eq!(repair.edits[0].location, Location { header: Some("lib/head.h".into()), line: 2 });
}

#[test]
fn an_unseen_header_defers_the_repair_until_the_driver_has_failed() {
    let source = kernel("#include \"types.h\"", "constant WORD *p = in; PTR q = p; WORD *r = q;");
    assert_eq!(repaired(&source, &on_clspv()), Err(Declined::UnseenInclude("types.h".into())));
    assert!(
        offers(source.as_bytes(), &on_clspv())[0]
            .contains(&source.replace("constant WORD", "global const WORD"))
    );
}

#[test]
fn valid_constructs_are_understood() {
    for (before, body) in [
        (
            "",
            "float4 v = (float4)(1, 2, 3, 4).wzyx; float *f = &((float *)&v)[1]; v.s0 = v[1] + sizeof(float4);",
        ),
        ("kernel_exec(4, int2) void other(global int *g) {}", ""),
        ("enum e { A, B = 2, };", "switch (*in) { case A: case 1 ... B: break; default: goto end; } end:;"),
        ("", "__constant char *s = \"a\" \"b\"; printf(\"%s\", s); out[0] = '\\'' + 1[in];"),
        ("", "__auto_type a = in; __typeof__(*a) *b = a; __typeof__(b) c = ({ int k = 1; b + k; });"),
        (
            "typedef unsigned int uint; typedef float vec __attribute__((ext_vector_type(2)));",
            "vec v = 0; uint vec = 1;",
        ),
        (
            "struct s { int a; union { int b; struct { int c[2]; }; }; };",
            "__global int *p = ((__global struct s *)out)->c;",
        ),
        (
            "struct n { __global struct n *next; };",
            "__global struct n *p = (__global struct n *)out; p = p->next;",
        ),
        ("struct s { float2 v; __constant uint *c; __global uint *g; };", "struct s a = {1, 2, table, out};"),
        (
            "struct s { __constant uint *c[2]; __global uint *g; };",
            "struct s a[] = {table, table, out, [2].c[1] = 0, out};",
        ),
        (
            "",
            "__attribute__((opencl_unroll_hint(2))) for (;;) { _Pragma(\"x\") } do out++; while (out < in);",
        ),
        ("", "__constant uint *c = table; __global uint **g = (__global uint **)&c; c += out - in;"),
        ("", "private uint a[2][2], *b = a[1], (*c)[2] = a; __attribute__((opencl_private)) uint *d = b;"),
        (
            "__attribute__((overloadable)) uint4 vload4(int k, __local bool *p) { return 0; }",
            "vload4(0, in);",
        ),
        ("", "__global const uint *p = in ?: out; asm volatile(\"nop\" : : \"r\"(p));"),
        ("", "uint *p = (uint[]){1, 2}; out[0] = (M_PI) * *p + (FLT_MAX) - (size_t)&p;"),
    ] {
        is_left_alone(&on_clspv(), before, body);
        let broken = kernel(before, &format!("{{ {body} }} {FAULT}"));
        assert_eq!(
            repaired(&broken, &on_clspv()),
            Ok(Some(broken.replace(FAULT, "__global const uint *p = in;")))
        );
    }
}

#[test]
fn a_function_that_is_not_understood_is_left_alone_with_all_that_it_names() {
    let strange =
        "uint f(constant uint *p) { return *p; }\nvoid g(global uint *q) { constant uint *p = q; f(p) @ }";
    assert_eq!(
        declined(&on_clspv(), strange, ""),
        Declined::NotUnderstood(Location { header: None, line: 3 })
    );
    becomes(&on_clspv(), [strange, FAULT], [strange, "__global const uint *p = in;"]);
    assert!(matches!(declined(&on_clspv(), strange, "f(in);"), Declined::MixedSpaces(_)));
    assert_eq!(declined(&with_options("-cl-std=CLC++"), "", FAULT), Declined::OtherLanguage);
}

#[test]
fn options_keep_their_spelling() {
    let words = split_options(br#" -D A="x y"	-I'my dir' -DB=\"s\" a\ b "open"#);
    let text = |bytes: &[u8]| String::from_utf8(bytes.to_vec()).unwrap();
    let spellings: Vec<_> = words.iter().map(|word| text(word.spelling)).collect();
    let values: Vec<_> = words.iter().map(|word| text(&word.value)).collect();
    assert_eq!(spellings, ["-D", r#"A="x y""#, "-I'my dir'", r#"-DB=\"s\""#, r"a\ b", "\"open"]);
    assert_eq!(values, ["-D", "A=x y", "-Imy dir", r#"-DB="s""#, "a b", "open"]);
}
