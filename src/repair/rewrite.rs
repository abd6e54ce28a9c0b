//! Makes changes to preprocessed tokens in the text that they came from.
//!
//! A token that a macro made is edited where it is written, if every expansion wants the same edit. Otherwise
//! the use of the macro is replaced by its expansion.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::amendment::Amendment;
use super::change::{Change, Original, Piece, Side, apply};
use super::files::{Files, NewTexts, SOURCE};
use super::lexer::{splice_length, token_end};
use super::outcome::Edit;
use super::preprocess::{Site, Stream};
use super::spell::{Speller, Style};
use super::token::{Sym, Symbols, is_ascii_word_byte};

/// New text for a range of positions.
struct Splice<'a> {
    range: Range<u32>,
    text: Vec<u8>,
    reasons: Vec<&'a str>,
}

pub struct Rewritten {
    pub texts: NewTexts,
    pub edits: Vec<Edit>,
    /// The new text is only right if these are not the driver's macros.
    pub plain_names: Vec<Sym>,
}

pub fn run(
    files: &Files,
    stream: &Stream,
    symbols: &mut Symbols,
    changes: &[Change],
    style: Style,
) -> Option<Rewritten> {
    let dissent = count_dissent(stream, changes);
    let can_edit_where_written = |change: &Change| {
        let token = stream.tokens[change.token as usize];
        let is_own_text = files.is_editable(token.at) && (change.side == Side::Instead || token.fold == 0);
        let copies = change.pieces.iter().any(|piece| matches!(piece, Piece::Copy(_)));
        style.keeps_macros && is_own_text && !copies && dissent[&vote(stream, change)] == 0
    };
    let mut speller = Speller { files, stream, symbols, style, written_out: FxHashSet::default() };
    let splices = splices(&mut speller, changes, &can_edit_where_written)?;
    let ingredients = speller.written_out.iter().flat_map(|made| &stream.ingredients[made]).copied();
    let plain_names = ingredients.filter(|&sym| speller.symbols.is_word(sym)).collect();
    Some(Rewritten { plain_names, ..rewritten(files, &splices)? })
}

/// Makes the changes to directives.
pub fn amend(files: &Files, amendment: &Amendment) -> Option<Rewritten> {
    let blanked = amendment.blanked.iter();
    let mut splices: Vec<_> = blanked
        .map(|(range, reason)| Splice { range: range.clone(), text: Vec::new(), reasons: vec![reason] })
        .collect();
    if !amendment.preface.is_empty() {
        let source = &files.list[SOURCE];
        let start = source.after_byte_order_mark();
        let lines = amendment.preface.iter().map(|(lines, _)| &lines[..]).chain([&b"#line 1\n"[..]]);
        let text = lines
            .collect::<Vec<_>>()
            .concat()
            .split(|&byte| byte == b'\n')
            .collect::<Vec<_>>()
            .join(source.line_end().as_bytes());
        let reasons = amendment.preface.iter().map(|(_, reason)| &reason[..]).collect();
        splices.push(Splice { range: start..start, text, reasons });
    }
    put_in_order(&mut splices);
    rewritten(files, &splices)
}

fn rewritten(files: &Files, splices: &[Splice]) -> Option<Rewritten> {
    let (mut texts, mut edits) = (NewTexts::default(), Vec::new());
    for group in splices.chunk_by(|a, b| files.index_of(a.range.start) == files.index_of(b.range.start)) {
        let index = files.index_of(group[0].range.start);
        texts.insert(index, assemble(files, files.list[index].range(), group)?);
    }
    for Splice { range, reasons, .. } in splices {
        edits.extend(
            reasons.iter().map(|&reason| Edit { location: files.locate(range.start), reason: reason.into() }),
        );
    }
    edits.dedup();
    Some(Rewritten { texts, edits, plain_names: Vec::new() })
}

/// Text that is expanded or included twice gets the same splice twice.
fn put_in_order(splices: &mut Vec<Splice>) {
    tiny_sort::stable::sort_by_key(splices, |splice| (splice.range.start, splice.range.end));
    splices.dedup_by(|a, b| a.range == b.range && a.text == b.text);
}

/// In the order of the text.
fn splices<'a>(
    speller: &mut Speller,
    changes: &'a [Change],
    can_edit_where_written: &dyn Fn(&Change) -> bool,
) -> Option<Vec<Splice<'a>>> {
    let stream = speller.stream;
    let mut splices = Vec::new();
    let site_start = |change: &Change| stream.site_of(change.token).map(|site| site.tokens.start);
    for group in changes.chunk_by(|a, b| site_start(a) == site_start(b)) {
        let site = stream.site_of(group[0].token);
        let mut inside = Vec::new();
        for change in group {
            match site.map_or(Some(stream.tokens[change.token as usize].at), |site| {
                edge(site, change.token, change.side)
            }) {
                Some(position) => splices.push(splice_at(speller, position, change)?),
                None => inside.push(change),
            }
        }
        if inside.iter().copied().all(can_edit_where_written) {
            for change in inside {
                splices.push(splice_at(speller, stream.tokens[change.token as usize].at, change)?);
            }
        } else {
            splices.push(expand(speller, site?, inside)?);
        }
    }
    put_in_order(&mut splices);
    Some(splices)
}

/// The position of the token of a macro use that a change goes next to, if it is outside the expansion.
fn edge(site: &Site, token: u32, side: Side) -> Option<u32> {
    match side {
        Side::Before if token == site.tokens.start => Some(site.first),
        Side::After if token + 1 == site.tokens.end => Some(site.last),
        _ => None,
    }
}

type Vote<'a> = (u32, Side, &'a [Piece]);

fn vote<'a>(stream: &Stream, change: &'a Change) -> Vote<'a> {
    (stream.tokens[change.token as usize].at, change.side, &change.pieces)
}

/// For each change, how many tokens are written at the same position but do not get it.
fn count_dissent<'a>(stream: &Stream, changes: &'a [Change]) -> FxHashMap<Vote<'a>, isize> {
    let mut occurrences: FxHashMap<u32, isize> =
        changes.iter().map(|change| (vote(stream, change).0, 0)).collect();
    let expanded = stream.sites.iter().flat_map(|site| site.tokens.clone()).map(Piece::Copy);
    for piece in expanded.chain(changes.iter().flat_map(|change| change.pieces.iter().copied())) {
        if let Piece::Copy(token) = piece
            && let Some(count) = occurrences.get_mut(&stream.tokens[token as usize].at)
        {
            *count += 1;
        }
    }
    let mut dissent = FxHashMap::default();
    for vote in changes.iter().map(|change| vote(stream, change)) {
        *dissent.entry(vote).or_insert(occurrences[&vote.0]) -= 1;
    }
    dissent
}

fn splice_at<'a>(speller: &mut Speller, position: u32, change: &'a Change) -> Option<Splice<'a>> {
    let (end, text) = (token_end(speller.files, position), new_text(speller, position, change)?);
    let (range, text) = match change.side {
        Side::Before if text.ends_with(b"*") => (position..position, text),
        Side::Before => (position..position, [&text, &b" "[..]].concat()),
        Side::Instead => (position..end, text),
        Side::After if matches!(text.first(), Some(b'\n' | b'\r')) => (end..end, text),
        Side::After => (end..end, [&b" "[..], &text].concat()),
    };
    Some(Splice { range, text, reasons: vec![&change.reason] })
}

/// The text for a change that goes next to the token at `position`.
fn new_text(speller: &mut Speller, position: u32, change: &Change) -> Option<Vec<u8>> {
    let original = change.original.as_deref().filter(|_| speller.style.copies_text);
    let Some((text, start)) = original.and_then(|original| copy_text(speller, original)) else {
        return speller.spell(&change.pieces);
    };
    let [first, last] =
        [start, token_end(speller.files, position)].map(|position| speller.files.line(position));
    if first == last && memchr::memchr2(b'\n', b'\r', &text).is_none() {
        return Some(text);
    }
    let end = speller.files.containing(position).line_end();
    let [before, after] = [first, last].map(|line| format!("{end}#line {line}{end}"));
    Some([before.as_bytes(), &text, after.as_bytes()].concat())
}

/// The text of the declarations with their changes, and its position. `None` if they start or end inside a macro
/// use, or if they or the changes lie in more than one file.
fn copy_text(speller: &mut Speller, Original { tokens, changes }: &Original) -> Option<(Vec<u8>, u32)> {
    let position = |token: u32, side| match speller.stream.site_of(token) {
        Some(site) => edge(site, token, side),
        None => Some(speller.stream.tokens[token as usize].at),
    };
    let start = position(tokens.start, Side::Before)?;
    let end = token_end(speller.files, position(tokens.end - 1, Side::After)?);
    // A macro's definition is shared with the original, so each use that has a change is written out.
    let splices = splices(speller, changes, &|_| false)?;
    Some((assemble(speller.files, start..end, &splices)?, start))
}

fn expand<'a>(speller: &mut Speller, site: &Site, changes: Vec<&'a Change>) -> Option<Splice<'a>> {
    let range = site.first..token_end(speller.files, site.last);
    let text = speller.spell(&apply(site.tokens.clone(), changes.iter().copied()))?;
    Some(Splice { range, text, reasons: changes.iter().map(|change| &change.reason[..]).collect() })
}

/// The text of a range with the splices made. `None` if they overlap or are not inside it.
fn assemble(files: &Files, range: Range<u32>, splices: &[Splice]) -> Option<Vec<u8>> {
    let (mut text, mut next) = (Vec::new(), range.start);
    for splice in splices {
        append(&mut text, files.text(next..splice.range.start)?);
        append(&mut text, &splice.text);
        keep_line_ends(files.text(splice.range.clone())?, &mut text);
        next = splice.range.end;
    }
    append(&mut text, files.text(next..range.end)?);
    Some(text)
}

/// With a space between, if the two texts might otherwise make one token, a comment or one line end.
fn append(text: &mut Vec<u8>, more: &[u8]) {
    let is_operator = |byte| b"+-*/%&|^<>=!".contains(&byte);
    if let (Some(&last), Some(&first)) = (text.last(), more.first())
        && (is_ascii_word_byte(last) && is_ascii_word_byte(first)
            || is_operator(last) && is_operator(first)
            || matches!([last, first], [b'\r', b'\n'] | [b'e' | b'E', b'+' | b'-']))
    {
        text.push(b' ');
    }
    text.extend_from_slice(more);
}

/// Spliced line ends stay spliced, as they may be inside a `#define`.
fn keep_line_ends(mut removed: &[u8], text: &mut Vec<u8>) {
    while let Some(at) = memchr::memchr3(b'\\', b'\n', b'\r', removed) {
        let splice = splice_length(&removed[at..]);
        let (found, rest) = removed[at..].split_at(splice.unwrap_or(1));
        if found != b"\\" {
            // A lone CR must not meet an LF.
            text.extend((at > 0 && text.ends_with(b"\r")).then_some(b' '));
            text.extend_from_slice(found);
        }
        removed = rest;
    }
}
