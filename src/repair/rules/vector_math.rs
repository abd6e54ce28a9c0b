//! Computes `fdim`, `minmag`, `maxmag` and `fract` of vectors one element at a time.
//!
//! Clspv's library builds them on LLVM's `minimumnum` and `maximumnum`, which Clspv translates only for scalars:
//! on a vector it crashes.

use memchr::memmem;
use rustc_hash::FxHashMap;

use super::Edits;
use crate::repair::outcome::Stop;
use crate::repair::tree::{ExprKind, Scalar, Span, Tree, Type};

const FUNCTIONS: [&str; 4] = ["fdim", "minmag", "maxmag", "fract"];

/// Whether the text has one of the names as a word.
pub fn scan(text: &[u8]) -> bool {
    let is_letter = |byte: Option<&u8>| byte.is_some_and(u8::is_ascii_alphanumeric);
    FUNCTIONS.iter().any(|name| memmem::find_iter(text, name).any(|at| !is_letter(text.get(at + name.len()))))
}

pub fn run(tree: &Tree, edits: &mut Edits) -> Result<(), Stop> {
    let mut helpers: FxHashMap<_, String> = FxHashMap::default();
    for (id, expr) in tree.nodes.exprs.iter() {
        let (ExprKind::Call { arguments, .. }, Type::Vector(element, width)) = (expr.kind, expr.ty) else {
            continue;
        };
        let Some((name, _)) = tree.builtin_call(id).filter(|(name, _)| FUNCTIONS.contains(name)) else {
            continue;
        };
        let second = if name == "fract" { tree.decayed(tree[arguments][1]) } else { expr.ty };
        let (Some(function), Some(second_type)) = (tree.function_around(expr.span), tree.spell(second, ""))
        else {
            continue;
        };
        let reason = format!("Clspv crashes on `{name}` of a vector, so it is computed for each element");
        let own_name = helpers.entry((name, expr.ty, second)).or_default();
        if own_name.is_empty() {
            let helper = Helper { builtin: name, element, width, second_type };
            *own_name = edits.new_name(&format!("{name}_{}{width}", element.name()));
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
    second_type: String,
}

impl Helper<'_> {
    fn text(&self, name: &str, tree: &Tree, edits: &mut Edits) -> String {
        let Self { builtin, element, width, second_type } = self;
        let (scalar, vector) = (element.name(), format!("{}{width}", element.name()));
        let [x, y] = ["x_", "y_"].map(|stem| edits.new_name(stem));
        let each = |part: &dyn Fn(u8) -> String| {
            format!("({vector})({})", (0..*width).map(part).collect::<Vec<_>>().join(", "))
        };
        let body = if *builtin == "fract" {
            let floors = edits.new_name("floors_");
            let fractions = each(&|index| format!("fract({x}.s{index:x}, &{floors}[{index}])"));
            let stored = each(&|index| format!("{floors}[{index}]"));
            format!("{scalar} {floors}[{width}]; {x} = {fractions}; *{y} = {stored}; return {x};")
        } else {
            format!("return {};", each(&|index| format!("{builtin}({x}.s{index:x}, {y}.s{index:x})")))
        };
        // OpenCL C 1.1 has no `static`.
        let linkage = if tree.dialect.version < 120 { "" } else { "static" };
        format!(
            "{linkage} __attribute__((always_inline)) {vector} {name}({vector} {x}, {second_type} {y}) {{ {body} }}"
        )
    }
}
