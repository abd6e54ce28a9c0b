//! Reading the text of `clshim.toml`.
//!
//! Each profile is parsed by itself, so that an unclosed quote or bracket cannot take the next one with it. One with a
//! mistake is left out whole: without a misspelt condition, the rest would apply to everything.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::profile::{Assignment, Condition, Origin, Profile};
use super::table::{ROWS, Row, Scope};
use super::value::nearest;

const CONDITIONS: [&str; 4] = ["program", "platform", "device", "driver"];

/// What is wrong, and at which byte of its section.
type Mistake = (usize, String);

/// Each profile of a file, or the one line that says why it is left out.
pub(super) fn parse(file: &Path, text: &str) -> Vec<Result<Profile, String>> {
    // Files that have been joined may each have begun with a BOM.
    let text = &text.trim_start_matches('\u{feff}').replace("\n\u{feff}", "\n");
    let file = Arc::from(file);
    let mut line_starts = vec![0];
    line_starts.extend(text.match_indices('\n').map(|(at, _)| at + 1));

    let starts_section = |&start: &usize| {
        let line = text[start..].trim_start_matches([' ', '\t']);
        line.starts_with('[') && !line.trim_start_matches('[').starts_with("profile.")
    };
    let mut cuts = vec![0];
    cuts.extend(line_starts.iter().copied().filter(starts_section).chain([text.len()]));

    let mut profiles = Vec::new();
    for cut in cuts.windows(2) {
        let section = Section { file: &file, text, line_starts: &line_starts, range: cut[0]..cut[1] };
        match section.profiles() {
            Ok(found) => profiles.extend(found.into_iter().map(Ok)),
            Err(mistake) => profiles.push(Err(section.describe(mistake))),
        }
    }
    profiles
}

/// A table's header and the lines under it.
struct Section<'a> {
    file: &'a Arc<Path>,
    text: &'a str,
    line_starts: &'a [usize],
    range: Range<usize>,
}

impl Section<'_> {
    fn line(&self, offset: usize) -> usize {
        self.line_starts.partition_point(|&start| start <= self.range.start + offset)
    }

    fn describe(&self, (offset, problem): Mistake) -> String {
        let line = self.line(offset);
        let before = self.text.get(self.line_starts[line - 1]..self.range.start + offset).unwrap_or_default();
        let column = before.chars().count() + 1;
        format!("{}:{line}:{column}: {problem}; this profile is ignored", self.file.display())
    }

    fn profiles(&self) -> Result<Vec<Profile>, Mistake> {
        let document = DeTable::parse(&self.text[self.range.clone()])
            .map_err(|error| (error.span().map_or(0, |span| span.start), error.message().to_owned()))?;
        let mut profiles = Vec::new();
        for (key, value) in document.get_ref() {
            let misplaced = || (key.span().start, "a profile begins with the line [[profile]]".to_owned());
            let tables = value.get_ref().as_array().filter(|_| key.get_ref() == "profile");
            for table in tables.ok_or_else(misplaced)? {
                profiles.push(self.profile(table.get_ref().as_table().ok_or_else(misplaced)?)?);
            }
        }
        Ok(profiles)
    }

    fn profile(&self, table: &DeTable) -> Result<Profile, Mistake> {
        let mut profile = Profile::default();
        let mut for_whole_process = None;
        for (key, value) in table {
            let (at, key) = (key.span().start, key.get_ref().as_ref());
            let condition = || texts(key, value).map(Condition::any_of);
            match key {
                "program" => profile.program = condition()?,
                "platform" => profile.platform = condition()?,
                "device" => profile.device = condition()?,
                "driver" => profile.driver = driver_condition(value)?,
                _ => {
                    let row = row_for(key).map_err(|problem| (at, problem))?;
                    if row.scope == Scope::Process {
                        for_whole_process = Some((at, key));
                    }
                    let origin = Origin::Profile(self.file.clone(), self.line(at));
                    profile.assignments.push(Assignment { row, text: text(row, value)?.into(), origin });
                }
            }
        }
        match for_whole_process {
            Some((at, key)) if !profile.is_for_every_platform() => Err((
                at,
                format!("{key} holds for the whole process, so its profile can match only the program"),
            )),
            _ => Ok(profile),
        }
    }
}

/// `driver` is a condition, so that setting takes the plural.
fn key_of(row: &Row) -> String {
    Some(row.key()).filter(|key| key != "driver").unwrap_or_else(|| "drivers".into())
}

fn driver_condition(value: &Spanned<DeValue>) -> Result<Condition, Mistake> {
    let patterns = texts("driver", value)?;
    if patterns.iter().any(|pattern| pattern.ends_with(".so") || pattern.contains(".so.")) {
        return Err((
            value.span().start,
            "driver matches a driver's version; to choose a library, write drivers".into(),
        ));
    }
    Ok(Condition::any_of(patterns))
}

fn row_for(key: &str) -> Result<&'static Row, String> {
    match ROWS.iter().find(|row| key_of(row) == key) {
        Some(row) if row.name == "CLSHIM_CONFIG" => Err("a profile cannot name another file".into()),
        Some(row) => Ok(row),
        None => {
            let known = CONDITIONS.map(String::from).into_iter().chain(ROWS.iter().map(key_of));
            let short = key.to_ascii_lowercase();
            let nearest = nearest(short.trim_start_matches("clshim_"), known).unwrap_or_default();
            Err(format!("{key:?} is no setting or condition (the nearest is {nearest})"))
        }
    }
}

/// One string, or a list of them.
fn texts(key: &str, value: &Spanned<DeValue>) -> Result<Vec<String>, Mistake> {
    let items = value.get_ref().as_array().map_or(std::slice::from_ref(value), |list| list);
    let text = |item: &Spanned<DeValue>| match item.get_ref().as_str() {
        Some(text) if !text.contains('\0') => Ok(text.to_owned()),
        Some(_) => Err((item.span().start, format!("{key} cannot hold a NUL character"))),
        None => Err((item.span().start, format!("{key} takes text in quotes"))),
    };
    items.iter().map(text).collect()
}

fn text(row: &Row, value: &Spanned<DeValue>) -> Result<String, Mistake> {
    let (at, key) = (value.span().start, key_of(row));
    if value.get_ref().is_array() && row.separator.is_none() {
        return Err((at, format!("{key} takes one text, not a list")));
    }
    let text = texts(&key, value)?.join(row.separator.unwrap_or_default());
    match row.accepted_instead_of(text.as_ref()) {
        Some(accepted) => Err((at, format!("{key} is {text:?}, but the accepted values are {accepted}"))),
        None => Ok(text),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const BEFORE: &str = "# Mine\n[[profile]]\nrepair = 'all'\n";
    const AFTER: &str = "[[profile]]\ndevice = '*'\nhide_extensions = [\n  'a',\n  'b',\n]\n";

    fn outline(text: &str) -> Vec<String> {
        let assignment =
            |given: &Assignment| format!("{}={:?} at {}", given.row.name, given.text, given.origin);
        let profile = |profile: Profile| profile.assignments.iter().map(assignment).collect();
        parse(Path::new("f"), text)
            .into_iter()
            .map(|parsed| parsed.map_or_else(|line| line, profile))
            .collect()
    }

    #[test]
    fn a_bom_and_crlf_change_nothing() {
        let clean = [BEFORE, AFTER].concat();
        assert_eq!(
            outline(&clean),
            [r#"CLSHIM_REPAIR="all" at f:3"#, r#"CLSHIM_HIDE_EXTENSIONS="a b" at f:6"#]
        );
        assert_eq!(outline(&format!("\u{feff}{}", clean.replace('\n', "\r\n"))), outline(&clean));
        assert_eq!(outline(&format!("\u{feff}{BEFORE}\u{feff}{AFTER}")), outline(&clean));
    }

    #[test]
    fn a_mistake_gets_its_place_and_spares_the_other_profiles() {
        for (broken, expected) in [
            ("[[profile]]\nadd_options = \"-w", "f:5:18: invalid basic string"),
            ("[[profile]]\nadd_options = '''-w", "invalid multi-line literal string"),
            ("[[profile]]\nemulate = ['a',", "unclosed array"),
            ("[[profile]]\nwrap = always", "f:5:8: string values must be quoted"),
            ("[[profile]]\nwrap = 'auto'\nwrap = 'auto'", "f:6:1: duplicate key"),
            ("[[profile]\nwrap = 'always'", "f:4:"),
            ("[profile]\nwrap = 'always'", "f:4:2: a profile begins with the line [[profile]]"),
            ("[[profiles]]\nwrap = 'always'", "f:4:3: a profile begins with"),
            (
                "[[profile]]\nwrap = 'always'\n[profile.match]\ndevice = 'x'",
                "f:6:10: \"match\" is no setting",
            ),
            (
                "[[profile]]\n  devcie = 'x'",
                "f:5:3: \"devcie\" is no setting or condition (the nearest is device)",
            ),
            ("[[profile]]\nCLSHIM_WRAP = 'always'", "(the nearest is wrap)"),
            ("[[profile]]\nwrap = 'yes'", "f:5:8: wrap is \"yes\", but the accepted values are auto"),
            ("[[profile]]\ndriver = 3.0", "f:5:10: driver takes text in quotes"),
            ("[[profile]]\ndriver = 'libmali.so'", "to choose a library, write drivers"),
            ("[[profile]]\nadd_options = ['-w']", "add_options takes one text"),
            ("[[profile]]\nadd_options = \"\\u0000\"", "cannot hold a NUL"),
            ("[[profile]]\nlog = 'info'\ndevice = 'x'", "f:5:1: log holds for the whole process"),
            ("[[profile]]\nconfig = 'x'", "cannot name another file"),
        ] {
            let found = outline(&format!("{BEFORE}{broken}\n{AFTER}"));
            let [before, mistake, after] = &found[..] else { panic!("{broken}: {found:?}") };
            assert!(before.starts_with("CLSHIM_REPAIR") && after.starts_with("CLSHIM_HIDE"), "{found:?}");
            assert!(mistake.contains(expected) && !mistake.contains('\n'), "{broken}: {mistake}");
        }
    }
}
