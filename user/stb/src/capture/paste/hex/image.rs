// SPDX-License-Identifier: MIT OR Apache-2.0

//! Puts the rows of a dump at their offsets.

use std::collections::BTreeMap;

use super::LAYER;
use crate::abi::ENTRY_LEN;
use crate::capture::paste::{candidate::Inner, likeness, Error, Warning};

/// Bytes that no row gave.
struct Gap {
    end: usize,
    next_line: usize,
}

/// The dumped file, so far.
#[derive(Default)]
pub struct Image {
    /// As printed, from `base` on.
    pub bytes: Vec<u8>,
    base: u64,
    width: usize,
    limit: usize,
    /// By their start.
    gaps: BTreeMap<usize, Gap>,
    /// The size of the last row in `bytes`.
    last_row: usize,
    /// A `*` follows the last row.
    repeating: bool,
    /// The file's size, if the dump ends by giving it.
    size: Option<usize>,
}

impl Image {
    pub fn new(base: u64, width: usize, limit: usize) -> Self {
        Self {
            base,
            width,
            limit,
            ..Self::default()
        }
    }

    fn position(&self, offset: u64) -> Option<usize> {
        let position = offset.checked_sub(self.base)?;
        Some(usize::try_from(position).unwrap_or(usize::MAX))
    }

    /// Takes a `*` line.
    pub fn repeat(&mut self) {
        self.repeating = self.size.is_none() && self.last_row == self.width;
    }

    /// Takes a row. Returns `false` if it contradicts an earlier one.
    pub fn put(&mut self, offset: u64, row: &[u8], line: usize) -> Result<bool, Error> {
        let Some(start) = self.position(offset) else {
            return Ok(false);
        };
        let end = start.saturating_add(row.len());
        if end > self.limit {
            return Err(Error::TooLarge(self.limit));
        }
        // Only the last row may be short. Any other has lost bytes at an unknown place, so it goes.
        if self.last_row < self.width && start + self.last_row >= self.bytes.len() {
            self.bytes.truncate(self.bytes.len() - self.last_row);
            self.last_row = 0;
        }
        if start < self.bytes.len() {
            self.repeating = false;
            return Ok(self.fill_gap(start, row) || self.bytes.get(start..end) == Some(row));
        }
        self.advance(start, line);
        self.bytes.extend_from_slice(row);
        (self.last_row, self.size) = (row.len(), None);
        Ok(true)
    }

    /// Takes a line that is only an offset.
    pub fn close(&mut self, offset: u64) -> Result<(), Error> {
        let after_last_row = |&size: &usize| size + self.last_row > self.bytes.len();
        let size = self.position(offset).map(|size| size.min(usize::MAX / 2));
        if let (None, Some(size)) = (self.size, size.filter(after_last_row)) {
            if self.repeating && size > self.bytes.len() {
                if size > self.limit {
                    return Err(Error::TooLarge(self.limit));
                }
                self.advance(size, 0);
            }
            self.size = Some(size);
        }
        Ok(())
    }

    fn advance(&mut self, end: usize, next_line: usize) {
        let len = self.bytes.len();
        if std::mem::take(&mut self.repeating) {
            let run = len - self.width;
            while self.bytes.len() < end {
                let count = (self.bytes.len() - run).min(end - self.bytes.len());
                self.bytes.extend_from_within(run..run + count);
            }
        } else if end > len {
            self.gaps.insert(len, Gap { end, next_line });
            self.bytes.resize(end, 0);
        }
    }

    /// Stores a row that comes out of order.
    fn fill_gap(&mut self, start: usize, row: &[u8]) -> bool {
        let end = start + row.len();
        let around = self.gaps.range_mut(..=start).next_back();
        let Some((_, gap)) = around.filter(|(_, gap)| end <= gap.end) else {
            return false;
        };
        if row.len() == self.width {
            let after = Gap { ..*gap };
            gap.end = start;
            if end < after.end {
                self.gaps.insert(end, after);
            }
            self.bytes[start..end].copy_from_slice(row);
        }
        true
    }

    pub fn is_closed(&self) -> bool {
        self.size.is_some()
    }

    /// The file. `cut` says that the last line broke off.
    pub fn finish(mut self, cut: bool) -> Inner {
        let mut warnings = Vec::new();
        if cut || self.repeating || self.size.is_some_and(|size| size > self.bytes.len()) {
            warnings.push(Warning::Cut(LAYER));
        }
        // `od` and `hexdump` pad the last group.
        self.bytes.truncate(self.size.unwrap_or(usize::MAX));
        let partial = (self.base.wrapping_neg() % ENTRY_LEN as u64) as usize;
        if self.base > 0 {
            warnings.push(Warning::LateStart(self.base));
            self.bytes.drain(..partial.min(self.bytes.len()));
        }
        self.gaps.retain(|&start, gap| start < gap.end);
        if let Some((&first, gap)) = self.gaps.first_key_value() {
            warnings.push(Warning::MissingLines {
                line: gap.next_line,
                places: self.gaps.len(),
                bytes: self.gaps.iter().map(|(start, gap)| gap.end - start).sum(),
            });
            if likeness::compression(&self.bytes).is_some() {
                self.bytes.truncate(first);
            } else {
                for (&start, gap) in &self.gaps {
                    // Half an entry would read as a false one, so all of it is blanked.
                    let from = start.saturating_sub(partial) / ENTRY_LEN * ENTRY_LEN;
                    let to = gap.end.saturating_sub(partial).next_multiple_of(ENTRY_LEN);
                    let len = self.bytes.len();
                    self.bytes[from.min(len)..to.min(len)].fill(0);
                }
            }
        }
        Inner {
            layer: LAYER,
            bytes: self.bytes,
            warnings,
        }
    }
}
