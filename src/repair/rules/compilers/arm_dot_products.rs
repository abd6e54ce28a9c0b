//! Gives a compiler that lacks `cl_arm_integer_dot_product` its functions, in exact integer arithmetic.

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use super::case::Case;
use crate::repair::outcome::Stop;
use crate::repair::rejection::Reach;
use crate::repair::rules::edits::Edits;
use crate::repair::tree::{ExprKind, Scalar, Span, Type};

pub fn run(case: &Case, edits: &mut Edits) -> Result<(), Stop> {
    let tree = case.tree;
    let mut helpers = FxHashMap::default();
    for (_, call) in tree.nodes.exprs.iter() {
        let ExprKind::Call { function: None, arguments } = call.kind else { continue };
        let name = tree.text(call.span.start);
        // A scalar may stand for either vector.
        let vector = tree[arguments].iter().take(2).find_map(|&argument| match tree[argument].ty {
            Type::Vector(element, width) => Some((element, width)),
            _ => None,
        });
        let Some((element, width)) = vector else { continue };
        let Some(extension) = extension(name, element, width) else { continue };
        if case.device_has(extension) && case.rejection.reach != Reach::Anything {
            continue;
        }
        let reason = format!("the compiler lacks `{name}`, so it is written out");
        let key = (name, element);
        if let Entry::Vacant(place) = helpers.entry(key) {
            let helper = edits.new_name(&format!("exact_{name}_{}{width}", element.name()));
            let storage = if tree.dialect.version >= 120 { "static " } else { "" };
            edits.before(
                0,
                &format!("{storage}{}", definition(&helper, name, element, width)),
                &[],
                &reason,
            )?;
            place.insert(helper);
        }
        edits.replace(Span::of(call.span.start), &helpers[&key], &[], &reason)?;
    }
    Ok(())
}

/// The one that has this function for these vectors.
fn extension(name: &str, element: Scalar, width: u8) -> Option<&'static str> {
    Some(match (name, element, width) {
        ("arm_dot", Scalar::Char | Scalar::UChar, 4) => "cl_arm_integer_dot_product_int8",
        ("arm_dot_acc", Scalar::Char | Scalar::UChar, 4) => "cl_arm_integer_dot_product_accumulate_int8",
        ("arm_dot_acc", Scalar::Short | Scalar::UShort, 2) => "cl_arm_integer_dot_product_accumulate_int16",
        ("arm_dot_acc_sat", Scalar::Char | Scalar::UChar, 4) => {
            "cl_arm_integer_dot_product_accumulate_saturate_int8"
        }
        _ => return None,
    })
}

/// The sum is formed in `uint`, where it wraps as the instruction's does and overflow is defined.
fn definition(helper: &str, name: &str, element: Scalar, width: u8) -> String {
    let result = if element == element.unsigned() { "uint" } else { "int" };
    let products: Vec<_> = (0..width).map(|lane| format!("(uint)a.s{lane} * (uint)b.s{lane}")).collect();
    let (sum, vector) = (products.join(" + "), format!("{}{width}", element.name()));
    let (accumulator, value) = match name {
        "arm_dot" => (String::new(), format!("({result})({sum})")),
        "arm_dot_acc" => (format!(", {result} c"), format!("({result})({sum} + (uint)c)")),
        _ => (format!(", {result} c"), format!("add_sat(({result})({sum}), c)")),
    };
    format!("{result} {helper}({vector} a, {vector} b{accumulator}) {{ return {value}; }}")
}
