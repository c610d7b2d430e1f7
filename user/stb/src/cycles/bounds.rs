// SPDX-License-Identifier: MIT OR Apache-2.0

//! Groups steps into cycles, by index alone.

use super::{Cycle, CycleKind, Marks, Outcome};
use crate::{
    abi::Moment, model::entry::may_have_restarted, read::trace::clock::advance, Step, Timeline,
};

/// The cycle that the steps so far belong to.
struct Open {
    kind: CycleKind,
    marks: Marks,
    /// The latest of its steps.
    latest: Step,
    /// The first step since then that shows a running system: a read of the trace, or a load.
    alive: Option<Step>,
    /// The first break since then.
    broken: Option<Break>,
}

/// The parts of a cycle, in their order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Stage {
    Begin,
    Prepare,
    Check,
    Restore,
    End,
}

/// `None` for a moment that is no part of a cycle.
pub(super) fn stage(moment: Moment) -> Option<Stage> {
    match moment {
        Moment::Load | Moment::Snapshot => None,
        Moment::SuspendBegin | Moment::HibernateBegin => Some(Stage::Begin),
        Moment::Prepare => Some(Stage::Prepare),
        Moment::Check => Some(Stage::Check),
        Moment::Restore => Some(Stage::Restore),
        Moment::SuspendEnd | Moment::HibernateEnd => Some(Stage::End),
    }
}

fn is_hibernation(moment: Moment) -> bool {
    matches!(moment, Moment::HibernateBegin | Moment::HibernateEnd)
}

/// A place at which the entries do not simply go on.
#[derive(Clone, Copy)]
struct Break {
    /// The first entry after it.
    index: usize,
    kind: BreakKind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum BreakKind {
    /// The boot ended there.
    Death,
    /// Entries are lost, so what follows may be of any later cycle.
    Loss,
    /// Entries may be lost. A cycle reaches across this if its next step does follow.
    Doubt,
}

fn breaks(timeline: &Timeline) -> Vec<Break> {
    let mut breaks = Vec::new();
    let mut add = |index, kind| breaks.push(Break { index, kind });
    if let (Some(boot), 1..) = (&timeline.previous_boot, timeline.dead_entries()) {
        boot.gaps.iter().for_each(|&gap| add(gap, BreakKind::Loss));
        let end = if boot.never_resumed() {
            BreakKind::Death
        } else {
            BreakKind::Loss
        };
        add(boot.entries.end, end);
    }
    for loss in timeline.recording.iter().flat_map(|it| &it.losses) {
        match loss.entries {
            Some(_) => add(loss.index, BreakKind::Loss),
            None => add(loss.index, BreakKind::Doubt),
        }
    }
    breaks
}

pub(super) fn find(timeline: &Timeline) -> Vec<Cycle> {
    let mut cycles = Vec::new();
    let mut open: Option<Open> = None;
    let mut breaks = breaks(timeline).into_iter().peekable();
    for &step in &timeline.steps {
        while let Some(at) = breaks.next_if(|at| at.index <= step.first) {
            if let Some(open) = &mut open {
                open.broken.get_or_insert(at);
            }
            if let Some(done) = open.take_if(|_| at.kind != BreakKind::Doubt) {
                cycles.push(done.end(&cycles, None, timeline));
            }
        }
        if let Some(done) = open.take_if(|open| !open.takes(step)) {
            cycles.push(done.end(&cycles, Some(step), timeline));
        }
        if let Some(stage) = stage(step.moment) {
            open.get_or_insert_with(|| Open::new(step)).add(step, stage);
        } else if let Some(open) = &mut open {
            open.alive = open.alive.or(Some(step));
        }
    }
    if let Some(mut last) = open {
        last.broken = last.broken.or(breaks.next());
        cycles.push(last.end(&cycles, None, timeline));
    }
    cycles
}

impl Open {
    fn new(step: Step) -> Self {
        Self {
            kind: if is_hibernation(step.moment) {
                CycleKind::Hibernate
            } else {
                CycleKind::Suspend
            },
            marks: Marks::default(),
            latest: step,
            alive: None,
            broken: None,
        }
    }

    fn takes(&self, step: Step) -> bool {
        let hibernating = self.kind == CycleKind::Hibernate;
        match step.moment {
            // A reader may still run while tasks freeze, so a read alone ends nothing.
            Moment::Snapshot => true,
            // The kernel that restores an image may load the driver first.
            Moment::Load => hibernating,
            Moment::Check if self.latest.moment == Moment::Check => true,
            moment => {
                is_hibernation(moment) == hibernating && stage(moment) > stage(self.latest.moment)
            }
        }
    }

    fn add(&mut self, step: Step, stage: Stage) {
        let (marks, index) = (&mut self.marks, Some(step.index));
        match stage {
            Stage::Begin => marks.begin = index,
            Stage::Prepare => marks.prepare = index,
            Stage::Check => {
                marks.first_check = marks.first_check.or(index);
                marks.checks += 1;
            }
            Stage::Restore => marks.restore = index,
            Stage::End => marks.end = index,
        }
        if matches!(stage, Stage::Prepare | Stage::Check | Stage::Restore) {
            self.kind = CycleKind::S2idle;
        }
        self.latest = step;
        (self.alive, self.broken) = (None, None);
    }

    /// Ends the cycle at a break after its latest step, or else as [`Self::close`] does.
    fn end(self, earlier: &[Cycle], next: Option<Step>, timeline: &Timeline) -> Cycle {
        let Some(at) = self.broken else {
            return self.close(earlier, next, timeline);
        };
        let mut cycle = self.close(earlier, None, timeline);
        let marks = cycle.marks;
        if at.kind == BreakKind::Death && marks.end.is_none() {
            (cycle.outcome, cycle.complete) = (Outcome::NeverResumed, false);
        } else if marks.restore.or(marks.end).is_none() {
            cycle.outcome = Outcome::Incomplete;
        } else {
            return cycle;
        }
        cycle.last_index = Some(at.index - 1);
        cycle
    }

    /// Ends the cycle at `next`, the first step that is not its own, or at the end of the input.
    fn close(self, earlier: &[Cycle], next: Option<Step>, timeline: &Timeline) -> Cycle {
        let marks = self.marks;
        // Tasks still run for a moment after the begin, and already do just before the end.
        let latest = stage(self.latest.moment);
        let tasks_may_run = matches!(latest, Some(Stage::Begin | Stage::Restore));
        let went_on = next.is_some() || (self.alive.is_some() && !tasks_may_run);
        // A driver that marked the begin would have marked the end.
        let stuck_in_resume = marks.begin.is_some() && next.is_some();
        let finished = marks.end.is_some() || (marks.restore.is_some() && !stuck_in_resume);
        let stop_at = self.alive.or(next);
        // Of the kinds of sleep, only suspend-to-idle wakes without the BIOS.
        let reboot = (!finished && self.kind == CycleKind::S2idle)
            .then(|| before_bios(timeline, self.latest, stop_at, earlier))
            .flatten();
        let outcome = match (finished, went_on || reboot.is_some()) {
            (true, _) => Outcome::Resumed,
            (false, true) => Outcome::NeverResumed,
            (false, false) => Outcome::Incomplete,
        };
        let (start, stop) = match self.kind {
            CycleKind::S2idle => (marks.prepare, marks.restore),
            _ => (marks.begin, marks.end),
        };
        let first = start.or(marks.first_check).or(marks.restore);
        Cycle {
            id: earlier.len() + 1,
            first_index: first.or(Some(self.latest.index)),
            last_index: Some(if finished {
                stop.unwrap_or(self.latest.index)
            } else {
                reboot.unwrap_or_else(|| last_entry(timeline, self.latest, stop_at))
            }),
            complete: finished && start.is_some() && stop.is_some(),
            kind: self.kind,
            outcome,
            marks,
            ..Cycle::default()
        }
    }
}

/// The last entry before a new boot, if one shows after `latest`: the clock drops, and then
/// coreboot or AGESA writes a code that the cycle before this one did not have.
fn before_bios(
    timeline: &Timeline,
    latest: Step,
    next: Option<Step>,
    earlier: &[Cycle],
) -> Option<usize> {
    let (codes, ticks) = (&timeline.codes, &timeline.ticks);
    let is_bios = |at: &usize| codes[*at] >> 24 == 0xBA || codes[*at] >> 12 == 0xB000A;
    let bios = (latest.last..next.map_or(ticks.len(), |next| next.first)).find(is_bios)?;
    let previous = earlier.last().filter(|it| it.complete);
    let usual = previous.and_then(Cycle::entries);
    if usual.is_some_and(|entries| codes[entries].contains(&codes[bios])) {
        return None;
    }
    let mut before = latest.last..bios.min(ticks.len().saturating_sub(1));
    before.rfind(|&at| may_have_restarted(ticks[at], ticks[at + 1]))
}

/// The last entry of a cycle that got no further than `latest`. What the firmware wrote while
/// the machine booted again is not part of it, and a boot starts the clock anew.
fn last_entry(timeline: &Timeline, latest: Step, next: Option<Step>) -> usize {
    let Some(next) = next else {
        return timeline.codes.len() - 1;
    };
    let (ticks, strays) = (&timeline.ticks, &timeline.clock.strays);
    let is_stray = |index: usize| strays.binary_search(&index).is_ok();
    let mut drops = (latest.last..next.first.min(ticks.len()))
        .rev()
        .filter(|&at| ticks[at + 1] < ticks[at] && !is_stray(at) && !is_stray(at + 1));
    let fell = |&at: &usize| advance(ticks[at], ticks[at + 1]).is_none();
    let may_have_fallen =
        |&at: &usize| next.moment == Moment::Load && may_have_restarted(ticks[at], ticks[at + 1]);
    let reset = drops.clone().find(fell);
    let reset = reset.or_else(|| drops.find(may_have_fallen));
    reset.unwrap_or(next.first - 1)
}
