// SPDX-License-Identifier: MIT OR Apache-2.0

//! What the trace's clock does in S0i3.
//!
//! The firmware's own times say what the stamp of the restore would be if the clock ran, stopped
//! or restarted. The clock wraps, so one sleep may fit several; more sleeps leave fewer.

use serde::{Deserialize, Serialize};

use super::{pair::WRAP, Interval};
use crate::model::{Durations, Measure};

/// The seconds that Linux may take on both sides of the firmware, together.
const KERNEL_S: f64 = 1.5;
/// What the firmware may take, where it does not say.
const FIRMWARE_S: f64 = 1.5;
/// The firmware times itself by another clock.
const TOLERANCE: f64 = 0.01;

/// What a clock does while the hardware sleeps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum InSleep {
    /// It counts on.
    Runs,
    /// It keeps its value.
    Stops,
    /// It counts from zero at the wake.
    Restarts,
}

impl InSleep {
    /// Whether such a clock, at the rate `hz`, can have stamped the `check` and the `restore` of a
    /// cycle with these `durations`. Any can if the time in hardware sleep is unknown.
    pub fn fits(self, [check, restore]: [u32; 2], durations: &Durations, hz: Interval) -> bool {
        let seconds = |measure: Measure| durations.us(measure).map(|us| us / 1e6);
        let Some(asleep) = seconds(Measure::HwSleep) else {
            return true;
        };
        let [entry, resume] = [Measure::FirmwareEntry, Measure::FirmwareResume].map(seconds);
        let firmware = entry.unwrap_or(0.0) + resume.unwrap_or(0.0);
        let advance = restore.wrapping_sub(check);
        // Nothing says where in the firmware's work a clock would stop or start.
        let (ticks, least, most) = match self {
            Self::Runs => (advance, asleep, asleep + firmware),
            Self::Stops => (advance, 0.0, firmware),
            Self::Restarts => (restore, 0.0, resume.unwrap_or(0.0)),
        };
        let slack = KERNEL_S + entry.and(resume).map_or(FIRMWARE_S, |_| 0.0);
        let least = least * (1.0 - TOLERANCE) * hz.low;
        let most = (most * (1.0 + TOLERANCE) + slack) * hz.high;
        (f64::from(ticks) - least).rem_euclid(WRAP) <= most - least
    }
}

#[cfg(test)]
mod tests {
    use super::{InSleep::*, *};
    use crate::Basis;

    /// The kinds that fit a sleep of 10 s with 0.1 s of work at each end.
    fn fitting(hz: f64, check_s: f64, restore_s: f64) -> Vec<InSleep> {
        let ticks = [check_s, restore_s].map(|seconds| (seconds * hz) as u64 as u32);
        let mut durations = Durations::default();
        durations.add(Measure::HwSleep, 10_000_000, Basis::Log);
        durations.add(Measure::FirmwareEntry, 100_000, Basis::Log);
        durations.add(Measure::FirmwareResume, 100_000, Basis::Log);
        let fits = |clock: &InSleep| clock.fits(ticks, &durations, Interval::new(hz, hz));
        [Runs, Stops, Restarts].into_iter().filter(fits).collect()
    }

    #[test]
    fn each_kind_of_clock_is_told_from_the_others_even_through_a_wrap() {
        for check_s in [5.0, 40.0] {
            assert_eq!(fitting(100e6, check_s, check_s + 10.25), [Runs]);
            assert_eq!(fitting(100e6, check_s, check_s + 0.25), [Stops]);
            assert_eq!(fitting(100e6, check_s, 0.15), [Restarts]);
        }
        assert_eq!(fitting(100e6, 5.0, 10.0), []);
    }

    #[test]
    fn a_stamp_that_fits_two_kinds_decides_nothing() {
        assert_eq!(fitting(100e6, 0.1, 0.35), [Stops, Restarts]);
        assert_eq!(fitting(400e6, 5.0, 15.8), [Runs, Stops]);
    }
}
