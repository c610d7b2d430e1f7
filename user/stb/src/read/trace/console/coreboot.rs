// SPDX-License-Identifier: MIT OR Apache-2.0

//! The FIFO as coreboot prints it (`src/soc/amd/common/block/stb/stb.c`).
//!
//! Each row has the decimal index of its first entry, then up to four pairs of time and code:
//!
//! ```
//! let log = "[DEBUG]  Available Smart Trace Buffer data:\n\
//!            [DEBUG]  0000, 0x00001000,0xba000013,  0x00001800,0xba000079, \n";
//! let dump = stb::console::coreboot::parse(log).unwrap();
//! assert_eq!(dump.fifo[..8], [0x13, 0, 0, 0xba, 0, 0x10, 0, 0]);
//! ```

use super::Warning;
use crate::text::lines::{lines, split_hex};

const HEADING: &str = "Available Smart Trace Buffer data";
const NO_DATA: &str = "No Smart Trace Buffer Data available";
const SEPARATORS: [char; 3] = [',', ' ', '\t'];

/// Every dump in a log. Printing empties the FIFO, so each continues the one before.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Dump {
    /// The words in the order in which coreboot read them: a code, then its time.
    pub fifo: Vec<u8>,
    /// What is missing.
    pub warnings: Vec<Warning>,
}

/// Reads the dumps in `text`, or returns `None` if it shows no sign of one.
pub fn parse(text: &str) -> Option<Dump> {
    // Every text is asked, and most are long logs of something else.
    let has = |part: &str| memchr::memmem::find(text.as_bytes(), part.as_bytes()).is_some();
    if !has("Smart Trace Buffer") && !has(", 0x") {
        return None;
    }
    let mut dump = Dump::default();
    let (mut found, mut next_index, mut in_row) = (false, 0, false);
    let (mut missing, mut broken) = (None, None);
    // What the last line left of a pair, and that line. Mail and terminals wrap the rows.
    let mut unfinished: Option<(String, usize)> = None;
    for line in lines(text) {
        let joined = unfinished.take().and_then(|(start, number)| {
            let joined = start + line.text;
            if pair(&joined).is_none() {
                broken.get_or_insert(number);
                in_row = false;
            }
            in_row.then_some(joined)
        });
        let wrapped = line.text.trim_start_matches(SEPARATORS);
        let mut rest = if let Some(joined) = &joined {
            joined
        } else if let Some((index, pairs)) = row(line.text, found) {
            if index > next_index {
                missing.get_or_insert((line.number, 0)).1 += index - next_index;
            }
            (found, next_index) = (true, index);
            pairs
        } else if in_row && (wrapped.starts_with("0x") || wrapped.is_empty()) {
            wrapped
        } else {
            if line.text.contains(HEADING) || line.text.contains(NO_DATA) {
                (found, next_index) = (true, 0);
            }
            in_row = false;
            continue;
        };
        in_row = true;
        while let Some((time, code, after)) = pair(rest) {
            dump.fifo.extend(code.to_le_bytes());
            dump.fifo.extend(time.to_le_bytes());
            next_index += 1;
            rest = after;
        }
        unfinished = rest.starts_with('0').then(|| (rest.into(), line.number));
    }
    let broken = broken.or(unfinished.map(|(_, number)| number));
    let missing = missing.map(|(line, entries)| Warning::MissingRows { line, entries });
    let broken = broken.map(|line| Warning::BrokenLine { line });
    dump.warnings.extend(missing.into_iter().chain(broken));
    found.then_some(dump)
}

/// The index of the row on `line` and the text of its pairs, after any log prefix. Until a
/// dump has `begun`, only a whole pair makes a row.
fn row(line: &str, begun: bool) -> Option<(usize, &str)> {
    line.match_indices(',').find_map(|(comma, _)| {
        let before = &line[..comma];
        let prefix = before.trim_end_matches(|c: char| c.is_ascii_digit());
        let index = &before[prefix.len()..];
        let pairs = line[comma + 1..].trim_ascii_start();
        let alone = !prefix.ends_with(|c: char| c.is_ascii_alphabetic());
        let has_pairs = || pair(pairs).is_some() || (begun && pairs.starts_with("0x"));
        (index.len() == 4 && alone && has_pairs()).then_some((index.parse().ok()?, pairs))
    })
}

fn pair(text: &str) -> Option<(u32, u32, &str)> {
    let (time, rest) = word(text)?;
    let (code, rest) = word(rest)?;
    Some((time, code, rest))
}

fn word(text: &str) -> Option<(u32, &str)> {
    let (digits, rest) = split_hex(text);
    let value = u32::from_str_radix(digits, 16).ok()?;
    let prefixed = digits.len() + rest.len() < text.len();
    (prefixed && digits.len() == 8).then(|| (value, rest.trim_start_matches(SEPARATORS)))
}
