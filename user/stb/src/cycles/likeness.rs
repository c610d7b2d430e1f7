// SPDX-License-Identifier: MIT OR Apache-2.0

//! What shows that two sources cannot tell of the same cycle.

use super::{Cycle, CycleKind, Outcome};
use crate::model::{Basis, Measure, Phase};

impl Cycle {
    /// Whether it got as far as `amd_pmc`, which leaves codes in the trace and resets its table.
    pub(super) fn reached_firmware(&self) -> bool {
        match self.first_index {
            Some(_) => self.kind == CycleKind::S2idle,
            None => self.kind.may_be_s2idle() && self.outcome != Outcome::Aborted,
        }
    }

    /// The longest that the hardware can have slept.
    pub(super) fn max_asleep_us(&self) -> Option<f64> {
        use Measure::{Asleep, CheckToRestore, EntryToExit};
        // Each may be off by the second in which the RTC or a logger counts.
        const ROUNDING_US: f64 = 2e6;
        let bounds = [CheckToRestore, EntryToExit, Asleep].map(|it| self.reliable_us(it));
        Some(bounds.into_iter().flatten().reduce(f64::min)? * 1.01 + ROUNDING_US)
    }

    pub(super) fn contradicts(&self, other: &Self) -> bool {
        let kinds_differ = match (self.kind, other.kind) {
            (CycleKind::Suspend, kind) | (kind, CycleKind::Suspend) => kind == CycleKind::Hibernate,
            (ours, theirs) => ours != theirs,
        };
        let rules_out = |a: &Self, b: &Self| {
            let is_too_long = |measure: Measure| {
                let times = a.durations.us(measure).zip(b.max_asleep_us());
                times.is_some_and(|(us, max)| us > max)
            };
            (a.outcome == Outcome::NeverResumed && b.timing.exited)
                || is_too_long(Measure::Asleep)
                || is_too_long(Measure::HwSleep)
        };
        // A slow console can hold a message up for some milliseconds.
        let differs = |(a, b): (f64, f64)| (a - b).abs() > 0.1 * a.max(b) + 20e3;
        kinds_differ
            || rules_out(self, other)
            || rules_out(other, self)
            || self.shared_phases(other).any(differs)
    }

    /// Both figures for each device phase that the two measure alike.
    pub(super) fn shared_phases(&self, other: &Self) -> impl Iterator<Item = (f64, f64)> {
        let measured = move |&phase: &Phase| {
            let (a, b) = (self.durations.get(phase)?, other.durations.get(phase)?);
            let is_alike = (a.basis == Basis::LogTwoPhases) == (b.basis == Basis::LogTwoPhases);
            a.us.zip(b.us).filter(|_| is_alike)
        };
        let in_devices = Phase::ALL.iter().filter(|phase| phase.calls_devices());
        in_devices.filter_map(measured)
    }
}
