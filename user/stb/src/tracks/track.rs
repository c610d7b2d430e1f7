// SPDX-License-Identifier: MIT OR Apache-2.0

//! One row of the tree, with its events in columns.

use std::ops::Range;

use serde::Serialize;

use super::{event::Origin, EventId, Position};

/// What a track is about. The tree lists them in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Category {
    /// The root.
    Machine,
    /// What each stretch of the axis measures.
    Axis,
    /// Sleep cycles.
    Cycle,
    /// Each cycle's way down, its sleep and its way up.
    Stage,
    /// The diagnosis's findings.
    Finding,
    /// Where cycles parted from the good ones.
    Divergence,
    /// Where events are missing.
    Loss,
    /// Markers from software.
    Marker,
    /// The trace's entries, by source.
    Firmware,
    /// The kernel's phases.
    Phase,
    /// Devices' callbacks, by parent.
    Device,
    /// The kernel log.
    Log,
    /// Any other ftrace event, by name.
    Ftrace,
    /// Calls of probed functions, by process and thread.
    Call,
    /// GPU counters.
    Gpu,
}

/// Which columns a track has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Shape {
    /// None: it only has children. Any other shape may have children too.
    Group,
    /// `start` and `label`.
    Instants,
    /// `start`, `end`, `lane` and `label`.
    Spans,
    /// `start` and `value`.
    Counter,
}

/// How an event should stand out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Tone {
    /// Not at all.
    #[default]
    Plain,
    /// Bookkeeping, or unverified.
    Faint,
    /// It marks a moment of a sleep.
    Landmark,
    /// It worked.
    Good,
    /// It may be trouble.
    Warning,
    /// It failed.
    Error,
}

/// What events are called. Many share one.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Label {
    /// Untrusted text.
    pub name: Box<str>,
    /// How it should stand out.
    pub tone: Tone,
}

/// Instants, spans or samples, sorted by their starts. A column that its shape lacks is empty.
#[derive(Clone, Debug)]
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
    pub fn event_ids(&self) -> Range<EventId> {
        self.first_event..self.first_event + self.label.len()
    }

    /// How many rows its spans need.
    pub fn lanes(&self) -> u32 {
        self.lane.iter().max().map_or(0, |deepest| deepest + 1)
    }
}
