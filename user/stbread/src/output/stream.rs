// SPDX-License-Identifier: MIT OR Apache-2.0

//! Entries as they come: rows of text or CSV, or one JSON object a line.

use std::io::{self, Write};

use stb::{follow::News, names::Meaning};

use super::{
    csv,
    entries::{self, EntryColumns},
    json,
    labels::Labels,
    rows::{Gap, Row},
    Listing,
};
use crate::{args::common::Format, render::Palette};

pub struct Stream {
    format: Format,
    palette: Palette,
    has_heading: bool,
}

impl Stream {
    pub fn new(format: Format, palette: Palette) -> Self {
        Self {
            format,
            palette,
            has_heading: false,
        }
    }

    pub fn write(
        &mut self,
        out: &mut impl Write,
        listing: &Listing,
        news: &News,
    ) -> io::Result<()> {
        let (format, palette) = (self.format, self.palette);
        let rows = listing.indices().map(|index| Row {
            index: news.earlier.saturating_add(index as u64),
            time: news.time(index),
            ..Row::of(listing.timeline, index)
        });
        // Wide enough for a day, and wider from then on if need be.
        let times = (0..listing.timeline.codes.len()).filter_map(|index| news.time(index).known());
        let longest = times
            .max()
            .unwrap_or(0)
            .max(EntryColumns::longest_ns(listing.timeline).unwrap_or(0));
        let count = news.earlier.saturating_add(news.fresh.end as u64);
        let columns = EntryColumns::new(
            count.max(9_999_999),
            true,
            Some(longest.max(86_400_000_000_000)),
        );
        if !std::mem::replace(&mut self.has_heading, true) {
            match format {
                Format::Text => columns.write_heading(out, palette)?,
                Format::Csv => out.write_all(csv::HEADER)?,
                Format::Json => {}
            }
        }
        let mut labels = Labels::new(
            listing,
            |label: &mut Vec<u8>, meaning: &Meaning| match format {
                Format::Text => entries::label(label, meaning, palette),
                Format::Json => json::label(label, meaning),
                Format::Csv => csv::label(label, meaning),
            },
        );
        let mut lines = Vec::new();
        for (index, row) in listing.indices().zip(rows) {
            let Some(label) = labels.get(row.code).map(|it| it.bytes()) else {
                continue;
            };
            match format {
                Format::Text => {
                    let gap = match Gap::before(listing.timeline, index) {
                        // The column is in milliseconds.
                        Gap::Ticks(_) => Gap::None,
                        gap => gap,
                    };
                    columns.push_numbers(&mut lines, row, gap);
                    lines.extend_from_slice(label);
                }
                Format::Json => {
                    json::push_entry(&mut lines, row, label);
                    lines.push(b'\n');
                }
                Format::Csv => csv::push_entry(&mut lines, row, label),
            }
        }
        out.write_all(&lines)
    }
}
