//! Splits a build-option string as compilers do.

use rustc_hash::FxHashMap;

use super::token::is_ascii_word_byte;

/// One word of a build-option string.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BuildOption<'a> {
    /// As the application wrote it. Pass this on, so that its quoting survives.
    pub spelling: &'a [u8],
    /// Without its quotes and escapes.
    pub value: Vec<u8>,
}

/// Splits at white space outside single or double quotes; a backslash escapes the next byte.
///
/// These are the rules of LLVM's GNU tokenizer. `-D NAME` is two words, and an open quote runs to the end.
pub fn split_options(options: &[u8]) -> Vec<BuildOption<'_>> {
    let mut words = Vec::new();
    let mut rest = options.trim_ascii_start();
    while !rest.is_empty() {
        let (mut value, mut quote, mut length) = (Vec::new(), None, 0);
        while let Some(&byte) = rest.get(length) {
            match byte {
                b'\\' if length + 1 < rest.len() => {
                    length += 1;
                    value.push(rest[length]);
                }
                _ if quote == Some(byte) => quote = None,
                b'"' | b'\'' if quote.is_none() => quote = Some(byte),
                _ if quote.is_none() && byte.is_ascii_whitespace() => break,
                _ => value.push(byte),
            }
            length += 1;
        }
        words.push(BuildOption { spelling: &rest[..length], value });
        rest = rest[length..].trim_ascii_start();
    }
    words
}

/// The letter and operand of each `-D`, `-U` and `-I`, whether they are written as one word or two.
pub fn option_values<'a>(words: &'a [BuildOption]) -> impl Iterator<Item = (u8, &'a [u8])> {
    let mut words = words.iter();
    std::iter::from_fn(move || {
        loop {
            match &words.next()?.value[..] {
                [b'-', letter @ (b'D' | b'U' | b'I')] => return Some((*letter, &words.next()?.value[..])),
                [b'-', letter @ (b'D' | b'U' | b'I'), operand @ ..] => return Some((*letter, operand)),
                _ => {}
            }
        }
    })
}

/// The spelling and the value of each option, with the operand of a `-D`, `-U` or `-I` joined on.
pub fn joined_options(options: &[u8]) -> Vec<(Vec<u8>, Vec<u8>)> {
    let (mut words, mut joined) = (split_options(options).into_iter(), Vec::new());
    while let Some(BuildOption { spelling, mut value }) = words.next() {
        let mut spelling = spelling.to_vec();
        if matches!(&value[..], b"-D" | b"-U" | b"-I")
            && let Some(operand) = words.next()
        {
            spelling.extend([b" ", operand.spelling].concat());
            value.extend(operand.value);
        }
        joined.push((spelling, value));
    }
    joined
}

/// Or escapes.
pub fn has_quotes(spelling: &[u8]) -> bool {
    memchr::memchr3(b'"', b'\'', b'\\', spelling).is_some()
}

/// The operand of the last `-cl-std`.
pub fn asked_language<'a>(words: &'a [BuildOption]) -> Option<&'a [u8]> {
    words.iter().rev().find_map(|word| word.value.strip_prefix(b"-cl-std="))
}

/// Its version of OpenCL C, as `__OPENCL_C_VERSION__` has it.
pub fn asked_version(words: &[BuildOption]) -> Option<u32> {
    let [_, _, major @ b'1'..=b'9', b'.', minor @ b'0'..=b'9'] = asked_language(words)? else { return None };
    Some(u32::from(major - b'0') * 100 + u32::from(minor - b'0') * 10)
}

/// The name at the start of the operand of a `-D` or `-U`.
pub fn macro_name(operand: &[u8]) -> &[u8] {
    &operand[..operand.iter().take_while(|&&byte| is_ascii_word_byte(byte)).count()]
}

/// The macros that the options leave as plain numbers, which are the values that `#if` can check.
pub fn numeric_macros(options: &[u8]) -> Vec<(Vec<u8>, i32)> {
    let (words, mut numbers) = (split_options(options), FxHashMap::default());
    for (letter, operand) in option_values(&words).filter(|(letter, _)| *letter != b'I') {
        let name = macro_name(operand);
        let digits = operand[name.len()..].strip_prefix(b"=").and_then(|digits| str::from_utf8(digits).ok());
        let number =
            digits.and_then(|digits| digits.parse().ok().filter(|number: &i32| number.to_string() == digits));
        match number.filter(|_| letter == b'D' && !name.is_empty()) {
            Some(number) => numbers.insert(name.to_vec(), number),
            None => numbers.remove(name),
        };
    }
    let mut numbers = Vec::from_iter(numbers);
    tiny_sort::stable::sort(&mut numbers);
    numbers
}

/// The `#define` or `#undef` for the operand of a `-D` or `-U`. As in Clang, a value ends with its first line.
pub fn macro_directive(operand: &[u8], defines: bool) -> Vec<u8> {
    let line = &operand[..memchr::memchr2(b'\n', b'\r', operand).unwrap_or(operand.len())];
    let (name, value) =
        memchr::memchr(b'=', line).map_or((line, &b"1"[..]), |at| (&line[..at], &line[at + 1..]));
    let directive =
        if defines { [b"#define ", name, b" ", value].concat() } else { [b"#undef ", name].concat() };
    // A backslash at the end would take the next line along.
    let end: &[u8] = if directive.trim_ascii_end().ends_with(b"\\") { b"\n\n" } else { b"\n" };
    [&directive, end].concat()
}
