// SPDX-License-Identifier: MIT OR Apache-2.0

//! Readings of the kernel's clocks, which drift apart in each sleep.

use std::time::Duration;

use stb::recording::{journal::Note, Clocks};

use super::{ftrace::LogClock, worker::Source};
use crate::{
    error::Why,
    spool::Spool,
    time::{boottime_ns, monotonic_ns},
};

const PERIOD: Duration = Duration::from_millis(250);

/// NTP steers all but the log's clock, so a reading is kept this often in any case.
const KEEP_NS: u64 = 10_000_000_000;

/// Clocks that part by more than this in one period have seen a sleep.
const JUMP_NS: u64 = 5_000_000;

pub(super) struct Sampler {
    log_clock: Option<LogClock>,
    /// The last reading, and the last that was kept.
    last: Option<(Clocks, Clocks)>,
}

impl Sampler {
    pub fn new(log_clock: Option<LogClock>) -> Self {
        let last = None;
        Self { log_clock, last }
    }

    /// The best of a few tries: the thread may be preempted, or frozen, between two clocks.
    fn read(&self) -> Clocks {
        let attempt = |_| {
            let (before, monotonic_ns) = (boottime_ns(), monotonic_ns());
            let log_ns = self.log_clock.as_ref().and_then(LogClock::now_ns);
            let half = (boottime_ns() - before) / 2;
            let clocks = Clocks {
                monotonic_ns: monotonic_ns + half,
                boottime_ns: before + half,
                log_ns,
            };
            (half, clocks)
        };
        let better = |a: (u64, Clocks), b: (u64, Clocks)| if b.0 < a.0 { b } else { a };
        (1..3).map(attempt).fold(attempt(0), better).1
    }

    /// The readings to store: both sides of a sleep, the first and the last, and one now and then.
    fn take(&mut self, now: Clocks, is_last: bool) -> Vec<Clocks> {
        let due = match self.last {
            Some((last, kept)) if may_have_slept(last, now) && last != kept => vec![last, now],
            Some((last, kept))
                if !is_last
                    && !may_have_slept(last, now)
                    && now.boottime_ns - kept.boottime_ns < KEEP_NS =>
            {
                self.last = Some((now, kept));
                return Vec::new();
            }
            _ => vec![now],
        };
        self.last = Some((now, now));
        due
    }

    fn store(&mut self, spool: &Spool, is_last: bool) -> Result<(), Why> {
        for clocks in self.take(self.read(), is_last) {
            spool.note(&Note::Clocks(clocks))?;
        }
        Ok(())
    }
}

/// Where no clock stops, only the time for which this thread was frozen shows a sleep.
fn may_have_slept(last: Clocks, now: Clocks) -> bool {
    let passed = now.boottime_ns - last.boottime_ns;
    let parted = |from: u64, to: u64| to.saturating_sub(from).abs_diff(passed) > JUMP_NS;
    let log_ns = last.log_ns.zip(now.log_ns);
    parted(last.monotonic_ns, now.monotonic_ns)
        || log_ns.is_some_and(|(from, to)| parted(from, to))
        || u128::from(passed) > 2 * PERIOD.as_nanos()
}

impl Source for Sampler {
    fn poll(&mut self, spool: &Spool) -> Result<Duration, Why> {
        self.store(spool, false).map(|()| PERIOD)
    }

    fn finish(&mut self, spool: &Spool) -> Result<(), Why> {
        self.store(spool, true)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_sides_of_a_sleep_are_kept_and_little_else() {
        let mut sampler = Sampler::new(None);
        let mut kept = Vec::new();
        for step in 0..60 {
            let awake_ms = 250 * step;
            let asleep_ms = if step > 3 { 60_000 } else { 0 };
            let now = Clocks {
                monotonic_ns: awake_ms * 1_000_000,
                boottime_ns: (awake_ms + asleep_ms) * 1_000_000,
                log_ns: None,
            };
            let due = sampler.take(now, step == 59).into_iter();
            kept.extend(due.map(|clocks| clocks.boottime_ns / 1_000_000));
        }
        assert_eq!(kept, [0, 750, 61_000, 71_000, 74_750]);
    }
}
