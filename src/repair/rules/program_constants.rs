//! Puts `const` data that lasts as long as the program into `__constant`, where the language has no other space
//! for it. The rule for address spaces then mends the pointers to it.

use super::Edits;
use crate::repair::outcome::Stop;
use crate::repair::token::{Kind, Space, Word};
use crate::repair::tree::{DeclaratorId, Span, Tree, Type};

pub fn run(tree: &Tree, edits: &mut Edits) -> Result<(), Stop> {
    if tree.dialect.has_program_globals {
        return Ok(());
    }
    for (_, declaration) in tree.nodes.declarations.iter() {
        let (specifiers, declarators) = (&declaration.specifiers, &tree[declaration.declarators]);
        // The specifiers are shared, so they can only change for all.
        let is_due = !specifiers.is_typedef && declarators.iter().all(|&id| is_misplaced(tree, id));
        let Some(&first) = declarators.first().filter(|_| is_due) else { continue };
        let reason = format!(
            "`{}` lasts as long as the program, so it must lie in __constant memory",
            tree.name(first)
        );
        let mut words = tree[specifiers.words.tokens].iter().copied();
        let is = |token: u32, word| tree.token(token).kind == Kind::Word(word);
        if tree[first].qualifiers.space.is_none() {
            let token = words.find(|&token| is(token, Word::Const)).unwrap_or(specifiers.span.start);
            edits.before(token, "__constant", &[], &reason)?;
        } else if let Some(token) = words.find(|&token| is(token, Word::Space(Space::Global))) {
            edits.replace(Span::of(token), "__constant", &[], &reason)?;
        }
    }
    Ok(())
}

fn is_misplaced(tree: &Tree, id: DeclaratorId) -> bool {
    let declarator = &tree[id];
    tree.is_program_data(id)
        && declarator.function.is_none()
        && declarator.qualifiers.is_const
        && matches!(declarator.qualifiers.space, None | Some(Space::Global))
        // A `const sampler_t` is valid as it is.
        && !matches!(tree.without_arrays(declarator.ty), Type::Opaque(_) | Type::Unknown)
        // Clspv crashes on addresses in constant data, where it now fails cleanly.
        && !tree.holds_pointers(declarator.ty)
}
