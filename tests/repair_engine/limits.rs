//! Input past the limits is turned away, and input below them is handled, on a small stack.

use std::thread;

use clshim::repair::{Declined, Header, Limit, Request};

use crate::{FAULT, kernel, offers, on_clspv, repaired, with_options};

const SMALL_STACK: usize = 256 << 10;

fn on_small_stack(source: String) -> Result<Option<String>, Declined> {
    let builder = thread::Builder::new().stack_size(SMALL_STACK);
    builder.spawn(move || repaired(&source, &on_clspv())).unwrap().join().unwrap()
}

/// What comes before, each opening, the middle, each closing, and what comes after.
const NESTS: [[&str; 5]; 24] = [
    ["*out =", "(", "1", ")", ";"],
    ["*out =", "in[", "1", "]", ";"],
    ["*out =", "abs(", "1", ")", ";"],
    ["*out =", "helper(", "1", ")", ";"],
    ["*out =", "1 < 2 + 3 * helper(", "1", ")", ";"],
    ["*out =", "(int)", "1", "", ";"],
    ["*out =", "(int){", "1", "}", ";"],
    ["*out =", "- ", "1", "", ";"],
    ["*out =", "sizeof ", "1", "", ";"],
    ["*out =", "sizeof(int[", "1", "])", ";"],
    ["*out =", "1 ? ", "1", " : 1", ";"],
    ["*out =", "({ int x = ", "1", "; x; })", ";"],
    ["*out =", "SAME(", "1", ")", ";"],
    ["", "*out = ", "1", "", ";"],
    ["", "{", "", "}", ""],
    ["", "if (1) ", ";", "", ""],
    ["", "for (;;) ", ";", "", ""],
    ["", "do ", ";", " while (1);", ""],
    ["", "struct { ", "int x;", " } x;", ""],
    ["", "__typeof__(", "int", ")", " x;"],
    ["int ", "(", "x", ")", ";"],
    ["int ", "*", "x", "", ";"],
    ["int x = ", "{", "1", "}", ";"],
    ["\n#if ", "(", "1", ")", "\n#endif\n"],
];

fn nested([before, open, middle, close, after]: [&str; 5], depth: usize) -> String {
    let body = format!("{FAULT} {before}{}{middle}{}{after}", open.repeat(depth), close.repeat(depth));
    kernel("#define SAME(x) x\nint helper(int x) { return x; }", &body)
}

#[test]
fn deep_nesting_does_not_overflow_a_small_stack() {
    for nest in NESTS {
        assert!(matches!(on_small_stack(nested(nest, Limit::Nesting.value() / 4)), Ok(Some(_))), "{nest:?}");
        assert_eq!(on_small_stack(nested(nest, 2000)), Err(Declined::PastLimit(Limit::Nesting)), "{nest:?}");
    }
}

#[test]
fn long_chains_are_not_nesting() {
    const LINKS: usize = 3000;
    let each = |link: fn(usize) -> String| (1..=LINKS).map(link).collect::<String>();
    let last_pointer = format!("__constant uint *p{LINKS} = in;");
    let pointers: String = (0..LINKS).rev().map(|n| format!("__constant uint *p{n} = p{};", n + 1)).collect();
    let helpers = "uint f0(__constant uint *p) { return *p; }".to_owned()
        + &each(|n| format!("uint f{n}(__constant uint *p) {{ return f{}(p); }}\n", n - 1));
    for (before, body) in [
        (String::new(), format!("{FAULT} {};", each(|n| format!("if (*in == {n}) *out = {n}; else ")))),
        (String::new(), format!("{FAULT} *out = {} 0;", each(|n| format!("*in == {n} ? {n} : ")))),
        (String::new(), format!("{FAULT} *out = {} 0;", each(|n| format!("in[{n}] * 2 + ")))),
        (String::new(), format!("{FAULT} switch (*in) {{ {} break; }}", each(|n| format!("case {n}: ")))),
        (String::new(), format!("{}{FAULT}\n{}", "#if 1\n".repeat(LINKS), "#endif\n".repeat(LINKS))),
        (String::new(), last_pointer + &pointers),
        (String::new(), "{ __constant uint *p = table; p = in; }".repeat(LINKS)),
        (
            each(|n| format!("#define M{n} M{}\n", n - 1)) + "#define M0 __constant",
            format!("M{LINKS} uint *p = in;"),
        ),
        (helpers, format!("f{LINKS}(in); f{LINKS}(table);")),
    ] {
        assert!(matches!(on_small_stack(kernel(&before, &body)), Ok(Some(_))), "{}", &body[..20]);
    }
}

#[test]
fn constant_memory_is_followed_down_a_long_chain_of_generic_pointers() {
    let chain: String = (1..500).map(|n| format!("uint *p{n} = p{};", n - 1)).collect();
    let source = kernel("", &format!("uint *p0 = table; {chain}"));
    let text = repaired(&source, &with_options("-cl-std=CL2.0")).unwrap().unwrap();
    assert_eq!(text.matches("__constant uint *p").count(), 500);
}

fn doubling(first: &str, next: impl Fn(usize, usize) -> String) -> String {
    (1..=40).fold(format!("{first}\n"), |text, n| text + &next(n, n - 1) + "\n")
}

#[test]
fn explosions_are_turned_away() {
    let tokens = doubling("#define M0 ;", |n, m| format!("#define M{n} M{m} M{m}"));
    let pastes = doubling("#define P0(x) x##x", |n, m| format!("#define P{n}(x) P{m}(x##x)"));
    let members = doubling("struct s0 { __constant uint *p; };", |n, m| {
        format!("struct s{n} {{ struct s{m} a, b; }};")
    });
    for (limit, before, body) in [
        (Limit::Size, " ".repeat(Limit::Size.value()), ""),
        (Limit::Expansion, tokens, "M40"),
        (Limit::Expansion, pastes, "P40(x)"),
        (Limit::Pointers, members, ""),
    ] {
        assert_eq!(
            on_small_stack(kernel(&before, &format!("{FAULT} {body}"))),
            Err(Declined::PastLimit(limit))
        );
    }
}

#[test]
fn a_header_that_includes_itself_is_turned_away() {
    let request = Request { headers: &[Header { name: "h", text: b"#include \"h\"" }], ..on_clspv() };
    let source = kernel("#include \"h\"", FAULT);
    assert_eq!(repaired(&source, &request), Err(Declined::PastLimit(Limit::Nesting)));
    assert_eq!(offers(source.as_bytes(), &request).len(), 0);
}

#[test]
fn the_reason_names_the_limit() {
    assert_eq!(
        Declined::PastLimit(Limit::Size).to_string(),
        "the source is past the limit of 16777216 bytes of source"
    );
}

#[test]
fn an_array_of_empty_structs_is_not_searched_for_ever() {
    let source = kernel("struct e {};", &format!("{FAULT} struct e all[] = {{1}};"));
    assert_eq!(on_small_stack(source), Err(Declined::PastLimit(Limit::Expansion)));
}

#[test]
fn the_typed_rules_follow_long_chains_on_a_small_stack() {
    const LINKS: usize = 2000;
    let each = |link: fn(usize) -> String| (1..=LINKS).map(link).collect::<String>();
    let helpers =
        "void f0() { local int t[2]; }".to_owned() + &each(|n| format!("void f{n}() {{ f{}(); }}\n", n - 1));
    for (before, body) in [
        (helpers, format!("f{LINKS}();")),
        (String::new(), each(|n| format!("if (*in == {n}) {{ local int t; }} else ")) + ";"),
        (String::new(), format!("*out = min(*in, 1) {};", each(|n| format!("+ min(in[{n}] + 1, 1)")))),
        (String::new(), format!("float2 v; half2 h = {} v;", each(|n| format!("*in == {n} ? v : ")))),
    ] {
        assert!(matches!(on_small_stack(kernel(&before, &body)), Ok(Some(_))), "{}", &body[..7]);
    }
}
