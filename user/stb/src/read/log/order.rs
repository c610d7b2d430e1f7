// SPDX-License-Identifier: MIT OR Apache-2.0

//! The order of time in a log, which is not always that of its lines.

use std::cmp::Reverse;

use super::event::Event;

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

/// Stamps decide, and the order of the stages where they cannot. One step back is not
/// enough, since a reboot or a new year makes one.
pub(super) fn is_newest_first<'a>(events: impl Iterator<Item = &'a Event> + Clone) -> bool {
    let by_stamp = trend(events.clone().filter_map(|e| e.stamp.map(|s| s.us)));
    let by_stage = trend(events.filter_map(|event| event.pattern.stage));
    match by_stamp {
        ..=-2 => true,
        -1 => by_stage < 0,
        0 => by_stage < -1,
        1.. => false,
    }
}

/// Rises less falls.
fn trend<T: Ord>(values: impl Iterator<Item = T> + Clone) -> i64 {
    let pairs = values.clone().zip(values.skip(1));
    pairs.map(|(a, b)| b.cmp(&a) as i64).sum()
}
