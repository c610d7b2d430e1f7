// SPDX-License-Identifier: MIT OR Apache-2.0

//! Joins what the hooks saw of a sleep to the cycle that it is about.

use std::cmp::Reverse;

use crate::{
    model::{
        Basis, Counts, Cycle, CycleKind, Duration, JoinedBy, Measure, Observation, Observed,
        Outcome, Source,
    },
    Kind, Timeline,
};

/// The kernel takes the length of a sleep from the RTC, in whole seconds.
const CLOCK_ERROR_US: u64 = 2_000_000;

/// Marks the observed cycle among those of the logs and the trace, or adds it if they lack it.
pub(super) fn attach(cycles: &mut Vec<Cycle>, observation: Observation, timeline: &Timeline) {
    let known = match observation {
        Observation::Returned { .. } => worst(cycles),
        Observation::NewBoot { counts_before, .. } => last(cycles, counts_before),
    };
    let at = known.unwrap_or(cycles.len());
    if known.is_none() {
        let Some(cycle) = unlogged(observation) else {
            return;
        };
        cycles.push(cycle);
    }
    let cycle = &mut cycles[at];
    let joined_by = known.map(|_| JoinedBy::Hook);
    let source = Source::new(Observation::PART, Kind::Observation, joined_by);
    cycle.sources.push(source);

    if let Observation::NewBoot {
        is_hibernation,
        may_be_flat,
        ..
    } = observation
    {
        let boot = timeline.previous_boot.as_ref();
        let kept_power = boot.is_some_and(|boot| boot.kept_power());
        end_in_new_boot(cycle, is_hibernation, may_be_flat && !kept_power);
    }
}

/// systemd tries another state when one fails, and suspend-then-hibernate wakes to look. So one
/// sleep can be several cycles, of which the worst, and then the longest, stands for it.
fn worst(cycles: &[Cycle]) -> Option<usize> {
    (0..cycles.len()).min_by_key(|&at| {
        let cycle = &cycles[at];
        let failure = Some(cycle.outcome).filter(|it| it.is_failure());
        let asleep = super::durations::best_asleep(cycle).and_then(|it| it.length.us);
        let longest = Reverse(asleep.map(|us| us as u64));
        (failure.unwrap_or(Outcome::Slept), longest)
    })
}

/// The last cycle, if it is open, or if the log shows that it ended after the counters were read.
/// The log may also end before the sleep's first line.
fn last(cycles: &[Cycle], before: Option<Counts>) -> Option<usize> {
    let counted = cycles.iter().filter(|cycle| {
        let is_logged = cycle.sources.iter().any(|it| it.kind == Kind::KernelLog);
        is_logged && cycle.kind != CycleKind::Hibernate && cycle.outcome.has_ended()
    });
    let counted = counted.count() as u64;
    let is_new = before.is_some_and(|it| counted > it.success.saturating_add(it.fail));
    (is_new || !cycles.last()?.outcome.has_ended()).then(|| cycles.len() - 1)
}

/// The cycle that the observation alone shows, if it shows one.
fn unlogged(observation: Observation) -> Option<Cycle> {
    let (outcome, observed) = match observation {
        Observation::NewBoot { .. } => (Outcome::Incomplete, None),
        Observation::Returned {
            counts, is_prompt, ..
        } => match counts.unwrap_or_default() {
            Counts { fail: 1.., .. } => (Outcome::Aborted, Some(Observed::CountedFailure)),
            Counts { success: 1.., .. } => (Outcome::Resumed, None),
            _ if is_prompt => (Outcome::Aborted, Some(Observed::NotBegun)),
            _ => return None,
        },
    };
    Some(Cycle {
        kind: CycleKind::Suspend,
        complete: outcome.has_ended(),
        outcome,
        observed,
        ..Cycle::default()
    })
}

/// A flat battery leaves the same log as a hang, and is no failure of the sleep.
fn end_in_new_boot(cycle: &mut Cycle, is_hibernation: bool, may_be_flat: bool) {
    if cycle.outcome.has_ended() {
        return;
    }
    if is_hibernation && cycle.kind == CycleKind::Suspend {
        cycle.kind = CycleKind::Hibernate;
    }
    (cycle.outcome, cycle.observed) = if is_hibernation || cycle.kind == CycleKind::Hibernate {
        (Outcome::NeverResumed, Some(Observed::NotRestored))
    } else if may_be_flat {
        (Outcome::Incomplete, Some(Observed::MayBeFlat))
    } else if cycle.outcome == Outcome::NeverResumed {
        (Outcome::NeverResumed, None)
    } else {
        (Outcome::NeverResumed, Some(Observed::NeverEnded))
    };
}

impl Observation {
    /// How long the kernel's clock stood still, if that is clearly longer than `asleep_us`.
    /// Without the driver, a log has only that clock.
    pub(crate) fn longer_than(self, asleep_us: Option<u64>) -> Option<u64> {
        let Self::Returned { stopped_us, .. } = self else {
            return None;
        };
        let known = asleep_us.unwrap_or(0).saturating_add(CLOCK_ERROR_US);
        (stopped_us > known).then_some(stopped_us)
    }
}

/// Takes the time asleep from the observation, where that is of one cycle alone.
pub(super) fn measure(cycles: &mut [Cycle], observation: Observation) {
    let mut own = cycles.iter_mut().filter(|it| !it.is_firmware_only());
    let (Some(cycle), None) = (own.next(), own.next()) else {
        return;
    };
    let longer = observation.longer_than(cycle.durations.whole_us(Measure::Asleep));
    if let Some(us) = longer.filter(|_| !cycle.turned_back()) {
        let length = Duration::from_us(us as f64, Basis::Boottime);
        cycle.durations.set(Measure::Asleep, length, None);
    }
}
