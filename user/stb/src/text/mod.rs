// SPDX-License-Identifier: MIT OR Apache-2.0

//! Turns bytes into text, and cleans, splits, searches and writes it.

pub mod batches;
pub(crate) mod lines;
pub(crate) mod markup;
pub(crate) mod needles;

use std::borrow::Cow;

use anstream::adapter::strip_str;
use encoding_rs::UTF_8;

/// A file that must be text is neither UTF-8, nor UTF-16 with a byte order mark.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("this is not text in UTF-8; save it as UTF-8, with an editor or with iconv")]
pub struct NotText {
    /// The line of the first fault, counted from 1.
    pub line: usize,
}

/// The text of a table or a file of settings, where a misread character would change the meaning.
pub fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, NotText> {
    let (text, _, is_malformed) = UTF_8.decode(bytes);
    // UTF-16 without its byte order mark passes for UTF-8 that is full of NULs.
    match text.find(|c| c == '\0' || (is_malformed && c == char::REPLACEMENT_CHARACTER)) {
        Some(at) => Err(NotText {
            line: text[..at].matches('\n').count() + 1,
        }),
        None => Ok(text),
    }
}

/// What stands for `c` in clean text.
fn replacement(c: char) -> Option<char> {
    match c {
        '\t' => Some(c),
        // Soft hyphen, zero-width and direction marks, byte order mark.
        '\u{ad}' | '\u{61c}' | '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' => None,
        '\u{2060}'..='\u{2069}' | '\u{feff}' => None,
        _ if c.is_control() || c.is_whitespace() => Some(' '),
        _ => Some(c),
    }
}

/// `bytes` as text, if all are printable ASCII. Most lines are, and so need no decoding.
#[inline]
pub(crate) fn as_plain_ascii(bytes: &[u8]) -> Option<&str> {
    as_plain_ascii_without(bytes, 0)
}

/// As [`as_plain_ascii`], if none of them is this `sign` either.
#[inline(always)]
pub(crate) fn as_plain_ascii_without(bytes: &[u8], sign: u8) -> Option<&str> {
    let is_plain = |byte| is_printable(byte) & (byte != sign);
    // SAFETY: Each byte is ASCII, and so UTF-8.
    all_bytes(bytes, is_plain).then(|| unsafe { std::str::from_utf8_unchecked(bytes) })
}

/// Whether each byte passes `test`. There is no early exit within a piece, so that the compiler
/// checks it all at once.
#[inline(always)]
pub(crate) fn all_bytes(bytes: &[u8], test: impl Fn(u8) -> bool) -> bool {
    let passes = |piece: &[u8]| piece.iter().fold(true, |all, &it| all & test(it));
    match bytes.last_chunk::<16>() {
        Some(last) => passes(last) && bytes.chunks_exact(16).all(passes),
        None => passes(bytes),
    }
}

fn is_printable(byte: u8) -> bool {
    matches!(byte, b' '..=b'~')
}

/// Whether [`clean_line`] would leave each line of `text` as it is.
pub(crate) fn has_clean_lines(text: &str) -> bool {
    const PIECE: usize = 256;
    let is_plain = |all, &byte: &u8| all & (is_printable(byte) | (byte == b'\n'));
    let is_clean_at = |at: usize| {
        let first = text.get(at..).and_then(|rest| rest.chars().next());
        first.is_none_or(|c| c == '\n' || replacement(c) == Some(c))
    };
    let mut pieces = (0..).step_by(PIECE).zip(text.as_bytes().chunks(PIECE));
    pieces.all(|(at, it)| it.iter().fold(true, is_plain) || (at..at + PIECE).all(is_clean_at))
}

/// `line` as a terminal showed it: without colours, and with no control characters but tabs.
pub(crate) fn clean_line(line: &str) -> Cow<'_, str> {
    if as_plain_ascii(line.as_bytes()).is_some() || line.chars().all(|c| replacement(c) == Some(c))
    {
        return line.into();
    }
    // `journalctl -o export` starts some lines with a length in eight bytes. Its low two can be
    // anything, such as a letter or an escape, and its others are zero.
    let mut starts = line.char_indices().take(3).map(|(at, _)| &line[at..]);
    let rest = starts.find_map(|it| it.strip_prefix("\0\0\0\0\0\0"));
    let shown = strip_str(rest.unwrap_or(line)).flat_map(str::chars);
    Cow::Owned(shown.filter_map(replacement).collect())
}

/// `text` as words on one line, with one space for each run of spaces and control characters.
pub(crate) fn clean_words(text: &str) -> String {
    let spelled = |c| match c {
        // Joiners are part of a word's spelling in Persian and in emoji.
        '\u{200c}' | '\u{200d}' => Some(c),
        _ => replacement(c),
    };
    // An escape that begins no colour would take the letters after it along.
    let uncoloured = text.contains("\x1b[").then(|| strip_str(text).to_string());
    let shown = uncoloured.as_deref().unwrap_or(text);
    let clean: String = shown.chars().filter_map(spelled).collect();
    Vec::from_iter(clean.split_ascii_whitespace()).join(" ")
}
