//! The value of `CLSHIM_OVERRIDE`: answers to queries, by the queries' names.

use std::ffi::OsStr;

use super::value::{Value, nearest};
use crate::api::names::{self, Names};
use crate::api::*;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Answer {
    Text(String),
    /// Numbers of so many bytes each.
    Numbers(usize, Vec<u64>),
}

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Overrides(Vec<(u32, Answer)>);

/// The queries that can be answered, with the size of their numbers. Text has none.
const QUERIES: [(Names, usize); 4] = [
    (names::TEXT_QUERIES, 0),
    (names::UINT_QUERIES, size_of::<u32>()),
    (names::ULONG_QUERIES, size_of::<u64>()),
    (names::SIZE_QUERIES, size_of::<usize>()),
];

impl Overrides {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The last that is given for a query.
    pub fn get(&self, query: u32) -> Option<&Answer> {
        self.0.iter().rfind(|(given, _)| *given == query).map(|(_, answer)| answer)
    }

    pub fn text(&self, query: u32) -> Option<&str> {
        if let Answer::Text(text) = self.get(query)? { Some(text) } else { None }
    }

    pub fn number(&self, query: u32) -> Option<u64> {
        if let Answer::Numbers(_, numbers) = self.get(query)? { numbers.first().copied() } else { None }
    }
}

impl Value for Overrides {
    const SEPARATOR: Option<&str> = Some(";");

    fn parse(text: &OsStr) -> Result<Self, &'static str> {
        let text = text.to_string_lossy();
        let parsed: Result<_, String> = items(&text).into_iter().map(item).collect();
        // Settings are read once, so little is leaked.
        parsed.map(Self).map_err(|fault| &*format!("QUERY=ANSWER, with `;` between, and {fault}").leak())
    }
}

fn is_separator(c: char) -> bool {
    c.is_whitespace() || c == ';' || c == ','
}

/// Answers have separators in them too, so an item ends only where the name of another query begins.
fn items(text: &str) -> Vec<&str> {
    let start_of_name = |(equals, _)| {
        let before: &str = text[..equals].trim_end();
        let rest = before.trim_end_matches(|c: char| c.is_ascii_alphanumeric() || c == '_');
        let name = before[rest.len()..].to_ascii_uppercase();
        let is_query = ["CL_", "DEVICE_", "PLATFORM_", "DRIVER_"].iter().any(|start| name.starts_with(start));
        (is_query && rest.ends_with(is_separator)).then_some(rest.len())
    };
    let bounds: Vec<_> = [0]
        .into_iter()
        .chain(text.match_indices('=').filter_map(start_of_name))
        .chain([text.len()])
        .collect();
    bounds
        .windows(2)
        .map(|pair| text[pair[0]..pair[1]].trim_matches(is_separator))
        .filter(|item| !item.is_empty())
        .collect()
}

/// The constant that a word names, in any case, and with or without `prefix`.
fn named(sort: Names, prefix: &str, word: &str) -> Option<u64> {
    let is_it = |name: &str| {
        name.eq_ignore_ascii_case(word)
            || name.strip_prefix(prefix).is_some_and(|rest| rest.eq_ignore_ascii_case(word))
    };
    sort.all().find(|(_, name)| is_it(name)).map(|(value, _)| value as u64)
}

fn item(item: &str) -> Result<(u32, Answer), String> {
    let (name, answer) = item.split_once('=').ok_or_else(|| format!("{item:?} has no `=`"))?;
    let (name, answer) = (name.trim(), answer.trim());
    let found = QUERIES.iter().find_map(|&(sort, size)| Some((named(sort, "CL_", name)? as u32, size)));
    let Some((query, size)) = found else {
        let known =
            QUERIES.iter().flat_map(|(sort, _)| sort.all()).map(|(_, name)| name.to_ascii_lowercase());
        let nearest = nearest(name, known).unwrap_or_default().to_ascii_uppercase();
        return Err(format!("{name:?} is no query for a text or a number (the nearest is {nearest})"));
    };
    if size == 0 {
        return Ok((query, Answer::Text(answer.into())));
    }
    let numbers = match query {
        CL_DEVICE_MAX_WORK_ITEM_SIZES => {
            answer.split(is_separator).filter(|side| !side.is_empty()).map(number).collect()
        }
        CL_PLATFORM_NUMERIC_VERSION | CL_DEVICE_NUMERIC_VERSION if answer.contains('.') => {
            Version::parse(&format!("OpenCL {answer}")).map(|version| vec![u32::from(version).into()])
        }
        _ => answer
            .split('|')
            .try_fold(0, |bits, part| Some(bits | number(part.trim())?))
            .map(|bits| vec![bits]),
    };
    let fits = |numbers: &Vec<u64>| {
        !numbers.is_empty() && numbers.iter().all(|&number| size == 8 || number >> 32 == 0)
    };
    let numbers = numbers
        .filter(fits)
        .ok_or_else(|| format!("{name} takes a number of {} bits, not {answer:?}", 8 * size))?;
    Ok((query, Answer::Numbers(size, numbers)))
}

/// `4096`, `0x1000`, `4K`, `4 KiB`, or a constant's name.
fn number(word: &str) -> Option<u64> {
    let sorts = [
        (names::DEVICE_TYPES, "CL_DEVICE_TYPE_"),
        (names::DEVICE_ANSWERS, "CL_"),
        (names::QUEUE_FLAGS, "CL_"),
    ];
    if let Some(constant) = sorts.into_iter().find_map(|(sort, prefix)| named(sort, prefix, word)) {
        return Some(constant);
    }
    let word = word.to_ascii_lowercase();
    if let Some(digits) = word.strip_prefix("0x") {
        return u64::from_str_radix(digits, 16).ok();
    }
    let (digits, unit) = word.split_at(word.find(|c: char| !c.is_ascii_digit()).unwrap_or(word.len()));
    let power = ["", "k", "m", "g", "t"]
        .iter()
        .position(|known| matches!(unit.trim().strip_prefix(known), Some("" | "b" | "ib")))?;
    digits.parse::<u64>().ok()?.checked_mul(1 << (10 * power))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Result<Overrides, &'static str> {
        Overrides::parse(text.as_ref())
    }

    #[test]
    fn answers_keep_their_own_separators() {
        for between in [";", ", ", " ", "\r\n"] {
            let items = [
                "CL_DEVICE_VENDOR=ACME, Inc. a=b",
                "device_built_in_kernels = one;two",
                "CL_DEVICE_IL_VERSION=",
                "",
            ];
            let parsed = parse(&items.join(between)).unwrap();
            assert_eq!(parsed.text(CL_DEVICE_VENDOR), Some("ACME, Inc. a=b"));
            assert_eq!(parsed.text(CL_DEVICE_BUILT_IN_KERNELS), Some("one;two"));
            assert_eq!(parsed.text(CL_DEVICE_IL_VERSION), Some(""));
        }
    }

    #[test]
    fn numbers_are_written_as_people_write_them() {
        for (text, expected) in [
            ("4096", 4096),
            ("0x1F", 31),
            ("2G", 2 << 30),
            ("3 MiB", 3 << 20),
            ("gpu | CL_DEVICE_TYPE_CPU", 6),
            ("true", 1),
        ] {
            assert_eq!(
                parse(&format!("CL_DEVICE_TYPE={text}")).unwrap().number(CL_DEVICE_TYPE),
                Some(expected)
            );
        }
        let sizes = parse("CL_DEVICE_MAX_WORK_ITEM_SIZES=256, 256 64").unwrap();
        assert_eq!(
            sizes.get(CL_DEVICE_MAX_WORK_ITEM_SIZES),
            Some(&Answer::Numbers(size_of::<usize>(), vec![256, 256, 64]))
        );
    }

    #[test]
    fn a_mistake_is_named() {
        for (text, fault) in [
            ("CL_DEVICE_NAME=x; CL_DEVICE_VERSON=1.2", "(the nearest is CL_DEVICE_VERSION)"),
            ("CL_DEVICE_TYPE", "has no `=`"),
            ("CL_DEVICE_VENDOR_ID=4G", "takes a number of 32 bits, not \"4G\""),
            ("CL_DEVICE_GLOBAL_MEM_SIZE=99999999T", "takes a number of 64 bits"),
            ("CL_DEVICE_GLOBAL_MEM_SIZE=-1", "takes a number of 64 bits"),
            ("CL_DEVICE_PLATFORM=1", "is no query for a text or a number"),
        ] {
            assert!(parse(text).unwrap_err().contains(fault), "{text}");
        }
    }
}
