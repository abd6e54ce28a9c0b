//! What a build reads besides its source. Whatever might be read counts, and any doubt keeps it out of the cache.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

use memchr::memmem;

use super::Doubt;
use crate::includes::read;
use crate::quirks::clspv;
use crate::quirks::flags::{self, Flag};

/// A file's path or name, and its text.
pub type Named = (Vec<u8>, Vec<u8>);

/// Options that neither read nor write files, and that need no source for a debugger.
const PLAIN_OPTIONS: &str = "-D* -U* -I* -O* -w -W* -cl-* -qcom-* -pixel-* -ze-* -fregister-allocation -fkernel-* \
    -fno-kernel-*";
const CLOCKS: [&str; 3] = ["__TIME__", "__DATE__", "__TIMESTAMP__"];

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
    flags.iter().try_for_each(|flag| included_names(&flag.value).map(drop))?;
    let named = flags.iter().filter_map(|flag| flag.value.strip_prefix(b"-I"));
    let folders: Vec<_> =
        named.chain([&b"."[..]]).map(|folder| Path::new(OsStr::from_bytes(folder))).collect();

    let mut found = BTreeMap::new();
    let (mut room, mut followed) = (MAX_BYTES, 0);
    // Each name, with the folder of the file that has it.
    let mut wanted = Vec::new();
    for text in headers.iter().map(|(_, text)| &text[..]).chain([source]) {
        wanted.extend(included_names(text)?.into_iter().map(|name| (name, PathBuf::from("."))));
    }
    while let Some((name, beside)) = wanted.pop() {
        let mut is_found = headers.iter().any(|(given, _)| given == name.as_os_str().as_bytes());
        for path in folders.iter().copied().chain([&*beside]).map(|folder| folder.join(&name)) {
            let place = path.clone().into_os_string().into_vec();
            if !found.contains_key(&place)
                && let Some(text) = read(&path, &mut room)
                    .or(Err("an included file cannot be read, or they are too large"))?
            {
                // Without `.` and `..`, files that include each other would lead to ever longer paths.
                let beside = path.parent().and_then(|parent| parent.canonicalize().ok()).unwrap_or_default();
                wanted.extend(included_names(&text)?.into_iter().map(|name| (name, beside.clone())));
                found.insert(place.clone(), text);
            }
            is_found |= found.contains_key(&place);
        }
        if !is_found {
            return Err("it names a file to include that is not where the options say");
        }
        followed += 1;
        if followed > MAX_INCLUDES {
            return Err("it includes too many files");
        }
    }
    Ok(found.into_iter().collect())
}

fn is_plain(flag: &Flag) -> bool {
    (flag.matches_any(PLAIN_OPTIONS) || clspv::is_own_option(flag))
        && !flag.matches_any("-Wp,* -Wl,* -Wa,* -cl-nv-verbose")
}

fn is_word_byte(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || *byte == b'_'
}

/// Joins the lines that end in a backslash, as a compiler does before anything else.
fn spliced(text: &[u8]) -> Cow<'_, [u8]> {
    let (mut joined, mut copied) = (Vec::new(), 0);
    for backslash in memchr::memchr_iter(b'\\', text) {
        let after = &text[backslash + 1..];
        let blanks = after.iter().take_while(|byte| b" \t".contains(byte)).count();
        let line_end = match after[blanks..] {
            [b'\r', b'\n', ..] => 2,
            [b'\r' | b'\n', ..] => 1,
            _ => continue,
        };
        joined.extend(&text[copied..backslash]);
        copied = backslash + 1 + blanks + line_end;
    }
    if copied == 0 { text.into() } else { [&joined, &text[copied..]].concat().into() }
}

/// The names after each `#include`, be it in a comment or a branch that is not taken.
fn included_names(text: &[u8]) -> Result<Vec<PathBuf>, Doubt> {
    const UNCLEAR: Doubt = "it is not clear which files it reads";
    let text = &*spliced(text);
    let has = |part: &str| memmem::find(text, part.as_bytes()).is_some();
    if ["??/", "__has_include", "__has_embed", ".incbin"].into_iter().any(has) {
        return Err(UNCLEAR);
    }
    if may_read_the_clock(text) {
        return Err("it may use the date or time");
    }
    let mut names = Vec::new();
    for directive in ["include", "import", "embed"] {
        for start in memmem::find_iter(text, directive) {
            let blanks = text[..start].iter().rev().take_while(|byte| b" \t\x0B\x0C".contains(byte)).count();
            // A comment may stand between the `#` and the word.
            if !["#", "%:", "??=", "*/"].iter().any(|mark| text[..start - blanks].ends_with(mark.as_bytes()))
            {
                continue;
            }
            let rest = &text[start + directive.len()..];
            let (close, rest) = match rest.strip_prefix(b"_next").unwrap_or(rest).trim_ascii_start() {
                [b'"', rest @ ..] => (b'"', rest),
                [b'<', rest @ ..] => (b'>', rest),
                _ => return Err(UNCLEAR),
            };
            let name = &rest[..rest.iter().take(4096).position(|&byte| byte == close).ok_or(UNCLEAR)?];
            names.push(OsStr::from_bytes(name).into());
        }
    }
    Ok(names)
}

/// Whether a word is one of the clock's macros, or one end of it that could be pasted to the other.
fn may_read_the_clock(text: &[u8]) -> bool {
    let mut words = text.split(|byte| !is_word_byte(byte)).filter(|word| word.len() >= 2);
    words.any(|word| {
        (word.starts_with(b"__") || word.ends_with(b"__"))
            && CLOCKS
                .iter()
                .any(|clock| clock.as_bytes().starts_with(word) || clock.as_bytes().ends_with(word))
    })
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    fn names(text: &str) -> Option<Vec<PathBuf>> {
        included_names(text.as_bytes()).ok()
    }

    #[test]
    fn finds_an_include_however_it_is_spelt() {
        let spellings = [
            "#include \"a.h\"",
            " # include<a.h>",
            "#inc\\\r\nlude \\ \n<a.h>",
            "%:include_next <a.h>",
            "#/**/import <a.h>",
        ];
        for text in spellings {
            assert_eq!(names(text), Some(vec!["a.h".into()]), "{text}");
        }
        assert_eq!(names("// We include it all.\nint embedded, __kernel_x; /* important */"), Some(vec![]));
    }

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
            assert_eq!(names(text), None, "{text}");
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
}
