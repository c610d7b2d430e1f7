// SPDX-License-Identifier: MIT OR Apache-2.0

//! base64, on one line or many.

use std::mem::{replace, swap, take};

use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use base64::{alphabet, Engine};

use super::candidate::Candidate;
use super::{candidate::Inner, gaps, likeness, Error, Layer, Options, Warning};
use crate::abi::ENTRY_LEN;
use crate::text::lines::{is_glued_prompt, split_run, Extent, Line, MIN_GLUED};

/// One entry, less its padding. Shorter lines are words, unless they end a block.
const MIN_WIDTH: usize = 11;

/// A paste may be cut anywhere, so padding and spare bits are not checked.
const LENIENT: GeneralPurpose = GeneralPurpose::new(
    &alphabet::STANDARD,
    GeneralPurposeConfig::new()
        .with_decode_padding_mode(DecodePaddingMode::Indifferent)
        .with_decode_allow_trailing_bits(true),
);

/// One line of base64.
#[derive(Clone, Copy)]
struct Row<'a> {
    digits: &'a str,
    padding: usize,
    /// A prompt follows, and the user's name may have been taken for digits.
    glued: bool,
}

impl<'a> Row<'a> {
    fn parse(line: &'a str) -> Option<Self> {
        let (digits, rest) = split_run(line, is_digit);
        let (padding, rest) = split_run(rest, |&b| b == b'=');
        let glued = !rest.is_empty();
        (padding.len() <= 2 && (!glued || is_glued_prompt(digits, rest))).then_some(Self {
            digits,
            padding: padding.len(),
            glued,
        })
    }

    /// Such as "Thanks".
    fn is_word(self) -> bool {
        let mut letters = self.digits.bytes();
        self.padding == 0
            && letters.next().is_some_and(|b| b.is_ascii_alphabetic())
            && letters.all(|b| b.is_ascii_lowercase())
    }
}

/// Splits a line where a web form or a shell has turned the line feeds of base64 into spaces.
fn unjoin(line: Line<'_>) -> impl Iterator<Item = Line<'_>> {
    let (digits, rest) = split_run(line.text, is_digit);
    let is_joined = digits.len() >= 60 && rest.starts_with(' ');
    let pieces = line
        .text
        .splitn(if is_joined { usize::MAX } else { 1 }, ' ');
    pieces
        .filter(|text| !text.is_empty())
        .map(move |text| Line { text, ..line })
}

fn is_digit(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/')
}

/// Lines of base64 that belong together.
#[derive(Clone, Copy, Default)]
pub struct Block {
    extent: Extent,
    width: usize,
    digits: usize,
    /// The last line is shorter than the first.
    short: bool,
    padded: bool,
    /// Hex digits are base64 digits too; something here is not one.
    beyond_hex: bool,
    /// The first line of the next largest block.
    other_block: Option<usize>,
}

/// The largest two blocks of a text so far, and the one that is being read.
#[derive(Default)]
pub struct Blocks {
    best: Block,
    second: Block,
    open: Block,
    previous_line: usize,
}

impl Blocks {
    pub fn add(&mut self, line: Line) {
        // Most lines begin with a short word, and go on after it.
        let (digits, rest) = split_run(line.text, is_digit);
        if digits.len() < MIN_GLUED && !rest.is_empty() && !rest.starts_with('=') {
            self.previous_line = line.number;
            return;
        }
        for line in unjoin(line) {
            let adjacent = replace(&mut self.previous_line, line.number) == self.open.extent.last;
            let Some(row) = Row::parse(line.text) else {
                continue;
            };
            if self.open.continues(row, adjacent) {
                self.open.add(line, row);
            } else if row.digits.len() >= MIN_WIDTH && !row.is_word() {
                self.close();
                self.open.width = row.digits.len();
                self.open.add(line, row);
            }
        }
    }

    fn close(&mut self) {
        let block = take(&mut self.open);
        if block.beyond_hex && block.digits > self.second.digits {
            self.second = block;
            if self.second.digits > self.best.digits {
                swap(&mut self.best, &mut self.second);
            }
        }
    }

    pub fn largest(mut self) -> Option<Block> {
        self.close();
        self.best.other_block = (self.second.digits >= 64).then_some(self.second.extent.first);
        self.best.beyond_hex.then_some(self.best)
    }
}

impl Block {
    fn continues(&self, row: Row, adjacent: bool) -> bool {
        let len = row.digits.len();
        if self.extent.lines == 0 || self.padded || len > self.width {
            false
        } else if len == self.width {
            // After a short line, only when that one was damaged or wrapped again.
            adjacent || !self.short
        } else {
            // 32 digits are three entries.
            let may_be_whole = self.short || self.digits % 32 == 0;
            adjacent && !(may_be_whole && row.is_word())
        }
    }

    fn add(&mut self, line: Line, row: Row) {
        let is_hex = |b: u8| b.is_ascii_hexdigit() || b == b'x';
        self.extent.add(line);
        self.digits += row.digits.len();
        self.short = row.digits.len() < self.width;
        self.padded = row.padding > 0;
        // A user's name may be glued on.
        let own = row.digits.len() - if row.glued { 16 } else { 0 };
        self.beyond_hex |= self.padded || !(self.short || row.digits[..own].bytes().all(is_hex));
    }
}

impl Candidate for Block {
    fn extent(&self) -> Extent {
        self.extent
    }

    fn decode(&self, text: &str, _: &Options) -> Result<Option<Inner>, Error> {
        let mut digits = String::with_capacity(self.digits);
        let mut replay = Self {
            width: self.width,
            ..Self::default()
        };
        let (mut interrupted, mut adjacent, mut last) = (None, true, None);
        let lines = self.extent.onwards(text).flat_map(unjoin);
        for line in lines.take_while(|line| line.number <= self.extent.last) {
            let belongs = |&row: &Row| last.is_none() || replay.continues(row, adjacent);
            let row = Row::parse(line.text).filter(belongs);
            adjacent = row.is_some();
            let Some(row) = row else {
                interrupted.get_or_insert(line.number);
                continue;
            };
            // A full line starts on a group of four digits, whatever the one before has lost.
            if self.width % 4 == 0 && row.digits.len() == self.width && digits.len() % 4 != 0 {
                digits.truncate(digits.len() / 4 * 4);
                interrupted.get_or_insert(replay.extent.last);
            }
            digits.push_str(row.digits);
            replay.add(line, row);
            last = Some(row);
        }
        let Some(last) = last else { return Ok(None) };
        let whole = digits.len() - usize::from(digits.len() % 4 == 1);
        let Ok(bytes) = LENIENT.decode(&digits[..whole]) else {
            return Ok(None);
        };
        let layer = Layer::Base64;
        let mut inner = Inner::new(layer, bytes);
        let len = inner.bytes.len();
        if last.glued && last.padding == 0 {
            // Whole entries that need no padding come in threes.
            if likeness::compression(&inner.bytes).is_none() {
                inner.bytes.truncate(len - len % (3 * ENTRY_LEN));
            }
        } else if (digits.len() + last.padding) % 4 != 0 {
            inner.warnings.push(Warning::Cut(layer));
        }
        if let Some(line) = interrupted {
            inner.warnings.push(Warning::Interrupted { layer, line });
        }
        if let Some(line) = self.other_block {
            inner.warnings.push(Warning::AnotherDump { layer, line });
        }
        gaps::realign(&mut inner);
        Ok(Some(inner))
    }
}
