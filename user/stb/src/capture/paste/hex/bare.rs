// SPDX-License-Identifier: MIT OR Apache-2.0

//! Dumps without offsets: `xxd -p`, `xxd -i`, `od -An` and most formats for `hexdump -e`.

use std::collections::BTreeMap;

use super::endian::{self, Hints};
use super::group::Group;
use super::LAYER;
use crate::abi::ENTRY_LEN;
use crate::capture::paste::candidate::Candidate;
use crate::capture::paste::{gaps, likeness, Endian, Error, HexList, Options, Warning};
use crate::{
    capture::paste::candidate::Inner,
    read::trace::console,
    text::lines::{is_glued_prompt, split_hex, split_run, Extent, Line},
};

/// A longer number is a string of bytes, which may be wrapped anywhere.
const MAX_WORD_DIGITS: usize = 16;

/// The lines of a text that hold only numbers of the commonest length.
pub struct Bare {
    extent: Extent,
    digits: usize,
}

/// The numbers on a line, if it holds nothing else but an ASCII column or a glued prompt.
fn numbers(line: &str) -> Option<impl Iterator<Item = &str> + Clone> {
    let (first, rest) = split_hex(line);
    let is_part =
        |it: &u8| it.is_ascii_hexdigit() || matches!(it, b'x' | b'X' | b' ' | b'\t' | b',' | b';');
    let line = match split_run(line, is_part) {
        _ if first.is_empty() => return None,
        _ if is_glued_prompt(first, rest) => first,
        _ if rest.starts_with(['|', '>']) => return None,
        (numbers, column) if column.is_empty() || column.starts_with(['|', '>']) => numbers,
        _ => return None,
    };
    let words = line.split([' ', '\t', ',', ';']).map(split_hex);
    let is_hex = words.clone().all(|(_, rest)| rest.is_empty());
    is_hex.then(|| words.map(|(digits, _)| digits).filter(|d| !d.is_empty()))
}

/// The lines of a text that hold only numbers, by the digits of the first.
#[derive(Default)]
pub struct Lengths(BTreeMap<usize, Extent>);

impl Lengths {
    pub fn add(&mut self, line: Line) {
        if let Some(first) = numbers(line.text).and_then(|mut all| all.next()) {
            let digits = first.len().min(MAX_WORD_DIGITS + 2);
            self.0.entry(digits).or_default().add(line);
        }
    }

    pub fn commonest(self) -> Option<Bare> {
        let (digits, extent) = self.0.into_iter().max_by_key(|(_, it)| it.bytes)?;
        Some(Bare { extent, digits })
    }
}

impl Bare {
    fn is_string(&self) -> bool {
        self.digits > MAX_WORD_DIGITS
    }

    /// The bytes as printed.
    fn read(&self, text: &str, group: Group) -> Option<Printed> {
        let mut printed = Printed::default();
        let (mut string, mut row_len, mut other_lines) = (String::new(), 0, 0);
        let bytes = &mut printed.bytes;
        for line in self.extent.onwards(text) {
            let start = bytes.len();
            if line.text == "*" && row_len > 0 {
                // A `*` stands for at least one more copy of the row.
                bytes.extend_from_within(start - row_len..);
                printed.run.get_or_insert((line.number, row_len));
                row_len = 0;
                continue;
            }
            let mut whole = numbers(line.text).is_some();
            for digits in numbers(line.text).into_iter().flatten() {
                if self.is_string() {
                    string.push_str(digits);
                    let even = string.len() & !1;
                    Group::hex(even).and_then(|all| all.push(&string[..even], bytes));
                    string.drain(..even);
                } else if digits.len() != group.digits || group.push(digits, bytes).is_none() {
                    whole = false;
                    printed.cut = true;
                    break;
                }
            }
            row_len = bytes.len() - start;
            if line.number > self.extent.last {
                // The one line after the full ones that may still be data.
                break;
            } else if !whole && line.number < self.extent.last {
                printed.interrupted.get_or_insert(line.number);
                printed.cut = false;
                other_lines += 1;
            }
        }
        printed.cut |= !string.is_empty();
        (other_lines <= 1 + self.extent.lines / 8).then_some(printed)
    }
}

#[derive(Default)]
struct Printed {
    bytes: Vec<u8>,
    /// The first `*`: its line, and the bytes in the row that it repeats.
    run: Option<(usize, usize)>,
    interrupted: Option<usize>,
    /// The last number is short of digits.
    cut: bool,
}

/// If `text` is the array that `xxd -i` prints, the size that follows it. Without one, that is 0
/// for a closed array, and more than it can hold for one that is cut short.
fn declared_size(text: &str) -> Option<usize> {
    let (_, array) = text.split_once("[] = {")?;
    let size = array.split_once("_len = ");
    let size = size.and_then(|(_, rest)| rest.split(';').next()?.parse().ok());
    size.or_else(|| Some(if array.contains('}') { 0 } else { usize::MAX }))
}

impl Candidate for Bare {
    fn extent(&self) -> Extent {
        self.extent
    }

    fn decode(&self, text: &str, options: &Options) -> Result<Option<Inner>, Error> {
        let is_requested = options.hex_list == Some(HexList::Dump);
        if !is_requested && (options.hex_list.is_some() || console::is_labelled(text)) {
            return Ok(None);
        }
        let digits = if self.is_string() { 2 } else { self.digits };
        let read = |group| Some((group, self.read(text, group)?));
        let Some((group, printed)) = Group::od(digits).and_then(read) else {
            return Ok(None);
        };
        let declared = declared_size(text);
        // A postcode has at most eight digits, and no log of them has runs.
        let surely_dump =
            is_requested || self.digits > 8 || printed.run.is_some() || declared.is_some();
        let hints = Hints {
            certain: options.dump_endian,
            usual: (!group.is_hex() || group.bytes == 2).then_some(Endian::Little),
            line_above: self.extent.line_above(text),
        };
        let mut inner = Inner::new(LAYER, printed.bytes);
        match endian::restore(&mut inner.bytes, group, group.bytes, &hints) {
            Err(_) if !surely_dump => return Ok(None),
            result => result?,
        }
        if !surely_dump && !likeness::is_recognised(&inner.bytes) {
            return Ok(None);
        }
        if inner.bytes.len() > options.max_size {
            return Err(Error::TooLarge(options.max_size));
        }
        if let Some((line, row_len)) = printed.run {
            if row_len % (ENTRY_LEN / 2) != 0 {
                return Err(Error::UncountedRun { line });
            }
            inner.warnings.push(Warning::UncountedRun { line });
        }
        if printed.cut || declared.is_some_and(|size| size > inner.bytes.len()) {
            inner.warnings.push(Warning::Cut(LAYER));
        }
        if let Some(line) = printed.interrupted {
            let layer = LAYER;
            inner.warnings.push(Warning::Interrupted { layer, line });
        }
        gaps::realign(&mut inner);
        Ok(Some(inner))
    }
}
