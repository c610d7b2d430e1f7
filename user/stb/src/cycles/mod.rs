// SPDX-License-Identifier: MIT OR Apache-2.0

//! Sleep cycles: where each begins and ends, how it ended and how long its parts took.

mod bounds;
mod compare;
pub(crate) mod firmware;
pub(crate) mod source;

use std::ops::RangeInclusive;

use serde::Serialize;

pub use crate::duration::Durations;
pub use crate::outcome::{CycleKind, Outcome};
pub use compare::{compare, good};

use crate::{divergence::Divergence, kernel::Callback, pmc::SmuFwInfo, Timeline};
use source::Source;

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
