// SPDX-License-Identifier: MIT OR Apache-2.0

//! What positions mean: time where there is a basis for it, and else ticks or mere order.

use serde::Serialize;

use crate::model::{worded, Date};

/// A place on the [`Axis`]. Where that shows time, a step is a nanosecond. It is below 2^63,
/// since Perfetto and SQLite count in signed numbers.
pub type Position = u64;

worded! {
    /// What a [`Section`] measures.
    Unit {
        /// Nanoseconds.
        Time "time",
        /// What the trace's clock counted. It may have stopped, or wrapped unseen.
        Ticks "ticks",
        /// Entries or lines, one after the other.
        Order "order",
    }
}

worded! {
    /// What a [`Section`] rests on.
    #[derive(Default)]
    TimeBase {
        /// The driver's anchors, which tie the trace to the kernel's clocks.
        Anchors "anchors",
        /// The trace's stamps, at the rate that the caller gave.
        TickHz "tick_hz",
        /// The kernel's own stamps, which count from its boot.
        KernelStamps "kernel_stamps",
        /// The moments at which a logger read the lines. Loggers are frozen for most of a cycle.
        LoggerStamps "logger_stamps",
        /// The lengths that the firmware gives for the parts of a sleep.
        Firmware "firmware",
        /// The trace's stamps alone.
        Ticks "ticks",
        /// The order of entries or lines.
        #[default]
        Order "order",
    }
}

/// A stretch of the axis with one meaning.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Section {
    /// Its first position.
    pub start: Position,
    /// The position after its last.
    pub end: Position,
    /// What it measures.
    pub unit: Unit,
    /// What that rests on.
    pub time_base: TimeBase,
    /// Counted from 1. Readings can be compared only between sections with the same number.
    pub clock: usize,
    /// The reading at `start`, in `unit`.
    pub origin: i64,
    /// Positions for each nanosecond, tick or step; for time always 1.
    pub stride: f64,
    /// Readings are multiples of this. Between them, positions only keep events in order.
    pub resolution: u64,
    /// For time: how far an event here may be from where it is shown, against its neighbours.
    pub uncertainty_ns: Option<u64>,
    /// For time: by how much the sleeps before it on its clock may be mismeasured, in all.
    pub slip_ns: u64,
    /// If its clock is a log's dates: readings in order, each with its date. Later readings count
    /// on from there. There is a new one wherever the log's zone changes.
    pub dates: Vec<(i64, Date)>,
    /// What it shows, for people: `ticks, not time: snapshot`.
    pub label: String,
}

impl Section {
    /// The reading at `position`, in the section's unit.
    pub fn reading(&self, position: Position) -> i64 {
        let steps = position.saturating_sub(self.start);
        if self.unit != Unit::Time {
            let count = (steps as f64 / self.stride).round();
            return self.origin.saturating_add(count as i64);
        }
        let ns = self.origin.saturating_add_unsigned(steps);
        ns - ns.rem_euclid(self.resolution as i64)
    }
}

/// The distance between two positions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Length {
    /// What `amount` counts.
    pub unit: Unit,
    /// Nanoseconds, ticks or steps.
    pub amount: u64,
    /// For time, if its sources say.
    pub uncertainty_ns: Option<u64>,
}

/// Sections in order. Room between two of them is a gap of unknown length, and holds no event.
///
/// Entries that are known only to lie between two times get a section of ticks in a stretch where
/// nothing else happens. It touches its neighbours, whose clock runs on beneath it.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Axis {
    /// They do not overlap.
    pub sections: Vec<Section>,
}

impl Axis {
    /// From the first section's start to the last one's end.
    pub fn extent(&self) -> std::ops::Range<Position> {
        let ends = self.sections.first().zip(self.sections.last());
        ends.map_or(0..0, |(first, last)| first.start..last.end)
    }

    /// The section that holds `position`.
    pub fn section(&self, position: Position) -> Option<&Section> {
        let at = self.sections.partition_point(|it| it.end <= position);
        self.sections.get(at).filter(|it| it.start <= position)
    }

    /// The time at `position` on its section's clock, in nanoseconds, if the section shows time.
    pub fn time_ns(&self, position: Position) -> Option<i64> {
        let section = self.section(position).filter(|it| it.unit == Unit::Time)?;
        Some(section.reading(position))
    }

    /// The nanoseconds from one position to a later one, if they share a clock that shows time.
    pub(super) fn time_between(&self, from: Position, to: Position) -> Option<u64> {
        let length = self.between(from, to)?;
        (length.unit == Unit::Time).then_some(length.amount)
    }

    /// The distance from one position to a later one, if they share a clock.
    pub fn between(&self, from: Position, to: Position) -> Option<Length> {
        let (first, last) = (self.section(from)?, self.section(to)?);
        let amount = last.reading(to).checked_sub(first.reading(from))?;
        let ends = first.uncertainty_ns.zip(last.uncertainty_ns);
        let slip = first.slip_ns.abs_diff(last.slip_ns);
        (first.clock == last.clock).then_some(Length {
            unit: first.unit,
            amount: amount.try_into().ok()?,
            uncertainty_ns: ends.map(|(a, b)| a.saturating_add(b).saturating_add(slip)),
        })
    }
}
