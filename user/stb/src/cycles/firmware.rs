// SPDX-License-Identifier: MIT OR Apache-2.0

//! Finds the cycle that each reading of `smu_fw_info` or `s0ix_stats` is about.

use std::collections::{HashMap, HashSet};

use super::{Cycle, CycleKind, JoinedBy, Outcome, Source};
use crate::model::{Basis, Duration, Measure};
use crate::read::counters::pmc::{Found, S0ixStats, SmuFwInfo, Stats};
use crate::{Kind, Timeline};

type Reading = (SmuFwInfo, Basis);

/// A reading with no cycle becomes one. `one_history` says that `cycles` are in the order of time.
pub(super) fn attach(
    cycles: &mut Vec<Cycle>,
    timeline: &Timeline,
    one_history: bool,
) -> Option<String> {
    let readings = readings(&timeline.pmc);
    let candidates = Vec::from_iter((0..cycles.len()).filter(|&at| cycles[at].reached_firmware()));
    let mut pairs = candidates.iter().zip(&readings);
    let in_order = one_history
        && readings.len() > 1
        && candidates.len() == readings.len()
        && pairs.all(|(&at, (info, _))| fits(&cycles[at], info));
    // A trace is read together with the table, so its last cycle counts beside unrelated ones.
    let is_ordered = |at: &usize| one_history || cycles[*at].first_index.is_some();
    let last = candidates.iter().copied().rfind(is_ordered);
    let last = last.filter(|&at| is_latest(cycles, at, timeline));
    let mut by_residency: HashMap<_, _> = candidates
        .iter()
        .filter_map(|&at| Some((cycles[at].durations.us(Measure::HwSleep)? as u64, at)))
        .collect();

    let (had_cycles, mut apart) = (!cycles.is_empty(), 0);
    let counted = timeline.pmc.suspend_stats.last().filter(|_| !had_cycles);
    if let Some(outcome) = counted.and_then(|stats| stats.last_failure()) {
        let mut failed = Cycle::default();
        (failed.kind, failed.outcome) = (CycleKind::Suspend, outcome);
        failed.sources.push(source(Basis::SuspendStats, None));
        cycles.push(failed);
    }
    for (number, (info, basis)) in readings.iter().enumerate() {
        let is_last = number + 1 == readings.len();
        let same = info.asleep_us.and_then(|us| by_residency.remove(&us));
        let is_about = |&at: &usize| is_last && fits(&cycles[at], info);
        let found = if in_order {
            Some((candidates[number], JoinedBy::Order))
        } else {
            last.filter(is_about)
                .map(|at| (at, JoinedBy::Last))
                .or(same.map(|at| (at, JoinedBy::Figures)))
        };
        let at = found.map_or(cycles.len(), |(at, _)| at);
        if found.is_none() {
            apart += 1;
            cycles.push(Cycle::default());
            cycles[at].complete = true;
        }
        describe(&mut cycles[at], info, *basis);
        let joined_by = found.map(|(_, evidence)| evidence);
        cycles[at].sources.push(source(*basis, joined_by));
    }
    (had_cycles && apart > 0).then(|| {
        format!("not joined: {apart} of the firmware's readings; nothing shows which cycle each is about")
    })
}

fn source(basis: Basis, joined_by: Option<JoinedBy>) -> Source {
    let file = match basis {
        Basis::S0ixStats => "s0ix_stats",
        Basis::SuspendStats => "suspend_stats",
        _ => "smu_fw_info",
    };
    Source::new(file, Kind::PmcStats, joined_by)
}

/// Adds a reading to the cycle that it is about.
fn describe(cycle: &mut Cycle, info: &SmuFwInfo, basis: Basis) {
    match info.reached_s0i3 {
        _ if cycle.is_dry_run => {}
        Some(true) => cycle.conclude(Outcome::Slept),
        Some(false) => cycle.conclude(Outcome::Shallow),
        None => {}
    }
    cycle.firmware = Some(Box::new(info.clone()));
    // A firmware that did not sleep leaves zeroes, which are no times of entry or resume.
    let taken = |us: Option<u64>| us.filter(|&us| us > 0);
    for (measure, us) in [
        (Measure::FirmwareEntry, taken(info.entry_us)),
        (Measure::HwSleep, info.asleep_us),
        (Measure::FirmwareResume, taken(info.resume_us)),
    ] {
        if let Some(us) = us {
            let length = Duration::from_us(us as f64, basis);
            cycle.durations.set(measure, length, None);
        }
    }
}

/// `s0ix_stats` counts only where it was not read together with `smu_fw_info`, which says more.
fn readings(stats: &Stats) -> Vec<Reading> {
    let filled = stats.smu_fw_info.iter().filter(|info| info.is_filled());
    let mut readings: Vec<_> = filled.map(|i| (i.clone(), Basis::SmuFwInfo)).collect();
    if stats.s0ix_stats.len() != stats.smu_fw_info.len() {
        let known: HashSet<_> = readings.iter().map(|(info, _)| info.asleep_us).collect();
        let is_new = |stats: &&S0ixStats| !known.contains(&stats.residency_us);
        let new = stats.s0ix_stats.iter().filter(is_new);
        readings.extend(new.filter_map(|s| residency(s.residency_us, &s.found, Basis::S0ixStats)));
    }
    // Only this one can be read without root.
    if let Some(last) = stats.suspend_stats.last().filter(|_| readings.is_empty()) {
        let us = last.last_hw_sleep_us;
        readings.extend(residency(us, &last.found, Basis::SuspendStats));
    }
    readings
}

fn residency(us: Option<u64>, found: &Found, basis: Basis) -> Option<Reading> {
    let info = SmuFwInfo {
        reached_s0i3: Some(true),
        asleep_us: Some(us.filter(|&us| us > 0)?),
        found: found.clone(),
        ..SmuFwInfo::default()
    };
    Some((info, basis))
}

/// Whether the firmware's table can still be about this cycle: it outlives no boot.
fn is_latest(cycles: &[Cycle], at: usize, timeline: &Timeline) -> bool {
    let rebooted = |later: &Cycle| {
        // Only a log counts boots.
        (later.timing.boot != cycles[at].timing.boot && cycles[at].timing.from_log)
            || later.kind == CycleKind::Hibernate
            || later.outcome == Outcome::NeverResumed
    };
    let superseded = timeline.lacks_last_sleep && cycles[at].first_index.is_some();
    !superseded && !cycles[at..].iter().any(rebooted)
}

/// Whether nothing that is known of the cycle contradicts the reading.
fn fits(cycle: &Cycle, info: &SmuFwInfo) -> bool {
    let depth_fits = match cycle.outcome {
        Outcome::NeverResumed | Outcome::Incomplete => false,
        Outcome::Shallow => info.reached_s0i3 != Some(true),
        Outcome::Slept => info.reached_s0i3 != Some(false),
        _ => true,
    };
    let time_fits = |us: f64| {
        let logged = cycle.durations.us(Measure::HwSleep);
        logged.is_none_or(|it| us == it) && cycle.max_asleep_us().is_none_or(|max| us <= max)
    };
    depth_fits && info.asleep_us.is_none_or(|us| time_fits(us as f64))
}
