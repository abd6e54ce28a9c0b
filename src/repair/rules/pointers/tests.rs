use crate::repair::outcome::Stop;
use crate::repair::rules::{Edits, merged_loads};
use crate::repair::tree::Tree;
use crate::repair::tree::tests::edited;

const HEAD: &str = "typedef struct { int n; short s[2]; } S; global int *elsewhere(void);
    void together(global int *p) { while (*p) { barrier(1); return; } }
    int first(global const S *a) { if (a->n) return a->s[1]; return 0; }
    kernel void k(global int *a, global int *b, global S *s, int c, int i) {";

/// The body after the rule has run until it plans nothing, without spaces; `None` if it is unchanged.
fn body(rule: fn(&Tree, &mut Edits) -> Result<(), Stop>, statements: &str) -> Option<String> {
    let bare = |text: &str| text.split_whitespace().collect::<String>();
    let versions = std::iter::successors(Some(format!("{HEAD} {statements} }}")), |text| {
        Some(edited(text, rule)).filter(|next| bare(next) != bare(text))
    });
    let versions: Vec<_> = versions.take(5).collect();
    assert!(versions.len() < 5, "{statements}");
    let last = bare(versions[1..].last()?);
    Some(last[bare(HEAD).len()..last.len() - 1].to_owned())
}

#[test]
fn shapes_that_clspv_gets_right_stay() {
    for statements in [
        "global int *p = a + i; p[1] = *b;",
        "global int *p = 0; p = a; *p = 1; p = b; *p = 2;",
        "for (global int *p = a; i--; p += c) *p = 0;",
        "a = (global int *)((global char *)a + i); if (c) a++; *a = 0;",
        "global S *p = s + i; p->s[c] = s[c].n;",
        "if (a && ((size_t)b & 15) == 0) *a = 0;",
    ] {
        assert_eq!(body(super::run, statements), None, "{statements}");
    }
}

#[test]
fn what_cannot_be_followed_stays() {
    for statements in [
        "global int *p = c ? a : elsewhere(); *p = 0;",
        "global int *p = c ? a : b; global int **q = &p; **q = 0;",
        "global int *p = c ? a : b; i = sizeof p;",
        "global int *p = c ? a : b; together(p);",
        "global int *p = c ? a : b; { int a = 1; *p = a; }",
        "int *p = &i; if (c) { int x = 1; p = &x; *p = 2; p = &i; } *p = 0;",
        "struct { global int *p; } h; h.p = c ? a : b; *h.p = 0;",
        "global int *p = c ? a : (global int *)i; *p = 0;",
        "for (global int *p = c ? a : b, n = 0; n; ) *p = 0;",
        "global int4 *p = (global int4 *)(c ? a : b); p->x = 1; atomic_inc(a);",
        // No host is there to compare them.
        "global int *p = a != b ? b : 0; if (p) *p = 0;",
    ] {
        assert_eq!(body(super::run, statements), None, "{statements}");
        assert!(
            !body(super::run_everywhere, statements).unwrap_or_default().contains("uint2p"),
            "{statements}"
        );
    }
}

#[test]
fn a_lowered_pointer_leaves_a_declaration_that_it_shares() {
    let after = body(super::run, "global int *x = a, *p = c ? a : 0, *y = b; *p = *x + *y;").unwrap();
    assert!(
        after.starts_with("globalint*x=a;uint2p=c?((uint2)(0,1)):((uint2)(0,0));globalint*y=b;"),
        "{after}"
    );
}

#[test]
fn a_helper_is_inlined_only_to_follow_a_troublesome_pointer() {
    assert_eq!(body(super::run, "i = first(s + i);"), None);
    let after = body(super::run, "i = first((global S *)a + i);").unwrap();
    assert!(after.starts_with("i=({uint2a_inlined=") && !after.contains("->"), "{after}");
}

#[test]
fn a_stepped_pointer_beside_a_troublesome_one_is_lowered_too() {
    let after =
        body(super::run, "global int *p = a, *q = b; while (i--) { (s++)->n = *p + *q; p += c; }").unwrap();
    assert!(after.contains("uint2p=") && after.contains("globalint*q=b"), "{after}");
}

#[test]
fn an_address_with_a_side_effect_is_evaluated_once() {
    let after = body(super::run, "global int *p = c ? a : b; p[i++] += get_local_id(0);").unwrap();
    assert_eq!(["i++", "get_local_id", "+=lowered_value"].map(|text| after.matches(text).count()), [1, 1, 2]);
}

#[test]
fn after_a_crash_plain_pointers_and_loads_are_edited_too() {
    assert!(body(super::run_everywhere, "global int *p = a + i; *p = 0;").unwrap().starts_with("uint2p="));
    assert!(body(merged_loads::run_everywhere, "i = a[i];").unwrap().contains("volatile"));
}

#[test]
fn only_loads_that_could_be_merged_are_kept_apart() {
    for (statements, stores) in [
        ("i = c ? a[i] : b[c];", 1),
        ("i = c ? a[i] : i ? b[c] : *a;", 2),
        ("if (c) { int t = a[i]; i += t * c; } else i += b[i] * c;", 1),
        ("switch (c) { case 0: i = a[i]; break; default: i = s->n; }", 1),
        ("i = c ? a[i] : 0;", 0),
        ("i = c ? a[i] + 1 : b[i] * 2;", 0),
        ("if (c) i = a[i]; else c = b[i];", 0),
        ("if (c) { i = a[i]; i = b[i]; }", 0),
        ("int x[2]; i = c ? x[0] : x[1];", 0),
    ] {
        let after = body(merged_loads::run, statements).unwrap_or_default();
        assert_eq!(after.matches("volatile").count(), stores, "{statements}");
    }
}
