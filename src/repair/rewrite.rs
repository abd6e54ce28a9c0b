//! Makes changes to preprocessed tokens in the text that they came from.
//!
//! A token that a macro made is edited where it is written, if every expansion wants the same edit. Otherwise
//! the use of the macro is replaced by its expansion.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::files::{FIRST_HEADER, Files, SOURCE};
use super::lexer::{splice_length, token_end};
use super::outcome::{Edit, Repair};
use super::plan::{Change, Piece, Side, apply};
use super::preprocess::{Site, Stream};
use super::spell::{Speller, Style};
use super::token::{Symbols, is_ascii_word_byte};

/// New text for a range of positions.
struct Splice<'a> {
    range: Range<u32>,
    text: Vec<u8>,
    causes: Vec<&'a Change>,
}

pub fn run(
    files: &Files,
    stream: &Stream,
    symbols: &mut Symbols,
    changes: &[Change],
    style: Style,
) -> Option<Repair> {
    let dissent = count_dissent(stream, changes);
    let mut speller = Speller { files, stream, symbols, style };
    let mut splices = Vec::new();
    let site_start = |change: &Change| stream.site_of(change.token).map(|site| site.tokens.start);
    for group in changes.chunk_by(|a, b| site_start(a) == site_start(b)) {
        let site = stream.site_of(group[0].token);
        let mut inside = Vec::new();
        for change in group {
            match site.map_or(Some(stream.tokens[change.token as usize].at), |site| edge(site, change)) {
                Some(position) => splices.push(splice_at(&mut speller, position, change)?),
                None => inside.push(change),
            }
        }
        let can_edit_where_written = |change: &&Change| {
            let token = stream.tokens[change.token as usize];
            let is_own_text =
                files.is_editable(token.at) && (change.side == Side::Instead || token.fold == 0);
            let copies = change.pieces.iter().any(|piece| matches!(piece, Piece::Copy(_)));
            style == Style::KeepMacros && is_own_text && !copies && dissent[&vote(stream, change)] == 0
        };
        if inside.iter().all(can_edit_where_written) {
            for change in inside {
                splices.push(splice_at(&mut speller, stream.tokens[change.token as usize].at, change)?);
            }
        } else {
            splices.push(expand(&mut speller, site?, inside)?);
        }
    }
    assemble(files, splices)
}

/// The position of the token of a macro use that a change goes next to, if it is outside the expansion.
fn edge(site: &Site, change: &Change) -> Option<u32> {
    match change.side {
        Side::Before if change.token == site.tokens.start => Some(site.first),
        Side::After if change.token + 1 == site.tokens.end => Some(site.last),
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
    let (end, text) = (token_end(speller.files, position), speller.spell(&change.pieces)?);
    let (range, text) = match change.side {
        Side::Before if text.ends_with(b"*") => (position..position, text),
        Side::Before => (position..position, [&text, &b" "[..]].concat()),
        Side::Instead => (position..end, text),
        Side::After => (end..end, [&b" "[..], &text].concat()),
    };
    Some(Splice { range, text, causes: vec![change] })
}

fn expand<'a>(speller: &mut Speller, site: &Site, changes: Vec<&'a Change>) -> Option<Splice<'a>> {
    let range = site.first..token_end(speller.files, site.last);
    // Directives among the arguments would be lost.
    if speller.files.text(range.clone())?.contains(&b'#') && !speller.stream.guesses.is_empty() {
        return None;
    }
    let text = speller.spell(&apply(site.tokens.clone(), changes.iter().copied()))?;
    Some(Splice { range, text, causes: changes })
}

fn assemble(files: &Files, mut splices: Vec<Splice>) -> Option<Repair> {
    splices.sort_by_key(|splice| (splice.range.start, splice.range.end));
    splices.dedup_by(|a, b| a.range == b.range && a.text == b.text);
    let mut repair = Repair { source: files.0[SOURCE].text.to_vec(), headers: Vec::new(), edits: Vec::new() };
    for group in splices.chunk_by(|a, b| files.index_of(a.range.start) == files.index_of(b.range.start)) {
        let index = files.index_of(group[0].range.start);
        let (mut text, mut next) = (Vec::new(), files.0[index].start);
        for Splice { range, text: new, causes } in group {
            append(&mut text, files.text(next..range.start)?);
            append(&mut text, new);
            keep_line_ends(files.text(range.clone())?, &mut text);
            next = range.end;
            let location = files.locate(range.start);
            repair.edits.extend(
                causes.iter().map(|cause| Edit { location: location.clone(), reason: cause.reason.clone() }),
            );
        }
        append(&mut text, &files.0[index].text[(next - files.0[index].start) as usize..]);
        match index {
            SOURCE => repair.source = text,
            _ => repair.headers.push((index.checked_sub(FIRST_HEADER)?, text)),
        }
    }
    repair.edits.dedup();
    Some(repair)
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
