// SPDX-License-Identifier: MIT OR Apache-2.0

//! Turns one clock's readings into another's, from moments at which both are known.

use crate::model::Side;

/// Two clocks that differ by more than one part in `DRIFT`, plus `SKEW_NS`, were split by a sleep.
const DRIFT: i64 = 1000;
const SKEW_NS: i64 = 1_000_000;

/// A clock that shows less for a sleep may have stood in it.
pub const SHORTEST_SLEEP_NS: i64 = 1_000_000_000;

/// One moment on both clocks.
#[derive(Clone, Copy, Debug)]
pub struct KnownTime {
    pub reading: i64,
    pub time: i64,
    pub error_ns: u64,
}

/// A reading, and the side of a sleep that its source puts it on.
pub type Hint = (i64, Side);

/// Converts readings of one clock to times on another. Without a known time, the two are equal.
#[derive(Default)]
pub struct ClockMap {
    known_times: Vec<KnownTime>,
    /// In order.
    hints: Vec<Hint>,
}

impl ClockMap {
    /// Known times that would turn either clock back are left out.
    pub fn new(mut known_times: Vec<KnownTime>) -> Self {
        known_times.dedup_by(|next, kept| next.reading <= kept.reading || next.time < kept.time);
        Self {
            known_times,
            hints: Vec::new(),
        }
    }

    pub fn set_hints(&mut self, mut hints: Vec<Hint>) {
        hints.sort_by_key(|&(reading, _)| reading);
        // Of several hints in a row from before a sleep, only the last bounds it.
        hints.dedup_by(|next, kept| {
            let is_down = (kept.1, next.1) == (Side::Suspend, Side::Suspend);
            *kept = if is_down { *next } else { *kept };
            is_down
        });
        self.hints = hints;
    }

    /// Whether there are known times on both sides of these readings.
    pub fn covers(&self, from: i64, to: i64) -> bool {
        let ends = self.known_times.first().zip(self.known_times.last());
        ends.is_some_and(|(first, last)| first.reading <= from && to <= last.reading)
    }

    /// The time at `reading`, and how far off that may be.
    pub fn time(&self, reading: i64) -> (i64, u64) {
        let next = self
            .known_times
            .partition_point(|known| known.reading <= reading);
        let from = |known: &KnownTime| (known.time + (reading - known.reading), known.error_ns);
        match (self.known_times[..next].last(), self.known_times.get(next)) {
            (None, None) => (reading, 0),
            (Some(known), None) | (None, Some(known)) => from(known),
            (Some(a), Some(b)) => self.between(a, b, reading),
        }
    }

    fn between(&self, a: &KnownTime, b: &KnownTime, reading: i64) -> (i64, u64) {
        let (shown, passed) = (b.reading - a.reading, b.time - a.time);
        let error = a.error_ns.max(b.error_ns);
        let apart = (passed - shown).abs();
        if apart <= shown / DRIFT + SKEW_NS {
            let share = i128::from(reading - a.reading) * i128::from(passed) / i128::from(shown);
            return (a.time + share as i64, error);
        }

        // Each side of the sleep is timed from the known time on that side.
        let later = &self.hints[self.hints.partition_point(|hint| hint.0 < a.reading)..];
        let mut inside = later.iter().take_while(|it| it.0 < b.reading).peekable();
        let down = inside.next_if(|hint| hint.1 == Side::Suspend);
        let down = down.map_or(a.reading, |hint| hint.0);
        let up = inside.next().map_or(b.reading, |hint| hint.0);

        let wake = (down + (up - down) / 2 + 1).min(up);
        let after = |reading: i64| (b.time - (b.reading - reading)).max(a.time);
        let time = if reading < wake {
            (a.time + (reading - a.reading)).min(after(wake))
        } else {
            after(reading)
        };
        let is_unsure = down < reading && reading < up && up - down < SHORTEST_SLEEP_NS;
        (time, error + if is_unsure { apart as u64 } else { 0 })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MS: i64 = 1_000_000;

    fn map(known_times: [[i64; 2]; 2], hints: &[Hint]) -> ClockMap {
        let known = |[reading, time]: [i64; 2]| KnownTime {
            reading: reading * MS,
            time: time * MS,
            error_ns: 5,
        };
        let hints = hints.iter().map(|&(at, side)| (at * MS, side));
        let mut map = ClockMap::new(known_times.map(known).into());
        map.set_hints(hints.collect());
        map
    }

    #[test]
    fn drift_is_spread_and_the_ends_run_on() {
        let map = map([[1000, 0], [11_000, 10_004]], &[]);
        let times = [0, 6000, 12_000].map(|at| map.time(at * MS));
        assert_eq!(times, [(-1000 * MS, 5), (5002 * MS, 5), (11_004 * MS, 5)]);
    }

    #[test]
    fn a_clock_that_stood_is_timed_from_each_side() {
        let hints = [(108, Side::Suspend), (110, Side::Resume)];
        let map = map([[100, 0], [112, 60_012]], &hints);
        assert_eq!(map.time(108 * MS), (8 * MS, 5));
        assert_eq!(map.time(110 * MS), (60_010 * MS, 5));
        assert_eq!(map.time(109 * MS).1, 60_000 * MS as u64 + 5);
    }

    #[test]
    fn a_clock_that_overstates_a_sleep_never_runs_back() {
        let map = map([[0, 0], [12_000, 10_000]], &[]);
        let times = [1, 5999, 6001, 11_999].map(|at| map.time(at * MS).0);
        assert!(times.is_sorted());
        assert_eq!((times[0], times[3]), (MS, 9999 * MS));
    }
}
