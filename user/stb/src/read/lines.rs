// SPDX-License-Identifier: MIT OR Apache-2.0

//! Cuts a stream into numbered lines, skipping those that hold no wanted word.

use std::{borrow::Cow, sync::Arc};

use memchr::{memchr, memrchr};

use crate::text::{
    self,
    needles::{Needles, Search},
};

/// Longer lines are cut. The kernel's own limit is 1 KiB; a JSON record adds its fields.
pub(crate) const MAX_LINE: usize = 16 << 10;

/// In a text that is longer than the first of these, the search is tuned to a sample of the second.
const UNTUNED_LEN: usize = 4 << 20;
const SAMPLE_LEN: usize = 1 << 20;

/// One line, without its ending.
pub(crate) struct RawLine<'a> {
    pub number: u64,
    pub bytes: &'a [u8],
    /// Whether it holds a needle, or is among the first lines.
    pub is_wanted: bool,
    /// Whether it holds a marked needle, or was not searched.
    pub may_be_marked: bool,
    /// What follows its ending, as far as that has come.
    pub following: &'a [u8],
}

/// Takes a line, and returns the number of the last line that it asks for, wanted or not.
pub(crate) trait Sink: FnMut(RawLine) -> u64 {}
impl<F: FnMut(RawLine) -> u64> Sink for F {}

/// The default wants every line.
#[derive(Default)]
pub(crate) struct Lines {
    needles: Arc<Needles>,
    tuned: Option<Search>,
    /// A piece of the text, which shows what is common in it.
    sample: Vec<u8>,
    scanned: usize,
    first_lines: u64,
    asked_until: u64,
    unfinished: Vec<u8>,
    pub count: u64,
}

impl Lines {
    /// Wants the `first_lines`, and after them only the lines that hold one of `needles`.
    pub fn filtered(needles: Arc<Needles>, first_lines: u64) -> Self {
        Self {
            needles,
            first_lines,
            ..Self::default()
        }
    }

    /// Passes on the lines up to this one, wanted or not.
    pub fn ask_until(&mut self, line: u64) {
        self.asked_until = self.asked_until.max(line);
    }

    pub fn push(&mut self, mut bytes: &[u8], sink: &mut impl Sink) {
        if !self.unfinished.is_empty() {
            let Some(end) = memchr(b'\n', bytes) else {
                return self.keep(bytes);
            };
            self.keep(&bytes[..end]);
            self.end_line(sink);
            bytes = &bytes[end + 1..];
        }
        let (whole, rest) = bytes.split_at(memrchr(b'\n', bytes).map_or(0, |end| end + 1));
        self.scan(whole, sink);
        self.keep(rest);
    }

    /// Passes on a last line that has no ending.
    pub fn end_line(&mut self, sink: &mut impl Sink) {
        let mut line = std::mem::take(&mut self.unfinished);
        if !line.is_empty() {
            line.push(b'\n');
            self.scan(&line, sink);
        }
    }

    fn keep(&mut self, bytes: &[u8]) {
        let room = MAX_LINE - self.unfinished.len();
        self.unfinished.extend(&bytes[..bytes.len().min(room)]);
    }

    /// Searches all of `text` at once, which is many times faster than line by line.
    fn scan(&mut self, mut text: &[u8], sink: &mut impl Sink) {
        self.scanned = self.scanned.saturating_add(text.len());
        let room = SAMPLE_LEN - self.sample.len();
        if room > 0 && self.scanned > UNTUNED_LEN {
            self.sample.extend(&text[..text.len().min(room)]);
            if self.sample.len() == SAMPLE_LEN {
                self.tuned = self.needles.tuned_to(&self.sample);
            }
        }
        while !text.is_empty() && (self.count < self.first_lines || self.search().is_none()) {
            let end = line_end(text, 0);
            self.pass(text, end, true, true, sink);
            text = &text[end + 1..];
        }
        // A text that ends within its first lines need not pay for building a search.
        let Some(search) = (!text.is_empty()).then(|| self.search()).flatten() else {
            return;
        };
        let (mut hits, mut at) = (search.find_all(text).into_iter().peekable(), 0);
        while let Some(hit) = hits.next() {
            let start = memrchr(b'\n', &text[at..hit.at]).map_or(at, |end| at + end + 1);
            self.skip(&text[at..start], sink);
            let (end, mut is_marked) = (line_end(text, hit.at), hit.is_marked);
            while let Some(other) = hits.next_if(|other| other.at <= end) {
                is_marked |= other.is_marked;
            }
            self.pass(&text[start..], end - start, true, is_marked, sink);
            at = end + 1;
        }
        self.skip(&text[at..], sink);
    }

    fn search(&self) -> Option<&Search> {
        self.tuned.as_ref().or_else(|| self.needles.search())
    }

    /// Counts lines that hold no needle, and passes on those that have been asked for.
    #[inline]
    fn skip(&mut self, mut text: &[u8], sink: &mut impl Sink) {
        while !text.is_empty() {
            if self.count >= self.asked_until {
                self.count += bytecount::count(text, b'\n') as u64;
                return;
            }
            let end = line_end(text, 0);
            self.pass(text, end, false, false, sink);
            text = &text[end + 1..];
        }
    }

    /// Passes on the line of `len` bytes that `text` starts with.
    #[inline]
    fn pass(
        &mut self,
        text: &[u8],
        len: usize,
        is_wanted: bool,
        may_be_marked: bool,
        sink: &mut impl Sink,
    ) {
        self.count += 1;
        let until = sink(RawLine {
            number: self.count,
            bytes: text[..len.min(MAX_LINE)].trim_ascii_end(),
            is_wanted,
            may_be_marked,
            following: &text[len + 1..],
        });
        self.ask_until(until);
    }
}

fn line_end(text: &[u8], from: usize) -> usize {
    from + memchr(b'\n', &text[from..]).expect("only whole lines are scanned")
}

/// A line as text that is safe on a terminal. Tabs become spaces.
#[inline(always)]
pub(crate) fn printable(bytes: &[u8]) -> Cow<'_, str> {
    text::as_plain_ascii(bytes).map_or_else(|| cleaned(bytes).into(), Cow::from)
}

#[cold]
fn cleaned(bytes: &[u8]) -> String {
    let (line, _) = encoding_rs::UTF_8.decode_without_bom_handling(bytes);
    text::clean_line(&line).replace('\t', " ")
}

/// `/dev/kmsg` writes a backslash, and each byte that is not ASCII, as `\xNN`. This undoes that.
/// The escapes of control characters stay as they are.
#[inline(always)]
pub(crate) fn unescaped(message: &str) -> Cow<'_, str> {
    if text::all_bytes(message.as_bytes(), |byte| byte != b'\\') {
        return message.into();
    }
    undo_escapes(message).into()
}

#[cold]
fn undo_escapes(message: &str) -> String {
    let mut pieces = message.split("\\x");
    let mut bytes = Vec::from(pieces.next().unwrap_or_default());
    for piece in pieces {
        let byte = piece
            .get(..2)
            .and_then(|it| u8::from_str_radix(it, 16).ok());
        match byte.filter(|&it| it == b'\\' || !it.is_ascii()) {
            Some(byte) => bytes.extend([byte].iter().chain(&piece.as_bytes()[2..])),
            None => bytes.extend(b"\\x".iter().chain(piece.as_bytes())),
        }
    }
    match String::from_utf8(bytes) {
        Ok(plain) if text::clean_line(&plain) == plain => plain,
        _ => message.replace("\\x5c", "\\"),
    }
}
