//! Makes a function that is only ever declared `inline` also `static`. By C99's rules it otherwise has no body to
//! call wherever the compiler chooses not to inline it.

use rustc_hash::FxHashMap;

use super::case::Case;
use crate::repair::outcome::Stop;
use crate::repair::rules::edits::Edits;
use crate::repair::tree::{Context, Span};

pub fn run(case: &Case, edits: &mut Edits) -> Result<(), Stop> {
    let tree = case.tree;
    // The `inline` of each declaration of each function, or `None` if one of them gives it a body after all.
    let mut keywords = FxHashMap::<_, Option<Vec<u32>>>::default();
    for (_, declarator) in tree.nodes.declarators.iter() {
        let Some(function) = declarator.function else { continue };
        let declaration = &tree[declarator.declaration];
        let is_plain = declaration.context == Context::Program
            && declaration.declarators.len() == 1
            && !declaration.specifiers.is_extern
            && !(tree[function].is_static || tree[function].is_kernel);
        let mut words = tree[declaration.specifiers.words.tokens].iter().copied();
        let keyword = words.find(|&word| tree.text(word).trim_matches('_') == "inline").filter(|_| is_plain);
        let known = keywords.entry(function).or_insert(Some(Vec::new()));
        *known = known.take().zip(keyword).map(|(mut known, keyword)| {
            known.push(keyword);
            known
        });
    }
    keywords.retain(|&function, known| known.is_some() && tree[tree[function].declarator].body.is_some());
    // A linker may stop at the first that it misses.
    if !keywords.keys().any(|&function| case.rejection.suspects(tree.name(tree[function].declarator))) {
        return Ok(());
    }
    for (function, known) in keywords {
        let reason =
            format!("`{}` needs a body for calls that are not inlined", tree.name(tree[function].declarator));
        for keyword in known.into_iter().flatten() {
            match tree.dialect.version {
                120.. => edits.before(keyword, "static", &[], &reason)?,
                // There is no `static` yet, and other programs may have a function of this name.
                _ if case.request.will_be_linked => {}
                _ => edits.remove(Span::of(keyword), &reason)?,
            }
        }
    }
    Ok(())
}
