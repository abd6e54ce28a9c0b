//! Splits a build-option string as compilers do.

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
