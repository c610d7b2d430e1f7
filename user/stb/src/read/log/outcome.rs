// SPDX-License-Identifier: MIT OR Apache-2.0

//! Follows one cycle's messages for its outcome, the lines that prove it, and its wake.

use std::sync::Arc;

use super::event::Event;
use crate::knowledge::devices::may_be_in_dock;
use crate::knowledge::patterns::{Condition, Notice, Stage, Statement};
use crate::model::{Citation, Outcome, Phase, Proof, Side, Signal, Unfinished, Wake, SCI_IRQ};

/// More signals than this are a storm, and more open callbacks a log with lines missing.
const MAX_SIGNALS: usize = 8;
const MAX_UNFINISHED: usize = 256;
const MAX_FAILURES: usize = 64;
/// The interrupt of the GPIO controller on AMD machines.
const GPIO_IRQ: u32 = 7;

#[derive(Default)]
pub(super) struct OutcomeDraft {
    outcome: Outcome,
    proof: Proof,
    wake: Wake,
    /// Outcomes that depend on the rest of the cycle.
    pending: Vec<(Condition, Outcome, Citation)>,
    /// Each line that shows a failed resume, with its device. It may turn out to be unplugged.
    failures: Vec<(Option<Arc<str>>, Citation)>,
    /// The devices that the kernel no longer found.
    absent: Vec<(Arc<str>, Citation)>,
    /// A slot or a Thunderbolt port has lost what was plugged into it.
    has_unplugged_dock: bool,
    slept: bool,
    /// The sleep is over, so what fired last was not absorbed.
    woke: bool,
    /// Devices run again, so a GPIO that fires is in use and no wake.
    running: bool,
    /// A tool has had its last word on this cycle.
    pub reported: bool,
    /// systemd has asked for a sleep, and has not said that it returned.
    pub asked: bool,
    /// A hibernation's image was not restored.
    pub lost_image: bool,
}

impl OutcomeDraft {
    /// `is_rising` says that the cycle may be on its way up. Returns the call, if the event is a
    /// return from one.
    pub fn push(&mut self, part: &Arc<str>, event: &Event, is_rising: bool) -> Option<Unfinished> {
        let (pattern, citation, event) = (event.pattern, event.cite(part), event.says());
        let line = &citation;
        self.proof.first.get_or_insert_with(|| line.clone());
        self.reported |= pattern.stage == Some(Stage::After) && event.outcome.is_some();
        let is_up = pattern.edge == Some(Side::Resume);
        self.slept |= pattern.stage == Some(Stage::Asleep) || (is_up && pattern.exact);
        self.woke |= pattern.stage >= Some(Stage::Up);
        self.running |= matches!(pattern.stage, Some(Stage::Thaw | Stage::Exit))
            || pattern.states == Some(Phase::ResumeEarly.into());

        match (event.outcome, pattern.when) {
            // A dry run is not meant to reach any depth.
            (Some(Outcome::Slept | Outcome::Shallow), _) if self.proof.dry_run.is_some() => {}
            (Some(Outcome::Slept), _) if event.us.is_none() => {}
            (Some(Outcome::Slept), _) if event.us == Some(0) => {
                self.conclude(Outcome::Shallow, line)
            }
            (Some(Outcome::ResumeFailed), Some(Condition::Rising)) if !is_rising => {}
            (Some(Outcome::ResumeFailed), _) => self.fail(event.what.clone(), line),
            (Some(outcome), None) => self.conclude(outcome, line),
            (Some(outcome), Some(when)) if self.pending.iter().all(|p| p.0 != when) => {
                self.pending.push((when, outcome, line.clone()));
            }
            _ => {}
        }
        let mut called = None;
        if let Some(callback) = &event.callback {
            let unfinished = &mut self.proof.unfinished;
            let is_its = |call: &Unfinished| call.device == callback.device;
            called = unfinished
                .iter()
                .rposition(is_its)
                .map(|at| unfinished.remove(at));
            unfinished.retain(|call| !is_its(call));
            if callback.error < 0 && callback.phase.map(Phase::side) == Some(Side::Resume) {
                self.fail(Some(callback.device.clone()), line);
            }
        }
        if let Some(notice) = pattern.notice {
            self.follow(notice, event, line);
        }
        if pattern.stage != Some(Stage::After) {
            self.proof.last = Some(citation);
        }
        called
    }

    fn fail(&mut self, device: Option<Arc<str>>, line: &Citation) {
        if self.failures.len() < MAX_FAILURES {
            self.failures.push((device, line.clone()));
        }
    }

    /// A device that has been unplugged cannot resume, and that is no failure.
    fn judge_failures(&mut self, is_rising: bool) {
        let is_usb = |device: &str| device.contains('-') && !device.contains(char::is_alphabetic);
        let mut unplugged = std::mem::take(&mut self.absent);
        unplugged.retain(|(device, line)| {
            let driver = line.text.split(' ').next().unwrap_or_default();
            is_usb(device) || (self.has_unplugged_dock && may_be_in_dock(driver, device))
        });
        let counts = |(device, _): &(Option<Arc<str>>, Citation)| match device {
            Some(device) => unplugged.iter().all(|(gone, _)| gone != device),
            // Before Linux 5.12, the line that names the device comes next.
            None => unplugged.is_empty(),
        };
        let first = std::mem::take(&mut self.failures).into_iter().find(counts);
        if let Some((_, line)) = first.filter(|_| is_rising) {
            self.conclude(Outcome::ResumeFailed, &line);
        }
        self.proof.unplugged = unplugged;
    }

    /// For a sleep that ended before it began, which no message says.
    pub fn abort(&mut self, line: &Citation) {
        self.conclude(Outcome::Aborted, line);
    }

    fn conclude(&mut self, outcome: Outcome, line: &Citation) {
        if outcome < self.outcome {
            (self.outcome, self.proof.decisive) = (outcome, Some(line.clone()));
        }
    }

    /// The pin that woke the machine is named only in the resume, but its controller's
    /// interrupt, or ACPI's, has fired before that.
    fn has_wake_apart_from_gpios(&self) -> bool {
        let fired = |irq| {
            self.wake
                .signals
                .iter()
                .any(|(s, _)| *s == Signal::Irq(irq))
        };
        let is_other = |(signal, _): &(Signal, _)| match signal {
            Signal::Irq(irq) => *irq != SCI_IRQ,
            // A controller that shares ACPI's interrupt has a handler of its own.
            Signal::Acpi(what) => what != "custom handler",
            _ => false,
        };
        !fired(GPIO_IRQ) && self.wake.signals.iter().any(is_other)
    }

    fn follow(&mut self, notice: Notice, says: &Statement, line: &Citation) {
        let what = says.what.as_deref().unwrap_or_default();
        let is_in_use = self.running || (self.woke && self.has_wake_apart_from_gpios());
        let wake = &mut self.wake;
        let signal = match notice {
            // The kernel has room for two interrupts, and prints 0 for a third.
            Notice::Irq => what.parse().ok().filter(|&irq| irq != 0).map(Signal::Irq),
            Notice::Gpio => what.parse().ok().map(Signal::Gpio).filter(|_| !is_in_use),
            Notice::Source => Some(Signal::Source(what.to_owned())),
            Notice::Ec => Some(Signal::Ec),
            Notice::Woke => {
                self.woke = true;
                (!what.is_empty()).then(|| Signal::Acpi(what.to_owned()))
            }
            Notice::Armed => {
                wake.signals
                    .retain(|(signal, _)| !matches!(signal, Signal::Gpio(_)));
                None
            }
            Notice::Absorbed => {
                wake.absorbed = wake.absorbed.saturating_add(1);
                wake.absorbed_ec |= wake.signals.iter().any(|(s, _)| *s == Signal::Ec);
                wake.first_absorbed
                    .get_or_insert_with(|| line.clone().into());
                // Any other interrupt ends the sleep, even if it comes just before this line.
                wake.signals
                    .retain(|(s, _)| matches!(s, Signal::Irq(irq) if *irq != SCI_IRQ));
                None
            }
            Notice::Asked | Notice::Returned => {
                self.asked = matches!(notice, Notice::Asked);
                None
            }
            Notice::Absent => {
                let device = says
                    .what
                    .clone()
                    .filter(|_| self.absent.len() < MAX_FAILURES);
                self.absent.extend(device.map(|it| (it, line.clone())));
                None
            }
            Notice::Unplugged => {
                self.has_unplugged_dock = true;
                None
            }
            Notice::NotRestored => {
                self.lost_image = true;
                None
            }
            Notice::DryRun => {
                self.proof.dry_run = Some(line.clone().into());
                None
            }
            Notice::Calling => {
                if self.proof.unfinished.len() == MAX_UNFINISHED {
                    self.proof.unfinished.remove(0);
                }
                self.proof.unfinished.push(Unfinished {
                    device: says.what.clone().unwrap_or_default(),
                    parent: says.parent.clone(),
                    citation: line.clone(),
                });
                None
            }
        };
        let is_new = |signal: &Signal| wake.signals.iter().all(|(known, _)| known != signal);
        if let Some(signal) = signal.filter(|s| is_new(s) && wake.signals.len() < MAX_SIGNALS) {
            wake.signals.push((signal, line.clone()));
        }
    }

    /// `ending` is the outcome that holds if no message shows another.
    pub fn finish(mut self, ending: Outcome, is_rising: bool) -> (Outcome, Proof, Wake) {
        self.judge_failures(is_rising);
        for (when, outcome, line) in std::mem::take(&mut self.pending) {
            let holds = match when {
                Condition::NeverAsleep => !self.slept,
                Condition::CameBack => self.woke,
                Condition::Rising => false,
                Condition::NeverEnded => ending != Outcome::Resumed,
            };
            if holds {
                self.conclude(outcome, &line);
            }
        }
        if ending < self.outcome {
            (self.outcome, self.proof.decisive) = (ending, None);
        }
        if !self.woke {
            // The input ends before it shows whether the kernel absorbed these too.
            let in_doubt = self.wake.absorbed > 0;
            self.wake.signals.retain(|(signal, _)| match signal {
                Signal::Irq(SCI_IRQ) => !in_doubt,
                signal => *signal != Signal::Ec,
            });
        }
        if ending == Outcome::Resumed {
            self.proof.unfinished = Vec::new();
        }
        (self.outcome, self.proof, self.wake)
    }
}
