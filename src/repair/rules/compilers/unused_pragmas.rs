//! Takes out the pragma for an extension that the device lacks and the source does not use.

use super::case::Case;
use crate::repair::amendment::Amendment;
use crate::repair::tree::{ExprKind, Scalar, Type};

pub fn run(case: &Case, amendment: &mut Amendment) {
    // Test suites enable a made-up name to provoke a warning.
    let is_absent =
        |name: &str| (name.starts_with("cl_") || name.starts_with("cles_")) && !case.device_has(name);
    let pragmas = case.extension_pragmas();
    let suspects: Vec<_> =
        pragmas.filter(|it| is_absent(it.extension) && case.rejection.suspects(it.extension)).collect();
    if suspects.is_empty() || case.is_probe() {
        return;
    }
    // Without the pragma most uses fail to compile. These could instead be given a narrower type, or no atomicity.
    let has_word = |wanted: fn(&str) -> bool| case.foreign_words().any(wanted);
    let uses_double = has_word(|word| word.contains("double")) || has_double_literal(case);
    let (uses_half, uses_atomics) =
        (case.computes_with(Scalar::Half), has_word(|word| word.starts_with("atom_")));
    for pragma in suspects {
        let is_used = match pragma.extension {
            name if name.ends_with("_fp64") => uses_double,
            name if name.ends_with("_fp16") => uses_half,
            name => name.ends_with("_atomics") && uses_atomics,
        };
        if !is_used {
            amendment.blank(pragma.text, format!("the device lacks {}, which is not used", pragma.extension));
        }
    }
}

fn has_double_literal(case: &Case) -> bool {
    let tree = case.tree;
    tree.nodes.exprs.iter().any(|(_, expr)| {
        let is_float = matches!(expr.ty, Type::Scalar(scalar) if scalar.is_float());
        matches!(expr.kind, ExprKind::Literal)
            && is_float
            && !tree.text(expr.span.start).ends_with(['f', 'F', 'h', 'H'])
    })
}
