// SPDX-License-Identifier: MIT OR Apache-2.0

//! CSV: the entries' fields as columns. An unknown value is an empty cell.

use std::io::{self, Write};

use stb::names::Meaning;

use super::{
    digits::{push_code, push_micros, push_whole},
    labels::Labels,
    rows::Row,
    Report,
};
use crate::terminal::plain;

pub(super) const HEADER: &[u8] = b"index,ticks,time_us,code,source,name\n";

pub fn write(out: &mut impl Write, report: &Report) -> io::Result<()> {
    out.write_all(HEADER)?;
    let mut labels = Labels::new(report, label);
    let mut line = Vec::new();
    for index in report.indices() {
        let row = Row::of(report.timeline, index);
        if let Some(label) = labels.get(row.code) {
            line.clear();
            push_entry(&mut line, row, label);
            out.write_all(&line)?;
        }
    }
    Ok(())
}

#[inline]
pub(super) fn push_entry(line: &mut Vec<u8>, row: Row, label: &[u8]) {
    push_whole(line, Some(row.index), b"");
    line.push(b',');
    push_whole(line, row.ticks.map(u64::from), b"");
    line.push(b',');
    push_micros(line, row.time.known(), b"");
    line.extend_from_slice(label);
}

pub(super) fn label(label: &mut Vec<u8>, meaning: &Meaning) {
    label.push(b',');
    push_code(label, meaning.code);
    for text in [meaning.source, meaning.full_name().as_deref()] {
        label.push(b',');
        label.extend_from_slice(cell(text.unwrap_or_default()).as_bytes());
    }
    label.push(b'\n');
}

/// `text` as one cell that a spreadsheet will not take for a formula.
pub fn cell(text: &str) -> String {
    let mut cell = plain(text).into_owned();
    if cell.trim_start().starts_with(['=', '+', '-', '@']) {
        cell.insert(0, '\'');
    }
    match cell.contains([',', ';', '"']) {
        true => format!("\"{}\"", cell.replace('"', "\"\"")),
        false => cell,
    }
}

#[cfg(test)]
mod tests {
    use super::cell;

    #[test]
    fn a_cell_stays_one_cell_of_text() {
        assert_eq!(cell("plain"), "plain");
        assert_eq!(cell("a, \"b\""), "\"a, \"\"b\"\"\"");
        assert_eq!(cell("=1+1"), "'=1+1");
        assert_eq!(cell("a\nb\x1B"), r"a\nb\u{1b}");
    }
}
