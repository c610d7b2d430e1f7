// SPDX-License-Identifier: MIT OR Apache-2.0

//! Compares each cycle with the good ones.

use std::sync::Arc;

use super::Cycle;
use crate::{
    abi::Moment,
    knowledge::divergence::{Baseline, Run},
    model::{GoodCycle, KeptTrace},
    read::trace::steps::anchor_parts,
    Reference, Timeline,
};

/// The entries of the cycles that went well.
pub(crate) fn good(cycles: &[Cycle], timeline: &Timeline) -> Vec<GoodCycle> {
    let keep = |run: Run| GoodCycle {
        codes: run.codes.into(),
        ticks: run.ticks.unwrap_or_default().into(),
    };
    good_runs(cycles, timeline).map(keep).collect()
}

/// Gives each cycle that went well a copy of its entries.
pub(crate) fn keep_good_traces(cycles: &mut [Cycle], timeline: &Timeline) {
    let gaps: Vec<_> = timeline.gaps().collect();
    for cycle in cycles.iter_mut().filter(|it| is_good(it)) {
        if let Some(run) = run(cycle, timeline, &gaps) {
            cycle.trace = Some(Box::new(KeptTrace {
                codes: run.codes.into(),
                ticks: run.ticks.unwrap_or_default().into(),
                tick_hz: timeline.clock.rate.map(|rate| rate.hz().middle()),
                soc: timeline.soc().map(|soc| soc.name().into()),
            }));
        }
    }
}

fn is_good(cycle: &Cycle) -> bool {
    cycle.complete && !cycle.outcome.is_failure()
}

/// Learns from the `references` for this SoC or, without any, from the capture's own good cycles.
fn learn(cycles: &[Cycle], timeline: &Timeline, references: &[Reference]) -> Option<Arc<Baseline>> {
    let from = |references: &[&Reference]| {
        let cycles = references.iter().flat_map(|it| &it.cycles);
        Baseline::learn(&Vec::from_iter(cycles.map(stored_run))).map(Arc::new)
    };
    let fitting = references.iter().filter(|it| it.is_for(timeline.soc()));
    match Vec::from_iter(fitting)[..] {
        [] => {
            let own: Vec<_> = good_runs(cycles, timeline).collect();
            let unused = timeline.baseline.len().saturating_sub(Baseline::MAX_CYCLES);
            let earlier = timeline.baseline[unused..].iter().map(stored_run);
            // The trace may still hold a cycle that was kept from it.
            let is_new = |run: &Run| own.iter().all(|own| own.ticks != run.ticks);
            let good = earlier.filter(is_new).chain(own.iter().copied());
            Baseline::learn(&Vec::from_iter(good)).map(Arc::new)
        }
        [only] => only.learned.get_or_init(|| from(&[only])).clone(),
        ref several => from(several),
    }
}

/// Returns a warning if `references` are too few to learn from.
pub(super) fn find_divergences(
    cycles: &mut [Cycle],
    timeline: &Timeline,
    references: &[Reference],
) -> Option<String> {
    let Some(baseline) = learn(cycles, timeline, references) else {
        let least = Baseline::MIN_CYCLES;
        let warning = format!(
            "--baseline gives fewer than {least} good cycles, so nothing is compared with it"
        );
        return (!references.is_empty()).then_some(warning);
    };
    let gaps: Vec<_> = timeline.gaps().collect();
    for cycle in cycles {
        let finished = cycle.marks.restore.is_some();
        let divergence =
            run(cycle, timeline, &gaps).and_then(|it| baseline.divergence(it, finished));
        cycle.divergence = divergence.map(Box::new);
    }
    None
}

fn stored_run(cycle: &GoodCycle) -> Run<'_> {
    Run {
        first_index: 0,
        codes: &cycle.codes,
        ticks: Some(&cycle.ticks[..]).filter(|ticks| !ticks.is_empty()),
    }
}

fn good_runs<'a>(cycles: &'a [Cycle], timeline: &'a Timeline) -> impl Iterator<Item = Run<'a>> {
    let gaps: Vec<_> = timeline.gaps().collect();
    let good = cycles.iter().filter(|it| is_good(it));
    good.filter_map(move |cycle| run(cycle, timeline, &gaps))
}

/// Whether the trace has all of a cycle's entries, with no gap. `gaps` are the timeline's.
pub(crate) fn is_traced_whole(cycle: &Cycle, timeline: &Timeline, gaps: &[usize]) -> bool {
    run(cycle, timeline, gaps).is_some()
}

/// A cycle's entries, if the trace holds all of them from its prepare on. A step that is missing
/// beside a gap may well have been taken.
fn run<'a>(cycle: &Cycle, timeline: &'a Timeline, gaps: &[usize]) -> Option<Run<'a>> {
    let (prepare, last) = (cycle.marks.prepare?, cycle.last_index?);
    let reach = last + usize::from(cycle.marks.restore.is_none());
    let next_gap = gaps.get(gaps.partition_point(|&gap| gap <= prepare));
    if next_gap.is_some_and(|&gap| gap <= reach) || ends_at_flush(timeline, last) {
        return None;
    }
    Some(Run {
        first_index: prepare,
        codes: timeline.codes.get(prepare..=last)?,
        ticks: timeline.ticks.get(prepare..=last),
    })
}

/// Whether a dead boot's entries end at `last`, where the driver flushes once devices are down.
/// Whatever came next stayed in SRAM, so that end is no stall.
fn ends_at_flush(timeline: &Timeline, last: usize) -> bool {
    if last + 1 != timeline.dead_entries() {
        return false;
    }
    let newest_step = timeline.steps.iter().rfind(|step| step.last <= last);
    let anchor = newest_step.and_then(|step| anchor_parts(timeline.codes[step.last]));
    matches!(anchor, Some((Moment::Prepare, _)))
}
