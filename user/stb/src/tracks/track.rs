// SPDX-License-Identifier: MIT OR Apache-2.0

//! One row of the tree, with its events in columns.

use std::ops::Range;

use serde::Serialize;

use super::{extras::Origin, Position};
use crate::model::{worded, Outcome, Phase};

worded! {
    /// What a track is about. The tree lists them in this order.
    #[derive(Default)]
    Category {
        /// The root.
        #[default]
        Machine "machine",
        /// What each stretch of the axis measures.
        Axis "axis",
        /// The time for which a recording ran.
        Recording "recording",
        /// Sleep cycles.
        Cycle "cycle",
        /// Each cycle's way down, its sleep and its way up.
        Stage "stage",
        /// The diagnosis's findings.
        Finding "finding",
        /// Where cycles parted from the good ones.
        Divergence "divergence",
        /// Where events are missing.
        Loss "loss",
        /// Markers from software.
        Marker "marker",
        /// The trace's entries, by source.
        Firmware "firmware",
        /// The kernel's phases.
        Phase "phase",
        /// Devices' callbacks, by parent.
        Device "device",
        /// The kernel log.
        Log "log",
        /// Any other ftrace event, by name.
        Ftrace "ftrace",
        /// Calls of probed functions, by process and thread.
        Call "call",
        /// GPU counters.
        Gpu "gpu",
    }
}

worded! {
    /// Which columns a track has.
    #[derive(Default)]
    Shape {
        /// None: it only has children. Any other shape may have children too.
        #[default]
        Group "group",
        /// `start` and `label`.
        Instants "instants",
        /// `start`, `end`, `lane` and `label`.
        Spans "spans",
        /// `start` and `value`.
        Counter "counter",
    }
}

worded! {
    /// How an event should stand out.
    Tone {
        /// Not at all.
        Plain "plain",
        /// Bookkeeping, or unverified.
        Faint "faint",
        /// It marks a moment of a sleep.
        Landmark "landmark",
        /// It worked.
        Good "good",
        /// It may be trouble.
        Warning "warning",
        /// It failed.
        Error "error",
    }
}

impl Tone {
    /// A cycle's tone. One that resumed has still failed if it `has_error`, such as a crash.
    pub fn of_cycle(outcome: Outcome, has_error: bool) -> Self {
        match outcome {
            _ if has_error || outcome.is_failure() => Self::Error,
            Outcome::Incomplete => Self::Warning,
            _ => Self::Good,
        }
    }
}

/// What events are called. Many share one.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Label {
    /// Untrusted text.
    pub name: Box<str>,
    /// How it should stand out.
    pub tone: Tone,
    /// For a device's callback, the phase in which it ran.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub phase: Option<Phase>,
}

/// Instants, spans or samples, sorted by their starts. A column that its shape lacks is empty.
#[derive(Clone, Debug, Default)]
pub struct Track {
    /// Its place in [`super::Tracks::tracks`].
    pub id: usize,
    /// `None` for the machine.
    pub parent: Option<usize>,
    /// Untrusted text.
    pub name: String,
    /// What it shows, and from where.
    pub description: String,
    /// What it is about.
    pub category: Category,
    /// Which columns it has.
    pub shape: Shape,
    /// A counter's unit, such as `%`, `W`, `°C` or `bytes`.
    pub unit: Option<String>,
    /// Where each event or sample lies. Of spans that start together, the longest is first.
    pub start: Vec<Position>,
    /// Where each span ends, which may be where it starts.
    pub end: Vec<Position>,
    /// Each span's row, from 0. Spans in one row do not overlap; among nested ones it is the depth.
    pub lane: Vec<u32>,
    /// Each event's place in [`super::Tracks::labels`].
    pub label: Vec<u32>,
    /// Each sample. `None` says that the metric is absent from here on, which is not zero.
    pub value: Vec<Option<f64>>,
    /// The id of its first event.
    pub first_event: EventId,
    pub(super) origin: Vec<Origin>,
}

impl Track {
    /// The ids of its instants or spans.
    pub(crate) fn event_ids(&self) -> Range<EventId> {
        self.first_event..self.first_event + self.label.len()
    }
}

/// Counts the events of all tracks from 0.
pub type EventId = usize;
