//! The types and values of numbers and characters.

use crate::repair::tree::{Scalar, Type};

/// The value is that of an integer. Without `has_double`, `1.0` is a `float`.
pub fn read(text: &[u8], has_double: bool) -> (Type, Option<i128>) {
    match text {
        [digit @ b'0'..=b'9'] => (Type::INT, Some((digit - b'0').into())),
        [b'\'', letter @ 0..0x80, b'\''] => (Type::INT, Some((*letter).into())),
        [b'\'', ..] => (Type::INT, None),
        _ => {
            let text = str::from_utf8(text).unwrap_or_default();
            let found = match split_float(text) {
                Some((_, scalar)) => {
                    Some((scalar.unwrap_or(if has_double { Scalar::Double } else { Scalar::Float }), None))
                }
                None => integer(text).map(|(scalar, value)| (scalar, Some(value))),
            };
            found.map_or((Type::Unknown, None), |(scalar, value)| (Type::Scalar(scalar), value))
        }
    }
}

/// The nearest `f64` to a decimal floating literal, as it is written.
pub fn float_value(text: &str) -> Option<f64> {
    split_float(text)?.0.parse().ok()
}

/// The digits of a floating literal, and the type that its suffix gives it.
fn split_float(text: &str) -> Option<(&str, Option<Scalar>)> {
    let is_hex = matches!(text.as_bytes(), [b'0', b'x' | b'X', ..]);
    let marks: &[u8] = if is_hex { b"pP" } else { b".eE" };
    text.bytes().find(|byte| marks.contains(byte))?;
    match text.as_bytes().last()? {
        b'f' | b'F' => Some((&text[..text.len() - 1], Some(Scalar::Float))),
        b'h' | b'H' => Some((&text[..text.len() - 1], Some(Scalar::Half))),
        b'0'..=b'9' | b'.' if !text.contains(['f', 'F']) || is_hex => Some((text, None)),
        _ => None,
    }
}

/// C99 6.4.4.1.
fn integer(text: &str) -> Option<(Scalar, i128)> {
    let number = text.trim_end_matches(['u', 'U', 'l', 'L']);
    let (radix, digits) = match number.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &number[2..]),
        [b'0', b'b' | b'B', ..] => (2, &number[2..]),
        [b'0', ..] => (8, number),
        _ => (10, number),
    };
    let value = i128::from(u64::from_str_radix(digits, radix).ok()?);
    let choices: &[Scalar] = match text.as_bytes()[number.len()..] {
        [] if radix == 10 => &[Scalar::Int, Scalar::Long],
        [] => &[Scalar::Int, Scalar::UInt, Scalar::Long, Scalar::ULong],
        [b'u' | b'U'] => &[Scalar::UInt, Scalar::ULong],
        [b'l' | b'L'] if radix == 10 => &[Scalar::Long],
        [b'l' | b'L'] => &[Scalar::Long, Scalar::ULong],
        [b'u' | b'U', b'l' | b'L'] | [b'l' | b'L', b'u' | b'U'] => &[Scalar::ULong],
        _ => return None,
    };
    choices.iter().find(|scalar| scalar.exact_integers().contains(&value)).map(|&scalar| (scalar, value))
}
