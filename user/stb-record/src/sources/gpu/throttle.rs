// SPDX-License-Identifier: MIT OR Apache-2.0

//! Lets a GPU fall asleep, and stay so.
//!
//! amdgpu ends each read of a sensor with `pm_runtime_put_autosuspend`, which restarts the GPU's
//! timer. Sampling an idle GPU would so keep it awake for good.

use std::time::Duration;

use super::held::Folder;

/// The time that a GPU may take to start suspending once its delay is over.
const MARGIN: Duration = Duration::from_secs(1);

/// A load that our own reads cannot cause.
const WORKING_PERCENT: f64 = 5.0;

/// What the PM core says of a device, which costs the device nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Power {
    /// Suspended, or on its way there or back.
    Asleep,
    /// It never suspends by itself, or somebody holds it awake.
    Held,
    /// It suspends after being left alone for this long.
    Idling(Duration),
}

impl Power {
    pub fn read(device: &Folder) -> Self {
        match device.line("power/runtime_status").as_deref() {
            Some("suspended" | "suspending" | "resuming") => return Self::Asleep,
            Some("active") => {}
            _ => return Self::Held,
        }
        // Reading the delay fails where the driver does not use autosuspend, as on an APU.
        let delay = device
            .number("power/autosuspend_delay_ms")
            .and_then(|ms| ms.try_into().ok());
        let is_free = |_: &u64| {
            device.line("power/control").as_deref() != Some("on")
                && device.number("power/runtime_usage").unwrap_or(0) <= 0
        };
        delay
            .filter(is_free)
            .map_or(Self::Held, |ms| Self::Idling(Duration::from_millis(ms)))
    }
}

/// When the sensors were last read, by the monotonic clock, and whether they showed work.
#[derive(Default)]
pub(super) struct Throttle(Option<(Duration, bool)>);

impl Throttle {
    /// An idle GPU is read once, and then left for longer than its delay. If it is still awake
    /// after that, something else keeps it so.
    pub fn may_read(&self, power: Power, has_work: bool, now: Duration) -> bool {
        match (power, self.0) {
            (Power::Asleep, _) => false,
            (Power::Idling(delay), Some((last_read, was_working))) => {
                // Every recording reads at the same moments, or two would keep it awake in turn.
                let period = (delay + 2 * MARGIN).as_nanos();
                let earliest = last_read + delay + MARGIN;
                let due = earliest.as_nanos().next_multiple_of(period);
                has_work || was_working || now.as_nanos() >= due
            }
            _ => true,
        }
    }

    pub fn note_read(&mut self, highest_percent: f64, now: Duration) {
        self.0 = Some((now, highest_percent >= WORKING_PERCENT));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_idle_gpu_is_left_alone_for_longer_than_its_delay() {
        let (idling, at) = (Power::Idling(Duration::from_secs(5)), Duration::from_secs);
        let mut throttle = Throttle::default();
        throttle.note_read(40.0, at(0));
        assert!(throttle.may_read(idling, false, at(1)));
        throttle.note_read(1.0, at(1));
        assert!(!throttle.may_read(idling, false, at(6)));
        assert!(throttle.may_read(idling, true, at(2)));
        assert!(throttle.may_read(Power::Held, false, at(2)));
        assert!(throttle.may_read(idling, false, at(7)));
    }

    #[test]
    fn two_recordings_leave_it_alone_together() {
        let delay = Duration::from_secs(5);
        for offset in 0..70 {
            let (mut throttles, mut reads) =
                ([Throttle::default(), Throttle::default()], Vec::new());
            for tenth in 0..300 {
                let now = Duration::from_millis(100 * tenth);
                for throttle in &mut throttles[..if tenth < offset { 1 } else { 2 }] {
                    if throttle.may_read(Power::Idling(delay), false, now) {
                        throttle.note_read(0.0, now);
                        reads.push(now);
                    }
                }
            }
            let mut pauses = reads.windows(2).map(|pair| pair[1] - pair[0]);
            assert!(pauses.any(|it| it > delay + MARGIN), "{offset}");
        }
    }
}
