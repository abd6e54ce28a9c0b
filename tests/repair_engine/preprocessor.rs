//! The preprocessor, seen through what it leaves live.

use clshim::repair::{Declined, Request};

use crate::{FAULT, kernel, on_clspv, repaired, with_options};

fn holds(request: &Request, before: &str, condition: &str) -> bool {
    let source = kernel(before, &format!("#if {condition}\n{FAULT}\n#endif"));
    repaired(&source, request).expect(condition).is_some()
}

#[test]
fn conditions_are_evaluated_as_in_c() {
    let macros = "#define ONE 1 // and \\\n more\n#define CAT(a, b) a##b\n#define XCAT(a, b) CAT(a, b)\n#define ONE2 7\n\
        #define SELF (SELF + 1)\n#define F(x) x + G\n#define G(x) F(x)\n#define NONE()\n\
        #define THIRD(a, b, c, ...) c\n#define COUNT(...) THIRD(0, ##__VA_ARGS__, 1, 0)\n\
        #define HAS_ONE defined(ONE)\n#define CAT3(a, b, c) a##b##c\n#define NAMED(rest...) THIRD(rest)";
    for condition in [
        "1 + 2 * 3 == 7 && (1 << 4 | 3 ^ 1) == 18 && 7 / 2 % 2",
        "-1 < 0 && -1 > 0u && ~0 == -1 && -8 >> 1 == -4",
        "0x1F == 31 && 010 == 8 && 5ULL == 5 && 'a' == 97",
        "0 ? 0 : 1 ? 1 : 1 / 0",
        "defined ONE && !defined(TWO) && !TWO && HAS_ONE",
        "CAT(ONE, 2) == 7 && XCAT(ONE, 2) == 12 && CAT(, 3) == 3 && CAT3(4, , 5) == 45 && CAT3(, , 6) == 6",
        "SELF == 1 && F(2)(3) == 5 NONE()",
        "COUNT() == 0 && COUNT(x) == 1 && NAMED(1, 2, 3, 4) == 3",
        "O\\\nNE /* a\nb */ == 1",
        "__OPENCL_C_VERSION__ == CL_VERSION_1_2 && !defined(__cplusplus) && __LINE__ == 17",
    ] {
        assert!(holds(&on_clspv(), macros, condition), "{condition}");
        assert!(!holds(&on_clspv(), macros, &format!("!({condition})")), "{condition}");
    }
}

#[test]
fn options_and_the_device_define_macros() {
    let device_macros = ["cl_khr_fp16".into(), "__OPENCL_VERSION__=300".into()];
    let options = "-DA -D B=2 -D 'C(x)=(x + 1)' -DGONE -UGONE -cl-std=CL1.1 -cl-fast-relaxed-math";
    let condition = "A && B == 2 && C(2) == 3 && !defined GONE && cl_khr_fp16 && !defined cl_khr_fp64 \
        && __OPENCL_VERSION__ == 300 && __OPENCL_C_VERSION__ == 110 && __FAST_RELAXED_MATH__";
    assert!(holds(&Request { device_macros: &device_macros, ..with_options(options) }, "", condition));
}

#[test]
fn skipped_text_may_be_anything() {
    let body = format!(
        "#if 0\ndon't\n#if 1 +\n#else\n#endif\n#include <x>\n#define\n#elif 1\n{FAULT}\n#else\n{FAULT}\n#endif"
    );
    let source = kernel("", &body);
    assert_eq!(
        repaired(&source, &on_clspv()),
        Ok(Some(source.replacen(FAULT, "__global const uint *p = in;", 1)))
    );
}

#[test]
fn a_qualifier_from_the_options_is_replaced_where_it_is_used() {
    let request = with_options("-DSPACE=__constant -DT=uint -DPOINTER=SPACE\\ T*");
    let source = kernel("", "SPACE T *p = in; POINTER q = p;");
    let expected = kernel("", "__global const T *p = in; __global const T * q = p;");
    assert_eq!(repaired(&source, &request), Ok(Some(expected)));
}

#[test]
fn a_macro_that_is_also_stringized_keeps_its_definition() {
    let before = "#define S __constant\n#define TEXT(x) #x\n#define EXPANDED(x) TEXT(x)";
    let [old, new] = ["S", "__global const"]
        .map(|space| kernel(before, &format!("{space} uint *p = in; *out = sizeof EXPANDED(S);")));
    assert_eq!(repaired(&old, &on_clspv()), Ok(Some(new)));
}

#[test]
fn text_that_would_expand_twice_is_not_written() {
    let before = "#define n (n + 1)\n#define AT(p) ((__constant uint *)(p))[CAT(n,)]\n#define CAT(a, b) a##b";
    let body = "*out = AT(in) + AT(table);";
    assert!(repaired(&kernel(before, body), &on_clspv()).unwrap().unwrap().contains("(in))[n] + AT(table)"));
    let before = "#define abs(x) abs((x) + 1)\n#define AT(p) ((__constant uint *)(p))[abs(1)]";
    assert!(matches!(repaired(&kernel(before, body), &on_clspv()), Err(Declined::Uneditable(_))));
}

#[test]
fn new_text_is_kept_apart_from_its_neighbours_only_where_they_would_join() {
    let before = "#define AT(p) *(constant uint *)p + 0xE";
    let old = "constant uint *q = table; *out = 8/AT(in)+AT(q); q = in; q++;";
    let new = "constant uint *q_1 = table; *out = 8/ *(global const uint *) in + 0xE +AT(q_1); \
        global const uint *q_2 = in; q_2++;";
    assert_eq!(repaired(&kernel(before, old), &on_clspv()), Ok(Some(kernel(before, new))));
}

#[test]
fn a_qualifier_split_over_lines_keeps_them() {
    let source = kernel("#define S __con\\\nstant uint", "S *p = in;");
    assert_eq!(
        repaired(&source, &on_clspv()),
        Ok(Some(source.replace("__con\\\nstant", "__global const\\\n")))
    );
}
