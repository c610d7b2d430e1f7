// SPDX-License-Identifier: MIT OR Apache-2.0

//! What a record takes from the report on its evidence.

use super::{changes::settings, Event, Operation, Power, Record, Sleep};
use crate::{
    abi::stall::State,
    knowledge::template::as_clause,
    model::{
        Basis, Counts, Cycle, CycleKind, Measure, Observation, Outcome, RecorderState, Stall, Watch,
    },
    read::postmortem::PreviousBoot,
    Kind, Report,
};

impl Sleep {
    /// The outcome and the figures of one cycle.
    pub fn of(cycle: &Cycle) -> Self {
        let durations = &cycle.durations;
        let is_bound = |measure: Measure| {
            let length = durations.get(measure);
            length.is_some_and(|it| it.basis == Basis::LogNearest)
        };
        Self {
            kind: Some(cycle.kind),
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
        }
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

impl Stall {
    /// What the hooks would have seen of its sleep, had they run. A stall is no flat battery.
    pub fn observation(&self) -> Observation {
        let before = State {
            id: self.recorder,
            limit_secs: 0,
            sleeps: self.sleep.saturating_sub(1),
            writes_left: 0,
        };
        Observation::NewBoot {
            is_hibernation: self.is_hibernation,
            may_be_flat: false,
            counts_before: None,
            watch: Watch {
                recorder: Some(RecorderState(before)),
                pm_trace: None,
            },
        }
    }
}

const DIED_EMPTY: &str = "The boot ended without a shutdown, and the battery is empty";
const TOO_LATE: &str = "A later boot has replaced its evidence";

impl Record {
    /// The record of the sleep that the report's [`Observation`] is about.
    ///
    /// Its time, operation and kernel are set only if the record of a stall gives them.
    pub fn of_sleep(report: &Report) -> Option<Self> {
        let mut cycles = report.cycles.iter();
        let cycle = cycles.find(|it| it.sources.iter().any(|it| it.kind == Kind::Observation))?;
        let is_only_observed = cycle.first_index.is_none() && cycle.accounts().next().is_none();
        let finding = |rule: &str| {
            let mut findings = report.findings.iter();
            findings.find(|it| it.rule == rule && it.cycles.contains(&cycle.id))
        };
        let (unasked, setup) = (finding("woken-unasked"), &report.setup);
        let (readings, stall) = (setup.readings.as_ref(), last_stall(report));
        let mut sleep = Sleep {
            kind: (!is_only_observed).then_some(cycle.kind),
            has_error: !cycle.outcome.is_failure()
                && report.cycles_with_errors().contains(&cycle.id),
            lid_shut: readings.and_then(|it| it.after.lid_shut),
            docked_before: readings.is_some_and(|it| it.before.docked),
            docked_after: readings.is_some_and(|it| it.after.docked),
            wake_story: unasked.map(|it| as_clause(&it.message)),
            wake_advice: unasked.and_then(|it| it.advice.clone()),
            active_block: finding("block-active").map(|it| it.message.clone()),
            settings: setup.description.iter().flat_map(settings).collect(),
            ..Sleep::of(cycle)
        };
        if stall.is_some_and(|it| it.is_hibernation) {
            sleep.operation = Operation::Hibernate;
        }
        // A sleep of several cycles lasts for all of them, and the firmware's figure is of one.
        let cycles = report.cycles.iter().filter(|it| !it.is_firmware_only());
        let total_us = report.observation?.longer_than(sleep.asleep_us);
        if total_us.is_some() && cycles.count() > 1 {
            (sleep.asleep_us, sleep.hw_sleep_us) = (total_us, None);
        }
        let mut record = Self {
            time: stall.and_then(|it| it.time.try_into().ok()).unwrap_or(0),
            summary: cycle.cause.summary.clone().filter(|_| !sleep.is_good()),
            ..Self::new(Event::Sleep(sleep.into()))
        };
        record.identity.kernel = stall.map(|it| it.kernel.clone());
        Some(record)
    }

    /// The records of a boot that ended without a shutdown: first its last sleep, if the report
    /// shows that the machine woke from it, and then the sleep or the crash that ended the boot.
    ///
    /// `power` was read since. `is_too_late` if another boot has replaced what this one left.
    pub fn of_dead_boot(report: &Report, power: &Power, is_too_late: bool) -> (Option<Self>, Self) {
        let boot = report.previous_boot.as_ref();
        let (finished, mut death) = match Self::of_sleep(report) {
            Some(fatal) if fatal.sleep().is_some_and(|it| !it.outcome.has_ended()) => (None, fatal),
            finished => (finished, Self::of_death_awake(boot, power)),
        };
        let proof = if is_too_late {
            Some(TOO_LATE.into())
        } else {
            // If a stall's record explains the hang, an empty DRAM is not worth a sentence.
            let boot = boot.filter(|it| it.proven > 0 || last_stall(report).is_none());
            boot.map(ToString::to_string)
        };
        let sentences = Vec::from_iter(death.summary.into_iter().chain(proof));
        death.summary = Some(sentences.join(". "));
        death.last_code = boot.and_then(|it| it.last_code);
        (finished, death)
    }

    /// Whether it is about a boot that ended awake, because the battery had run out.
    pub(crate) fn ran_empty(&self) -> bool {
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
    fn of_death_awake(boot: Option<&PreviousBoot>, power: &Power) -> Self {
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

fn last_stall(report: &Report) -> Option<&Stall> {
    let mut newest_first = report.cycles.iter().rev();
    newest_first.find_map(|it| it.stall.as_deref())
}
