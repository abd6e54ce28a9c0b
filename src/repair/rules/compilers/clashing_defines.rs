//! Moves a `-D` into the source, where it comes after the compiler's own header and cannot break it.
//!
//! OpenCV's `-D depth=0` meets a member called `depth` in the header of Mali's compiler.

use rustc_hash::FxHashSet;

use super::case::Case;
use crate::repair::amendment::Amendment;
use crate::repair::options::{has_quotes, joined_options, macro_directive, macro_name};
use crate::repair::rejection::Reach;

/// Macros whose names begin so may be meant for that header.
const RESERVED: [&str; 4] = ["__", "cl_", "cles_", "CL_"];

pub fn run(case: &Case, amendment: &mut Amendment) {
    let (options, rejection) = (joined_options(case.request.options), case.rejection);
    let is_suspect = |spelling: &[u8], name: &[u8]| {
        // Some drivers split options at every space, whatever the quotes say.
        let is_misread = rejection.refuses_options && has_quotes(spelling);
        is_misread || rejection.mentions(name) || rejection.reach == Reach::Anything
    };
    let defined = options.iter().filter(|(_, value)| value.starts_with(b"-D"));
    let suspects =
        defined.filter_map(|(spelling, value)| movable_name(value).filter(|name| is_suspect(spelling, name)));
    let is_reserved = |name: &[u8]| RESERVED.iter().any(|start| name.starts_with(start.as_bytes()));
    // In the source it would win over a value that the driver is known to put in its place.
    let is_overridden = |name: &[u8]| case.facts.overridden.iter().any(|known| known == name);
    let moved: FxHashSet<_> = suspects.filter(|name| !is_reserved(name) && !is_overridden(name)).collect();

    let (mut spellings, mut reasons) = (Vec::new(), Vec::new());
    for (spelling, value) in &options {
        let Some(name) = movable_name(value).filter(|name| moved.contains(name)).map(String::from_utf8_lossy)
        else {
            spellings.push(spelling.clone());
            continue;
        };
        let reason = format!("`{name}` is set here, after the compiler's own header");
        amendment.put_first(macro_directive(&value[2..], value[1] == b'D'), reason);
        reasons.push(format!("-{}{name} moves into the source", char::from(value[1])));
    }
    amendment.set_options(&spellings, reasons);
}

/// `None` unless it is a `-D` or `-U` that makes one whole directive: an open comment would run on into the source.
fn movable_name(option: &[u8]) -> Option<&[u8]> {
    let [b'-', b'D' | b'U', operand @ ..] = option else { return None };
    let name = macro_name(operand);
    (!name.is_empty() && memchr::memmem::find(operand, b"/*").is_none()).then_some(name)
}
