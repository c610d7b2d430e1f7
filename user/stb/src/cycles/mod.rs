// SPDX-License-Identifier: MIT OR Apache-2.0

//! Sleep cycles: where each begins and ends, how it ended and how long its parts took.

mod anchors;
mod bounds;
mod compare;
mod copies;
mod counted;
pub(crate) mod durations;
mod firmware;
pub(crate) mod identify;
mod join;
mod likeness;
mod matching;
mod merge;
mod observed;
pub(crate) mod stalled;

pub use crate::model::{Cause, Cycle, CycleKind, Durations, JoinedBy, Marks, Outcome, Source};
pub(crate) use compare::{good, is_traced_whole, keep_good_traces};

use crate::{model::Observation, Reference, Timeline};

/// The cycles that a timeline's entries hold, oldest first. [`crate::analyse`] also uses the logs,
/// the hooks' observations and the records of stalls, so its cycles and outcomes can differ.
pub fn find(timeline: &Timeline) -> Vec<Cycle> {
    let mut cycles = of(timeline, Vec::new(), None, &[], &mut Vec::new());
    cycles.retain(|cycle| cycle.first_index.is_some());
    cycles
}

/// One cycle for each sleep, from the trace and from those that each log and ftrace has `told` of.
pub(crate) fn of(
    timeline: &Timeline,
    told: Vec<Vec<Cycle>>,
    observation: Option<Observation>,
    references: &[Reference],
    warnings: &mut Vec<String>,
) -> Vec<Cycle> {
    let mut traced = bounds::find(timeline);
    for cycle in &mut traced {
        durations::measure_entries(cycle, timeline);
    }
    let mut cycles = join::join(traced, told, observation, timeline, warnings);
    cycles.iter_mut().for_each(durations::settle_asleep);
    if let Some(observation) = observation {
        observed::measure(&mut cycles, observation);
    }
    warnings.extend(compare::find_divergences(&mut cycles, timeline, references));
    cycles
}
