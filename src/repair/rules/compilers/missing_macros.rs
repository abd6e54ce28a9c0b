//! Defines a macro of the language's, or of Clang's, whose value is the same on every device.

use super::case::Case;
use crate::repair::amendment::Amendment;

pub fn run(case: &Case, amendment: &mut Amendment) {
    // The source's own conditions must come out as they did.
    let is_tested = |name: &str| {
        case.tree.symbols.find(name.as_bytes()).is_some_and(|sym| case.stream.tested.contains(&sym))
    };
    for name in case.foreign_words().filter(|name| case.rejection.suspects(name) && !is_tested(name)) {
        if let Some(definition) = definition(name) {
            let lines = format!("#ifndef {name}\n#define {name}{definition}\n#endif\n");
            amendment.put_first(lines, format!("`{name}` is defined if the compiler lacks it"));
        }
    }
}

/// What follows the name in its `#define`.
fn definition(name: &str) -> Option<String> {
    let clangs = name.strip_prefix("__").and_then(|rest| rest.strip_suffix("__"));
    if let Some((_, suffix)) =
        name.strip_prefix("__").and_then(|rest| rest.strip_suffix("_C")).and_then(integer)
    {
        return Some(if suffix.is_empty() {
            "(value) value".into()
        } else {
            format!("(value) value##{suffix}")
        });
    }
    let value = match clangs {
        Some(stem) => of_sized_integers(stem).or_else(|| of_limits(stem).map(String::from)),
        None => of_mathematics(name).or_else(|| of_limits(name).or(of_the_language(name)).map(String::from)),
    };
    value.map(|value| format!(" {value}"))
}

/// The type that `INT8`, `UINT_LEAST16` and the like stand for, and its constants' suffix.
fn integer(stem: &str) -> Option<(&'static str, &'static str)> {
    Some(match stem.replace("_LEAST", "").as_str() {
        "INT8" => ("signed char", ""),
        "UINT8" => ("unsigned char", ""),
        "INT16" => ("short", ""),
        "UINT16" => ("unsigned short", ""),
        "INT32" => ("int", ""),
        "UINT32" => ("unsigned int", "U"),
        "INT64" => ("long", "L"),
        "UINT64" => ("unsigned long", "UL"),
        _ => return None,
    })
}

fn of_sized_integers(stem: &str) -> Option<String> {
    match stem.rsplit_once('_')? {
        ("SIZE", "TYPE") => Some("size_t".into()),
        ("PTRDIFF", "TYPE") => Some("ptrdiff_t".into()),
        ("INTPTR", "TYPE") => Some("intptr_t".into()),
        ("UINTPTR", "TYPE") => Some("uintptr_t".into()),
        (kind, "TYPE") => integer(kind).map(|(ty, _)| ty.into()),
        (kind, "MAX") => {
            let (_, suffix) = integer(kind)?;
            let bits: u32 = kind.trim_start_matches(|letter: char| !letter.is_ascii_digit()).parse().ok()?;
            Some(format!("{}{suffix}", u64::MAX >> (64 - bits + u32::from(!kind.starts_with('U')))))
        }
        _ => None,
    }
}

/// OpenCL C 3.0, sections 6.15.2 and 6.15.3. Clang has many of them between double underscores too.
fn of_limits(name: &str) -> Option<&'static str> {
    Some(match name {
        "CHAR_BIT" => "8",
        "CHAR_MAX" | "SCHAR_MAX" => "127",
        "CHAR_MIN" | "SCHAR_MIN" => "(-127 - 1)",
        "UCHAR_MAX" => "255",
        "SHRT_MAX" => "32767",
        "SHRT_MIN" => "(-32767 - 1)",
        "USHRT_MAX" => "65535",
        "INT_MAX" => "2147483647",
        "INT_MIN" => "(-2147483647 - 1)",
        "UINT_MAX" => "0xffffffffU",
        "LONG_MAX" => "0x7fffffffffffffffL",
        "LONG_MIN" => "(-0x7fffffffffffffffL - 1)",
        "ULONG_MAX" => "0xffffffffffffffffUL",
        "FLT_RADIX" | "HALF_RADIX" => "2",
        "FLT_DIG" => "6",
        "FLT_MANT_DIG" => "24",
        "FLT_MAX_EXP" => "128",
        "FLT_MIN_EXP" => "(-125)",
        "FLT_MAX_10_EXP" => "38",
        "FLT_MIN_10_EXP" => "(-37)",
        "FLT_MAX" => "0x1.fffffep127f",
        "FLT_MIN" => "0x1.0p-126f",
        "FLT_EPSILON" => "0x1.0p-23f",
        "DBL_MAX" => "0x1.fffffffffffffp1023",
        "DBL_MIN" => "0x1.0p-1022",
        "DBL_EPSILON" => "0x1.0p-52",
        "HALF_MAX" => "0x1.ffcp15h",
        "HALF_MIN" => "0x1.0p-14h",
        "HALF_EPSILON" => "0x1.0p-10h",
        _ => return None,
    })
}

fn of_the_language(name: &str) -> Option<&'static str> {
    Some(match name {
        "NULL" => "((void *)0)",
        "MAXFLOAT" => "0x1.fffffep127f",
        "INFINITY" | "HUGE_VALF" => "(1.0f / 0.0f)",
        "NAN" => "(0.0f / 0.0f)",
        "CL_VERSION_1_0" => "100",
        "CL_VERSION_1_1" => "110",
        "CL_VERSION_1_2" => "120",
        "CL_VERSION_2_0" => "200",
        "CL_VERSION_3_0" => "300",
        _ => return None,
    })
}

fn of_mathematics(name: &str) -> Option<String> {
    let (stem, suffix) = match name.strip_prefix("M_")? {
        rest if let Some(stem) = rest.strip_suffix("_F") => (stem, "f"),
        rest if let Some(stem) = rest.strip_suffix("_H") => (stem, "h"),
        rest => (rest, ""),
    };
    let value = match stem {
        "E" => "2.718281828459045",
        "LOG2E" => "1.4426950408889634",
        "LOG10E" => "0.4342944819032518",
        "LN2" => "0.6931471805599453",
        "LN10" => "2.302585092994046",
        "PI" => "3.141592653589793",
        "PI_2" => "1.5707963267948966",
        "PI_4" => "0.7853981633974483",
        "1_PI" => "0.3183098861837907",
        "2_PI" => "0.6366197723675814",
        "2_SQRTPI" => "1.1283791670955126",
        "SQRT2" => "1.4142135623730951",
        "SQRT1_2" => "0.7071067811865476",
        _ => return None,
    };
    Some(format!("{value}{suffix}"))
}

#[cfg(test)]
mod tests {
    use std::f64::consts::*;

    #[test]
    fn each_constant_is_the_nearest_double() {
        let stems = "E LOG2E LOG10E LN2 LN10 PI PI_2 PI_4 1_PI 2_PI 2_SQRTPI SQRT2 SQRT1_2".split(' ');
        let values = [E, LOG2_E, LOG10_E, LN_2, LN_10, PI, FRAC_PI_2, FRAC_PI_4, FRAC_1_PI, FRAC_2_PI];
        for (stem, value) in stems.zip(values.into_iter().chain([FRAC_2_SQRT_PI, SQRT_2, FRAC_1_SQRT_2])) {
            assert_eq!(super::of_mathematics(&format!("M_{stem}")), Some(value.to_string()));
        }
    }
}
