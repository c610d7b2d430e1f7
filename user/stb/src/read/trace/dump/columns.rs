// SPDX-License-Identifier: MIT OR Apache-2.0

//! Which column of words holds the codes, and whether either is a clock at all.

use crate::{read::trace::steps::linux_moment, Entries, Error, WordOrder};

/// How much one column of words looks like codes, and like a clock.
struct Column {
    /// Words that are one of Linux's codes.
    known: usize,
    /// The changes from one word to the next, counted by their top byte.
    steps: [usize; 256],
    previous: u32,
}

impl Column {
    /// Noise gets this far about once in a thousand short inputs, and in no long one.
    const MIN_EVIDENCE: i64 = 10;

    fn starting_at(word: u32) -> Self {
        Self {
            known: 0,
            steps: [0; 256],
            previous: word,
        }
    }

    #[inline]
    fn add(&mut self, word: u32) {
        if linux_moment(word).is_some() {
            self.known += 1;
        }
        let step = word.wrapping_sub(std::mem::replace(&mut self.previous, word));
        self.steps[step as usize >> 24] += usize::from(step != 0);
    }

    fn changes(&self) -> usize {
        self.steps.iter().sum()
    }

    /// The changes that go backwards.
    fn falls(&self) -> usize {
        self.steps[0x80..].iter().sum()
    }

    fn rises(&self) -> bool {
        // Bits of evidence that the changes are small steps forward. Noise loses one a step.
        let bits = |(top, count): (u8, usize)| (i64::from(top.leading_zeros()) - 2) * count as i64;
        let evidence: i64 = (0..=u8::MAX).zip(self.steps).map(bits).sum();
        evidence >= Self::MIN_EVIDENCE && self.falls() * 4 <= self.changes()
    }

    fn rises_better_than(&self, other: &Self) -> bool {
        let wanders = other.falls() > 2 * self.falls();
        let stands = other.changes() * 4 < self.changes();
        self.rises() && (!other.rises() || wanders || stands)
    }
}

/// The two columns of some slots, as they lie.
pub(crate) struct Columns {
    first: Column,
    second: Column,
    slots: usize,
}

impl Columns {
    pub(crate) fn of(bytes: &[u8]) -> Self {
        let (entries, mut slots) = (Entries::new(bytes, WordOrder::CodeFirst), 0);
        let start = entries
            .clone()
            .next()
            .map_or([0; 2], |it| [it.code, it.ticks]);
        let [mut first, mut second] = start.map(Column::starting_at);
        entries.for_each(|slot| {
            first.add(slot.code);
            second.add(slot.ticks);
            slots += 1;
        });
        Self {
            first,
            second,
            slots,
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.slots == 0
    }

    pub(crate) fn has_known_codes(&self) -> bool {
        self.first.known + self.second.known > 0
    }

    /// The order that known codes show, or else the column that rises.
    pub(crate) fn word_order(&self) -> Result<WordOrder, Error> {
        let readings = [
            (WordOrder::CodeFirst, &self.first, &self.second),
            (WordOrder::TimeFirst, &self.second, &self.first),
        ];
        for (order, codes, stamps) in readings {
            // A program that writes these codes holds them too, but thinly and beside no clock.
            let plausible = stamps.rises() || codes.known * 16 >= self.slots;
            if codes.known > stamps.known && plausible {
                return Ok(order);
            }
        }
        for (order, codes, stamps) in readings {
            if stamps.rises_better_than(codes) {
                return Ok(order);
            }
        }
        let too_short = self.slots < 4 && self.first.falls().min(self.second.falls()) == 0;
        if too_short || self.first.rises() || self.second.rises() {
            Err(Error::AmbiguousWordOrder)
        } else {
            Err(Error::NotATrace)
        }
    }
}
