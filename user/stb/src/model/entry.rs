// SPDX-License-Identifier: MIT OR Apache-2.0

//! Entries, and the iterator that reads them in place.

use std::{fmt, mem};

use byteorder::{ByteOrder, LE};

use crate::abi::ENTRY_LEN;

/// One postcode and the stamp that the hardware gave it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Entry {
    /// What was written.
    pub code: u32,
    /// The trace's own clock, as stored. It wraps, and may stop or restart in sleep.
    pub ticks: u32,
}

/// Which of an entry's two words comes first. AMD does not publish it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Deserialize, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum WordOrder {
    /// The postcode, then the stamp, as the FIFO gives them.
    CodeFirst,
    /// The stamp, then the postcode.
    TimeFirst,
}

impl WordOrder {
    /// `None` if `slot` was never written: cleared memory, or a bus that gave no answer.
    #[inline(always)]
    fn entry_in(self, slot: &[u8]) -> Option<Entry> {
        let slot = LE::read_u64(slot);
        let (first, second) = (slot as u32, (slot >> 32) as u32);
        let (code, ticks) = match self {
            Self::CodeFirst => (first, second),
            Self::TimeFirst => (second, first),
        };
        (slot != 0 && slot != u64::MAX).then_some(Entry { code, ticks })
    }
}

impl fmt::Display for WordOrder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::CodeFirst => "code first",
            Self::TimeFirst => "time first",
        })
    }
}

/// The entries in some bytes, oldest first. Copies nothing and skips empty slots.
///
/// ```
/// use stb::{Entries, Entry, WordOrder};
///
/// let bytes = [
///     0x01, 0x00, 0x00, 0xC6, 0x10, 0x00, 0x00, 0x00, // prepare, at 16 ticks
///     0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF, // an empty slot
/// ];
/// let entries: Vec<_> = Entries::new(&bytes, WordOrder::CodeFirst).collect();
/// assert_eq!(entries, [Entry { code: 0xC600_0001, ticks: 16 }]);
/// ```
#[derive(Clone, Debug)]
pub struct Entries<'a> {
    older: &'a [u8],
    newer: &'a [u8],
    order: WordOrder,
}

impl<'a> Entries<'a> {
    /// Reads `bytes` from the start. A cut last entry is left out.
    pub fn new(bytes: &'a [u8], order: WordOrder) -> Self {
        Self::ring(bytes, 0, order)
    }

    /// Reads a ring whose oldest entry is the one at the byte offset `oldest`.
    pub fn ring(bytes: &'a [u8], oldest: usize, order: WordOrder) -> Self {
        let (newer, older) = bytes.split_at(bytes.len().min(oldest - oldest % ENTRY_LEN));
        Self {
            older,
            newer,
            order,
        }
    }
}

impl Iterator for Entries<'_> {
    type Item = Entry;

    #[inline]
    fn next(&mut self) -> Option<Entry> {
        loop {
            let Some((slot, rest)) = self.older.split_at_checked(ENTRY_LEN) else {
                self.older = mem::take(&mut self.newer);
                if self.older.is_empty() {
                    return None;
                }
                continue;
            };
            self.older = rest;
            if let Some(entry) = self.order.entry_in(slot) {
                return Some(entry);
            }
        }
    }

    /// Two plain loops take half the time of [`Self::next`].
    #[inline]
    fn fold<B, F: FnMut(B, Entry) -> B>(self, mut all: B, mut add: F) -> B {
        for bytes in [self.older, self.newer] {
            let slots = bytes.chunks_exact(ENTRY_LEN);
            let entries = slots.filter_map(|slot| self.order.entry_in(slot));
            all = entries.fold(all, &mut add);
        }
        all
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (0, Some((self.older.len() + self.newer.len()) / ENTRY_LEN))
    }
}

/// Whether the top byte is that of a writer with public postcodes.
pub(crate) fn has_known_prefix(word: u32) -> bool {
    matches!(word >> 24, 0xb0 | 0xba | 0xc6 | 0xea | 0xed | 0xee)
}

/// The ticks from one stamp to the next, through a wrap if need be; `None` if the clock fell.
///
/// A lower stamp is a wrap only if that makes the step less than half the clock's range.
#[inline]
pub fn advance(from: u32, to: u32) -> Option<u32> {
    let step = to.wrapping_sub(from);
    (to >= from || step < 1 << 31).then_some(step)
}

/// Whether a stamp is lower than the one before, by more than a wrap between close entries gives.
/// A restart from the upper half of the range looks like a wrap after a long silence.
pub(crate) fn may_have_restarted(from: u32, to: u32) -> bool {
    to < from && to.wrapping_sub(from) >= 1 << 26
}
