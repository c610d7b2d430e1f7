// SPDX-License-Identifier: MIT OR Apache-2.0

//! Follows one cycle's messages for its outcome, the lines that prove it, and its wake.

use super::patterns::{Condition, Cue, Event, Stage};
use crate::kernel::{KernelCycle, Phase, Proof, Quote, Side, Signal, Wake, SCI_IRQ};
use crate::outcome::Outcome;

/// More signals than this are a storm, and more open callbacks a log with lines missing.
const MOST_SIGNALS: usize = 8;
const MOST_UNFINISHED: usize = 64;
/// The interrupt of the GPIO controller on AMD machines.
const GPIO_IRQ: u32 = 7;

#[derive(Default)]
pub(super) struct Witness {
    outcome: Outcome,
    proof: Proof,
    wake: Wake,
    /// Outcomes that depend on the rest of the cycle.
    pending: Vec<(Condition, Outcome, Quote)>,
    slept: bool,
    /// The sleep is over, so what fired last was not absorbed.
    woke: bool,
    /// Devices run again, so a GPIO that fires is in use and no wake.
    running: bool,
    /// A tool has had its last word on this cycle.
    pub reported: bool,
    /// systemd has asked for a sleep, and has not said that it returned.
    pub asked: bool,
}

impl Witness {
    /// `is_rising` says that the cycle may be on its way up.
    pub fn push(&mut self, event: &Event, is_rising: bool) {
        let (pattern, quote) = (event.pattern, &event.quote);
        self.proof.first.get_or_insert_with(|| quote.clone());
        if pattern.stage != Some(Stage::After) {
            self.proof.last = Some(quote.clone());
        }
        self.reported |= pattern.stage == Some(Stage::After) && event.outcome.is_some();
        let is_up = pattern.edge == Some(Side::Resume);
        self.slept |= pattern.stage == Some(Stage::Asleep) || (is_up && pattern.exact);
        self.woke |= pattern.stage >= Some(Stage::Up);
        self.running |= pattern.stage >= Some(Stage::Thaw)
            || pattern.states.as_deref() == Some(Phase::ResumeEarly.name());

        match (event.outcome, pattern.when) {
            // A dry run is not meant to reach any depth.
            (Some(Outcome::Slept | Outcome::Shallow), _) if self.proof.dry_run.is_some() => {}
            (Some(Outcome::Slept), _) if event.us.is_none() => {}
            (Some(Outcome::Slept), _) if event.us == Some(0) => {
                self.conclude(Outcome::Shallow, quote)
            }
            (Some(outcome), None) => self.conclude(outcome, quote),
            (Some(outcome), Some(Condition::Rising)) if is_rising => self.conclude(outcome, quote),
            (Some(outcome), Some(when)) if self.pending.iter().all(|p| p.0 != when) => {
                self.pending.push((when, outcome, quote.clone()));
            }
            _ => {}
        }
        if let Some(callback) = &event.callback {
            let unfinished = &mut self.proof.unfinished;
            unfinished.retain(|(device, _)| *device != callback.device);
            if callback.error < 0 && callback.phase.map(Phase::side) == Some(Side::Resume) {
                self.conclude(Outcome::ResumeFailed, quote);
            }
        }
        if let Some(cue) = pattern.cue {
            self.follow(cue, event.what.as_deref().unwrap_or_default(), quote);
        }
    }

    fn conclude(&mut self, outcome: Outcome, quote: &Quote) {
        if outcome < self.outcome {
            (self.outcome, self.proof.decisive) = (outcome, Some(quote.clone()));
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
        let is_other = |(s, _): &(Signal, _)| matches!(s, Signal::Irq(irq) if *irq != SCI_IRQ);
        !fired(GPIO_IRQ) && self.wake.signals.iter().any(is_other)
    }

    fn follow(&mut self, cue: Cue, what: &str, quote: &Quote) {
        let is_in_use = self.running || (self.woke && self.has_wake_apart_from_gpios());
        let wake = &mut self.wake;
        let signal = match cue {
            Cue::Irq => what.parse().ok().map(Signal::Irq),
            Cue::Gpio => (what.parse().ok().map(Signal::Gpio)).filter(|_| !is_in_use),
            Cue::Source => Some(Signal::Source(what.to_owned())),
            Cue::Ec => Some(Signal::Ec),
            Cue::Woke => {
                self.woke = true;
                (!what.is_empty()).then(|| Signal::Acpi(what.to_owned()))
            }
            Cue::Armed => {
                (wake.signals).retain(|(signal, _)| !matches!(signal, Signal::Gpio(_)));
                None
            }
            Cue::Absorbed => {
                wake.absorbed = wake.absorbed.saturating_add(1);
                wake.absorbed_ec |= wake.signals.iter().any(|(s, _)| *s == Signal::Ec);
                wake.first_absorbed.get_or_insert_with(|| quote.clone());
                // Any other interrupt ends the sleep, even if it comes just before this line.
                (wake.signals).retain(|(s, _)| matches!(s, Signal::Irq(irq) if *irq != SCI_IRQ));
                None
            }
            Cue::Asked | Cue::Returned => {
                self.asked = matches!(cue, Cue::Asked);
                None
            }
            Cue::DryRun => {
                self.proof.dry_run = Some(quote.clone());
                None
            }
            Cue::Calling => {
                if self.proof.unfinished.len() == MOST_UNFINISHED {
                    self.proof.unfinished.remove(0);
                }
                self.proof.unfinished.push((what.into(), quote.clone()));
                None
            }
        };
        let is_new = |signal: &Signal| wake.signals.iter().all(|(known, _)| known != signal);
        if let Some(signal) = signal.filter(|s| is_new(s) && wake.signals.len() < MOST_SIGNALS) {
            wake.signals.push((signal, quote.clone()));
        }
    }

    /// `ending` is the outcome that holds if no message shows another.
    pub fn finish(mut self, cycle: &mut KernelCycle, ending: Outcome) {
        for (when, outcome, quote) in std::mem::take(&mut self.pending) {
            let holds = match when {
                Condition::NeverAsleep => !self.slept,
                Condition::CameBack => self.woke,
                Condition::Rising => false,
            };
            if holds {
                self.conclude(outcome, &quote);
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
        (cycle.outcome, cycle.proof, cycle.wake) = (self.outcome, self.proof, self.wake);
    }
}
