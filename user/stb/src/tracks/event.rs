// SPDX-License-Identifier: MIT OR Apache-2.0

//! One instant or span, and what is known of it beyond its track's columns.

use std::fmt;

use serde::Serialize;

use super::{Label, Position, Section, Track, Tracks, Unit};

/// Counts the events of all tracks from 0.
pub type EventId = usize;

/// The value of one of an event's fields.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(untagged)]
pub enum Value {
    /// A number.
    Integer(i64),
    /// Untrusted text.
    Text(Box<str>),
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Integer(number) => number.fmt(f),
            Self::Text(text) => text.fmt(f),
        }
    }
}

impl From<i64> for Value {
    fn from(number: i64) -> Self {
        Self::Integer(number)
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::Text(text.into())
    }
}

/// An entry's index or a note's, in four bytes.
#[derive(Clone, Copy, Debug)]
pub(super) struct Origin(u32);

impl Origin {
    const NOTE: u32 = 1 << 31;

    pub fn entry(index: usize) -> Self {
        Self(index as u32)
    }

    pub fn note(index: usize) -> Self {
        Self(index as u32 | Self::NOTE)
    }

    #[inline]
    pub fn as_entry(self) -> Option<usize> {
        (self.0 < Self::NOTE).then_some(self.0 as usize)
    }

    pub fn as_note(self) -> Option<usize> {
        self.0.checked_sub(Self::NOTE).map(|index| index as usize)
    }
}

/// How long a span took.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Lasted {
    /// What the axis shows between its ends.
    #[default]
    AsShown,
    /// The nanoseconds that its source states.
    Stated(u64),
    /// One of its ends is missing.
    Unknown,
}

/// What is kept of an event that is no entry.
#[derive(Clone, Debug, Default)]
pub(super) struct Note {
    /// Its place in [`Notes::parts`].
    pub part: Option<u32>,
    pub line: Option<u64>,
    /// It has no stamp, and lies beside its neighbour.
    pub is_untimed: bool,
    pub lasted: Lasted,
    /// Set where it differs from the section's.
    pub uncertainty_ns: Option<u64>,
    /// Set where the position does not tell.
    pub cycle: Option<usize>,
    pub fields: Vec<(&'static str, Value)>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Notes {
    pub list: Vec<Note>,
    pub parts: Vec<String>,
    /// The first entry that each part of the trace holds, and its place in `parts`.
    pub entry_parts: Vec<(usize, Option<u32>)>,
    /// The entries that have no time though their section has, in order.
    pub untimed_entries: Vec<usize>,
    /// The first entry of each run, and how far its times may be from the kernel's clock.
    pub entry_errors: Vec<(usize, u64)>,
}

impl Notes {
    pub fn entry_error(&self, index: usize) -> Option<u64> {
        let begun = (self.entry_errors).partition_point(|&(first, _)| first <= index);
        self.entry_errors[..begun].last().map(|&(_, error)| error)
    }
}

/// One instant or span. Each of its facts is looked up when it is asked for.
#[derive(Clone, Copy)]
pub struct Event<'a> {
    pub(super) tracks: &'a Tracks,
    /// Its track.
    pub track: &'a Track,
    /// Its place in the track's columns.
    pub row: usize,
}

impl<'a> Event<'a> {
    /// The event in one row of one of the tracks.
    pub fn new(tracks: &'a Tracks, track: &'a Track, row: usize) -> Self {
        Self { tracks, track, row }
    }

    /// Its id.
    pub fn id(self) -> EventId {
        self.track.first_event + self.row
    }

    /// What it is called.
    pub fn label(self) -> &'a Label {
        &self.tracks.labels[self.track.label[self.row] as usize]
    }

    /// Where it starts.
    pub fn start(self) -> Position {
        self.track.start[self.row]
    }

    /// Where it ends, if it is a span.
    pub fn end(self) -> Option<Position> {
        self.track.end.get(self.row).copied()
    }

    /// Its index in the trace, if it is an entry.
    #[inline]
    pub fn entry(self) -> Option<usize> {
        self.track.origin[self.row].as_entry()
    }

    fn note(self) -> Option<&'a Note> {
        let index = self.track.origin[self.row].as_note()?;
        self.tracks.notes.list.get(index)
    }

    /// The name of the capture's part that tells of it.
    pub fn part(self) -> Option<&'a str> {
        let notes = &self.tracks.notes;
        let part = match self.entry() {
            Some(index) => notes.entry_parts.iter().rfind(|it| it.0 <= index)?.1,
            None => self.note()?.part,
        };
        Some(&notes.parts[part? as usize])
    }

    /// Its line in that part, from 1.
    pub fn line(self) -> Option<u64> {
        self.note()?.line
    }

    /// Whatever else its source says, such as a callback's `phase` and `error`.
    pub fn fields(self) -> &'a [(&'static str, Value)] {
        self.note().map_or(&[], |note| &note.fields)
    }

    /// The id of the cycle that it belongs to.
    pub fn cycle(self) -> Option<usize> {
        let noted = self.note().and_then(|note| note.cycle);
        noted.or_else(|| self.tracks.cycle_at(self.start()))
    }

    /// When it starts, in nanoseconds on its section's clock; `None` if nothing shows that.
    pub fn time_ns(self) -> Option<i64> {
        let section = self.tracks.axis.section(self.start())?;
        (self.has_time_in(section)).then(|| section.reading(self.start()))
    }

    /// Whether it has a time, given the section that it starts in.
    #[inline]
    pub(crate) fn has_time_in(self, section: &Section) -> bool {
        let untimed = &self.tracks.notes.untimed_entries;
        section.unit == Unit::Time
            && match self.entry() {
                Some(index) => untimed.binary_search(&index).is_err(),
                None => self.note().is_some_and(|note| !note.is_untimed),
            }
    }

    /// How long a span took: what its source states, or else the time between its ends.
    pub fn duration_ns(self) -> Option<u64> {
        match self.note()?.lasted {
            Lasted::Stated(ns) => Some(ns),
            Lasted::Unknown => None,
            Lasted::AsShown => {
                self.time_ns()?;
                let length = self.tracks.axis.between(self.start(), self.end()?)?;
                (length.unit == Unit::Time).then_some(length.amount)
            }
        }
    }

    /// How far its time may be from the truth, against the other events between the same sleeps.
    /// For a span across a sleep, this holds for its duration.
    pub fn uncertainty_ns(self) -> Option<u64> {
        self.time_ns()?;
        let Tracks { axis, notes, .. } = self.tracks;
        let own = match self.entry() {
            Some(index) => notes.entry_error(index),
            None => self.note()?.uncertainty_ns,
        };
        let first = axis.section(self.start())?;
        let last = self.end().and_then(|end| axis.section(end));
        let slip = last.map_or(0, |last| last.slip_ns.saturating_sub(first.slip_ns));
        Some(own.or(first.uncertainty_ns)?.saturating_add(slip))
    }
}
