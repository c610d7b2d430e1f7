// SPDX-License-Identifier: MIT OR Apache-2.0

//! From ticks to time, as far as the evidence goes.
//!
//! AMD publishes neither the clock's rate nor what it does in sleep, and its 32 bits wrap within
//! minutes. Every quantity here is an [`Interval`], and what cannot be shown stays unknown.

mod in_sleep;
mod interval;
mod pair;
mod pins;
mod place;
mod stamps;
mod time;

use std::ops::Range;

pub use crate::model::entry::advance;
pub use in_sleep::InSleep;
pub use interval::Interval;
pub(crate) use pair::{RTC_UNDER_NS, SKEW_NS};
pub(crate) use pins::pin;
pub use pins::Pin;
pub use time::Time;

use crate::{read::trace::steps, Basis, Duration, Step};
use pair::PinPair;
use place::{PinnedRun, Placer};
use stamps::Stamps;

/// The rate of the trace's clock.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rate {
    /// Ticks a nanosecond.
    ghz: Interval,
    /// The time of one tick, in units of 2^-64 ns.
    tick: u128,
    /// Whether anchors gave it; if not, the caller did.
    pub measured: bool,
}

impl Rate {
    fn new(ghz: Interval, measured: bool) -> Self {
        // No real clock is so slow that the limit matters.
        let tick = (2f64.powi(64) / ghz.middle()) as u128;
        let tick = tick.min(u128::MAX >> 33);
        Self {
            ghz,
            tick,
            measured,
        }
    }

    /// As [`Self::ns`], rounded down. It is several times as quick.
    #[inline]
    pub fn whole_ns(self, ticks: u32) -> u64 {
        // A little is added, so that a whole number never comes out as the one below it.
        ((u128::from(ticks) * self.tick + (1 << 54)) >> 64) as u64
    }

    /// Ticks a second.
    pub fn hz(self) -> Interval {
        Interval::new(self.ghz.low * 1e9, self.ghz.high * 1e9)
    }

    /// The time that `ticks` take, in nanoseconds.
    #[inline]
    pub fn ns(self, ticks: u64) -> f64 {
        ticks as f64 / self.ghz.middle()
    }

    fn duration(self, ticks: u64, basis: Basis) -> Duration {
        let ns = self.ns(ticks);
        let bounds = Interval::of_ticks(ticks as f64).over(self.ghz);
        Duration::from_ns(Some(ticks), ns, bounds.error_of(ns), basis)
    }
}

/// The times of a timeline's entries.
#[derive(Clone, Debug, Default)]
pub struct Clock {
    /// `None` leaves everything in ticks.
    pub rate: Option<Rate>,
    /// The entries that are anchors with a kernel time, in order.
    pub pins: Vec<Pin>,
    /// Where the machine may have slept: the entries after the last that is surely before a
    /// sleep, up to the first that is surely after it. A range may be empty.
    pub sleeps: Vec<Range<usize>>,
    /// The entries whose second word is payload and no stamp, in order.
    pub strays: Vec<usize>,
    /// Each entry's packed [`Time`]; empty without a rate.
    times: Vec<u64>,
    runs: Vec<PinnedRun>,
}

impl Clock {
    /// The clock of these entries and their steps, and any warnings about it.
    pub(crate) fn calibrate(
        (codes, ticks, steps): (&[u32], &[u32], &[Step]),
        pins: &[Pin],
        tick_hz: Option<f64>,
    ) -> (Self, Option<String>) {
        let mut clock = Self {
            sleeps: steps::sleeps(steps, codes.len()),
            strays: stamps::strays(codes, ticks),
            ..Self::default()
        };
        if ticks.is_empty() {
            return (clock, None);
        }
        clock.pins = pins.to_vec();
        let stamps = Stamps {
            ticks,
            strays: &clock.strays,
        };
        let pairs: Vec<_> = pins
            .windows(2)
            .map(|pair| PinPair {
                from: pair[0],
                to: pair[1],
                may_sleep: clock.may_sleep(pair[0].index, pair[1].index),
            })
            .collect();
        let (rate, warning) = choose_rate(pair::measure(&pairs, stamps, pair::ANY_RATE), tick_hz);
        if let Some(rate) = rate {
            clock.times = vec![Time::UNKNOWN; ticks.len()];
            let mut placer = Placer {
                stamps,
                steps,
                rate: rate.ghz,
                times: &mut clock.times,
                latest_ns: 0,
            };
            if let Some(&first) = pins.first() {
                clock.runs = placer.place_by_pins(first, &pairs);
            }
            let unpinned = clock.runs.first().map_or(ticks.len(), |run| run.first);
            placer.place_by_rate(rate.tick, unpinned, &clock.sleeps, pins.is_empty());
        }
        clock.rate = rate;
        (clock, warning)
    }

    /// When the entry at `index` was written.
    #[inline]
    pub fn time(&self, index: usize) -> Time {
        self.times
            .get(index)
            .map_or(Time::Unknown, |&packed| Time::unpack(packed))
    }

    /// The first entry of each run that one anchor times, and how far its times may be from the
    /// kernel's clock.
    pub(crate) fn errors_ns(&self) -> impl Iterator<Item = (usize, u64)> + '_ {
        self.runs
            .iter()
            .map(|run| (run.first, run.error_ns.ceil() as u64))
    }

    /// Each pin, and the time at which the kernel's clocks were read for it. None without a rate.
    pub(crate) fn noted_ns(&self) -> impl Iterator<Item = (Pin, f64)> + '_ {
        self.pins
            .iter()
            .copied()
            .zip(self.runs.iter().map(|run| run.noted_ns))
    }

    /// Whether the machine may have slept between two entries.
    pub fn may_sleep(&self, from: usize, to: usize) -> bool {
        let next = self.sleeps.partition_point(|sleep| sleep.end <= from);
        from < to && self.sleeps.get(next).is_some_and(|sleep| sleep.start <= to)
    }

    /// The time between two entries by the kernel's clocks, or by ticks if those are better.
    fn anchored(&self, stamps: Stamps, from: usize, to: usize) -> Option<Duration> {
        let run_of = |index| {
            self.runs
                .partition_point(|run| run.first <= index)
                .checked_sub(1)
        };
        let (first, last) = (run_of(from)?, run_of(to)?);
        let ns = self
            .time(to)
            .known()?
            .saturating_sub(self.time(from).known()?);
        let passed = &self.runs[first + 1..last + 1];
        let wraps: Option<u64> = passed.iter().map(|run| run.unseen_wraps).sum();
        let ticks = wraps.map(|wraps| stamps.least(from..=to).saturating_add(wraps << 32));

        let slept = passed.iter().filter_map(|run| run.sleep_error_ns);
        let (sleep_error, basis) = match slept.reduce(|a, b| a + b) {
            Some(error) => (error, Basis::Boottime),
            None => (0.0, Basis::Monotonic),
        };
        let error = self.runs[first].error_ns + self.runs[last].error_ns + sleep_error;
        let counted = ticks.or_else(|| stamps.counted(from..=to));
        let by_kernel = Duration::from_ns(counted, ns as f64, error, basis);
        let Some((ticks, rate)) = ticks.zip(self.rate) else {
            return Some(by_kernel);
        };
        let by_ticks = rate.duration(ticks, Basis::Anchors);
        Some(if by_ticks.uncertainty_us <= by_kernel.uncertainty_us {
            by_ticks
        } else {
            Duration {
                basis: Basis::Anchors,
                ..by_kernel
            }
        })
    }

    /// The time from one entry to a later one, given the `ticks` that this clock was made from.
    pub(crate) fn between(&self, ticks: &[u32], from: usize, to: usize) -> Duration {
        if ticks.is_empty() || to < from {
            return Duration::from_ticks(None);
        }
        let stamps = Stamps {
            ticks,
            strays: &self.strays,
        };
        self.anchored(stamps, from, to).unwrap_or_else(|| {
            let ticks = stamps.counted(from..=to);
            match ticks.zip(self.rate).filter(|_| !self.may_sleep(from, to)) {
                Some((ticks, rate)) if rate.measured => rate.duration(ticks, Basis::MeasuredRate),
                Some((ticks, rate)) => rate.duration(ticks, Basis::TickHz),
                None => Duration::from_ticks(ticks),
            }
        })
    }
}

/// The caller's rate, unless the anchors refute it; else theirs, if it is good to a factor of two.
fn choose_rate(measured: Interval, tick_hz: Option<f64>) -> (Option<Rate>, Option<String>) {
    let by_anchors = (measured.high < 2.0 * measured.low).then(|| Rate::new(measured, true));
    let Some(hz) = tick_hz.filter(|hz| hz.is_normal() && *hz > 0.0) else {
        return (by_anchors, None);
    };
    let given = Rate::new(Interval::new(hz / 1e9, hz / 1e9), false);
    match by_anchors {
        Some(rate) if !measured.contains(given.ghz.low) => {
            let Interval { low, high } = rate.hz();
            let warning =
                format!("--tick-hz {hz} is not used: the anchors measure {low:.0} to {high:.0} Hz");
            (by_anchors, Some(warning))
        }
        _ => (Some(given), None),
    }
}
