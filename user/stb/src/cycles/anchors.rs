// SPDX-License-Identifier: MIT OR Apache-2.0

//! Puts the trace's cycles on the kernel log's clock.

use rustc_hash::FxHashMap;

use super::bounds::{stage, Stage};
use super::{Cycle, CycleKind, Outcome, Source};
use crate::abi::{Anchor, Moment};
use crate::model::{Basis, Duration, Measure, Point, Stamp, StampClock, Timing};
use crate::read::trace::steps::anchor_parts;
use crate::{Kind, Timeline};

/// An anchor that was written within a cycle.
struct InCycle {
    moment: Moment,
    stage: Stage,
    anchor: Anchor,
    /// Its place in [`Timeline::anchors`].
    place: usize,
}

/// The trace's cycles or, if the driver was passive and there is no trace, the anchors' own.
pub(super) fn place(mut cycles: Vec<Cycle>, timeline: &Timeline) -> Vec<Cycle> {
    let in_cycle = |(place, &anchor): (usize, &Anchor)| {
        let (moment, _) = anchor_parts(anchor.code)?;
        Some(InCycle {
            moment,
            stage: stage(moment)?,
            anchor,
            place,
        })
    };
    let anchors = Vec::from_iter(timeline.anchors.iter().enumerate().filter_map(in_cycle));
    let groups = anchors.chunk_by(|a, b| a.stage != Stage::End && b.stage != Stage::Begin);
    if let (Some(origin), []) = (&timeline.origin, &timeline.codes[..]) {
        let cycles = groups.map(|group| untraced_cycle(group, &origin.part));
        return cycles.collect();
    }

    // In a long recording an anchor's code recurs, so its time is part of the key.
    let key = |anchor: Anchor| (anchor.code, anchor.monotonic_ns);
    let pins = timeline.clock.pins.iter();
    let entries: FxHashMap<_, _> = pins.map(|pin| (key(pin.kernel), pin.index)).collect();
    // An anchor lies beside Linux's code for the same moment, which is the one in `marks`.
    let step_of = |anchor: Anchor| {
        let (steps, entry) = (&timeline.steps, *entries.get(&key(anchor))?);
        let step = steps.get(steps.partition_point(|step| step.last < entry))?;
        (step.first <= entry).then_some(step.index)
    };
    let mut by_step = FxHashMap::default();
    for group in groups {
        let steps = group.iter().filter_map(|it| step_of(it.anchor));
        by_step.extend(steps.map(|step| (step, group)));
    }
    for cycle in &mut cycles {
        let it = cycle.marks;
        let marks = [it.begin, it.prepare, it.first_check, it.restore, it.end];
        if let Some(group) = marks.iter().flatten().find_map(|index| by_step.get(index)) {
            time_by(group, cycle);
        }
    }
    cycles
}

fn time_by(group: &[InCycle], cycle: &mut Cycle) {
    let (first, last) = (&group[0], &group[group.len() - 1]);
    let stamp = |it: &InCycle| Stamp {
        clock: StampClock::Kernel,
        us: it.anchor.log_ns / 1000,
        resolution_us: 1,
    };
    cycle.anchors = first.place..last.place + 1;
    cycle.timing = Timing {
        start: Some(stamp(first)),
        end: Some(stamp(last)),
        entered: first.stage == Stage::Begin,
        exited: last.stage == Stage::End,
        ..Timing::default()
    };
}

/// The cycle that nothing but these anchors shows.
fn untraced_cycle(group: &[InCycle], part: &str) -> Cycle {
    use Moment::*;
    let first = |moment| group.iter().find(|it| it.moment == moment);
    let has = |moments: &[Moment]| moments.iter().any(|&moment| first(moment).is_some());
    let kind = if has(&[Prepare, Check, Restore]) {
        CycleKind::S2idle
    } else if has(&[HibernateBegin, HibernateEnd]) {
        CycleKind::Hibernate
    } else {
        CycleKind::Suspend
    };
    let mut cycle = Cycle {
        kind,
        sources: vec![Source::new(part, Kind::Snapshot, None)],
        ..Cycle::default()
    };
    time_by(group, &mut cycle);
    cycle.complete = cycle.timing.entered && cycle.timing.exited;
    if cycle.timing.exited {
        cycle.outcome = Outcome::Resumed;
    }
    for (measure, from, to, basis) in [
        (Measure::Suspend, SuspendBegin, Check, Basis::Monotonic),
        (Measure::PrepareToCheck, Prepare, Check, Basis::Monotonic),
        (Measure::CheckToRestore, Check, Restore, Basis::Boottime),
        (Measure::Resume, Restore, SuspendEnd, Basis::Monotonic),
    ] {
        let Some((from, to)) = first(from).zip(first(to)) else {
            continue;
        };
        let ns = |it: &InCycle| match basis {
            Basis::Boottime => it.anchor.boottime_ns,
            _ => it.anchor.monotonic_ns,
        };
        if let Some(ns) = ns(to).checked_sub(ns(from)) {
            let ends = [from, to].map(|it| Point::Anchor(it.place));
            let length = Duration::from_us(ns as f64 / 1e3, basis);
            cycle.durations.set(measure, length, Some(ends));
        }
    }
    cycle
}
