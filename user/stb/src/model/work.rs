// SPDX-License-Identifier: MIT OR Apache-2.0

//! The kernel's work in a cycle, and the lines between which it lies.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Phase, Side};

/// One call of a device's power-management code.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
pub struct Callback {
    /// The device, such as `0000:04:00.0`.
    pub device: Arc<str>,
    /// Its driver or, without one, its bus or class.
    pub driver: Option<Arc<str>>,
    /// The phase in which it ran.
    pub phase: Option<Phase>,
    /// How long it ran. Asynchronous callbacks overlap.
    pub us: u64,
    /// What it returned; a negative value is an error.
    pub error: i32,
}

impl Callback {
    /// One that has not returned yet. `who` is the kernel's `driver device`, or only the device.
    pub(crate) fn new(who: &str, phase: Option<Phase>) -> Self {
        let who = who.trim();
        let (driver, device) = who.split_once(' ').unzip();
        Self {
            device: device.unwrap_or(who).into(),
            driver: driver.map(Arc::from),
            phase,
            us: 0,
            error: 0,
        }
    }
}

/// A step or a callback.
#[derive(Clone, Debug, PartialEq)]
pub struct Work {
    pub task: Task,
    pub lines: [u64; 2],
    pub length: Length,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Task {
    /// From a log, whose figure may cover a second phase.
    Phase {
        phase: Phase,
        includes: Option<Phase>,
    },
    /// An action of the `power:suspend_resume` tracepoint, with its sleep state, event or CPU.
    Action { name: Box<str>, value: i64 },
    Callback {
        callback: Callback,
        parent: Option<Arc<str>>,
        /// As in `noirq bus [resume]`.
        what: Option<Arc<str>>,
    },
}

/// What shows how long a piece of work took.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Length {
    /// The stamps on its two lines.
    Stamps,
    /// The stamps on its two lines, if their clock ran in the sleep that lies between them.
    StampsAcrossSleep,
    /// The second line states that it has just taken so many microseconds.
    EndsAfter(u64),
    /// The second line states them, and is stamped at their start, as old kernels do.
    BeginsFor(u64),
    /// Nothing: its end is missing.
    Unfinished,
}

/// The lines that mark a cycle's stages and its work, in one log or ftrace.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct KeyLines {
    /// The cycle's entry and the start of its thaw, which a log and ftrace both show.
    pub ties: [Option<u64>; 2],
    /// The last line before the sleep and the first after it, if the source marks them.
    pub down: Option<u64>,
    pub up: Option<u64>,
    /// The lines between which the sleep lies, if there was one.
    pub around_sleep: [Option<u64>; 2],
    /// The lines that must have been printed on one side of the sleep.
    pub sides: Vec<(u64, Side)>,
    /// The lines that say that timekeeping has resumed, with the microseconds that it missed.
    pub wakes: Vec<(u64, Option<u64>)>,
    /// Whether its stamps have measured something, and so tell when things happened.
    pub has_true_stamps: bool,
    /// The work that a log shows. An ftrace has work outside cycles too, and so keeps its own list.
    pub work: Vec<Work>,
}

impl KeyLines {
    /// Narrows [`Self::around_sleep`] by a line on `side` of it.
    pub fn pass(&mut self, line: u64, side: Side) {
        if self.around_sleep[1].is_none() {
            self.around_sleep[usize::from(side == Side::Resume)] = Some(line);
        }
    }
}
