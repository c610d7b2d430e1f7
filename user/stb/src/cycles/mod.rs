// SPDX-License-Identifier: MIT OR Apache-2.0

//! Sleep cycles: where each begins and ends, how it ended and how long its parts took.

mod bounds;
mod compare;
pub(crate) mod firmware;

use std::{borrow::Cow, ops::RangeInclusive};

use serde::{Deserialize, Serialize, Serializer};

pub use compare::{compare, good};

use crate::{
    divergence::Divergence, join::Source, kernel::Callback, pmc::SmuFwInfo, Duration, Timeline,
};

/// One attempt to sleep.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Cycle {
    /// Counted from 1.
    pub id: usize,
    /// Its prepare; without one, the first entry that marks it. `None` if the trace lacks it.
    pub first_index: Option<usize>,
    /// Its restore, or without LPS0 codes its closing anchor; else the last entry that may be its.
    pub last_index: Option<usize>,
    /// Whether both its ends are in the trace, and it finished.
    pub complete: bool,
    /// What kind of sleep it was.
    pub kind: CycleKind,
    /// How it ended.
    pub outcome: Outcome,
    /// Whether `pm_test` turned it back on purpose.
    #[serde(skip)]
    pub is_dry_run: bool,
    /// The entries that mark its moments.
    pub marks: Marks,
    /// How long its parts took.
    pub durations: Durations,
    /// Its devices' callbacks, slowest first.
    pub devices: Vec<Callback>,
    /// What else than the trace's entries tells of it.
    pub sources: Vec<Source>,
    /// The firmware's reading that is about it.
    #[serde(skip)]
    pub firmware: Option<Box<SmuFwInfo>>,
    /// Where it parted from the good cycles, if it did.
    pub divergence: Option<Box<Divergence>>,
}

impl Cycle {
    /// From its first index to its last, if the trace holds it.
    pub fn entries(&self) -> Option<RangeInclusive<usize>> {
        Some(self.first_index?..=self.last_index?)
    }
}

/// What kind of sleep a cycle was.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum CycleKind {
    /// Suspend-to-idle: it has a prepare, a check or a restore.
    #[default]
    S2idle,
    /// A suspend with none of those: an early abort, S3, or a machine without LPS0 hooks.
    Suspend,
    /// Suspend-to-RAM.
    S3,
    /// ACPI S1.
    Standby,
    /// Hibernation.
    Hibernate,
}

/// How a cycle ended. Where several apply, the least is the one to report.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    /// It gave up on the way down.
    Aborted,
    /// It never finished: the next thing is a new load, a new sleep or a read of the trace.
    NeverResumed,
    /// It woke, and a device did not.
    ResumeFailed,
    /// It came back, and the firmware says that it did not reach S0i3.
    Shallow,
    /// The firmware says that the hardware slept.
    Slept,
    /// It came back; nothing shows how deep it went.
    Resumed,
    /// The input ends first: a hang, or a cut trace.
    #[default]
    Incomplete,
}

impl Outcome {
    /// Whether the evidence shows a failure.
    pub fn is_failure(self) -> bool {
        self <= Self::Shallow
    }
}

/// The indices of the entries that mark a cycle's moments: Linux's code, else the driver's anchor.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Marks {
    /// The suspend or hibernation begins, before tasks freeze.
    pub begin: Option<usize>,
    /// Devices are suspended.
    pub prepare: Option<usize>,
    /// The CPUs are about to idle for the first time.
    pub first_check: Option<usize>,
    /// How many checks there are: one more for each wake that Linux absorbed.
    pub checks: usize,
    /// The sleep is over; devices resume next.
    pub restore: Option<usize>,
    /// Tasks run again.
    pub end: Option<usize>,
}

/// Durations by name, in the order in which they were set.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Durations {
    known: Vec<(Cow<'static, str>, Duration)>,
    /// Further names that JSON has even if nothing gives them.
    pub(crate) listed: &'static [&'static str],
}

impl Durations {
    /// The names that every cycle has in JSON, as `null` if it lacks one of their ends.
    const ALWAYS: [&'static str; 2] = ["prepare_to_check", "check_to_restore"];

    /// The duration called `name`.
    pub fn get(&self, name: &str) -> Option<Duration> {
        self.iter().find(|(key, _)| *key == name).map(|(_, d)| d)
    }

    /// The microseconds of the duration called `name`.
    pub fn us(&self, name: &str) -> Option<f64> {
        self.get(name)?.us
    }

    /// Keeps only the durations that `keep` accepts.
    pub fn retain(&mut self, keep: impl Fn(&str, Duration) -> bool) {
        self.known.retain(|(name, duration)| keep(name, *duration));
    }

    /// Adds a duration, or replaces the one of that name.
    pub fn set(&mut self, name: impl Into<Cow<'static, str>>, duration: Duration) {
        let name = name.into();
        match self.known.iter_mut().find(|(key, _)| *key == name) {
            Some((_, slot)) => *slot = duration,
            None => {
                // A long trace has very many cycles, with two or three durations each.
                self.known.reserve_exact(1);
                self.known.push((name, duration));
            }
        }
    }

    /// Each name and its duration.
    pub fn iter(&self) -> impl Iterator<Item = (&str, Duration)> {
        self.known
            .iter()
            .map(|(name, duration)| (&**name, *duration))
    }
}

impl Serialize for Durations {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let listed = || Self::ALWAYS.iter().chain(self.listed);
        let always = listed().map(|&name| (name, self.get(name)));
        let others = self
            .iter()
            .filter(|(name, _)| listed().all(|listed| listed != name));
        serializer.collect_map(always.chain(others.map(|(n, d)| (n, Some(d)))))
    }
}

/// The cycles of a timeline, oldest first.
pub fn find(timeline: &Timeline) -> Vec<Cycle> {
    let mut cycles = in_entries(timeline);
    firmware::attach(&mut cycles, timeline);
    cycles
}

/// What the entries alone show of them.
pub(crate) fn in_entries(timeline: &Timeline) -> Vec<Cycle> {
    let mut cycles = measured(timeline);
    compare::with_each_other(&mut cycles, timeline);
    cycles
}

fn measured(timeline: &Timeline) -> Vec<Cycle> {
    let mut cycles = bounds::find(timeline);
    for cycle in &mut cycles {
        measure(cycle, timeline);
    }
    cycles
}

fn measure(cycle: &mut Cycle, timeline: &Timeline) {
    let marks = cycle.marks;
    let only_if = |wanted: bool, mark: Option<usize>| mark.filter(|_| wanted);
    let unchecked = only_if(marks.checks == 0, marks.prepare);
    let not_s2idle = only_if(cycle.kind != CycleKind::S2idle, marks.begin);
    for (name, from, to) in [
        ("suspend", marks.begin, marks.first_check),
        ("prepare_to_check", marks.prepare, marks.first_check),
        ("check_to_restore", marks.first_check, marks.restore),
        ("prepare_to_restore", unchecked, marks.restore),
        ("resume", marks.restore, marks.end),
        ("begin_to_end", not_s2idle, marks.end),
    ] {
        if let Some((from, to)) = from.zip(to) {
            cycle.durations.set(name, timeline.between(from, to));
        }
    }
}
