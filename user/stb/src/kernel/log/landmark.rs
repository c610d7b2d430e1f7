// SPDX-License-Identifier: MIT OR Apache-2.0

//! What one message tells of a sleep's course, for drawing it.

use super::patterns::{Cue, Event, Stage, TABLE};
use super::{Line, LogCycles, Order};
use crate::kernel::{Callback, Phase, Side};

/// A phase whose length a message states.
#[derive(Clone, Copy)]
pub(crate) struct Stated {
    pub phase: Phase,
    pub us: u64,
    /// A second phase that the figure covers.
    pub includes: Option<Phase>,
    /// Old kernels stamp one such message at the start of its phase, and not at its end.
    pub is_ahead: bool,
}

/// A device whose callback begins.
pub(crate) struct Calling {
    pub device: String,
    pub parent: String,
}

#[derive(Default)]
pub(crate) struct Landmark {
    /// The side of a sleep on which it must have been printed.
    pub side: Option<Side>,
    /// The way down lasted until here, or the way up had begun.
    pub edge: Option<Side>,
    /// It is printed only once the sleep is over for good.
    pub is_up: bool,
    pub is_entry: bool,
    pub is_exit: bool,
    /// Its name in [`marked_phases`].
    pub mark: &'static str,
    /// How long the kernel's timekeeping has just been suspended.
    pub asleep_us: Option<u64>,
    pub stated: Option<Stated>,
    pub calling: Option<Calling>,
    pub callback: Option<Callback>,
}

impl Landmark {
    /// The mark of the message that `thaw_processes` prints first.
    pub const THAW: &'static str = "OOM killer enabled";

    pub fn of(line: &Line) -> Option<Self> {
        let calling = |device: &str| {
            let (_, parent) = line.message.rsplit_once(", parent: ")?;
            Some(Calling {
                device: device.to_owned(),
                parent: parent.split([',', ' ']).next()?.to_owned(),
            })
        };
        let Some(event) = Event::of(line) else {
            // The form before Linux 4.18.
            let (device, _) = line.message.strip_prefix("calling  ")?.split_once("+ @ ")?;
            return Some(Self {
                calling: calling(device),
                ..Self::default()
            });
        };
        let pattern = event.pattern;
        let of_callback = (event.callback.as_ref()).and_then(|it| Some(it.phase?.side()));
        let asleep_us = (event.us).filter(|_| pattern.states.as_deref() == Some("asleep"));
        let tells_of_wake = asleep_us.is_some()
            || matches!(pattern.cue, Some(Cue::Absorbed | Cue::Woke | Cue::Irq));
        let is_up = pattern.stage >= Some(Stage::Up);
        let side = match pattern.stage {
            _ if is_up || tells_of_wake => Some(Side::Resume),
            Some(Stage::Entry | Stage::Freeze | Stage::Down) => Some(Side::Suspend),
            _ => pattern.edge.or(of_callback),
        };
        let phase = pattern.states.as_deref().and_then(Phase::from_name);
        let called = (event.what.as_deref()).filter(|_| matches!(pattern.cue, Some(Cue::Calling)));
        Some(Self {
            side,
            edge: pattern.edge.or(of_callback),
            is_up,
            is_entry: pattern.stage == Some(Stage::Entry),
            is_exit: pattern.stage == Some(Stage::Exit),
            mark: &pattern.mark,
            asleep_us,
            stated: phase.zip(event.us).map(|(phase, us)| Stated {
                phase,
                us,
                includes: pattern.includes,
                is_ahead: pattern.mark == "Freezing user space",
            }),
            calling: called.and_then(calling),
            callback: event.callback,
        })
    }
}

/// The phases that lie between two marks, each with the marks of its start and its end.
pub(crate) fn marked_phases() -> impl Iterator<Item = (Phase, &'static str, &'static str)> {
    (TABLE.span.iter()).map(|span| (span.phase, span.from.as_str(), span.to.as_str()))
}

/// How the lines of `log` are arranged.
pub(crate) fn order(log: &[u8]) -> Order {
    let mut cycles = LogCycles::default();
    let mut reader = LogCycles::reader([]);
    reader.push(log, |record| cycles.push(&record));
    reader.finish(|record| cycles.push(&record));
    cycles.finish_with_order().1
}
