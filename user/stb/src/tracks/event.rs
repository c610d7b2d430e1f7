// SPDX-License-Identifier: MIT OR Apache-2.0

//! One instant or span.

use super::extras::{Extra, Lasted, Origin, Packed, Value};
use super::{track::EventId, Date, Label, Position, Section, Track, Tracks, Unit};

/// One instant or span. Each of its facts is looked up when it is asked for.
#[derive(Clone, Copy)]
pub struct Event<'a> {
    pub(super) tracks: &'a Tracks,
    /// Its track.
    pub track: &'a Track,
    /// Its place in the track's columns.
    pub row: usize,
}

impl Tracks {
    /// The instant or span with this id.
    pub fn event(&self, id: EventId) -> Option<Event<'_>> {
        let at = self
            .tracks
            .partition_point(|track| track.event_ids().end <= id);
        let track = self.tracks.get(at)?;
        Some(Event::new(self, track, id - track.first_event))
    }

    /// The instant of the trace's entry at `index`.
    pub fn entry(&self, index: usize) -> Option<Event<'_>> {
        self.tracks.iter().find_map(|track| {
            let by_entry = |origin: &Origin| origin.as_entry().cmp(&Some(index));
            let row = track.origin.binary_search_by(by_entry).ok()?;
            Some(Event::new(self, track, row))
        })
    }

    /// The instants or spans of one track, in order.
    pub fn events<'a>(&'a self, track: &'a Track) -> impl Iterator<Item = Event<'a>> {
        (0..track.label.len()).map(move |row| Event::new(self, track, row))
    }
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

    fn packed(self) -> Option<Packed> {
        let index = self.track.origin[self.row].as_extra()?;
        self.tracks.extras.list.get(index).copied()
    }

    fn extra(self) -> Option<&'a Extra> {
        Some(self.tracks.extras.rest(self.packed()?))
    }

    /// The name of the capture's part that it comes from.
    pub fn part(self) -> Option<&'a str> {
        let extras = &self.tracks.extras;
        let part = match self.entry() {
            Some(index) => extras.entry_parts.iter().rfind(|it| it.0 <= index)?.1,
            None => self.extra()?.part,
        };
        Some(&extras.parts[part? as usize])
    }

    /// Its line in that part, from 1.
    pub fn line(self) -> Option<u64> {
        self.packed()?.line()
    }

    /// The date on its line.
    pub(crate) fn date(self) -> Option<Date> {
        self.extra()?.dating?.date(self.packed()?.stamp_us())
    }

    /// Whatever else its source says, such as a callback's `phase` and `error`.
    pub fn fields(self) -> impl Iterator<Item = (&'static str, Value)> + 'a {
        let stamp = self.packed().and_then(Packed::stamp_us);
        let stamp = stamp.and_then(|us| Some(("stamp_us", Value::Integer(us.try_into().ok()?))));
        let shared = self.extra().into_iter().flat_map(|extra| &extra.fields);
        shared.cloned().chain(stamp)
    }

    /// The id of the cycle that it belongs to.
    pub fn cycle(self) -> Option<usize> {
        let noted = self.extra().and_then(|extra| extra.cycle);
        noted.or_else(|| self.tracks.cycle_at(self.start()))
    }

    /// When it starts, in nanoseconds on its section's clock; `None` if nothing shows that.
    pub fn time_ns(self) -> Option<i64> {
        let section = self.tracks.axis.section(self.start())?;
        self.has_time_in(section)
            .then(|| section.reading(self.start()))
    }

    /// Whether it has a time, given the section that it starts in.
    #[inline]
    pub(crate) fn has_time_in(self, section: &Section) -> bool {
        let untimed = &self.tracks.extras.untimed_entries;
        section.unit == Unit::Time
            && match self.entry() {
                Some(index) => untimed.binary_search(&index).is_err(),
                None => self.extra().is_some_and(|extra| !extra.is_untimed),
            }
    }

    /// How long a span took: what its source states, or else the time between its ends.
    pub fn duration_ns(self) -> Option<u64> {
        match self.extra()?.lasted {
            Lasted::Stated(ns) => Some(ns),
            Lasted::Unknown => None,
            Lasted::AsShown => {
                self.time_ns()?;
                self.tracks.axis.time_between(self.start(), self.end()?)
            }
        }
    }

    /// How far its time may be from the truth, against the other events between the same sleeps.
    /// For a span across a sleep, this holds for its duration.
    pub fn uncertainty_ns(self) -> Option<u64> {
        self.time_ns()?;
        let Tracks { axis, extras, .. } = self.tracks;
        let own = match self.entry() {
            Some(index) => extras.entry_error(index),
            None => self.extra()?.uncertainty_ns,
        };
        let first = axis.section(self.start())?;
        let last = self.end().and_then(|end| axis.section(end));
        let slip = last.map_or(0, |last| last.slip_ns.saturating_sub(first.slip_ns));
        Some(own.or(first.uncertainty_ns)?.saturating_add(slip))
    }
}
