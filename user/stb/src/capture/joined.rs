// SPDX-License-Identifier: MIT OR Apache-2.0

//! Takes apart a log whose lines have become one: a JSON array of records, or a paste that a
//! forum has reflowed.

use std::sync::LazyLock;

use regex::Regex;

use super::paste::Layer;
use crate::text::lines::loggers_date;

/// A longer text is no paste.
const MAX_PASTE: usize = 1 << 20;
/// A message may quote the start of another line, but not of two.
const MIN_STARTS: usize = 3;

/// `text` with a line for each message. `None` if it has that already.
pub(super) fn split(text: &str) -> Option<(Layer, String)> {
    Some((
        Layer::JoinedLines,
        records(text).or_else(|| reflowed(text))?,
    ))
}

fn records(text: &str) -> Option<String> {
    let first = text.trim_ascii_start().strip_prefix('[')?;
    first.trim_start_matches(' ').strip_prefix('{')?;
    let records = serde_json::from_str::<Vec<serde_json::Value>>(text).ok()?;
    Some(records.iter().map(|it| it.to_string() + "\n").collect())
}

fn reflowed(text: &str) -> Option<String> {
    // A logger's line can hold the kernel's stamp too, so its own start is tried first.
    static STARTS: LazyLock<[Regex; 2]> = LazyLock::new(|| {
        let logged = concat!(loggers_date!(), "[!-~]* [!-~]+ [!-~]+: ");
        let compile = |it: &str| Regex::new(&format!("(?-u){it}")).expect("it is tested");
        [logged, r"\[ *\d+\.\d{6}\] "].map(compile)
    });
    let starts = |line: &str| {
        let places = |start: &Regex| Vec::from_iter(start.find_iter(line).map(|it| it.start()));
        let is_json = || line.contains("\":");
        (may_have_starts(line) && !is_json())
            .then(|| STARTS.iter().map(places).find(|it| it.len() >= MIN_STARTS))?
    };
    if text.len() > MAX_PASTE || text.lines().all(|line| starts(line).is_none()) {
        return None;
    }
    let mut split = String::with_capacity(text.len());
    for line in text.lines() {
        let mut done = 0;
        for end in starts(line).into_iter().flatten().chain([line.len()]) {
            if end > 0 || line.is_empty() {
                split.push_str(line[done..end].trim_ascii_end());
                split.push('\n');
            }
            done = end;
        }
    }
    Some(split)
}

/// Each start has three colons or a bracket, so few lines need the search.
fn may_have_starts(line: &str) -> bool {
    let count = |sign| memchr::memchr_iter(sign, line.as_bytes()).count();
    count(b':') >= 3 * MIN_STARTS || count(b'[') >= MIN_STARTS
}
