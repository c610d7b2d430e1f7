// SPDX-License-Identifier: MIT OR Apache-2.0

//! Holds each cycle against the good ones.

use super::Cycle;
use crate::{
    divergence::{Baseline, Run},
    Timeline,
};

/// Holds `cycles` against the good cycles of `baselines` instead of their own.
///
/// Returns whether those were enough to learn from.
pub fn compare(cycles: &mut [Cycle], timeline: &Timeline, baselines: &[Timeline]) -> bool {
    let good = (baselines.iter()).flat_map(|other| {
        let mut cycles = super::measured(other);
        super::firmware::attach(&mut cycles, other);
        good_runs(&cycles, other)
    });
    against(cycles, timeline, &good.collect::<Vec<_>>())
}

pub(super) fn with_each_other(cycles: &mut [Cycle], timeline: &Timeline) {
    against(cycles, timeline, &good_runs(cycles, timeline));
}

fn against(cycles: &mut [Cycle], timeline: &Timeline, good: &[Run<'_>]) -> bool {
    let baseline = Baseline::learn(good);
    for cycle in cycles {
        let finished = cycle.marks.restore.is_some();
        cycle.divergence = (baseline.as_ref().zip(run(cycle, timeline)))
            .and_then(|(baseline, run)| baseline.divergence(run, finished))
            .map(Box::new);
    }
    baseline.is_some()
}

fn good_runs<'a>(cycles: &[Cycle], timeline: &'a Timeline) -> Vec<Run<'a>> {
    let good = (cycles.iter()).filter(|cycle| cycle.complete && !cycle.outcome.is_failure());
    good.filter_map(|cycle| run(cycle, timeline)).collect()
}

/// A cycle's entries, if the trace holds it from its prepare on.
fn run<'a>(cycle: &Cycle, timeline: &'a Timeline) -> Option<Run<'a>> {
    let entries = cycle.marks.prepare?..=cycle.last_index?;
    Some(Run {
        first_index: *entries.start(),
        codes: timeline.codes.get(entries.clone())?,
        ticks: timeline.ticks.get(entries),
    })
}
