// SPDX-License-Identifier: MIT OR Apache-2.0

//! What one log or one ftrace shows of a cycle, beyond its outcome and its durations.

use std::sync::Arc;

use super::{Citation, KeyLines, Stamp};

/// ACPI's interrupt on x86.
pub const SCI_IRQ: u32 = 9;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Account {
    /// The first line in time, which in a log with the newest first has the higher number.
    pub first_line: u64,
    pub last_line: u64,
    pub timing: Timing,
    pub proof: Proof,
    pub wake: Wake,
    /// A log keeps it only for [`crate::Options::every_line`].
    pub key_lines: Option<Box<KeyLines>>,
}

/// When a cycle happened, by which another source can recognise it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Timing {
    /// The first and the last moment that is known of it.
    pub start: Option<Stamp>,
    pub end: Option<Stamp>,
    /// Whether those are its entry and its exit.
    pub entered: bool,
    pub exited: bool,
    /// Some line of a log shows a step after the sync.
    pub has_frozen: bool,
    /// The stamps are a log's, so any other copy of that log has exactly the same.
    pub from_log: bool,
    /// Cycles with the same number have no known boot between them.
    pub boot: u32,
}

impl Timing {
    /// Whether a log has its entry and its exit, and nothing between them but the sync.
    pub fn is_bare(&self) -> bool {
        self.from_log && self.entered && self.exited && !self.has_frozen
    }
}

/// The lines that a cycle's outcome rests on.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Proof {
    pub first: Option<Citation>,
    /// The first that shows the outcome, for those that a message can show.
    pub decisive: Option<Citation>,
    /// That line comes after the exit.
    pub is_decided_late: bool,
    /// The one that shows that `pm_test` turned it back on purpose.
    pub dry_run: Option<Box<Citation>>,
    pub last: Option<Citation>,
    /// Oldest first.
    pub unfinished: Vec<Unfinished>,
    /// The devices that failed to resume because they were unplugged, each with that line.
    pub unplugged: Vec<(Arc<str>, Citation)>,
}

impl Proof {
    /// The first, the decisive and the last line, each once.
    pub fn citations(&self) -> Vec<Citation> {
        let mut in_order = [&self.first, &self.decisive, &self.last];
        if self.is_decided_late {
            in_order.swap(1, 2);
        }
        let mut citations = Vec::with_capacity(2);
        for citation in in_order.into_iter().flatten() {
            if !citations.contains(citation) {
                citations.push(citation.clone());
            }
        }
        citations
    }
}

/// A device's callback that was called and has not returned.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unfinished {
    pub device: Arc<str>,
    pub parent: Option<Arc<str>>,
    pub citation: Citation,
}

/// Something that the kernel names when it wakes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Signal {
    /// An interrupt that was armed for waking.
    Irq(u32),
    /// A pin of AMD's GPIO controller.
    Gpio(u32),
    /// One of the kernel's wakeup sources.
    Source(String),
    /// The kind of ACPI event, such as `fixed event`.
    Acpi(String),
    /// The embedded controller.
    Ec,
}

/// What ended a sleep, and what the kernel handled without ending it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Wake {
    /// What ended it, in the order of the log.
    pub signals: Vec<(Signal, Citation)>,
    /// How often ACPI's interrupt fired and the kernel went back to sleep.
    pub absorbed: u32,
    /// Whether the embedded controller raised any of those.
    pub absorbed_ec: bool,
    /// The line that shows the first.
    pub first_absorbed: Option<Box<Citation>>,
}
