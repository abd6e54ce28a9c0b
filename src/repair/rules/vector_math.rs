//! Replaces `fdim`, `fract`, `minmag` and `maxmag` where Clspv gets them wrong.
//!
//! Its library builds them on LLVM's `minimumnum` and `maximumnum`. Clspv crashes on those for a vector, and for
//! a scalar gives an instruction that may lose a number to a NaN, which `minmag` and `maxmag` must not.

use memchr::memmem;
use rustc_hash::FxHashMap;

use super::Edits;
use crate::repair::outcome::Stop;
use crate::repair::tree::{ExprKind, Scalar, Span, Tree};

const FUNCTIONS: [&str; 4] = ["fdim", "minmag", "maxmag", "fract"];

/// Whether the text has one of the names as a word.
pub fn scan(text: &[u8]) -> bool {
    let is_letter = |byte: Option<&u8>| byte.is_some_and(u8::is_ascii_alphanumeric);
    FUNCTIONS.iter().any(|name| memmem::find_iter(text, name).any(|at| !is_letter(text.get(at + name.len()))))
}

pub fn run(tree: &Tree, edits: &mut Edits) -> Result<(), Stop> {
    let mut helpers: FxHashMap<_, String> = FxHashMap::default();
    for (id, expr) in tree.nodes.exprs.iter() {
        let (ExprKind::Call { arguments, .. }, Some((element, width))) = (expr.kind, expr.ty.as_number())
        else {
            continue;
        };
        let Some((name, _)) = tree.builtin_call(id).filter(|(name, _)| FUNCTIONS.contains(name)) else {
            continue;
        };
        let reason = match width {
            1 if !name.ends_with("mag") => continue,
            1 => format!("Clspv's `{name}` is wrong for NaN, so its definition is written out"),
            _ => format!("Clspv crashes on `{name}` of a vector, so a function takes its place"),
        };
        let second = if name == "fract" { tree.decayed(tree[arguments][1]) } else { expr.ty };
        let (Some(function), Some(own_type), Some(second_type)) =
            (tree.function_around(expr.span), tree.spell(expr.ty, ""), tree.spell(second, ""))
        else {
            continue;
        };
        let own_name = helpers.entry((name, expr.ty, second)).or_default();
        if own_name.is_empty() {
            *own_name = edits.new_name(&format!("{name}_{own_type}"));
            let helper = Helper { builtin: name, element, width, own_type, second_type };
            let text = helper.text(own_name, tree, edits);
            edits.before(
                tree[tree[tree[function].declarator].declaration].span.start,
                &text,
                &[],
                &reason,
            )?;
        }
        edits.replace(Span::of(expr.span.start), own_name, &[], &reason)?;
    }
    Ok(())
}

/// A function takes the call's place, so that each argument is still evaluated once.
struct Helper<'a> {
    builtin: &'a str,
    element: Scalar,
    width: u8,
    own_type: String,
    second_type: String,
}

impl Helper<'_> {
    fn text(&self, name: &str, tree: &Tree, edits: &mut Edits) -> String {
        let Self { builtin, element, width, own_type, second_type } = self;
        let [x, y] = ["x_", "y_"].map(|stem| edits.new_name(stem));
        let each = |part: &dyn Fn(u8) -> String| {
            format!("({own_type})({})", (0..*width).map(part).collect::<Vec<_>>().join(", "))
        };
        let by_magnitude = |sign: char, on_a_tie: &str| {
            format!(
                "return fabs({x}) {sign} fabs({y}) ? {x} : fabs({y}) {sign} fabs({x}) ? {y} : {on_a_tie}({x}, {y});"
            )
        };
        let body = match *builtin {
            "minmag" => by_magnitude('<', "fmin"),
            "maxmag" => by_magnitude('>', "fmax"),
            "fdim" => format!("return {};", each(&|index| format!("fdim({x}.s{index:x}, {y}.s{index:x})"))),
            _ => {
                let (scalar, floors) = (element.name(), edits.new_name("floors_"));
                let fractions = each(&|index| format!("fract({x}.s{index:x}, &{floors}[{index}])"));
                let stored = each(&|index| format!("{floors}[{index}]"));
                format!("{scalar} {floors}[{width}]; {x} = {fractions}; *{y} = {stored}; return {x};")
            }
        };
        // OpenCL C 1.1 has no `static`.
        let linkage = if tree.dialect.version < 120 { "" } else { "static" };
        format!(
            "{linkage} __attribute__((always_inline)) {own_type} {name}({own_type} {x}, {second_type} {y}) {{ {body} }}"
        )
    }
}
