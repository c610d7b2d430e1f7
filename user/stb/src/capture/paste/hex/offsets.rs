// SPDX-License-Identifier: MIT OR Apache-2.0

//! Dumps whose lines start with an offset.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::endian::{self, Hints};
use super::group::Group;
use super::image::Image;
use super::row::{Column, Row};
use super::LAYER;
use crate::capture::paste::candidate::Candidate;
use crate::{
    capture::paste::{candidate::Inner, Endian, Error, Options, Warning},
    text::lines::{Extent, Line},
};

/// Rows that the layout is measured on.
const SAMPLE_ROWS: usize = 256;

/// The rows of a text that share the commonest shape.
pub struct WithOffsets {
    extent: Extent,
    colon: bool,
    group: Group,
    offset_digits: usize,
}

struct Layout {
    /// Bytes in a row.
    width: usize,
    /// Of the offsets.
    radix: u32,
    base: u64,
    has_column: bool,
    /// As the ASCII column shows it.
    endian: Option<Endian>,
}

struct Sampled<'a> {
    offset: &'a str,
    len: usize,
    column: Column,
}

/// The rows of a text, by their shape.
#[derive(Default)]
pub struct Shapes(BTreeMap<(bool, Group), WithOffsets>);

impl Shapes {
    pub fn add(&mut self, line: Line) -> Option<()> {
        let row = Row::parse(line.text)?;
        let group = row.group()?;
        let shape = self.0.entry((row.colon, group)).or_insert(WithOffsets {
            extent: Extent::default(),
            colon: row.colon,
            group,
            offset_digits: row.offset.len(),
        });
        shape.extent.add(line);
        Some(())
    }

    pub fn commonest(self) -> Option<WithOffsets> {
        let rank = |shape: &WithOffsets| (shape.extent.lines, Reverse(shape.extent.first));
        self.0.into_values().max_by_key(rank)
    }
}

impl WithOffsets {
    /// The row on `line`. Offsets may outgrow their padding.
    fn row<'a>(&self, line: &'a str) -> Option<Row<'a>> {
        Row::parse(line).filter(|row| {
            (row.colon == self.colon || row.body.is_empty())
                && row.offset.len() >= self.offset_digits
        })
    }

    fn measure(&self, text: &str) -> Option<Layout> {
        let mut bytes = Vec::new();
        let rows = self.extent.onwards(text).filter_map(|l| self.row(l.text));
        let sample: Vec<_> = rows
            .take(SAMPLE_ROWS)
            .map(|row| {
                let column = row.read(self.group, None, &mut bytes);
                Sampled {
                    offset: row.offset,
                    len: bytes.len(),
                    column,
                }
            })
            .collect();
        let data = sample.iter().filter(|row| row.len > 0);
        let rows = data.clone().count();
        let votes = |width| data.clone().filter(|row| row.len == width).count();
        let widths = data.clone().map(|row| row.len).rev();
        let width = widths.max_by_key(|&width| votes(width))?;

        let fit = |radix| self.count_steps(&sample, radix, width);
        // A tie goes to the last.
        let radices = if self.group.is_hex() {
            [10, 8, 16]
        } else {
            [10, 16, 8]
        };
        let radix = radices.into_iter().max_by_key(|&radix| fit(radix))?;
        let base = u64::from_str_radix(sample.first()?.offset, radix).ok()?;
        let (exact, multiples) = fit(radix);
        let regular = exact * 4 >= rows && multiples * 2 >= rows - 1;
        // With few steps to go by, an offset might be the first word of a dump that has none.
        let distinct = self.colon || self.offset_digits != self.group.digits;
        let shows = |column| data.clone().filter(|row| row.column == column).count();
        let is_spelled = |row: &Sampled| matches!(row.column, Column::Ascii(_));
        let spelled = data.clone().any(is_spelled);
        let sparse = base == 0 && multiples + 1 >= rows && shows(Column::Garbled) <= 1;
        if !(regular || (distinct && (spelled || sparse))) {
            return None;
        }

        let proofs = |endian| shows(Column::Ascii(Some(endian)));
        let endian = match (proofs(Endian::Little), proofs(Endian::Big)) {
            (0, 0) => None,
            (little, big) if little > big => Some(Endian::Little),
            _ => Some(Endian::Big),
        };
        Some(Layout {
            width,
            radix,
            base,
            has_column: shows(Column::None) * 2 <= rows,
            endian,
        })
    }

    /// How many offsets follow on from the row before, and how many do so or skip whole rows.
    fn count_steps(&self, sample: &[Sampled], radix: u32, width: usize) -> (usize, usize) {
        let offset = |row: &Sampled| u64::from_str_radix(row.offset, radix).ok();
        let judge = |pair: &[Sampled]| {
            let step = offset(&pair[1])?.checked_sub(offset(&pair[0])?)?;
            let step = usize::try_from(step).ok().filter(|&step| step > 0)?;
            // A closing offset leaves out the padding of the last group.
            let closes = pair[1].len == 0;
            let padding = if closes { self.group.bytes - 1 } else { 0 };
            let exact = (step..=step.saturating_add(padding)).contains(&pair[0].len);
            (exact || step % width == 0).then_some(exact)
        };
        let steps = sample.windows(2).filter_map(judge);
        (steps.clone().filter(|&exact| exact).count(), steps.count())
    }

    /// Puts the bytes of `row` in `out`. Returns whether the line broke off.
    fn read(&self, row: &Row, layout: &Layout, out: &mut Vec<u8>) -> bool {
        let column = row.read(self.group, Some(layout.width), out);
        if matches!(column, Column::Ascii(_)) || out.len() == layout.width {
            return false;
        }
        if layout.has_column && self.colon {
            // No ASCII column confirms the row, so stop where `xxd` would have begun one.
            let body = row.body.split("  ").next().unwrap_or_default();
            Row { body, ..*row }.read(self.group, Some(layout.width), out);
        }
        let partial = out.len() % self.group.bytes;
        out.truncate(out.len() - partial);
        layout.has_column || partial > 0 || column == Column::Garbled
    }
}

impl Candidate for WithOffsets {
    fn extent(&self) -> Extent {
        self.extent
    }

    fn decode(&self, text: &str, options: &Options) -> Result<Option<Inner>, Error> {
        let Some(layout) = self.measure(text) else {
            return Ok(None);
        };
        let mut image = Image::new(layout.base, layout.width, options.max_size);
        let (mut bytes, mut cut, mut other) = (Vec::new(), false, None);
        for line in self.extent.onwards(text) {
            if matches!(line.text, "*" | "\\*" | "\u{2022}") {
                image.repeat();
            }
            let parsed = self
                .row(line.text)
                .and_then(|row| Some((u64::from_str_radix(row.offset, layout.radix).ok()?, row)));
            let Some((offset, row)) = parsed else {
                // The start of an offset.
                cut |= line.number == self.extent.last + 1
                    && line.text.starts_with('0')
                    && line.text.bytes().all(|b| b.is_ascii_hexdigit());
                continue;
            };
            if row.body.is_empty() {
                cut |= self.colon && row.colon;
                image.close(offset)?;
                continue;
            }
            let is_inner = line.number < self.extent.last;
            let is_full = is_inner && row.read_full(self.group, layout.width, &mut bytes);
            let broke_off = !is_full && self.read(&row, &layout, &mut bytes);
            if !image.is_closed() || !bytes.is_empty() {
                cut = broke_off;
            }
            if !bytes.is_empty() && !image.put(offset, &bytes, line.number)? {
                other = Some(line.number);
                break;
            }
        }

        let usual = match (self.colon, self.group.bytes) {
            (true, 4 | 8) => None,
            (false, ..=8) => Some(Endian::Little),
            _ => Some(Endian::Big),
        };
        let hints = Hints {
            certain: options.dump_endian.or(layout.endian),
            usual,
            line_above: self.extent.line_above(text),
        };
        endian::restore(&mut image.bytes, self.group, layout.width, &hints)?;

        // `xxd` and most formats for `hexdump -e` never print the size.
        let closes = !self.colon && (layout.has_column || self.offset_digits < 8);
        let closed = image.is_closed();
        let mut inner = image.finish(cut && (self.colon || !closed));
        if let Some(line) = other {
            let layer = LAYER;
            inner.warnings.push(Warning::AnotherDump { layer, line });
        } else if closes && !closed && !inner.warnings.contains(&Warning::Cut(LAYER)) {
            inner.warnings.push(Warning::NoClosingOffset);
        }
        Ok(Some(inner))
    }
}
