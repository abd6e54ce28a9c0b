use super::builtins::Resolution;
use super::{ExprKind, Item, Parent, Span, StmtKind, Tree, Type, parse};
use crate::repair::change::{Piece, apply};
use crate::repair::dialect::Dialect;
use crate::repair::lexer::Lexer;
use crate::repair::outcome::Stop;
use crate::repair::rules::Edits;
use crate::repair::token::{Kind, Symbols, Token};

/// For source that needs no preprocessor, on a device with `double` and no generic space.
pub fn with_tree<T>(source: &str, read: impl FnOnce(&Tree) -> T) -> T {
    let (mut symbols, mut lexer) = (Symbols::default(), Lexer::new(source.as_bytes(), 0));
    let mut tokens = Vec::<Token>::new();
    while tokens.last().is_none_or(|token| token.kind != Kind::End) {
        tokens.extend(Some(lexer.next(&mut symbols)).filter(|token| token.kind != Kind::Newline));
    }
    let dialect = Dialect { has_double: true, has_double_literals: true, ..Dialect::default() };
    read(&parse(&tokens, &symbols, dialect, &[]).unwrap())
}

/// The tokens that a rule leaves, with a space between each two.
pub fn edited(source: &str, rule: impl FnOnce(&Tree, &mut Edits) -> Result<(), Stop>) -> String {
    with_tree(source, |tree| {
        let mut edits = Edits::new(tree.symbols);
        rule(tree, &mut edits).unwrap();
        let (changes, symbols) = edits.finish();
        let words = apply(0..tree.tokens.len() as u32 - 1, &changes).into_iter().map(|piece| match piece {
            Piece::Copy(token) => symbols.display(tree.token(token).sym),
            Piece::New(sym) => symbols.display(sym),
        });
        words.collect::<Vec<_>>().join(" ")
    })
}

const NAMES: &str = "typedef struct { half d; uchar q[2 * 3]; union { int i; float4 v; }; } block;
    enum { TWO = 2, THREE }; float own(int x); constant int table[2][THREE];
    void f(global const block *b, local float *l, char c, uchar uc, short s, int i, uint u, long n, half h,
        float x, double d, float4 v, half3 hv, uint8 uv, size_t z, read_only image2d_t image, sampler_t sampler)";

fn about<T>(expression: &str, read: impl FnOnce(&Tree, super::ExprId) -> T) -> T {
    with_tree(&format!("{NAMES} {{ {expression}; }}"), |tree| {
        assert!(tree.not_understood.is_none(), "{expression}");
        read(tree, tree.nodes.exprs.iter().last().unwrap().0)
    })
}

#[test]
fn expressions_have_their_types() {
    for (expected, expressions) in [
        ("int", "c + uc; -s; !x; x < d; 'a'; c << n; THREE; b->i; isnan(h); 2147483647; i, i; max(c + c, i)"),
        (
            "uint",
            "i + u; 0x80000000; 1u; abs(i); uv.s7; (unsigned)x; mul24(u, u); upsample((ushort)s, (ushort)s)",
        ),
        ("long", "u + n; 2147483648; (long int)i; i ? n : u"),
        ("size_t", "get_global_id(0); z + u; sizeof b; min(z, z)"),
        ("half", "h * 2; 1.0h; b[1].d; dot(hv, hv); sqrt(h)"),
        (
            "float",
            "h * x; 1e3f; *l; 1[l]; own(d); M_PI_F; vload_half(0, &b->d); v[1]; (float4)(x).y; pown(x, c)",
        ),
        ("double", "x * 1.0; 0x1p3; M_PI"),
        (
            "float4",
            "v * 2; b->v; vload4(0, l); convert_float4_rte(uv.lo); pow(v, 2); max(v, what); v * what; fmax(v, 0)",
        ),
        ("half4", "read_imageh(image, sampler, (int2)(0, 0)); hv.xxyz"),
        ("half2", "hv.hi"),
        ("short3", "hv > hv; isinf(hv); !hv"),
        ("__global const uchar *", "b->q + 1; &b[1].q[0]; i ? b->q : 0; i ? NULL : b->q"),
        ("__global const block *", "b++; ({ int k = 1; b + k; }); (__typeof__(*b) *)0"),
        ("__constant int (*)[3]", "table + 1"),
        ("ptrdiff_t", "l - l"),
        ("", "what; what + 1; z + n; max(i, c); v + uv; 1ll; (T *)l; v ? 1 : 2; sqrt(what)"),
    ] {
        for expression in expressions.replace("1; b", "1;b").replace("k; }", "k;}").split("; ") {
            let found = about(expression, |tree, id| tree.spell(tree[id].ty, ""));
            assert_eq!(found.unwrap_or_default(), expected, "{expression}");
        }
    }
}

#[test]
fn constants_are_folded_as_every_device_would() {
    for (expression, value) in [
        ("1 + 2 * 3 - 8 / TWO % 3", Some(6)),
        ("1 << 4 | 3 & 6 ^ 1", Some(19)),
        ("(char)200", Some(-56)),
        ("-1 < 1u", Some(0)),
        ("~0u", Some(u32::MAX.into())),
        ("0 ? 1 : 0 ? 2 : 017", Some(15)),
        ("sizeof(block) + sizeof table", Some(32 + 24)),
        ("sizeof(b)", None),
        ("(size_t)-1", None),
        ("1 / 0", None),
    ] {
        assert_eq!(about(expression, |tree, id| tree.constant(id)), value, "{expression}");
    }
}

#[test]
fn records_are_laid_out() {
    for (record, size, last_offset) in [
        ("struct { char a; float3 b; char c; }", Some(48), 32),
        ("struct __attribute__((packed)) { char a; int c; }", Some(5), 1),
        ("struct { char a; int c; } __attribute__((packed, aligned(2)))", Some(6), 1),
        ("struct { char a; char c __attribute__((aligned(8))); }", Some(16), 8),
        ("struct { short a[3]; struct { char b; union { long l; int c; }; }; }", Some(24), 16),
        ("union { char a[5]; short c; }", Some(6), 0),
        ("struct { size_t a; int c; }", None, 0),
    ] {
        with_tree(&format!("void f() {{ {record} s; s.c; }}"), |tree| {
            let ExprKind::Member { base, member, .. } = tree.nodes.exprs.iter().last().unwrap().1.kind else {
                panic!()
            };
            let Type::Record(id) = tree[base].ty else { panic!() };
            assert_eq!(tree[id].layout.map(|layout| layout.size), size, "{record}");
            assert_eq!(tree.offset(id, member.unwrap()), size.map(|_| last_offset), "{record}");
        });
    }
}

#[test]
fn calls_are_ambiguous_where_clang_finds_them_so() {
    let is_ambiguous =
        |call| about(call, |tree, id| matches!(tree.builtin_call(id), Some((_, Resolution::Ambiguous(_)))));
    for call in
        ["max(i, c)", "min(u, 1000)", "select(h, h, h > h)", "sqrt(i)", "clamp(x, 0.0, 1.0)", "fmax(h, x)"]
    {
        assert!(is_ambiguous(call), "{call}");
    }
    for call in
        ["pow(x, 2)", "mul24(c, s)", "select(x, x, i)", "clamp(v, 0.0, 1)", "max(i, what)", "min(z, u)"]
    {
        assert!(!is_ambiguous(call), "{call}");
    }
}

#[test]
fn names_resolve_to_the_innermost_declaration() {
    with_tree("int a; void f(int a) { a; { float a = a; } for (char a;;) a; a; }", |tree| {
        let uses = tree.nodes.exprs.iter().map(|(_, expr)| tree.spell(expr.ty, "").unwrap());
        assert_eq!(uses.collect::<Vec<_>>(), ["int", "float", "char", "int"]);
    });
}

#[test]
fn initialisers_know_what_they_fill() {
    let source = "struct s { char a[2]; struct { half4 v; long n; } in; };
        void f(float4 x) { struct s one[] = {1, 2, x, 3, {.in.n = 4}}; }";
    with_tree(source, |tree| {
        let targets = tree.nodes.elements.iter().map(|(_, element)| tree.spell(element.target, "").unwrap());
        assert_eq!(targets.collect::<Vec<_>>(), ["long", "char", "char", "half4", "long", "struct s"]);
    });
}

#[test]
fn an_item_that_is_not_understood_leaves_no_nodes() {
    with_tree(
        "struct s; int max(struct s { int a; } b) { b.a + 1; @ } void g(struct s *p) { max(p->a, 1); }",
        |tree| {
            assert!(matches!(
                tree.items[..],
                [Item::Declaration(_), Item::Skipped { .. }, Item::Declaration(_)]
            ));
            let (call, expr) = tree.nodes.exprs.iter().last().unwrap();
            assert!(
                matches!(expr.parent, Parent::Stmt(stmt) if matches!(tree[stmt].kind, StmtKind::Expression(_)))
            );
            assert_eq!((tree.nodes.exprs.len(), tree.builtin_call(call)), (4, None));
        },
    );
}

#[test]
fn edits_nest_and_copies_take_them_along() {
    let text = edited("int x = a + b * c;", |tree, edits| {
        for (_, expr) in tree.nodes.exprs.iter() {
            match expr.kind {
                ExprKind::Binary(_, left, right) => {
                    let (left, right): (Span, Span) = (tree[left].span, tree[right].span);
                    edits.replace(expr.span, "f(@, @, @)", &[left, right, left], "")?;
                }
                _ => edits.replace(expr.span, "[@]", &[expr.span], "")?,
            }
        }
        Ok(())
    });
    assert_eq!(text.replace(' ', ""), "intx=f([a],f([b],[c],[b]),[a]);");
}
