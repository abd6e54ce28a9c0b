//! Puts `const` data that lasts as long as the program into `__constant`, where the language has no other space
//! for it. The rule for address spaces then mends the pointers to it.

use super::Edits;
use crate::repair::outcome::Stop;
use crate::repair::token::{Kind, Space, Word};
use crate::repair::tree::{Base, DeclaratorId, QualifierWords, Span, Step, Tree, Type};

pub fn run(tree: &Tree, edits: &mut Edits) -> Result<(), Stop> {
    if tree.dialect.has_program_globals {
        return Ok(());
    }
    for (_, declaration) in tree.nodes.declarations.iter() {
        let (specifiers, declarators) = (&declaration.specifiers, &tree[declaration.declarators]);
        let is_ours = !specifiers.is_typedef && !specifiers.words.is_opaque;
        let misplaced: Vec<_> =
            declarators.iter().copied().filter(|&id| is_ours && is_misplaced(tree, id)).collect();
        // The specifiers are shared, so they can only change for all.
        let (Some(&first), true) = (misplaced.first(), misplaced.len() == declarators.len()) else {
            continue;
        };
        let reason = |id| {
            format!("`{}` lasts as long as the program, so it must lie in __constant memory", tree.name(id))
        };
        let has_space = matches!(specifiers.base, Base::Typedef { declarator, .. } if tree[declarator].qualifiers.space.is_some());
        if !has_space {
            make_constant(tree, edits, specifiers.words, &reason(first))?;
        }
        // A pointer that never changes can only have been given the address of other such data.
        for id in misplaced {
            for step in &tree[tree[id].steps] {
                if let Step::Pointer(words) = *step {
                    make_constant(tree, edits, words, &reason(id))?;
                }
            }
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
}

fn make_constant(tree: &Tree, edits: &mut Edits, words: QualifierWords, reason: &str) -> Result<(), Stop> {
    let written = || tree[words.tokens].iter().map(|&token| (token, tree.token(token).kind));
    match written().find(|(_, kind)| matches!(kind, Kind::Word(Word::Space(_)))) {
        Some((token, Kind::Word(Word::Space(Space::Global)))) => {
            edits.replace(Span::of(token), "__constant", &[], reason)
        }
        Some(_) => Ok(()),
        None => {
            let word_const = written().find(|(_, kind)| *kind == Kind::Word(Word::Const));
            edits.before(word_const.map_or(words.start, |(token, _)| token), "__constant", &[], reason)
        }
    }
}
