// SPDX-License-Identifier: MIT OR Apache-2.0

//! Counts a group's sleeps and failures, machine by machine.

use std::collections::{BTreeMap, HashMap};

use serde::Serialize;

use super::{signature, Rate};
use crate::{
    model::{Cycle, Id, Outcome},
    Report,
};

/// One kind of failure, or of sleep whose end the input does not show.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Failure {
    /// How such a cycle ends.
    pub outcome: Outcome,
    /// See [`signature`].
    pub signature: String,
}

/// What shows that two sleeps are one machine's.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Machine<'a> {
    UnitTag(&'a str),
    Store(Id),
    /// The report's place among all.
    Report(usize),
}

type ByMachine<'a> = BTreeMap<Machine<'a>, usize>;

#[derive(Default)]
pub(super) struct Tally<'a> {
    /// Each machine's sleeps, the incomplete ones among them.
    cycles: HashMap<Machine<'a>, usize>,
    all_cycles: usize,
    /// The sum of the squares of the machines' sleeps, and the most that one has.
    squares: usize,
    most: usize,
    failed: ByMachine<'a>,
    by_failure: BTreeMap<Failure, ByMachine<'a>>,
    pub incomplete: usize,
    pub reports: usize,
    last_report: Option<usize>,
}

impl<'a> Tally<'a> {
    /// `place` is that of the cycle's report.
    pub fn add(&mut self, place: usize, report: &'a Report, cycle: &Cycle) {
        self.reports += usize::from(self.last_report.replace(place) != Some(place));
        self.incomplete += usize::from(cycle.outcome == Outcome::Incomplete);
        let unit = report.identity.as_ref().and_then(|it| it.tags.get("unit"));
        let machine = match (unit, report.machine) {
            (Some(unit), _) => Machine::UnitTag(unit),
            (None, Some(store)) => Machine::Store(store),
            (None, None) => Machine::Report(place),
        };
        let own = self.cycles.entry(machine).or_default();
        self.squares += 2 * *own + 1;
        *own += 1;
        (self.all_cycles, self.most) = (self.all_cycles + 1, self.most.max(*own));
        if let Some(signature) = signature(cycle) {
            let outcome = cycle.outcome;
            let alike = self.by_failure.entry(Failure { outcome, signature });
            *alike.or_default().entry(machine).or_default() += 1;
            if outcome.is_failure() {
                *self.failed.entry(machine).or_default() += 1;
            }
        }
    }

    pub fn failures(&self) -> impl Iterator<Item = &Failure> {
        self.by_failure.keys()
    }

    /// The rate of one kind of `failure`, or of all. A sleep with no known end may have hung, so
    /// those are a kind of their own, out of all sleeps; they count in no other rate.
    pub fn rate(&self, failure: Option<&Failure>) -> Rate {
        let is_unended = failure.is_some_and(|it| it.outcome == Outcome::Incomplete);
        let left_out = if is_unended { 0 } else { self.incomplete };
        let failed = self.failed(failure).map(|it| it.1).sum();
        Rate::new(failed, self.all_cycles - left_out)
    }

    /// How many of its machines have that `failure`, or any.
    pub fn machines(&self, failure: Option<&Failure>) -> Rate {
        Rate::new(self.failed(failure).count(), self.cycles.len())
    }

    fn failed(&self, failure: Option<&Failure>) -> impl Iterator<Item = (&Machine<'a>, &usize)> {
        let counts = failure.map_or(Some(&self.failed), |it| self.by_failure.get(it));
        counts.into_iter().flatten()
    }

    /// How many sleeps it takes to tell as much as one independent sleep would. One broken unit
    /// fails again and again, whatever its version.
    ///
    /// It is the variance among each group's machines, divided by what chance alone would give.
    pub fn design_effect(groups: &[&Self], failure: Option<&Failure>) -> f64 {
        let (mut seen, mut expected, mut most) = (0.0, 0.0, 1);
        for group in groups.iter().filter(|it| it.cycles.len() > 1) {
            let rate = group.rate(failure).failed as f64 / group.all_cycles as f64;
            // The sum of (failed - rate * sleeps)², without a walk over the machines that never failed.
            let mut squares = rate * rate * group.squares as f64;
            for (machine, &failed) in group.failed(failure) {
                let (failed, sleeps) = (failed as f64, group.cycles[machine] as f64);
                squares += failed * (failed - 2.0 * rate * sleeps);
            }
            let machines = group.cycles.len() as f64;
            seen += squares * machines / (machines - 1.0);
            expected += group.all_cycles as f64 * rate * (1.0 - rate);
            most = most.max(group.most);
        }
        if expected > 0.0 {
            (seen / expected).clamp(1.0, most as f64)
        } else {
            1.0
        }
    }
}
