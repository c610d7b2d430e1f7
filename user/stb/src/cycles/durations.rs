// SPDX-License-Identifier: MIT OR Apache-2.0

//! Measures a trace's cycles, and decides which of several figures a cycle keeps.

use crate::{
    model::{Basis, Cycle, CycleKind, Durations, Measure, Phase, Point, Side, Span},
    Timeline,
};

pub(super) fn measure_entries(cycle: &mut Cycle, timeline: &Timeline) {
    let marks = cycle.marks;
    let unchecked = marks.prepare.filter(|_| marks.checks == 0);
    let not_s2idle = marks.begin.filter(|_| cycle.kind != CycleKind::S2idle);
    for (measure, from, to) in [
        (Measure::Suspend, marks.begin, marks.first_check),
        (Measure::PrepareToCheck, marks.prepare, marks.first_check),
        (Measure::CheckToRestore, marks.first_check, marks.restore),
        (Measure::PrepareToRestore, unchecked, marks.restore),
        (Measure::Resume, marks.restore, marks.end),
        (Measure::BeginToEnd, not_s2idle, marks.end),
    ] {
        if let Some((from, to)) = from.zip(to) {
            let is_half = matches!(measure, Measure::Suspend | Measure::Resume);
            let ends = is_half.then_some([Point::Entry(from), Point::Entry(to)]);
            let length = timeline.between(from, to);
            cycle.durations.set(measure, length, ends);
        }
    }
}

/// Takes each of another source's spans that is better than the one in `ours`.
pub(super) fn keep_best(ours: &mut Durations, theirs: impl IntoIterator<Item = Span>) {
    for span in theirs {
        match ours.0.iter_mut().find(|it| it.measure == span.measure) {
            Some(known) if is_better(&span, known) => *known = span,
            Some(_) => {}
            None => ours.0.push(span),
        }
    }
    for (all, one) in [
        (Phase::SuspendDevices, Phase::Suspend),
        (Phase::ResumeDevices, Phase::Resume),
    ] {
        if ours.get(one).is_some() {
            ours.remove(all);
        }
    }
}

fn is_better(new: &Span, known: &Span) -> bool {
    /// The most direct first. Any other basis is the trace's or the firmware's, and comes before.
    const KERNELS: [Basis; 6] = [
        Basis::Ftrace,
        Basis::Log,
        Basis::LogTwoPhases,
        Basis::LogStamps,
        Basis::StoppableClock,
        Basis::LoggerDates,
    ];
    let rank = |span: &Span| {
        let place = KERNELS.iter().position(|&it| it == span.length.basis);
        (span.length.us.is_none(), place)
    };
    match new.measure {
        // No source counts the sleep, but each can miss an end: the longest is the whole.
        Measure::Suspend | Measure::Resume => new.length.us > known.length.us,
        _ => rank(new) < rank(known),
    }
}

/// The time asleep is the kernel's own figure, else the anchors', else a logger's from the entry
/// to the exit, else the kernel's stamps, which give a lower bound.
pub(super) fn best_asleep(cycle: &Cycle) -> Option<&Span> {
    let span = |measure: Measure| cycle.durations.span(measure);
    let stated = span(Measure::Asleep).filter(|it| it.length.basis != Basis::StoppableClock);
    // Without anchors, a trace's clock may have wrapped or stopped.
    let anchored = span(Measure::CheckToRestore)
        .filter(|it| matches!(it.length.basis, Basis::Anchors | Basis::Boottime));
    let (dated, stamped) = (span(Measure::EntryToExit), span(Measure::Asleep));
    let mut choices = [stated, anchored, dated, stamped].into_iter().flatten();
    choices.find(|it| it.length.us.is_some() && !cycle.turned_back())
}

pub(super) fn settle_asleep(cycle: &mut Cycle) {
    let (best, durations) = (best_asleep(cycle).cloned(), &mut cycle.durations);
    match best {
        Some(best) => durations.set(Measure::Asleep, best.length, best.ends.map(|it| *it)),
        None => durations.remove(Measure::Asleep),
    }
}

impl Cycle {
    /// A duration, unless it is only a lower bound from a clock that may stop in a sleep.
    pub(crate) fn reliable_us(&self, measure: Measure) -> Option<f64> {
        let length = self.durations.get(measure)?;
        length.us.filter(|_| length.basis != Basis::StoppableClock)
    }
}

/// The sum of one half's phases; `None` if none is known.
pub fn phases_us(cycle: &Cycle, side: Side) -> Option<f64> {
    let phases = Phase::ALL.iter().filter(|phase| phase.side() == side);
    let known = phases.filter_map(|phase| cycle.durations.us(*phase));
    known.reduce(|a, b| a + b)
}

/// The cycle whose suspend and resume together took longest, the last of equals; `None` if no
/// cycle is timed. A half without a total counts as the sum of its phases.
pub fn slowest(cycles: &[Cycle]) -> Option<&Cycle> {
    let latency = |cycle: &Cycle| {
        let half = |side: Side| {
            let total = cycle.durations.us(Measure::from(side));
            total.or(phases_us(cycle, side)).unwrap_or(0.0)
        };
        (half(Side::Suspend) + half(Side::Resume)) as u64
    };
    let timed = cycles.iter().filter(|cycle| latency(cycle) > 0);
    timed.max_by_key(|cycle| latency(cycle))
}
