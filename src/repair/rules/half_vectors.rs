//! Loads and stores three or sixteen halves in local or private memory one by one.
//!
//! Clspv makes the address of each half in two steps of different types, first the argument's and then the
//! function's own, and loses one of them. Here both offsets go into the one that the scalar functions take.

use memchr::memmem;

use super::Edits;
use crate::repair::outcome::Stop;
use crate::repair::token::Space;
use crate::repair::tree::{Binary, ExprId, ExprKind, Span, Tree, Type, Unary};

const REASON: &str = "Clspv misplaces these halves in local and private memory, so each is accessed alone";

pub fn scan(source: &[u8]) -> bool {
    ["vload_half", "vloada_half", "vstore_half", "vstorea_half"]
        .iter()
        .any(|name| memmem::find(source, name.as_bytes()).is_some())
}

pub fn run(tree: &Tree, edits: &mut Edits) -> Result<(), Stop> {
    let mut names = None;
    for (_, expr) in tree.nodes.exprs.iter() {
        let ExprKind::Call { function: None, arguments } = expr.kind else { continue };
        let Some(access) = Access::named(tree.text(expr.span.start)) else { continue };
        let (data, offset, pointer) = match (access.stores, &tree[arguments]) {
            (false, &[offset, pointer]) => (None, offset, pointer),
            (true, &[data, offset, pointer]) => (Some(data), offset, pointer),
            _ => continue,
        };
        let is_near = matches!(tree.decayed(pointer), Type::Pointer { place, .. } if matches!(place.space, Space::Local | Space::Private));
        let is_whole =
            |data: ExprId| matches!(tree[data].ty, Type::Vector(_, width) if width == access.width);
        if !is_near || !data.is_none_or(is_whole) {
            continue;
        }
        let [value, at, base] = names
            .get_or_insert_with(|| ["halves", "first_half", "half_base"].map(|stem| edits.new_name(stem)));
        let (start, steps) = split(tree, pointer);
        let mut text = String::from("({ ");
        if data.is_some() {
            text += &format!("__auto_type {value} = (@); ");
        }
        text += &format!("size_t {at} = (size_t)(@) * {}; __auto_type {base} = (@); ", access.stride);
        text += &format!("{at} += (@); ").repeat(steps.len());
        let each = (0..access.width).map(|index| match data {
            Some(_) => format!("vstore_half{}({value}.s{index:x}, {at} + {index}, {base})", access.rounding),
            None => format!("vload_half({at} + {index}, {base})"),
        });
        let each = each.collect::<Vec<_>>();
        text += &match data {
            Some(_) => format!("{}; }})", each.join("; ")),
            None => format!("(float{})({}); }})", access.width, each.join(", ")),
        };
        let operands = data.into_iter().chain([offset, start]).chain(steps);
        let spans: Vec<Span> = operands.map(|operand| tree[operand].span).collect();
        edits.replace(expr.span, &text, &spans, REASON)?;
    }
    Ok(())
}

/// What the name of a function such as `vstorea_half3_rtz` says.
struct Access<'a> {
    stores: bool,
    width: u8,
    /// How many halves one step of the offset is.
    stride: u8,
    rounding: &'a str,
}

impl<'a> Access<'a> {
    fn named(name: &'a str) -> Option<Self> {
        let (verb, rest) = name.split_once("_half")?;
        let (width, rounding) = [(3, "3"), (16, "16")]
            .into_iter()
            .find_map(|(width, digits): (u8, _)| Some((width, rest.strip_prefix(digits)?)))?;
        let (stores, stride) = match verb {
            "vload" | "vstore" => (verb == "vstore", width),
            "vloada" | "vstorea" => (verb == "vstorea", width.next_power_of_two()),
            _ => return None,
        };
        let is_known = rounding.is_empty() || stores && ["_rte", "_rtz", "_rtp", "_rtn"].contains(&rounding);
        is_known.then_some(Self { stores, width, stride, rounding })
    }
}

/// Takes `p + a + b` or `&p[a]` apart, into the pointer and the numbers in the order of the source.
fn split(tree: &Tree, mut pointer: ExprId) -> (ExprId, Vec<ExprId>) {
    let mut steps = Vec::new();
    loop {
        let sum = match tree[tree.without_parentheses(pointer)].kind {
            ExprKind::Binary(Binary::Add, base, step) => Some((base, step)),
            ExprKind::Unary(Unary::Address, element) => match tree[tree.without_parentheses(element)].kind {
                ExprKind::Index { base, index } => Some((base, index)),
                _ => None,
            },
            _ => None,
        };
        let Some((base, step)) = sum.filter(|&(base, _)| tree.decayed(base).is_pointer()) else { break };
        pointer = base;
        steps.push(step);
    }
    steps.reverse();
    (pointer, steps)
}

#[cfg(test)]
mod tests {
    use crate::repair::tree::tests::edited;

    #[test]
    fn other_widths_and_buffers_stay() {
        let source =
            "void f ( local half * a , global half * b ) { vload_half4 ( 0 , a ) ; vload_half3 ( 0 , b ) ; }";
        assert_eq!(edited(source, super::run), source);
    }

    #[test]
    fn every_operand_is_evaluated_once() {
        let source =
            "void f(local half *a, float3 v, int i, int j) { vstorea_half3_rtz(v++, i++, &a[j++] + 1); }";
        let text = edited(source, super::run).replace(' ', "");
        assert_eq!(text.matches("++").count(), 3, "{text}");
        assert!(text.contains("(i++)*4;") && text.matches("vstore_half_rtz(").count() == 3, "{text}");
    }
}
