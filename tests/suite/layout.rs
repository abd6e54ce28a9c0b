//! The shape of `src/`: each folder imports only those that `lib.rs` lists before it, the files of a folder form no
//! circle, and the library's locks are those that survive a fork.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use proc_macro2::{Delimiter, TokenStream, TokenTree};
use test_support::root;

/// The names that lead from the crate to a module or an item.
type Route = Vec<String>;

/// What one file declares and mentions, outside its tests.
#[derive(Default)]
struct File {
    children: Vec<String>,
    /// What each imported name stands for, as written.
    imports: BTreeMap<String, Route>,
    globs: Vec<Route>,
    defined: BTreeSet<String>,
    /// Every path in its code and its private imports, as written.
    mentions: BTreeSet<Route>,
}

fn words(tokens: TokenStream) -> Vec<String> {
    let word = |token| match token {
        TokenTree::Group(group) if group.delimiter() == Delimiter::Brace => {
            [vec!["{".into()], words(group.stream()), vec!["}".into()]].concat()
        }
        TokenTree::Group(group) => [vec!["(".into()], words(group.stream()), vec![")".into()]].concat(),
        other => vec![other.to_string()],
    };
    tokens.into_iter().flat_map(word).collect()
}

/// Takes a path from the front of `rest`, and gives each path that its braces spell.
fn take_paths(rest: &mut &[&str], mut prefix: Route) -> Vec<Route> {
    loop {
        let word = *rest.split_off_first().unwrap();
        if word == "{" {
            let mut paths = Vec::new();
            while rest[0] != "}" {
                paths.extend(take_paths(rest, prefix.clone()));
                *rest = &rest[rest.iter().position(|word| [",", "}"].contains(word)).unwrap()..];
                *rest = rest.strip_prefix(&[","]).unwrap_or(rest);
            }
            *rest = &rest[1..];
            return paths;
        }
        if word != "self" || prefix.is_empty() {
            prefix.push(word.into());
        }
        let Some(more) = rest.strip_prefix(&[":", ":"]) else { return vec![prefix] };
        *rest = more;
    }
}

impl File {
    fn parse(text: &str) -> File {
        let code = text
            .split("\n#[cfg(test)]\nmod tests {")
            .next()
            .unwrap()
            .replace("#[cfg(test)]\nmod ", "// ")
            .replace("#[cfg(test)]\npub mod ", "// ");
        let words = words(code.parse().unwrap());
        let words: Vec<&str> = words.iter().map(String::as_str).collect();
        let (mut file, mut rest) = (File::default(), &words[..]);
        while !rest.is_empty() {
            let before = &words[..words.len() - rest.len()];
            match rest {
                ["mod", name, ";", ..] => file.children.push(name.to_string()),
                ["fn" | "struct" | "enum" | "trait" | "type" | "const" | "static" | "let", name, ..]
                | ["macro_rules", "!", name, ..] => _ = file.defined.insert(name.to_string()),
                _ => {}
            }
            if rest[0] == "use" && rest[1] != "<" {
                let is_public = before.ends_with(&["pub"]) || before.iter().rev().nth(3) == Some(&"pub");
                rest = &rest[1..];
                for mut path in take_paths(&mut rest, Vec::new()) {
                    match path.pop_if(|last| last == "*") {
                        Some(_) => file.globs.push(path.clone()),
                        None => _ = file.imports.insert(path.last().unwrap().clone(), path.clone()),
                    }
                    file.mentions.extend((!is_public).then_some(path));
                }
            } else if rest[0].starts_with(char::is_alphabetic) && !matches!(before, [.., "." | "mod"]) {
                file.mentions.extend(take_paths(&mut rest, Vec::new()));
            } else {
                rest = &rest[1..];
            }
        }
        file
    }
}

struct Crate(BTreeMap<Route, File>);

impl Crate {
    fn read(top: &Path) -> Crate {
        let (mut files, mut queue) = (BTreeMap::new(), vec![Route::new()]);
        while let Some(module) = queue.pop() {
            let stem = top.with_file_name(module.join("/"));
            let places = if module.is_empty() {
                vec![top.into()]
            } else {
                vec![stem.with_extension("rs"), stem.join("mod.rs")]
            };
            let file = File::parse(&places.iter().find_map(|place| fs::read_to_string(place).ok()).unwrap());
            queue.extend(
                file.children.iter().map(|child| [&module[..], std::slice::from_ref(child)].concat()),
            );
            files.insert(module, file);
        }
        Crate(files)
    }

    /// The module that defines what `path` names in `module`, if it is one of this crate's.
    fn resolve(&self, module: &[String], path: &[String], depth: u32) -> Option<Route> {
        let Some((first, rest)) = path.split_first() else { return Some(module.into()) };
        let (file, depth) = (self.0.get(module)?, depth.checked_sub(1)?);
        let through = |route: &Route, rest| self.resolve(module, &[&route[..], rest].concat(), depth);
        match first.as_str() {
            "crate" => self.resolve(&[], rest, depth),
            "self" => self.resolve(module, rest, depth),
            "super" => self.resolve(module.split_last()?.1, rest, depth),
            _ if file.children.contains(first) && (!rest.is_empty() || !file.defined.contains(first)) => {
                let child = [module, &path[..1]].concat();
                // An item that a macro defines is not seen.
                self.resolve(&child, rest, depth).or(Some(child))
            }
            _ if file.defined.contains(first) => Some(module.into()),
            _ if let Some(route) = file.imports.get(first) => through(route, rest),
            _ => file.globs.iter().find_map(|glob| self.resolve(&through(glob, &[])?, path, depth.min(4))),
        }
    }

    /// For each folder, which of its files and subfolders import which. Its own `mod.rs` is "mod".
    fn imports(&self) -> BTreeMap<Route, BTreeSet<(String, String)>> {
        let mut folders: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
        for (module, file) in &self.0 {
            // A lone lower-case word is most often a variable, and `use super::*` counts by what it is used for.
            let is_telling = |path: &&Route| path.len() > 1 || path[0].starts_with(char::is_uppercase);
            for used in
                file.mentions.iter().filter(is_telling).filter_map(|path| self.resolve(module, path, 16))
            {
                let shared = module.iter().zip(&used).take_while(|(a, b)| a == b).count();
                let [from, to] =
                    [module, &used].map(|route| route.get(shared).map_or("mod".into(), String::clone));
                if from != to {
                    folders.entry(module[..shared].to_vec()).or_default().insert((from, to));
                }
            }
        }
        folders
    }

    /// The imports that are left in each folder once all that lie on no circle have been taken away.
    fn circles(&self) -> Vec<String> {
        let mut found = Vec::new();
        for (folder, mut edges) in self.imports() {
            let is_loose = |edges: &BTreeSet<(String, String)>, (from, to): &(String, String)| {
                edges.iter().all(|other| other.0 != *to) || edges.iter().all(|other| other.1 != *from)
            };
            while let Some(loose) = edges.iter().find(|edge| is_loose(&edges, edge)).cloned() {
                edges.remove(&loose);
            }
            found.extend(edges.iter().map(|(from, to)| format!("{}: {from} -> {to}", folder.join("/"))));
        }
        found
    }

    fn upward_imports(&self) -> Vec<String> {
        let place = |name| self.0[&Route::new()].children.iter().position(|child| child == name);
        let imports = self.imports().remove(&Route::new()).unwrap();
        imports
            .iter()
            .filter(|(from, to)| place(to) > place(from))
            .map(|(from, to)| format!("{from} -> {to}"))
            .collect()
    }
}

fn assert_none(faults: Vec<String>) {
    assert!(faults.is_empty(), "{faults:#?}");
}

fn library() -> Crate {
    Crate::read(&root().join("src/lib.rs"))
}

#[test]
fn each_folder_imports_only_those_above_it() {
    assert_eq!(library().upward_imports(), [""; 0]);
}

#[test]
fn the_files_of_a_folder_form_no_circle() {
    let mut circles = library().circles();
    circles.extend(Crate::read(&root().join("src/bin/clshim/main.rs")).circles());
    assert_none(circles);
}

#[test]
fn the_library_uses_only_locks_that_survive_a_fork() {
    const LOCKS: [&str; 7] = ["Mutex", "RwLock", "Once", "OnceLock", "LazyLock", "Condvar", "ReentrantMutex"];
    let is_foreign = |path: &&Route| {
        ["std", "parking_lot"].contains(&&*path[0]) && path.iter().any(|name| LOCKS.contains(&&**name))
    };
    let files = library().0;
    let uses = files.iter().flat_map(|(module, file)| {
        file.mentions
            .iter()
            .filter(is_foreign)
            .map(|path| format!("{}: {}", module.join("/"), path.join("::")))
    });
    assert_none(uses.collect());
}

#[test]
fn faults_are_seen_through_globs_and_reexports() {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("low")).unwrap();
    for (name, text) in [
        ("lib.rs", "mod low; mod high;"),
        ("high.rs", "use crate::low::One; pub fn high() {}"),
        ("low/mod.rs", "mod a; mod b; mod c; pub use self::{a::One, b::Two};"),
        ("low/a.rs", "use super::*; pub struct One(Two);"),
        ("low/b.rs", "pub struct Two(Box<crate::low::One>);"),
        ("low/c.rs", "use super::{One, Two}; fn low() { crate::high::high() }"),
    ] {
        fs::write(folder.path().join(name), text).unwrap();
    }
    let faulty = Crate::read(&folder.path().join("lib.rs"));
    assert_eq!(faulty.upward_imports(), ["low -> high"]);
    assert_eq!(faulty.circles(), [": high -> low", ": low -> high", "low: a -> b", "low: b -> a"]);
}
