// SPDX-License-Identifier: MIT OR Apache-2.0

//! Measures one cycle from its events.

use std::sync::Arc;

use super::row::{Meaning, Step};
use crate::model::stamp::SECOND;
use crate::model::{
    Account, Basis, Callback, Cycle, CycleKind, Duration, KeyLines, Measure, Outcome, Phase, Point,
    Side, Stamp, Timing,
};
use crate::Kind;

/// The value of the device phases that precede a hibernation's snapshot.
const PM_EVENT_FREEZE: i64 = 1;

/// When an event happened, and where it is.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Moment {
    pub line: u64,
    pub stamp: Stamp,
}

pub(super) struct Draft {
    part: Arc<str>,
    cycle: Cycle,
    kind: Option<CycleKind>,
    key_lines: KeyLines,
    first: Moment,
    last: Moment,
    open: Option<(Phase, Moment)>,
    last_ended: Option<(Phase, Moment)>,
    entry: Option<Moment>,
    /// The start of the first sleep and the end of the last. What lies between is never latency.
    down: Option<Moment>,
    up: Option<Moment>,
    slept: bool,
    turned: bool,
    /// The end of the thaw, and the best evidence for the end of the resume.
    thawed: Option<Moment>,
    finish: Option<Moment>,
    probed: bool,
    sealed: bool,
}

impl Draft {
    pub fn new(part: &Arc<str>, first: Moment) -> Self {
        Self {
            part: part.clone(),
            cycle: Cycle::default(),
            kind: None,
            key_lines: KeyLines::default(),
            first,
            last: first,
            open: None,
            last_ended: None,
            entry: None,
            down: None,
            up: None,
            slept: false,
            turned: false,
            thawed: None,
            finish: None,
            probed: false,
            sealed: false,
        }
    }

    /// Whether `event` belongs to a later cycle, whose entry may have been lost.
    pub fn ends_before(&self, now: Moment, event: &Meaning) -> bool {
        if self.sealed || self.last.stamp.us.saturating_sub(now.stamp.us) > SECOND {
            return true;
        }
        let phase = match *event {
            Meaning::Action {
                step, begins: true, ..
            } => match step {
                Some(Step::Enter) => return true,
                Some(Step::Machine) => return self.thawed.is_some(),
                Some(Step::Phase(phase)) => Some(phase),
                None => None,
            },
            Meaning::CallbackStart { what, .. } if self.open.is_none() => Phase::of_callback(what),
            _ => None,
        };
        // Hibernation goes down again after its snapshot, and old kernels' s2idle repeats noirq.
        let may_repeat = self.kind == Some(CycleKind::Hibernate);
        phase.is_some_and(|phase| match phase.side() {
            _ if self.thawed.is_some() => true,
            Side::Suspend => self.turned && !may_repeat && phase <= Phase::Suspend,
            Side::Resume => false,
        })
    }

    /// `callback` is the one that `event` starts or ends.
    pub fn push(&mut self, now: Moment, event: &Meaning, callback: Option<Callback>) {
        match *event {
            Meaning::Action {
                name,
                step,
                value,
                begins,
            } => {
                self.note_key_lines(now.line, name, begins);
                let Some(step) = step else { return };
                self.kind = self.kind.or(kind(step, value));
                self.step(step, begins, now);
            }
            Meaning::CallbackStart { .. } => {
                let phase = callback.and_then(|callback| callback.phase);
                self.turned |= phase.is_some_and(|phase| phase.side() == Side::Resume);
            }
            Meaning::CallbackEnd { .. } => {
                callback.into_iter().for_each(|it| self.end_callback(it))
            }
            // The probes also fire when the next cycle prepares, but that has closed this one.
            Meaning::LastCall if self.thawed.is_some() => {
                self.finish = Some(now);
                self.probed = true;
            }
            Meaning::ResumeComplete if self.thawed.is_some() => {
                if !self.probed {
                    self.finish = Some(now);
                }
                self.sealed = true;
            }
            Meaning::LastCall | Meaning::ResumeComplete => return,
        }
        self.last = now;
    }

    fn note_key_lines(&mut self, line: u64, action: &str, begins: bool) {
        let key_lines = &mut self.key_lines;
        match (action, begins) {
            ("suspend_enter", true) => key_lines.ties[0] = key_lines.ties[0].or(Some(line)),
            ("thaw_processes", true) => key_lines.ties[1] = key_lines.ties[1].or(Some(line)),
            ("machine_suspend", true) => key_lines.down = key_lines.down.or(Some(line)),
            ("machine_suspend", false) => key_lines.up = Some(line),
            ("timekeeping_freeze", false) => key_lines.wakes.push((line, None)),
            _ => {}
        }
        if !super::row::spans_sleep(action) {
            return;
        }
        let side = if begins { Side::Suspend } else { Side::Resume };
        key_lines.sides.push((line, side));
        key_lines.pass(line, side);
        // With several wakes, the sleep lasts until the last.
        if !begins {
            key_lines.around_sleep[1] = Some(line);
        }
    }

    fn step(&mut self, step: Step, begins: bool, now: Moment) {
        match (step, begins) {
            (Step::Enter, true) => self.entry = Some(now),
            (Step::Enter, false) => self.add(Measure::SuspendEnter, self.entry, now),
            (Step::Machine, true) => {
                // A phase whose end was lost must not run on through the sleep.
                self.open = None;
                self.down.get_or_insert(now);
                (self.up, self.slept) = (None, true);
            }
            (Step::Machine, false) => (self.up, self.slept) = (Some(now), true),
            (Step::Phase(phase), true) => self.begin(phase, now),
            (Step::Phase(phase), false) => {
                if let Some((_, since)) = self.open.take_if(|(open, _)| *open == phase) {
                    self.add(phase, Some(since), now);
                    self.last_ended = Some((phase, now));
                }
                if phase == Phase::Thaw {
                    self.thawed = Some(now);
                    self.finish = Some(now);
                    self.cycle.conclude(Outcome::Resumed);
                }
            }
        }
    }

    fn begin(&mut self, phase: Phase, now: Moment) {
        let interrupted = self.open.replace((phase, now));
        if let (Phase::Freeze, Some((Phase::Sync, synced))) = (phase, self.last_ended) {
            self.add(Phase::SuspendNotifiers, Some(synced), now);
        }
        if phase.side() == Side::Suspend || std::mem::replace(&mut self.turned, true) {
            return;
        }
        self.up.get_or_insert(now);
        if !self.slept {
            self.turn_without_sleep(interrupted, phase, now);
        }
    }

    /// The way up begins with `next`, and no sleep was traced: an abort, or events were lost.
    fn turn_without_sleep(
        &mut self,
        interrupted: Option<(Phase, Moment)>,
        next: Phase,
        now: Moment,
    ) {
        let Some((last, then)) = interrupted.or(self.last_ended) else {
            return;
        };
        // Only a phase's own counterpart follows it in an abort.
        let unwinds = match last {
            Phase::Freeze => next == Phase::Thaw,
            Phase::Prepare | Phase::Suspend => next >= Phase::Resume,
            Phase::SuspendLate => next == Phase::ResumeEarly,
            Phase::SuspendNoirq => interrupted.is_some() && next == Phase::ResumeNoirq,
            _ => false,
        };
        if unwinds {
            self.cycle.conclude(Outcome::Aborted);
            // `pm_test` waits between the two, which is no latency.
            self.down = Some(if interrupted.is_some() { now } else { then });
            // A failed phase can unwind before its own end is traced.
            self.add(last, interrupted.map(|_| then), now);
        } else if interrupted.is_none() && last >= Phase::SuspendNoirq {
            self.down = Some(then);
        }
    }

    fn end_callback(&mut self, callback: Callback) {
        match callback.phase {
            _ if callback.error >= 0 => {}
            // The kernel goes on after a prepare that returns -EAGAIN.
            Some(Phase::Prepare) | None => {}
            Some(phase) if phase.side() == Side::Suspend => self.cycle.conclude(Outcome::Aborted),
            Some(_) => self.cycle.conclude(Outcome::ResumeFailed),
        }
        self.cycle.devices.push(callback);
    }

    fn add(&mut self, measure: impl Into<Measure>, from: Option<Moment>, to: Moment) {
        if let Some(us) = from.and_then(|from| to.stamp.us.checked_sub(from.stamp.us)) {
            self.cycle.durations.add(measure, us, Basis::Ftrace);
        }
    }

    /// Measures the way down, the sleep or the way up.
    fn set(&mut self, measure: Measure, from: Option<Moment>, to: Option<Moment>) {
        let Some((from, to)) = from.zip(to) else {
            return;
        };
        let length = match measure {
            Measure::Asleep => Duration::across_sleep(from.stamp, to.stamp, Basis::StoppableClock),
            _ => to
                .stamp
                .us
                .checked_sub(from.stamp.us)
                .map(|us| Duration::from_us(us as f64, Basis::Ftrace)),
        };
        if let Some(length) = length {
            let ends = [from, to].map(|moment| Point::line(&self.part, moment.line));
            self.cycle.durations.set(measure, length, Some(ends));
        }
    }

    pub fn finish(mut self) -> Cycle {
        if self.kind == Some(CycleKind::Hibernate) {
            // It traces nothing before its devices.
            self.entry = Some(self.first);
        }
        self.set(Measure::Suspend, self.entry, self.down);
        self.set(Measure::Resume, self.up, self.finish);
        if let Some(finish) = self.finish {
            let thawed = self.thawed.filter(|thawed| thawed.stamp != finish.stamp);
            self.add(Phase::ResumeNotifiers, thawed, finish);
        }
        if !self.cycle.turned_back() {
            self.set(Measure::Asleep, self.down, self.up);
        }
        let account = Account {
            first_line: self.first.line,
            last_line: self.last.line,
            timing: Timing {
                start: Some(self.first.stamp),
                end: Some(self.last.stamp),
                entered: self.entry.is_some(),
                exited: self.thawed.is_some(),
                ..Timing::default()
            },
            key_lines: Some(Box::new(self.key_lines)),
            ..Account::default()
        };
        self.cycle
            .with_account(self.part, Kind::Ftrace, self.kind, account)
    }
}

/// From `suspend_state_t`, or for a device phase from its `PM_EVENT_*`.
fn kind(step: Step, value: i64) -> Option<CycleKind> {
    match (step, value) {
        (Step::Phase(phase), PM_EVENT_FREEZE) if phase.calls_devices() => {
            Some(CycleKind::Hibernate)
        }
        (Step::Phase(_), _) => None,
        (_, 1) => Some(CycleKind::S2idle),
        (_, 2) => Some(CycleKind::Standby),
        (_, 3) => Some(CycleKind::S3),
        (_, 4) => Some(CycleKind::Hibernate),
        _ => None,
    }
}
