//! The quick test that decides whether a source is worth analysing before the driver has seen it.

use memchr::memmem;

use super::token::is_ascii_word_byte;

/// Declarations are short; looking no further keeps the scan linear.
const REACH: usize = 128;

/// Whether `constant` is used for anything but declaring data: the mark of the fault that generators make.
///
/// `false` does not prove that the source is valid. Rarer faults cost one failed build, and are then found
/// by [`candidates`](super::candidates).
pub fn looks_suspect(source: &[u8]) -> bool {
    const KEYWORD: &[u8] = b"constant";
    memmem::find_iter(source, KEYWORD).any(|start| {
        let before = source[..start].strip_suffix(b"__").unwrap_or(&source[..start]);
        let after = &source[start + KEYWORD.len()..];
        let is_whole_word =
            !before.last().into_iter().chain(after.first()).any(|&byte| is_ascii_word_byte(byte));
        is_whole_word && !declares_data(after) && !is_in_line_comment(before)
    })
}

/// Data reaches its `=` before any sign of a pointer, a parameter, a typedef or the end of a macro.
fn declares_data(after: &[u8]) -> bool {
    after.iter().take(REACH).find(|byte| b"=*;,)\n\r".contains(byte)) == Some(&b'=')
}

fn is_in_line_comment(before: &[u8]) -> bool {
    let near = &before[before.len().saturating_sub(REACH)..];
    let line = memchr::memrchr2(b'\n', b'\r', near).map_or(near, |end| &near[end..]);
    line.windows(2).any(|pair| pair == b"//")
}
