// SPDX-License-Identifier: MIT OR Apache-2.0

//! Gives entries their times.

use std::ops::Range;

use super::{
    advance,
    pair::{PairTiming, PinPair, WRAP},
    stamps::Stamps,
    Interval, Pin, Time,
};
use crate::{abi::Moment, Step};

/// The marks of one step are written within this time; `amd_pmc` may wait 2.5 s before its own.
const STEP_NS: f64 = 5e9;

/// Half a nanosecond, in units of 2^-64. A time that starts at this is rounded to the nearest.
const HALF_NS: u128 = 1 << 63;

/// A run of entries that take their times from one pin.
#[derive(Clone, Debug)]
pub(super) struct PinnedRun {
    /// Its first entry.
    pub first: usize,
    /// How far its times may be from the kernel's clock.
    pub error_ns: f64,
    /// The time at which the kernel's clocks were read for its pin.
    pub noted_ns: f64,
    /// Set if the trace's clock ran all the way from the previous run: its unseen wraps.
    pub unseen_wraps: Option<u64>,
    /// Set if the kernel's clocks stood since the previous run: the error that this adds.
    pub sleep_error_ns: Option<f64>,
}

/// Fills a column of times.
pub(super) struct Placer<'a> {
    pub stamps: Stamps<'a>,
    pub steps: &'a [Step],
    /// Ticks a nanosecond.
    pub rate: Interval,
    pub times: &'a mut [u64],
    /// The latest time given so far.
    pub latest_ns: u64,
}

impl Placer<'_> {
    /// Times the entries around and between the pins, counting from the first pin.
    pub(super) fn place_by_pins(&mut self, first: Pin, pairs: &[PinPair]) -> Vec<PinnedRun> {
        let window = |pin: Pin| f64::from(pin.kernel.window_ns);
        let monotonic = |pin: Pin| (pin.kernel.monotonic_ns - first.kernel.monotonic_ns) as f64;
        let mut runs = vec![self.place_up_to_pin(first, 0.0)];
        let mut at = self.ns(self.stamps.least(runs[0].first..=first.index));
        // What turns the monotonic clock into time on the timeline.
        let mut shift = at - window(first) / 2.0;
        runs[0].noted_ns = shift;
        let mut last = first;
        for pair in pairs {
            let (from, to) = (pair.from, pair.to);
            let PairTiming {
                unseen_wraps,
                slept,
            } = pair.timing(self.stamps, self.rate);
            let seen = self.stamps.least(from.index..=to.index);
            if let Some((elapsed, _)) = slept {
                shift = at + elapsed - monotonic(to) - window(to) / 2.0;
            }
            let opens = monotonic(to) + shift;
            let bounds = Interval::new(opens.max(at), opens + window(to));
            let next = unseen_wraps.map_or(bounds.middle(), |wraps| {
                bounds.nearest(at + (seen as f64 + wraps as f64 * WRAP) / self.rate.middle())
            });
            let sleep_error_ns = slept.map(|(elapsed, bounds)| bounds.error_of(elapsed));
            let previous = runs.len() - 1;
            let mut run = if unseen_wraps == Some(0) {
                self.place(from.index, to.index, at, (next - at) / seen.max(1) as f64);
                runs[previous].error_ns += window(to) + sleep_error_ns.unwrap_or(0.0);
                self.new_run(to, to.index)
            } else {
                self.place_after_pin(from, at, &mut runs[previous]);
                self.place_up_to_pin(to, next)
            };
            run.noted_ns = opens;
            run.unseen_wraps = unseen_wraps;
            run.sleep_error_ns = sleep_error_ns;
            runs.push(run);
            (at, last) = (next, to);
        }
        let newest = runs.len() - 1;
        self.place_after_pin(last, at, &mut runs[newest]);
        runs
    }

    fn ns(&self, ticks: u64) -> f64 {
        ticks as f64 / self.rate.middle()
    }

    fn error(&self, ticks: u64) -> f64 {
        let bounds = Interval::of_ticks(ticks as f64).over(self.rate);
        bounds.error_of(self.ns(ticks))
    }

    fn new_run(&self, pin: Pin, first: usize) -> PinnedRun {
        PinnedRun {
            first,
            error_ns: f64::from(pin.kernel.window_ns)
                + self.error(self.stamps.least(first..=pin.index)),
            noted_ns: 0.0,
            unseen_wraps: None,
            sleep_error_ns: None,
        }
    }

    /// The first and the last entry of the step that `pin` marks.
    fn step_around(&self, pin: Pin) -> (usize, usize) {
        let step = self.steps.partition_point(|step| step.last < pin.index);
        let ends = |step: &Step| {
            // A stray's stamp is nothing to count from.
            let is_stamp = |at: &usize| self.stamps.strays.binary_search(at).is_err();
            Some(((step.first..=pin.index).find(is_stamp)?, step.last))
        };
        let is_brief = |&(first, last): &_| self.ns(self.stamps.least(first..=last)) < STEP_NS;
        self.steps
            .get(step)
            .and_then(ends)
            .filter(is_brief)
            .unwrap_or((pin.index, pin.index))
    }

    /// Times a step up to its pin, which is `at` that time if the step can start early enough.
    fn place_up_to_pin(&mut self, pin: Pin, at: f64) -> PinnedRun {
        let first = self.step_around(pin).0;
        let lead = self.ns(self.stamps.least(first..=pin.index));
        let start = (at - lead).max(self.latest_ns as f64);
        self.place(first, pin.index, start, self.ns(1));
        self.new_run(pin, first)
    }

    /// Times a step from its pin on.
    fn place_after_pin(&mut self, pin: Pin, at: f64, run: &mut PinnedRun) {
        let last = self.step_around(pin).1;
        let ticks = self.stamps.least(pin.index..=last);
        self.place(pin.index, last, at, self.ns(1));
        run.error_ns += self.error(ticks);
    }

    fn place(&mut self, first: usize, last: usize, start: f64, ns_per_tick: f64) {
        // Where runs meet, a wide window or a wild stamp must not turn time back.
        let floor = self.latest_ns;
        let time = |ticks: u64| {
            let ns = (start + ticks as f64 * ns_per_tick).round() as u64;
            Time::Known(ns.max(floor)).pack()
        };
        let mut ticks = 0;
        self.times[first] = time(0);
        for (index, from, to) in self.stamps.pairs(first..=last) {
            ticks += u64::from(to.wrapping_sub(from));
            self.times[index] = time(ticks);
        }
        self.latest_ns = Time::unpack(time(ticks)).known().unwrap_or(floor);
    }

    /// Times the entries before `end` within their segments, taking each gap as less than one
    /// wrap. With `start_known`, the first segment is the start of the timeline. `tick` is in units
    /// of 2^-64 ns.
    pub(super) fn place_by_rate(
        &mut self,
        tick: u128,
        end: usize,
        sleeps: &[Range<usize>],
        start_known: bool,
    ) {
        // Before a load may lie a reboot, and before a suspend any amount of idleness.
        let is_fresh = |pair: &&[Step]| match pair[1].moment {
            Moment::Load => pair[0].moment != Moment::Load,
            moment => moment == Moment::SuspendBegin && !start_known,
        };
        let fresh = self.steps.windows(2).filter(is_fresh);
        let mut fresh = fresh.map(|pair| pair[1].first).peekable();
        let mut sleeps = sleeps.iter().peekable();
        let (mut segments, mut count) = (0, None);
        // No sleep and no segment begins or ends before the entry at `quiet_until`.
        let (mut is_asleep, mut quiet_until) = (false, 0);
        for (index, from, to) in self.stamps.after(0, 0..end) {
            if index >= quiet_until {
                while sleeps.next_if(|sleep| sleep.end <= index).is_some() {
                    count = None;
                }
                while fresh.next_if(|&first| first <= index).is_some() {
                    count = None;
                }
                is_asleep = sleeps.peek().is_some_and(|sleep| sleep.start <= index);
                let edge = sleeps
                    .peek()
                    .map(|it| if is_asleep { it.end } else { it.start });
                quiet_until = edge
                    .into_iter()
                    .chain(fresh.peek().copied())
                    .min()
                    .unwrap_or(end);
            }
            if is_asleep {
                continue;
            }
            let time = match count.zip(advance(from, to)) {
                Some((time, step)) => u128::saturating_add(time, u128::from(step) * tick),
                None => {
                    segments += 1;
                    HALF_NS
                }
            };
            count = Some(time);
            let ns = (time >> 64) as u64;
            self.times[index] = if start_known && segments == 1 {
                Time::Known(ns).pack()
            } else {
                Time::Local(ns).pack()
            };
        }
    }
}
