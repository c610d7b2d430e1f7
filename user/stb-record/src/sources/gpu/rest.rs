// SPDX-License-Identifier: MIT OR Apache-2.0

//! Lets a GPU fall asleep, and stay so.
//!
//! amdgpu ends each read of a sensor with `pm_runtime_put_autosuspend`, which restarts the GPU's
//! timer. Sampling an idle GPU would so keep it awake for good.

use std::{
    path::Path,
    time::{Duration, Instant},
};

use crate::root::{line, number};

/// The time that a GPU may take to start suspending once its delay is over.
const MARGIN: Duration = Duration::from_secs(2);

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
    pub fn read(device: &Path) -> Self {
        let file = |name| device.join("power").join(name);
        match line(file("runtime_status")).as_deref() {
            Some("suspended" | "suspending" | "resuming") => return Self::Asleep,
            Some("active") => {}
            _ => return Self::Held,
        }
        // Reading the delay fails where the driver does not use autosuspend, as on an APU.
        let delay = number(file("autosuspend_delay_ms")).and_then(|ms| ms.try_into().ok());
        let is_free = |_: &u64| {
            line(file("control")).as_deref() != Some("on")
                && number(file("runtime_usage")).unwrap_or(0) <= 0
        };
        (delay.filter(is_free)).map_or(Self::Held, |ms| Self::Idling(Duration::from_millis(ms)))
    }
}

/// When the sensors were last read, and whether they showed work.
#[derive(Default)]
pub(super) struct Rest(Option<(Instant, bool)>);

impl Rest {
    /// An idle GPU is read once, and then left for longer than its delay. If it is still awake
    /// after that, something else keeps it so.
    pub fn may_ask(&self, power: Power, has_work: bool, now: Instant) -> bool {
        match (power, self.0) {
            (Power::Asleep, _) => false,
            (Power::Idling(delay), Some((asked, was_working))) => {
                has_work || was_working || now - asked > delay + MARGIN
            }
            _ => true,
        }
    }

    pub fn asked(&mut self, highest_percent: f64, now: Instant) {
        self.0 = Some((now, highest_percent >= WORKING_PERCENT));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_idle_gpu_is_left_alone_for_longer_than_its_delay() {
        let (idling, start) = (Power::Idling(Duration::from_secs(5)), Instant::now());
        let at = |seconds| start + Duration::from_secs(seconds);
        let mut rest = Rest::default();
        rest.asked(40.0, at(0));
        assert!(rest.may_ask(idling, false, at(1)));
        rest.asked(1.0, at(1));
        assert!(!rest.may_ask(idling, false, at(7)));
        assert!(rest.may_ask(idling, true, at(2)));
        assert!(rest.may_ask(Power::Held, false, at(2)));
        assert!(rest.may_ask(idling, false, at(9)));
    }
}
