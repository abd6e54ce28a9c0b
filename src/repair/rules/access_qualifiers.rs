//! Removes `read_only`, `write_only` and `read_write` from what is neither an image nor a pipe.

use super::Edits;
use crate::repair::outcome::Stop;
use crate::repair::tree::{Declarator, Span, Step, Tree, Type};

pub fn run(tree: &Tree, edits: &mut Edits) -> Result<(), Stop> {
    for (_, declaration) in tree.nodes.declarations.iter() {
        let declarators = &tree[declaration.declarators];
        if declarators.is_empty() || !declarators.iter().all(|&id| is_plain_data(tree, &tree[id])) {
            continue;
        }
        let after_stars =
            declarators.iter().flat_map(|&id| &tree[tree[id].steps]).filter_map(|step| match step {
                Step::Pointer(words) => Some(*words),
                _ => None,
            });
        for &token in after_stars.chain([declaration.specifiers.words]).flat_map(|words| &tree[words.tokens])
        {
            let word = tree.text(token);
            if matches!(word.trim_start_matches('_'), "read_only" | "write_only" | "read_write") {
                edits.remove(Span::of(token), &format!("`{word}` is only for images and pipes"))?;
            }
        }
    }
    Ok(())
}

fn is_plain_data(tree: &Tree, declarator: &Declarator) -> bool {
    match declarator.ty {
        Type::Unknown => false,
        Type::Opaque(name) => !tree.symbols.text(name).starts_with(b"image"),
        _ => true,
    }
}
