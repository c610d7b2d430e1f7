// SPDX-License-Identifier: MIT OR Apache-2.0

//! What two neighbouring pins show: the tick rate, and what the clock did between them.

use super::{stamps::Stamps, Interval, Pin};

/// Ticks in one turn of the clock.
pub(super) const WRAP: f64 = (1u64 << 32) as f64;

/// Ticks a nanosecond, before any measurement. At 4 GHz a wrap still takes over a second.
pub(super) const ANY_RATE: Interval = Interval {
    low: 0.0,
    high: 4.0,
};

/// NTP steers the kernel's clocks by up to 500 ppm.
const STEERING: Interval = Interval {
    low: 1.0 - 5e-4,
    high: 1.0 + 5e-4,
};

/// `timekeeping_resume` adds a sleep as the difference of two whole seconds from the RTC, and
/// `timekeeping_suspend` moves the first by -1 to 2 s against drift. So the truth is between
/// 2 s less and 3 s more than what boottime shows.
const RTC_OVER_NS: f64 = 2e9;
pub(crate) const RTC_UNDER_NS: f64 = 3e9;

/// The most that the firmware is taken to work on a sleep while the kernel's clocks stand.
/// `smu_fw_info` shows 0.5 to 0.7 s on real machines.
const FIRMWARE_NS: f64 = 3e9;

/// The most that the kernel is taken to run on after the last entry before a sleep. A clock that
/// restarts forgets that time.
const TO_IDLE_NS: f64 = 250e6;

/// Kernel clocks that part by less than this were just read at different moments.
pub(crate) const SKEW_NS: f64 = 20e6;

/// The stretch from one pin to the next.
pub(super) struct PinPair {
    pub from: Pin,
    pub to: Pin,
    /// Whether the entries leave room for a sleep in it.
    pub may_sleep: bool,
}

/// What the clocks did between two pins.
pub(super) struct PairTiming {
    /// Set if the trace's clock ran throughout: how often it wrapped with no entry to show it.
    pub unseen_wraps: Option<u64>,
    /// Set if the kernel's monotonic clock stood still: the time that passed, and its bounds.
    pub slept: Option<(f64, Interval)>,
}

impl PinPair {
    fn difference(&self, clock: fn(&Pin) -> u64) -> f64 {
        clock(&self.to).saturating_sub(clock(&self.from)) as f64
    }

    fn monotonic(&self) -> f64 {
        self.difference(|pin| pin.kernel.monotonic_ns)
    }

    fn boottime(&self) -> f64 {
        self.difference(|pin| pin.kernel.boottime_ns)
    }

    /// The time between the two stamps that the monotonic clock saw.
    fn awake(&self) -> Interval {
        let low = self.monotonic() - f64::from(self.from.kernel.window_ns);
        let high = self.monotonic() + f64::from(self.to.kernel.window_ns);
        Interval::new(low, high).times(STEERING)
    }

    /// Whether another of the kernel's clocks shows that the monotonic one stood still.
    fn kernel_stood(&self) -> bool {
        let log = self.difference(|pin| pin.kernel.log_ns);
        self.boottime() > self.monotonic() + SKEW_NS
            || (self.may_sleep && log > self.awake().high + SKEW_NS)
    }

    /// The whole count of ticks, if only one number of wraps fits `elapsed` at `rate`.
    fn ticks(&self, stamps: Stamps, elapsed: Interval, rate: Interval) -> Option<f64> {
        let seen = stamps.ticks[self.to.index].wrapping_sub(stamps.ticks[self.from.index]);
        let (seen, expected) = (f64::from(seen), elapsed.times(rate));
        let fewest = ((expected.low - 1.0 - seen) / WRAP).ceil().max(0.0);
        let most = ((expected.high + 1.0 - seen) / WRAP).floor();
        (fewest == most).then_some(seen + fewest * WRAP)
    }

    /// Whether the trace's clock shows that the kernel's ran through a sleep.
    ///
    /// A sleep too short for the RTC leaves boottime alone. But the trace's clock runs while the
    /// firmware works, so it would then have counted more than the kernel.
    fn kernel_ran(&self, stamps: Stamps, rate: Interval) -> bool {
        let awake = self.awake();
        let counted = at_least(stamps.least(self.from.index..=self.to.index), rate);
        // After a restart, which need not show as a fall, only the last stamp is a count.
        let since_restart = at_least(stamps.ticks[self.to.index].into(), rate);
        if since_restart > awake.high + FIRMWARE_NS {
            return counted <= awake.high;
        }
        let fits_hidden_sleep = counted > awake.high && counted <= awake.high + RTC_UNDER_NS;
        self.ticks(stamps, awake, rate).is_some()
            || (since_restart + TO_IDLE_NS <= awake.low && !fits_hidden_sleep)
    }

    pub(super) fn timing(&self, stamps: Stamps, rate: Interval) -> PairTiming {
        let range = self.from.index..=self.to.index;
        let least = stamps.least(range.clone());
        let unseen = |ticks: f64| Some((ticks as u64).checked_sub(least)? >> 32);
        let awake = self.awake();
        if !self.kernel_stood() && (!self.may_sleep || self.kernel_ran(stamps, rate)) {
            return PairTiming {
                unseen_wraps: self.ticks(stamps, awake, rate).and_then(unseen),
                slept: None,
            };
        }

        let counted = at_least(stamps.if_restarted(range), rate);
        let high = self.boottime() * STEERING.high + RTC_UNDER_NS;
        let low = (self.boottime() * STEERING.low - RTC_OVER_NS).max(awake.low);
        let elapsed = Interval::new(low.max(counted.min(high)), high);
        // A clock that stops or restarts counts little more than the time awake. One that
        // counted more ran on; a count that merely fits the RTC's seconds proves nothing.
        let ran = counted > awake.high + FIRMWARE_NS;
        let ticks = self.ticks(stamps, elapsed, rate).filter(|_| ran);
        let by_ticks = ticks.and_then(|ticks| Interval::of_ticks(ticks).over(rate).meet(elapsed));
        PairTiming {
            unseen_wraps: ticks.and_then(unseen),
            slept: Some(match by_ticks {
                Some(bounds) => (bounds.middle(), bounds),
                None => (elapsed.nearest(self.boottime()), elapsed),
            }),
        }
    }
}

/// The least time that `ticks` can take.
fn at_least(ticks: u64, rate: Interval) -> f64 {
    Interval::of_ticks(ticks as f64).over(rate).low
}

/// Narrows `rate` by each pair with no sleep in it. Close pairs have only one possible count
/// of wraps; the rate that they give settles the count of longer ones, which narrow it further.
pub(super) fn measure(pairs: &[PinPair], stamps: Stamps, mut rate: Interval) -> Interval {
    let mut awake: Vec<_> = pairs
        .iter()
        .filter(|pair| !pair.may_sleep && !pair.kernel_stood())
        .collect();
    awake.sort_by(|a, b| a.awake().high.total_cmp(&b.awake().high));
    for pair in awake {
        if let Some(ticks) = pair.ticks(stamps, pair.awake(), rate) {
            let measured = Interval::of_ticks(ticks).over(pair.awake());
            rate = rate.meet(measured).unwrap_or(rate);
        }
    }
    rate
}
