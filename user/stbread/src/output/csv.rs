// SPDX-License-Identifier: MIT OR Apache-2.0

//! CSV: the entries' fields as columns. An unknown value is an empty cell.

use std::io::{self, Write};

use stb::names::Meaning;

use super::{
    digits::{push_micros, push_whole},
    labels::Labels,
    rows::Row,
    Listing,
};
use crate::render::csv::{write_row, Cell};

pub(super) const HEADER: &[u8] = b"index,ticks,time_us,code,source,name\n";

pub fn write(out: &mut impl Write, listing: &Listing) -> io::Result<()> {
    out.write_all(HEADER)?;
    let mut labels = Labels::new(listing, label);
    let mut line = Vec::new();
    for index in listing.indices() {
        let row = Row::of(listing.timeline, index);
        if let Some(label) = labels.get(row.code).map(|it| it.bytes()) {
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
    let (code, name) = (format!("{:#010x}", meaning.code), meaning.full_name());
    // The empty cell gives the comma after the numbers.
    let cells = [None, Some(&*code), meaning.source, name.as_deref()];
    let cells = cells.map(|text| Cell::text(text.unwrap_or_default()));
    write_row(label, cells).expect("a Vec takes any row");
}
