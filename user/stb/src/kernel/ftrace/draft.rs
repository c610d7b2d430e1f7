// SPDX-License-Identifier: MIT OR Apache-2.0

//! Measures one cycle from its events.

use rustc_hash::FxHashMap;

use super::event::{Event, Step};
use crate::kernel::stamp::SECOND;
use crate::kernel::{Callback, KernelCycle, Phase, Side, Stamp};
use crate::outcome::{CycleKind, Outcome};
use crate::Basis;

/// The value of the device phases that precede a hibernation's snapshot.
const PM_EVENT_FREEZE: u64 = 1;

struct Running {
    who: String,
    phase: Option<Phase>,
    since: Stamp,
}

pub(super) struct Draft {
    cycle: KernelCycle,
    open: Option<(Phase, Stamp)>,
    last_ended: Option<(Phase, Stamp)>,
    /// Callbacks under way, by task. Asynchronous ones overlap, but a task runs one at a time.
    running: FxHashMap<u64, Vec<Running>>,
    entry: Option<Stamp>,
    /// The start of the first sleep and the end of the last. What lies between is never latency.
    down: Option<Stamp>,
    up: Option<Stamp>,
    slept: bool,
    turned: bool,
    /// The end of the thaw, and the best evidence for the end of the resume.
    thawed: Option<Stamp>,
    finish: Option<Stamp>,
    probed: bool,
    sealed: bool,
}

impl Draft {
    pub fn new(number: u64, stamp: Stamp) -> Self {
        Self {
            cycle: KernelCycle {
                first_line: number,
                start: Some(stamp),
                ..KernelCycle::default()
            },
            open: None,
            last_ended: None,
            running: FxHashMap::default(),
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
    pub fn ends_before(&self, stamp: Stamp, event: &Event) -> bool {
        let end = self.cycle.end.unwrap_or(stamp);
        if self.sealed || end.us.saturating_sub(stamp.us) > SECOND {
            return true;
        }
        let phase = match *event {
            Event::Step {
                step, begins: true, ..
            } => match step {
                Step::Enter => return true,
                Step::Machine => return self.thawed.is_some(),
                Step::Phase(phase) => Some(phase),
            },
            Event::CallbackStart { what, .. } if self.open.is_none() => Phase::of_callback(what),
            _ => None,
        };
        // Hibernation goes down again after its snapshot, and old kernels' s2idle repeats noirq.
        let may_repeat = self.cycle.kind == Some(CycleKind::Hibernate);
        phase.is_some_and(|phase| match phase.side() {
            _ if self.thawed.is_some() => true,
            Side::Suspend => self.turned && !may_repeat && phase <= Phase::Suspend,
            Side::Resume => false,
        })
    }

    pub fn push(&mut self, number: u64, stamp: Stamp, event: Event) {
        match event {
            Event::Step {
                step,
                value,
                begins,
            } => {
                self.cycle.kind = self.cycle.kind.or(kind(step, value));
                self.step(step, begins, stamp);
            }
            Event::CallbackStart { pid, who, what } => {
                let open = self.open.map(|(phase, _)| phase);
                let phase = open.or_else(|| Phase::of_callback(what));
                self.turned |= phase.is_some_and(|phase| phase.side() == Side::Resume);
                let (who, since) = (who.to_owned(), stamp);
                let running = self.running.entry(pid).or_default();
                running.push(Running { who, phase, since });
            }
            Event::CallbackEnd { pid, who, error } => self.end_callback(pid, who, error, stamp),
            // The probes also fire when the next cycle prepares, but that has closed this one.
            Event::LastCall if self.thawed.is_some() => {
                self.finish = Some(stamp);
                self.probed = true;
            }
            Event::ResumeComplete if self.thawed.is_some() => {
                if !self.probed {
                    self.finish = Some(stamp);
                }
                self.sealed = true;
            }
            Event::LastCall | Event::ResumeComplete => return,
        }
        (self.cycle.last_line, self.cycle.end) = (number, Some(stamp));
    }

    fn step(&mut self, step: Step, begins: bool, now: Stamp) {
        match (step, begins) {
            (Step::Enter, true) => self.entry = Some(now),
            (Step::Enter, false) => self.add("suspend_enter", self.entry, now),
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
                    self.add(phase.name(), Some(since), now);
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

    fn begin(&mut self, phase: Phase, now: Stamp) {
        let interrupted = self.open.replace((phase, now));
        if let (Phase::Freeze, Some((Phase::Sync, synced))) = (phase, self.last_ended) {
            self.add(Phase::SuspendNotifiers.name(), Some(synced), now);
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
    fn turn_without_sleep(&mut self, interrupted: Option<(Phase, Stamp)>, next: Phase, now: Stamp) {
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
            self.add(last.name(), interrupted.map(|_| then), now);
        } else if interrupted.is_none() && last >= Phase::SuspendNoirq {
            self.down = Some(then);
        }
    }

    fn end_callback(&mut self, pid: u64, who: &str, error: i32, now: Stamp) {
        let Some(running) = self.running.get_mut(&pid) else {
            return;
        };
        // A bounded search, so that starts without ends cannot make this quadratic.
        let Some(depth) = running.iter().rev().take(256).position(|r| r.who == who) else {
            return;
        };
        let Running { phase, since, .. } = running.remove(running.len() - 1 - depth);
        match phase {
            _ if error >= 0 => {}
            // The kernel goes on after a prepare that returns -EAGAIN.
            Some(Phase::Prepare) | None => {}
            Some(phase) if phase.side() == Side::Suspend => self.cycle.conclude(Outcome::Aborted),
            Some(_) => self.cycle.conclude(Outcome::ResumeFailed),
        }
        let us = now.us.saturating_sub(since.us);
        self.cycle
            .devices
            .push(Callback::new(who, phase, us, error));
    }

    fn add(&mut self, name: &'static str, from: Option<Stamp>, to: Stamp) {
        if let Some(us) = from.and_then(|from| to.us.checked_sub(from.us)) {
            self.cycle.add(name, us, Basis::Ftrace);
        }
    }

    pub fn finish(mut self) -> KernelCycle {
        if self.cycle.kind == Some(CycleKind::Hibernate) {
            // It traces nothing before its devices.
            self.entry = self.cycle.start;
        }
        if let Some(down) = self.down {
            self.add(Side::Suspend.name(), self.entry, down);
        }
        if let Some(finish) = self.finish {
            self.add(Side::Resume.name(), self.up, finish);
            let thawed = self.thawed.filter(|&thawed| thawed != finish);
            self.add(Phase::ResumeNotifiers.name(), thawed, finish);
        }
        if let Some((down, up)) = self.down.zip(self.up) {
            self.cycle.infer_asleep(down, up);
        }
        self.cycle.entered = self.entry.is_some();
        self.cycle.exited = self.thawed.is_some();
        self.cycle.sort_devices();
        self.cycle
    }
}

/// From `suspend_state_t`, or for a device phase from its `PM_EVENT_*`.
fn kind(step: Step, value: u64) -> Option<CycleKind> {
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
