//! What a build reads besides its source. Whatever might be read counts, and any doubt keeps it out of the cache.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;

use super::directives::{self, Include, UNCLEAR};
use super::{Doubt, Named};
use crate::includes::read;
use crate::quirks::clspv;
use crate::quirks::flags::{self, Flag};
use crate::repair::{self, Declined, Request};

/// Options that neither read nor write files, and that need no source for a debugger.
const PLAIN_OPTIONS: &str = "-D* -U* -I* -O* -w -W* -cl-* -qcom-* -pixel-* -ze-* -fregister-allocation -fkernel-* \
    -fno-kernel-*";
/// Where Clang looks last.
const SYSTEM_FOLDERS: [&str; 2] = ["/usr/local/include", "/usr/include"];

const MAX_INCLUDES: usize = 4096;
const MAX_BYTES: u64 = 16 << 20;

/// Each file that an `#include` could lead to, with its text. A new file that would be found first adds to them.
/// `headers` are those that come with the call, and `from_variables` the options that the environment adds.
pub fn included_files(
    source: &[u8],
    headers: &[Named],
    options: &[u8],
    from_variables: &[Vec<u8>],
) -> Result<Vec<Named>, Doubt> {
    let mut flags = flags::parse(options);
    for value in from_variables {
        flags.extend(flags::parse(value).into_iter().filter(|flag| flag.value.starts_with(b"-")));
    }
    if !flags.iter().all(is_plain) {
        return Err("one of its options may read or write files, or is for debugging");
    }
    flags.iter().try_for_each(|flag| directives::includes(&flag.value).map(drop))?;
    let named = flags.iter().filter_map(|flag| flag.value.strip_prefix(b"-I"));
    let folders = named.chain([&b"."[..]]).map(|folder| Path::new(OsStr::from_bytes(folder))).collect();
    let mut search = Search {
        folders,
        headers,
        found: BTreeMap::new(),
        computed: FxHashSet::default(),
        room: MAX_BYTES,
        followed: 0,
    };

    let given: Vec<_> = headers.iter().map(|(_, text)| &text[..]).chain([source]).collect();
    given.iter().try_for_each(|text| search.follow(directives::includes(text)?, None))?;
    // Each file that a macro leads to may have more such lines, and more definitions.
    let (mut settled, mut clear) = (0, Ok(()));
    while !search.computed.is_empty() && settled != search.found.len() + search.computed.len() {
        settled = search.found.len() + search.computed.len();
        let texts = given.iter().copied().chain(search.found.values().map(Vec::as_slice));
        let definitions = texts.map(directives::definitions).collect::<Result<Vec<_>, _>>()?.concat();
        clear = Ok(());
        for (line, beside) in search.computed.clone() {
            match expansions(&line, &definitions, &flags) {
                Ok(includes) => search.follow(includes, beside)?,
                Err(doubt) => clear = Err(doubt),
            }
        }
    }
    clear.map(|()| search.found.into_iter().collect())
}

fn is_plain(flag: &Flag) -> bool {
    (flag.matches_any(PLAIN_OPTIONS) || clspv::is_own_option(flag))
        && !flag.matches_any("-Wp,* -Wl,* -Wa,* -cl-nv-verbose")
}

struct Search<'a> {
    folders: Vec<&'a Path>,
    headers: &'a [Named],
    found: BTreeMap<Vec<u8>, Vec<u8>>,
    /// Each line that names its file through macros, with the folder of the file that has it.
    computed: FxHashSet<(Vec<u8>, Option<PathBuf>)>,
    room: u64,
    followed: usize,
}

impl Search<'_> {
    /// `beside` is the folder of the file that has these lines, and `None` for a text that came with the call.
    fn follow(&mut self, includes: Vec<Include>, beside: Option<PathBuf>) -> Result<(), Doubt> {
        let mut wanted: Vec<_> = includes.into_iter().map(|include| (include, beside.clone())).collect();
        while let Some((include, beside)) = wanted.pop() {
            self.followed += 1;
            if self.followed > MAX_INCLUDES {
                return Err("it includes too many files");
            }
            let name = match &include {
                Include::Quoted(name) | Include::Angled(name) => name,
                Include::Computed(line) => {
                    self.computed.insert((line.clone(), beside));
                    continue;
                }
            };
            let mut is_found = self.headers.iter().any(|(given, _)| given == name.as_os_str().as_bytes());
            for path in self.folders.iter().copied().chain(beside.as_deref()).map(|folder| folder.join(name))
            {
                let place = path.clone().into_os_string().into_vec();
                if !self.found.contains_key(&place)
                    && let Some(text) = read(&path, &mut self.room)
                        .or(Err("an included file cannot be read, or they are too large"))?
                {
                    // Without `.` and `..`, files that include each other would lead to ever longer paths.
                    let folder =
                        path.parent().and_then(|parent| parent.canonicalize().ok()).unwrap_or_default();
                    wanted.extend(
                        directives::includes(&text)?
                            .into_iter()
                            .map(|include| (include, Some(folder.clone()))),
                    );
                    self.found.insert(place.clone(), text);
                }
                is_found |= self.found.contains_key(&place);
            }
            // A header that serves several languages names theirs too, such as `<metal_stdlib>`. If this compiler
            // takes that branch and the build succeeds, the file is one of its own.
            let is_compilers_own = || {
                matches!(include, Include::Angled(_))
                    && beside.is_some()
                    && self.folders.iter().all(|folder| folder.is_dir())
                    && !SYSTEM_FOLDERS.iter().any(|folder| Path::new(folder).join(name).exists())
            };
            if !is_found && !is_compilers_own() {
                return Err("it names a file to include that is not where the options say");
            }
        }
        Ok(())
    }
}

/// What an `#include` line could become. Only the options' macros may take part, except that the line may be one word
/// that the texts define, in any number of ways.
fn expansions(line: &[u8], definitions: &[Named], flags: &[Flag]) -> Result<Vec<Include>, Doubt> {
    let in_texts = definitions.iter().filter(|(name, _)| name == line).map(|(_, body)| body.trim_ascii());
    let mut lines: FxHashSet<_> = in_texts.filter(|body| !body.is_empty()).collect();
    let in_options = |word: &[u8]| -> Vec<&[u8]> {
        let defined = flags.iter().filter_map(|flag| flag.value.strip_prefix(b"-D"));
        defined.filter(|definition| directives::words(definition).next() == Some(word)).collect()
    };
    if lines.is_empty() || !in_options(line).is_empty() {
        lines.insert(line);
    }
    let options = flags::spell(flags);
    let expand = |line: &[u8]| {
        let (mut words, mut unseen) = (FxHashSet::default(), Vec::from_iter(directives::words(line)));
        while let Some(word) = unseen.pop() {
            if words.insert(word) {
                let bodies = in_options(word);
                // Pasting could make a word that we have not seen.
                if bodies.iter().any(|body| body.windows(2).any(|pair| pair == b"##")) {
                    return Err(UNCLEAR);
                }
                unseen.extend(bodies.into_iter().flat_map(directives::words));
            }
        }
        let is_fixed = !definitions.iter().any(|(name, _)| words.contains(&name[..]));
        let request = Request { options: &options, ..Request::default() };
        match repair::repair(&[b"#include ", line, b"\n"].concat(), &request) {
            Err(Declined::UnseenInclude(name)) if is_fixed => Ok(Include::Quoted(name.into())),
            _ => Err(UNCLEAR),
        }
    };
    lines.into_iter().map(expand).collect()
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn doubts_what_it_cannot_follow() {
        for text in [
            "#include NAME",
            "#include /**/ <a.h>",
            "#if __has_include(<a.h>)",
            "x = __TIME__[7]",
            "CAT(__DA, TE__)",
            "#define BUILT_IN(name) __ ## name ## __",
        ] {
            assert!(included_files(text.as_bytes(), &[], b"", &[]).is_err(), "{text}");
        }
        for options in ["-include a.h", "@file", "-g", "-DT=__TIME__", "-Wp,-include,a.h", "-save-temps=x"] {
            assert!(included_files(b"", &[], options.as_bytes(), &[]).is_err(), "{options}");
        }
        assert!(included_files(b"", &[], b"", &[b"-include a.h".into()]).is_err());
    }

    #[test]
    fn follows_files_that_include_each_other() {
        let folder = tempfile::tempdir().unwrap();
        fs::create_dir(folder.path().join("sub")).unwrap();
        fs::write(folder.path().join("a.h"), "#include \"sub/b.h\"").unwrap();
        fs::write(folder.path().join("sub/b.h"), "#include \"../a.h\"\n#include \"c.h\"").unwrap();
        let options = format!("-I '{}'", folder.path().display());
        let files = || included_files(b"#include <a.h>", &[], options.as_bytes(), &[]);
        assert!(files().is_err());
        fs::write(folder.path().join("sub/c.h"), "int c;").unwrap();
        assert!(files().unwrap().iter().any(|(path, text)| path.ends_with(b"sub/c.h") && text == b"int c;"));
    }

    #[test]
    fn follows_a_name_that_the_options_macros_make() {
        let folder = tempfile::Builder::new().prefix("kernels").tempdir().unwrap();
        let write = |name: &str, text: &str| fs::write(folder.path().join(name), text).unwrap();
        write("a.h", "#ifdef METAL\n#include <metal_stdlib>\n#endif\n#define NEXT TEXT(PATH/b.h)\n");
        write("b.h", "int b;");
        let options = format!("-D PATH={} -D SPELL(x)=#x -D TEXT(x)=SPELL(x)", folder.path().display());
        let files = |source: &str| {
            included_files(source.as_bytes(), &[], options.as_bytes(), &[]).map(|files| files.len())
        };
        assert_eq!(files("#include TEXT(PATH/a.h)\n"), Ok(1));
        assert_eq!(files("#include TEXT(PATH/a.h)\n#include NEXT\n"), Ok(2));
        for redefinition in ["#define a b", "#undef PATH", "# define SPELL(x) \"b.h\""] {
            assert_eq!(files(&format!("{redefinition}\n#include TEXT(PATH/a.h)\n")), Err(UNCLEAR));
        }
        assert!(files("#include <metal_stdlib>").is_err());
    }
}
