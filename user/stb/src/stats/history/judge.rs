// SPDX-License-Identifier: MIT OR Apache-2.0

//! What a record takes from the report on its evidence.

use super::{changes::settings, Event, Operation, Power, Record, Sleep};
use crate::{
    knowledge::template::as_clause,
    model::{Basis, Counts, CycleKind, Measure, Observation, Outcome, Watch},
    read::postmortem::PreviousBoot,
    Kind, Report,
};

impl Sleep {
    /// The sleep that the report's [`Observation`] is about, and what went wrong in it.
    pub fn of(report: &Report) -> Option<(Self, Option<String>)> {
        let mut cycles = report.cycles.iter();
        let cycle = cycles.find(|it| it.sources.iter().any(|it| it.kind == Kind::Observation))?;
        let durations = &cycle.durations;
        let is_bound = |measure: Measure| {
            let length = durations.get(measure);
            length.is_some_and(|it| it.basis == Basis::LogNearest)
        };
        let is_only_observed = cycle.first_index.is_none() && cycle.accounts().next().is_none();
        let finding = |rule: &str| {
            let mut findings = report.findings.iter();
            findings.find(|it| it.rule == rule && it.cycles.contains(&cycle.id))
        };
        let (unasked, setup) = (finding("woken-unasked"), &report.setup);
        let readings = setup.readings.as_ref();
        let mut sleep = Self {
            lid_shut: readings.and_then(|it| it.after.lid_shut),
            docked_before: readings.is_some_and(|it| it.before.docked),
            docked_after: readings.is_some_and(|it| it.after.docked),
            wake_story: unasked.map(|it| as_clause(&it.message)),
            wake_advice: unasked.and_then(|it| it.advice.clone()),
            active_block: finding("block-active").map(|it| it.message.clone()),
            settings: setup.description.iter().flat_map(settings).collect(),
            kind: (!is_only_observed).then_some(cycle.kind),
            outcome: cycle.outcome,
            culprit: cycle.cause.culprit.clone(),
            stall: cycle.stall.as_ref().map(|it| it.name()),
            wake: cycle.wake.clone(),
            asleep_us: durations.whole_us(Measure::Asleep),
            hw_sleep_us: durations.whole_us(Measure::HwSleep),
            suspend_us: durations.whole_us(Measure::Suspend),
            resume_us: durations.whole_us(Measure::Resume),
            suspend_is_at_least: is_bound(Measure::Suspend),
            resume_is_at_least: is_bound(Measure::Resume),
            ..Self::default()
        };
        // A sleep of several cycles lasts for all of them, and the firmware's figure is of one.
        if let Some(us) = report.observation?.longer_than(sleep.asleep_us) {
            (sleep.asleep_us, sleep.hw_sleep_us) = (Some(us), None);
        }
        let summary = cycle.cause.summary.clone().filter(|_| !sleep.is_good());
        Some((sleep, summary))
    }

    /// What the hooks must have seen, to have stored this. Bundles need not hold it themselves.
    pub fn observation(&self) -> Observation {
        if !self.outcome.has_ended() {
            return Observation::NewBoot {
                is_hibernation: self.operation == Operation::Hibernate
                    || self.kind == Some(CycleKind::Hibernate),
                may_be_flat: self.outcome == Outcome::Incomplete,
                counts_before: None,
                watch: Watch::default(),
            };
        }
        let has_failed = self.outcome == Outcome::Aborted;
        Observation::Returned {
            counts: Some(Counts {
                success: (!has_failed).into(),
                fail: has_failed.into(),
            }),
            stopped_us: self.asleep_us.unwrap_or(0),
            is_prompt: true,
        }
    }
}

const DIED_EMPTY: &str = "The boot ended without a shutdown, and the battery is empty";

impl Record {
    /// Whether it is about a boot that ended awake, because the battery had run out.
    pub fn ran_empty(&self) -> bool {
        let summary = self.summary.as_deref().unwrap_or_default();
        let says_so = summary.starts_with(DIED_EMPTY);
        self.event == Event::RanEmpty || (self.event == Event::NoShutdown && says_so)
    }

    /// The record of a shutdown that follows this record, if the battery ran out in a shut laptop.
    pub fn of_shutdown_after(&self, power: &Power, lid_shut: Option<bool>) -> Option<Self> {
        let sleep = self.sleep().filter(|it| !it.docked_after)?;
        let stayed_shut = [sleep.lid_shut, lid_shut] == [Some(true); 2];
        (stayed_shut && power.is_empty() && !power.on_ac).then(|| Self {
            summary: Some("The machine shut down with its lid shut and its battery empty".into()),
            identity: self.identity.clone(),
            ..Self::new(Event::RanEmpty)
        })
    }

    /// The record of a boot that ended awake, by what is left of it and by the batteries since.
    pub fn of_boot_end(boot: Option<&PreviousBoot>, power: &Power) -> Self {
        if boot.is_some_and(|boot| boot.panic.is_some()) {
            return Self::new(Event::Panic);
        }
        let summary = if power.is_empty() && !boot.is_some_and(PreviousBoot::kept_power) {
            DIED_EMPTY
        } else {
            "The boot ended without a shutdown: a hang, the power button or a loss of power"
        };
        Self {
            summary: Some(summary.into()),
            ..Self::new(Event::NoShutdown)
        }
    }
}
