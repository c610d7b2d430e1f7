// SPDX-License-Identifier: MIT OR Apache-2.0

//! A record as a report, so that a sleep whose bundle was pruned still counts among others.

use std::sync::Arc;

use super::{Record, Sleep};
use crate::{
    model::{Basis, Cause, Cycle, CycleKind, Duration, Finding, Id, Measure, Severity},
    Report,
};

impl Record {
    /// The id of its report, which stays the same when its bundle is pruned.
    pub fn report_id(&self) -> Id {
        let boot = self.identity.boot_id.as_deref().unwrap_or_default();
        let (time, uptime) = (self.time.to_le_bytes(), self.boottime_ns.to_le_bytes());
        Id::of([boot.as_bytes(), &time, &uptime])
    }

    /// All that it knows: one cycle if it is about a sleep, and a finding if that had an error.
    pub fn report(&self) -> Report {
        Report {
            id: Some(self.report_id()),
            cycles: Vec::from_iter(self.sleep().map(|it| self.cycle(it))),
            findings: Vec::from_iter(self.sleep().and_then(recorded_error)),
            identity: Some(self.identity.clone()),
            lacks_evidence: true,
            ..Report::default()
        }
    }

    fn cycle(&self, sleep: &Sleep) -> Cycle {
        let mut cycle = Cycle {
            id: 1,
            sleep: Some(self.report_id()),
            kind: sleep.kind.unwrap_or(CycleKind::Suspend),
            outcome: sleep.outcome,
            complete: sleep.outcome.has_ended(),
            wake: sleep.wake.clone(),
            cause: Arc::new(Cause {
                culprit: sleep.culprit.clone(),
                summary: self.summary.clone(),
                ..Cause::default()
            }),
            ..Cycle::default()
        };
        let mut set = |measure, us: Option<u64>, is_at_least| {
            let basis = if is_at_least {
                Basis::LogNearest
            } else {
                Basis::Record
            };
            if let Some(us) = us {
                let length = Duration::from_us(us as f64, basis);
                cycle.durations.set(measure, length, None);
            }
        };
        set(
            Measure::Suspend,
            sleep.suspend_us,
            sleep.suspend_is_at_least,
        );
        set(Measure::Asleep, sleep.asleep_us, false);
        set(Measure::HwSleep, sleep.hw_sleep_us, false);
        set(Measure::Resume, sleep.resume_us, sleep.resume_is_at_least);
        cycle
    }
}

fn recorded_error(sleep: &Sleep) -> Option<Finding> {
    sleep.has_error.then(|| Finding {
        rule: "recorded-error".into(),
        severity: Severity::Error,
        subject: "sleep".into(),
        driver: None,
        message: "The sleep came back with an error, such as a crash".into(),
        guess: false,
        explanation: "Only its record is here. The details are in its bundle, if that was kept."
            .into(),
        advice: None,
        cycles: vec![1],
        count: 1,
        evidence: Vec::new(),
        effect_of: None,
        known_bug: None,
    })
}
