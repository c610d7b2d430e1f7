// SPDX-License-Identifier: MIT OR Apache-2.0

//! Logs of the postcodes written to I/O port 0x80. They have no timestamps, and many keep only
//! the low 8 or 16 bits of each code.
//!
//! ```
//! let log = stb::console::port80::parse("PORT80: 3E05\nPORT80: 0013\n", false)?.unwrap();
//! assert_eq!((log.codes, log.bits), (vec![0x3e05, 0x13], 16));
//! # Ok::<(), stb::console::port80::AmbiguousList>(())
//! ```

use std::collections::BTreeSet;

use super::Warning;
use crate::{
    model::entry::has_known_prefix,
    text::lines::{lines, split_hex, Line},
};

pub use crate::model::error::AmbiguousList;

/// What stands before a single code, and the numbers of digits that a whole one has.
const LABELS: [(&str, &[usize]); 7] = [
    // The console of Framework's embedded controller (EC).
    ("PORT80:", &[4, 8]),
    // The console of the ChromeOS EC.
    ("Port 80: 0x", &[2, 3, 4, 5, 6, 7, 8]),
    // coreboot's console.
    ("POST: 0x", &[2]),
    // humility.
    ("Bootloader Code:", &[8]),
    ("ABL Code:", &[8]),
    ("PMU Code:", &[8]),
    ("POST code:", &[2, 4, 8]),
];

/// The ChromeOS EC logs its own resume and reset among the codes.
const EC_EVENTS: [u32; 2] = [0x1001, 0x1002];

/// No EC keeps a longer history.
const MAX_HISTORY: usize = 4096;

/// The codes in a log, oldest first.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Log {
    /// The codes. Above `bits` they are unknown, not zero.
    pub codes: Vec<u32>,
    /// How many low bits of each code the log has kept: 8, 16 or 32.
    pub bits: u32,
    /// Whether this is a plain list, with nothing to show that its numbers are postcodes.
    pub is_guess: bool,
    /// What is missing.
    pub warnings: Vec<Warning>,
}

/// Reads `text`, or returns `None` if it is no port-80 log. `confirmed` says that a plain list
/// of numbers is one.
pub fn parse(text: &str, confirmed: bool) -> Result<Option<Log>, AmbiguousList> {
    labelled(text).map_or_else(|| list(text, confirmed), |log| Ok(Some(log)))
}

impl Log {
    fn value(&mut self, digits: &str) -> Option<u32> {
        let value = u32::from_str_radix(digits, 16).ok()?;
        self.bits = self
            .bits
            .max(4 * digits.len().max(2).next_power_of_two() as u32);
        Some(value)
    }

    /// Adds an EC's history. It prints all that it has each time, so the start may be old news.
    fn merge(&mut self, history: &[u32]) {
        if history.ends_with(&self.codes) {
            self.codes.clear();
        }
        let longest = history.len().min(self.codes.len()).min(MAX_HISTORY);
        let overlaps = |&len: &usize| self.codes.ends_with(&history[..len]);
        let known = (1..=longest).rev().find(overlaps).unwrap_or(0);
        self.codes.extend(&history[known..]);
    }
}

/// The codes in one row of a history. A cut can leave one digit of the last.
fn history_row(row: &str) -> Option<Vec<&str>> {
    let row = row
        .trim_start_matches("(S3->S0)")
        .trim_start_matches("(RESET)");
    let cut = row.rsplit_once(' ').filter(|(_, last)| last.len() == 1);
    numbers(cut.map_or(row, |(whole, _)| whole))
}

fn history_heading(line: &str) -> Option<&str> {
    let (_, rest) = line.split_once("ort 80 writes")?;
    (rest.is_empty() || rest.starts_with(':')).then(|| rest.trim_start_matches(':'))
}

pub(super) fn starts_history(line: &str) -> bool {
    history_heading(line.trim_ascii_end()).is_some()
}

/// The numbers on a line that has nothing else.
fn numbers(line: &str) -> Option<Vec<&str>> {
    let words = line.split([' ', '\t', ',', ';', '[', ']', '"']);
    let number = |word| match split_hex(word) {
        (digits, "") if (2..=8).contains(&digits.len()) => Some(digits),
        _ => None,
    };
    words.filter(|word| !word.is_empty()).map(number).collect()
}

/// Logs that name their codes, and histories from `ectool port80read`, `framework_tool
/// --port80read` and the EC's `port80` command.
fn labelled(text: &str) -> Option<Log> {
    let mut log = Log::default();
    let mut history: Option<(usize, Vec<u32>)> = None;
    let (mut found, mut broken, mut cut) = (false, None, None);
    for line in lines(text) {
        let mut row = line.text;
        if let Some(rest) = history_heading(row) {
            if let Some((start, codes)) = history.replace((line.number, Vec::new())) {
                cut = Some(start);
                log.merge(&codes);
            }
            (found, row) = (true, rest);
        }
        if let Some((_, codes)) = &mut history {
            let (row, end) = row
                .split_once("<--")
                .map_or((row, false), |(row, _)| (row, true));
            let digits = history_row(row).into_iter().flatten();
            codes.extend(digits.filter_map(|digits| log.value(digits)));
            if end {
                log.merge(codes);
                history = None;
            }
        } else if !single_codes(line, &mut log) {
            broken.get_or_insert(line.number);
        }
    }
    if let Some((start, codes)) = history {
        cut = Some(start);
        log.merge(&codes);
    }
    log.warnings
        .extend(broken.map(|line| Warning::BrokenLine { line }));
    log.warnings
        .extend(cut.map(|line| Warning::CutHistory { line }));
    log.bits = log.bits.max(8);
    (found || !log.codes.is_empty()).then_some(log)
}

/// Adds each labelled code on `line`. Returns whether all were whole.
fn single_codes(line: Line, log: &mut Log) -> bool {
    let mut whole = true;
    for (colon, _) in line.text.match_indices(':') {
        for (label, lengths) in LABELS {
            let (name, _) = label.split_once(':').unwrap_or_default();
            let start = colon.checked_sub(name.len());
            let at = start.and_then(|start| line.text.get(start..start + label.len()));
            if !at.is_some_and(|at| at.eq_ignore_ascii_case(label)) {
                continue;
            }
            let (digits, rest) = split_hex(line.text[colon + 1..].trim_ascii_start());
            if !lengths.contains(&digits.len()) || rest.starts_with(char::is_alphanumeric) {
                whole = false;
            } else if !(name == "Port 80" && is_event(digits)) {
                let code = log.value(digits);
                log.codes.extend(code);
            }
        }
    }
    whole
}

fn is_event(digits: &str) -> bool {
    u32::from_str_radix(digits, 16).is_ok_and(|value| EC_EVENTS.contains(&value))
}

/// A plain list, perhaps with a prompt or a note around it.
fn list(text: &str, confirmed: bool) -> Result<Option<Log>, AmbiguousList> {
    let (mut all, mut last_line) = (Vec::new(), 0);
    let (mut rows, mut others, mut surely_hex) = (0, 0, false);
    for line in lines(text) {
        let row = line.text.split(['<', '#']).next().unwrap_or_default();
        match numbers(row) {
            Some(numbers) if !numbers.is_empty() => {
                all.extend(numbers);
                (rows, last_line) = (rows + 1, line.number);
                surely_hex |= row.contains(char::is_alphabetic);
            }
            Some(_) => {}
            None => others += 1,
        }
    }
    let mut log = Log::default();
    // Among codes of one length, a shorter last one was cut.
    if let [first, middle @ .., last] = &all[..] {
        if last.len() < first.len() && middle.iter().all(|code| code.len() == first.len()) {
            log.warnings.push(Warning::BrokenLine { line: last_line });
            all.pop();
        }
    }
    log.codes = all.iter().filter_map(|digits| log.value(digits)).collect();
    let count = log.codes.len();
    let recognised = log.codes.iter().filter(|&&c| has_known_prefix(c)).count() * 3 > count * 2;
    let max_others = if recognised { 20 + rows } else { count / 2 };
    if count == 0 || (others > max_others && !confirmed) {
        return Ok(None);
    }
    log.is_guess = !(confirmed || recognised);
    // Hashes and noise start with any byte; a machine has a handful of writers.
    let prefixes: BTreeSet<_> = log.codes.iter().map(|code| code >> 24).collect();
    if log.is_guess && (rows < count || !surely_hex || prefixes.len() > 8) {
        return Err(AmbiguousList);
    }
    Ok(Some(log))
}
