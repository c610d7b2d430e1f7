// SPDX-License-Identifier: MIT OR Apache-2.0

//! Keeps entries in step when lines are missing from a dump that has no offsets to show it.

use std::ops::Range;

use byteorder::{ByteOrder, LE};
use rustc_hash::FxHashMap;

use super::{candidate::Inner, encoding, likeness, Warning};
use crate::abi::ENTRY_LEN;

/// A line of base64 or `xxd -p` is no whole number of entries, so losing one shifts all the
/// rest. A dump that is a whole number of entries is never touched.
pub fn realign(inner: &mut Inner) {
    let (layer, bytes) = (inner.layer, &mut inner.bytes);
    let excess = bytes.len() % ENTRY_LEN;
    if excess == 0 || likeness::compression(bytes).is_some() || encoding::is_text(bytes) {
        return;
    }
    let known = |from: usize| likeness::known_words(&bytes[from..bytes.len().min(from + 128)]);
    if known(excess) > 2 * known(0) + 4 && !likeness::has_magic(bytes) {
        bytes.drain(..excess);
        inner.warnings.push(Warning::NoBeginning(layer));
        return;
    }
    let mut recent = Recent::default();
    let mut repaired = Vec::new();
    let (mut rest, mut first, mut places) = (&bytes[..], None, 0);
    while let Some(gap) = recent.next_shift(rest) {
        repaired.extend_from_slice(&rest[..gap.start]);
        first.get_or_insert(repaired.len());
        repaired.resize(repaired.len() + gap.len() / ENTRY_LEN * ENTRY_LEN, 0);
        rest = &rest[gap.end..];
        places += 1;
    }
    if let Some(offset) = first {
        repaired.extend_from_slice(rest);
        *bytes = repaired;
        inner.warnings.push(Warning::OutOfStep {
            layer,
            offset,
            places,
        });
    }
}

/// The upper halves of the words in recent entries. Codes from one writer share theirs, and so
/// do close timestamps, so entries that are in step keep matching.
#[derive(Default)]
struct Recent {
    /// For each column and half, the value of `learnt` at which it is forgotten.
    expiry: FxHashMap<(usize, u16), usize>,
    /// How many entries have been learnt, blank ones aside.
    learnt: usize,
}

impl Recent {
    const MEMORY: usize = 256;
    /// How many more matches a shifted reading needs before it is believed.
    const MIN_LEAD: usize = 8;
    /// The bytes within which it has to find them.
    const MAX_SEARCH: usize = 64 * ENTRY_LEN;
    /// An entry is learnt this far behind, or one that spans a gap would teach the shift.
    const LAG: usize = 4 * ENTRY_LEN;
    /// The bytes on each side of a gap in which the clock has to run.
    const CONTEXT: usize = 12 * ENTRY_LEN;

    fn halves(entry: &[u8]) -> impl Iterator<Item = (usize, u16)> {
        let half = |at: usize| LE::read_u16(&entry[at..]);
        let halves = [(0, half(2)), (1, half(6))].into_iter();
        halves.filter(|(_, half)| !matches!(half, 0 | 0xffff))
    }

    fn matches(&self, entry: &[u8]) -> usize {
        let is_recent = |half: &_| self.expiry.get(half).is_some_and(|&at| at > self.learnt);
        Self::halves(entry).filter(is_recent).count()
    }

    fn learn(&mut self, entry: &[u8]) {
        self.learnt += usize::from(!likeness::is_blank(entry));
        let expiry = self.learnt + Self::MEMORY;
        self.expiry
            .extend(Self::halves(entry).map(|half| (half, expiry)));
    }

    /// The bytes between the last entry that is surely in step and the first that is surely
    /// shifted: a cumulative-sum test of each shift against none.
    fn next_shift(&mut self, bytes: &[u8]) -> Option<Range<usize>> {
        let mut leads: [(usize, Range<usize>); ENTRY_LEN] = Default::default();
        let mut in_step = 0;
        for (index, window) in bytes.windows(2 * ENTRY_LEN).step_by(ENTRY_LEN).enumerate() {
            let at = index * ENTRY_LEN;
            let unshifted = self.matches(window);
            for (shift, (lead, doubtful)) in leads.iter_mut().enumerate().skip(1) {
                if *lead == 0 {
                    *doubtful = in_step..at + shift + ENTRY_LEN;
                }
                *lead = (*lead + self.matches(&window[shift..])).saturating_sub(unshifted);
                if *lead >= Self::MIN_LEAD {
                    let before =
                        &bytes[doubtful.start.saturating_sub(Self::CONTEXT)..doubtful.start];
                    let after = &bytes[doubtful.end..bytes.len().min(doubtful.end + Self::CONTEXT)];
                    if likeness::share_clock(before, after) {
                        return Some(doubtful.clone());
                    }
                }
                if *lead >= Self::MIN_LEAD || at > doubtful.end + Self::MAX_SEARCH {
                    *lead = 0;
                }
            }
            if unshifted > 0 {
                in_step = at;
            }
            if at >= Self::LAG && leads.iter().all(|(lead, _)| *lead == 0) {
                self.learn(&bytes[at - Self::LAG..][..ENTRY_LEN]);
            }
        }
        None
    }
}
