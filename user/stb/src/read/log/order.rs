// SPDX-License-Identifier: MIT OR Apache-2.0

//! The order of time in a log, which is not always that of its lines.

use std::cmp::Reverse;

/// Puts pstore's parts in order: by dump, and then the highest part first.
pub(super) type Piece = (u32, Reverse<u32>);

/// Text outside any pstore part comes first.
pub(super) const NO_PIECE: Piece = (0, Reverse(u32::MAX));

/// A line's place in the order of time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place(u128);

/// How the lines of one log are arranged.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Order {
    /// The log runs backwards, as that of `journalctl -r` does.
    pub newest_first: bool,
    /// Each pstore part, and the line that heads it.
    pub(super) pieces: Vec<(u64, Piece)>,
}

impl Order {
    /// Where the line with this number lies.
    #[inline]
    pub fn place(&self, line: u64) -> Place {
        let begun = &self.pieces[..self.pieces.partition_point(|&(head, _)| head <= line)];
        let (dump, Reverse(part)) = begun.last().map_or(NO_PIECE, |&(_, piece)| piece);
        let line = if self.newest_first { !line } else { line };
        // One number is quicker to compare than three.
        Place((u128::from(dump) << 96) | (u128::from(!part) << 64) | u128::from(line))
    }

    /// Puts a `list` that is in the order of the file in that of time.
    pub(super) fn sort<T>(&self, list: &mut [T], line: impl Fn(&T) -> u64) {
        if *self != Self::default() {
            list.sort_by_key(|it| self.place(line(it)));
        }
    }
}
