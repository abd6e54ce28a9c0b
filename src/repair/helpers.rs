//! Whether a program hands pointers from one of its functions to another.
//!
//! Clspv optimises a helper before it knows what the helper's pointers lead to. When the two meet, an address has
//! been made in two steps of different types, and Clspv drops one of them. If it inlines first, there is one step.

use super::analysis::Analysis;
use super::facts::Facts;
use super::files::Texts;
use super::request::Request;
use super::tree::{self, ExprKind, Tree};

/// `true` if in doubt, but `false` past a limit. Inlining changes no meaning, so a wrong belief about the
/// preprocessor needs no guard here.
pub fn may_pass_pointers_to_helpers(source: &[u8], request: &Request) -> bool {
    let (texts, facts) = (Texts::new(), Facts::default());
    let answer = Analysis::new(&texts, source, request, &facts).and_then(|analysis| {
        let Analysis { stream, symbols, dialect, .. } = &analysis;
        let tree = tree::parse(&stream.tokens, symbols, *dialect, &stream.pragmas)
            .map_err(|stop| analysis.decline(stop))?;
        Ok(stream.unseen_include.is_some() || tree.not_understood.is_some() || passes_pointers(&tree))
    });
    answer.unwrap_or_else(|declined| !declined.is_final())
}

fn passes_pointers(tree: &Tree) -> bool {
    tree.nodes.exprs.iter().any(|(_, expr)| match expr.kind {
        ExprKind::Call { function: Some(_), arguments } => {
            expr.ty.is_pointer() || tree[arguments].iter().any(|&value| tree.decayed(value).is_pointer())
        }
        _ => false,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_calls_of_the_programs_own_functions_count() {
        let helpers = "int value(int a); int read(local int *a); constant int *table(void);";
        for (body, expected) in [
            ("value(tile[0]); vload2(0, tile);", false),
            ("read(tile);", true),
            ("\n#define CALL read(&tile[1])\nCALL;", true),
            ("\n#if 0\nread(tile);\n#endif\n", false),
            ("table();", true),
            ("\n#include <unseen.h>\n", true),
        ] {
            let source = format!("{helpers} kernel void k(void) {{ local int tile[2]; {body} }}");
            assert_eq!(
                may_pass_pointers_to_helpers(source.as_bytes(), &Request::default()),
                expected,
                "{body}"
            );
        }
    }
}
